"""No network in ordinary use. strace sees native code and child processes too."""

import re
import sys

import pytest

from support import program
from support.doors import Doors
from support.everyday import FILES, use_every_door
from support.model import use_model


@pytest.fixture
def watched(tmp_path):
    """A wrapper that logs socket calls, in a namespace with no network in case there is one."""
    log = tmp_path / "trace"
    strace = [program("strace"), "--follow-forks", "--seccomp-bpf", "--output-append-mode"]
    strace += ["-o", log, "-e", "trace=socket,execve"]
    return [program("unshare"), "--map-root-user", "--net", *strace], log


def network_sockets(log):
    """A connection, a datagram and a name's look-up all begin with one."""
    return re.findall(r"socket\((?!AF_UNIX)\w+", log.read_text())


def test_the_watch_sees_a_childs_thread(repo, watched):
    wrapper, log = watched
    code = "import socket, threading; threading.Thread(target=socket.socket).start()"
    Doors(repo.root, *wrapper, executable=["sh", "-c", '"$0" -c "$1"; true']).run(
        sys.executable, code
    )
    assert network_sockets(log) == ["socket(AF_INET"]


@pytest.mark.parametrize("has_model", [True, False])
def test_no_door_opens_a_network_socket(repo, tmp_path, monkeypatch, watched, has_model):
    if has_model:
        use_model(monkeypatch)
    repo.commit(FILES)
    wrapper, log = watched
    doors = Doors(repo.root, *wrapper)
    use_every_door(doors, tmp_path)
    assert (
        "VPN" in doors.run("recall", "virtual private network for a release").stdout
    ) == has_model
    doors.run("setup", "--yes", "--agent", "claude", *([] if has_model else ["--no-model"]))
    doors.run("doctor", status=None)
    if has_model:
        for command in ("why app.py", "suggest", "report", "consolidate", "backup", "export"):
            doors.run(*command.split())
    assert all(f'"{door}"' in log.read_text() for door in ("check", "mcp", "lsp", "hook", "git"))
    assert network_sockets(log) == []
