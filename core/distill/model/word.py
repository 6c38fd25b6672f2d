"""The third stage: a model judges each group, words it three ways, and compares it with memory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import get_args

from ... import clock
from ...errors import InputError
from ...llm import Client, RequestError
from ...model import Critique, Kind, MemoryLine, Proposal, Relation, Verdict, Wordings
from ...text.redact import redact
from ..protocol import Findings, one_a_turn
from .batches import ask_writer
from .evidence import belief, select_evidence, with_evidence
from .prompting import clip, ending, framed, instructions, numbered, shortlist
from .state import NAME, WAITING, PendingGroup, RunState, applies, combined, mark

BATCH_DRAFTS = 20
QUOTES_SHOWN = 12
TERSE = 30
"""A quote shorter than this is sent with the agent's words, without which it says little."""
LINES_SHOWN = 50
LONGEST_LINE = 800
VERDICTS_SHOWN = 6
LONGEST_RULE = 1000
LASTING = 4
LASTING_ALONE = 8
"""The judgement, out of 10, that a recurring lesson needs, and that one said once needs."""
SKILL_SESSIONS = 3
KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
RELATIONS: dict[str, Relation] = {relation: relation for relation in get_args(Relation)}


@dataclass(frozen=True)
class Worded:
    id: int = 0
    drop: list[int] = field(default_factory=list)
    lasting: float = 5
    a: str = ""
    b: str = ""
    c: str = ""
    why: str = ""
    how: str = ""
    kind: str = ""
    scope: str = ""
    section: str = ""
    relation: str = ""
    line: str = ""


@dataclass(frozen=True)
class Rules:
    rules: list[Worded]


def prompt_for(state: RunState, drafts: Sequence[PendingGroup], lines: Sequence[MemoryLine] = ()) -> str:
    return framed(
        memory=(_line_record(number, line) for number, line in enumerate(lines, 1)),
        rewrites=(_verdict_record(each, "theirs", each.text) for each in _latest(state.rewrites)),
        rejections=(_verdict_record(each, "reason", each.reason) for each in _latest(state.rejections)),
        groups=(_group_record(number, draft, _quotes_shown(state, draft)) for number, draft in enumerate(drafts, 1)),
    )


def word(client: Client, state: RunState, drafts: Sequence[PendingGroup]) -> Findings:
    """Have one batch of groups worded. A group that the reply passes over waits for the next run."""
    lines = _related_lines(state, drafts)
    prompt = prompt_for(state, drafts, lines)
    reply = ask_writer(client, Rules, instructions("word"), prompt, "word", 3000 + 400 * len(drafts))
    line_ids = {f"M{number}": line for number, line in enumerate(lines, 1)}
    usable = {each.id: each for each in reply.rules if each.lasting < LASTING or as_rule(each.b)}
    settled = [
        _settle(state, draft, usable[number], line_ids.get(usable[number].line.strip().upper()))
        for number, draft in enumerate(drafts, 1)
        if number in usable
    ]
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
    lines = [line for line in in_scope if len(line.text) <= LONGEST_LINE]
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


def _group_record(number: int, draft: PendingGroup, shown: Sequence[Critique]) -> dict[str, object]:
    sessions = numbered(critique.session for critique in shown)
    quotes = [
        [place, sessions[critique.session], clip(critique.quote, 240)]
        + ([ending(critique.before, 100)] if critique.before and len(critique.quote) < TERSE else [])
        for place, critique in enumerate(shown, 1)
    ]
    projects = sorted({PurePath(note.critique.project).name for note in draft.notes})
    return {"id": number, "lesson": draft.lesson, "projects": projects[:5], "quotes": quotes}


def _line_record(number: int, line: MemoryLine) -> dict[str, str]:
    where = PurePath(line.project).name if line.project and line.scope != "user" else "all"
    return {"id": f"M{number}", "project": where, "section": redact(line.section), "text": redact(line.text)}


def _latest(verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    return verdicts[-VERDICTS_SHOWN:]


def _verdict_record(verdict: Verdict, key: str, text: str) -> dict[str, str]:
    return {"offered": clip(redact(verdict.offered[verdict.choice or "b"]), 240), key: clip(redact(text), 240)}


def _settle(state: RunState, draft: PendingGroup, worded: Worded, line: MemoryLine | None) -> Findings:
    old = state.proposals.get(draft.id)
    shown = _quotes_shown(state, draft)
    dropped = {critique.turn for place, critique in enumerate(shown, 1) if place in worded.drop}
    kept = [note for note in draft.notes if note.critique.turn not in dropped]
    evidence = select_evidence(each for each in (*(note.critique for note in kept), *shown) if each.turn not in dropped)

    relation = RELATIONS.get(worded.relation.strip().lower(), "new")
    if relation == "new" or line is None or not any(applies(line, note) for note in kept):
        relation, line = "new", None
    repeats = line if relation == "ignored" else None
    relapses = tuple((repeats.id, note.critique) for note in kept if applies(repeats, note)) if repeats else ()

    waiting = mark(draft.notes, WAITING)
    if not kept or not _is_worth_proposing(evidence, worded.lasting, relation):
        return Findings(noted=waiting, relapses=relapses)
    if old and not state.may_reword(old):  # it was decided while the draft waited
        proposal = with_evidence(old, evidence)
    else:
        proposal = _proposal(draft.id, evidence, worded, relation, line, old.created if old else clock.now())
    return Findings(noted=(*waiting, *mark(kept, draft.id)), proposals=(proposal,), relapses=relapses)


def _is_worth_proposing(evidence: Sequence[Critique], lasting: float, relation: Relation) -> bool:
    if len(evidence) == 1 and evidence[0].origin == "human":
        return lasting >= LASTING_ALONE and relation != "ignored"
    return lasting >= LASTING


def _proposal(
    id: str, evidence: tuple[Critique, ...], worded: Worded, relation: Relation, line: MemoryLine | None, created: str
) -> Proposal:
    broad = as_rule(worded.b)
    project = Counter(critique.project for critique in evidence).most_common(1)[0][0]
    scope = line.scope if line else _scope(worded.scope.strip(), evidence, project)
    return Proposal(
        id=id,
        wordings=Wordings(as_rule(worded.a) or broad, broad, as_rule(worded.c) or broad),
        evidence=evidence,
        action="replace" if line else "add",
        origin=Counter(critique.origin for critique in evidence).most_common(1)[0][0],
        distiller=NAME,
        why=clip(worded.why, 300),
        how=clip(worded.how, 300),
        kind=_kind(worded.kind.strip().lower(), evidence, scope),
        scope=scope,
        project=(line.project if line else "") or project,
        section=line.section if line else " ".join(worded.section.split()).strip("# ")[:60],
        relation=relation,
        subjects=(line,) if line else (),
        belief=belief(evidence, min(1.0, worded.lasting / 10)),
        created=created,
    )


def _scope(wanted: str, evidence: Sequence[Critique], project: str) -> str:
    if wanted.lower() == "user" or not project:
        return "user"
    if re.fullmatch(r"path:(?!.*\.\.)[\w*.{][\w*?./{},\[\]@-]*", wanted):
        return wanted
    several = len({critique.project for critique in evidence}) > 1
    return "user" if several and wanted.lower() != "project" else "project"


def _kind(wanted: str, evidence: Sequence[Critique], scope: str) -> Kind:
    kind = KINDS.get(wanted, "claude-md")
    too_rare = kind == "skill" and len({critique.session for critique in evidence}) < SKILL_SESSIONS
    return "claude-md" if too_rare or (kind == "memory" and scope != "project") else kind


@dataclass(frozen=True)
class Reworded:
    text: str


def reword(proposal: Proposal, wish: str, client: Client, current: str = "") -> str:
    """The `current` wording, or else the suggested one, changed as `wish` asks. Nothing is stored but the spending."""
    if not wish.strip():
        raise InputError("Say in a few words how the wording should change, such as `shorter`.")
    prompt = framed(
        rule=[redact(current or proposal.wordings[proposal.suggested])],
        quotes=[clip(critique.quote, 240) for critique in proposal.evidence[-QUOTES_SHOWN:]],
        wish=[redact(wish)],
    )
    reply = client.ask_for(Reworded, instructions("reword"), prompt, purpose="reword", max_tokens=3000, effort="low")
    if not as_rule(reply.text):
        raise RequestError("The model's reply was malformed (it holds no usable wording); try again.")
    return as_rule(reply.text)
