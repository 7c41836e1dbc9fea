import os

import pytest

from anchorwatch.memory.store.connection import disconnect
from support import Repo, scratch_environment


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test, and every process that it starts, has a home and a store of its own."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    kept = scratch_environment()
    for name in set(os.environ) - set(kept):
        monkeypatch.delenv(name)
    for name, value in kept.items():
        monkeypatch.setenv(name, value)
    yield folder
    disconnect()


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")
