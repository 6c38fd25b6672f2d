"""JSON in replies: the schema that asks for it, and reading it back as a dataclass or as tool calls."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import chompjs
import msgspec

from ..ids import fresh_id
from .route import RequestError, Tool, ToolCall

T = TypeVar("T")

_SURROGATE = re.compile("[\ud800-\udfff]")
_WRAPPERS = ("arguments", "args", "input", "parameters")
_ONLY_JSON = re.compile(r"\s*(?:```\w*\s*)?[\[{].*[\]}]\s*(?:```\s*)?", re.DOTALL)
_OPENS_ACTION = re.compile(r'\s*(?:```\w*\s*)?\{\s*"tool"\s*:\s*"(\w+)"')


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


def json_objects(text: str) -> list[dict[str, Any]]:
    """The whole objects in a text, in order, among any prose and fences. One that is cut off is never completed."""
    try:
        found: Iterable[object] = chompjs.parse_js_objects(text[text.find("{") :], loader_kwargs={"strict": False})
        return [_storable(each) for each in found if isinstance(each, dict)]
    except (ValueError, RecursionError):
        return []


def parse_reply(text: str, shape: type[T], instructions: str = "") -> T:
    """The last object in the text that has the shape: a model that corrects itself does so at the end.

    A copy of an example in the `instructions` is no reply.
    """
    examples = json_objects(instructions)
    problems = []
    names = schema_of(shape)["properties"].keys()
    # Where every field has a default, any object in the prose would pass for the reply.
    last_first = json_objects(text)[::-1]
    for found in sorted(last_first, key=names.isdisjoint):
        if found in examples:
            problems.append("it repeats the example")
            continue
        try:
            return msgspec.convert(found, shape, strict=False)
        except msgspec.ValidationError as error:
            problems.append(str(error))
    problem = next(iter(problems), "it holds no JSON object")  # of the likeliest object
    raise RequestError(f"The model's reply was malformed ({problem}); try again, or use a stronger model.")


def _storable(value: Any) -> Any:
    """Models write null for a field that they mean to leave out, and half of a surrogate pair cannot be stored."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def tool_calls_in(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
    """The calls of a model that can only ask for tools as JSON in its text.

    JSON that names an unknown tool is a call only if it stands alone, so that the model is told of its mistake.
    """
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
        wrapped = next(iter(json_objects(wrapped)), {})
    beside = {key: value for key, value in found.items() if key not in ("tool", *_WRAPPERS)}
    return ToolCall(fresh_id(), name, beside | (wrapped if isinstance(wrapped, dict) else {}))
