"""The noted clauses, by their words. It is only a cache of `Job.noted`, kept so that one new turn is cheap."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...model import Critique
from ...text.words import words
from ..protocol import Noted
from .features import Index, Sense, senses_of
from .score import log_odds

_RESENT_WITHIN = 3
"""The same words within this many turns of one session were sent again, not said again."""


@dataclass(slots=True, eq=False)
class Saying:
    """One run of words, and each time that it was said."""

    row: int
    sense: Sense
    notes: list[Noted] = field(default_factory=list)
    odds: float = -7.0
    """The best log-odds, among its notes, that it teaches something."""

    @property
    def is_handed_in(self) -> bool:
        """It comes from an evaluator or an agent, whose word is enough for a proposal."""
        return any(note.critique.origin != "human" for note in self.notes[:10])

    @property
    def recurs(self) -> bool:
        """Nobody types a long sentence twice over by chance: that is one message sent to two sessions."""
        return len(self.notes) > 1 + (self.sense.text.count(" ") >= 16 and not self.sense.manner.is_standing_order)

    @property
    def turns(self) -> set[str]:
        return {note.critique.turn for note in self.notes}

    @property
    def critiques(self) -> list[Critique]:
        return [note.critique for note in self.notes]


def key_of(quote: str) -> str:
    return " ".join(words(quote))


class Pool:
    def __init__(self) -> None:
        self.sayings: list[Saying] = []
        self.index = Index()
        self.known: set[str] = set()
        """The ids of the notes."""
        self._by_key: dict[str, Saying] = {}
        self._by_quote: dict[str, Saying] = {}
        self._last_said: dict[tuple[int, str], int] = {}

    def add(self, notes: Iterable[Noted], senses: Mapping[str, Sense] | None = None) -> list[Saying]:
        """Returns the sayings that are new, or were said again."""
        new = [note for note in notes if note.id not in self.known]
        self.known.update(note.id for note in new)
        self.admit([note.critique.quote for note in new], senses or {})
        touched = {}
        for note in new:
            saying = self._by_quote[note.critique.quote]
            if not self._is_resent(saying, note.critique):
                saying.notes.append(note)
                saying.odds = max(saying.odds, log_odds(note.score))
                touched[saying.row] = saying
        return list(touched.values())

    def admit(self, quotes: Sequence[str], senses: Mapping[str, Sense]) -> None:
        """Give each quote a saying, which has no notes yet if it is new."""
        keys = {quote: key_of(quote) for quote in quotes if quote not in self._by_quote}
        missing = {key: quote for quote, key in reversed(keys.items()) if key not in self._by_key}
        first = list(reversed(missing.items()))
        made = {sense.text: sense for sense in senses_of([quote for _, quote in first if quote not in senses])}
        for key, quote in first:
            self._by_key[key] = Saying(len(self.sayings), senses.get(quote) or made[quote])
            self.sayings.append(self._by_key[key])
        self.index.extend([self._by_key[key].sense for key, _ in first])
        self._by_quote |= {quote: self._by_key[key] for quote, key in keys.items()}

    def saying(self, quote: str) -> Saying:
        return self._by_quote[quote]

    def odds(self) -> np.ndarray:
        return np.array([saying.odds for saying in self.sayings], np.float32)

    def _is_resent(self, saying: Saying, critique: Critique) -> bool:
        if critique.origin != "human" or not critique.session:
            return False
        last = self._last_said.get((saying.row, critique.session))
        self._last_said[saying.row, critique.session] = critique.number
        return last is not None and abs(critique.number - last) <= _RESENT_WITHIN
