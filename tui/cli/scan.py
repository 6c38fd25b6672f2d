"""Keep the store current."""

import typer

commands = typer.Typer()
