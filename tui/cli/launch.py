"""Open the app, on the user's history or on the samples."""

import typer

commands = typer.Typer(help="Correct your coding agent once.", pretty_exceptions_enable=False, rich_markup_mode=None)


@commands.callback()
def saidonce() -> None:
    """Correct your coding agent once."""
