"""Another wording, on the reviewer's wish."""

from dataclasses import dataclass

from ...errors import InputError
from ...llm import Client, RequestError
from ...model import Proposal
from ...sources.redact import redact
from .prompting import clip, framed, instructions
from .wording import QUOTES_SHOWN, as_rule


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
