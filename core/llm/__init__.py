"""The only code that calls a model. Importing it loads no SDK."""

from .client import Client, open_client
from .conversation import Conversation
from .discovery import Offer, available_routes, open_route, overhead_of
from .meter import Meter
from .prices import Price, Usage, count_tokens
from .route import CapError, Message, Reply, Request, RequestError, Role, Route, Tool, ToolCall, ToolResult

__all__ = [
    "CapError", "Client", "Conversation", "Message", "Meter", "Offer", "Price", "Reply", "Request", "RequestError",
    "Role", "Route", "Tool", "ToolCall", "ToolResult", "Usage", "available_routes", "count_tokens", "open_client",
    "open_route", "overhead_of",
]  # fmt: skip
