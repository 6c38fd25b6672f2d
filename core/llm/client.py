"""The one way to ask a model: `Client` sends through a route, within the spending caps, and records the cost."""

from dataclasses import replace
from threading import Event
from typing import TypeVar

from ..config import Config
from ..store import Store
from .discovery import open_route
from .meter import Meter
from .prices import Usage, count_tokens
from .replies import parse_reply, schema_of
from .route import Effort, Message, Reply, Request, RequestError, Role, Route, StoppedError

T = TypeVar("T")


class Client:
    """Safe to share between threads. Every failure is a `ModelError`."""

    def __init__(self, route: Route, meter: Meter) -> None:
        self.route = route
        self.meter = meter
        self._stop = Event()

    def stop(self) -> None:
        """From any thread: give up the requests under way, and refuse later ones."""
        self._stop.set()

    def send(self, request: Request, *, spare: float = 0.0) -> Reply:
        """Send it if the caps allow, and record it. `spare` is the share of each cap to leave for later."""
        hold = self.meter.reserve(self.route, request, spare)
        usage: Usage | None = Usage()
        try:
            if self._stop.is_set():
                raise StoppedError
            try:
                reply = self.route.send(replace(request, max_tokens=hold.worst.output), self._stop)
            except RequestError as error:
                usage = error.usage
                raise
            except (StoppedError, KeyboardInterrupt, SystemExit):
                usage = None
                raise
            if not reply.usage.total:  # a server that counts nothing must not void the caps
                reply = replace(reply, usage=replace(_prompt_only(request), output=count_tokens(reply.message.text)))
            usage = reply.usage
            return reply
        finally:
            # A request that went out and got no answer has probably been charged for its prompt.
            self.meter.settle(hold, usage or _prompt_only(request), certain=usage is not None)

    def ask(self, system: str, prompt: str, *, purpose: str, role: Role = "writer", max_tokens: int = 8000) -> str:
        """A reply in plain text."""
        messages = (Message("user", prompt),)
        request = Request(purpose=purpose, system=system, messages=messages, role=role, max_tokens=max_tokens)
        return self.send(request).message.text

    def ask_for(
        self,
        shape: type[T],
        system: str,
        prompt: str,
        *,
        purpose: str,
        role: Role = "writer",
        max_tokens: int = 8000,
        effort: Effort | None = None,
        spare: float = 0.0,
    ) -> T:
        """A reply as the dataclass `shape`. Not every route enforces schemas, so `system` must show the JSON."""
        request = Request(
            purpose=purpose,
            system=system,
            messages=(Message("user", prompt),),
            role=role,
            max_tokens=max_tokens,
            effort=effort,
            schema=schema_of(shape),
        )
        return parse_reply(self.send(request, spare=spare).message.text, shape, system)


def open_client(config: Config, store: Store, *, watching: bool = False) -> Client:
    """A client for one run, on the route that the user has agreed to. `watching` adds the daily caps."""
    return Client(open_route(config), Meter(config.model, store, watching=watching))


def _prompt_only(request: Request) -> Usage:
    texts = [text for message in request.messages for text in (message.text, *(r.text for r in message.results))]
    return Usage(input=count_tokens(request.system + "".join(texts)))
