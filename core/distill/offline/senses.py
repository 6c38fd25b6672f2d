"""What a sentence is about, in the form in which sentences are compared."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...meaning import Stance, stance, terms
from ...meaning.matching import embed_content
from ...meaning.vectors import WIDTH, Vectors, unit
from ...model import Signal
from .catalogue import Kinship, defies, kinships
from .grammar import Order
from .manner import Manner, manner_of, signals_fitting

COSINE_SHARE = 0.55
"""The part of likeness that comes from embeddings. The rest is the share of terms in common."""
SAME_THEME = 0.4
"""How much of the remaining distance is closed when two sentences name the same theme."""
OTHER_THEME = 0.7
"""What is left of likeness when they name different ones."""

LIGHT_TERMS = frozenset(
    terms(
        """make add fix change update create code file first work run check ensure new look try see put keep take give
        think know good right wrong time next last proper properly correct follow seem start set show tell say come
        stuff bit lot more less many better ahead current possible repo project codebase goes everything"""
    )
)
"""Terms that turn up whatever the lesson."""

_RULE_FILE = re.compile(r"\b(?:claude|agents|gemini)\.md\b", re.IGNORECASE)
"""To name the instruction file shows that there is a lesson, and says nothing of which."""
_POINTS_OUT = re.compile(r"^\W*(?:(?:but|and|so) )?(?:why|another|this|that|these|those|you)\b|\w again\b", re.I)
_BLOCK = 250


@dataclass(frozen=True, eq=False)
class Sense:
    """What costs time is worked out when first asked for: a run looks closely at few of the stored clauses."""

    text: str
    vector: Vectors
    kinship: Kinship
    theme: int
    """The number of the theme that it names, or -1."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(_RULE_FILE.sub("", self.text)))

    @cached_property
    def manner(self) -> Manner:
        return manner_of(self.text)

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return signals_fitting(self.text, self.manner)

    @cached_property
    def order(self) -> Order | None:
        """The rule that can be made of it, if any."""
        attempt = self.manner.attempt
        return attempt if attempt and attempt.text else None

    @cached_property
    def stance(self) -> Stance:
        """That of its order if it has one, which is plainer than the complaint."""
        return stance(self.order.text if self.order else self.text)

    def opposes(self, other: "Sense") -> bool:
        if self.theme == other.theme >= 0 and self.order and other.order and self.defies_theme != other.defies_theme:
            return True
        return self._takes_a_side and other._takes_a_side and self.stance.opposes(other.stance)

    @cached_property
    def _takes_a_side(self) -> bool:
        """To point at a thing is not to ask for it: "why all the globals?" does not oppose "avoid globals"."""
        return bool(self.order or self.stance.unwanted or not _POINTS_OUT.search(self.text))

    @cached_property
    def defies_theme(self) -> bool:
        return self.order is not None and defies(self.kinship.theme, self.order.text)


def senses_of(texts: Sequence[str]) -> list[Sense]:
    vectors = embed_content([_RULE_FILE.sub("", text) for text in texts])
    return [
        Sense(text, vector.copy(), kin, kin.theme.number if kin.named else -1)
        for text, vector, kin in zip(texts, vectors, kinships(texts, vectors), strict=True)
    ]


def likeness(rows: Sequence[Sense], columns: Sequence[Sense]) -> Vectors:
    """From 0 to 1 for each pair, for a few dozen sentences at a time. It does not know polarity."""
    places = {term: at for at, term in enumerate({term for sense in (*rows, *columns) for term in sense.terms})}
    cosines = np.array([sense.vector for sense in rows]) @ np.array([sense.vector for sense in columns]).T
    shared = _term_rows(rows, places) @ _term_rows(columns, places).T
    plain = COSINE_SHARE * np.maximum(cosines, 0) + (1 - COSINE_SHARE) * shared
    down, across = np.array([[sense.theme] for sense in rows]), np.array([sense.theme for sense in columns])
    themed = np.where(down == across, plain + (1 - plain) * SAME_THEME, plain * OTHER_THEME)
    return np.where((down >= 0) & (across >= 0), themed, plain)


def _term_rows(senses: Sequence[Sense], places: dict[str, int]) -> Vectors:
    rows = np.zeros((len(senses), len(places)), np.float32)
    down = [row for row, sense in enumerate(senses) for _ in sense.terms]
    held = [term for sense in senses for term in sense.terms]
    rows[down, [places[term] for term in held]] = [0.5 if term in LIGHT_TERMS else 1 for term in held]
    return unit(rows)


class Index:
    """Many senses, among which the few that are worth comparing with another are found quickly."""

    def __init__(self, senses: Sequence[Sense] = ()) -> None:
        self.senses: list[Sense] = []
        self._vectors = np.zeros((0, WIDTH), np.float32)
        self._themes = np.zeros(0, np.int32)
        self.extend(senses)

    def extend(self, senses: Sequence[Sense]) -> None:
        start, end = len(self.senses), len(self.senses) + len(senses)
        if end > len(self._themes):
            room = end + end // 4
            self._vectors, self._themes = np.resize(self._vectors, (room, WIDTH)), np.resize(self._themes, room)
        for row, sense in enumerate(senses, start):
            self._vectors[row], self._themes[row] = sense.vector, sense.theme
        self.senses += senses

    def nearest(
        self, senses: Sequence[Sense], limit: int, floor: float, bias: NDArray[np.float32] | None = None
    ) -> list[list[int]]:
        """For each sense, up to `limit` rows whose rough likeness, plus each row's `bias`, reaches `floor`."""
        size = len(self.senses)
        if not size:
            return [[] for _ in senses]
        found = []
        for start in range(0, len(senses), _BLOCK):
            block = senses[start : start + _BLOCK]
            for sense, rough in zip(
                block, np.array([each.vector for each in block]) @ self._vectors[:size].T, strict=True
            ):
                if sense.theme >= 0:
                    rough[self._themes[:size] == sense.theme] += SAME_THEME
                if bias is not None:
                    rough += bias
                rows = np.flatnonzero(rough >= floor)
                if len(rows) > limit:
                    rows = rows[np.argpartition(-rough[rows], limit)[:limit]]
                found.append(sorted(rows.tolist()))
        return found
