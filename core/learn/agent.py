"""The model that answers a task, with tools to read and write notes. It is never shown the judge's rubric."""

from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError, NotFoundError
from ..llm import Client, Conversation, Message, RequestError, Tool, ToolCall, ToolResult
from ..recall import virtual_files
from ..recall.virtual_files import ROOT, Notebook, memory_path
from ..text.redact import redact
from .requests import ANSWERING, NOTING, prompt


def _tool(name: str, description: str, *arguments: str, changes: bool = False) -> Tool:
    properties: dict[str, Any] = {argument: {"type": "string"} for argument in arguments}
    if changes:
        properties["done"] = {"type": "boolean", "description": "True if this is your last change."}
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(arguments)})


TOOLS = (
    _tool("ls", f"List the notes in a folder, such as {ROOT}.", "path"),
    _tool("read_file", "Read a note.", "path"),
    _tool(
        "write_file", f"Create a note, such as {ROOT}/topic.md, or replace all of one.", "path", "text", changes=True
    ),
    _tool("edit_file", "Replace text that occurs once in a note.", "path", "old_text", "new_text", changes=True),
    _tool("delete_file", "Delete a note that is wrong or has been merged into another.", "path", changes=True),
)
_CHANGES = frozenset(tool.name for tool in TOOLS if "done" in tool.schema["properties"])


class Agent:
    """With no notebook it has no tools. `observe` is told of each use of one."""

    def __init__(self, client: Client, notes: Notebook | None, observe: Callable[[str], None] = lambda _: None) -> None:
        system = prompt("plain") + (f"\n\n{prompt('memory')}" if notes else "")
        self._conversation = Conversation(client, system, TOOLS if notes else ())
        self._notes = notes
        self._observe = observe
        self._has_feedback = False
        self._seen: set[str] = set()
        self.read: list[str] = []
        """The notes that it read before answering."""
        self.changed: list[str] = []
        self.refusals: dict[str, str] = {}
        """By path, why a change was refused, unless a later one was taken."""

    def answer(self, task: str) -> str:
        return self._reply_to(self._posed(task))

    def resume(self, task: str, answer: str, read: Sequence[str]) -> None:
        """Go on from an answer that an earlier run has paid for."""
        self._conversation.messages = (Message("user", self._posed(task)), Message("assistant", answer))
        self.read = list(read)

    def rewrite(self, feedback: str) -> str:
        return self._reply_to(prompt("rewrite", feedback=feedback))

    def take_note(self, feedback: str) -> None:
        self._has_feedback = True
        self._conversation.say(prompt("note", feedback=feedback), purpose=NOTING, handle=self._note, until=_is_done)

    def _posed(self, task: str) -> str:
        if not self._notes:
            return task
        # Every task would begin with this call, so making it here saves a request.
        listing = self._use(ToolCall("", "ls", {"path": ROOT}))
        return prompt("task", listing=listing if self._notes.sizes() else f"{ROOT} is empty.", task=task)

    def _note(self, call: ToolCall) -> str:
        if call.name not in _CHANGES:
            return self._use(call)
        path = str(call.arguments.get("path", call.name))
        self.refusals.pop(path, None)
        try:
            return self._use(call)
        except (InputError, NotFoundError) as error:
            self.refusals[path] = str(error)
            raise

    def _reply_to(self, text: str) -> str:
        if answer := self._conversation.say(text, purpose=ANSWERING, handle=self._use).strip():
            return answer.encode(errors="replace").decode()
        raise RequestError("The model's answer was empty; try again, or use a stronger model.")

    def _use(self, call: ToolCall) -> str:
        assert self._notes is not None
        path = memory_path(_argument(call, "path", ROOT if call.name == "ls" else None))
        if call.name == "ls":
            result = virtual_files.listing(self._notes, path)
        elif call.name == "read_file":
            result = redact(virtual_files.read(self._notes, path)) or "The note is empty."
            self._seen.add(path)
            if not self._has_feedback and path not in self.read:
                self.read.append(path)
        elif self._has_feedback:
            if call.name != "edit_file" and path not in self._seen and path in self._notes.sizes():
                raise InputError(f"{path} holds lessons that you have not read. Read it first, and keep what holds.")
            result = _change(self._notes, call, path)
            self._seen.add(path)
            if path not in self.changed:
                self.changed.append(path)
        else:
            raise InputError("Notes can be changed only after feedback. Answer the task now.")
        self._observe(f"{call.name}: {path}")
        return result


def _change(notes: Notebook, call: ToolCall, path: str) -> str:
    if call.name == "write_file":
        return virtual_files.create(notes, path, _argument(call, "text"))
    if call.name == "edit_file":
        return virtual_files.replace_text(notes, path, _argument(call, "old_text"), _argument(call, "new_text"))
    return virtual_files.delete(notes, path)


def _argument(call: ToolCall, name: str, default: str | None = None) -> str:
    value = call.arguments.get(name, default)
    if not isinstance(value, str):
        raise InputError(f"{call.name} needs `{name}`, as a string. Ask again with it.")
    return value


def _is_done(results: Sequence[ToolResult]) -> bool:
    changed = all(result.call.name in _CHANGES and not result.failed for result in results)
    return changed and results[-1].call.arguments.get("done") is True
