"""Connect saidonce to an agent."""

from pathlib import Path
from typing import Annotated

import typer

from .output import Yes, confirm, print_edits, say, warn

commands = typer.Typer()

AgentName = Annotated[str, typer.Argument(metavar="AGENT", help="claude-code, codex or gemini.")]


@commands.command()
def connect(agent: AgentName, yes: Yes = False) -> None:
    """Add saidonce's hook, MCP server and "remember" command to an agent's user settings."""
    _change_settings(agent, yes, connecting=True)


@commands.command()
def disconnect(agent: AgentName, yes: Yes = False) -> None:
    """Take saidonce out of an agent's user settings."""
    _change_settings(agent, yes, connecting=False)


@commands.command()
def hook(
    agent: AgentName,
    state: Annotated[Path | None, typer.Option(help="The state folder, whatever the environment says.")] = None,
    config: Annotated[Path | None, typer.Option(help="The config file, likewise.")] = None,
) -> None:
    """Answer a connected agent's event, which comes as JSON on stdin. It always exits 0."""
    from saidonce.core.connect.hook import run  # the installed command goes there directly, without Typer

    run([agent, "--state", str(state or ""), "--config", str(config or "")])


def _change_settings(name: str, yes: bool, *, connecting: bool) -> None:
    from saidonce.core.config import Places
    from saidonce.core.connect.connecting import apply, plan
    from saidonce.core.text.redact import redact

    places = Places.from_environment()
    planned = plan(places, name, connecting=connecting)
    title, how = planned.agent.title, planned.agent.connection
    print_edits(planned.edits, places, redact)  # lines near ours may hold other servers' keys
    for note in planned.notes:
        warn(note)
    if planned.edits and not confirm("Write these changes?", yes):
        warn("Nothing was changed.")
        return
    apply(places, planned)
    if not connecting:
        say(f"{title} is disconnected." if planned.edits else f"{title} was not connected.")
    elif how:
        say(f"{title} is connected, from its next session on." if planned.edits else f"{title} is connected already.")
        say(f"In it, `{how.command} TEXT` queues a proposal. `saidonce doctor` shows when the hook last ran.")
        say(how.trust, bold=True)
        for note in how.notes:
            say(note)
