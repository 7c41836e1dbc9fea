"""The vectors of all memories, at one byte a dimension, and the search for the closest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_COMPARED_IN_FULL = 3000
_SHORTLIST = 600


def vector_bytes(vector: NDArray[np.float32]) -> bytes:
    """The direction of a vector, as signed bytes."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


def grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    """With rows of zeros added. Unlike `np.pad`, it leaves their memory untouched."""
    if len(array) == size:
        return array
    larger = np.zeros((size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Selection(NamedTuple):
    values: NDArray[np.float32]
    lengths: NDArray[np.float32]

    def cosines(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        # Unlike `@`, this wakes no BLAS threads for so small a job.
        cosines: NDArray[np.float32] = np.vecdot(self.values, vector) / self.lengths
        return cosines

    def centre(self, places: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        shares = weights / self.lengths[places] / (weights.sum() or 1)
        centre: NDArray[np.float32] = shares @ self.values[places]
        return centre


class Vectors:
    def __init__(self, dimensions: int) -> None:
        self.present: NDArray[np.bool_] = np.zeros(0, np.bool_)
        self._values: NDArray[np.int8] = np.zeros((0, dimensions), np.int8)
        self._lengths: NDArray[np.float32] = np.zeros(0, np.float32)
        # One row for each 64 dimensions, so that a scan runs along memory.
        self._signs: NDArray[np.uint64] = np.zeros((-(-dimensions // 64), 0), np.uint64)

    def grow(self, size: int) -> None:
        self.present, self._lengths = grown(self.present, size), grown(self._lengths, size)
        self._values = grown(self._values, size)
        self._signs = np.ascontiguousarray(grown(self._signs.T, size).T)

    def put(self, ids: list[int], data: bytes) -> None:
        values = np.frombuffer(data, np.int8).reshape(len(ids), -1)
        floats = values.astype(np.float32)
        self._values[ids] = values
        self._lengths[ids] = np.sqrt(np.einsum("ij,ij->i", floats, floats))
        self._signs[:, ids] = self._packed(values > 0).T
        self.present[ids] = True

    def shortlist(self, vector: NDArray[np.float32], among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The memories worth an exact comparison: of many, those whose signs agree best."""
        among = among & self.present
        if np.count_nonzero(among) <= _COMPARED_IN_FULL:
            return among
        # The sign of a value near zero is noise, so only the larger ones are compared.
        sizes = np.abs(vector)
        telling = sizes > np.sort(sizes)[len(sizes) * 2 // 5]
        signs, compared = self._packed(np.array([vector > 0, telling]))
        distances = ~among * np.uint16(2**15)
        differing = np.empty(len(among), np.uint64)
        for row, sign, bits in zip(self._signs, signs, compared, strict=True):
            np.bitwise_xor(row, sign, out=differing)
            differing &= bits
            distances += np.bitwise_count(differing)
        close: NDArray[np.bool_] = distances <= np.partition(distances, _SHORTLIST)[_SHORTLIST]
        close[np.flatnonzero(close)[:-_COMPARED_IN_FULL]] = False  # thousands may be equally close
        return close

    def select(self, ids: NDArray[np.intp]) -> Selection:
        return Selection(self._values.take(ids, axis=0).astype(np.float32), self._lengths[ids])

    def _packed(self, bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
        packed = np.zeros((len(bits), 8 * len(self._signs)), np.uint8)
        packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1)
        return packed.view(np.uint64)
