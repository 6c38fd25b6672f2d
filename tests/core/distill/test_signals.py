import pytest

from saidonce.core.distill.signals import signals_of


@pytest.mark.parametrize(
    ("text", "signals"),
    [
        ("No, use pnpm instead", ("correction",)),
        ("Headings in sentence case please", ("format-edict",)),
        ("That’s wrong, you forgot the index", ("error-catch",)),
        ("In this repo prices are cents", ("domain-injection",)),
        ("Don't use emoji", ("correction", "format-edict")),
        ("不要用npm", ("correction",)),
        ("请用pnpm不要用npm", ("correction",)),
        ("Use pnpm, not npm", ("correction",)),
        ("thats not right", ("error-catch",)),
        ("Keys in snake_case", ("format-edict",)),
        ("Keep reverting \ud800 it", ("correction",)),
        ("Add a login page with a casino theme", ()),
        ("Whenever the formatter runs, call format_date", ()),
    ],
)
def test_keywords_tag_a_turn(text, signals):
    assert signals_of(text) == signals


def test_only_the_ends_of_a_long_turn_are_looked_at():
    paste = "line of output\n" * 1000
    assert signals_of(f"{paste} never mind {paste}") == ()
    assert signals_of(f"{paste} never print this") == ("correction",)
