"""A route is a way to reach a model: the SDK, or a program. These are its requests, replies and errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any, Literal, Protocol

from ..errors import ModelError
from .prices import Price, Usage

Role = Literal["reader", "writer"]
Effort = Literal["low", "medium", "high"]
Fault = Literal["refused", "cut-off", "malformed", "rejected", "timed-out", "lost"]
"""`lost`: no answer came, though the service may have charged for one. Such a request is not made again."""


class RequestError(ModelError):
    """This request failed, and another or a smaller one may succeed. A plain `ModelError` means that none will."""

    def __init__(self, message: str, fault: Fault = "malformed", usage: Usage | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.usage = usage
        """What the failed request used. None if nobody knows, because no answer came."""


class CapError(ModelError):
    """The request was not sent, because it could pass a spending cap."""


class StoppedError(ModelError):
    """The request was given up on the user's word."""

    def __init__(self, message: str = "Stopped before the model answered. Run it again to go on.") -> None:
        super().__init__(message)


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]
    """The JSON schema of its arguments."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()
    blocks: tuple[Mapping[str, Any], ...] = ()
    """The content as the service sent it. Thinking blocks must go back unchanged."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    purpose: str
    """What the spending is recorded under."""
    system: str
    messages: tuple[Message, ...]
    role: Role = "writer"
    max_tokens: int = 8000
    """Thinking counts against it."""
    effort: Effort | None = None
    schema: Mapping[str, Any] | None = None
    """Only some routes enforce it, so the prompt must describe the reply too."""
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    usage: Usage


class Route(Protocol):
    @property
    def name(self) -> str: ...

    def model(self, role: Role) -> str: ...

    def price(self, role: Role) -> Price | None: ...

    def input_bound(self, request: Request) -> int:
        """The most input tokens that this request can be charged for."""
        ...

    def send(self, request: Request, stop: Event) -> Reply:
        """Safe to call from several threads. Raises `ModelError`, and `StoppedError` soon after `stop` is set."""
        ...


def excerpt(text: str, limit: int = 200) -> str:
    """Someone else's message, fit to stand inside one sentence of ours."""
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= limit else line[:limit] + "…"
