"""Reading turns: which clauses may teach something, and how strongly."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from ...ids import digest
from ...model import Critique, Signal, Turn
from ...text.vectors import Vectors
from ..protocol import Noted
from .clauses import Clause, clauses_of
from .features import Sense, senses_of

# The fitted numbers: two logistic models. `tests/benchmarks/offline/fit.py` makes `weights.json`.

Features = dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    clause: Mapping[str, float]
    """Whether a clause teaches something, from how it is said."""
    direction: Vectors
    """The same, from its embedding."""
    group: Mapping[str, float]
    """Whether a group of clauses is one real lesson."""


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return Weights(clause=stored["clause"], direction=np.array(stored["direction"], np.float32), group=stored["group"])


def weigh(features: Features, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))


Progress = Callable[[int, int], None]

NAME = "offline"
FAINT = 0.1
"""The score from which a clause is noted. A faint one is no critique alone, but it may be when it recurs."""
REMEMBERED = 1.0
"""The score of what the user told the agent to remember."""

_BATCH = 1000
_TERSE = 0.04
"""The score from which a remark in a very short turn is noted. Few words hold few cues, whatever they teach."""
_AFTER_INTERRUPT = 0.7
"""Added to the log-odds. The labelled histories do not record interrupts, so this is set, not fitted."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A clause in its turn, with all that is known of it before it is scored."""

    clause: Clause
    sense: Sense

    @property
    def signal(self) -> Signal:
        return (*self.sense.signals, "correction")[0]


def remarks_in(texts: Sequence[str]) -> list[list[Remark]]:
    """The remarks of each text. A clause with no content word, such as "don't do that", is left out."""
    clauses = [clauses_of(text) for text in texts]
    distinct = list({clause.text: None for turn in clauses for clause in turn})
    known = {sense.text: sense for sense in senses_of(distinct) if sense.terms}
    return [[Remark(clause, known[clause.text]) for clause in turn if clause.text in known] for turn in clauses]


def phrasing(remark: Remark) -> Features:
    """The features of the clause itself."""
    manner = remark.sense.manner
    present = (*sorted(manner.cues), f"form_{manner.form}", "bias")
    return dict.fromkeys(present, 1.0) | {"task": manner.is_task, "norm": manner.is_norm}


def setting(remark: Remark) -> Features:
    """The features of its turn and its theme, which the model-written training sentences cannot teach."""
    clause, kinship = remark.clause, remark.sense.kinship
    return {
        "in_a_turn": 1.0,
        "siblings": math.log(clause.siblings),
        "turn_length": math.log1p(clause.turn_length) / 2 - 2,
        "pasted": clause.pasted,
        "last": clause.place == clause.siblings - 1 > 0,
        "very_short": len(clause.words) <= 2 and clause.text.isascii(),
        "theme_nearness": 3 * kinship.nearness - 1,
        "theme_named": kinship.named,
        "about_manner": kinship.is_about_manner,
    }


def odds_of(remark: Remark, weights: Weights) -> float:
    return weigh(phrasing(remark) | setting(remark), weights.clause) + float(remark.sense.vector @ weights.direction)


def note(
    turns: Sequence[Turn], weights: Weights, progress: Progress = lambda done, total: None
) -> list[tuple[Noted, Sense]]:
    """Every clause of the turns that may teach something, in order. Turns with the same text are read once."""
    copies: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn.channel != "shell":
            copies.setdefault(turn.text, []).append(turn)
    texts = list(copies)
    notes: dict[str, list[tuple[Noted, Sense]]] = {}
    for start in range(0, len(texts), _BATCH):
        progress(start, len(texts))
        batch = texts[start : start + _BATCH]
        for text, remarks in zip(batch, remarks_in(batch), strict=True):
            for remark in remarks:
                for noted in _notes(remark, copies[text], odds_of(remark, weights)):
                    notes.setdefault(noted.critique.turn, []).append((noted, remark.sense))
    return [each for turn in turns for each in notes.pop(turn.id, ())]


def _notes(remark: Remark, turns: Sequence[Turn], odds: float) -> Iterator[Noted]:
    quote = remark.clause.text
    for turn in turns:
        if (score := _score(turn, remark, odds)) >= FAINT:
            critique = Critique.of(turn, quote, remark.signal, _strength(turn, remark, score))
            yield Noted(id=digest(NAME, turn.id, quote), distiller=NAME, critique=critique, score=round(score, 3))


def _score(turn: Turn, remark: Remark, odds: float) -> float:
    """The fitted chance, raised where the words or their source leave no doubt."""
    manner = remark.sense.manner
    score = probability(odds + _AFTER_INTERRUPT * turn.interrupted)
    if turn.origin != "human":
        return max(score, 0.6) if manner.finds_fault else 0.0
    if turn.channel == "memory":
        return REMEMBERED
    if remark.clause.pasted:
        return score
    if manner.is_norm and remark.clause.siblings <= 3:
        return max(score, 0.75)
    if not manner.is_standing_order:
        says_how = remark.clause.siblings == 1 and manner.form in ("plain", "order", "ban") and not manner.is_task
        is_telling = len(remark.clause.words) <= 12 and (says_how or _is_weary(remark))
        return max(score, 0.2 if is_telling else FAINT * (score >= _TERSE and _is_terse(remark)))
    unmistakable = remark.clause.siblings <= 4 and (manner.form not in ("norm", "fact") or manner.is_announced)
    return max(score, 0.75 if unmistakable else 0.5)


def _is_terse(remark: Remark) -> bool:
    return remark.clause.siblings <= 2 and remark.clause.turn_length <= 120 and not remark.sense.manner.is_task


def _is_weary(remark: Remark) -> bool:
    return remark.clause.siblings <= 2 and "breaks" not in remark.sense.manner.cues and "again?" in remark.clause.text


def _strength(turn: Turn, remark: Remark, score: float) -> float:
    manner = remark.sense.manner
    if turn.channel == "memory" or (score >= 0.5 and manner.is_standing_order):
        return 2.0
    if score >= 0.3 and manner.cues & {"told", "again", "always", "never"}:
        return 1.5
    return 1.0 if score >= 0.5 or manner.is_pointed else 0.5
