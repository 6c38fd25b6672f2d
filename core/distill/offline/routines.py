"""Routines: chores that the user asks for again and again in nearly the same words. Each is proposed as a skill.

Requests are compared by their terms alone. The steps of the skill are the pieces of the most typical request.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from ...ids import digest, slugify
from ...labels import count
from ...model import Critique, MemoryLine, Proposal, Turn, Wordings
from ...text.polarity import has_negation, opposed
from ...text.words import content_words, stem, terms
from ..protocol import Job, one_a_turn
from ..skills import SKILL_SESSIONS, skill_text
from .clauses import clauses_of
from .grammar import COMPLAINTS, as_sentence, is_imperative, trim
from .propose import new_proposal
from .score import NAME
from .tone import recalls_an_earlier_order, tone_of
from .verbs import VERBS
from .word import Worded

NEARLY_THE_SAME = 0.5
"""The cosine of their sets of terms from which two requests ask for the same chore."""
LEAST_SHARED = 3
"""The terms that a routine's requests must have in common. With fewer it is a go-ahead, as "commit and push" is."""

_LONGEST = 1500
"""Characters. A longer turn describes one piece of work, or is a paste."""
_DETAILED = 6
"""The words from which a request of one step is more than a go-ahead."""
_MOST_TURNS = 5000
"""Only so many of the newest turns are compared, which bounds the time."""
_CHATTER = frozenset(terms("nice perfect great good awesome cool looks changes everything ahead continue proceed"))
_ADDRESS = re.compile(r"https?://\S+|\[Image[^\]]*\]")
_LINE = re.compile(r"\\?\n\s*(?:[-*•]|\d{1,2}[.)])?\s*|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\s\d\.)\s+|;\s+")
_JOINT = re.compile(r",? (?:and then|then|and) |, ")
_CONDITION = re.compile(r"\b(?:if|unless|or|whether|until)\b|^(?:when|once|after|before|for)\b|[`\"(]", re.IGNORECASE)


@dataclass(eq=False)
class _Request:
    """One text, with the turns in which it was typed."""

    text: str
    terms: frozenset[str]
    turns: list[Turn] = field(default_factory=list)

    @cached_property
    def is_negated(self) -> bool:
        return has_negation(self.text)

    @cached_property
    def sessions(self) -> frozenset[str]:
        return frozenset(turn.session or turn.id for turn in self.turns)

    @cached_property
    def is_a_chore(self) -> bool:
        """It asks for work, with no sign that the agent did wrong and no word that it should hold from now on."""
        clauses = clauses_of(self.text)
        tones = [tone_of(clause.text) for clause in clauses]
        if recalls_an_earlier_order(self.text) or any(tone.form in COMPLAINTS or tone.is_announced for tone in tones):
            return False
        steps = steps_of(self.text)
        if len(steps) <= 2 and not any(tone.is_task for tone in tones):
            return False
        return 2 * sum(map(is_imperative, steps)) >= len(steps) > 0


def find_routines(job: Job) -> tuple[list[Proposal], set[str]]:
    """The skills that are new or have grown, and the ids of the turns that any skill quotes."""
    known = [proposal for proposal in job.proposals if proposal.kind == "skill" and proposal.evidence]
    quoted = {critique.turn for proposal in known for critique in proposal.evidence}
    unread = {turn.id for turn in job.unread if _may_ask(turn) and len(_terms_of(turn.text)) >= 2}
    if not unread:
        return [], quoted
    requests: dict[str, _Request] = {}
    turns = {turn.id: turn for turn in (*job.history(), *job.unread) if _may_ask(turn)}
    for turn in list(turns.values())[-_MOST_TURNS:]:
        requests.setdefault(turn.text, _Request(turn.text, _terms_of(turn.text))).turns.append(turn)
    found: dict[str, Proposal] = {}
    for group in _groups([each for each in requests.values() if len(each.terms) >= 2], unread):
        evidence = one_a_turn(
            Critique.of(turn, each.text.strip(), strength=0.5) for each in group for turn in each.turns
        )
        stored = _continued(evidence, job.proposals)
        if stored is None:
            skill = _skill(group, evidence)
            if not any(_is_written(line, group) for line in job.memory):
                found[skill.id] = skill
        elif stored.kind == "skill":
            grown = one_a_turn((*found.get(stored.id, stored).evidence, *evidence))
            if len(grown) > stored.occurrences:
                is_ours = stored.distiller == NAME and stored.id not in job.decided
                found[stored.id] = replace(_skill(group, grown) if is_ours else stored, id=stored.id, evidence=grown)
    return list(found.values()), quoted.union(critique.turn for each in found.values() for critique in each.evidence)


def _may_ask(turn: Turn) -> bool:
    return turn.origin == "human" and turn.channel not in ("shell", "memory") and len(turn.text) <= _LONGEST


@lru_cache(maxsize=2 * _MOST_TURNS)
def _terms_of(text: str) -> frozenset[str]:
    """Without numbers and addresses, which differ from one time to the next."""
    return frozenset(term for term in terms(_ADDRESS.sub(" ", text)) if not term.isdigit()) - _CHATTER


def _groups(requests: Sequence[_Request], unread: set[str]) -> Iterator[list[_Request]]:
    """Groups of nearly the same requests that hold an unread turn, the commonest first and the most typical leading."""
    holding = defaultdict(list)
    for row, request in enumerate(requests):
        for term in request.terms:
            holding[term].append(row)
    rows_with = {term: np.array(rows) for term, rows in holding.items()}
    lengths = np.sqrt([len(request.terms) for request in requests])

    @cache
    def near(row: int) -> dict[int, float]:
        common = np.bincount(np.concatenate([rows_with[term] for term in requests[row].terms]), minlength=len(requests))
        cosines = common / (lengths * lengths[row])
        return {at: float(cosines[at]) for at in np.flatnonzero(cosines >= NEARLY_THE_SAME).tolist()}

    fresh = [row for row, request in enumerate(requests) if any(turn.id in unread for turn in request.turns)]
    candidates = []
    for row in sorted({at for seed in fresh for at in near(seed)}):
        if _sessions([requests[at] for at in near(row)]) >= SKILL_SESSIONS and requests[row].is_a_chore:
            members = [requests[at] for at in near(row) if requests[at].is_a_chore]
            typical = sum(cosine * len(requests[at].turns) for at, cosine in near(row).items())
            candidates.append((-_sessions(members), -typical, row, members))
    taken: set[_Request] = set()
    chores: list[set[str]] = []
    for *_, row, members in sorted(candidates, key=lambda candidate: candidate[:3]):
        leader = requests[row]
        if leader in taken or 2 * len(taken.intersection(members)) >= len(members):
            continue
        others = [each for each in members if each not in taken and each is not leader]
        group = [leader, *(each for each in others if not _is_the_reverse(each, leader))]
        shared = _shared(group)
        if _sessions(group) < SKILL_SESSIONS or len(shared) < LEAST_SHARED or not _is_worth_saving(leader):
            continue
        if not any(2 * len(shared & other) > min(len(shared), len(other)) for other in chores):
            taken.update(group)
            chores.append(shared)
            yield group


def _is_the_reverse(request: _Request, leader: _Request) -> bool:
    return request.is_negated != leader.is_negated and opposed(request.text, leader.text)


def _sessions(requests: Sequence[_Request]) -> int:
    return len(frozenset().union(*(request.sessions for request in requests)))


def _shared(group: Sequence[_Request]) -> set[str]:
    """The terms of at least half of the turns, and of at least three."""
    times: Counter[str] = Counter()
    for request in group:
        times.update(dict.fromkeys(request.terms, len(request.turns)))
    least = max(SKILL_SESSIONS, sum(len(request.turns) for request in group) / 2)
    return {term for term, number in times.items() if number >= least}


def _is_worth_saving(request: _Request) -> bool:
    """Whether it has several steps, or enough words to hold particulars."""
    return len(steps_of(request.text)) > 1 or len(trim(request.text).split()) >= _DETAILED


def _continued(evidence: Sequence[Critique], proposals: Sequence[Proposal]) -> Proposal | None:
    """The stored proposal that quotes most of these turns, or a skill most of whose turns are among them."""
    turns = {critique.turn for critique in evidence}
    for proposal in sorted(proposals, key=lambda proposal: proposal.kind != "skill"):
        common = sum(critique.turn in turns for critique in proposal.evidence)
        if 2 * common > (min(len(turns), proposal.occurrences) if proposal.kind == "skill" else len(turns)):
            return proposal
    return None


def _is_written(line: MemoryLine, group: Sequence[_Request]) -> bool:
    return (
        line.form == "skill" and line.applies_to(group[0].turns[0].project) and _shared(group) <= _terms_of(line.text)
    )


@lru_cache(maxsize=_MOST_TURNS)
def steps_of(request: str) -> tuple[str, ...]:
    """The request cut at lines, sentences and further verbs. Only words that lead into a step are left out."""
    return tuple(step for sentence in _sentences(request) for step in _cut_at_verbs(sentence))


def _sentences(request: str) -> list[str]:
    trimmed = (trim(" ".join(part.split())) for part in _LINE.split(f"\n{request}"))
    return [sentence for sentence in trimmed if _CHATTER.union(terms(sentence)) != _CHATTER or has_negation(sentence)]


def _cut_at_verbs(sentence: str) -> Iterator[str]:
    """A sentence with a condition or a "not" stays whole, since a cut would change what those apply to."""
    start = 0
    if is_imperative(sentence) and not _CONDITION.search(sentence) and not has_negation(sentence):
        for joint in _JOINT.finditer(sentence):
            before, after = sentence[start : joint.start()], sentence[joint.end() :]
            shares_its_object = joint[0] == " and " and " " not in before  # "review and merge the PR"
            if re.split(r"[ ,]", after.lower())[0] in VERBS and not shares_its_object:
                yield before
                start = joint.end()
    yield sentence[start:]


def _description(request: str) -> str:
    """When to use the skill, in the words with which the request starts."""
    first = _sentences(request)[0].rstrip(":")
    first = first if len(first) <= 200 else f"{first[:200].rpartition(' ')[0]} …"
    if is_imperative(first):
        return f"Use when asked to {first[0].lower()}{first[1:]}."
    return f"Use when the user says something like “{first}”."


def _skill(group: Sequence[_Request], evidence: Sequence[Critique]) -> Proposal:
    """The most typical request as a skill. It needs an edit if much of it belongs to one occasion."""
    leader, shared = group[0], _shared(group)
    steps = steps_of(leader.text)
    text = skill_text(_description(leader.text), [as_sentence(step) for step in steps])
    named = list(dict.fromkeys(word for word in content_words(leader.text) if stem(word) in shared))
    own = set(re.findall(r"https?://\S+|\d+", leader.text))
    of_one_occasion = any(each not in critique.quote for each in own for critique in evidence)
    said_again = shared.union(*(each.terms for each in group[1:])) if len(leader.turns) == 1 else leader.terms
    needs_edit = of_one_occasion or 3 * len(leader.terms - said_again) > len(leader.terms)
    sessions = len({critique.session for critique in evidence})
    proposal = new_proposal(Worded(wordings=Wordings(text, text, text), needs_edit=needs_edit), evidence, 0.0)
    return replace(
        proposal,
        id=digest(NAME, "skill", evidence[0].turn, length=8),
        kind="skill",
        name=slugify(" ".join(named[:4]) or steps[0]),
        why=f"The user asked for this {len(evidence):,} times, in {count(sessions, 'session')}.",
        belief=round(0.25 + 0.03 * min(sessions, 10) - 0.05 * needs_edit, 3),
    )
