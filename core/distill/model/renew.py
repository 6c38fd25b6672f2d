"""Fresh wordings for a proposal whose quotes the reviewer has regrouped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...llm import Client, RequestError
from ...model import Correction, Proposal, Verdict, Wordings
from ...text.redact import redact
from .prompting import clip, correction_records, ending, framed, instructions
from .state import NAME
from .word import as_rule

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
