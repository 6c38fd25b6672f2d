"""GitHub Copilot CLI."""

from collections.abc import Iterator
from pathlib import Path

from ..config import Config, Places
from ..markdown import front_matter
from .base import Agent
from .instructions import Instructions, PlannedFile, RuleFolder


class CopilotInstructions(Instructions):
    """It reads its files under .github."""

    folder = ".github"
    names = (".github/copilot-instructions.md",)
    rule_folder = RuleFolder(".github/instructions", ".instructions.md", "copilot-path")

    def is_written_for(self, places: Places, file: Path) -> bool:
        return ".github" in file.parts

    def warnings(self, config: Config, planned: PlannedFile) -> Iterator[str]:
        personal = [rule for rule in planned.rules if rule.scope == "user"]
        if planned.form == "copilot-path" and not front_matter.values(planned.text, "applyTo"):
            yield "Copilot does not load this file by itself: it has no applyTo."
        if personal and planned.path.name == "copilot-instructions.md":
            yield "Copilot keeps personal instructions in its settings, so there this holds for one project only."
        for rule in personal:
            if "copilot" in rule.agents and not any(".github" in Path(each.file).parts for each in rule.targets):
                yield "Copilot keeps personal rules in its settings, so add this there by hand."


AGENT = Agent(
    name="copilot",
    title="Copilot",
    home=lambda places: places.home / ".copilot",
    instructions=CopilotInstructions(),
)
