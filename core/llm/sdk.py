"""The route through the Anthropic SDK, to Anthropic or to a compatible server."""

import json
import os
import random
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from email.utils import parsedate_to_datetime
from threading import Event
from typing import TYPE_CHECKING, Any

from ..config import ModelSettings
from ..errors import ModelError
from .prices import Price, Usage, price_of
from .route import Message, Reply, Request, RequestError, Role, StoppedError, ToolCall, excerpt

if TYPE_CHECKING:
    import anthropic
    import httpx2

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
ATTEMPTS = 3
BACKOFF = 0.5
LONGEST_WAIT = 30
"""Seconds. The SDK would obey any `retry-after`, even one of hours, so the retries are ours."""
MAYBE_CHARGED = (504, 524)
"""A gateway gave up waiting while the model was at work."""
HIDDEN_PROMPT = 700
"""Tokens that the service may add to a prompt to explain tools or a schema."""
CACHE = {"type": "ephemeral"}
NO_KEY = "No Anthropic key was found; set ANTHROPIC_API_KEY, or use --distiller command --command claude."


class AnthropicRoute:
    name = "anthropic"

    def __init__(
        self, settings: ModelSettings, *, api_key: str | None = None, http_client: "httpx2.Client | None" = None
    ) -> None:
        self._settings = settings
        self._api_key = api_key
        self._http_client = http_client
        self._client: anthropic.Anthropic | None = None
        self._opening = threading.Lock()
        self._unsupported: set[tuple[str, str]] = set()

    def model(self, role: Role) -> str:
        return self._settings.reader if role == "reader" else self._settings.writer

    def price(self, role: Role) -> Price | None:
        return price_of(self.model(role))

    def input_bound(self, request: Request) -> int:
        # No token is shorter than a byte.
        return len(json.dumps(self._body(request), ensure_ascii=False).encode(errors="replace")) + HIDDEN_PROMPT

    def send(self, request: Request, stop: Event) -> Reply:
        import anthropic

        attempt = 1
        while True:
            body = self._body(request)
            try:
                return _read_response(self._create(body, stop), body["model"])
            except anthropic.APIError as error:
                if self._learn_from(error, body):
                    continue
                delay = _delay(error, attempt)
                if delay is None:
                    raise _explain(error, body["model"]) from error
            if stop.wait(delay):
                raise StoppedError
            attempt += 1

    def _open(self) -> "anthropic.Anthropic":
        import anthropic

        with self._opening:
            if self._client is None:
                key = self._api_key
                if not key and self._settings.base_url and not any(map(os.environ.get, KEY_VARIABLES)):
                    key = "none"  # a local server needs none, and must not be handed the sign-in on disk
                client = anthropic.Anthropic(
                    api_key=key,
                    base_url=self._settings.base_url or None,
                    timeout=anthropic.Timeout(self._settings.timeout, connect=5),
                    max_retries=0,
                    http_client=self._http_client,
                )
                if not (client.api_key or client.auth_token or client.credentials):
                    raise ModelError(NO_KEY)
                self._client = client
            return self._client

    def _create(self, body: dict[str, Any], stop: Event) -> Any:
        """The call runs in a thread that can be left behind, since a blocked socket cannot be interrupted."""
        import anthropic

        outcome: Future[Any] = Future()

        def call() -> None:
            try:
                outcome.set_result(self._open().messages.with_raw_response.create(**body).http_response.content)
            except (anthropic.APIError, ModelError) as error:
                outcome.set_exception(error)
            except Exception as error:  # noqa: BLE001  a bad profile, address or key, in types of several libraries
                problem = f"The Anthropic SDK could not make the request ({excerpt(str(error))})"
                outcome.set_exception(ModelError(f"{problem}; check your key or profile, and `model.base_url`."))

        threading.Thread(target=call, daemon=True).start()
        deadline = time.monotonic() + self._settings.timeout
        while not wait([outcome], timeout=0.05).done:
            if stop.is_set():
                raise StoppedError
            if time.monotonic() > deadline:
                raise _timed_out(body["model"])
        return outcome.result()

    def _body(self, request: Request) -> dict[str, Any]:
        """No sampling settings, prefill, thinking budget or forced tool: current models reject each of them."""
        model = self.model(request.role)
        body: dict[str, Any] = {
            "model": model,
            "max_tokens": request.max_tokens,
            "messages": [{"role": message.role, "content": _content(message)} for message in request.messages],
        }
        if request.system:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": CACHE}]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": dict(tool.schema)}
                for tool in request.tools
            ]
            body["cache_control"] = CACHE  # each step of a tool loop sends all the earlier ones again
        wishes = {
            "effort": request.effort,
            "format": request.schema and {"type": "json_schema", "schema": dict(request.schema)},
        }
        if output := {name: wish for name, wish in wishes.items() if wish and (model, name) not in self._unsupported}:
            body["output_config"] = output
        return body

    def _learn_from(self, error: "anthropic.APIError", body: dict[str, Any]) -> bool:
        """Whether the server turned down an optional setting, which this model will do without from now on."""
        if getattr(error, "status_code", 0) in (400, 422):
            for name, words in (("effort", "effort"), ("format", "format|schema|output_config|structured")):
                if name in body.get("output_config", {}) and re.search(words, error.message, re.IGNORECASE):
                    self._unsupported.add((body["model"], name))
                    return True
        return False


def _content(message: Message) -> list[dict[str, Any]]:
    if message.blocks:
        return [dict(block) for block in message.blocks]
    results = [
        {"type": "tool_result", "tool_use_id": result.call.id, "content": result.text, "is_error": result.failed}
        for result in message.results
    ]
    return results if results and not message.text else [*results, {"type": "text", "text": message.text or "…"}]


def _read_response(content: bytes, model: str) -> Reply:
    """Read from the raw body, which keeps blocks exactly as they came and shows what a foreign server left out."""
    try:
        response = json.loads(content)
        usage = Usage.from_anthropic(response.get("usage") or {})
        _check_ending(response, usage, model)
        blocks = tuple(response["content"])
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = tuple(ToolCall(b["id"], b["name"], dict(b["input"])) for b in blocks if b["type"] == "tool_use")
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise RequestError("The server's reply was malformed (not a message); check `model.base_url`.") from error
    return Reply(Message("assistant", text, calls, blocks=blocks), usage)


def _check_ending(response: dict[str, Any], usage: Usage, model: str) -> None:
    reason = response.get("stop_reason")
    if reason == "refusal":
        category = (response.get("stop_details") or {}).get("category")
        detail = f" ({excerpt(category)})" if category else ""
        raise RequestError(f"{model} refused to answer{detail}; try another model.", "refused", usage)
    if reason in ("max_tokens", "model_context_window_exceeded", "pause_turn"):
        raise RequestError(f"The reply of {model} was cut off; try again, or raise a tight cap.", "cut-off", usage)
    if reason == "schema_enforcement_failed":
        raise RequestError(f"The reply of {model} was malformed (it broke its schema); try again.", "malformed", usage)


def _never_connected(error: "anthropic.APIError") -> bool:
    import httpx2

    return isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol)


def _is_spend_limit(error: "anthropic.APIStatusError") -> bool:
    return (error.error_code or "").endswith("spend_limit_reached")


def _delay(error: "anthropic.APIError", attempt: int) -> float | None:
    """Seconds before another try; None for none. A request that may have been charged is not sent again."""
    import anthropic

    delay: float = BACKOFF * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
    if isinstance(error, anthropic.APIStatusError):
        status, headers = error.status_code, error.response.headers
        usual = status in (408, 409, 429) or status >= 500
        passing = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), usual)
        passing = passing and status not in MAYBE_CHARGED and not _is_spend_limit(error)
        delay = asked if (asked := _wait_asked(headers)) is not None else delay
    else:
        passing = _never_connected(error)
    return delay if passing and attempt < ATTEMPTS and delay <= LONGEST_WAIT else None


def _wait_asked(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, which it may give in milliseconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _timed_out(model: str) -> RequestError:
    return RequestError(f"The request to {model} timed out; try again, or raise `model.timeout`.", "lost")


def _explain(error: "anthropic.APIError", model: str) -> ModelError:
    import anthropic

    host = error.request.url.host or "the server"
    if not isinstance(error, anthropic.APIStatusError):
        if _never_connected(error):
            return ModelError(f"Could not connect to {host}; check the network and `model.base_url`.")
        if isinstance(error, anthropic.APITimeoutError):
            return _timed_out(model)
        return RequestError(f"The connection to {host} broke before the reply came; try again.", "lost")
    status = error.status_code
    said = f"{status}: {excerpt(error.api_message)}" if error.api_message else str(status)
    if _is_spend_limit(error):
        return ModelError(
            f"The account's spend limit at {host} was reached ({said}); raise it, or wait until it resets."
        )
    if status in MAYBE_CHARGED:
        return RequestError(f"{host} timed out at work ({said}), and may charge for it; try again later.", "lost")
    if status in (400, 413, 422):
        return RequestError(f"{host} rejected the request ({said}); check the model and account.", "rejected", Usage())
    sentences = {
        401: f"{host} did not accept the API key (401); check ANTHROPIC_API_KEY.",
        402: f"{host} wants payment ({said}); add credit to the account.",
        403: f"{host} does not let this key use {model} ({said}); choose another with --model.",
        404: f"{host} does not know the model {model} (404); check --model and `model.base_url`.",
        429: f"The rate limit at {host} was reached ({said}); try again later, or lower `model.concurrency`.",
        529: f"{host} is overloaded (529); try again in a few minutes.",
    }
    return ModelError(sentences.get(status, f"{host} failed ({said}); try again later."))
