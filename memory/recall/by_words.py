"""BM25 over the FTS5 index.

FTS5's own `bm25()` looks up each matching row's length, which takes most of a search's time in
a large store. Here FTS5 gives each stem's occurrences, and the sums are done on arrays. No text
of a query is ever parsed as syntax.
"""

import math
from dataclasses import dataclass

import apsw
import numpy as np
from numpy.typing import NDArray

from anchorwatch.memory.recall.index import Ids, Index, Mask, Scores, select_ids
from anchorwatch.memory.store.connection import connect

# Memories are short, and a longer one mostly says more, so length counts for less than usual.
_SATURATION = 0.9
_LENGTH_WEIGHT = 0.4
_MAX_WORDS = 256
_MIN_PREFIX = 4
_POSTINGS = "SELECT group_concat(doc) FROM memory_postings WHERE "


@dataclass(frozen=True)
class WordMatches:
    scores: Scores
    coverage: Scores  # the share of the query that each memory has, rare words counting more
    counts: NDArray[np.uint16]  # how many of its words
    found_in: dict[str, Ids]  # sorted


def match_words(index: Index, words: list[str], eligible: Mask) -> WordMatches:
    scores, coverage = np.zeros((2, index.size), np.float32)
    counts = np.zeros(index.size, np.uint16)
    found_in = {}
    total = int(np.count_nonzero(index.word_counts != 0)) or 1
    mean_length = max(float(index.word_counts.sum()) / total, 1)
    whole_weight = 0.0
    for stem, word in _stems(words[:_MAX_WORDS]).items():
        ids, repeats = np.unique(_occurrences(stem), return_counts=True)
        rarity = math.log(1 + (total - len(ids) + 0.5) / (len(ids) + 0.5))
        whole_weight += rarity
        kept = eligible[ids]
        ids, repeats = ids[kept], repeats[kept].astype(np.float32)
        length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT / mean_length * index.word_counts[ids]
        scores[ids] += rarity * repeats / (repeats + _SATURATION * length)
        coverage[ids] += rarity
        counts[ids] += 1
        found_in[word] = ids
    coverage /= whole_weight or 1
    return WordMatches(scores, coverage, counts, found_in)


def _stems(words: list[str]) -> dict[str, str]:
    """Each stem with the word that it came from, by the tokenizer of `memory_words`."""
    stemmer = connect().fts5_tokenizer("porter", ["ascii", "tokenchars", "+#"])
    reason = apsw.FTS5_TOKENIZE_QUERY
    return {
        str(found[-1]): word for word in words for found in stemmer(word.encode(), reason, None)
    }


def _occurrences(stem: str) -> Ids:
    """A memory's id for each time it has the stem. One that none has may start a longer word."""
    ids = select_ids(_POSTINGS + "term = ?", (stem,))
    if len(ids) or len(stem) < _MIN_PREFIX:
        return ids
    return select_ids(_POSTINGS + "term > ? AND term < ?", (stem, stem + "\U0010ffff"))
