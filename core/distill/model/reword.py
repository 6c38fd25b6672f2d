"""Another wording of one proposal, on the reviewer's wish."""

from dataclasses import dataclass

from ...errors import InputError
from ...llm import Client, RequestError
from ...model import Proposal
from ...text.redact import redact
from ..skills import skill_text
from .prompting import clip, framed, instructions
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
