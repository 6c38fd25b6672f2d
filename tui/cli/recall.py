"""Serve approved memory to agents."""

import typer

commands = typer.Typer()
