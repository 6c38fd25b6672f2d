"""Choosing the heading that a rule belongs under."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from ..meaning import terms
from .escaping import comparable, one_line
from .outline import Outline, Section

FALLBACK = "General"
FORBIDDING = re.compile(r"\b(?:never|not|avoid|forbidden|prohibited|anti-?patterns?|bad|wrong|don['’]?ts?)\b", re.I)
"""Under such a heading or lead-in, a rule would read as its opposite."""

_TOPICS = {
    "Testing": "test testing pytest jest vitest unittest fixture mock coverage assertion e2e tdd 测试 テスト",
    "Git": "git commit branch rebase merge push pr worktree stash squash amend github 提交",
    "Code style": "style naming name format formatting formatter lint linter ruff eslint prettier comment docstring "
    "indent indentation typing annotation import function variable class refactor 风格",
    "Dependencies": "dependency package npm pnpm yarn bun pip uv poetry cargo lockfile install library tooling 依赖",
    "Documentation": "documentation docs readme changelog markdown 文档",
    "Communication": "communication reply answer response respond explain summary summarize summarise tone concise "
    "emoji apologize apologise",
    "Security": "security secret credential password token permission auth vulnerability 安全",
    "Database": "database sql schema migration query postgres sqlite orm 数据",
    "Errors and logging": "error exception logging logger log fallback",
    "Releases": "release deploy deployment publish production ci 发布",
    "Interface": "ui ux css frontend component button layout color colour font accessibility",
    "Workflow": "workflow plan ask approval confirm scope verify",
}
_GENERAL = "rule guideline convention instruction general preference principle practice important note standard"
_FILLER = "code coding project development file key core best overview guide"
_DESCRIPTIVE = re.compile(r"^\W*(?:table of )?(?:contents|examples?|licen[cs]e|references?|overview|see also)\b", re.I)
_FIT = 2.0


@lru_cache(maxsize=20_000)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _topics(text: str) -> Counter[str]:
    """How strongly a text speaks of each topic. The first mention breaks a tie."""
    found = terms(text)
    weights: Counter[str] = Counter()
    for place, term in enumerate(found):
        for topic, words in _TOPICS.items():
            if term in _terms(words):
                weights[topic] += 2 * len(found) - place
    return weights


class HeadingChooser:
    """Gives a section of the file, or the title for a new one; "" is the end of the file, with no heading."""

    def __init__(self, outline: Outline, sections: Sequence[Section], headings: bool) -> None:
        self._outline = outline
        self._sections = sections
        self._titled = [section for section in sections if section.level]
        self._headings = headings
        self._added: dict[str, str] = {}

    def choose(self, text: str, named: str) -> Section | str:
        if named := one_line(named).lstrip("# "):
            return self._named(named) or self._new(named)
        topic = next((topic for topic, _ in _topics(text).most_common(1)), "")
        if section := self._fitting(text, topic):
            return section
        flat = not self._outline.sections[1:] or [section.level for section in self._outline.sections] == [0, 1]
        if not self._headings or (flat and any(item.listed for item in self._outline.items)):
            return self._sections[-1] if flat and self._sections else self._general("") or ""
        return self._general(topic) or self._named(topic or FALLBACK) or self._new(topic or FALLBACK)

    def _new(self, title: str) -> str:
        return self._added.setdefault(comparable(title), title)

    def _named(self, name: str) -> Section | None:
        exact = (section for section in self._titled if comparable(section.title) == comparable(name))
        close = (section for section in self._candidates if _terms(name) and _terms(name) <= _terms(section.title))
        return next(exact, None) or min(close, key=lambda section: len(_terms(section.title)), default=None)

    @cached_property
    def _candidates(self) -> list[Section]:
        """The sections that may take a rule without being named. A lone title above subsections is none."""
        is_title = [section.level for section in self._titled].count(1) == 1 and self._titled[0].level == 1
        return [
            section
            for section in self._titled[is_title:]
            if not FORBIDDING.search(section.title) and not _DESCRIPTIVE.search(section.title)
        ]

    @cached_property
    def _profiles(self) -> list[tuple[Section, frozenset[str], set[str], set[str]]]:
        """Each candidate with the terms of its title, the topics of its title, and the terms of its list items."""
        listed: dict[str, set[str]] = {}
        for item in self._outline.items:
            if item.listed:
                listed.setdefault(item.section, set()).update(_terms(item.text))
        vague = _terms(_GENERAL) | _terms(_FILLER)
        return [
            (section, _terms(section.title) - vague, set(_topics(section.title)), listed.get(section.title, set()))
            for section in self._candidates
        ]

    def _fitting(self, text: str, topic: str) -> Section | None:
        said = _terms(text)
        spread = Counter(term for *_, body in self._profiles for term in said & body)
        best, most = None, _FIT
        for section, title, topics, body in self._profiles:
            # A title counts by how much of it the rule says: "API" fits a rule on the API, "API key rotation" less.
            share = len(said & title) / len(title) if title else 0
            score = 3 * share * math.sqrt(len(said & title))
            score += 2.5 / math.sqrt(len(title) or 1) * (topic in topics) + 0.25 * bool(body)
            score += min(2.25, sum(3 / spread[term] for term in said & body) / max(len(said), 4))
            if score > most:
                best, most = section, score
        return best

    def _general(self, topic: str) -> Section | None:
        """A heading for rules of any kind. Our own fallback does not swallow the rules that have a topic."""
        general = (
            section
            for section, title, _, _ in self._profiles
            if not title and _terms(section.title) & _terms(_GENERAL) and not (topic and section.title == FALLBACK)
        )
        return min(general, key=lambda section: section.level, default=None)
