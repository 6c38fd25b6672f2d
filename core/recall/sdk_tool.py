"""A backend for the memory tool of the Anthropic SDK."""

from collections.abc import Callable
from typing import Any

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta

from ..errors import SaidonceError
from . import notebook
from .notebook import Notebook
from .recall import Recall


class MemoryTool(BetaAbstractMemoryTool):
    """Give it to `client.beta.messages.tool_runner(tools=[MemoryTool()], ...)`.

    By default it serves the working folder's project. Each change becomes a proposal, and its reply says so.
    """

    def __init__(self, memory: Notebook | None = None) -> None:
        super().__init__()
        self._memory = memory or Recall.open()

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        return self._run(notebook.view, command.path, command.view_range)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return self._run(notebook.create, command.path, command.file_text)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        return self._run(notebook.replace_text, command.path, command.old_str, command.new_str or "")

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        return self._run(notebook.insert, command.path, command.insert_line, command.insert_text)

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        return self._run(notebook.delete, command.path)

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        return self._run(notebook.rename, command.old_path, command.new_path)

    def _run(self, action: Callable[..., str], path: str, *arguments: Any) -> str:
        # The SDK builds commands without checking them, so what a model left out arrives as None.
        if not isinstance(path, str) or (action is not notebook.view and None in arguments):
            raise ToolError("The command lacks one of its arguments. Give them all, and try again.")
        try:
            return action(self._memory, path, *arguments)
        except SaidonceError as error:
            raise ToolError(str(error)) from error
