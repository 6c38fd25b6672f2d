"""Approved rules as topic files. The tree exists only in memory, so no path in it leads to the disk."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..meaning.words import STOP_WORDS, words
from ..memory.bans import ban_of
from ..memory.headings import FALLBACK, topic_of
from ..model import Rule
from .paths import ROOT

PAGE_RULES = 40
PAGE_CHARACTERS = 16_000
"""A topic with more becomes a folder, so that reading one file stays cheap."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A rule that a search found."""

    id: str
    text: str
    score: float
    """From 0 to 1."""
    scope: str


@dataclass(frozen=True, slots=True)
class Page:
    topic: str
    rules: tuple[Rule, ...]

    @property
    def text(self) -> str:
        return f"# {self.topic}\n\n" + "".join(f"- {served(rule)}\n" for rule in self.rules)


def served(rule: Rule | Hit) -> str:
    """A rule as an agent reads it: on one line, with the paths that it is limited to."""
    return " ".join(rule.text.split()) + limit_of(rule)


def limit_of(rule: Rule | Hit) -> str:
    return f" (Only for {rule.scope.removeprefix('path:')}.)" if rule.scope.startswith("path:") else ""


def topic_for(rule: Rule) -> str:
    """The heading that the rule stands under, or else what it speaks of. A heading such as "Never" would reverse it."""
    sections = [target.section for target in rule.targets] + [place.section for place in rule.placements]
    named = next((section for section in sections if section and not ban_of(section)), "")
    return " ".join((named or topic_of(rule.text) or FALLBACK).split())


def topic_in(path: str) -> str:
    """The topic that a new file's name stands for."""
    return re.sub(r"[-_\s]+", " ", PurePosixPath(path).stem).strip().capitalize()


def build_tree(rules: Iterable[Rule]) -> dict[str, Page]:
    topics: defaultdict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        topics[_name(topic_for(rule))].append(rule)
    tree = {}
    for name, members in sorted(topics.items()):
        topic = topic_for(members[0])
        if len(list(_runs(members))) == 1:
            tree[f"{ROOT}/{name}.md"] = Page(topic, tuple(members))
            continue
        taken: Counter[str] = Counter()
        for title, run in _subtopics(members):
            taken[title] += 1
            suffix = f"-{taken[title]}" if taken[title] > 1 else ""
            tree[f"{ROOT}/{name}/{title}{suffix}.md"] = Page(topic, tuple(run))
    return tree


def _name(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:60].strip("-") or FALLBACK.lower()


def _runs(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    run: list[Rule] = []
    size = 0
    for rule in rules:
        if run and (len(run) == PAGE_RULES or size + len(rule.text) > PAGE_CHARACTERS):
            yield run
            run, size = [], 0
        run.append(rule)
        size += len(rule.text)
    yield run


def _subtopics(rules: Sequence[Rule]) -> Iterator[tuple[str, list[Rule]]]:
    """Rules that share a word go on one page, which is named for the words that set it apart."""
    said = {rule.id: sorted(set(words(rule.text)) - STOP_WORDS) for rule in rules}
    spread = Counter(word for found in said.values() for word in found)

    def commonest(rule: Rule) -> str:
        return max(said[rule.id], key=lambda word: spread[word] * (spread[word] <= len(rules) / 2), default="")

    for run in _runs(sorted(rules, key=commonest)):
        here = Counter(word for rule in run for word in said[rule.id])
        telling = sorted(here, key=lambda word: -(here[word] ** 2) / spread[word])
        yield _name(" ".join(telling[:3])), run
