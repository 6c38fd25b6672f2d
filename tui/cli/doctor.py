"""Report on the set-up."""

from typing import TYPE_CHECKING

import typer

from .output import Json, print_json, say

if TYPE_CHECKING:
    from saidonce.core.config import Places
    from saidonce.core.doctor import Checkup

commands = typer.Typer()


@commands.command()
def doctor(as_json: Json = False) -> None:
    """Check the set-up: logs, what is skipped, state, model routes and connected agents."""
    from saidonce.core.config import load_config
    from saidonce.core.doctor import examine

    from .scan_report import progress_line

    config = load_config()
    with progress_line() as progress:
        checkup = examine(config, progress)
    if as_json:
        print_json(checkup)
        return
    _section("Logs", _logs(checkup, config.places))
    _section("Skipped", list(checkup.skipped) or ["Nothing."])
    _section("State", _state(checkup, config.places))
    _section("Models", _models(checkup))
    _section("Connections", _connections(checkup))
    if checkup.faults:
        _section("To mend", list(checkup.faults), colour="red")


def _section(title: str, lines: list[str], colour: str | None = None) -> None:
    say(title, bold=True)
    for line in lines:
        say(f"  {line}", colour=colour)


def _logs(checkup: "Checkup", places: "Places") -> list[str]:
    from saidonce.core.labels import count

    lines = []
    for found in checkup.places:
        held = f"{count(found.logs, 'file')}, {count(found.turns, 'turn')}" if found.exists else "not there"
        latest = f", the latest on {found.latest[:10]}" if found.latest else ""
        lines.append(f"{found.agent or 'folders':<12} {places.shorten(found.path)}: {held}{latest}")
    return lines


def _state(checkup: "Checkup", places: "Places") -> list[str]:
    from saidonce.core.labels import count

    store = f"{'store':<12} {places.shorten(checkup.state)}"
    if stored := checkup.stored:
        held = count(stored.sessions, "session"), count(stored.turns, "turn"), count(stored.proposals, "proposal")
        store += f": {checkup.state_bytes / 1e6:.1f} MB, {', '.join(held)}"
    absent = "" if checkup.config_exists else ": not there, so the defaults hold"
    config = f"{'config':<12} {places.shorten(checkup.config_file)}{absent}"
    return [store, config, *filter(None, [checkup.setback])]


def _models(checkup: "Checkup") -> list[str]:
    from .scan_report import describe_routes

    if checkup.route:
        others = [each for each in checkup.routes if each != checkup.route]
        return [f"Turns are sent to {checkup.route.label}.", *(describe_routes(others) if others else ())]
    offline = checkup.distiller == "offline"
    sent = "nothing is" if offline else "turns are"
    return [f"The distiller is `{checkup.distiller}`, so {sent} sent to a model.", *describe_routes(checkup.routes)]


def _connections(checkup: "Checkup") -> list[str]:
    from saidonce.core import clock

    def when(time: str) -> str:
        return f"{clock.parse(time).astimezone():%Y-%m-%d %H:%M}"

    lines = []
    for each in checkup.connections:
        if each.hook:
            ran = f"last ran at {when(each.last_ran)}" if each.last_ran else "has not run yet"
            lines.append(f"{each.agent:<12} hook{' and MCP server' * each.server}; the hook {ran}")
        else:
            state = "MCP server only" if each.server else "not connected"
            lines.append(f"{each.agent:<12} {state}: `saidonce connect {each.agent}`")
        if each.hook and each.failure:
            lines.append(f"{'':<12} At {when(each.last_failed)} it let a call pass unchecked. {each.failure}")
    return lines
