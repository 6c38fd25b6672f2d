"""Cursor."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..config import Config, Places
from ..markdown import front_matter
from .base import Agent
from .instructions import Cap, Instructions, PlannedFile, RuleFolder


class CursorInstructions(Instructions):
    """It keeps a user's rules in its settings, so only a project has files."""

    folder = ".cursor"
    names = (".cursor/rules/project.mdc",)
    rule_folder = RuleFolder(".cursor/rules", ".mdc", "cursor")

    def is_written_for(self, places: Places, file: Path) -> bool:
        return file.suffix == ".mdc"

    def caps(self, file: Path) -> Sequence[Cap]:
        return (Cap(lines=500),) if file.suffix == ".mdc" else ()

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        personal = [rule for rule in planned.rules if rule.scope == "user"]
        if planned.form == "cursor":
            if not planned.globs and front_matter.values(planned.text, "alwaysApply") != ["true"]:
                yield "Cursor loads this file only on request: it has no globs, and alwaysApply is not true."
            if personal:
                yield "Cursor keeps user rules in its settings, so there this holds for one project only."
        elif any("cursor" in rule.agents and all(each.form != "cursor" for each in rule.targets) for rule in personal):
            yield "Cursor keeps personal rules in its settings, so add this there by hand."


AGENT = Agent(
    name="cursor",
    title="Cursor",
    home=lambda places: places.home / ".cursor",
    instructions=CursorInstructions(),
)
