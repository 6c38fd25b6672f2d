"""The tables that the docs take from the code. `make docs` writes them, and a test notices when they are stale."""

import ast
import inspect
import json
from dataclasses import MISSING, fields, is_dataclass
from itertools import pairwise
from pathlib import Path

import typer

from saidonce.core.config import Config
from saidonce.tui.actions import key_table
from saidonce.tui.cli.commands import app

DOCS = Path(__file__).parents[2] / "docs"
BEGIN, END = "<!-- BEGIN {} (make docs) -->\n", "\n<!-- END {} -->"


def commands():
    return typer.main.get_command(app).commands


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def _row(command, parameter):
    name, _ = parameter.get_help_record(typer.Context(command))
    return f"| `{_cell(name)}` | {_cell(parameter.help or '')} |"


def command_tables():
    sections = []
    for name, command in commands().items():
        rows = [_row(command, each) for each in command.params if not each.hidden]
        table = ["", "| Argument | Meaning |", "|---|---|", *rows] if rows else []
        sections.append("\n".join([f"### {name}", "", inspect.cleandoc(command.help), *table]))
    return "\n\n".join(sections)


def _settings(shape, prefix=""):
    body = ast.parse(inspect.getsource(shape)).body[0].body
    meanings = {
        field.target.id: note.value.value
        for field, note in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr)
    }
    for field in fields(shape):
        if field.name in meanings:
            default = field.default_factory() if field.default is MISSING else field.default
            shown = "none" if default in (None, "", (), {}) else f"`{json.dumps(default)}`"
            yield f"| `{prefix}{field.name}` | {shown} | {_cell(meanings[field.name])} |"
        elif is_dataclass(field.default_factory):
            yield from _settings(field.type, f"{field.name}.")


def settings_table():
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *_settings(Config)])


TABLES = {
    "commands": ("commands.md", command_tables),
    "settings": ("config.md", settings_table),
    "keys": ("keys.md", key_table),
}


def fresh(name):
    """A page, and what it should hold."""
    page, table = TABLES[name]
    before, rest = (DOCS / page).read_text("utf-8").split(BEGIN.format(name))
    after = rest.split(END.format(name))[1]
    return DOCS / page, before + BEGIN.format(name) + table() + END.format(name) + after


if __name__ == "__main__":
    for name in TABLES:
        page, text = fresh(name)
        page.write_text(text, "utf-8")
