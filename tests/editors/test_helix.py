"""A real Helix with the shipped languages.toml, in a terminal of tmux's."""

import re
import shutil
import subprocess
import tempfile
import tomllib

import pytest

from support import program
from support.editors import CONFIG, eventually, resolutions, shop, with_anchorwatch_on_path

pytestmark = pytest.mark.external


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        command = [program("tmux"), "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.check_output(command, env=with_anchorwatch_on_path(), text=True)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, text):
        eventually(lambda: text in self.screen(), self.screen)

    def choose_action(self, title):
        self.keys("Space", "a")
        self.shows(title)
        rows = self.screen().splitlines()
        first, wanted = (next(n for n, r in enumerate(rows) if t in r) for t in ("Fix", title))
        self.keys(*["Down"] * (wanted - first), "Enter")


@pytest.fixture
def helix(repo, home):
    shop(repo)
    (home / ".config/helix").mkdir(parents=True)
    shutil.copy(CONFIG / "helix/languages.toml", home / ".config/helix")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path has to be short.
        terminal = Terminal(f"{folder}/tmux")
        window = ["-x", "160", "-y", "40", "-c", repo.root]
        terminal.tmux("new-session", "-d", *window, program("hx"), "shop/orders.py:8:13")
        yield terminal
        terminal.tmux("kill-server")


def test_helix_shows_a_finding_resolves_it_and_opens_the_history(helix, repo):
    helix.shows("HTTP goes through httpx")
    helix.choose_action("Dismiss")
    eventually(lambda: resolutions(repo, "http-client", "dismiss"), helix.screen)

    helix.keys("12G", "w", "l", "Space", "a")
    helix.shows("Show the history of total")
    helix.keys("Up", "Enter")  # the last in the menu, after the actions of ruff's server
    helix.shows("floats lost a cent")


def test_every_language_keeps_the_servers_that_helix_gives_it():
    def usual_servers(language):
        health = subprocess.check_output([program("hx"), "--health", language], text=True)
        servers = re.sub(r"\x1b\[[\d;]*m", "", health).partition("debug adapter")[0]
        return re.findall(r"[✓✘] ([\w-]+):", servers)

    for language in tomllib.loads((CONFIG / "helix/languages.toml").read_text())["language"]:
        assert language["language-servers"] == [*usual_servers(language["name"]), "anchorwatch"]
