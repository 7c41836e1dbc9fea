"""Which embedding model is in use, and where its files are. Nothing here loads it."""

import os
from binascii import crc32
from dataclasses import dataclass
from functools import cache

from anchorwatch.memory.home import home_path

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"
TOKENIZER_FILE = "tokenizer.json"
# Where hub repositories keep the weights, the smallest first.
WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SAMPLED_BYTES = 64 * 1024


@dataclass(frozen=True)
class ModelFiles:
    weights: str
    tokenizer: str
    key: str  # names the weights wherever they lie: vectors of two models are never compared


def choice_path() -> str:
    return home_path("models", "chosen")


def chosen_model() -> str:
    """A hub name, a folder or `none`: from the environment, else from `model download`."""
    if name := os.environ.get("ANCHORWATCH_MODEL"):
        return name
    try:
        with open(choice_path(), encoding="utf-8", errors="replace") as file:
            return file.read().strip() or DEFAULT_MODEL
    except OSError:
        return DEFAULT_MODEL


def is_folder(name: str) -> bool:
    return os.path.isabs(name) or name.startswith((".", "~"))


def model_folder(name: str) -> str:
    if is_folder(name):
        return os.path.abspath(os.path.expanduser(name))
    return home_path("models", name.replace("/", "--"))


def find_model(name: str = "") -> ModelFiles | None:
    """The files of the named or the chosen model, if they are all there."""
    name = name or chosen_model()
    folder = model_folder(name)
    tokenizer = os.path.join(folder, TOKENIZER_FILE)
    if name == NO_MODEL or not os.path.isfile(tokenizer):
        return None
    for weights in (os.path.join(folder, file) for file in WEIGHT_FILES):
        if os.path.isfile(weights):
            status = os.stat(weights)
            return ModelFiles(weights, tokenizer, _key(weights, status.st_size, status.st_mtime_ns))
    return None


def absence_note() -> str:
    if chosen_model() == NO_MODEL:
        return "Matched by words only: the model is turned off."
    return "Matched by words only. Run `anchorwatch model download` to match by meaning too."


@cache
def _key(weights: str, size: int, modified: int) -> str:
    with open(weights, "rb") as file:
        file.seek(size // 2)
        return f"{crc32(file.read(_SAMPLED_BYTES), size):08x}"
