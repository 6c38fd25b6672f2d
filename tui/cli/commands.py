"""All commands, as one Typer app. Each module holds a group, and imports what is slow only when one runs."""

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
