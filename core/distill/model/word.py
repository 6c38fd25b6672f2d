"""The third stage: a model judges each group, words it three ways, and compares it with memory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, get_args

from ... import clock
from ...check_language import LISTS, validated
from ...errors import InputError
from ...ids import slugify
from ...llm import Client, RequestError
from ...model import Check, Critique, Kind, MemoryLine, Proposal, Relation, Verdict, Wordings
from ...text.redact import redact
from ..protocol import Findings, one_a_turn
from ..skills import SKILL_SESSIONS, skill_text
from .batches import ask_writer
from .evidence import belief, select_evidence, with_evidence
from .prompting import clip, correction_records, ending, framed, instructions, numbered, shortlist
from .state import (
    NAME,
    SET_ASIDE,
    WAITING,
    PendingGroup,
    RunState,
    applies,
    combined,
    headline,
    is_routine,
    mark,
    sessions_of,
)

BATCH_DRAFTS = 30
QUOTES_SHOWN = 10
TERSE = 30
"""A quote shorter than this is sent with the agent's words, without which it says little."""
FEW = 4
"""From this many quotes on, they explain each other."""
LINES_SHOWN = 50
LONGEST_LINE = 800
VERDICTS_SHOWN = 6
LONGEST_RULE = 1000
PROPOSALS_SHOWN = 40
MOST_STEPS = 12
LASTING = 6
LASTING_REPEATED = 7
LASTING_ALONE = 9
"""The judgement out of 10 that a group needs if it holds a critique that is enough by itself, if it was said more
than once, and if it was said once. Two in three of the repeated remarks that get 6 prove to be no lesson."""
KINDS: dict[str, Kind] = {"memory": "memory", "note": "note"}
RELATIONS: dict[str, Relation] = {relation: relation for relation in get_args(Relation)}


@dataclass(frozen=True)
class SuggestedCheck:
    """How a tool call would show that the rule was broken. Models often mix up a string and a list of one."""

    run: list[str] | str = ""
    edit: list[str] | str = ""
    exceptions: list[str] | str = ""
    branch: list[str] | str = ""
    needs: list[str] | str = ""
    after: list[str] | str = ""
    matches: list[str] | str = ""
    lacks: list[str] | str = ""

    def as_check(self) -> Check | None:
        """A check that only counts. None if it is not valid, which must not cost the rule that it came with."""
        given = {name: getattr(self, name) for name in LISTS}
        lists: dict[str, Any] = {
            name: (each,) if isinstance(each, str) else tuple(each) for name, each in given.items()
        }
        if any(isinstance(each, list) and len(each) > 1 for each in (self.matches, self.lacks)):
            return None  # it may mean all of them or any
        try:
            return validated(Check(matches="".join(self.matches), lacks="".join(self.lacks), **lists))
        except InputError:
            return None


@dataclass(frozen=True)
class Judged:
    """What the model says of any group. `prompts/word.txt` explains the fields."""

    id: int = 0
    drop: list[int] = field(default_factory=list)
    lasting: float = LASTING_REPEATED
    same: str = ""
    part_of: int | str = 0
    scope: str = ""


@dataclass(frozen=True)
class WordedRule(Judged):
    a: str = ""
    b: str = ""
    c: str = ""
    why: str = ""
    how: str = ""
    kind: str = ""
    section: str = ""
    relation: str = ""
    line: str = ""
    check: SuggestedCheck | None = None

    @property
    def wordings(self) -> Wordings:
        broad = as_rule(self.b)
        return Wordings(as_rule(self.a) or broad, broad, as_rule(self.c) or broad)


@dataclass(frozen=True)
class WordedSkill(Judged):
    name: str = ""
    description: str = ""
    steps: list[str] = field(default_factory=list)

    @property
    def wordings(self) -> Wordings:
        description = as_rule(self.description)
        steps = [clip(step, 240) for step in map(as_rule, self.steps) if step][:MOST_STEPS]
        text = skill_text(description, steps) if description and steps else ""
        return Wordings(text, text, text)


@dataclass(frozen=True)
class Worded:
    rules: list[WordedRule] = field(default_factory=list)
    skills: list[WordedSkill] = field(default_factory=list)


def prompt_for(
    state: RunState, drafts: Sequence[PendingGroup], lines: Sequence[MemoryLine], proposals: Sequence[Proposal]
) -> str:
    return framed(
        memory=(_line_record(number, line) for number, line in enumerate(lines, 1)),
        proposals=([f"P{number}", clip(redact(headline(each)), 160)] for number, each in enumerate(proposals, 1)),
        rewrites=(_verdict_record(each, "theirs", each.text) for each in _latest(state.rewrites)),
        rejections=(_verdict_record(each, "reason", each.reason) for each in _latest(state.rejections)),
        corrections=correction_records(state.corrections),
        groups=(
            _group_record(number, draft, _quotes_shown(state, draft), _said_with(draft, drafts[: number - 1]))
            for number, draft in enumerate(drafts, 1)
        ),
    )


def word(client: Client, state: RunState, drafts: Sequence[PendingGroup]) -> Findings:
    """Have one batch of groups worded. A group that the reply passes over waits for the next run.

    The nearest proposals are sent too, as a second chance to notice that a group is one of them. The writer is the
    first to see the quotes, so it may also fold one group into another.
    """
    lines = _related_lines(state, drafts)
    others = [each for each in state.joinable() if not state.may_reword(each)]
    near = shortlist([draft.lesson for draft in drafts], others, headline, min(PROPOSALS_SHOWN, 3 * len(drafts)))
    prompt = prompt_for(state, drafts, lines, near)
    reply = ask_writer(client, Worded, instructions("word"), prompt, "word", 3000 + 400 * len(drafts))

    line_ids = {f"M{number}": line for number, line in enumerate(lines, 1)}
    proposal_ids = {f"P{number}": proposal for number, proposal in enumerate(near, 1)}
    waiting = dict(enumerate(drafts, 1))
    settled = []
    by_group: dict[str, Proposal] = {}
    latest: dict[str, Proposal] = {}
    answers: list[WordedRule | WordedSkill] = [*reply.skills, *reply.rules]
    for worded in sorted(answers, key=lambda worded: bool(worded.part_of)):
        named = proposal_ids.get(worded.same.strip().upper()) or by_group.get(str(worded.part_of))
        twin = named or _said_alike(worded, others)
        if worded.id in waiting and (twin or worded.part_of or worded.wordings.b or worded.lasting < LASTING):
            line = line_ids.get(worded.line.strip().upper()) if isinstance(worded, WordedRule) else None
            settled.append(_settle(state, waiting.pop(worded.id), worded, line, twin and latest.get(twin.id, twin)))
            for proposal in settled[-1].proposals:
                by_group[str(worded.id)] = latest[proposal.id] = proposal
    if not settled:
        raise RequestError("The model's reply was malformed (it words none of the rules); use a stronger model.")
    return combined(settled)


def as_rule(text: str) -> str:
    """One line with no list marker, or "" if it is too long to be a rule."""
    text = re.sub(r"^(?:[-*+•]|\d+[.)])\s+", "", " ".join(text.split()))
    return text if len(text) <= LONGEST_RULE else ""


def _related_lines(state: RunState, drafts: Sequence[PendingGroup]) -> list[MemoryLine]:
    """A line too long to show whole is left out, since its replacement would lose the unseen part."""
    in_scope = state.memory_for([note for draft in drafts for note in draft.notes])
    lines = [line for line in in_scope if len(line.text) <= LONGEST_LINE and line.form != "skill"]
    named = [line for line in lines if any(draft.line == line.id for draft in drafts)]
    near = shortlist([draft.lesson for draft in drafts], lines, lambda line: line.text, LINES_SHOWN)
    return list(dict.fromkeys([*named, *near]))


def _quotes_shown(state: RunState, draft: PendingGroup) -> list[Critique]:
    """The quotes that the model gets to check: some of a proposal that it takes over, and a spread of the notes."""
    own = one_a_turn(note.critique for note in draft.notes)
    turns = {critique.turn for critique in own}
    old = state.proposals[draft.id].evidence if draft.id in state.proposals else ()
    inherited = [critique for critique in old if critique.turn not in turns][-QUOTES_SHOWN:]
    shown = min(len(own), QUOTES_SHOWN)
    return [*inherited, *(own[place * len(own) // shown] for place in range(shown))]


def _said_with(draft: PendingGroup, earlier: Sequence[PendingGroup]) -> list[int]:
    """The numbers of the earlier, larger groups that quote most of this one's turns too."""
    turns = draft.turns
    return [number for number, other in enumerate(earlier, 1) if 2 * len(turns & other.turns) > len(turns)]


def _group_record(
    number: int, draft: PendingGroup, shown: Sequence[Critique], said_with: Sequence[int]
) -> dict[str, object]:
    sessions = numbered(critique.session for critique in shown)
    quotes = [
        [place, sessions[critique.session], clip(critique.quote, 320)]
        + (
            [ending(critique.before, 80)]
            if critique.before and len(critique.quote) < TERSE and len(shown) < FEW
            else []
        )
        for place, critique in enumerate(shown, 1)
    ]
    projects = sorted({PurePath(note.critique.project).name for note in draft.notes})
    files = sorted({each.evaluation.path for each in shown if each.evaluation} - {""})
    known = {"routine": is_routine(draft.notes), "files": files, "said_with": said_with}
    hints = {name: hint for name, hint in known.items() if hint}
    return {"id": number, "lesson": draft.lesson, **hints, "projects": projects[:5], "quotes": quotes}


def _line_record(number: int, line: MemoryLine) -> dict[str, str]:
    where = PurePath(line.project).name if line.project and line.scope != "user" else "all"
    return {"id": f"M{number}", "project": where, "section": redact(line.section), "text": redact(line.text)}


def _latest(verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    return verdicts[-VERDICTS_SHOWN:]


def _verdict_record(verdict: Verdict, key: str, text: str) -> dict[str, str]:
    return {"offered": clip(redact(verdict.offered[verdict.choice or "b"]), 240), key: clip(redact(text), 240)}


def _said_alike(worded: WordedRule | WordedSkill, proposals: Sequence[Proposal]) -> Proposal | None:
    """A proposal with the very same words, or a skill of the same name."""
    text, name = worded.wordings.b.casefold(), slugify(worded.name) if isinstance(worded, WordedSkill) else None
    return next((each for each in proposals if each.wordings.b.casefold() == text or each.name == name), None)


def _settle(
    state: RunState,
    draft: PendingGroup,
    worded: WordedRule | WordedSkill,
    line: MemoryLine | None,
    twin: Proposal | None,
) -> Findings:
    old = state.proposals.get(draft.id)
    shown = _quotes_shown(state, draft)
    dropped = {critique.turn for place, critique in enumerate(shown, 1) if place in worded.drop}
    kept = [note for note in draft.notes if note.critique.turn not in dropped]
    critiques = [each for each in (*(note.critique for note in kept), *shown) if each.turn not in dropped]
    evidence = select_evidence(critiques, skill=isinstance(worded, WordedSkill))

    relation = RELATIONS.get(worded.relation.strip().lower(), "new") if isinstance(worded, WordedRule) else "new"
    if relation == "new" or line is None or not any(applies(line, note) for note in kept):
        relation, line = "new", None
    repeats = line if relation == "ignored" else None
    relapses = tuple((repeats.id, note.critique) for note in kept if applies(repeats, note)) if repeats else ()

    if not kept or not (twin or (worded.wordings.b and _is_worth_proposing(evidence, worded, relation))):
        return Findings(noted=mark(draft.notes, WAITING), relapses=relapses)
    if old and not state.may_reword(old):  # it was decided while the group waited
        proposal = with_evidence(old, evidence)
    elif twin:
        proposal = with_evidence(twin, evidence)
    else:
        proposal = _proposal(draft.id, evidence, worded, relation, line, old.created if old else clock.now())
    noted = (*mark(draft.notes, SET_ASIDE), *mark(kept, proposal.id))
    return Findings(noted=noted, proposals=(proposal,), relapses=relapses)


def _is_worth_proposing(evidence: Sequence[Critique], worded: Judged, relation: Relation) -> bool:
    if isinstance(worded, WordedSkill):
        return worded.lasting >= LASTING_REPEATED and sessions_of(evidence) >= SKILL_SESSIONS
    if any(each.stands_alone for each in evidence):
        return worded.lasting >= LASTING
    if len(evidence) > 1:
        return worded.lasting >= LASTING_REPEATED
    return worded.lasting >= LASTING_ALONE and relation != "ignored"


def _proposal(
    id: str,
    evidence: tuple[Critique, ...],
    worded: WordedRule | WordedSkill,
    relation: Relation,
    line: MemoryLine | None,
    created: str,
) -> Proposal:
    project = Counter(critique.project for critique in evidence).most_common(1)[0][0]
    scope = line.scope if line else _scope(worded.scope.strip(), evidence, project)
    proposal = Proposal(
        id=id,
        wordings=worded.wordings,
        evidence=evidence,
        origin=Counter(critique.origin for critique in evidence).most_common(1)[0][0],
        distiller=NAME,
        scope=scope,
        project=(line.project if line else "") or project,
        belief=belief(evidence, worded.lasting),
        created=created,
    )
    if isinstance(worded, WordedSkill):
        name = slugify(worded.name.strip() or worded.description)
        return replace(proposal, kind="skill", name=name, scope="user" if scope == "user" else "project")
    kind = KINDS.get(worded.kind.strip().lower(), "claude-md")
    return replace(
        proposal,
        action="replace" if line else "add",
        why=clip(worded.why, 300),
        how=clip(worded.how, 300),
        kind="claude-md" if kind == "memory" and scope != "project" else kind,
        section=line.section if line else " ".join(worded.section.split()).strip("# ")[:60],
        relation=relation,
        subjects=(line,) if line else (),
        check=worded.check.as_check() if worded.check else None,
    )


def _scope(wanted: str, evidence: Sequence[Critique], project: str) -> str:
    if wanted.lower() == "user" or not project:
        return "user"
    if re.fullmatch(r"path:(?!.*\.\.)[\w*.{][\w*?./{},\[\]@-]*", wanted):
        return wanted
    several = len({critique.project for critique in evidence}) > 1
    return "user" if several and wanted.lower() != "project" else "project"
