"""Reading turns: which clauses may teach something, with what signal, and how strongly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...meaning.words import is_english
from ...model import Critique, Signal, Turn
from ...names import digest
from ..protocol import Noted
from ..signals import signals_of
from .clauses import Clause, clauses_of
from .cues import cues_of
from .orders import order_of
from .senses import Sense, senses_of
from .weights import Features, Weights, probability, weigh

NAME = "offline"
FAINT = 0.12
"""The score from which a clause is noted. A faint one is no critique alone, but it may be when it recurs."""

_STANDING = frozenset({"standing", "opens_absolute"})
_POINTED = frozenset({"contrast", "opens_dont", "opens_no", "told", "why_you", "why_not", "you_failed", "prefer"})
_GENERAL = _STANDING | _POINTED | {"always", "never", "order", "make_sure", "negation", "opens_use", "custom", "each"}
_MANNERS = ("Use", "Keep", "Put", "Name", "Prefix", "Follow", "Store", "Indent", "Ask", "Avoid", "Only", "Be ", "Pin")
_AFTER_INTERRUPT = 0.7
"""Added to the log-odds. The labelled histories do not record interrupts, so this is set, not fitted."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A clause with all that is known of it before it is scored."""

    clause: Clause
    sense: Sense
    cues: frozenset[str]
    form: str


def remarks_in(texts: Sequence[str]) -> list[list[Remark]]:
    """The remarks of each text. A clause with no content word, such as "don't do that", is left out."""
    clauses = [clauses_of(text) for text in texts]
    distinct = list({clause.text: None for turn in clauses for clause in turn})
    known = {
        sense.text: (sense, cues_of(sense.text), form_of(sense.text)) for sense in senses_of(distinct) if sense.terms
    }
    return [[Remark(clause, *known[clause.text]) for clause in turn if clause.text in known] for turn in clauses]


def form_of(text: str) -> str:
    if not is_english(text):
        return "foreign"
    order = order_of(text)
    return order.form if order else "none"


def is_task(text: str) -> bool:
    """Whether it only asks for something to be done, with no word on how, such as "run the tests"."""
    order = order_of(text)
    if order is None or order.form != "plain" or not cues_of(text).isdisjoint(_GENERAL):
        return False
    return not order.text.startswith(_MANNERS)


def phrasing(remark: Remark) -> Features:
    """The features of the clause itself."""
    return dict.fromkeys((*remark.cues, f"form_{remark.form}", "bias"), 1.0)


def setting(remark: Remark) -> Features:
    """The features of its turn and its theme, which the model-written training sentences cannot teach."""
    clause, kinship = remark.clause, remark.sense.kinship
    pointed = remark.form not in ("plain", "none", "fact") or not remark.cues.isdisjoint(_POINTED)
    return {
        "in_a_turn": 1.0,
        "siblings": math.log(clause.siblings),
        "turn_length": math.log1p(clause.turn_length) / 2 - 2,
        "pasted": clause.pasted,
        "last": clause.place == clause.siblings - 1 > 0,
        "very_short": len(clause.words) <= 2,
        "long": len(clause.words) > 25,
        "theme_nearness": 3 * kinship.nearness - 1,
        "theme_named": kinship.named,
        "theme_named_pointedly": kinship.named and pointed,
    }


def odds_of(remark: Remark, weights: Weights) -> float:
    return weigh(phrasing(remark) | setting(remark), weights.clause) + float(remark.sense.vector @ weights.direction)


def is_standing_order(text: str) -> bool:
    """Whether it is unmistakably meant for more than this once."""
    cues, form = cues_of(text), form_of(text)
    if "standing" not in cues and cues & {"passing", "hedges", "product"}:
        return False
    if form in ("norm", "fact"):  # "it should never crash" describes the product
        return "standing" in cues or (bool(cues & {"always", "never"}) and not cues & {"breaks", "fault", "points"})
    if form == "plain":
        return bool(cues & _STANDING) or "never" in cues
    return form in ("order", "ban", "foreign") and bool(cues & {"standing", "always", "never"})


def note(turns: Sequence[Turn], weights: Weights) -> list[tuple[Noted, Sense]]:
    """Every clause of the turns that may teach something. Turns with the same text are read once."""
    texts = list({turn.text: None for turn in turns if turn.channel != "shell"})
    read = {
        text: [(remark, odds_of(remark, weights)) for remark in remarks]
        for text, remarks in zip(texts, remarks_in(texts), strict=True)
    }
    notes = []
    for turn in turns:
        for remark, odds in read.get(turn.text, ()) if turn.channel != "shell" else ():
            score = _score(turn, remark, odds)
            if score >= FAINT:
                critique = Critique.of(turn, remark.clause.text, signal_of(remark.clause.text), _strength(turn, remark, score))
                name = digest(NAME, turn.id, critique.quote)
                notes.append((Noted(id=name, distiller=NAME, critique=critique, score=round(score, 3)), remark.sense))
    return notes


def _score(turn: Turn, remark: Remark, odds: float) -> float:
    score = probability(odds + _AFTER_INTERRUPT * turn.interrupted)
    if turn.origin != "human":
        return max(score, 0.6) if _finds_fault(remark) else 0.0
    if turn.channel == "memory":
        return max(score, 0.9)
    if remark.clause.pasted:
        return score
    if remark.cues & {"always", "never", "standing"} and is_standing_order(remark.clause.text):
        unmistakable = remark.clause.siblings <= 4 and (remark.form not in ("norm", "fact") or "standing" in remark.cues)
        return max(score, 0.75 if unmistakable else 0.5)
    return score


def _finds_fault(remark: Remark) -> bool:
    """An evaluator's clause is a critique unless it praises or merely describes."""
    if "praise" in remark.cues and "negation" not in remark.cues and remark.form in ("none", "fact", "blame"):
        return False
    return remark.form not in ("none", "fact") or bool(remark.cues & {"fault", "negation", "excess", "contrast"})


def signals_fitting(text: str) -> tuple[Signal, ...]:
    """The signals that a clause can be read as, the likeliest first. What it is about counts for more than its tone."""
    tags, form, cues = signals_of(text), form_of(text), cues_of(text)
    readings: dict[Signal, bool] = {
        "format-edict": "format-edict" in tags,
        "error-catch": "error-catch" in tags or (form in ("reminder", "none", "fact") and bool(cues & {"did_you", "fault"})),
        "domain-injection": form in ("fact", "norm") or ("domain-injection" in tags and form in ("none", "foreign")),
        "correction": "correction" in tags or form not in ("fact", "norm", "none", "foreign"),
    }
    return tuple(signal for signal, fits in readings.items() if fits)


def signal_of(text: str) -> Signal:
    return (*signals_fitting(text), "correction")[0]


def _strength(turn: Turn, remark: Remark, score: float) -> float:
    if turn.channel == "memory" or (score >= 0.5 and is_standing_order(remark.clause.text)):
        return 2.0
    if remark.cues & {"told", "again", "always", "never"} and score >= 0.3:
        return 1.5
    return 1.0 if score >= 0.5 or remark.cues & _POINTED or remark.form in ("ban", "blame", "order") else 0.5
