"""The set-ups parse, and agree with the product. Neovim and Emacs parse their own."""

import json
import re
import tomllib
from importlib.metadata import version
from xml.etree import ElementTree

from support import CHECKOUT
from support.editors import CONFIG

MANIFEST = json.loads((CONFIG / "vscode/package.json").read_text())
CONTRIBUTES = MANIFEST["contributes"]


def test_helix_starts_the_server_after_the_usual_ones():
    config = tomllib.loads((CONFIG / "helix/languages.toml").read_text())
    assert config["language-server"]["anchorwatch"] == {"command": "anchorwatch", "args": ["lsp"]}
    assert {row["language-servers"][-1] for row in config["language"]} == {"anchorwatch"}


def test_sublime_starts_the_server():
    text = (CONFIG / "sublime/LanguageServers.sublime-settings").read_text()
    settings = json.loads(re.sub(r"(?m)^\s*//.*", "", text))["anchorwatch"]
    assert (settings["enabled"], settings["command"]) == (True, ["anchorwatch", "lsp"])


def test_the_extension_has_the_products_version_and_exact_dependencies():
    assert MANIFEST["version"] == version("anchorwatch")
    for wanted in (MANIFEST["dependencies"] | MANIFEST["devDependencies"]).values():
        assert re.fullmatch(r"\d+\.\d+\.\d+", wanted)


def test_the_extensions_menus_and_links_name_its_commands():
    commands = {command["command"] for command in CONTRIBUTES["commands"]}
    in_menus = {item.get("command") for menu in CONTRIBUTES["menus"].values() for item in menu}
    linked = re.findall(r"command:(anchorwatch[\w.]+)", json.dumps(CONTRIBUTES["viewsWelcome"]))
    assert {*in_menus, *linked} - {None} <= commands


def test_the_extensions_icon_is_svg():
    [container] = CONTRIBUTES["viewsContainers"]["activitybar"]
    assert ElementTree.parse(CONFIG / "vscode" / container["icon"]).getroot().tag.endswith("svg")


def test_the_manual_has_every_command_and_setting_of_the_extension():
    manual = (CHECKOUT / "docs/editors.md").read_text()
    titles = [command["title"].rstrip("…") for command in CONTRIBUTES["commands"]]
    settings = list(CONTRIBUTES["configuration"]["properties"])
    assert [name for name in titles + settings if name not in manual] == []
