"""Add, list and retire rules, write them, and take that back."""

import typer

commands = typer.Typer()
