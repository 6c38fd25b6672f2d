"""Making a proposal of a lesson."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from ...ids import count, digest
from ...model import READY_OCCURRENCES, Critique, MemoryLine, Proposal, Signal
from ...text.words import terms
from ..sharpen import sharpened
from .cluster import Lesson, evidence_of
from .features import LIGHT_TERMS, Index, Sense, complains_of_repeating, likeness, senses_of
from .pool import key_of
from .score import NAME, log_odds, probability
from .word import Worded

# What memory already says about a lesson.
#
# A wrong match costs more than a missed one: it turns a good new rule into a rewrite of some unrelated line.

REPEATS = 0.6
"""The likeness from which a saying is taken to repeat a line, or to oppose it."""
VERBATIM = 0.82
"""The likeness from which nothing else is asked of either."""

_MARKUP = re.compile(r"^\[[ xX]\] |\*+|(?<=\])\([^)]*\)|\b(?:IMPORTANT|CRITICAL|NOTE): ")
_LABEL = re.compile(r"^(\*\*?)[^*]{1,40}\1(?::| [—–-])? (?=[A-Z])|^[\w ]{1,25}: (?=[A-Z])")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")
_MOST_SENTENCES = 3


@dataclass(frozen=True, slots=True)
class Echo:
    line: MemoryLine
    likeness: float
    opposed: bool


class Remembered:
    """The sentences of memory, ready to be searched. Kept between runs, because they seldom change."""

    def __init__(self) -> None:
        self._lines: Sequence[MemoryLine] = ()
        self._index = Index()
        self._line_of: list[int] = []

    def update(self, lines: Sequence[MemoryLine]) -> None:
        if [line.text for line in lines] != [line.text for line in self._lines]:
            sentences = [(at, text) for at, line in enumerate(lines) for text in _sentences(line.text)]
            known = {sense.text: sense for sense in self._index.senses}
            known |= {sense.text: sense for sense in senses_of([text for _, text in sentences if text not in known])}
            self._index = Index([known[text] for _, text in sentences])
            self._line_of = [at for at, _ in sentences]
        self._lines = tuple(lines)

    def echoes(self, senses: Sequence[Sense]) -> list[list[Echo]]:
        """For each sense, the lines of any scope that say the same or the opposite, nearest first."""
        found = []
        for sense, rows in zip(senses, self._index.nearest(senses, 12, 0.4), strict=True):
            written = [self._index.senses[row] for row in rows]
            alike = likeness([sense], written)[0].tolist() if rows else []
            echoes = [
                Echo(self._lines[self._line_of[row]], score, sense.opposes(rule))
                for row, rule, score in zip(rows, written, alike, strict=True)
                if _bears_on(sense, rule, score)
            ]
            found.append(sorted(echoes, key=lambda echo: -echo.likeness))
        return found


def _sentences(line: str) -> list[str]:
    """A line that ends in a colon only introduces others."""
    plain = _MARKUP.sub("", _LABEL.sub("", line[:600])).strip()
    return [] if plain.endswith(":") else _SENTENCE_END.split(plain)[:_MOST_SENTENCES]


def _bears_on(said: Sense, rule: Sense, alike: float) -> bool:
    own, written = said.terms - LIGHT_TERMS, rule.terms - LIGHT_TERMS
    is_rule = rule.manner.form != "none"
    if alike >= VERBATIM:
        return is_rule or len(written) >= 2
    shared = len(own & written)
    if is_rule and said.order and len(own) <= 1 + shared and said.stance.shares_a_choice(rule.stance):
        return alike >= REPEATS / 2  # "indent with spaces" shares few words with "use tabs", and is about the same
    if not is_rule or not (shared or said.theme == rule.theme >= 0):
        return False
    if said.opposes(rule):
        return said.order is not None and shared >= min(2, len(own)) and alike >= REPEATS
    if said.order and shared == len(own) >= 2 and said.stance.unwanted & rule.stance.unwanted:
        return True
    same_theme = said.theme == rule.theme >= 0
    if same_theme and written - own - rule.kinship.theme.vocabulary:
        return False  # "commit messages must be in English" is not repeated by every word on commit messages
    same_theme = same_theme and min(said.kinship.nearness, rule.kinship.nearness) >= 0.65
    covered = shared >= 2 and (shared == len(own) or 2 * shared >= len(written))
    return alike >= REPEATS and (covered or same_theme or bool(said.stance.unwanted & rule.stance.unwanted))


def in_scope(line: MemoryLine, project: str) -> bool:
    """Whether an agent that works in the project has the line before it."""
    return line.scope == "user" or not line.project or project in ("", line.project)


RECURRENCE = 0.3
"""Log-odds for each e-fold more sessions. It is set, not fitted: reviewers expect what recurs most to come first."""
INSISTENCE = 0.45
"""Log-odds for a lesson that recurs and was at least once given as a standing order. Also set."""
ROUGHNESS = 0.8
"""Log-odds taken from a lesson whose best wording would need an edit. Also set."""
_ONLY_SHARPENS = 0.85
"""What is left of the belief in an `ignored` proposal: a rule that memory lacks is worth more."""


def propose(lesson: Lesson, decided: bool, memory: Remembered) -> Proposal | None:
    """The lesson's proposal, new or grown. Words that the reviewer has judged, or that others chose, stay."""
    stored = lesson.stored
    evidence = evidence_of(lesson.joined, stored.evidence if stored else ())
    if stored and len(evidence) == stored.occurrences:
        return None
    fixed = stored if stored and (decided or stored.distiller != NAME) else None
    evidence = _with_insistence(_with_one_signal(evidence, lesson, fixed))
    worded = None if fixed else lesson.worded()
    if worded is None:
        return stored and replace(stored, evidence=evidence)
    proposal = new_proposal(worded, evidence, _belief(lesson, evidence, worded))
    if stored:
        proposal = replace(proposal, id=stored.id, created=stored.created)
        if stored.relation == "ignored":
            return replace(stored, evidence=evidence, belief=round(proposal.belief * _ONLY_SHARPENS, 3))
    return _related(proposal, worded.is_stock, lesson.faces, memory)


def _belief(lesson: Lesson, evidence: Sequence[Critique], worded: Worded) -> float:
    """The fitted model sees only the core. How often and how firmly it was said, and how well it reads, are added."""
    sessions = min(len({critique.session or critique.turn for critique in evidence}), 12)
    insistent = sessions >= READY_OCCURRENCES and any(critique.strength == 2 for critique in evidence)
    added = RECURRENCE * math.log(sessions / 2) + INSISTENCE * insistent - ROUGHNESS * worded.is_rough
    return probability(log_odds(lesson.belief) + added)


def _with_insistence(evidence: Sequence[Critique]) -> tuple[Critique, ...]:
    """A repeat that complains of repeating is a standing order, and shows that the others were no passing remarks."""
    quotes = {critique.quote for critique in evidence if critique.origin == "human" and len(evidence) > 1}
    insistent = set(filter(complains_of_repeating, quotes))
    if not insistent:
        return tuple(evidence)
    return tuple(
        replace(each, strength=max(each.strength, 2.0 if each.quote in insistent else 1.0)) for each in evidence
    )


def _with_one_signal(evidence: Sequence[Critique], lesson: Lesson, fixed: Proposal | None) -> tuple[Critique, ...]:
    """Keywords are weak evidence of a signal, so a clause takes the group's unless it can only be read otherwise."""
    senses = {critique.quote: saying.sense for saying in lesson.sayings for critique in saying.critiques}
    fitting = {c.quote: senses[c.quote].signals if c.quote in senses else (c.signal,) for c in evidence}
    votes: Counter[Signal] = Counter()
    for critique in evidence:
        votes.update(dict.fromkeys(fitting[critique.quote], 10) | dict.fromkeys(fitting[critique.quote][:1], 11))
    common: Signal = fixed.signal if fixed else next((signal for signal, _ in votes.most_common(1)), "correction")
    kept = {critique.turn for critique in fixed.evidence} if fixed else ()

    def settled(critique: Critique) -> Critique:
        fits = fitting[critique.quote]
        yields = critique.turn not in kept and (common in fits or fits in ((), ("correction",)))
        return replace(critique, signal=common) if yields and critique.signal != common else critique

    return tuple(map(settled, evidence))


def new_proposal(worded: Worded, evidence: Sequence[Critique], belief: float) -> Proposal:
    projects = _projects(evidence)
    return Proposal(
        id=digest(NAME, evidence[0].turn, key_of(evidence[0].quote), length=8),
        wordings=worded.wordings,
        evidence=tuple(evidence),
        origin=Counter(critique.origin for critique in evidence).most_common(1)[0][0],
        distiller=NAME,
        suggested=worded.suggested,
        why=_why(evidence, projects),
        how=_how(worded),
        kind="memory" if worded.is_fact and len(projects) == 1 else "claude-md",
        scope="project" if len(projects) == 1 else "user",
        project=projects[0] if projects else "",
        section=worded.section,
        belief=round(belief, 3),
    )


def _projects(evidence: Sequence[Critique]) -> list[str]:
    """Commonest first."""
    return [project for project, _ in Counter(each.project for each in evidence if each.project).most_common()]


def _why(evidence: Sequence[Critique], projects: Sequence[str]) -> str:
    """It may be written beside the rule, so it holds none of the user's own words."""
    where = f" across {count(len(projects), 'project')}" if len(projects) > 1 else ""
    where = f" in {PurePath(projects[0]).name}" if len(projects) == 1 else where
    if all(critique.origin != "human" for critique in evidence):
        return f"Raised in {count(len(evidence), 'critique')} of an agent's work{where}."
    if len(evidence) == 1:
        return (
            f"The user gave this as a standing order{where}."
            if evidence[0].strength == 2
            else f"The user said this{where}."
        )
    sessions = count(len({critique.session for critique in evidence}), "session")
    return f"The user had to say this {len(evidence):,} times, in {sessions}{where}."


_WHEN = {
    "Testing": "Apply when writing or running tests, and before reporting a change as done.",
    "Git": "Apply when committing, pushing or opening a pull request.",
    "Code style": "Apply when writing or changing code, and check the diff for it before finishing.",
    "Architecture": "Apply when deciding where new code goes.",
    "Dependencies": "Apply when adding, upgrading or replacing a dependency.",
    "Documentation": "Apply when a change touches anything that is documented.",
    "Communication": "Apply in every reply.",
    "Writing": "Apply to replies, docs, comments and commit messages.",
    "Investigation": "Apply when diagnosing a problem or stating a fact.",
    "Interface": "Apply when building or changing anything that users see.",
    "Safety": "Apply before any step that is hard to take back.",
    "Tools": "Apply when running commands, or writing them into scripts and docs.",
}


def _how(worded: Worded) -> str:
    if worded.is_fact:
        return "Rely on this when the subject comes up, instead of assuming the usual arrangement."
    return _WHEN.get(worded.section, "Apply whenever the situation comes up, without waiting to be told.")


def _related(proposal: Proposal, is_stock: bool, faces: Sequence[Sense], memory: Remembered) -> Proposal:
    """The proposal as a replacement, if memory in its scope already says the same or the opposite."""
    rule = proposal.wordings[proposal.suggested]
    echo = _echo_of([*senses_of([rule]), *faces], proposal, is_stock, memory)
    if echo is None:
        return proposal
    line = echo.line
    placed = replace(proposal, action="replace", subjects=(line,), section=line.section, kind="claude-md")
    if line.scope == "user" or proposal.scope != "user" or not proposal.project:
        placed = replace(placed, scope=line.scope, project=line.project or proposal.project)
    if echo.opposed:
        return replace(placed, relation="conflicts", why=f"{proposal.why} Memory says the opposite.")
    return replace(
        placed,
        relation="ignored",
        wordings=sharpened(line.text, "" if is_stock else _detail(rule, line.text)),
        suggested="a",
        belief=round(proposal.belief * _ONLY_SHARPENS, 3),
        why=f"{proposal.why} Memory already says it.",
    )


def _echo_of(senses: Sequence[Sense], proposal: Proposal, is_stock: bool, memory: Remembered) -> Echo | None:
    """The line that the wording echoes, or that half of the sayings do. Agreement wins a tie."""
    projects = {critique.project for critique in proposal.evidence}
    heard = [
        [echo for echo in echoes if any(in_scope(echo.line, each) for each in projects)]
        for echoes in memory.echoes(senses)
    ]
    votes = Counter((echo.line.id, echo.opposed) for echoes in heard[1:] for echo in echoes)
    backed = [
        echo for echoes in heard[1:] for echo in echoes if 2 * votes[echo.line.id, echo.opposed] >= len(senses) - 1
    ]
    as_worded = [echo for echo in heard[0] if not is_stock or echo.likeness >= 0.7]
    return min([*as_worded, *backed], key=lambda echo: (round(-echo.likeness, 1), echo.opposed), default=None)


def _detail(rule: str, line: str) -> str:
    """An order from the complaints that says something which the line does not."""
    return rule if len(set(terms(rule)) - set(terms(line)) - LIGHT_TERMS) >= 2 else ""
