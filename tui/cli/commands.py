"""All commands, as one Typer app. Each module holds a group, and imports what is slow only when one runs."""

from copy import copy

import typer

from . import (
    audit,
    checks,
    connect,
    curation,
    doctor,
    launch,
    learn,
    queue,
    recall,
    reports,
    rules,
    scan,
    sections,
    sharing,
    turns,
    writing,
)

app = launch.commands
for group in (
    turns,
    scan,
    queue,
    rules,
    sections,
    checks,
    curation,
    writing,
    sharing,
    reports,
    audit,
    doctor,
    connect,
    recall,
    learn,
):
    app.add_typer(group.commands)


def app_for(arguments: list[str]) -> typer.Typer:
    """The app with only the group of the command that is named, if one is: to build them all takes 30 ms."""
    for added in app.registered_groups:
        for command in added.typer_instance.registered_commands if added.typer_instance else ():
            name = command.name or getattr(command.callback, "__name__", "").replace("_", "-")
            if arguments[:1] == [name]:
                narrowed = copy(app)
                narrowed.registered_groups = [added]
                return narrowed
    return app
