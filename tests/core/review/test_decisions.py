from dataclasses import replace

import pytest

from saidonce.core.errors import InputError, StaleError
from saidonce.core.model import FileChange, Wordings
from saidonce.core.review import Draft, Review
from support.records import make_proposal

OWN = "# Shop\n\n## Testing\n\n- Use fixtures, not setUp.\n- Mock the payment gateway.\n"


@pytest.fixture
def file(project):
    (project / "CLAUDE.md").write_text(OWN)
    return project / "CLAUDE.md"


def write(review):
    return review.apply(review.plan())


def undo(review, times=1):
    for _ in range(times):
        review.reverse(review.plan_undo())


def line(review, project, text):
    return next(each for each in review.memory([str(project)]) if each.text.startswith(text))


def test_accepting_approves_and_only_apply_writes(review, project, file):
    proposal = make_proposal(project=str(project))
    preview = review.preview(proposal, review.draft(proposal, "a"))
    review.accept(proposal, review.draft(proposal, "a"))
    assert (file.read_text(), review.rules()[0].status, review.unwritten()) == (OWN, "approved", 1)
    write(review)
    assert (file.read_bytes(), review.rules()[0].status, review.unwritten()) == (preview.edits[0].after, "applied", 0)
    assert proposal.wordings.a in file.read_text()
    assert review.store.proposals.get(review.rules()[0].proposals[0]) == proposal


def test_the_verdict_keeps_what_was_offered_and_what_was_made_of_it(review):
    proposal = make_proposal()
    decision = review.accept(proposal, replace(review.draft(proposal, "c"), text="My own way."))
    [verdict] = decision.verdicts
    assert (verdict.offered, verdict.choice, verdict.rewritten, decision.by) == (proposal.wordings, "c", True, "dev")


def test_undo_and_redo_walk_the_log_across_restarts_and_only_append(review, project, file):
    review.accept(make_proposal(project=str(project)))
    write(review)
    written = file.read_text()
    for _ in range(2):
        again = Review.open(review.config)
        undo(again, 2)
        assert (file.read_text(), again.rules(), len(again.queue()), again.plan_undo()) == (OWN, [], 1, None)
        again.reverse(again.plan_redo())
        again.reverse(again.plan_redo())
        assert (file.read_text(), again.rules()[0].status, again.plan_redo()) == (written, "applied", None)
    assert len(review.store.decisions) == 10


def test_a_new_decision_ends_redo(review):
    review.skip(make_proposal("One."))
    undo(review)
    review.skip(make_proposal("Two."))
    assert review.plan_redo() is None
    assert (review.acceptance().accepted, review.acceptance().decided) == (0, 1)


def test_accepting_all_ready_is_one_action(review):
    review.accept_ready([make_proposal("One."), make_proposal("Two."), make_proposal("Two.", id="twin")])
    assert [len(rule.proposals) for rule in review.rules()] == [1, 2]
    undo(review)
    assert (review.rules(), len(review.queue())) == ([], 3)


def test_a_file_that_changed_since_the_preview_is_not_written(review, project, file):
    review.add(Draft(text="Run the tests first.", project=str(project)))
    shown = review.plan()
    file.write_text(OWN + "- Added meanwhile.\n")
    with pytest.raises(StaleError, match="changed since the preview"):
        review.apply(shown)
    assert file.read_text() == OWN + "- Added meanwhile.\n"


def test_an_undo_that_another_decision_overtook_is_refused(review):
    review.skip(make_proposal("One."))
    shown = review.plan_undo()
    review.skip(make_proposal("Two."))
    with pytest.raises(StaleError):
        review.reverse(shown)


def test_the_same_rule_is_never_added_twice(review, project):
    for agents in (("claude-code",), ("claude-code",), ("gemini",)):
        review.add(Draft(text="Use  uv.", project=str(project), agents=agents))
    [rule] = review.rules()
    assert [target.file for target in rule.targets] == [str(project / "CLAUDE.md"), str(project / "GEMINI.md")]
    assert len(review.store.decisions) == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "x" * 5000}, "limit is 4,000"),
        ({"text": "caf\udce9"}, "not text"),
        ({"scope": "team"}, "no scope"),
        ({"scope": "path: "}, "no scope"),
        ({"scope": "project"}, "no project"),
        ({"agents": ("vim",)}, "no agent"),
    ],
)
def test_a_bad_draft_names_its_cause_and_stores_nothing(review, fields, cause):
    with pytest.raises(InputError, match=cause):
        review.add(Draft(**{"text": "Use uv.", "scope": "user"} | fields))
    assert review.store.decisions.all() == []


def test_a_conflict_replaces_the_hand_written_line(review, project, file):
    old = line(review, project, "Mock")
    review.accept(make_proposal("Call the sandbox gateway.", action="replace", relation="conflicts", subjects=(old,)))
    write(review)
    assert file.read_text() == OWN.replace(old.text, "Call the sandbox gateway.")
    assert [version.text for version in review.rules()[0].versions] == [old.text, "Call the sandbox gateway."]


def test_upkeep_of_hand_written_lines_is_undone_to_the_byte(review, project, file):
    lines = [line(review, project, text) for text in ("Use fixtures", "Mock")]
    review.commit(review.merging(lines, replace(review.draft_of(lines[0]), text="Mock the gateway in a fixture.")))
    write(review)
    assert file.read_text() == "# Shop\n\n## Testing\n\n- Mock the gateway in a fixture.\n"
    merged = line(review, project, "Mock")
    review.commit(review.editing(merged, replace(review.draft_of(merged), scope="user")))
    write(review)
    assert "Mock" not in file.read_text()
    assert merged.text in (review.config.places.claude / "CLAUDE.md").read_text()
    undo(review, 4)
    assert (file.read_text(), review.rules()) == (OWN, [])


def test_a_retired_rule_is_restored_where_it_stood_in_any_version(review, project):
    target = project / "GUIDE.md"
    target.write_text(OWN)
    rule = review.add(Draft(text="Test with pytest.", project=str(project), file=str(target)))
    review.commit(
        review.editing(review.line(rule.id), replace(review.draft_of(review.line(rule.id)), text="Test well."))
    )
    write(review)
    review.commit(review.retiring(review.line(rule.id)))
    write(review)
    assert (target.read_text(), review.rules()[0].status) == (OWN, "retired")
    review.commit(review.restoring(review.line(rule.id), 1))
    write(review)
    assert target.read_text() == OWN + "- Test with pytest.\n"


@pytest.mark.parametrize(("gate", "left"), [("a", "new\n"), ("b", "old\n"), (None, "mine\n")])
def test_an_agents_own_write_is_kept_reverted_or_rewritten(review, home, gate, left):
    (note := home / "note.md").write_text("new\n")
    change = FileChange(file=str(note), before="old\n", after="new\n")
    proposal = make_proposal(action="revert", change=change, wordings=Wordings("Keep.", "Revert.", "Revert."))
    review.accept(proposal, review.draft(proposal, gate) if gate else Draft(text="mine"))
    write(review)
    assert (note.read_text(), review.unwritten(), review.rules()) == (left, 0, [])
    undo(review)
    assert note.read_text() == "new\n"


def test_adding_a_rule_again_brings_back_its_deleted_line(review, project, file):
    for _ in range(2):
        file.write_text(OWN)
        review.add(Draft(text="Run the tests first.", project=str(project)))
        assert review.unwritten() == 1
        write(review)
        assert file.read_text() == OWN + "- Run the tests first.\n"
