"""Choosing the heading that a rule belongs under."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ..text.polarity import announces_bans
from ..text.words import term_set, terms
from .escaping import comparable, one_line
from .outline import Outline, Section

FALLBACK = "General"

_TOPICS = {
    "Testing": ("test qa 测试 テスト", "pytest jest vitest unittest fixture mock coverage assertion e2e tdd"),
    "Git": ("git commit pr pull request version control 提交", "branch rebase merge push worktree stash squash amend"),
    "Code style": (
        "style formatting quality 风格",
        "name format formatter lint linter ruff eslint prettier comment docstring indent indentation typing "
        "annotation import function variable class refactor",
    ),
    "Dependencies": ("dependency package tooling 依赖", "npm pnpm yarn bun pip uv poetry cargo lockfile install"),
    "Documentation": ("documentation 文档", "docs readme changelog markdown"),
    "Communication": ("communication tone response", "reply answer respond explain summary concise emoji apologize"),
    "Security": ("security safety 安全", "secret credential password auth vulnerability"),
    "Database": ("database", "sql schema migration query postgres sqlite orm"),
    "Errors and logging": ("error logging", "exception logger fallback"),
    "Releases": ("release deployment 发布", "deploy publish production"),
    "Interface": ("interface ui ux frontend", "css component button layout color colour font accessibility"),
    "Workflow": ("workflow", "plan ask approval confirm verify"),
}
"""For each heading that may be added: the words by which other files name it, and more words that speak of it."""
_GENERAL = "rule guideline convention instruction general preference principle practice standard"
_FILLER = "code project development key core best guide important note management handling strategy requirement policy"
_DESCRIPTIVE = re.compile(r"contents|examples?\b|licen[cs]e|references?\b|overview|see also|installation", re.I)
_AMBIGUOUS = "pull request version control"
_FIT = 2.0


def topic_of(text: str) -> str:
    """The heading that a text would get if it needed a new one, or "". An early word counts for more."""
    found = terms(text)
    weights: Counter[str] = Counter()
    for place, term in enumerate(found):
        for topic, (names, cues) in _TOPICS.items():
            is_name = term in term_set(names) and term not in term_set(_AMBIGUOUS)
            weights[topic] += (3 if is_name else 2 * (term in term_set(cues))) * (2 * len(found) - place)
    return next((topic for topic, weight in weights.most_common(1) if weight), "")


def topic_terms(topic: str) -> frozenset[str]:
    """The terms by which headings name a topic that `topic_of` gives."""
    return term_set(_TOPICS[topic][0]) if topic else frozenset()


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
        topic = topic_of(text)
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
        close = (
            section for section in self._candidates if term_set(name) and term_set(name) <= term_set(section.title)
        )
        return next(exact, None) or min(close, key=lambda section: len(term_set(section.title)), default=None)

    @cached_property
    def _candidates(self) -> list[Section]:
        """The sections that may take a rule without being named. A lone title above subsections is none."""
        is_title = [section.level for section in self._titled].count(1) == 1 and self._titled[0].level == 1
        return [
            section
            for section in self._titled[is_title:]
            if not announces_bans(section.title) and not _DESCRIPTIVE.search(section.title)
        ]

    @cached_property
    def _profiles(self) -> list[tuple[Section, frozenset[str], set[str]]]:
        """Each candidate with the telling terms of its title, and the terms of its list items."""
        listed: dict[str, set[str]] = {}
        for item in self._outline.items:
            if item.listed:
                listed.setdefault(item.section, set()).update(term_set(item.text))
        vague = term_set(_GENERAL) | term_set(_FILLER)
        return [(each, term_set(each.title) - vague, listed.get(each.title, set())) for each in self._candidates]

    def _fitting(self, text: str, topic: str) -> Section | None:
        said = term_set(text)
        implied = topic_terms(topic)
        spread = Counter(term for *_, body in self._profiles for term in said & body)
        best, most = None, _FIT
        for section, title, body in self._profiles:
            # A title counts by how much of it the rule covers: "API" fits a rule on the API, "API key rotation" hardly.
            parts = [term_set(part) & title for part in re.split(r" and |[&/,:]", section.title)]
            share = max(len(part & (said | implied)) / len(part) for part in parts if part) if any(parts) else 0
            score = (2.5 * share**2 + 0.3 * len(said & title) + 0.25 * bool(body)) * (1 if body or share == 1 else 0.5)
            score += min(1.5, sum(2.5 / spread[term] for term in said & body) / max(len(said), 4))
            if score > most:
                best, most = section, score
        return best

    def _general(self, topic: str) -> Section | None:
        """A heading for rules of any kind. Our own fallback does not swallow the rules that have a topic."""
        general = (
            section
            for section, title, _ in self._profiles
            if not title and term_set(section.title) & term_set(_GENERAL) and not (topic and section.title == FALLBACK)
        )
        return min(general, key=lambda section: section.level, default=None)
