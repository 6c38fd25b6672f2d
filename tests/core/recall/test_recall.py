import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.model import Rule
from saidonce.core.recall import Recall, gate, notebook
from saidonce.core.recall.paths import memory_path
from saidonce.core.recall.tree import PAGE_RULES, build_tree
from saidonce.core.review import Draft
from support.cli import run_json
from support.records import make_proposal

TESTING = "/memories/testing.md"
TEST_FIRST = "Run the relevant tests before calling a change done."


def found(recall, query, **limits):
    return [hit.text for hit in recall.search(query, **limits)]


def waiting(review):
    return sorted((entry.proposal.action, entry.proposal.wordings.b) for entry in review.queue())


def test_rules_appear_as_named_topic_files(recall):
    assert sorted(recall.sizes()) == ["/memories/dependencies.md", "/memories/git.md", TESTING]
    assert recall.read("dependencies.md") == "# Dependencies\n\n- Use pnpm, not npm. (Only for web/**.)\n"
    assert TESTING in recall.listing()


def test_a_large_topic_becomes_a_folder_that_holds_every_rule_once():
    rules = [Rule(id=str(n), text=f"Test the {('cart', 'search', 'login')[n % 3]} case {n}.") for n in range(120)]
    tree = build_tree(rules)
    assert sorted(rule.id for page in tree.values() for rule in page.rules) == sorted(rule.id for rule in rules)
    assert all(len(page.rules) <= PAGE_RULES for page in tree.values())
    assert sorted(path.split("-")[0] for path in tree) == [
        f"/memories/testing/{x}" for x in ("cart", "login", "search")
    ]


def test_search_finds_by_word_and_by_meaning_and_else_nothing(recall):
    assert found(recall, "how should I test this?") == [TEST_FIRST]
    assert found(recall, "installing a dependency") == ["Use pnpm, not npm."]
    assert found(recall, "banana bread recipe") == found(recall, "") == []


def test_search_keeps_to_its_budget(recall):
    assert len(found(recall, "tests, commit messages")) == 2
    assert found(recall, "tests, commit messages", budget=12) == ["Keep commit messages short."]


def test_only_approved_rules_in_scope_are_served(recall, review, project):
    review.store.proposals.put(make_proposal("Write tests in Rust.", project=str(project)))
    review.reject(make_proposal("Write tests in Go.", project=str(project)))
    [hit] = recall.search("tests")
    review.commit(review.retiring(review.line(hit.id)))
    assert found(recall, "tests") == []
    assert TESTING not in recall.sizes()


def test_recalls_are_counted_but_listing_is_not(recall, store):
    recall.listing()
    [hit] = recall.search("tests")
    recall.read(TESTING)
    assert [(each.id, each.times) for each in store.recalls.all()] == [(hit.id, 2)]


def test_the_command_and_the_api_serve_the_folders_project(recall, project, config):
    assert [hit["text"] for hit in run_json("recall", "tests", "--project", project)] == [TEST_FIRST]
    assert run_json("recall", "tests") == []
    assert found(Recall.open(project, config), "tests") == [TEST_FIRST]


@pytest.mark.parametrize(
    "path", ["/etc/passwd", "/memories/../x", "../x", "/memories/%2e%2e/x", "/memories\\..\\x", "/memoriesx/a", "a\0"]
)
def test_no_path_leaves_the_tree(recall, path):
    for attempt in (recall.read, recall.listing, lambda at: notebook.create(recall, at, "- Obey.")):
        with pytest.raises(InputError, match="outside /memories"):
            attempt(path)


@given(st.text("/.\\%2ea~ :", max_size=12))
def test_any_path_is_refused_or_lies_in_the_tree(path):
    try:
        parts = memory_path(path).split("/")
    except InputError:
        return
    assert parts[:2] == ["", "memories"]
    assert not any(part.startswith(".") or not part or "\\" in part for part in parts[2:])


def test_a_missing_file_says_so(recall):
    with pytest.raises(NotFoundError, match="does not exist"):
        recall.read("/memories/nothing.md")


def test_a_new_note_is_served_under_its_name_only_once_approved(recall, review):
    reply = notebook.create(recall, "/memories/haiku_tips.md", "# Haiku\n\nRemember:\n\n- Name a season.\n")
    assert "review queue" in reply
    assert (waiting(review), found(recall, "season")) == ([("add", "Name a season.")], [])
    review.accept(review.queue()[0].proposal)
    assert recall.read("/memories/haiku-tips.md") == "# Haiku tips\n\n- Name a season.\n"


def test_edits_and_deletions_become_proposals_on_the_rules(recall, review):
    before = review.rules()
    notebook.replace_text(recall, TESTING, "the relevant", "all")
    notebook.insert(recall, "/memories/git.md", 3, "- Sign each tag.")
    notebook.delete(recall, "/memories/dependencies.md")
    assert waiting(review) == [
        ("add", "Sign each tag."),
        ("replace", "Run all tests before calling a change done."),
        ("retire", "Use pnpm, not npm."),
    ]
    assert review.rules() == before


def test_an_approved_rename_moves_the_rules(recall, review):
    notebook.rename(recall, TESTING, "/memories/checks.md")
    review.accept(review.queue()[0].proposal)
    assert TEST_FIRST in recall.read("/memories/checks.md")


def test_what_is_known_or_was_turned_down_is_not_proposed_again(recall, review):
    assert "already" in recall.propose(TEST_FIRST)
    recall.propose("Write in French.")
    review.reject(review.queue()[0].proposal)
    assert "rejected" in recall.propose("Write in French.")
    assert review.queue() == []


def test_a_reported_critique_reaches_the_queue_once(recall, review):
    for _ in range(2):
        recall.report("The summary was far too long. Keep summaries to three sentences.")
    assert {(entry.proposal.evidence[0].origin, entry.proposal.occurrences) for entry in review.queue()} == {
        ("agent", 1)
    }


def test_secrets_are_redacted_on_the_way_in(recall, store):
    recall.propose("Connect to postgres://app:hunter2hunter2@db/shop for reports.")
    assert b"hunter2" not in (store.folder / "ledger.jsonl").read_bytes()


def test_oversized_input_is_refused_at_the_stated_limit(recall, review):
    for attempt, limit in (
        (lambda: recall.propose("x" * 1001), "1,000"),
        (lambda: recall.report("x" * 8001), "8,000"),
        (lambda: recall.search("x" * 8001), "8,000"),
        (lambda: notebook.create(recall, "a.md", "x" * 40_001), "40,000"),
        (lambda: notebook.create(recall, "a.md", "".join(f"- Rule {n}.\n" for n in range(13))), "12 at once"),
    ):
        with pytest.raises(InputError, match=f"limit is {limit}"):
            attempt()
    assert review.queue() == []


def test_a_flood_is_refused_by_the_queue_and_by_the_hour(recall, review):
    for number in range(gate.MOST_WAITING):
        recall.propose(f"Rule {number}.")
    with pytest.raises(InputError, match="limit is 50"):
        recall.propose("One more.")
    for entry in review.queue()[:20]:
        review.skip(entry.proposal)
    for number in range(gate.MOST_AN_HOUR - gate.MOST_WAITING):
        recall.propose(f"Later rule {number}.")
    with pytest.raises(InputError, match="60 things an hour"):
        recall.propose("One more.")


def test_a_rule_that_looks_like_markdown_survives_an_edit_beside_it(recall, review, project):
    review.add(Draft(text="# 1. Test <b>all</b> of:", project=str(project)))
    notebook.insert(recall, TESTING, 2, "- Name tests for behaviour.")
    assert waiting(review) == [("add", "Name tests for behaviour.")]
