"""Print the human turns in logs."""

import typer

commands = typer.Typer()
