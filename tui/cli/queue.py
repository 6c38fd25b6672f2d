"""Look at proposals and decide on them."""

import typer

commands = typer.Typer()
