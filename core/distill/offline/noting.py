"""Reading turns: which clauses may teach something, and how strongly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import Critique, Signal, Turn
from ...names import digest
from ..protocol import Noted
from .clauses import Clause, clauses_of
from .manner import signals_fitting
from .senses import Sense, senses_of
from .weights import Features, Weights, probability, weigh

NAME = "offline"
FAINT = 0.1
"""The score from which a clause is noted. A faint one is no critique alone, but it may be when it recurs."""

_AFTER_INTERRUPT = 0.7
"""Added to the log-odds. The labelled histories do not record interrupts, so this is set, not fitted."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A clause in its turn, with all that is known of it before it is scored."""

    clause: Clause
    sense: Sense

    @property
    def signal(self) -> Signal:
        return (*signals_fitting(self.sense.text, self.sense.manner), "correction")[0]


def remarks_in(texts: Sequence[str]) -> list[list[Remark]]:
    """The remarks of each text. A clause with no content word, such as "don't do that", is left out."""
    clauses = [clauses_of(text) for text in texts]
    distinct = list({clause.text: None for turn in clauses for clause in turn})
    known = {sense.text: sense for sense in senses_of(distinct) if sense.terms}
    return [[Remark(clause, known[clause.text]) for clause in turn if clause.text in known] for turn in clauses]


def phrasing(remark: Remark) -> Features:
    """The features of the clause itself."""
    manner = remark.sense.manner
    return dict.fromkeys((*sorted(manner.cues), f"form_{manner.form}", "bias"), 1.0) | {"task": manner.is_task}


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


def note(turns: Sequence[Turn], weights: Weights) -> list[tuple[Noted, Sense]]:
    """Every clause of the turns that may teach something. Turns with the same text are read once."""
    turns = [turn for turn in turns if turn.channel != "shell"]
    texts = list({turn.text: None for turn in turns})
    read = {
        text: [(remark, odds_of(remark, weights)) for remark in remarks]
        for text, remarks in zip(texts, remarks_in(texts), strict=True)
    }
    signals: dict[str, Signal] = {}
    notes = []
    for turn in turns:
        for remark, odds in read[turn.text]:
            if (score := _score(turn, remark, odds)) >= FAINT:
                quote = remark.clause.text
                signal = signals.get(quote) or signals.setdefault(quote, remark.signal)
                critique = Critique.of(turn, quote, signal, _strength(turn, remark, score))
                noted = Noted(id=digest(NAME, turn.id, quote), distiller=NAME, critique=critique, score=round(score, 3))
                notes.append((noted, remark.sense))
    return notes


def _score(turn: Turn, remark: Remark, odds: float) -> float:
    """The fitted chance, raised where the words or their source leave no doubt."""
    manner = remark.sense.manner
    score = probability(odds + _AFTER_INTERRUPT * turn.interrupted)
    if turn.origin != "human":
        return max(score, 0.6) if manner.finds_fault else 0.0
    if turn.channel == "memory":
        return max(score, 0.9)
    if remark.clause.pasted or not manner.is_standing_order:
        return score
    unmistakable = remark.clause.siblings <= 4 and (manner.form not in ("norm", "fact") or "standing" in manner.cues)
    return max(score, 0.75 if unmistakable else 0.5)


def _strength(turn: Turn, remark: Remark, score: float) -> float:
    manner = remark.sense.manner
    if turn.channel == "memory" or (score >= 0.5 and manner.is_standing_order):
        return 2.0
    if score >= 0.3 and manner.cues & {"told", "again", "always", "never"}:
        return 1.5
    return 1.0 if score >= 0.5 or manner.is_pointed else 0.5
