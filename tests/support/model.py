"""The embedding model that .ci/run installs. Without `use_model`, recall goes by words."""

from anchorwatch.memory.recall.model_files import DEFAULT_MODEL
from support import TOOLS, missing


def model_folder():
    folder = TOOLS / "model" / "models" / DEFAULT_MODEL.replace("/", "--")
    return str(folder.resolve()) if folder.exists() else missing("The embedding model")


def use_model(monkeypatch):
    """For this test, and the processes that it starts."""
    monkeypatch.setenv("ANCHORWATCH_MODEL", model_folder())
