"""The third stage: each group is judged, worded three ways and set against memory."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import get_args

from ... import clock
from ...errors import InputError
from ...llm import Client, RequestError
from ...model import Critique, Kind, MemoryLine, Proposal, Relation, Verdict, Wordings
from ...text.redact import redact
from ..protocol import Findings, one_a_turn
from .requests import ask_writer, clip, ending, framed, instructions, numbered, shortlist
from .state import NAME, WAITING, Board, Draft, applies, mark, together

# A proposal's evidence, and the belief that follows from it.

SAME_SESSION = 0.35
"""What a repeat inside a session is worth beside one in a new session: it may be a single incident."""
HINT = 0.3
"""What a hint is worth beside a plain correction. The reader notes one when in doubt, and most are only steering."""
FIRM_ENOUGH = 3
"""Plain corrections from which a proposal needs no hints."""
ALONE = 0.15
"""The recurrence of one critique. Whatever the model thinks of it, it ranks below any lesson that recurs."""


def telling(critiques: Iterable[Critique]) -> tuple[Critique, ...]:
    """One a turn. Hints help a lesson to be noticed; beside enough plain corrections they only blur it."""
    evidence = one_a_turn(sorted(critiques, key=lambda critique: critique.strength < 1))
    firm = tuple(critique for critique in evidence if critique.strength >= 1)
    return firm if len(firm) >= FIRM_ENOUGH else evidence


def belief(evidence: Sequence[Critique], lasting: float) -> float:
    """Recurrence, scaled by the model's judgement from 0 to 1 that this is a lasting rule."""
    return round(_recurrence(evidence) * (0.15 + 0.85 * lasting), 4)


def grown(proposal: Proposal, critiques: Iterable[Critique]) -> Proposal:
    """With more evidence and the same judgement."""
    evidence = one_a_turn((*proposal.evidence, *critiques))
    gain = _recurrence(evidence) / _recurrence(proposal.evidence)
    return replace(proposal, evidence=evidence, belief=round(min(0.99, proposal.belief * gain), 4))


def _recurrence(evidence: Sequence[Critique]) -> float:
    if len(evidence) < 2:
        return ALONE
    sessions: set[str] = set()
    weight = 0.0
    for critique in sorted(evidence, key=lambda critique: -critique.strength):
        session = critique.session or critique.turn
        worth = HINT if critique.strength < 1 else math.sqrt(critique.strength)
        weight += worth * (SAME_SESSION if session in sessions else 1)
        sessions.add(session)
    return max(ALONE, weight / (weight + 1.5))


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


def prompt_for(board: Board, drafts: Sequence[Draft], lines: Sequence[MemoryLine] = ()) -> str:
    return framed(
        memory=(_line_record(number, line) for number, line in enumerate(lines, 1)),
        rewrites=(_verdict_record(each, "theirs", each.text) for each in _latest(board.rewrites)),
        rejections=(_verdict_record(each, "reason", each.reason) for each in _latest(board.rejections)),
        groups=(_group_record(number, draft, _shown(board, draft)) for number, draft in enumerate(drafts, 1)),
    )


def word(client: Client, board: Board, drafts: Sequence[Draft]) -> Findings:
    """A draft that the reply passes over stays a draft."""
    lines = _related_lines(board, drafts)
    prompt = prompt_for(board, drafts, lines)
    reply = ask_writer(client, Rules, instructions("word"), prompt, "word", 3000 + 400 * len(drafts))
    line_ids = {f"M{number}": line for number, line in enumerate(lines, 1)}
    usable = {each.id: each for each in reply.rules if each.lasting < LASTING or as_rule(each.b)}
    settled = [
        _settle(board, draft, usable[number], line_ids.get(usable[number].line.strip().upper()))
        for number, draft in enumerate(drafts, 1)
        if number in usable
    ]
    if not settled:
        raise RequestError("The model's reply was malformed (it words none of the rules); use a stronger model.")
    return together(settled)


def as_rule(text: str) -> str:
    """One line with no list marker, or "" if it is too long to be a rule."""
    text = re.sub(r"^(?:[-*+•]|\d+[.)])\s+", "", " ".join(text.split()))
    return text if len(text) <= LONGEST_RULE else ""


def _related_lines(board: Board, drafts: Sequence[Draft]) -> list[MemoryLine]:
    """A line too long to show whole is left out, since its replacement would lose the unseen part."""
    in_scope = board.memory_for([note for draft in drafts for note in draft.notes])
    lines = [line for line in in_scope if len(line.text) <= LONGEST_LINE]
    named = [line for line in lines if any(draft.line == line.id for draft in drafts)]
    near = shortlist([draft.lesson for draft in drafts], lines, lambda line: line.text, LINES_SHOWN)
    return list(dict.fromkeys([*named, *near]))


def _shown(board: Board, draft: Draft) -> list[Critique]:
    """The quotes that the model gets to check: some of a proposal that it takes over, and a spread of the notes."""
    own = one_a_turn(note.critique for note in draft.notes)
    turns = {critique.turn for critique in own}
    old = board.proposals[draft.id].evidence if draft.id in board.proposals else ()
    inherited = [critique for critique in old if critique.turn not in turns][-QUOTES_SHOWN:]
    shown = min(len(own), QUOTES_SHOWN)
    return [*inherited, *(own[place * len(own) // shown] for place in range(shown))]


def _group_record(number: int, draft: Draft, shown: Sequence[Critique]) -> dict[str, object]:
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


def _settle(board: Board, draft: Draft, worded: Worded, line: MemoryLine | None) -> Findings:
    old = board.proposals.get(draft.id)
    shown = _shown(board, draft)
    dropped = {critique.turn for place, critique in enumerate(shown, 1) if place in worded.drop}
    kept = [note for note in draft.notes if note.critique.turn not in dropped]
    evidence = telling(each for each in (*(note.critique for note in kept), *shown) if each.turn not in dropped)

    relation = RELATIONS.get(worded.relation.strip().lower(), "new")
    if relation == "new" or line is None or not any(applies(line, note) for note in kept):
        relation, line = "new", None
    repeats = line if relation == "ignored" else None
    relapses = tuple((repeats.id, note.critique) for note in kept if applies(repeats, note)) if repeats else ()

    waiting = mark(draft.notes, WAITING)
    if not kept or not _stands(evidence, worded.lasting, relation):
        return Findings(noted=waiting, relapses=relapses)
    if old and not board.may_reword(old):  # it was decided while the draft waited
        proposal = grown(old, evidence)
    else:
        proposal = _proposal(draft.id, evidence, worded, relation, line, old.created if old else clock.now())
    return Findings(noted=(*waiting, *mark(kept, draft.id)), proposals=(proposal,), relapses=relapses)


def _stands(evidence: Sequence[Critique], lasting: float, relation: Relation) -> bool:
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


# Another wording, on the reviewer's wish.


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
