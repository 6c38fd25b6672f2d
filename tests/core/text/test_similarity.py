import subprocess
import sys

from saidonce.core.text.similarity import best_matches, likely_relation, similar_pairs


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
