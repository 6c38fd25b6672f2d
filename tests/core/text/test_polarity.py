import pytest

from saidonce.core.text.polarity import opposed


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("use pnpm, not npm", "use npm, not pnpm"),
        ("Prefer rebase over merge", "Use merge instead of rebase"),
        ("Use tabs for indentation", "Indent with spaces"),
        ("Never add comments", "Add comments to every function"),
        ("Always squash commits before merging", "Never squash commits before merging"),
        ("why did you use lodash?", "Use lodash"),
        ("Default exports are not allowed", "Use default exports"),
        ("不要用npm，用pnpm", "不要用pnpm，用npm"),
    ],
)
def test_opposites_are_opposed(first, second):
    assert opposed(first, second)
    assert opposed(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("why did you use npm? we use pnpm", "Use pnpm instead of npm"),
        ("Never commit without running the tests", "Always run the tests before committing"),
        ("you forgot the changelog", "Update the changelog"),
        ("Never push to main", "Push to a feature branch"),
        ("Merged migrations never change, add a new migration.", "Never edit a merged migration; add a new one."),
        ("Do not mock the database", "Use a real database instead of mocks"),
        ("**Emoji**: No emoji", "No emoji"),
    ],
)
def test_one_wish_put_two_ways_is_not_opposed(first, second):
    assert not opposed(first, second)
    assert not opposed(second, first)
