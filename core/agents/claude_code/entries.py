"""The lines of a Claude Code transcript, as typed entries. Fields that are not named here are never built."""

from functools import cache
from types import UnionType
from typing import Any, cast, get_args, get_origin

from msgspec import Raw, Struct, field, json, structs

from ...logs.jsonl import Record, as_text


class Block(Struct, gc=False):
    """A part of a message: text, a tool call or its result. Read `input` and `content` with `decode_value`."""

    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()


Content = str | list[Block]


class Message(Struct, gc=False):
    content: Content | None = None
    model: str = ""


class Option(Struct, gc=False):
    label: str = ""


class Question(Struct, gc=False):
    question: str = ""
    options: list[Option] = field(default_factory=list)


class Answered(Struct, gc=False):
    """The result of the tool that asks the human questions. For any other tool it is empty."""

    questions: list[Question] = field(default_factory=list)
    answers: Any = None
    """By question: the label that was picked, a list of labels, or what was typed."""
    annotations: Any = None


class Authored(Struct, gc=False, rename="camel"):
    """The fields that tell whether a human or a program wrote something."""

    is_meta: Any = None
    is_compact_summary: Any = None
    is_visible_in_transcript_only: Any = None
    source_tool_use_id: Any = field(default=None, name="sourceToolUseID")
    origin: Any = None
    turn_origin: Any = None

    @property
    def is_flagged(self) -> bool:
        """Whether it is marked as the program's own text."""
        return bool(
            self.is_meta or self.is_compact_summary or self.is_visible_in_transcript_only or self.source_tool_use_id
        )

    @property
    def author(self) -> str:
        """`human`, another kind of author, or "" if it does not say."""
        for origin in self.origin, self.turn_origin:
            if origin and (kind := as_text(origin.get("kind") if isinstance(origin, dict) else origin)):
                return kind
        return ""


class Attachment(Authored):
    type: str = ""
    command_mode: Any = None
    prompt: Content = ""


class Entry(Authored):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    forked_from: Any = None
    session_id: str = ""
    cwd: str = ""
    entrypoint: str = ""
    timestamp: Any = None
    is_sidechain: bool = False
    prompt_source: Any = None
    team_name: Any = None
    agent_name: Any = None
    message: Message | None = None
    attachment: Attachment | None = None
    operation: str = ""
    content: Content = ""
    """Of a queue operation or a local command."""
    tool_use_result: Answered | str | list[Raw] | None = None
    holds_persons_words: bool = False
    permission_decision: Any = None
    tool_denial_kind: str = ""
    user_feedback: str = ""


decode_entry = json.Decoder(Entry).decode
"""For a line that is sound and has the expected types."""


def entry_of(record: Record) -> Entry:
    """For any other record. A field of an unexpected type is left out, and the rest is kept."""
    return cast(Entry, _fitted(record, Entry))


def texts_in(content: Content | None) -> list[str]:
    return [content] if isinstance(content, str) else [block.text for block in content or () if block.text]


_fields = cache(structs.fields)


def _fitted(value: Any, shape: Any) -> Any:
    """As much of the value as fits a type, or None."""
    for option in get_args(shape) if isinstance(shape, UnionType) else (shape,):
        if option in (Any, Raw):
            return value
        if get_origin(option) is list:
            if isinstance(value, list | dict):
                items = (_fitted(each, *get_args(option)) for each in (value if isinstance(value, list) else [value]))
                return [item for item in items if item is not None]
        elif option is Block and isinstance(value, str):
            return Block(text=as_text(value))
        elif issubclass(option, Struct) and isinstance(value, dict):
            found = {each.name: _fitted(value.get(each.encode_name), each.type) for each in _fields(option)}
            return option(**{name: item for name, item in found.items() if item is not None})
        elif isinstance(value, option):
            return as_text(value) if option is str else value
    return None
