"""Taking out of an export all that was said in a session, and all that tells of this machine or its user."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from ...config import Places
from ...meaning.words import UNSPACED
from ...names import slugify
from ...sources.redact import redact
from .items import Item

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_QUOTATION = re.compile(r'["“„«「]([^"”»」]+)')
_RUN = 4
"""This many words in a row that were also said in a session count as a quotation."""


def without_quotes(item: Item, places: Places) -> Item:
    """The rule and its counts. Wordings that were not taken go too, since a narrow one often repeats its quote."""
    said = [_words(text) for each in (*item.quotes, *item.relapses) for text in (each.quote, each.before) if text]

    def shared(text: str) -> str:
        return redact(without_paths(text, item.project_path, places))

    text = shared(item.text)
    return replace(
        item,
        text=text,
        slug=slugify(text),
        scope=shared(item.scope),
        project="" if item.project_path == str(places.home) else item.project,
        project_path="",
        files=tuple(_file_name(file, item.project_path, places) for file in item.files),
        section=shared(item.section),
        why="" if _repeats(item.why, said) else shared(item.why),
        how="" if _repeats(item.how, said) else shared(item.how),
        quotes=(),
        proposals=tuple(replace(offer, wordings=None) for offer in item.proposals),
        decisions=tuple(replace(step, by="", reason="") for step in item.decisions),
        versions=(),
        relapses=(),
    )


def without_paths(text: str, project: str, places: Places) -> str:
    """Paths inside the project become relative, and others inside the home folder start with `~`."""
    if len(project) > 1 and project != str(places.home):
        text = re.sub(rf"(?<![\w/]){re.escape(project)}(?:[/\\](?=[\w.*])|(?![\w-]))", _relative, text)
    return re.sub(rf"{re.escape(str(places.home))}(?![\w-])", "~", text) if places.home.name else text


def _relative(match: re.Match[str]) -> str:
    return "" if match[0].endswith(("/", "\\")) else "."


def _file_name(file: str, project: str, places: Places) -> str:
    path = PurePath(file)
    if path.is_relative_to(places.claude / "projects"):  # such a folder is named for the project's whole path
        return f"memory/{path.name}"
    if project and path.is_relative_to(project):
        return path.relative_to(project).as_posix()
    is_usual = path.is_relative_to(places.home) and path.relative_to(places.home).parts[0].startswith(".")
    return places.shorten(file) if is_usual else path.name


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _repeats(text: str, said: Iterable[str]) -> bool:
    own = _words(text)
    words = own.split()
    runs = [f" {' '.join(words[start : start + _RUN])} " for start in range(len(words) - _RUN + 1)]
    runs += map(_words, _QUOTATION.findall(text))
    return any(quote in own or any(run in quote for run in runs) for quote in said)
