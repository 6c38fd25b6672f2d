"""Critiques and conversations, as rows."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from textual.content import Content

from saidonce.core.model import Critique

from .rows import BLANK, CONTEXT, Row, day, excerpt, ink, joined, labelled

MARGIN = 7
SPEAKERS = {"human": "you", "evaluator": "judge", "import": "peer", "replay": "ran"}


def project_name(project: str) -> str:
    return PurePath(project).name or project


def within(project: str, text: str) -> str:
    """An agent's words, with the project's own files named from its root."""
    return text.replace(f"{project}/", "") if len(project) > 1 else text


def said(role: str, text: str, quote: str = "") -> Row:
    """Who spoke, and what they said, with the quoted clause marked."""
    if role == "tool":
        return labelled(role, ink(excerpt(text, 160), "faint", one_line=True), MARGIN, "faint")
    if role == "agent":
        return labelled(role, ink(excerpt(text.strip(), CONTEXT), "quiet"), MARGIN, "agent")
    return labelled(SPEAKERS.get(role, role), _marked(text.strip(), quote), MARGIN, "human")


def _marked(text: str, quote: str) -> Content:
    if not quote or quote not in text:
        return ink(excerpt(text, CONTEXT))
    before, _, after = text.partition(quote)
    return (
        ink(excerpt(before, CONTEXT, end=True)) + ink(excerpt(quote, CONTEXT), "strong") + ink(excerpt(after, CONTEXT))
    )


def speaker(critique: Critique) -> str:
    """The role to give `said`."""
    return "peer" if critique.is_review_comment else critique.origin


def whence(critique: Critique) -> Content:
    """Such as `shop-api 7f3a · turn 14 · 12 Mar`."""
    session = "" if critique.is_review_comment else critique.session[-4:]
    parts = [f"{project_name(critique.project)} {session}".strip()]
    if critique.evaluation:
        parts.append(critique.evaluation.label)
    elif critique.number:
        parts.append(f"turn {critique.number}")
    return joined([*parts, day(critique.time), "" if critique.agent == "claude-code" else critique.agent], "faint")


def critique_rows(critiques: Sequence[Critique], *, compact: bool = False) -> Iterator[Row]:
    """Each quote after the agent's last words. `compact` leaves those out, for a small pane."""
    several = len({critique.project for critique in critiques}) > 1
    for number, critique in enumerate(critiques):
        quote, judged = said(speaker(critique), critique.quote, critique.quote), critique.evaluation
        task = (
            [labelled("task", ink(excerpt(judged.task, 160), "quiet", one_line=True), MARGIN)]
            if judged and judged.task
            else []
        )
        if compact:
            project = project_name(critique.project) if several else ""
            source = joined([judged.label if judged else "", project, day(critique.time)], "faint")
            yield from (Row(quote.body + "  " + source, quote.margin), *task)
            continue
        if number:
            yield BLANK
        yield from (Row(whence(critique)), *task)
        if critique.before:
            yield said("agent", excerpt(" ".join(within(critique.project, critique.before).split()), 160, end=True))
        yield quote
