"""A route behind a meter: the one way in which the rest of the program asks a model."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import TypeVar
from urllib.parse import urlsplit

from ..config import Config, DistillerName
from ..errors import ConfigError, ModelError
from ..store import Store
from .command import PRESETS, CommandRoute, split_command
from .meter import Meter
from .prices import Usage, count_tokens
from .replies import parse_reply, schema_of
from .route import Effort, Message, Reply, Request, RequestError, Role, Route, StoppedError
from .sdk import KEY_VARIABLES, AnthropicRoute

# Which routes exist here, found without importing the SDK or running a program.

SIGN_IN_VARIABLES = (*KEY_VARIABLES, "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")


@dataclass(frozen=True, slots=True)
class Offer:
    """A route that looks usable. Whether its key or sign-in works shows only at the first request."""

    distiller: DistillerName
    label: str
    """Where turns would go, in words that follow "Send to"."""
    command: str = ""

    def applied_to(self, config: Config) -> Config:
        """The config once the user has agreed to this route."""
        model = replace(config.model, command=self.command or config.model.command)
        return replace(config, distiller=self.distiller, model=model)


def available_routes(config: Config, env: Mapping[str, str] = os.environ) -> list[Offer]:
    """The routes to offer, with a command of the user's own first."""
    offers = []
    if _signed_in(config, env) or config.model.base_url:
        server = config.model.base_url or env.get("ANTHROPIC_BASE_URL", "")
        offers.append(Offer("anthropic", f"the server at {_host(server)}" if server else "the Anthropic API"))
    offers += [Offer("command", f"your `{name}` command", name) for name in PRESETS if _installed(name, env)]
    own = config.model.command.strip()
    if own and _installed(own, env):
        offers = [Offer("command", f"your `{own}` command", own), *(each for each in offers if each.command != own)]
    return offers


def open_route(config: Config) -> Route:
    """The route that the config names. Nothing is sent, run or checked until the first request."""
    if config.distiller == "anthropic":
        return AnthropicRoute(config.model)
    if config.distiller == "command":
        return CommandRoute(config.model)
    raise ModelError("No model has been chosen; pass --distiller anthropic, or --distiller command with --command.")


def _signed_in(config: Config, env: Mapping[str, str]) -> bool:
    default = Path(env["APPDATA"], "Anthropic") if env.get("APPDATA") else config.places.home / ".config/anthropic"
    folder = Path(env.get("ANTHROPIC_CONFIG_DIR") or default)
    profiles = (folder / "active_config", folder / "configs/default.json")
    # Unlike Path.is_file, this is false in a folder that may not be read.
    return any(env.get(name) for name in SIGN_IN_VARIABLES) or any(os.access(path, os.R_OK) for path in profiles)


def _installed(command: str, env: Mapping[str, str]) -> bool:
    try:
        return shutil.which(split_command(command)[0], path=env.get("PATH", "")) is not None
    except ConfigError:
        return False


def _host(url: str) -> str:
    """Without the password that an address may hold."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2] or url
    except ValueError:
        return url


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
