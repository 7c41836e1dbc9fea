"""Real repositories and real processes for the tests."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from anchorwatch.memory.projects import locate

CHECKOUT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("ANCHORWATCH_TEST_TOOLS", CHECKOUT / ".tools"))
EXECUTABLE = str(Path(sys.executable).with_name("anchorwatch"))
IN_CI = os.environ.get("CI") == "true"


def scratch_environment():
    """Nothing of the developer's own settings: only the scratch home and a way to find programs."""
    return {
        "HOME": os.environ["HOME"],
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "ANCHORWATCH_USER": "tester",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "tester",
        "GIT_AUTHOR_EMAIL": "tester@example.com",
        "GIT_COMMITTER_NAME": "tester",
        "GIT_COMMITTER_EMAIL": "tester@example.com",
    }


def missing(what):
    """Skip for want of a program or data, except in CI, which must have everything."""
    (pytest.fail if IN_CI else pytest.skip)(f"{what} is missing")


def program(name):
    """A program that .ci/run installs under .tools/bin, or that is on PATH."""
    search = os.pathsep.join(
        [str(TOOLS / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    )
    return shutil.which(name, path=search) or missing(name)


def shared_data(name):
    path = CHECKOUT.parent / "shared" / "data" / name
    return path if path.exists() else missing(f"../shared/data/{name}")


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=None):
        repo = cls(root)
        repo.root.mkdir(parents=True, exist_ok=True)
        repo.git("init", "-q", "-b", "main")
        if files:
            repo.commit(files)
        return repo

    @property
    def project(self):
        return locate(str(self.root))

    def git(self, *arguments):
        command = ["git", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.root, text=True).strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, stdin="", status=0):
        """Run the real executable here, and require the exit status."""
        done = subprocess.run(
            [EXECUTABLE, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    @asynccontextmanager
    async def mcp(self):
        from mcp import Client, StdioServerParameters

        server = StdioServerParameters(
            command=EXECUTABLE, args=["mcp"], cwd=self.root, env=dict(os.environ)
        )
        async with Client(server) as client:
            yield Agent(client)


class Agent:
    """The MCP SDK's client, with answers unwrapped."""

    def __init__(self, client):
        self.client = client

    async def text(self, tool, /, *, is_error=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        [block] = result.content
        assert bool(result.is_error) == is_error, block.text
        return block.text

    async def call(self, tool, /, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def error(self, tool, /, **arguments):
        return await self.text(tool, is_error=True, **arguments)
