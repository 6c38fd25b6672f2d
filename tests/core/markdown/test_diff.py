import os
import shutil
import subprocess

import pytest

from saidonce.core.markdown.diff import diff_lines, unified
from saidonce.core.memory.loading import budget_of
from saidonce.core.memory.plan import FileEdit

GIT = shutil.which("git", path=os.defpath)


def test_only_the_changed_words_are_marked():
    edit = FileEdit("f", b"a\n- Run the unit\n  tests first.\n", b"a\n- Run all the tests first.\n")
    lines = diff_lines(edit)
    assert [(line.kind, line.old, line.new) for line in lines] == [
        ("context", 1, 1),
        ("removed", 2, None),
        ("removed", 3, None),
        ("added", None, 2),
    ]
    assert [[line.text[start:end] for start, end in line.spans] for line in lines] == [[], ["unit"], [], ["all"]]


def test_distant_changes_have_a_gap_between_them():
    middle = b"".join(b"%d\n" % number for number in range(9))
    lines = diff_lines(FileEdit("f", middle, b"x\n" + middle + b"y\n"), context=1)
    assert [(line.kind, line.text, line.new) for line in lines] == [
        ("added", "x", 1),
        ("context", "0", 2),
        ("gap", "", None),
        ("context", "8", 10),
        ("added", "y", 11),
    ]


def test_the_border_counts_lines_against_the_cap():
    assert budget_of("CLAUDE.md", b"a\n" * 42).label == "42 of 200 lines"
    assert budget_of("MEMORY.md", b"a" * 26_000).over
    assert budget_of("GEMINI.md", b"a").label == "1 line"


@pytest.mark.skipif(not GIT, reason="needs git")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b"a\n"),
        (b"a\n", None),
        (b"", b"a\n"),
        (b"a", b"a\nb"),
        (b"\xef\xbb\xbfa\r\n\xe9\r\n", b"\xef\xbb\xbfa\r\nb\r\n"),
    ],
)
def test_git_applies_the_patch(home, before, after):
    file = home / "my notes.md"
    if before is not None:
        file.write_bytes(before)
    patch = unified(FileEdit(str(file), before, after), file.name).encode(errors="surrogateescape")
    subprocess.run([GIT, "apply"], input=patch, check=True, capture_output=True)
    assert (file.read_bytes() if file.exists() else None) == after


def test_a_line_of_words_is_not_given_up_to_match_blank_ones():
    edit = FileEdit("f", b"\n\n- mine\n", b"- mine\n\n\n")
    assert [line.kind for line in diff_lines(edit) if line.text] == ["context"]
