import pytest

from saidonce.core.llm import Tool
from saidonce.core.llm.replies import actions_in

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
    assert [(call.name, call.arguments) for call in actions_in(text, TOOLS)] == [("write", {"path": "a", "done": True})]


def test_json_for_another_tool_is_part_of_an_answer_unless_it_stands_alone():
    assert actions_in(f"Send this:\n```json\n{WEATHER}\n```\nIt returns the forecast.", TOOLS) == ()
    assert [call.name for call in actions_in(WEATHER, TOOLS)] == ["get_weather"]
    assert actions_in(WEATHER, ()) == ()


def test_a_broken_action_is_not_taken_for_the_answer():
    assert [call.name for call in actions_in('{"tool": "write", "arguments": {"path": "a"', TOOLS)] == ["write"]
