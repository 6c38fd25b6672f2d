"""All commands, as one Typer app. Each module holds a group, and imports what is slow only when one runs."""

from . import doctor, govern, launch, learn, queue, recall, rules, scan, turns, writing

app = launch.commands
for group in (turns, scan, queue, rules, writing, govern, doctor, recall, learn):
    app.add_typer(group.commands)
