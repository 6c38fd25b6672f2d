"""Critiques and conversations, as rows."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from textual.content import Content

from saidonce.core.model import Critique

from .rows import BLANK, Row, day, excerpt, ink, joined, labelled

MARGIN = 7
SPEAKERS = {"human": "you", "evaluator": "judge", "import": "peer"}
LONGEST = 4_000
"""Characters of one turn. A pasted log of a megabyte helps nobody decide."""


def project_name(project: str) -> str:
    return PurePath(project).name or project


def said(role: str, text: str, quote: str = "") -> Row:
    """Who spoke, and what they said, with the quoted clause marked."""
    if role == "tool":
        return labelled(role, ink(excerpt(text, 160), "faint", one_line=True), MARGIN, "faint")
    if role == "agent":
        return labelled(role, ink(excerpt(text.strip(), LONGEST), "quiet"), MARGIN, "agent")
    return labelled(SPEAKERS.get(role, role), _marked(text.strip(), quote), MARGIN, "human")


def _marked(text: str, quote: str) -> Content:
    if not quote or quote not in text:
        return ink(excerpt(text, LONGEST))
    before, _, after = text.partition(quote)
    return (
        ink(excerpt(before, LONGEST, end=True)) + ink(excerpt(quote, LONGEST), "strong") + ink(excerpt(after, LONGEST))
    )


def whence(critique: Critique) -> Content:
    """Such as `shop-api 7f3a · turn 14 · 12 Mar`."""
    parts = [f"{project_name(critique.project)} {critique.session[-4:]}".strip()]
    if judged := critique.evaluation:
        score = "" if judged.score is None else f"score {judged.score:g}" + f"/{judged.scale}" * bool(judged.scale)
        parts += [judged.evaluator, score]
    elif critique.number:
        parts.append(f"turn {critique.number}")
    return joined([*parts, day(critique.time), "" if critique.agent == "claude-code" else critique.agent], "faint")


def critique_rows(critiques: Iterable[Critique], *, compact: bool = False) -> Iterator[Row]:
    """Each quote after the agent's last words. `compact` gives the quotes alone, for a small pane."""
    for number, critique in enumerate(critiques):
        quote = said(critique.origin, critique.quote, critique.quote)
        if compact:
            yield Row(
                quote.body + "  " + joined([project_name(critique.project), day(critique.time)], "faint"), quote.margin
            )
            continue
        if number:
            yield BLANK
        yield Row(whence(critique))
        if critique.before:
            yield said("agent", excerpt(" ".join(critique.before.split()), 160, end=True))
        yield quote
