"""The learning loop and its benchmark."""

import typer

commands = typer.Typer()
