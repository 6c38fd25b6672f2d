"""Finding the tool calls in the text of a model that can only ask for them as JSON."""

import re
from collections.abc import Sequence
from typing import Any

from ..names import fresh_id
from .replies import json_objects
from .route import Tool, ToolCall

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
