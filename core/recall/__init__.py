"""Approved memory as tools for agents. What an agent writes back becomes a proposal, never a rule.

`sdk_tool` serves it to the Anthropic SDK and `mcp_server` over MCP. Neither is imported here, as both load slowly.
"""

from .recall import Recall
from .virtual_files import Hit

__all__ = ["Hit", "Recall"]
