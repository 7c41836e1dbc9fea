"""Turning a text into a vector with an ONNX sentence model."""

import os
import threading
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from anchorwatch.memory.recall.model_files import ModelFiles
from anchorwatch.source.errors import AnchorwatchError

_MAX_TOKENS = 256
_MAX_CHARACTERS = 4000  # more than those tokens can hold
_ENGLISH_VOCABULARY = 60_000  # multilingual models have over 100,000 tokens
_loading = threading.Lock()


class BrokenModel(AnchorwatchError):
    """The model's files are there, but do not give vectors."""


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.key = files.key
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._is_english = self._tokenizer.get_vocab_size() < _ENGLISH_VOCABULARY
        options = onnxruntime.SessionOptions()
        # One short text gains little from more threads, and idle ones would spin.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [one.name for one in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self.dimensions = len(self.embed("size"))

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector. Texts go one at a time: in a quantised model, a batch alters each."""
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        [output] = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        vector: NDArray[np.float32] = output.reshape(-1, output.shape[-1]).mean(0, dtype=np.float32)
        vector /= np.linalg.norm(vector)
        return vector

    def understands(self, text: str) -> bool:
        """An English model finds all Japanese texts alike, and all Russian ones."""
        if text.isascii() or not self._is_english:
            return True
        letters = [c for c in text[:_MAX_CHARACTERS] if c.isalpha()]
        latin = sum(unicodedata.name(c, "").startswith("LATIN") for c in letters)
        return latin > len(letters) / 2


def load_embedder(files: ModelFiles) -> Embedder:
    with _loading:
        loaded = _load(files)
    if isinstance(loaded, str):
        raise BrokenModel(loaded, "Run `anchorwatch model download --force`, or choose another.")
    return loaded


@lru_cache(maxsize=1)
def _load(files: ModelFiles) -> Embedder | str:
    try:
        return Embedder(files)
    except Exception as error:  # onnxruntime's errors share no narrower class
        return f"The model {files.weights} cannot be used: {str(error)[:200]}"
