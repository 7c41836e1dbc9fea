import pytest

from anchorwatch.drift.guard.actions import RunCommand
from support.drift import ban, guard
from support.shell_commands import DENIED, EVERYWHERE, PASSED


@pytest.fixture
def project(repo):
    files = ["src/old.py", "docs/pgvector.md", "tests/pgvector/a.py"]
    repo.write(dict.fromkeys(files, "import requests\n") | {".gitignore": "*.log\n"})
    ban(repo, EVERYWHERE)
    ban(repo, "requests", name="scoped", affects="src/**")
    return repo


def decisions(project, commands):
    lines = commands.strip().splitlines()
    actions = {line: RunCommand(line.replace("⏎", "\n"), str(project.root)) for line in lines}
    return {line: guard(project, action).decision for line, action in actions.items()}


def test_a_term_counts_in_whatever_runs_or_is_written(project):
    assert [line for line, said in decisions(project, DENIED).items() if said != "deny"] == []


def test_a_scope_of_everything_takes_in_commands(repo):
    ban(repo, "cp", affects="**/*")
    assert decisions(repo, "cp a b") == {"cp a b": "deny"}


def test_a_variable_that_doubles_is_given_up(project):
    script = "A=xx;" + "A=$A$A;" * 60 + "cp $A b"
    assert decisions(project, script) == {script: "deny"}


def test_a_term_that_is_only_mentioned_passes(project):
    assert [line for line, said in decisions(project, PASSED).items() if said == "deny"] == []
