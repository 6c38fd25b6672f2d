"""Report on the set-up."""

import typer

commands = typer.Typer()
