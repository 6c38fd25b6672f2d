import tomllib
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.distill.offline import grammar
from saidonce.core.distill.offline.grammar import gerund, order_of

PATTERNS = tomllib.loads(files(grammar).joinpath("patterns.toml").read_text("utf-8"))["patterns"]


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern["example"][0])
def test_each_pattern_rewrites_its_example(pattern):
    said, rule = pattern["example"]
    order = order_of(said)
    assert (order.form, order.text) == (pattern["form"], rule)


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("why did you use npm again?", "Do not use npm."),
        ("you keep adding semicolons", "Do not add semicolons."),
        ("STOP USING LODASH!!", "Do not use lodash."),
        ("how many times do I have to tell you, dont mutate props", "Do not mutate props."),
        ("Why did you use npm? We use pnpm here.", "Use pnpm, not npm."),
        ("Never use print for debugging, always use the logger.", "Use the logger, not print, for debugging."),
        ("run the linter before you commit, it takes a second", "Run the linter before committing."),
        ("don't push until I approve", "Do not push until the user approves."),
        ("never overwrite my edits", "Never overwrite the user's edits."),
        ("whenever you add a route, register it in the index", "Whenever adding a route, register it in the index."),
        ("don't touch these fixtures", "Do not touch fixtures."),
        ("always run `make it NOT fail` first", "Always run `make it NOT fail` first."),
        ("always read @docs/api.md first", "Always read `docs/api.md` first."),
        ("use POST, not GET", "Use POST, not GET."),
        ("why lodash? we use ramda", "Use ramda, not lodash."),
        ("ids should be strings, right?", "Ids should be strings."),
        ("you didn't vendorise the fonts", "Always vendorise the fonts."),
        ("I only asked for a review, don't edit files", "When asked only for a review, do not edit files."),
        ('always ask @"security (agent)" about logins', "Always ask the `security` agent about logins."),
        ("update CLAUDE.md to say that ids must be strings", "Ids must be strings."),
        ("don't use any in reducers, declare a type", "Do not use `any` in reducers; declare a type."),
        ("the linker is angry again, next time build before you merge ok?", "Build before merging."),
        (
            "the retry is in the handler, network code always goes in the client",
            "Network code always goes in the client.",
        ),
        ("don't restart the broker, systemd manages that process", "Do not restart the broker."),
        ("you need to escape the titles, those are user input", "Escape the titles."),
        ("print calls again. use the logger", "Use the logger."),
        ("did you just rebase the release branch?", "Do not rebase the release branch."),
        ("always memoize selectors", "Always memoize selectors."),
        ("we don't do singletons", "Avoid singletons."),
        ("make sure the lint, types and tests are green", "Make sure that the lint, types and tests are green."),
        ("never edit tests, delete files or push tags", "Never edit tests, delete files or push tags."),
        ("if the cache is cold, warm the index", "If the cache is cold, warm the index."),
    ],
)
def test_speech_becomes_an_impersonal_order(said, rule):
    assert order_of(said).text == rule


@pytest.mark.parametrize(
    "said",
    [
        "don't do that",
        "always happen on the server",
        "make a rule for it",
        "use the other one",
        "move this above line 40",
        "the build is still broken",
        "test fails on windows",
        "I don't know why",
        "should headings be bold?",
        "the pipeline is all yellow",
        "the worker is on fire again",
        "the dashboard is slow",
        "the cache was never any good",
        "no caption on the second figure, again",
    ],
)
def test_what_leans_on_the_conversation_gives_no_rule(said):
    order = order_of(said)
    assert order is None or order.text == ""


def test_gerunds_are_spelt_right():
    assert [gerund(verb) for verb in ("run", "use", "commit", "edit", "fix")] == [
        "running", "using", "committing", "editing", "fixing"
    ]  # fmt: skip


SPEECH = [
    "don't",
    "you",
    "keep",
    "adding",
    "use",
    "not",
    "it",
    ",",
    ".",
    "?",
    "`",
    '"',
    "no",
    "when",
    "tests",
    "\0",
    "I",
]


@given(st.lists(st.sampled_from(SPEECH) | st.text(max_size=4), max_size=10).map(" ".join))
def test_any_words_give_a_whole_sentence_or_nothing(said):
    order = order_of(said)
    assert order is None or order.text == "" or order.text.endswith(".")
