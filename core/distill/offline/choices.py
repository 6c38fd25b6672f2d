"""Orders that pick one tool for a job. Knowing the job gives their broad wording."""

from dataclasses import dataclass

from ...meaning import stance, terms
from ...meaning.words import words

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


@dataclass(frozen=True, slots=True)
class Choosing:
    chosen: str
    job: str
    section: str
    habit: str


def choosing_in(order: str) -> Choosing | None:
    """The choice that an order makes, if that is about all that it does."""
    wanted = stance(order).wanted
    for tools, job, section, habit in _JOBS:
        chosen = [word for word in words(order) if word in tools.split() and wanted.issuperset(terms(word))]
        others = set(terms(order)) - set(terms(f"{tools} {job} prefer install run dependencies project repo indent"))
        if len(set(chosen)) == 1 and len(others) <= 1:
            return Choosing(chosen[0], job, section, habit)
    return None
