"""The agents' own folders, which hold their settings and transcripts. A variable can move each."""

import os


def configured_folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def claude_folder() -> str:
    return configured_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_folder() -> str:
    return configured_folder("CODEX_HOME", "~/.codex")


def gemini_folder() -> str:
    return os.path.join(configured_folder("GEMINI_CLI_HOME", "~"), ".gemini")
