"""Serve approved memory to agents."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from .options import working_project
from .output import Json, opened, print_json, say, warn

commands = typer.Typer()

Folder = Annotated[
    Path | None,
    typer.Option("--project", exists=True, file_okay=False, help="A folder of the project. Default: the working one."),
]


@commands.command()
def recall(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A task, a question or a few words.")],
    limit: Annotated[int, typer.Option(min=1, help="The most rules to give.")] = 5,
    budget: Annotated[int, typer.Option(min=1, help="The most tokens to give.")] = 1_000,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Find the approved rules that fit a query."""
    from saidonce.core.recall import Recall
    from saidonce.core.recall.virtual_files import served

    with opened() as review:
        hits = Recall(review, _project(folder)).search(query, limit, budget)
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        say(f"{hit.id}  {hit.score:.2f}  {served(hit)}")
    if not hits:
        warn("No approved rule fits.")


@commands.command()
def mcp(folder: Folder = None) -> None:
    """Serve approved memory to an agent, as an MCP server on stdio."""
    from saidonce.core.recall import Recall
    from saidonce.core.recall.mcp_server import build_server

    # The server cannot unwind while it waits for its client, and the store is safe against a sudden end.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and callable(signal.getsignal(getattr(signal, name))):
            signal.signal(getattr(signal, name), signal.SIG_DFL)

    def open_recall() -> Recall:
        with opened() as review:
            return Recall(review, _project(folder or os.environ.get("CLAUDE_PROJECT_DIR")), agent="mcp")

    try:
        build_server(open_recall).run()
    except* BrokenPipeError:
        pass  # the client has gone


def _project(folder: Path | str | None) -> str:
    from saidonce.core.projects import project_of

    return project_of(str(Path(folder).absolute())) if folder else working_project()
