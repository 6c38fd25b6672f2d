import subprocess
import sys

import pytest

from saidonce.core.text.similarity import best_matches, certain_relation, likely_relation, similar_pairs


def test_importing_it_does_not_load_numpy():
    code = "import sys; import saidonce.core.text.similarity; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_each_text_finds_the_rule_that_it_repeats_or_opposes():
    rules = ["Keep commit subjects short.", "Use pnpm, not npm."]
    texts = ["Use pnpm instead of npm.", "Use npm instead of pnpm.", "Add a page."]
    found = zip(texts, best_matches(texts, rules), strict=True)
    relations = [[(each.index, likely_relation(text, rules[1], each.score)) for each in near] for text, near in found]
    assert relations == [[(1, "same")], [(1, "opposite")], []]
    assert best_matches(["anything"], []) == [[]]


def test_a_similar_pair_is_given_once():
    pairs = similar_pairs(["Run the tests.", "Use uv.", "Always run tests."])
    assert [(index, match.index) for index, match in pairs] == [(0, 2)]


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Ask before deleting files.", "**Always** ask before deleting files", "same"),
        ("Don't mock the database.", "Never mock the database!", "same"),
        ("Use pnpm, not npm.", "Use `pnpm` instead of `npm`.", "same"),
        ("Always squash commits.", "Do not squash commits.", "opposite"),
        ("Use default exports.", "Avoid default exports.", "opposite"),
        ("Ids must be strings.", "Ids must not be strings.", "opposite"),
        ("Use tabs, not spaces, in Go.", "Use spaces instead of tabs in Go.", "opposite"),
        ("Prefer rebase over merge.", "Prefer merge over rebase.", "opposite"),
        ("Use tabs, not spaces, in Go.", "Use spaces, not tabs, in Python.", "unrelated"),
        ("Never commit secrets.", "Never commit binaries.", "unrelated"),
        ("Squash commits.", "Do not always squash commits.", "unrelated"),
        ("Run `make lint`.", "Run `make lint-all`.", "unrelated"),
        ("Use tabs.", "Use spaces.", "unrelated"),
    ],
)
def test_only_the_very_words_make_a_relation_certain(first, second, relation):
    assert certain_relation(first, second) == certain_relation(second, first) == relation
