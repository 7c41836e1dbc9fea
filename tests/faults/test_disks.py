"""A full disk, a read-only home and a corrupt store. Reads go on, and writes say what to do."""

import errno
import random
import subprocess
from pathlib import Path

import pytest

from anchorwatch.memory.store.connection import disconnect, store_path
from support import program
from support.doors import Doors
from support.drift import ban
from support.faults import IS_LONG, SEED, assert_sound, rows, stored_texts
from support.stores import add

SHARED = {
    ".anchorwatch/anchors.yaml": "anchors: [{statement: No, violation_signal: yaml, gate: hard}]"
}


@pytest.fixture
def small_disk(repo, home):
    """Doors whose home is a 2 MB file system that no other process sees, and a path to it."""
    script = 'mount -t tmpfs -o size=2m tmpfs "$0" && echo && read -r _'
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "This test needs user and mount namespaces."
        enter = ["--target", holder.pid, "--user", "--mount", "--preserve-credentials"]
        doors = Doors(repo.root, program("nsenter"), *enter, f"--wd={repo.root}")
        yield doors, Path(f"/proc/{holder.pid}/root{home}")


def fill_up(disk, spare=0):
    with pytest.raises(OSError) as refusal:
        (disk / "filler").write_bytes(bytes(3 << 20))
    assert refusal.value.errno == errno.ENOSPC
    with (disk / "filler").open("r+b") as filler:
        filler.truncate(filler.seek(0, 2) - spare)


def begin(doors, repo):
    repo.commit({"app.py": "import pickle\n"})
    doors.run("remember", "The deploy needs the VPN")
    doors.run("declare", "No pickle", "--name", "rule", "--signal", "pickle", "--hard")


def assert_reads_go_on(doors):
    assert "VPN" in doors.run("recall", "deploy").stdout
    assert "app.py:1" in doors.run("check", status=1).stdout
    assert "VPN" in doors.run("export").stdout
    doors.run("why", "app.py")
    assert doors.denies("new.py", "import pickle\n")
    with doors.editor() as editor:
        editor.open("app.py")
        editor.codes("app.py", ["rule"])


def test_a_full_disk(repo, small_disk):
    doors, disk = small_disk
    begin(doors, repo)
    fill_up(disk)
    for command in (["remember", "refused"], ["backup"]):
        assert "space" in doors.run(*command, status=2).stderr
    with doors.server() as server:
        assert "space" in server.text("remember", content="refused", is_error=True)
        assert "VPN" in server.text("recall", query="deploy")
        assert "pickle" in server.text("read_smart", path="app.py")
        assert_reads_go_on(doors)
        (disk / "filler").unlink()
        server.call("remember", content="There is room again")
    assert "refused" not in doors.run("recall").stdout
    assert "passes its integrity check" in doors.run("doctor", status=None).stdout


def test_a_disk_that_fills_in_the_middle_of_a_write(repo, small_disk):
    doors, disk = small_disk
    doors.run("remember", "first")
    acknowledged = 1
    for pages in range(0, 60, 1) if IS_LONG else (9, 14, 50):
        fill_up(disk, spare=pages * 4096)
        done = doors.run("remember", f"note {pages} " + "words " * 500, status=None)
        assert done.returncode == 0 or "space" in done.stderr
        acknowledged += done.returncode == 0
        (disk / "filler").unlink()
    assert 1 < acknowledged == len(doors.json("recall", "--limit", 100)["memories"])
    assert "passes its integrity check" in doors.run("doctor", status=None).stdout


def test_setup_on_a_full_disk_leaves_settings_as_they_were(small_disk):
    doors, disk = small_disk
    (disk / ".claude.json").write_text('{"mine": 1}')
    fill_up(disk)
    done = doors.run("setup", "--yes", "--no-model", "--agent", "claude", status=None)
    assert "No space left" in done.stdout + done.stderr
    assert (disk / ".claude.json").read_text() == '{"mine": 1}'
    assert not list(disk.rglob("*.tmp"))


@pytest.fixture
def powerless(repo):
    """In a user namespace of its own, even root must keep to a file's mode."""
    return Doors(repo.root, program("unshare"), "--user")


def set_writable(home, is_writable):
    subprocess.run(["chmod", "-R", "u+w" if is_writable else "a-w", home], check=True)


def test_a_read_only_home(repo, home, powerless):
    begin(powerless, repo)
    set_writable(home, False)
    assert "ANCHORWATCH_HOME" in powerless.run("remember", "refused", status=2).stderr
    assert "not a folder that you can write to" in powerless.run("doctor", status=1).stdout
    assert_reads_go_on(powerless)
    with powerless.server() as server:
        assert "VPN" in server.text("recall", query="deploy")
        # As for an agent in a sandbox, where the home is read-only to it alone.
        set_writable(home, True)
        repo.run("remember", "The deploy takes an hour")
        set_writable(home, False)
        assert "an hour" in server.text("recall", query="deploy")
    set_writable(home, True)
    powerless.run("remember", "Writable again")


def test_shared_anchors_need_no_writable_home(repo, home, powerless):
    repo.commit(SHARED | {"app.py": "import yaml\n"})
    set_writable(home, False)
    assert "app.py:1" in powerless.run("check", status=1).stdout
    assert powerless.denies("new.py", "import yaml\n")
    assert list(home.iterdir()) == []


def overwrite(offset, data):
    with open(store_path(), "r+b") as file:
        file.seek(offset)
        file.write(data)


def break_table(name):
    [(page,)] = rows(f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'")
    overwrite((page - 1) * 4096, random.Random(SEED).randbytes(4096))


DAMAGE = {
    "header": lambda: overwrite(0, b"not a database!!"),
    "memories": lambda: break_table("memory"),
    "cut short": lambda: Path(store_path()).write_bytes(Path(store_path()).read_bytes()[:20_000]),
}
if IS_LONG:
    for table in ("clone", "anchor", "resolution", "memory_words_data", "memory_change", "edit"):
        DAMAGE[table] = lambda table=table: break_table(table)


@pytest.mark.parametrize("damage", DAMAGE)
def test_doctor_finds_a_corrupt_store_and_restore_mends_it(repo, damage):
    doors = Doors(repo.root)
    repo.commit(SHARED)
    add(repo, "The deploy needs the VPN")
    ban(repo, "pickle")
    doors.run("backup")
    disconnect()
    DAMAGE[damage]()
    for command in (["recall", "deploy"], ["remember", "more"], ["status"], ["export"]):
        done = doors.run(*command, status=None)
        assert done.returncode == 0 or "anchorwatch restore" in done.stdout + done.stderr
    assert doors.denies("new.py", "import yaml\n")
    assert "anchorwatch restore" in doors.run("doctor", status=1).stdout
    doors.run("restore")
    assert_sound()
    assert set(stored_texts()) == {"The deploy needs the VPN"}
    assert doors.denies("new.py", "import pickle\n")
