import pytest

from support.lsp import Editor

ANCHORS = """
anchors:
  - name: no-pickle
    statement: Never unpickle
    rationale: It runs code
    violation_signal: [pickle]
    gate: hard
  - name: http-client
    statement: HTTP goes through httpx
    violation_signal: [requests]
    replacement: httpx
"""


@pytest.fixture
def anchored(repo):
    repo.commit({".anchorwatch/anchors.yaml": ANCHORS}, "Agree on the rules")
    return repo


@pytest.fixture
def editor(anchored):
    with Editor(anchored.root) as editor:
        yield editor
