"""Clustering the noted clauses, and estimating for each cluster whether it is one real lesson.

Each promising clause grows a small, tight cluster among its neighbours. Tight beats big, because a topic of the work
gives a loose cluster and a lesson a tight one.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...model import Critique
from ...text.vectors import Vectors
from ...text.words import light_terms, words
from ..protocol import Noted, one_a_turn
from .features import ClauseFeatures, Index, features_of, nearness
from .score import Inputs, log_odds, probability, weigh

NEAR = 0.37
"""The least mean nearness of a member to the rest of its cluster."""
ODDS_SHARE = 0.07
"""What one unit of log-odds is worth, in nearness, when the next member is chosen."""

_RESENT_WITHIN = 3
"""The same words within this many turns of one session were sent again, not said again."""
_SURE_ODDS = 1.2
"""Beyond this, a clause is no surer for holding more cues, and recurrence decides."""
_NEIGHBOURS = 24
_LARGEST_CLUSTER = 6
_MOST_SEEDS = 1200
"""Only the best sayings of a run start a cluster, which keeps a first scan linear. Any saying may join one."""


@dataclass(slots=True, eq=False)
class Saying:
    """One run of words, with a note for each time that it was said."""

    row: int
    """Its place in the pool."""
    features: ClauseFeatures
    notes: list[Noted] = field(default_factory=list)
    odds: float = -7.0
    """The best log-odds, among its notes, that it teaches something."""

    @property
    def is_evaluation(self) -> bool:
        """It comes from an evaluator or an agent, of whom one critique is enough for a proposal."""
        return any(note.critique.origin != "human" for note in self.notes[:10])

    @property
    def recurs(self) -> bool:
        """Nobody types a long sentence twice over by chance: that is one message sent to two sessions."""
        is_long = self.features.text.count(" ") >= 16 and not self.features.tone.is_standing_order
        return len(self.notes) > 1 + is_long

    @property
    def turns(self) -> set[str]:
        return {note.critique.turn for note in self.notes}

    @property
    def critiques(self) -> list[Critique]:
        return [note.critique for note in self.notes]


def key_of(quote: str) -> str:
    return " ".join(words(quote))


class Pool:
    """The noted clauses, by their words. It is only a cache of `Job.noted`, kept so that one new turn is cheap."""

    def __init__(self) -> None:
        self.sayings: list[Saying] = []
        self.index = Index()
        self.note_ids: set[str] = set()
        self._by_key: dict[str, Saying] = {}
        self._by_quote: dict[str, Saying] = {}
        self._last_said: dict[tuple[int, str], int] = {}

    def add(self, notes: Iterable[Noted], known: Mapping[str, ClauseFeatures] | None = None) -> list[Saying]:
        """Returns the sayings that are new, or were said again. `known` has features that need no working out."""
        new = [note for note in notes if note.id not in self.note_ids]
        self.note_ids.update(note.id for note in new)
        self.admit([note.critique.quote for note in new], known or {})
        touched = {}
        for note in new:
            saying = self._by_quote[note.critique.quote]
            if not self._is_resent(saying, note.critique):
                saying.notes.append(note)
                saying.odds = max(saying.odds, log_odds(note.score))
                touched[saying.row] = saying
        return list(touched.values())

    def admit(self, quotes: Sequence[str], known: Mapping[str, ClauseFeatures]) -> None:
        """Give each quote a saying, which has no notes yet if it is new."""
        keys = {quote: key_of(quote) for quote in quotes if quote not in self._by_quote}
        missing = {key: quote for quote, key in reversed(keys.items()) if key not in self._by_key}
        first = list(reversed(missing.items()))
        made = {each.text: each for each in features_of([quote for _, quote in first if quote not in known])}
        for key, quote in first:
            self._by_key[key] = Saying(len(self.sayings), known.get(quote) or made[quote])
            self.sayings.append(self._by_key[key])
        self.index.extend([self._by_key[key].features for key, _ in first])
        self._by_quote |= {quote: self._by_key[key] for quote, key in keys.items()}

    def saying(self, quote: str) -> Saying:
        return self._by_quote[quote]

    def _is_resent(self, saying: Saying, critique: Critique) -> bool:
        if critique.origin != "human" or not critique.session:
            return False
        last = self._last_said.get((saying.row, critique.session))
        self._last_said[saying.row, critique.session] = critique.number
        return last is not None and abs(critique.number - last) <= _RESENT_WITHIN


@dataclass(frozen=True, slots=True)
class Cluster:
    sayings: tuple[Saying, ...]
    inputs: Inputs
    belief: float = 0.0
    """The chance that it is one real lesson."""

    @property
    def clauses(self) -> list[ClauseFeatures]:
        return [saying.features for saying in self.sayings]

    def weighed(self, weights: Mapping[str, float]) -> "Cluster":
        return Cluster(self.sayings, self.inputs, probability(weigh(self.inputs, weights)))


def clusters(pool: Pool, seeds: Sequence[Saying], taken: set[int]) -> Iterator[Cluster]:
    """Every stage of the cluster that each seed grows, not yet weighed. Rows that are `taken` are left out."""
    seeds = sorted(seeds, key=lambda seed: -seed.odds - min(len(seed.notes), 3))[:_MOST_SEEDS]
    bias = np.array([ODDS_SHARE * min(saying.odds, 1) for saying in pool.sayings], np.float32)
    bias[[saying.row for saying in pool.sayings if not saying.notes]] = -9
    bias[list(taken)] = -9
    seen: set[frozenset[int]] = set()
    neighbours = pool.index.nearest([seed.features for seed in seeds], _NEIGHBOURS, 0.2, bias)
    for seed, rows in zip(seeds, neighbours, strict=True):
        for cluster in clusters_among([seed, *(pool.sayings[row] for row in rows if row != seed.row)]):
            if (members := frozenset(saying.row for saying in cluster.sayings)) not in seen:
                seen.add(members)
                yield cluster


def clusters_among(sayings: Sequence[Saying]) -> Iterator[Cluster]:
    """Every stage of the cluster that the first saying grows among the rest."""
    clauses = [saying.features for saying in sayings]
    near = nearness(clauses, clauses)
    for members in _grow(sayings, near):
        if len(members) > 1 or sayings[0].recurs:
            chosen = tuple(sayings[member] for member in members)
            yield Cluster(chosen, _inputs(chosen, near[members][:, members]))


def _grow(sayings: Sequence[Saying], near: Vectors) -> Iterator[list[int]]:
    members = [0]
    turns = sayings[0].turns
    merit = ODDS_SHARE * np.minimum([saying.odds for saying in sayings], 1)
    merit[0] = -9
    yield [0]
    while len(members) < _LARGEST_CLUSTER:
        mean = near[members].mean(axis=0)
        fitness = np.where(mean >= NEAR, mean + merit, -9)
        best = int(fitness.argmax())
        if fitness[best] < 0:
            return
        merit[best] = -9
        said_in, clause = sayings[best].turns, sayings[best].features
        if not said_in <= turns and not any(clause.opposes(sayings[member].features) for member in members):
            members = [*members, best]
            turns |= said_in
            yield members


def _inputs(sayings: Sequence[Saying], near: Vectors) -> Inputs:
    size = len(sayings)
    critiques = [note.critique for saying in sayings for note in saying.notes[:3]]
    tones = [saying.features.tone for saying in sayings]
    odds = [min(saying.odds, _SURE_ODDS) for saying in sayings]
    spread = Counter(term for saying in sayings for term in saying.features.terms - light_terms())
    cohesion = float(near.sum() - near.trace()) / (size * (size - 1)) if size > 1 else 1
    return {
        "bias": 1.0,
        "mean_odds": sum(odds) / size,
        "best_odds": max(odds),
        "nearness": 4 * min(0.8, cohesion) - 2,
        "shared_terms": min(3, sum(count >= max(min(2, size), 0.6 * size) for count in spread.values())),
        "only_twice": len({critique.turn for critique in critiques}) <= 2,
        "sessions": math.log(len({critique.session or critique.turn for critique in critiques})),
        "tasks": sum(tone.is_task for tone in tones) / size,
        "teaching": sum(tone.teaches for tone in tones) / size,
    }


def closeness(clauses: Sequence[ClauseFeatures], members: Sequence[ClauseFeatures]) -> Vectors:
    """How near to a group each clause is: the mean of its nearness to the nearest member and to them all."""
    near = nearness(clauses, members)
    close: Vectors = (near.max(axis=1) + near.mean(axis=1)) / 2
    return close


def opposes(clause: ClauseFeatures, members: Sequence[ClauseFeatures]) -> bool:
    """One member is enough if there are few: a proposal never holds an order and its opposite."""
    return 4 * sum(clause.opposes(member) for member in members) >= len(members)


def evidence_of(sayings: Sequence[Saying], known: Sequence[Critique] = ()) -> tuple[Critique, ...]:
    """One critique a turn, oldest first. The known ones are kept, and then the most telling."""
    telling = sorted(sayings, key=lambda saying: -saying.odds)
    return one_a_turn((*known, *(critique for saying in telling for critique in saying.critiques)))
