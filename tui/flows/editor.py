"""Rewriting a text in the user's own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from textual.app import SuspendNotSupported

from saidonce.core.errors import ConfigError

from ..shell.app import Shell
from ..signals import ENDING, answering


def editor_command() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


def edit_outside(shell: Shell, text: str) -> str:
    """Hand the terminal to the editor, and return what it saved."""
    with tempfile.TemporaryDirectory(prefix="saidonce-") as folder:
        file = Path(folder, "rule.md")
        file.write_text(f"{text}\n", "utf-8", "replace")
        try:
            # Textual resumes only after a block that raised nothing, so the failure is raised outside it.
            with nullcontext() if shell.is_headless else shell.suspend():
                failure = _run(file)
        except SuspendNotSupported:
            failure = "This terminal cannot be handed to an editor."
        if not failure and not file.is_file():
            failure = "The editor left no file."
        if failure:
            raise ConfigError(f"{failure} The wording is as it was.")
        return file.read_text("utf-8-sig", "replace")


def _run(file: Path) -> str:
    command = editor_command()
    try:
        # Ctrl-C is the editor's. The app cannot answer while it waits here, so a signal to end unwinds it.
        with answering(("SIGINT",), lambda _: None), answering(ENDING, sys.exit):
            code = subprocess.call([*shlex.split(command), str(file)])
    except (OSError, ValueError) as error:
        return f"Cannot run `{command}`: {getattr(error, 'strerror', error)}. Set $VISUAL or $EDITOR to an editor."
    return f"`{command}` {'was interrupted' if code < 0 else f'ended with code {code}'}." if code else ""
