"""The looks of the app. Each TOML file gives the colours that `app.tcss` uses, and the inks that text is drawn in."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from textual.style import Style
from textual.theme import Theme

NAMES = ("dark", "light", "terminal", "high-contrast")
STYLESHEET = Path(__file__).with_name("app.tcss")


@dataclass(frozen=True)
class Look:
    theme: Theme
    inks: dict[str, Style]
    """Text styles by role, such as `quiet` or `added-word`. Every look has the same roles."""

    def ink(self, role: str | Style) -> Style:
        return self.inks[role] if isinstance(role, str) else role


@cache
def load(name: str) -> Look:
    settings = tomllib.loads(STYLESHEET.with_name(f"{name}.toml").read_text("utf-8"))
    theme = Theme(name=name, variables=settings["variables"], **settings["theme"])
    return Look(theme, {role: Style.parse(style) for role, style in settings["inks"].items()})
