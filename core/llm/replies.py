"""JSON in replies: the schema that asks for it, and finding it among fences and prose."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from .route import RequestError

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
