from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from saidonce.tui.widgets import rows


@given(
    st.lists(st.sampled_from(["a", "word", " ", "   ", "\n", "漢字", "e\u0301", "🐣", "x" * 30]), max_size=80),
    st.integers(2, 30),
)
def test_wrapping_in_pieces_loses_no_character_and_keeps_to_the_width(parts, width):
    text = "".join(parts)
    with patch.object(rows, "WRAPPED_AT_ONCE", 50):
        lines = rows.note(text).lines(width)
    assert "".join("".join(line.plain for line in lines).split()) == "".join(text.split())
    assert all(line.cell_length <= width for line in lines)
