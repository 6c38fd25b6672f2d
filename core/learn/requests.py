"""The requests of the learning loop: their prompts, which are text files, and their cost by purpose."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from string import Template

from ..llm import Client, Reply, Request, RequestError, Usage

ANSWERING, JUDGING, NOTING = "answering", "judging", "noting"
SCORING = "scoring"
"""A judgement that only measures. The agent never hears of it, so it is no part of a method's cost."""
PURPOSES = (ANSWERING, JUDGING, NOTING, SCORING)


@dataclass(frozen=True, slots=True)
class Cost:
    requests: int = 0
    tokens: int = 0
    dollars: float | None = None
    """None where the route has no price."""


def total(costs: Iterable[Cost]) -> Cost:
    each = list(costs)
    priced = [cost.dollars for cost in each if cost.dollars is not None]
    return Cost(sum(cost.requests for cost in each), sum(cost.tokens for cost in each), sum(priced) if priced else None)


class CostTracker(Client):
    """Sends through a shared client, under its caps, and adds up what one task costs. Failed requests count too."""

    def __init__(self, client: Client, command: str) -> None:
        super().__init__(client.route, client.meter)
        self._client = client
        self._command = command
        self.costs: dict[str, Cost] = {}

    def send(self, request: Request, *, spare: float = 0.0) -> Reply:
        try:
            reply = self._client.send(replace(request, purpose=f"{self._command}:{request.purpose}"), spare=spare)
        except RequestError as error:
            self._add(request, error.usage or Usage())
            raise
        self._add(request, reply.usage)
        return reply

    def _add(self, request: Request, usage: Usage) -> None:
        price = self.route.price(request.role)
        cost = Cost(1, usage.total, price.cost(usage) if price else None)
        self.costs[request.purpose] = total([self.costs.get(request.purpose, Cost()), cost])


def prompt(name: str, **values: str) -> str:
    """The text of `prompts/NAME.txt`, with each `$name` filled in once."""
    return _template(name).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip())
