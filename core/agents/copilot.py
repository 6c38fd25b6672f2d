"""GitHub Copilot CLI."""

from .base import Agent

AGENT = Agent(name="copilot", title="Copilot", home=lambda places: places.home / ".copilot")
