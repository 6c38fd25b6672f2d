"""Finding the sayings that teach one lesson.

Each promising saying grows a small, tight core among its neighbours. The cores that are most likely real are taken
first, and each then gathers the sayings that plainly say the same. Tight beats big: topics are loose, lessons are not.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...meaning.vectors import Vectors
from ...model import Critique
from ..evidence import one_a_turn
from .pool import Pool, Saying
from .senses import LIGHT_TERMS, Sense, likeness
from .weights import Features, probability, weigh

ALIKE = 0.37
"""The least mean likeness of a member to the rest of a core."""
PLAINLY_ALIKE = 0.56
"""The likeness from which a saying joins a lesson that is already known."""
ODDS_SHARE = 0.07
"""What one unit of log-odds is worth, in likeness, when the next member is chosen."""

_SURE_ODDS = 1.2
"""Beyond this, a clause is no surer for holding more cues, and recurrence decides."""
_NEIGHBOURS = 24
_LARGEST_CORE = 6
_MOST_SEEDS = 1200
"""Only the best sayings of a run start a core, which keeps a first scan linear. Any saying may join one."""


@dataclass(frozen=True, slots=True)
class Core:
    sayings: tuple[Saying, ...]
    features: Features
    belief: float = 0.0

    @property
    def senses(self) -> list[Sense]:
        return [saying.sense for saying in self.sayings]


def cores(pool: Pool, seeds: Sequence[Saying], taken: set[int]) -> Iterator[Core]:
    """Every stage of the core that each seed grows, not yet weighed. Rows that are `taken` are left out."""
    seeds = sorted(seeds, key=lambda seed: -seed.odds - min(len(seed.notes), 3))[:_MOST_SEEDS]
    bias = ODDS_SHARE * np.minimum(pool.odds(), 1)
    bias[[saying.row for saying in pool.sayings if not saying.notes]] = -9
    bias[list(taken)] = -9
    seen: set[frozenset[int]] = set()
    for seed, rows in zip(seeds, pool.index.nearest([s.sense for s in seeds], _NEIGHBOURS, 0.2, bias), strict=True):
        for core in cores_among([seed, *(pool.sayings[row] for row in rows if row != seed.row)]):
            if (members := frozenset(saying.row for saying in core.sayings)) not in seen:
                seen.add(members)
                yield core


def cores_among(near: Sequence[Saying]) -> Iterator[Core]:
    """Every stage of the core that the first saying grows among the rest."""
    senses = [saying.sense for saying in near]
    alike = likeness(senses, senses)
    for members in _grow(near, alike):
        if len(members) > 1 or near[0].recurs:
            sayings = tuple(near[member] for member in members)
            yield Core(sayings, features_of(sayings, alike[members][:, members]))


def _grow(near: Sequence[Saying], alike: Vectors) -> Iterator[list[int]]:
    members = [0]
    turns = near[0].turns
    merit = ODDS_SHARE * np.minimum([saying.odds for saying in near], 1)
    merit[0] = -9
    yield [0]
    while len(members) < _LARGEST_CORE:
        mean = alike[members].mean(axis=0)
        standing = np.where(mean >= ALIKE, mean + merit, -9)
        best = int(standing.argmax())
        if standing[best] < 0:
            return
        merit[best] = -9
        said_in = near[best].turns
        if not said_in <= turns and not any(near[best].sense.opposes(near[member].sense) for member in members):
            members = [*members, best]
            turns |= said_in
            yield members


def features_of(sayings: Sequence[Saying], alike: Vectors) -> Features:
    size = len(sayings)
    critiques = [note.critique for saying in sayings for note in saying.notes[:3]]
    odds = [min(saying.odds, _SURE_ODDS) for saying in sayings]
    spread = Counter(term for saying in sayings for term in saying.sense.terms - LIGHT_TERMS)
    cohesion = float(alike.sum() - alike.trace()) / (size * (size - 1)) if size > 1 else 1
    return {
        "bias": 1.0,
        "mean_odds": sum(odds) / size,
        "best_odds": max(odds),
        "likeness": 4 * min(0.8, cohesion) - 2,
        "shared_terms": min(3, sum(count >= max(min(2, size), 0.6 * size) for count in spread.values())),
        "only_twice": len({critique.turn for critique in critiques}) <= 2,
        "tasks": sum(saying.sense.manner.is_task for saying in sayings) / size,
        "orders": sum(saying.sense.order is not None for saying in sayings) / size,
        "about_manner": sum(saying.sense.kinship.is_about_manner for saying in sayings) / size,
    }


def weighed(core: Core, weights: Mapping[str, float]) -> Core:
    return Core(core.sayings, core.features, probability(weigh(core.features, weights)))


def closeness(senses: Sequence[Sense], members: Sequence[Sense]) -> Vectors:
    """How like a group each sense is: the mean of its likeness to the nearest member and to them all."""
    alike = likeness(senses, members)
    close: Vectors = (alike.max(axis=1) + alike.mean(axis=1)) / 2
    return close


def opposes(sense: Sense, members: Sequence[Sense]) -> bool:
    """One member is enough if there are few: a proposal never holds an order and its opposite."""
    return 4 * sum(sense.opposes(member) for member in members) >= len(members)


def evidence_of(sayings: Sequence[Saying], known: Sequence[Critique] = ()) -> tuple[Critique, ...]:
    """One critique a turn, oldest first. The known ones are kept, and then the most telling."""
    telling = sorted(sayings, key=lambda saying: -saying.odds)
    return one_a_turn((*known, *(critique for saying in telling for critique in saying.critiques)))
