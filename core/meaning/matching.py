"""Finding, among many sentences, those that say the same thing or its opposite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .polarity import opposed
from .vectors import Vectors, embed_words
from .words import content_words, terms

SAME_LESSON = 0.62
"""The score from which two sentences are taken to be about one lesson."""

_BLOCK = 1000
_CANDIDATES = 8


@dataclass(frozen=True, slots=True)
class Match:
    index: int
    score: float
    """From 0 to 1: the mean of the embeddings' cosine and the share of terms in common."""
    opposed: bool


def embed_content(texts: Sequence[str]) -> Vectors:
    """Vectors of what the texts are about, leaving out the words that only say how it was put."""
    return embed_words([content_words(text[:2000]) for text in texts])


def best_matches(
    texts: Sequence[str], others: Sequence[str], *, limit: int = 1, floor: float = SAME_LESSON
) -> list[list[Match]]:
    """For each text, up to `limit` of the `others` that score `floor` or more, best first."""
    return [matches[:limit] for matches in _matches(texts, others, max(limit, _CANDIDATES), floor)]


def similar_pairs(texts: Sequence[str], *, floor: float = SAME_LESSON) -> list[tuple[int, Match]]:
    """Each text with its nearest later texts that score `floor` or more: duplicates and contradictions."""
    found = _matches(texts, texts, _CANDIDATES, floor)
    return [(index, match) for index, matches in enumerate(found) for match in matches if match.index > index]


def same_lesson(first: str, second: str) -> bool:
    return any(not match.opposed for match in best_matches([first], [second])[0])


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The cosine of two sets of terms."""
    return len(first & second) / float((len(first) * len(second)) ** 0.5) if first and second else 0.0


def _matches(texts: Sequence[str], others: Sequence[str], candidates: int, floor: float) -> Iterator[list[Match]]:
    if not texts or not others:
        yield from ([] for _ in texts)
        return
    vectors = embed_content(others)
    other_terms = [frozenset(terms(other)) for other in others]
    candidates = min(candidates, len(others))
    for start in range(0, len(texts), _BLOCK):
        block = texts[start : start + _BLOCK]
        cosines = embed_content(block) @ vectors.T
        nearest = np.argpartition(-cosines, candidates - 1, axis=1)[:, :candidates]
        for text, row, indexes in zip(block, cosines, nearest.tolist(), strict=True):
            own = frozenset(terms(text))
            scores = [(min(1.0, (float(row[at]) + overlap(own, other_terms[at])) / 2), at) for at in indexes]
            scores.sort(key=lambda scored: (-scored[0], scored[1]))
            yield [Match(at, score, opposed(text, others[at])) for score, at in scores if score >= floor]
