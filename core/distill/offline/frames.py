"""The broad wording and the habit for an order that belongs to no theme, from the shape of the order."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from ...meaning import stance, terms
from ...meaning.words import words
from ...model import Wordings
from .grammar import continuing, sentence

_TOOLS = "Find out which tools a project uses, from its lockfiles and configuration, before running any."
_STYLE = "Match the style of the surrounding code and of the project's formatter."
_JOBS = (
    ("pnpm npm yarn bun", "every JavaScript package and script command, in docs and CI too", "Tools", _TOOLS),
    ("uv pip poetry pipenv conda", "every Python package and environment command, in docs and CI too", "Tools", _TOOLS),
    ("pytest unittest", "writing and running all Python tests", "Testing", _TOOLS),
    ("vitest jest mocha", "writing and running all JavaScript tests", "Testing", _TOOLS),
    ("ruff black flake8 pylint", "checking and formatting all Python code", "Tools", _TOOLS),
    ("biome eslint prettier", "checking and formatting all JavaScript code", "Tools", _TOOLS),
    ("docker podman", "every container command", "Tools", _TOOLS),
    ("rg ripgrep grep", "every search through files", "Tools", _TOOLS),
    ("tabs spaces", "indentation in every file", "Code style", _STYLE),
)
_ABOUT_TOOLS = "prefer install add run dependencies manager project repo indent indenting"


def tool_choice(order: str) -> tuple[Wordings, str] | None:
    """Wordings and a section, if about all that the order does is to pick a well-known tool for its job."""
    wanted = stance(order).wanted
    for tools, job, section, habit in _JOBS:
        chosen = {word for word in words(order) if word in tools.split() and wanted.issuperset(terms(word))}
        if len(chosen) == 1 and len(set(terms(order)) - set(terms(f"{tools} {job} {_ABOUT_TOOLS}"))) <= 1:
            return Wordings(order, f"Use {chosen.pop()} for {job}.", habit), section
    return None


def broadened(rule: str) -> str:
    """The rule for more cases than those in which it was given."""
    return _framed("broad", rule)


def habit_behind(rule: str) -> str:
    """The way of working that would have made the rule needless."""
    return _framed("habit", rule)


def _framed(kind: Literal["broad", "habit"], rule: str) -> str:
    text = continuing(rule).removesuffix(".")
    made = (sentence(found.expand(frame)) for shape, frame in _frames()[kind] if (found := shape.fullmatch(text)))
    return next(wording for wording in made if wording != rule)


@cache
def _frames() -> dict[str, list[tuple[re.Pattern[str], str]]]:
    table = tomllib.loads(files(__package__).joinpath("frames.toml").read_text("utf-8"))
    parts = table.pop("parts")

    def compiled(shape: str) -> re.Pattern[str]:
        return re.compile(re.sub("|".join(parts), lambda part: parts[part[0]], shape), re.DOTALL)

    return {kind: [(compiled(each["shape"]), each["frame"]) for each in frames] for kind, frames in table.items()}
