import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import InputError
from saidonce.core.review import Review
from saidonce.core.review.search import Filters
from saidonce.core.text.search import passages_of
from support.records import make_turn

TEXTS = (
    "Never edit a migration that was applied.",
    "Here is the log. " + "The request went through and came back. " * 60 + "Also, squash the migrations first.",
    "The photos on the landing page are blurry.",
    "提交信息太长了，请保持简短",
    "La migración falló otra vez",
    "don't do that 🙃",
    "Run the tests before you commit.",
    "Commit before you run the tests.",
)


@pytest.fixture
def search(review):
    turns = [make_turn(text, number, project="/code/shop") for number, text in enumerate(TEXTS)]
    review.store.turns.put(*turns)
    return review.turn_search()


def numbers(search, query, filters=None, **options):
    return [turn.number for turn in search.find(query, filters, **options).turns]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("MIGRATIONS", {0, 1}),
        ("that thing I said about squashing migrations", {1}),
        ("pictures", {2}),
        ("太长", {3}),
        ("短", {3}),
        ("migracion fallo", {4}),
        (unicodedata.normalize("NFD", "falló"), {4}),
        ("don’t do that", {5}),
        ("🙃", {5}),
        ("run the tests before", {6}),
        ("commit before", {7}),
        ("squa", {1}),
        ("blrury", {2}),
    ],
)
def test_the_best_match_comes_first(search, query, first):
    assert set(numbers(search, query)[: len(first)]) == first


@pytest.mark.parametrize("query", ["xylophone", "qzxqzx", "([*", "\ud800"])
def test_what_was_never_said_finds_nothing(search, query):
    assert numbers(search, query) == []


def test_a_long_turn_is_shown_by_the_sentence_that_matched(search):
    found = search.find("squash")
    assert found.passage(found.turns[0]) == "Also, squash the migrations first."


def test_filters_narrow_by_project_agent_and_whole_days(review, search):
    elsewhere = make_turn("Squash them.", 20, project="/code/shop-api", agent="codex")
    review.store.turns.put(elsewhere)
    search.refresh()
    assert numbers(search, "squash", Filters(project="SHOP")) == [20, 1]
    assert numbers(search, "squash", Filters(project="/code/shop")) == [1]
    assert numbers(search, "squash", Filters(agent="codex")) == [20]
    assert numbers(search, "", Filters(since="2026-03-02", until="2026-03-03")) == [2, 1]
    with pytest.raises(InputError, match="earlier date first"):
        Filters(since="2026-03-09", until="2026-03-02")


def test_the_index_follows_the_store_and_leaves_out_excluded_projects(review, search):
    review.store.turns.remove(review.store.turns.ids()[2])
    assert search.is_stale()
    search.refresh()
    assert (numbers(search, "photos"), numbers(search, "squash")) == ([], [1])
    assert numbers(Review(replace(review.config, exclude=("shop",))).turn_search(), "squash") == []


def test_an_empty_store_can_be_searched(review):
    assert numbers(review.turn_search(), "anything at all", Filters(since="7d")) == []


@given(st.text("ab .!\n。", max_size=40), st.integers(1, 30))
def test_passages_are_verbatim_and_lose_no_word(text, times):
    text *= times
    assert all(passage in text for passage in passages_of(text))
    assert "".join("".join(passages_of(text)).split()) == "".join(text.split())
