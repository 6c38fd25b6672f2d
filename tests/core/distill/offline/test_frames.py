import tomllib
from importlib.resources import files

import pytest

from saidonce.core.distill import offline
from saidonce.core.distill.offline.frames import _frames, broadened, habit_behind

TABLE = tomllib.loads(files(offline).joinpath("frames.toml").read_text("utf-8"))


@pytest.mark.parametrize("kind", ["broad", "habit"])
def test_each_example_reaches_its_own_frame(kind):
    for at, frame in enumerate(TABLE[kind]):
        text = frame["example"][0].lower() + frame["example"][1:-1]
        assert [bool(shape.fullmatch(text)) for shape, _ in _frames()[kind]].index(True) == at, text


@pytest.mark.parametrize(
    ("rule", "broad"),
    [
        ("Do not use globals in the parser.", "Do not use globals anywhere."),
        ("Never edit the lockfile.", "Treat the lockfile as read-only."),
        ("Use the logger, not print, for debugging.", "Use the logger for all debugging."),
        ("When adding a flag, update the manual.", "When adding, changing or removing a flag, update the manual."),
    ],
)
def test_a_rule_is_widened_by_what_limits_it(rule, broad):
    assert broadened(rule) == broad


@pytest.mark.parametrize(
    "rule", ["Do not use globals in tests unless asked.", "Never edit the lockfile without asking."]
)
def test_widening_keeps_an_exception(rule):
    assert broadened(rule).startswith(rule[:-1])


def test_a_fact_gives_the_habit_of_looking_it_up():
    assert habit_behind("Prices are in cents.") == "Look up how the project handles prices instead of assuming."
