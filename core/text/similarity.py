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
    scores = _scores(texts, others, max(limit, _CANDIDATES), floor)
    return [
        [Match(at, score, opposed(text, others[at])) for score, at in best[:limit]]
        for text, best in zip(texts, scores, strict=True)
    ]


def similar_pairs(texts: Sequence[str], *, floor: float = SAME_LESSON) -> list[tuple[int, Match]]:
    """Each text with its nearest later texts that score `floor` or more: duplicates and contradictions."""
    return [
        (index, Match(at, score, opposed(texts[index], texts[at])))
        for index, best in enumerate(_scores(texts, texts, _CANDIDATES, floor))
        for score, at in best
        if at > index
    ]


def same_lesson(first: str, second: str) -> bool:
    return any(not match.opposed for match in best_matches([first], [second])[0])


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The cosine of two sets of terms."""
    return len(first & second) / float((len(first) * len(second)) ** 0.5) if first and second else 0.0


def _scores(
    texts: Sequence[str], others: Sequence[str], candidates: int, floor: float
) -> Iterator[list[tuple[float, int]]]:
    """For each text, the scores and indexes of the nearest others, best first."""
    if not texts or not others:
        yield from ([] for _ in texts)
        return
    other_vectors, other_terms = embed_content(others), [frozenset(terms(other)) for other in others]
    vectors = other_vectors if texts is others else embed_content(texts)
    own_terms = other_terms if texts is others else [frozenset(terms(text)) for text in texts]
    candidates = min(candidates, len(others))
    for start in range(0, len(texts), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ other_vectors.T
        nearest = np.argpartition(cosines, -candidates, axis=1)[:, -candidates:].tolist()
        for own, row, indexes in zip(own_terms[start:], cosines, nearest, strict=False):
            scores = ((min(1.0, (float(row[at]) + _overlap(own, other_terms[at])) / 2), at) for at in indexes)
            yield sorted((each for each in scores if each[0] >= floor), key=lambda each: (-each[0], each[1]))
