"""A real team server on a loopback port of its own, with a home of its own."""

import json
import os
import subprocess
from contextlib import asynccontextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

from support import EXECUTABLE, Agent


class TeamServer:
    def __init__(self, home, *options, log=None, **environment):
        self.home = Path(home)
        self.home.mkdir(exist_ok=True)
        self._options, self._log = options, log
        self._environment = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PATH": os.devnull,  # so a server that ran git would fail
        } | environment

    def __enter__(self):
        self.process = subprocess.Popen(
            [EXECUTABLE, "serve", "--port", "0", *self._options],
            cwd=self.home,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.url = self.process.stdout.readline().split()[-1]
        assert self.request("/health").status == 200
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def json(self, *arguments):
        command = [EXECUTABLE, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.home, env=self._environment))

    def token(self, name, *options):
        return self.json("token", "create", name, *options)["token"]

    def connection(self):
        return HTTPConnection(self.url.removeprefix("http://"), timeout=120)

    def request(self, path, token=None, body=None, connection=None, **headers):
        """A dict is sent as JSON, and anything else as it is. With no body it is a GET."""
        headers |= {"Content-Type": "application/json", "Accept": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        used = connection or self.connection()
        try:
            used.request("GET" if body is None else "POST", path, data, headers)
            response = used.getresponse()
            text = response.read().decode()
        finally:
            if connection is None:
                used.close()
        return SimpleNamespace(status=response.status, headers=response.headers, text=text)

    def call(self, path, token, body=None, **options):
        response = self.request(path, token, body, **options)
        assert response.status == 200, response.text
        return json.loads(response.text)

    @asynccontextmanager
    async def mcp(self, token, **options):
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        headers = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
            transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
            async with Client(transport, **options) as client:
                yield Agent(client)
