import pytest

from saidonce.core.text.words import is_english, terms


def test_terms_are_stems_of_the_content_words():
    assert terms("You ran the tests, didn’t you?") == terms("run test") == ("run", "test")


def test_an_unspaced_script_gives_pairs_of_characters():
    assert terms("用中文 pnpm") == ("用中", "中文", "pnpm")


@pytest.mark.parametrize(
    ("text", "english"),
    [("use pnpm", True), ("rename the café table", True), ("não use npm", False), ("不要用npm", False)],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) is english
