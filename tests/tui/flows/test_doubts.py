import pytest

from saidonce.core.review import Draft
from support.app import SMALL, running

RULE, SIMILAR = "Never push tags to the mirror.", "Never push [branches] to the mirror."


@pytest.fixture
def edited(world):
    """A written rule, whose line now says something similar."""
    world.review.add(Draft(text=RULE, project=str(world.project)))
    world.review.apply(world.review.plan())
    world.file.write_text(world.file.read_text().replace(RULE, SIMILAR))
    return world


@pytest.mark.parametrize(
    ("keys", "stays"), [(["enter", "enter"], False), (["q", "enter"], True), (["escape", "escape"], True)]
)
async def test_writing_asks_before_it_removes_a_similar_line(edited, keys, stays):
    review = edited.review
    review.commit(review.retiring(review.line(review.rules()[0].id)))
    async with running(edited, SMALL) as driver:
        await driver.press("w")
        assert "Is this line the rule?" in driver.words
        assert SIMILAR in driver.words
        await driver.press(*keys)
    assert (SIMILAR in edited.file.read_text()) == stays
    assert bool(review.unwritten()) == (keys[0] == "escape")


async def test_a_missing_rule_is_located_on_the_memory_screen(edited):
    async with running(edited, SMALL) as driver:
        await driver.press("2", "G", "f", "enter")
        assert [rule.text for rule in edited.review.rules()] == [SIMILAR]
        assert f"✓ {SIMILAR}" in driver.pane("#rules")
        await driver.press("u")
    assert [rule.text for rule in edited.review.rules()] == [RULE]


async def test_retiring_asks_about_a_similar_line_before_it_shows_the_diff(edited):
    async with running(edited, SMALL) as driver:
        await driver.press("2", "G", "x")
        assert "Is this line the rule?" in driver.words
        await driver.press("enter")
        assert "Retire this rule?" in driver.words and "saidonce locate" not in driver.words
        await driver.press("enter", "w", "enter")
    assert SIMILAR not in edited.file.read_text()


@pytest.mark.parametrize(("choice", "stays"), [([*"Releases", "enter"], False), (["enter"], True)])
async def test_retiring_a_rule_that_was_rewritten_in_other_words_asks_which_line_it_is(edited, choice, stays):
    other_words = "Releases stay on origin."
    edited.file.write_text(edited.file.read_text().replace(SIMILAR, other_words))
    async with running(edited, SMALL) as driver:
        await driver.press("2", "G", "x")
        assert "Which line is it now?" in driver.words
        await driver.press(*choice)
        await driver.press("enter", "w", "enter")
    assert (other_words in edited.file.read_text()) == stays
    assert [rule.status for rule in edited.review.rules()] == ["retired"]


async def test_after_a_no_the_other_lines_are_offered_and_cancelling_retires_nothing(edited):
    before = edited.file.read_text()
    async with running(edited, SMALL) as driver:
        await driver.press("2", "G", "x", "q")
        assert "Which line is it now?" in driver.words
        await driver.press("escape")
    assert ([rule.status for rule in edited.review.rules()], edited.file.read_text()) == (["applied"], before)
