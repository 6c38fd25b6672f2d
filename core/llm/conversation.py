"""Several exchanges with a model that may ask for tools."""

from collections.abc import Callable, Sequence

from ..errors import InputError, NotFoundError
from .client import Client
from .route import Message, Request, RequestError, Role, Tool, ToolCall, ToolResult

Handler = Callable[[ToolCall], str]
"""Carries out a call. The model is told the message of an `InputError` or a `NotFoundError`, and may try again."""


class Conversation:
    """The history only grows, and the system prompt and tools stay fixed: current models refuse an edited past."""

    def __init__(
        self, client: Client, system: str, tools: Sequence[Tool] = (), *, role: Role = "writer", max_tokens: int = 8000
    ) -> None:
        self._client = client
        self._system = system
        self._tools = tuple(tools)
        self._role = role
        self._max_tokens = max_tokens
        self._owed: tuple[ToolResult, ...] = ()
        self.messages: tuple[Message, ...] = ()

    def say(
        self,
        text: str,
        *,
        purpose: str,
        handle: Handler | None = None,
        steps: int = 12,
        until: Callable[[Sequence[ToolResult]], bool] | None = None,
    ) -> str:
        """Say something, carry out the tools that the model asks for, and return its answer.

        `steps` bounds the requests. After a `ModelError` the conversation can go on with another `say`.
        If `until` holds for the results of one reply, the request that would only hand them back is saved.
        """
        for _ in range(steps):
            messages = (*self.messages, Message("user", text, results=self._owed))
            request = Request(
                purpose=purpose,
                system=self._system,
                messages=messages,
                role=self._role,
                max_tokens=self._max_tokens,
                tools=self._tools,
            )
            answer = self._client.send(request).message
            results = tuple(self._carry_out(call, handle) for call in answer.calls)
            self.messages, self._owed, text = (*messages, answer), results, ""
            if not answer.calls or (until and until(results)):
                return answer.text
        raise RequestError(f"The model asked for tools {steps} times without answering; try a stronger model.")

    def _carry_out(self, call: ToolCall, handle: Handler | None) -> ToolResult:
        if handle is None or all(tool.name != call.name for tool in self._tools):
            return ToolResult(call, f"The tool `{call.name}` is not available.", failed=True)
        try:
            return ToolResult(call, handle(call))
        except (InputError, NotFoundError) as error:
            return ToolResult(call, str(error), failed=True)
