"""Searching short texts by shared words and by embeddings at once."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..text.vectors import Vectors, embed_content
from ..text.words import terms

FITS = 0.15
"""The score below which a text is no answer."""

_LEXICAL_SHARE = 0.35
_MOST_SENTENCES = 12
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]+")


class Index:
    """A score is a weighted mean of two cosines: of terms weighted by rarity, and of embeddings."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        self._vectors = embed_content(texts)
        rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(texts):
            for term in set(terms(text)):
                rows[term].append(row)
        self._rows = {term: np.array(found) for term, found in rows.items()}
        squares = np.zeros(self._size, np.float32)
        for term, found in self._rows.items():
            squares[found] += self._rarity(term) ** 2
        self._lengths = np.maximum(np.sqrt(squares), 1e-9)

    def search(self, query: str, limit: int, floor: float = FITS) -> list[tuple[int, float]]:
        """Rows and scores, best first. A long query is also tried sentence by sentence, since one of them may ask."""
        sentences = [sentence for sentence in _SENTENCE_END.split(query) if sentence.strip()]
        parts = [query, *sentences[:_MOST_SENTENCES]] if len(sentences) > 1 else [query]
        lexical = np.stack([self._lexical(part) for part in parts])
        semantic = embed_content(parts) @ self._vectors.T
        scores = (_LEXICAL_SHARE * lexical + (1 - _LEXICAL_SHARE) * semantic).max(axis=0)
        fitting = np.flatnonzero(scores >= floor)
        best = fitting[np.argsort(-scores[fitting], kind="stable")[:limit]]
        return [(int(row), min(1.0, float(scores[row]))) for row in best]

    def _lexical(self, query: str) -> Vectors:
        shared = np.zeros(self._size, np.float32)
        weights = {term: self._rarity(term) ** 2 for term in terms(query)}
        for term in weights.keys() & self._rows.keys():
            shared[self._rows[term]] += weights[term]
        shared /= self._lengths * max(math.sqrt(sum(weights.values())), 1e-9)
        return shared

    def _rarity(self, term: str) -> float:
        return math.log(1 + (self._size + 1) / (len(self._rows.get(term, ())) + 1))
