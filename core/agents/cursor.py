"""Cursor."""

from .base import Agent

AGENT = Agent(name="cursor", title="Cursor", home=lambda places: places.home / ".cursor")
