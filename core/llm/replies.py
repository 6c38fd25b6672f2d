"""JSON in replies: the schema that asks for it, and finding it among fences and prose."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from ..ids import fresh_id
from .route import RequestError, Tool, ToolCall

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def schema_of(shape: type) -> dict[str, Any]:
    """A dataclass as a schema in the few keywords that structured output takes, with every field required."""
    (root,), definitions = msgspec.json.schema_components([shape], ref_template="{name}")

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions[node["$ref"]] if "$ref" in node else node
        if "anyOf" in node:
            return {"anyOf": [plain(each) for each in node["anyOf"]]}
        if "enum" in node:
            return {"type": "string" if isinstance(node["enum"][0], str) else "integer", "enum": node["enum"]}
        if "properties" in node:
            fields = {name: plain(each) for name, each in node["properties"].items()}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        return {"type": node["type"]} | ({"items": plain(node["items"])} if "items" in node else {})

    return plain(root)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a text, in order, leaving out those inside another."""
    decoder = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
            # An escaped half of a surrogate pair is valid JSON, but cannot be stored or sent on.
            yield json.loads(_SURROGATE.sub("\ufffd", json.dumps(found, ensure_ascii=False)))
        except ValueError:
            position = start.end()
        except RecursionError:
            return


def parse_reply(text: str, shape: type[T], instructions: str = "") -> T:
    """The last object in the text that has the shape: a model that corrects itself does so at the end.

    A copy of an example in the `instructions` is no reply.
    """
    examples = list(json_objects(instructions))
    problem = "it holds no JSON object"
    for found in reversed(list(json_objects(text))):
        if found in examples:
            problem = "it repeats the example"
            continue
        try:
            return msgspec.convert(_without_nulls(found), shape, strict=False)
        except msgspec.ValidationError as error:
            problem = str(error)
    raise RequestError(f"The model's reply was malformed ({problem}); try again, or use a stronger model.")


def _without_nulls(value: Any) -> Any:
    """Models write null for a field that they mean to leave out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


# Finding the tool calls in the text of a model that can only ask for them as JSON.

_WRAPPERS = ("arguments", "args", "input", "parameters")
_ONLY_JSON = re.compile(r"\s*(?:```\w*\s*)?[\[{].*[\]}]\s*(?:```\s*)?", re.DOTALL)
_OPENS_ACTION = re.compile(r'\s*(?:```\w*\s*)?\{\s*"tool"\s*:\s*"(\w+)"')


def actions_in(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
    """Amid prose, JSON that names no tool of ours is part of an answer. Alone it is a call, to be told of its slip."""
    offered = {tool.name for tool in tools}
    calls = tuple(filter(None, map(_call, json_objects(text))))
    if any(call.name in offered for call in calls):
        return calls
    if (broken := _OPENS_ACTION.match(text)) and broken[1] in offered:
        return (ToolCall(fresh_id(), broken[1], {}),)
    return calls if tools and _ONLY_JSON.fullmatch(text) else ()


def _call(found: dict[str, Any]) -> ToolCall | None:
    """Models put arguments under another key, beside it, or in a string of JSON."""
    if not isinstance(name := found.get("tool"), str):
        return None
    wrapped: object = next((found[key] for key in _WRAPPERS if key in found), {})
    if isinstance(wrapped, str):
        wrapped = next(json_objects(wrapped), {})
    beside = {key: value for key, value in found.items() if key not in ("tool", *_WRAPPERS)}
    return ToolCall(fresh_id(), name, beside | (wrapped if isinstance(wrapped, dict) else {}))
