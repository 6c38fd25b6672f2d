import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.tui.text import visible


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("list[int] [/bold] 日本語 ⚠", "list[int] [/bold] 日本語 ⚠"),
        ("\x1b[2Jgone\r", "␛[2Jgone␍"),
        ("a\u202eb\u200b", "a<U+202E>b<U+200B>"),
        ("tag\U000e0041 filler\u3164", "tag<U+E0041> filler<U+3164>"),
        ("two\r\nlines", "two\nlines"),
    ],
)
def test_what_a_terminal_would_hide_or_obey_is_spelled_out(text, shown):
    assert visible(text) == shown


@given(st.text(st.characters()))
def test_nothing_hidden_gets_through(text):
    assert not any(unicodedata.category(each).startswith("C") for each in visible(text, one_line=True))
