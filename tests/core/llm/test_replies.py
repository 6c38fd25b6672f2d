from dataclasses import dataclass

import pytest

from saidonce.core.llm import RequestError, Tool
from saidonce.core.llm.replies import parse_reply, tool_calls_in


@dataclass(frozen=True)
class Answer:
    score: int
    note: str = ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"score": "3", "note": null, "extra": 1}', Answer(3)),
        ('Here {it} is:\n```json\n{"score": 3, "note": "a } b"}\n```\nDone {"other": 1}', Answer(3, "a } b")),
        ('{"score": 1}\nNo, wait:\n{"score": 3}', Answer(3)),
        ('{"score": 3, "note": "two\nlines \\ud83d"}', Answer(3, "two\nlines \ufffd")),
    ],
)
def test_an_untidy_reply_is_still_read(text, expected):
    assert parse_reply(text, Answer) == expected


@pytest.mark.parametrize("text", ["", "[]", '{"score": 3', '{"note": "x"}', '{"a":' * 5000])
def test_anything_else_is_malformed(text):
    with pytest.raises(RequestError, match="malformed"):
        parse_reply(text, Answer)


TOOLS = [Tool("write", "", {})]
WEATHER = '{"tool": "get_weather", "arguments": {"city": "Oslo"}}'


@pytest.mark.parametrize(
    "text",
    [
        '{"tool": "write", "arguments": {"path": "a"}, "done": true}',
        '{"tool": "write", "path": "a", "done": true}',
        'Noted.\n```json\n{"tool": "write", "input": {"path": "a", "done": true}}\n```',
        '{"tool": "write", "arguments": "{\\"path\\": \\"a\\"}", "done": true}',
    ],
)
def test_arguments_are_found_wherever_the_model_puts_them(text):
    assert [(call.name, call.arguments) for call in tool_calls_in(text, TOOLS)] == [
        ("write", {"path": "a", "done": True})
    ]


def test_json_for_another_tool_is_part_of_an_answer_unless_it_stands_alone():
    assert tool_calls_in(f"Send this:\n```json\n{WEATHER}\n```\nIt returns the forecast.", TOOLS) == ()
    assert [call.name for call in tool_calls_in(WEATHER, TOOLS)] == ["get_weather"]
    assert tool_calls_in(WEATHER, ()) == ()


def test_a_broken_action_is_not_taken_for_the_answer():
    assert [call.name for call in tool_calls_in('{"tool": "write", "arguments": {"path": "a"', TOOLS)] == ["write"]


def test_a_stray_object_after_the_reply_is_not_taken_for_it():
    @dataclass(frozen=True)
    class Optional:
        note: str = ""

    assert parse_reply('{"note": "Hi"}\nI left out {"id": 2}.', Optional) == Optional("Hi")
