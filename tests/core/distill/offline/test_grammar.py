import tomllib
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.distill import offline
from saidonce.core.distill.offline.grammar import as_sentence, stands_alone, statement_in

FORMS = tomllib.loads(files(offline).joinpath("grammar.toml").read_text("utf-8"))["forms"]


@pytest.mark.parametrize("entry", FORMS, ids=lambda entry: entry["example"])
def test_each_form_fits_its_example(entry):
    assert statement_in(entry["example"]).form == entry["form"]


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("ok, from now on put tests next to the source file please", "Put tests next to the source file."),
        ("how many times do I have to tell you, dont mutate props", "Don't mutate props."),
        ("I told you to escape the titles", "Escape the titles."),
        ("I told you not to escape the titles", "I told you not to escape the titles."),
        ("can you use tables for comparisons?", "Use tables for comparisons."),
        ("can you not use tables?", "Can you not use tables?"),
        ("Why did you use npm? We use pnpm here.", "We use pnpm here."),
        ("print calls again. use the logger", "Use the logger."),
        ("the linker is angry again, next time build before you merge", "Build before you merge."),
        ("tag the release when you're done", "Tag the release when you're done."),
        ("no use of globals in workers", "No use of globals in workers."),
        ("I don't want the footer", "I don't want the footer."),
        ("The fixtures are shared, never edit by hand", "The fixtures are shared, never edit by hand."),
        ("if the cache is cold, warm the index", "If the cache is cold, warm the index."),
        ("use npm. Except in web", "Use npm. Except in web."),
        ("pnpm-lock.yaml must be committed", "pnpm-lock.yaml must be committed."),
    ],
)
def test_only_what_leads_into_an_order_comes_off(said, rule):
    assert as_sentence(statement_in(said).text) == rule


@pytest.mark.parametrize(
    "said",
    [
        "the build is still broken",
        "test fails on windows",
        "I don't know why",
        "should headings be bold?",
        "the dashboard is slow",
        "the cache was never any good",
        "no popup appeared",
        "the tests should never have been deleted",
    ],
)
def test_a_report_or_a_question_has_no_form(said):
    assert statement_in(said).form == "none"


@pytest.mark.parametrize(
    "said",
    ["don't do that", "make a rule for it", "use the other one", "move this above line 40", "don't commit yet"],
)
def test_what_leans_on_the_conversation_does_not_stand_alone(said):
    assert not stands_alone(said)


SPEECH = ["don't", "you", "keep", "adding", "use", "not", "it", ",", ".", "?", "`", '"', "no", "when", "please", "I"]


@given(st.lists(st.sampled_from([*SPEECH, "told you", "to", "next time", "can you", "again"]), max_size=10))
def test_a_statement_is_a_run_of_the_users_own_words_and_keeps_every_not_after_its_start(pieces):
    said = " ".join(pieces)
    text = statement_in(said).text
    assert text in said
    assert not text or "not" not in said.rpartition(text)[2]
