"""What a clause is about, as terms and a vector, and how near clauses are to one another for clustering."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...model import Signal
from ...text.polarity import Stance, stance
from ...text.vectors import WIDTH, Vectors, embed_content, unit
from ...text.words import light_terms, terms
from .grammar import DIRECTIVES
from .tone import Tone, signals_fitting, tone_of

COSINE_SHARE = 0.55
"""The part of nearness that comes from embeddings. The rest is the share of terms in common."""

_RULE_FILE = re.compile(r"\b(?:claude|agents|gemini)\.md\b", re.IGNORECASE)
"""To name the instruction file shows that there is a lesson, and says nothing of which."""
_POINTS_OUT = re.compile(r"^\W*(?:(?:but|and|so) )?(?:why|another|this|that|these|those|you)\b|\w again\b", re.I)
_BLOCK = 250


@dataclass(frozen=True, eq=False)
class ClauseFeatures:
    """Each slow feature is worked out when first asked for, because a run looks closely at few stored clauses."""

    text: str
    vector: Vectors

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(_RULE_FILE.sub("", self.text)))

    @cached_property
    def tone(self) -> Tone:
        return tone_of(self.text)

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return signals_fitting(self.text, self.tone)

    @cached_property
    def stance(self) -> Stance:
        return stance(self.text)

    def opposes(self, other: "ClauseFeatures") -> bool:
        return self._takes_a_side and other._takes_a_side and self.stance.opposes(other.stance)

    @cached_property
    def _takes_a_side(self) -> bool:
        """To point at a thing is not to ask for it: "why all the globals?" does not oppose "avoid globals"."""
        asks = self.tone.form in (*DIRECTIVES, "reminder")
        return asks or bool(self.stance.unwanted) or not _POINTS_OUT.search(self.text)


def features_of(texts: Sequence[str]) -> list[ClauseFeatures]:
    vectors = embed_content([_RULE_FILE.sub("", text) for text in texts])
    return [ClauseFeatures(text, vector.copy()) for text, vector in zip(texts, vectors, strict=True)]


def nearness(rows: Sequence[ClauseFeatures], columns: Sequence[ClauseFeatures]) -> Vectors:
    """From 0 to 1 for each pair, for a few dozen clauses at a time. An order is near to its opposite."""
    places = {term: at for at, term in enumerate({term for each in (*rows, *columns) for term in each.terms})}
    cosines = np.array([each.vector for each in rows]) @ np.array([each.vector for each in columns]).T
    shared = _term_rows(rows, places) @ _term_rows(columns, places).T
    return np.asarray(COSINE_SHARE * np.maximum(cosines, 0) + (1 - COSINE_SHARE) * shared, np.float32)


def _term_rows(clauses: Sequence[ClauseFeatures], places: dict[str, int]) -> Vectors:
    rows = np.zeros((len(clauses), len(places)), np.float32)
    down = [row for row, each in enumerate(clauses) for _ in each.terms]
    held = [term for each in clauses for term in each.terms]
    rows[down, [places[term] for term in held]] = [0.5 if term in light_terms() else 1 for term in held]
    return unit(rows)


class Index:
    """Many clauses, among which the few that are worth comparing with another are found quickly."""

    def __init__(self, clauses: Sequence[ClauseFeatures] = ()) -> None:
        self.clauses: list[ClauseFeatures] = []
        self._vectors = np.zeros((0, WIDTH), np.float32)
        self.extend(clauses)

    def extend(self, clauses: Sequence[ClauseFeatures]) -> None:
        start, end = len(self.clauses), len(self.clauses) + len(clauses)
        if end > len(self._vectors):
            self._vectors = np.resize(self._vectors, (end + end // 4, WIDTH))
        for row, each in enumerate(clauses, start):
            self._vectors[row] = each.vector
        self.clauses += clauses

    def nearest(
        self, clauses: Sequence[ClauseFeatures], limit: int, floor: float, bias: NDArray[np.float32] | float = 0.0
    ) -> list[list[int]]:
        """For each clause, up to `limit` rows whose cosine, plus each row's `bias`, reaches `floor`."""
        found = []
        for start in range(0, len(clauses), _BLOCK):
            block = np.array([each.vector for each in clauses[start : start + _BLOCK]])
            for cosines in block @ self._vectors[: len(self.clauses)].T + bias:
                rows = np.flatnonzero(cosines >= floor)
                if len(rows) > limit:
                    rows = rows[np.argpartition(-cosines[rows], limit)[:limit]]
                found.append(sorted(rows.tolist()))
        return found
