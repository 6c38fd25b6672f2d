"""Provenance, health, rates and sharing."""

import typer

commands = typer.Typer()
