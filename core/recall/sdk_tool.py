"""A backend for the memory tool of the Anthropic SDK."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta

from ..errors import SaidonceError
from . import virtual_files
from .recall import Recall
from .virtual_files import Notebook

T = TypeVar("T")


class MemoryTool(BetaAbstractMemoryTool):
    """Give it to `client.beta.messages.tool_runner(tools=[MemoryTool()], ...)`.

    By default it serves the working folder's project. Each change becomes a proposal, and its reply says so.
    """

    def __init__(self, memory: Notebook | None = None) -> None:
        super().__init__()
        self._memory = memory or Recall.open()

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        lines = _checked(command.view_range or [], list[int], "view_range")
        return self._run(virtual_files.view, command.path, lines)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return self._run(virtual_files.create, command.path, _checked(command.file_text, str, "file_text"))

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        old, new = _checked(command.old_str, str, "old_str"), _checked(command.new_str or "", str, "new_str")
        return self._run(virtual_files.replace_text, command.path, old, new)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        line = _checked(command.insert_line, int, "insert_line")
        return self._run(virtual_files.insert, command.path, line, _checked(command.insert_text, str, "insert_text"))

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        return self._run(virtual_files.delete, command.path)

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        return self._run(virtual_files.rename, command.old_path, _checked(command.new_path, str, "new_path"))

    def _run(self, action: Callable[..., str], path: str, *arguments: Any) -> str:
        try:
            return action(self._memory, _checked(path, str, "path"), *arguments)
        except SaidonceError as error:
            raise ToolError(str(error)) from error


def _checked(value: object, kind: type[T], name: str) -> T:
    """The SDK builds commands without checking them, so an argument may be missing or of any type."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ToolError(f"`{name}` is missing or of the wrong type ({error}). Give it, and try again.") from error
