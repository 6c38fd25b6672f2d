"""Approved memory as tools for agents. What an agent writes back becomes a proposal, never a rule.

`sdk_tool.MemoryTool` and `mcp_server.build_server` are the doors for the Anthropic SDK and for MCP. They are imported
by their own names, because their SDKs are slow to load.
"""

from .recall import Recall
from .virtual_files import Hit

__all__ = ["Hit", "Recall"]
