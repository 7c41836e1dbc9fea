"""BM25 over the FTS5 index.

FTS5's own `bm25()` looks up each matching row's length, which takes most of a search's time in
a large store. Here FTS5 gives each stem's occurrences, and the sums are done on arrays. No text
of a query is ever parsed as syntax.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anchorwatch.memory.recall.index import Ids, Index, Mask, Scores
from anchorwatch.memory.recall.postings import stems_of

# Memories are short, and a longer one mostly says more, so length counts for less than usual.
_SATURATION = 0.9
_LENGTH_WEIGHT = 0.4
_MAX_WORDS = 256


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
    stems = {stem: word for word in words[:_MAX_WORDS] for stem in stems_of(word)}
    for stem, word in stems.items():
        ids, repeats = index.postings.of(stem)
        length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT / mean_length * index.word_counts[ids]
        strengths = repeats / (repeats + _SATURATION * length)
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
