"""New wordings for one proposal: on the reviewer's wish, or because they have regrouped its quotes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...errors import InputError
from ...llm import Client, RequestError
from ...model import Correction, Proposal, Verdict, Wordings
from ...text.redact import redact
from ..skills import skill_text
from .prompting import clip, correction_records, ending, framed, instructions
from .state import NAME
from .word import QUOTES_SHOWN, as_rule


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
    lines = list(filter(None, map(as_rule, reply.text.splitlines() if proposal.kind == "skill" else [reply.text])))
    if not lines:
        raise RequestError("The model's reply was malformed (it holds no usable wording); try again.")
    return skill_text(lines[0], lines[1:])


_QUOTES_SHOWN = 24
_REWRITES_SHOWN = 6


@dataclass(frozen=True)
class Renewed:
    a: str = ""
    b: str = ""
    c: str = ""
    why: str = ""
    how: str = ""


def renewed(
    proposal: Proposal, client: Client, rewrites: Sequence[Verdict], corrections: Sequence[Correction]
) -> Proposal:
    """The old wordings are not sent: they were made for other quotes. Nothing is stored but the spending."""
    evidence, shown = proposal.evidence, min(proposal.occurrences, _QUOTES_SHOWN)
    prompt = framed(
        replaces=(redact(line.text) for line in proposal.subjects if proposal.action == "replace"),
        rewrites=(
            {"offered": clip(redact(each.offered[each.choice or "b"]), 240), "theirs": clip(redact(each.text), 240)}
            for each in rewrites[-_REWRITES_SHOWN:]
        ),
        corrections=correction_records(corrections),
        quotes=(
            [clip(each.quote, 300), *([ending(each.before, 100)] if each.before else [])]
            for each in (evidence[place * len(evidence) // shown] for place in range(shown))
        ),
    )
    reply = client.ask_for(Renewed, instructions("renew"), prompt, purpose="reword", max_tokens=3000, effort="low")
    if not (broad := as_rule(reply.b)):
        raise RequestError("The model's reply was malformed (it holds no usable wording); try again.")
    wordings = Wordings(as_rule(reply.a) or broad, broad, as_rule(reply.c) or broad)
    why, how = clip(reply.why, 300), clip(reply.how, 300)
    return replace(proposal, wordings=wordings, suggested="b", why=why, how=how, distiller=NAME, needs_edit=False)
