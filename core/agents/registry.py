"""The `Agent` record of each agent in `NAMES`."""

from importlib import import_module

from . import NAMES
from .base import Agent

AGENTS: dict[str, Agent] = {name: import_module(f".{name.replace('-', '_')}", __package__).AGENT for name in NAMES}
