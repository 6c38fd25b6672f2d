import pytest

from saidonce.core.memory.plan import FileEdit
from saidonce.core.memory.undo import reverse

HEAD = "## A\n\n- a\n"
WITH_SECTION = f"{HEAD}\n## B\n\n- X\n"


def undone(before, after, present):
    before, after, present = (None if text is None else text.encode() for text in (before, after, present))
    edit = reverse(FileEdit("f", before, after), present)
    return None if edit.after is None else edit.after.decode(), edit.notes


@pytest.mark.parametrize(
    ("before", "after", "present", "expected"),
    [
        ("- a\n", "- a\n- X\n", "- u\n- a\n- X\n- v\n", "- u\n- a\n- v\n"),
        ("- a\n- b\n", "- a\n- b\n- X\n", "- X\n- a\n- b\n", "- a\n- b\n"),
        ("- a\n", "- a\n- X\n", "* a\r\n* X\r\n", "* a\r\n"),
        ("\xa0\n", "- X\n\n\xa0\n", "u\n- X\n\n\xa0\n", "u\n\n\xa0\n"),
        ("- a", "- a\n- X", "- u\n- a\n- X", "- u\n- a"),
        (HEAD, WITH_SECTION, f"u\n\n{WITH_SECTION}", f"u\n\n{HEAD}"),
        (HEAD, WITH_SECTION, f"{WITH_SECTION}- u\n", f"{HEAD}\n## B\n\n- u\n"),
        (HEAD, WITH_SECTION, f"{WITH_SECTION}\n## U\n", f"{HEAD}\n## U\n"),
        ("- a\n- O\n", "- a\n- X\n", "- u\r\n- a\r\n- X\r\n", "- u\r\n- a\r\n- O\r\n"),
        ("- a\n- O\n- b\n", "- a\n- b\n", "- u\n- a\n- b\n", "- u\n- a\n- O\n- b\n"),
        ("- a\n- O\n- b\n", "- a\n- b\n", "- O\n- a\n- b\n", "- O\n- a\n- b\n"),
        (None, "## B\n\n- X\n", "## B\r\n\r\n- X\r\n", None),
        (None, "@AGENTS.md\n\n- X\n", "@AGENTS.md\n\n- X\n- u\n", "@AGENTS.md\n\n- u\n"),
        (None, "---\npaths: a\n---\n\n- X\n", "---\npaths: a\n---\n\n- X\n- u\n", "---\npaths: a\n---\n\n- u\n"),
        ("---\npaths: a\n---\n- O\n", None, "u\n", "u\n\n- O\n"),
    ],
)
def test_only_our_edit_is_taken_back(before, after, present, expected):
    assert undone(before, after, present) == (expected, ())


@pytest.mark.parametrize(
    ("present", "note"),
    [
        ("- a\n- X, reworded\n", "by hand"),
        ("- a\n- u\n", "by hand"),
        ("- a\n", "already"),
        (None, "gone"),
        ("\0\1\2", "not text"),
    ],
)
def test_a_line_that_is_gone_or_changed_is_left_with_a_note(present, note):
    text, notes = undone("- a\n", "- a\n- X\n", present)
    assert text == present
    assert note in notes[0]


def test_one_changed_line_does_not_hold_back_the_others():
    text, notes = undone("- a\n", "- a\n- X\n- Y\n- Z\n", "- a\n- X\n- Y!\n- Z\n")
    assert (text, len(notes)) == ("- a\n- Y!\n", 1)


def test_a_line_of_the_users_between_two_changes_is_never_taken_for_ours():
    before, after = "## A\n\n- X\n\n- mine\n", "## A\n\n- mine\n\n## B\n\n- Y\n"
    assert "- mine\n" in undone(before, after, after.replace("- Y", "- Y, by hand"))[0]


def test_a_line_that_the_edit_only_moved_comes_back_whatever_became_of_its_neighbour():
    text, _ = undone("- mine\n- a\n- b\n", "- X\n- a\n- b\n- mine\n", "- X, by hand\n- a\n- b\n- mine\n")
    assert sorted(text.splitlines()) == ["- X, by hand", "- a", "- b", "- mine"]
