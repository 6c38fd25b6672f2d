"""The flags that say where a rule goes, and the project that a command is run in."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saidonce.core.agents import NAMES
from saidonce.core.errors import InputError
from saidonce.core.model import Kind

if TYPE_CHECKING:
    from saidonce.core.config import Config
    from saidonce.core.review import Draft

ScopeFlag = Annotated[str | None, typer.Option("--scope", help="`user`, `project` or `path:GLOB`.")]
KindFlag = Annotated[Kind | None, typer.Option("--kind", help="The sort of memory to write.")]
FileFlag = Annotated[Path | None, typer.Option("--file", help="Write to this file.", readable=False)]
SectionFlag = Annotated[str | None, typer.Option("--section", help="Write under this heading.")]
AgentFlag = Annotated[
    list[str] | None,
    typer.Option("--agent", help=f"Write for {', '.join(NAMES[:-1])} or {NAMES[-1]}. Repeat it for several."),
]


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise InputError("The working folder no longer exists. Change to another, and try again.") from error


def working_project() -> str:
    from saidonce.core.projects import project_of

    return project_of(str(current_folder()))


def working_checkout() -> str:
    """The project whose files are at hand: in a worktree, that worktree."""
    from saidonce.core.projects import checkout_of

    return checkout_of(current_folder())


def placed(
    config: "Config",
    draft: "Draft",
    scope: str | None,
    kind: Kind | None,
    file: Path | None,
    section: str | None,
    agents: list[str] | None,
) -> "Draft":
    """The draft with the given flags laid over it."""
    from saidonce.core.review.drafts import in_file

    draft = replace(draft, project=draft.project or working_project())
    if scope:
        draft = replace(draft, folder="")
    if agents:
        draft = replace(draft, needed_by=())
    if file:
        draft = in_file(config, draft, file)
    named = tuple(name.strip() for agent in agents or () for name in agent.split(","))
    given: dict[str, Any] = {"scope": scope, "kind": kind, "section": section, "agents": named or None}
    return replace(draft, **{name: value for name, value in given.items() if value is not None})
