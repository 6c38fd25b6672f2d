from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.model import Rule
from saidonce.core.recall import Recall
from saidonce.core.recall import submissions as gate
from saidonce.core.recall import virtual_files as notebook
from saidonce.core.recall.virtual_files import PAGE_RULES, build_tree, memory_path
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
        recall.propose(f"Rule {100 + number}.")
    with pytest.raises(InputError, match="60 things an hour"):
        recall.propose("One more.")


def test_a_rule_that_looks_like_markdown_survives_an_edit_beside_it(recall, review, project):
    review.add(Draft(text="# 1. Test <b>all</b> of:", project=str(project)))
    notebook.insert(recall, TESTING, 2, "- Name tests for behaviour.")
    assert waiting(review) == [("add", "Name tests for behaviour.")]


@pytest.mark.parametrize(
    ("note", "rules"),
    [
        ("Never do any of these:\n- Commit directly to main\n", ["Never commit directly to main"]),
        ("## Avoid\n- Global variables\n\n## Do\n- Name things\n", ["Avoid global variables", "Name things"]),
        ("- **Never**\n  - Force-push\n", ["Never force-push"]),
        ("- Run this before pushing:\n\n```sh\nmake check\n```\n", ["Run this before pushing: `make check`"]),
        (
            "- Deploy with\n  ```\n  make\n  ship \\\n   -q\n  ```\n  on Mondays\n",
            ["Deploy with: `make`, `ship -q` on Mondays"],
        ),
        ("## Never\n- Run this:\n```\nrm `ls`\n```\n", ["Never run this: `` rm `ls` ``"]),
        ("```markdown\n- Be brief.\n```\n", ["Be brief."]),
    ],
)
def test_an_item_keeps_its_ban_and_its_code(recall, review, note, rules):
    notebook.create(recall, "/memories/new.md", note)
    assert waiting(review) == [("add", rule) for rule in rules]


def test_code_below_a_served_rule_rewords_it(recall, review):
    notebook.insert(recall, TESTING, 3, "  ```\n  make test\n  ```")
    assert waiting(review) == [("replace", f"{TEST_FIRST} `make test`")]


def test_no_heading_reverses_a_served_rule(recall, review, project):
    for text in ("Never commit secrets.", "Sign each tag."):
        review.add(Draft(text=text, project=str(project), section="Never"))
    for path in recall.sizes():
        assert "# Never" not in recall.read(path)
        assert "Nothing was proposed" in notebook.create(recall, path, recall.read(path))
    notebook.insert(recall, TESTING, 2, "Avoid:\n- Sleeping in tests")
    assert waiting(review) == [("add", "Avoid sleeping in tests")]


def test_a_write_leaves_alone_the_rules_that_the_agent_has_not_seen(recall, review, project):
    old = recall.read(TESTING)
    review.add(Draft(text="Mock the clock in tests.", project=str(project)))
    notebook.insert(recall, TESTING, 2, "- Seed the dice.")
    notebook.create(recall, TESTING, f"{old}- Name tests for behaviour.\n")
    notebook.create(recall, "/memories/git.md", "- Sign each tag.\n")
    notebook.delete(recall, TESTING)
    adds = [("add", text) for text in ("Name tests for behaviour.", "Seed the dice.", "Sign each tag.")]
    assert waiting(review) == [*adds, ("retire", TEST_FIRST)]


def test_a_rule_that_was_reworded_since_it_was_read_is_not_overwritten(recall, review):
    recall.read(TESTING)
    line = review.line(recall.search("tests")[0].id)
    review.commit(review.editing(line, replace(review.draft_of(line), text="Test in a container.")))
    notebook.create(recall, TESTING, "- Run the relevant tests twice.\n")
    assert waiting(review) == [("add", "Run the relevant tests twice.")]


@pytest.mark.parametrize(
    "fields",
    [{}, {"scope": "path:web/**", "agents": ("codex",)}, {"kind": "memory"}, {"kind": "note"}, {"kind": "skill"}],
)
def test_a_written_rule_follows_its_line(review, project, fields):
    review.add(Draft(text=TEST_FIRST, project=str(project), **fields))
    review.apply(review.plan())
    recall, file = Recall(review, str(project)), Path(review.rules()[0].placements[0].file)
    written = file.read_text()
    assert found(recall, "tests") == [TEST_FIRST]
    file.write_text(written.replace("relevant", "relevant unit"))
    assert found(recall, "tests") == [TEST_FIRST.replace("relevant", "relevant unit")]
    file.write_text("# Notes\n")
    assert (found(recall, "tests"), recall.sizes()) == ([], {})
    file.write_text(written)  # as when its branch is checked out again
    assert found(recall, "tests") == [TEST_FIRST]


@pytest.mark.parametrize("praise", ["Great job!", "LGTM, thanks", "Perfect. It covers every case.", "No issues found."])
def test_praise_is_not_proposed_as_a_fault(recall, review, praise):
    assert "praise" in recall.report(praise)
    assert review.queue() == []


@pytest.mark.parametrize("critique", ["Good but verbose", "Great job. The summary is too long.", "The intro rambles."])
def test_a_fault_is_proposed_even_beside_praise(recall, review, critique):
    recall.report(critique)
    assert [entry for entry in review.queue() if "Great" not in entry.proposal.wordings.b]


def test_a_near_copy_is_not_proposed_and_the_opposite_is_a_conflict(review, project):
    recall = Recall(review, str(project))
    rule = review.add(Draft(text="Use pnpm, not npm.", project=str(project)))
    recall.propose("Prefer small PRs.")
    review.reject(review.queue()[0].proposal)
    for text in ("Prefer small PRs", "prefer small PRs.", "Prefer small PRs!"):
        assert "rejected" in recall.propose(text)
    assert "already" in recall.propose("use pnpm not npm")
    recall.propose("Use npm, not pnpm.")
    assert "pending" in recall.propose("use npm not pnpm")
    (proposal,) = (entry.proposal for entry in review.queue())
    assert (proposal.action, proposal.relation, proposal.subjects[0].id) == ("replace", "conflicts", rule.id)


def test_a_negative_limit_is_refused(recall):
    with pytest.raises(InputError, match="negative"):
        recall.search("tests", limit=-1)
