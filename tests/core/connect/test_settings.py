import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.connect import settings

VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text('a /*"\\,:]}é\n', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("ab/", max_size=3), VALUES, max_size=4),
    st.sampled_from([None, 1, 4, "\t"]),
    st.sampled_from(["\n", " // a, b }\n", ' /* "c" */\n', "\r\n"]),
    VALUES,
)
def test_a_value_that_is_put_and_removed_leaves_the_json_as_it_was(data, indent, line_end, value):
    text = (json.dumps(data, indent=indent) + "\n").replace("\n", line_end)
    changed = settings.put_json(text, ["hooks", "Stop", 0], value)
    assert settings.read_json(changed) == data | {"hooks": {"Stop": [value]}}
    assert settings.remove_json(changed, ["hooks"]) == text


@pytest.mark.parametrize("key", "abc")
def test_any_member_can_be_removed_without_its_comments(key):
    text = '{ // one\n"a": 1, /* two, */ "b": [2] // three\n, // four\n"c": 3}'
    changed = settings.remove_json(text, [key])
    assert settings.read_json(changed) == {
        name: value for name, value in settings.read_json(text).items() if name != key
    }
    assert all(word in changed for word in ("one", "two", "three", "four"))


def test_of_two_keys_with_one_name_the_last_is_changed():
    assert settings.put_json('{"a": [1], "a": [2]}', ["a", 1], 3) == '{"a": [1], "a": [2, 3]}'


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# mine\nmodel = "x"\n',
        'model = "x"',
        '\ufeffmodel = "x"\r\n[tui]\r\nquiet = true\r\n',
        '[mcp_servers.other]\ncommand = "o"\n\n# about the terminal\n[tui]\nquiet = true\n# the end\n',
        'mcp_servers.other.command = "o"\n',
    ],
)
def test_a_table_that_is_put_and_removed_leaves_the_toml_as_it_was(text):
    keys, table = ["mcp_servers", "saidonce"], {"command": 'a "b"', "env": {"HOME": "/h"}}
    changed = settings.put_toml(text, keys, table)
    assert settings.value_at(settings.read_toml(changed), keys) == table
    assert settings.remove_toml(changed, keys) == text


def test_a_toml_table_goes_with_its_subtables_and_without_the_next_ones_comment():
    text = "[s.ours]\na = 1\n# about theirs\n[s.theirs]\nb = 2\n[s.ours.tools]\nc = 3\n"
    assert settings.remove_toml(text, ["s", "ours"]) == "# about theirs\n[s.theirs]\nb = 2\n"


def test_an_inline_toml_table_gains_and_loses_an_entry():
    changed = settings.put_toml("s = { theirs = { b = 2 } }  # note\n", ["s", "ours"], {"a": 1})
    assert settings.read_toml(changed) == {"s": {"theirs": {"b": 2}, "ours": {"a": 1}}}
    restored = settings.remove_toml(changed, ["s", "ours"])
    assert (settings.read_toml(restored), "# note" in restored) == ({"s": {"theirs": {"b": 2}}}, True)
