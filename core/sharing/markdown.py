"""Exported rules as Markdown. Every outside text passes through `as_text`, so it stays text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from ..config import Places
from ..labels import count
from ..markdown.escaping import escape
from ..memory.formats import render_auto_memory, render_skill, shorten
from ..provenance.trace import describe_step, source_of
from .document import Item

_IMAGE = re.compile(r"(?P<code>(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))|\\.|(?P<image>!\[)")


def staged_page(item: Item, name: str, places: Places) -> str:
    """The rule's file in the staging folder. An entry or a skill is valid as it stands, ready to move."""
    text, why, how = map(_shown, (item.text, item.why, item.how))
    if item.kind == "memory":
        parts = [render_auto_memory(name, text, why, how).rstrip()]
    elif item.kind == "skill":
        parts = [render_skill(name, text, why, how).rstrip()]
    else:
        parts = [f"# {name}", "## Insertion point", _where(item, places)]
        parts += ["## Proposed text", f"- {as_text(item.text)}", *_reasons(item)]
    return _page([*parts, _draft_mark(item), "## Evidence", _summary(item), *quotes_of(item)])


def index_page(files: Mapping[str, tuple[str, Item]]) -> str:
    """One row for each staged file, given by its relative path with its name and rule."""
    rows = [
        f"| [{name}]({path}) | {item.kind} | {item.signal or '-'} | {item.occurrences} | {item.confidence:.2f} "
        f"| {item.status} |"
        for path, (name, item) in files.items()
    ]
    table = ["| Slug | Type | Signal | Occ | Confidence | Status |", "|---|---|---|---|---|---|", *rows]
    return _page(["# Distilled rules", "\n".join(table)])


def document(items: Sequence[Item], places: Places) -> str:
    """All the rules in one page, by project."""
    parts = ["# Rules"]

    def project(item: Item) -> tuple[str, str]:
        return item.project, item.project_path

    for (name, _), members in groupby(sorted(items, key=project), project):
        parts.append(f"## {as_text(name) or 'Every project'}")
        for item in members:
            parts += [*_titled(item.text), _draft_mark(item)]
            parts += [*_reasons(item), f"{_where(item, places)} {_summary(item)}", *quotes_of(item)]
            parts += ["\n".join(f"- {as_text(describe_step(step))}" for step in item.decisions)]
    return _page(parts)


def _titled(text: str) -> list[str]:
    """A short rule is its own heading. Markdown would drop a `#` from the end of one."""
    title = shorten(text, 100).rstrip("# ")
    return [f"### {as_text(title)}", "" if title == text else as_text(text)]


def _draft_mark(item: Item) -> str:
    return "**Draft: nobody has reviewed this.**" if item.status == "draft" else ""


def _page(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _shown(text: str) -> str:
    """Without the characters that reorder or hide text. Joiners stay, because scripts and emoji need them."""
    return "".join(each for each in text if unicodedata.category(each) != "Cf" or each in "\u200c\u200d")


def as_text(text: str) -> str:
    """An image is defused as well, since a viewer would fetch it."""
    return _IMAGE.sub(lambda found: "!\\[" if found["image"] else found[0], escape(_shown(text)))


def _reasons(item: Item) -> list[str]:
    return [as_text(f"**{label}:** {text}") for label, text in (("Why", item.why), ("How to apply", item.how)) if text]


def _where(item: Item, places: Places) -> str:
    files = ", ".join(map(places.shorten, item.files))
    scope = item.scope.replace("*", r"\*")
    return as_text(f"In {files}{item.section and ', under ' + item.section}. Scope: {scope}.")


def _summary(item: Item) -> str:
    if not item.occurrences:
        return f"Status: {item.status}. It comes from no session."
    said = count(item.occurrences, "time")
    return f"Status: {item.status}. Said {said}; signal {item.signal}; confidence {item.confidence:.2f}."


def quotes_of(item: Item) -> Iterator[str]:
    for critique in item.quotes:
        yield f"> {as_text(critique.quote)}\n>\n> {as_text(f'({source_of(critique)})')}"
