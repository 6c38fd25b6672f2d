import subprocess
import sys

import numpy as np
import pytest

from saidonce.core import text as meaning
from saidonce.core.errors import SaidonceError
from saidonce.core.text import vectors
from saidonce.core.text.words import is_english


def test_terms_are_stems_of_the_content_words():
    assert meaning.terms("You ran the tests, didn’t you?") == meaning.terms("run test") == ("run", "test")


def test_an_unspaced_script_gives_pairs_of_characters():
    assert meaning.terms("用中文 pnpm") == ("用中", "中文", "pnpm")


def test_terms_and_polarity_do_not_load_numpy():
    code = "import sys; from saidonce.core.text import opposed, terms; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("text", "english"),
    [("use pnpm", True), ("rename the café table", True), ("não use npm", False), ("不要用npm", False)],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) is english


def test_vectors_are_unit_rows_and_an_empty_text_is_zero():
    rows = meaning.embed(["delete the file", "remove that file", "a blue whale", "𒀀 \ud800", "..."])
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1, 1, 1, 1, 0], abs=1e-5)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.4


def test_missing_embedding_files_name_the_cure():
    with pytest.raises(SaidonceError, match="Install saidonce again"):
        vectors._shipped("weights/absent.safetensors")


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
    assert meaning.opposed(first, second)
    assert meaning.opposed(second, first)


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
    assert not meaning.opposed(first, second)
    assert not meaning.opposed(second, first)


def test_each_text_finds_the_rule_that_it_repeats_or_opposes():
    rules = ["Keep commit subjects short.", "Use pnpm, not npm."]
    same, opposite, none = meaning.best_matches(["pnpm instead of npm", "npm instead of pnpm", "add a page"], rules)
    assert [(match.index, match.opposed) for match in same + opposite] == [(1, False), (1, True)]
    assert none == []
    assert meaning.best_matches(["anything"], []) == [[]]


def test_a_similar_pair_is_given_once():
    pairs = meaning.similar_pairs(["Run the tests.", "Use uv.", "Always run tests."])
    assert [(index, match.index) for index, match in pairs] == [(0, 2)]
