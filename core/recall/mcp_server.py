"""Approved memory as an MCP server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ..errors import SaidonceError
from .recall import Recall
from .virtual_files import ROOT, served

INSTRUCTIONS = (
    "This server holds the rules that the user has approved for this project and for all their work. Before a task, "
    "search_memory finds those that apply; list_memory and read_memory browse them by topic. When the user corrects "
    "you in a way that should last, propose_rule or report_critique passes that on. Both only queue a proposal: "
    "memory changes when the user approves it."
)

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_PROPOSES = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False)


@contextmanager
def _explained() -> Iterator[None]:
    """Only a `ToolError` gets its message to the client."""
    try:
        yield
    except SaidonceError as error:
        raise ToolError(str(error)) from error


def build_server(open_recall: Callable[[], Recall]) -> MCPServer:
    """The store is opened at the first call. An agent may wait for this server, so a bad config must not stop it."""
    recall = cache(open_recall)
    server = MCPServer("saidonce", instructions=INSTRUCTIONS, log_level="WARNING")

    @server.tool(annotations=_READS)
    def list_memory(path: str = ROOT) -> str:
        """List the topic files of approved rules under /memories."""
        with _explained():
            return recall().listing(path)

    @server.tool(annotations=_READS)
    def read_memory(path: str) -> str:
        """Read one topic file, such as /memories/testing.md."""
        with _explained():
            return recall().read(path)

    @server.tool(annotations=_READS)
    def search_memory(query: str) -> str:
        """Find the approved rules that bear on a task or a question, best first."""
        with _explained():
            return "\n".join(f"- {served(hit)}" for hit in recall().search(query)) or "No approved rule fits."

    @server.tool(annotations=_PROPOSES)
    def propose_rule(text: str) -> str:
        """Propose one lasting rule, as a sentence in the imperative. The user decides whether it is kept."""
        with _explained():
            return recall().propose(text)

    @server.tool(annotations=_PROPOSES)
    def report_critique(critique: str) -> str:
        """Pass on feedback that you were given, word for word, so that its lessons can be proposed to the user."""
        with _explained():
            return recall().report(critique)

    return server
