"""Which routes to a model exist on this machine, found without importing the SDK or running a program."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from ..config import Config, DistillerName
from ..errors import ConfigError, ModelError
from .command import CommandRoute, preset_for, split_command
from .presets import PRESETS
from .route import Route
from .sdk import KEY_VARIABLES, AnthropicRoute

SIGN_IN_VARIABLES = (*KEY_VARIABLES, "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")
OWN_COMMAND = "It is run as it is: its own tools and logs are not stopped."


@dataclass(frozen=True, slots=True)
class Offer:
    """A route that looks usable. Whether its key or sign-in works shows only at the first request."""

    distiller: DistillerName
    label: str
    """Where turns would go, in words that follow "Send to"."""
    command: str = ""

    @property
    def caveats(self) -> tuple[str, ...]:
        """What we cannot stop this route from doing, in sentences to show before the user agrees."""
        if self.distiller != "command":
            return ()
        return preset.caveats if (preset := preset_for(self.command)) else (OWN_COMMAND,)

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


def overhead_of(config: Config) -> int:
    """The tokens that the configured route adds to each request."""
    preset = preset_for(config.model.command) if config.distiller == "command" and config.model.command else None
    return preset.overhead() if preset else 0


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
