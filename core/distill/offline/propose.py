"""Making a proposal of a lesson, and comparing it with what memory already says."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath, PurePosixPath
from posixpath import commonpath

from ...ids import digest
from ...labels import count
from ...model import READY_OCCURRENCES, Critique, MemoryLine, Proposal, Signal
from ...text.similarity import relation_of_remark
from ...text.words import light_terms, terms
from ..protocol import STANDING_ORDER
from ..sharpen import sharpened
from .cluster import evidence_of, key_of
from .features import ClauseFeatures, Index, features_of, nearness
from .grammar import COMPLAINTS, DIRECTIVES
from .lessons import Lesson
from .score import NAME, log_odds, probability
from .tone import recalls_an_earlier_order
from .word import Worded, word

RECURRENCE = 0.3
"""Log-odds for each e-fold more sessions. It is set, not fitted: reviewers expect what recurs most to come first."""
INSISTENCE = 0.45
"""Log-odds for a lesson that recurs and was at least once given as a standing order. Also set."""
NEEDS_EDIT = 0.4
"""Log-odds taken from a lesson whose best wording needs an edit. Also set."""
_ONLY_SHARPENS = 0.85
"""What is left of the belief in an `ignored` proposal: a rule that memory lacks is worth more."""

_MARKUP = re.compile(r"^\[[ xX]\] |\*+|(?<=\])\([^)]*\)|\b(?:IMPORTANT|CRITICAL|NOTE): ")
_LABEL = re.compile(r"^(\*\*?)[^*]{1,40}\1(?::| [—–-])? (?=[A-Z])|^[\w ]{1,25}: (?=[A-Z])")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")
_MOST_SENTENCES = 6


@dataclass(frozen=True, slots=True)
class MemoryMatch:
    """A line of memory that says the same as a clause, or the opposite."""

    line: MemoryLine
    nearness: float
    opposed: bool


class MemoryIndex:
    """The sentences of memory, ready to be searched. Kept between runs, because they seldom change."""

    def __init__(self) -> None:
        self._lines: Sequence[MemoryLine] = ()
        self._index = Index()
        self._line_of: list[int] = []

    def update(self, lines: Sequence[MemoryLine]) -> None:
        if [line.text for line in lines] != [line.text for line in self._lines]:
            sentences = [(at, text) for at, line in enumerate(lines) for text in _sentences(line.text)]
            known = {each.text: each for each in self._index.clauses}
            known |= {each.text: each for each in features_of([text for _, text in sentences if text not in known])}
            self._index = Index([known[text] for _, text in sentences])
            self._line_of = [at for at, _ in sentences]
        self._lines = tuple(lines)

    def matches(self, clauses: Sequence[ClauseFeatures]) -> list[list[MemoryMatch]]:
        """For each clause, the lines of any scope that say the same or the opposite, nearest first."""
        found = []
        for clause, rows in zip(clauses, self._index.nearest(clauses, 12, 0.3), strict=True):
            written = [self._index.clauses[row] for row in rows]
            is_order, matches = clause.tone.form in (*DIRECTIVES, *COMPLAINTS, "terse", "foreign"), []
            for row, rule, near in zip(rows, written, nearness([clause], written)[0] if rows else (), strict=True):
                relation = relation_of_remark(
                    clause.text, rule.text, near, is_order=is_order, is_rule=rule.tone.form != "none"
                )
                if relation != "unrelated":
                    matches.append(MemoryMatch(self._lines[self._line_of[row]], float(near), relation == "opposite"))
            found.append(sorted(matches, key=lambda match: -match.nearness))
        return found


def _sentences(line: str) -> list[str]:
    """A line that ends in a colon only introduces others."""
    plain = _MARKUP.sub("", _LABEL.sub("", line[:600])).strip()
    return [] if plain.endswith(":") else _SENTENCE_END.split(plain)[:_MOST_SENTENCES]


def propose(lesson: Lesson, decided: bool, memory: MemoryIndex) -> Proposal | None:
    """The lesson's proposal, new or grown. Words that the reviewer has judged, or that others chose, stay."""
    stored = lesson.stored
    evidence = evidence_of(lesson.joined, stored.evidence if stored else ())
    if stored and len(evidence) == stored.occurrences:
        return None
    fixed = stored if stored and (decided or stored.distiller != NAME) else None
    evidence = _with_insistence(_with_one_signal(evidence, lesson, fixed))
    if fixed:
        return replace(fixed, evidence=evidence)
    said = lesson.said
    worded = word([saying.features for saying in said], tasks_are_rules=any(each.is_evaluation for each in said))
    proposal = new_proposal(worded, evidence, _belief(lesson, evidence, worded))
    if stored:
        proposal = replace(proposal, id=stored.id, created=stored.created)
        if stored.relation == "ignored":
            return replace(stored, evidence=evidence, belief=round(proposal.belief * _ONLY_SHARPENS, 3))
    return _against_memory(proposal, lesson.samples, memory)


def _belief(lesson: Lesson, evidence: Sequence[Critique], worded: Worded) -> float:
    """The fitted model sees only the cluster. How often and firmly it was said, and how well it reads, are added."""
    sessions = min(len({critique.session or critique.turn for critique in evidence}), 12)
    insistent = sessions >= READY_OCCURRENCES and any(critique.strength == STANDING_ORDER for critique in evidence)
    added = RECURRENCE * math.log(sessions / 2) + INSISTENCE * insistent - NEEDS_EDIT * worded.needs_edit
    return probability(log_odds(lesson.belief) + added)


def _with_insistence(evidence: Sequence[Critique]) -> tuple[Critique, ...]:
    """A repeat with "I told you" is a standing order, and shows that the others were no passing remarks."""
    quotes = {critique.quote for critique in evidence if critique.origin == "human" and len(evidence) > 1}
    insistent = set(filter(recalls_an_earlier_order, quotes))
    if not insistent:
        return tuple(evidence)
    return tuple(
        replace(each, strength=max(each.strength, STANDING_ORDER if each.quote in insistent else 1.0))
        for each in evidence
    )


def _with_one_signal(evidence: Sequence[Critique], lesson: Lesson, fixed: Proposal | None) -> tuple[Critique, ...]:
    """Keywords are weak evidence of a signal, so a clause takes the group's unless it can only be read otherwise."""
    clauses = {critique.quote: saying.features for saying in lesson.sayings for critique in saying.critiques}
    fitting = {c.quote: clauses[c.quote].signals if c.quote in clauses else (c.signal,) for c in evidence}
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
    projects = [project for project, _ in Counter(each.project for each in evidence if each.project).most_common()]
    return Proposal(
        id=digest(NAME, evidence[0].turn, key_of(evidence[0].quote), length=8),
        wordings=worded.wordings,
        needs_edit=worded.needs_edit,
        evidence=tuple(evidence),
        origin=Counter(critique.origin for critique in evidence).most_common(1)[0][0],
        distiller=NAME,
        suggested=worded.suggested,
        why=_why(evidence, projects),
        kind="memory" if worded.is_fact and len(projects) == 1 else "claude-md",
        scope=_scope_in_project(evidence) if len(projects) == 1 else "user",
        project=projects[0] if projects else "",
        belief=round(belief, 3),
    )


def _scope_in_project(evidence: Sequence[Critique]) -> str:
    """Review comments on three files, all under one subfolder such as `src/api`, suggest a rule for that folder."""
    files = {critique.evaluation.path if critique.evaluation else "" for critique in evidence}
    folder = commonpath([PurePosixPath(file.lstrip("/")).parent for file in files])
    return f"path:{folder}/**" if len(files) > 2 and re.fullmatch(r"\w[\w-]*(?:/\w[\w.-]*)+", folder) else "project"


def _why(evidence: Sequence[Critique], projects: Sequence[str]) -> str:
    """It may be written beside the rule, so it holds none of the user's own words."""
    where = f" across {count(len(projects), 'project')}" if len(projects) > 1 else ""
    where = f" in {PurePath(projects[0]).name}" if len(projects) == 1 else where
    if all(critique.origin != "human" for critique in evidence):
        return f"Raised in {count(len(evidence), 'critique')} of an agent's work{where}."
    if len(evidence) == 1:
        said = "gave this as a standing order" if evidence[0].strength == STANDING_ORDER else "said this"
        return f"The user {said}{where}."
    sessions = count(len({critique.session for critique in evidence}), "session")
    return f"The user had to say this {len(evidence):,} times, in {sessions}{where}."


def _against_memory(proposal: Proposal, samples: Sequence[ClauseFeatures], memory: MemoryIndex) -> Proposal:
    """The proposal as a replacement, if memory in its scope already says the same or the opposite."""
    rule = proposal.wordings[proposal.suggested]
    match = _best_match([*features_of([rule]), *samples], proposal, memory)
    if match is None:
        return proposal
    line = match.line
    placed = replace(proposal, action="replace", subjects=(line,), section=line.section, kind="claude-md")
    if line.scope == "user" or proposal.scope != "user" or not proposal.project:
        placed = replace(placed, scope=line.scope, project=line.project or proposal.project)
    if match.opposed:
        return replace(placed, relation="conflicts", why=f"{proposal.why} Memory says the opposite.")
    adds_something = not proposal.needs_edit and len(set(terms(rule)) - set(terms(line.text)) - light_terms()) >= 2
    return replace(
        placed,
        relation="ignored",
        wordings=sharpened(line.text, rule if adds_something else ""),
        needs_edit=False,
        suggested="a",
        belief=round(proposal.belief * _ONLY_SHARPENS, 3),
        why=f"{proposal.why} Memory already says it.",
    )


def _best_match(clauses: Sequence[ClauseFeatures], proposal: Proposal, memory: MemoryIndex) -> MemoryMatch | None:
    """The line that matches the wording, which is the first clause, or half of the others. Agreement wins a tie."""
    places = {(critique.project, critique.folder) for critique in proposal.evidence}
    of_wording, *of_sayings = (
        [match for match in matches if any(match.line.applies_to(*each) for each in places)]
        for matches in memory.matches(clauses)
    )
    said = [match for matches in of_sayings for match in matches]
    votes = Counter((match.line.id, match.opposed) for match in said)
    backed = [match for match in said if 2 * votes[match.line.id, match.opposed] >= len(of_sayings)]
    return min([*of_wording, *backed], key=lambda match: (round(-match.nearness, 1), match.opposed), default=None)
