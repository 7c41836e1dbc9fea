"""`import --all` finds each agent's past sessions where the agent keeps them."""

import pytest

from support import Repo
from support.transcripts import ClaudeTranscript, CodexTranscript, GeminiTranscript, captured

MOVED = {"CLAUDE_CONFIG_DIR": "~/a [1]", "CODEX_HOME": "~/b", "GEMINI_CLI_HOME": "~/c"}


@pytest.mark.parametrize(
    ("variables", "folders"),
    [({}, (".claude", ".codex", ".gemini")), (MOVED, ("a [1]", "b", "c/.gemini"))],
)
def test_each_agents_sessions_are_read_once(repo, home, monkeypatch, variables, folders):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    claude, codex, gemini = (home / folder for folder in folders)
    sessions = {
        "a.py": ClaudeTranscript(claude / "projects/p/1.jsonl", repo.root),
        "b.py": CodexTranscript(codex / "sessions/2026/01/02/rollout-1.jsonl", repo.root),
        "c.py": CodexTranscript(codex / "archived_sessions/rollout-2.jsonl", repo.root),
        "d.py": GeminiTranscript(gemini / "tmp/p/chats/session-1.jsonl", repo.root),
    }
    (gemini / "tmp/p/.project_root").write_text(str(repo.root))
    for path, session in sessions.items():
        session.prompt(f"Add paging to {path}").edit(path)
    assert repo.json("import", "--all")["edits"] == 4
    assert captured() == [(path, f"Add paging to {path}") for path in sessions]
    assert repo.json("import", "--all")["bytes_read"] == 0
    again = repo.json("import", "--all", "--again")
    assert (again["bytes_read"] > 0, again["edits"]) == (True, 0)


def test_a_home_without_agents_has_nothing_to_import(repo):
    assert repo.json("import", "--all")["transcripts"] == 0


def test_a_session_from_elsewhere_goes_into_the_project_that_is_named(repo, tmp_path):
    session = ClaudeTranscript(tmp_path / "session.jsonl", "/elsewhere/shop")
    session.prompt("Add paging").edit("a.py")
    repo.commit({"a.py": "a = 2\n"})
    Repo(tmp_path).run("import", session.path, "--into", repo.root)
    assert "Add paging" in repo.run("why", "a.py").stdout
