"""Every door as a real process, behind a wrapper such as `strace`, `prlimit` or `nsenter`."""

import json
import subprocess
from itertools import count

from support import EXECUTABLE
from support.hook_events import Events, run_hook
from support.lsp import Editor


class Doors:
    def __init__(self, root, *wrapper, executable=(EXECUTABLE,)):
        self.root = root
        self.command = [*map(str, wrapper), *executable]

    def run(self, *arguments, status=0, stdin=""):
        """Require the exit status, unless it is None, and never a traceback."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def hook(self, event):
        done = run_hook(self.root, event, "--timeout", "60", executable=self.command)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}

    def denies(self, name, content):
        """Whether the hook stops an agent from writing the file."""
        return self._denies("Write", file_path=str(self.root / name), content=content)

    def denies_command(self, command):
        return self._denies("Bash", command=command)

    def _denies(self, tool, **arguments):
        event = Events("claude", self.root).event(0, tool_name=tool, tool_input=arguments)
        return self.hook(event).get("permissionDecision") == "deny"

    def editor(self):
        return Editor(self.root, command=[*self.command, "lsp"])

    def server(self):
        return Server(self.root, [*self.command, "mcp"])


class Server:
    """An MCP client in plain JSON, which can send without waiting and outlives its server."""

    def __init__(self, root, command):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe)
        self._ids = count(1)
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self._send(id=0, method="initialize", params=hello)
        next(self.answers())
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()

    def send(self, tool, /, **arguments):
        request_id = next(self._ids)
        self._send(
            id=request_id, method="tools/call", params={"name": tool, "arguments": arguments}
        )
        return request_id

    def answers(self):
        """Each whole response, until the server has gone."""
        return (json.loads(line) for line in self.process.stdout if line.endswith(b"\n"))

    def text(self, tool, /, *, is_error=False, **arguments):
        self.send(tool, **arguments)
        result = next(self.answers())["result"]
        assert bool(result.get("isError")) == is_error, result
        return result["content"][0]["text"]

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()
