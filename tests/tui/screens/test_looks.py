"""Pictures of the screens. After a change that is meant, look at the report and run pytest --snapshot-update."""

import pytest

from saidonce import themes
from support.app import LARGE, SMALL, snapshot

SIZES = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])


@SIZES
@pytest.mark.parametrize("theme", themes.NAMES)
def test_review(snap_compare, world, size, theme):
    assert snapshot(snap_compare, world, size, "j", theme=theme)


def test_no_color_and_wide_characters(snap_compare, world, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert snapshot(snap_compare, world, SMALL, "j", "j")


@pytest.mark.parametrize(
    "keys",
    ["s", "r", "enter enter w", "?", ":", "e e e enter"],
    ids=["scope", "rewrite", "write", "help", "palette", "done"],
)
def test_small(snap_compare, world, keys):
    assert snapshot(snap_compare, world, SMALL, *keys.split())
