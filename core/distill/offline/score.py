"""Scoring clauses: how likely each is to teach something, by a logistic model, and how strongly it is said.

`tests/benchmarks/offline/fit.py` makes `weights.json`.
"""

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
from ..protocol import STANDING_ORDER, Noted
from .clauses import Clause, clauses_of
from .features import ClauseFeatures, features_of

Inputs = dict[str, float]
"""The inputs of a logistic model, by name."""

NAME = "offline"
FAINT = 0.1
"""The score from which a clause is noted. A faint one is no critique alone, but it may be when it recurs."""
REMEMBERED = 1.0
"""The score of what the user told the agent to remember."""

_BATCH = 1000
_TERSE = 0.04
"""The score from which a clause of a very short turn is noted. Few words hold few cues, whatever they teach."""
_AFTER_INTERRUPT = 0.7
"""Added to the log-odds. The labelled histories do not record interrupts, so this is set, not fitted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    clause: Mapping[str, float]
    """Whether a clause teaches something, from how it is said."""
    direction: Vectors
    """The same, from its embedding."""
    group: Mapping[str, float]
    """Whether a cluster of clauses is one real lesson."""


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return Weights(clause=stored["clause"], direction=np.array(stored["direction"], np.float32), group=stored["group"])


def weigh(inputs: Inputs, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in inputs.items())


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.001), 0.999)
    return math.log(bounded / (1 - bounded))


@dataclass(frozen=True, slots=True)
class Remark:
    """A clause in its turn, with all that is known of it before it is scored."""

    clause: Clause
    features: ClauseFeatures

    @property
    def signal(self) -> Signal:
        return (*self.features.signals, "correction")[0]


def remarks_in(texts: Sequence[str]) -> list[list[Remark]]:
    """The remarks of each text. A clause with no content word, such as "don't do that", is left out."""
    clauses = [clauses_of(text) for text in texts]
    distinct = list({clause.text: None for turn in clauses for clause in turn})
    known = {features.text: features for features in features_of(distinct) if features.terms}
    return [[Remark(clause, known[clause.text]) for clause in turn if clause.text in known] for turn in clauses]


def phrasing(remark: Remark) -> Inputs:
    """The inputs that come from the clause itself."""
    tone = remark.features.tone
    return dict.fromkeys((*sorted(tone.cues), f"form_{tone.form}", "bias"), 1.0) | {"task": tone.is_task}


def setting(remark: Remark) -> Inputs:
    """The inputs that come from its turn, which the model-written training sentences cannot teach."""
    clause = remark.clause
    return {
        "in_a_turn": 1.0,
        "siblings": math.log(clause.siblings),
        "turn_length": math.log1p(clause.turn_length) / 2 - 2,
        "pasted": clause.pasted,
        "last": clause.place == clause.siblings - 1 > 0,
        "very_short": len(clause.words) <= 2 and clause.text.isascii(),
    }


def odds_of(remark: Remark, weights: Weights) -> float:
    return weigh(phrasing(remark) | setting(remark), weights.clause) + float(remark.features.vector @ weights.direction)


def note(
    turns: Sequence[Turn], weights: Weights, progress: Callable[[int, int], None] = lambda done, total: None
) -> list[tuple[Noted, ClauseFeatures]]:
    """Every clause of the turns that may teach something, in order. Turns with the same text are read once."""
    copies: dict[str, list[Turn]] = {}
    for turn in turns:
        if turn.channel != "shell":
            copies.setdefault(turn.text, []).append(turn)
    texts = list(copies)
    notes: dict[str, list[tuple[Noted, ClauseFeatures]]] = {}
    for start in range(0, len(texts), _BATCH):
        progress(start, len(texts))
        batch = texts[start : start + _BATCH]
        for text, remarks in zip(batch, remarks_in(batch), strict=True):
            for remark in remarks:
                for noted in _notes(remark, copies[text], odds_of(remark, weights)):
                    notes.setdefault(noted.critique.turn, []).append((noted, remark.features))
    return [each for turn in turns for each in notes.pop(turn.id, ())]


def _notes(remark: Remark, turns: Sequence[Turn], odds: float) -> Iterator[Noted]:
    quote = remark.clause.text
    for turn in turns:
        if (score := _score(turn, remark, odds)) >= FAINT:
            critique = Critique.of(turn, quote, remark.signal, _strength(turn, remark, score))
            yield Noted(id=digest(NAME, turn.id, quote), distiller=NAME, critique=critique, score=round(score, 3))


def _score(turn: Turn, remark: Remark, odds: float) -> float:
    """The fitted chance, raised where the words or their source leave no doubt."""
    clause, tone = remark.clause, remark.features.tone
    score = probability(odds + _AFTER_INTERRUPT * turn.interrupted)
    if turn.origin != "human":
        return max(score, 0.6) if tone.finds_fault else 0.0
    if turn.channel == "memory":
        return REMEMBERED
    if clause.pasted:
        return score
    if tone.is_standing_order:
        unmistakable = clause.siblings <= 4 and (tone.form not in ("norm", "fact") or tone.is_announced)
        return max(score, 0.75 if unmistakable else 0.5)
    if tone.is_task:
        return score
    if clause.siblings == 1 and len(clause.words) <= 12 and tone.form in ("plain", "order", "ban", "foreign"):
        return max(score, 0.2)  # a whole turn that only says how to work
    return max(score, FAINT * (score >= _TERSE and clause.siblings <= 2 and clause.turn_length <= 120))


def _strength(turn: Turn, remark: Remark, score: float) -> float:
    tone = remark.features.tone
    if turn.channel == "memory" or (score >= 0.5 and tone.is_standing_order):
        return STANDING_ORDER
    if score >= 0.3 and tone.cues & {"told", "again", "always", "never"}:
        return 1.5
    return 1.0 if score >= 0.5 or tone.is_pointed else 0.5
