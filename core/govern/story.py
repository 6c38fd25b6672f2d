"""Provenance in sentences, for the command line and the app alike. The lines are plain, unescaped text."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from .. import clock
from ..config import Places
from ..model import Critique, Proposal
from ..names import count
from .provenance import Provenance, Step

_DONE = {
    "accept": "accepted", "reject": "rejected", "skip": "skipped", "add": "added", "edit": "reworded", "move": "moved",
    "merge": "merged", "retire": "retired", "restore": "restored", "apply": "written",
}  # fmt: skip
_STATUS = {
    "applied": "It is applied.",
    "approved": "It is approved, and waits to be written.",
    "retired": "It is retired.",
    "missing": "It was written, but no file holds it now.",
    "by-hand": "It was written by hand or by an agent, so there is no proposal or decision behind it.",
}


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str
    lines: tuple[str, ...]


def story(provenance: Provenance, places: Places) -> list[Chapter]:
    """The chapters that have something to say."""
    relapsed = {critique.turn for critique in provenance.relapses}
    quotes = {each.turn: each for proposal in provenance.proposals for each in proposal.evidence}
    versions = enumerate(provenance.versions if len(provenance.versions) > 1 else (), 1)
    recalled = [f"Agents recalled it {count(provenance.recalls, 'time')}."] if provenance.recalls else []
    chapters = {
        f"Rule {provenance.id}": _heading(provenance, places),
        "Quotes": [line for each in quotes.values() if each.turn not in relapsed for line in _quoted(each)],
        "Wordings offered": [line for proposal in provenance.proposals for line in _offer(proposal)],
        "Decisions": map(describe_step, provenance.decisions),
        "Versions": [f"{number}. {each.text} ({day_of(each.time) or 'by hand'})" for number, each in versions],
        "Relapses": [line for each in provenance.relapses for line in _quoted(each)],
        "Did it work?": [provenance.effect.sentence, *recalled],
    }
    return [chapter for title, lines in chapters.items() if (chapter := Chapter(title, tuple(lines))).lines]


def source_of(critique: Critique) -> str:
    """`shop, session 7f3a19c2, turn 14, 2026-03-12`."""
    parts = [
        "" if critique.origin == "human" else critique.origin,
        PurePath(critique.project).name,
        critique.session and f"session {critique.session[:8]}",
        f"turn {critique.number}" if critique.number else "",
        day_of(critique.time),
        critique.evaluation.label if critique.evaluation else "",
    ]
    return ", ".join(filter(None, parts))


def describe_step(step: Step) -> str:
    parts = [f"{_local(step.time, '%Y-%m-%d %H:%M')} {_DONE[step.verb]}" + (step.by and f" by {step.by}")]
    if step.choice:
        parts.append(f"wording {step.choice.upper()}" + (", rewritten" if step.rewritten else ""))
    elif step.verb == "accept":
        parts.append("in their own words")
    return ", ".join(parts) + (step.reason and f": {step.reason}") + (" (undone)" if step.undone else "")


def day_of(time: str) -> str:
    return _local(time, "%Y-%m-%d")


def _local(time: str, spelling: str) -> str:
    return time and clock.parse(time).astimezone().strftime(spelling)


def _heading(provenance: Provenance, places: Places) -> Iterator[str]:
    yield provenance.text
    began = " It began as a line written by hand." if provenance.by_hand and provenance.status != "by-hand" else ""
    project = provenance.project and f" in {places.shorten(provenance.project)}"
    yield f"{_STATUS[provenance.status]}{began} Scope: {provenance.scope}{project}."
    for place in provenance.places:
        yield f"{places.shorten(place.file)}:{place.line}" + (place.section and f", under {place.section}")
        if place.edited:
            yield f"  edited by hand to: {place.text}"


def _quoted(critique: Critique) -> Iterator[str]:
    yield source_of(critique)
    if critique.evaluation and critique.evaluation.task:
        yield f"  task: {' '.join(critique.evaluation.task.split())}"
    if critique.before:
        yield f"  agent: {' '.join(critique.before.split())}"
    yield f"  {'you' if critique.origin == 'human' else 'said'}: {' '.join(critique.quote.split())}"


def _offer(proposal: Proposal) -> Iterator[str]:
    maker = f"the {proposal.distiller} distiller" if proposal.origin in ("human", "evaluator") else proposal.origin
    yield f"Proposal {proposal.id} ({proposal.action}), from {maker}"
    wordings = proposal.wordings
    yield from (f"  A {wordings.a}", f"  B {wordings.b}", f"  C {wordings.c}")
    if proposal.why:
        yield f"  Why: {proposal.why}"
