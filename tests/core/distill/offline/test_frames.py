import tomllib
from importlib.resources import files

import pytest

from saidonce.core.distill import offline
from saidonce.core.distill.offline.word import _frames, broadened, habit_behind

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
    ("rule", "kept"),
    [
        ("Do not use globals in tests unless asked.", "never use globals in tests unless asked."),
        ("Never edit the lockfile without asking.", "never edit the lockfile without asking."),
    ],
)
def test_widening_keeps_an_exception(rule, kept):
    assert broadened(rule) == f"Whatever the task, {kept}"


@pytest.mark.parametrize(
    "ban",
    [
        "Never alter the ledger",
        "Do not edit the ledger",
        "Do not use floats in the ledger",
        "Never use floats for totals",
        "Avoid floats",
        "Avoid floats in the ledger",
        "Never run `ledger reset`",
        "Do not round totals when exporting",
        "Do not write to the ledger from a worker",
    ],
)
def test_a_wider_ban_keeps_its_remedy(ban):
    assert broadened(f"{ban}; post a correction.").endswith("; post a correction.")


@pytest.mark.parametrize(
    ("rule", "part"),
    [
        ("Never use regexes for parsing; write a grammar.", "regexes"),
        ("Do not block the render thread.", "block the render thread"),
        ("Error codes must be unique.", "error codes must be unique"),
    ],
)
def test_a_habit_is_about_what_the_rule_is_about(rule, part):
    assert part in habit_behind(rule)


def test_a_fact_gives_the_habit_of_looking_it_up():
    assert habit_behind("Prices are in cents.") == "Look up how the project handles prices instead of assuming."
