import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from saidonce.tui.shell import paste
from saidonce.tui.shell.paste import END, START, PasteParser

PIECES = ["\x1b[31m", "\x1b", "\x1b[A", "\x1b]0;title\x07", "\r", "x", "\x03", "\x1b[I", "\x1b[<0;1;1M", "é", END + "y"]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(paste, "SETTLE", 0)


def heard(*bursts, size=1000):
    """Each burst arrives in reads of this size, and silence follows it."""
    parser, found = PasteParser(), []
    for burst in bursts:
        for start in range(0, len(burst), size):
            found += parser.feed(burst[start : start + size])
        found += parser.tick()
    return [("paste", each.text) if isinstance(each, events.Paste) else each.key for each in found]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 9))
def test_whatever_is_pasted_and_however_it_is_cut_up_it_arrives_whole_and_presses_no_key(text, size):
    assert heard(f"d{START}{text}{END}\r", size=size) == ["d", ("paste", text), "enter"]


def test_keys_that_begin_like_a_paste_are_still_keys():
    assert heard("\x1b", "\x1b[2~", "\x1b[20~", "\x1b[A", size=1) == ["escape", "insert", "f9", "up"]


def test_a_pause_in_a_paste_does_not_end_it():
    assert heard(f"{START}one\x1b", f"\rtwo{END}") == [("paste", "one\x1b\rtwo")]


def test_a_paste_that_never_ends_gives_the_keyboard_back(monkeypatch):
    monkeypatch.setattr(paste, "GIVE_UP", 0)
    assert heard(f"{START}cut\r", "q") == [("paste", "cut\r"), "q"]
