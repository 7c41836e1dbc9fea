"""Where the agents keep their transcripts."""

import glob
import hashlib
import json
import os
import posixpath

from anchorwatch.agents.transcripts.formats.adapter import mapping
from anchorwatch.agents.transcripts.paths import resolve
from anchorwatch.source.files import TooLarge, read_source, to_text


def find_transcripts() -> list[str]:
    """Every past transcript, oldest first. Claude Code's subagents are read with their parent."""
    home = os.path.expanduser("~")
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    codex = os.environ.get("CODEX_HOME") or os.path.join(home, ".codex")
    gemini = os.path.join(os.environ.get("GEMINI_CLI_HOME") or home, ".gemini")
    patterns = [
        (claude, "projects/*/*.jsonl"),
        (codex, "*sessions/**/rollout-*.jsonl"),
        (codex, "*sessions/**/rollout-*.jsonl.zst"),
        (gemini, "tmp/*/chats/**/*.json"),
        (gemini, "tmp/*/chats/**/*.jsonl"),
    ]
    paths = (
        os.path.join(folder, name)
        for folder, pattern in patterns
        for name in glob.iglob(pattern, root_dir=folder, recursive=True)
    )
    return sorted(filter(os.path.isfile, paths), key=os.path.getmtime)


def subagent_transcript(parent: str, subagent: str) -> str:
    return os.path.join(os.path.splitext(parent)[0], "subagents", f"agent-{subagent}.jsonl")


def gemini_folder(transcript: str, project_hash: str, edited: str) -> str:
    """The folder of a Gemini CLI session, which its records give only as a hash."""
    chats, found, _ = resolve("", transcript).rpartition("/chats/")
    if found:
        if root := _read(os.path.join(chats, ".project_root")).strip():
            return root
        try:
            registry = mapping(json.loads(_read(os.path.join(chats, "../../projects.json"))))
        except ValueError:
            registry = {}
        for root, name in mapping(registry.get("projects")).items():
            if name == posixpath.basename(chats) or _hash(root) == project_hash:
                return root
    while edited != (parent := edited[: max(edited.rfind("/"), edited.rfind("\\"), 0)]):
        if parent and _hash(parent) == project_hash:
            return parent
        edited = parent
    return ""


def _hash(root: str) -> str:
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()


def _read(path: str) -> str:
    try:
        return to_text(read_source(path) or b"")
    except (OSError, TooLarge):
        return ""
