"""Questions about a memory file, put to every agent in the registry."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ..agents import NAMES
from ..agents.base import Agent
from ..agents.registry import AGENTS
from ..config import Config, Places
from ..markdown_files import NOT_FOR_RULES, exists, identity, imported_files, resolved
from ..model import Form, Target

INSTRUCTIONS = {name: agent.instructions for name, agent in AGENTS.items()}
NOTES = ".agents/notes"
AGENT_FOLDERS = frozenset({".agents", *(each.folder for each in INSTRUCTIONS.values())}) - {""}
"""The folders in a project that belong to agents."""


def form_of(places: Places, file: Path) -> Form:
    """The form of a file of items, by its name and place."""
    forms = (each.form_of(places, file) for each in reversed(INSTRUCTIONS.values()))
    return next(filter(None, forms), "list")


def folder_for(config: Config, form: Form, root: Path | None) -> Path | None:
    """Where files that are one rule are kept, in a project or, for None, in all. No agent looks for notes."""
    if form == "note":
        return (root or config.places.home) / NOTES
    return next(filter(None, (each.folder_for(config, form, root) for each in INSTRUCTIONS.values())), None)


def readers_of(places: Places, file: Path) -> set[str]:
    """The agents for which a file is written. The same line in the files of two agents is a copy that each needs."""
    return {name for name, each in INSTRUCTIONS.items() if each.is_written_for(places, file)} or {NAMES[0]}


def working_folder(file: Path) -> Path:
    """The folder for which an instruction file speaks."""
    return next((each.parent for each in file.parents[:2] if each.name in AGENT_FOLDERS), file.parent)


def imports_of(places: Places, file: Path, *, surely: bool = True) -> list[Path]:
    """The files that come with this one, if an agent follows its `@path` lines."""
    follows = any(file.name in each.importing_names for each in INSTRUCTIONS.values())
    return imported_files(places, file, surely=surely) if follows else []


def imports_with_rules(places: Places, file: Path) -> list[Path]:
    """The files in its own folder or below that a file imports, and that do not import it in turn."""
    near = (each for each in imports_of(places, file) if each.is_relative_to(working_folder(file)))
    return [
        each for each in near if each.name.lower() not in NOT_FOR_RULES and file not in imported_files(places, each)
    ]


def reads(config: Config, agent: str, targets: Iterable[Target]) -> bool:
    """Whether the agent, working where these files speak, loads one of them once they are written."""
    each, places = INSTRUCTIONS[agent], config.places
    files = {resolved(target.file): target.form for target in targets}
    for file, form in files.items():
        if form != "list":
            if each.folder_for(config, form, working_folder(file)):
                return True
        elif identity(file) in map(identity, each.loaded(places, _start_for(places, file), files)):
            return True
    return False


def _start_for(places: Places, file: Path) -> Path | None:
    """The folder in which an agent would start in order to load a file. None for one of the user's own."""
    homes = (resolved(agent.home(places)) for agent in AGENTS.values())
    return None if any(map(file.is_relative_to, homes)) else working_folder(file)


def hidden_by(config: Config, file: Path, coming: Collection[Path]) -> dict[str, list[Path]]:
    """For each agent, the files, present or `coming`, that it would stop loading if this one were created.

    An agent that is not in use here counts only if the new file can import them, which costs nothing.
    """
    places = config.places

    def counts(agent: Agent) -> bool:
        folders = (agent.home(places), *agent.log_roots(places))
        return (
            file.name in agent.instructions.importing_names or agent.name in config.agents or any(map(exists, folders))
        )

    hidden = {
        name: agent.instructions.hidden_by(places, file, coming) for name, agent in AGENTS.items() if counts(agent)
    }
    return {name: files for name, files in hidden.items() if files}
