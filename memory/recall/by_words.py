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
_COMMON_SHARE = 0.01  # of the memories: such stems cost the most, and are asked for again
_KEPT_STEMS = 400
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
        ids, strengths = index.common_stems.get(stem) or _postings(index, stem, mean_length)
        rarity = math.log(1 + (total - len(ids) + 0.5) / (len(ids) + 0.5))
        whole_weight += rarity
        scores[ids] += rarity * strengths
        coverage[ids] += rarity
        counts[ids] += 1
        found_in[word] = ids
    scores *= eligible
    counts *= eligible
    coverage *= eligible * np.float32(1 / (whole_weight or 1))
    return WordMatches(scores, coverage, counts, found_in)


def _stems(words: list[str]) -> dict[str, str]:
    """Each stem with the word that it came from, by the tokenizer of `memory_words`."""
    stemmer = connect().fts5_tokenizer("porter", ["ascii", "tokenchars", "+#"])
    reason = apsw.FTS5_TOKENIZE_QUERY
    return {
        str(found[-1]): word for word in words for found in stemmer(word.encode(), reason, None)
    }


def _postings(index: Index, stem: str, mean_length: float) -> tuple[Ids, Scores]:
    """The memories that have the stem, and how much it weighs in each."""
    occurrences = select_ids(_POSTINGS + "term = ?", (stem,))
    if not len(occurrences) and len(stem) >= _MIN_PREFIX:
        # A word that no memory has may be the start of a longer one.
        occurrences = select_ids(_POSTINGS + "term > ? AND term < ?", (stem, stem + "\U0010ffff"))
        occurrences.sort()
    is_edge = np.ones(len(occurrences) + 1, np.bool_)
    is_edge[1:-1] = occurrences[1:] != occurrences[:-1]
    edges = np.flatnonzero(is_edge)
    ids, repeats = occurrences[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)
    length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT / mean_length * index.word_counts[ids]
    strengths = (repeats / (repeats + _SATURATION * length)).astype(np.float32)
    if len(ids) > index.size * _COMMON_SHARE and len(index.common_stems) < _KEPT_STEMS:
        index.common_stems[stem] = ids, strengths
    return ids, strengths
