"""The tables that the docs take from the code. `make docs` writes them, and a test notices when they are stale."""

import ast
import inspect
import json
import re
from dataclasses import MISSING, fields, is_dataclass
from itertools import pairwise
from pathlib import Path

import typer

from saidonce.core.config import Config
from saidonce.tui.actions import FIXED, GROUPS, Keymap
from saidonce.tui.cli.commands import app

DOCS = Path(__file__).parents[2] / "docs"
BEGIN, END = "<!-- BEGIN {} (make docs) -->\n", "\n<!-- END {} -->"
EXPLAINED_ABOVE = {"--json", "--yes"}


def commands():
    return typer.main.get_command(app).commands


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def _command_entry(name, command, explained_under):
    """A command and its arguments. One that an earlier command has explained in the same words refers to that."""
    usage, own, borrowed = [name], [], {}
    for parameter in (each for each in command.params if not each.hidden):
        form = parameter.get_help_record(typer.Context(command))[0]
        form = re.sub(r"<(str|path|directory|int|int range)>", lambda kind: kind[1].split()[0].upper(), form)
        is_flag = parameter.param_type_name == "option"
        short = max(parameter.opts, key=len) if is_flag else form
        if short in EXPLAINED_ABOVE:
            usage.append(f"[{short}]")
            continue
        if not is_flag:
            usage.append(form)
        first = explained_under.get((form, parameter.help))
        if first is None:
            explained_under[form, parameter.help] = name
            own.append(f"- `{form}`: {parameter.help}")
        elif first != name:
            borrowed.setdefault(first, []).append(f"`{short}`")
    references = [
        f"- {', '.join(dict.fromkeys(names))}: as for [{first}](#{first})" for first, names in borrowed.items()
    ]
    summary = (f"`{' '.join(usage)}`: " if usage[1:] else "") + " ".join(command.help.split())
    return "\n\n".join(filter(None, [f"### {name}", summary, "\n".join(own + references)]))


def command_list():
    explained_under = {}
    return "\n\n".join(_command_entry(name, command, explained_under) for name, command in commands().items())


def key_tables():
    keymap, lines = Keymap({}), []
    for group, actions in GROUPS.items():
        lines += [f"## {group}", "", "| Key | Does | Name |", "|---|---|---|"]
        for action in actions:
            keys = " ".join(f"`{key}`" for key in keymap.keys(action.name)) or "palette"
            name = "fixed" if action.name in FIXED else f"`{action.name}`"
            lines.append(f"| {keys} | {action.help.replace('$', '&#36;')} | {name} |")
        lines.append("")
    return "\n".join(lines)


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
    "commands": ("commands.md", command_list),
    "settings": ("config.md", settings_table),
    "keys": ("keys.md", key_tables),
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
