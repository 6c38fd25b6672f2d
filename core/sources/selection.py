"""Choosing turns by time, project and agent."""

import re
from dataclasses import dataclass
from datetime import datetime

from .. import clock
from ..agents.registry import AGENTS
from ..errors import ConfigError
from ..model import PULL_REQUESTS, Turn
from .formats import FORMATS

SOURCES = (*dict.fromkeys(reader.agent for reader in FORMATS.values()), "critiques", PULL_REQUESTS)
"""What `--source` may name."""
_ALIASES = {alias: agent.name for agent in AGENTS.values() for alias in agent.aliases}


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which turns are wanted. An empty field lets all pass."""

    since: str = ""
    project: str = ""
    """Part of the project's path, in any case."""
    source: str = ""

    @classmethod
    def parse(cls, since: str | None = None, project: str | None = None, source: str | None = None) -> "Selection":
        """From the values of `--since`, `--project` and `--source`."""
        name = (source or "").lower()
        name = _ALIASES.get(name, name)
        if name not in ("", *SOURCES):
            raise ConfigError(f"There is no source called `{source}`. Use {', '.join(SOURCES[:-1])} or {SOURCES[-1]}.")
        return cls(since=_parse_since(since or "all"), project=project or "", source=name)

    def admits(self, turn: Turn) -> bool:
        """A turn with no time cannot be shown to be old, so it passes."""
        if turn.time and turn.time < self.since:
            return False
        if self.source and self.source != turn.agent:
            return False
        return self.project.casefold() in turn.project.casefold()


def _parse_since(value: str) -> str:
    """The time meant by a date, or by `7d` or `2w`; "" for `all`."""
    value = value.strip()
    try:
        if span := re.fullmatch(r"(\d+)([dw])", value):
            return clock.days_ago(int(span[1]) * (7 if span[2] == "w" else 1))
        return "" if value.lower() == "all" else clock.stamp(datetime.fromisoformat(value))
    except (ValueError, OverflowError) as error:
        raise ConfigError(f"`{value}` is not a date. Write one like 2026-03-01, a span like 7d, or `all`.") from error
