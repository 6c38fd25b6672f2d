import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.distill.offline.clauses import clauses_of


def texts(turn):
    return [clause.text for clause in clauses_of(turn)]


def test_a_lesson_that_is_tacked_on_to_a_task_is_a_clause_of_its_own():
    assert texts("Add the export button, and make sure you update the changelog. Thanks a lot!") == [
        "Add the export button",
        "and make sure you update the changelog.",
        "Thanks a lot!",
    ]


@pytest.mark.parametrize(
    "thought",
    [
        "Stop using npm. We use pnpm.",
        "The refund test still fails. Run it first.",
        "When fixing a bug, always write a test",
        "Always use uv, never pip",
        "Stop running npm. Use pnpm, not npm.",
        "Don't do that. Use pnpm, not npm.",
    ],
)
def test_one_thought_stays_whole(thought):
    assert texts(thought) == [thought]


def test_an_offer_with_a_contrast_of_its_own_does_not_answer_the_ban_before_it():
    assert texts("Never log tokens. Use tabs, not spaces.") == ["Never log tokens.", "Use tabs, not spaces."]


def test_code_logs_and_quotations_are_not_the_users_words():
    turn = "Look:\n```py\n# never call this\n```\n> always retry\nTypeError: do not\n12:03:11 never\n- Keep names short"
    assert texts(turn) == ["Look:", "Keep names short"]


def test_both_ends_of_a_huge_turn_are_read_and_no_more():
    paste = "the service must never stop\n" * 40_000
    assert texts(f"Use tabs.\n```\n{paste}```\nNever add emoji.") == ["Use tabs.", "Never add emoji."]


def test_a_document_is_marked_as_pasted():
    assert all(clause.pasted for clause in clauses_of("## Plan\nNever block.\n## Steps\nAlways retry."))


@given(st.lists(st.sampled_from(["use it", ". ", ", and ", "\n", "```", "。", "; ", "<abc>"]) | st.text(max_size=6)))
def test_every_clause_is_verbatim(pieces):
    turn = "".join(pieces)
    assert all(clause in turn for clause in texts(turn))
