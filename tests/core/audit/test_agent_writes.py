import shutil
from dataclasses import replace

import pytest

from saidonce.core.agents.claude_code.memory import auto_memory_folder
from saidonce.core.audit.agent_writes import SNAPSHOTS, forget, notice
from saidonce.core.review import Draft
from support.governing import add_sessions, approve, undo, write

FIRST, SECOND, THIRD = "Staging is shared.\n", "Staging is ours alone.\n", "Staging is gone.\n"


@pytest.fixture
def entry(review, project):
    """An entry in a folder whose baseline has been taken."""
    add_sessions(review, project, 1, "2026-03-01T00:00:00.000Z")
    file = auto_memory_folder(review.config, str(project)) / "staging.md"
    file.parent.mkdir(parents=True)
    file.write_text(FIRST)
    file.with_name("MEMORY.md").write_text("- [Staging](staging.md) — shared\n")
    assert notice(review.config, review.store) == []
    return file


def changes(review):
    notice(review.config, review.store)
    return [(each.proposal.change.before, each.proposal.change.after) for each in review.queue()]


def judge(review, choice):
    (proposal,) = notice(review.config, review.store)
    review.accept(proposal, review.draft(proposal, choice))


def test_several_changes_before_review_are_one_proposal(review, entry):
    entry.write_text(SECOND)
    assert changes(review) == changes(review) == [(FIRST, SECOND)]
    entry.write_text(THIRD)
    assert changes(review) == [(FIRST, THIRD)]
    entry.write_text(FIRST)
    assert changes(review) == []


def test_a_kept_change_is_the_new_baseline(review, entry):
    entry.write_text(SECOND)
    judge(review, "a")
    assert not review.plan().edits
    entry.write_text(THIRD)
    assert changes(review) == [(SECOND, THIRD)]


@pytest.mark.parametrize("watching", [True, False])
def test_a_revert_and_its_undo_do_not_come_back(review, entry, watching):
    entry.write_text(SECOND)
    judge(review, "b")
    write(review)
    assert entry.read_text() == FIRST
    assert not watching or changes(review) == []
    undo(review)
    assert not watching or changes(review) == []
    undo(review)
    assert changes(review) == [(FIRST, SECOND)]


def test_own_text_becomes_the_file(review, entry):
    entry.write_text(SECOND)
    (proposal,) = notice(review.config, review.store)
    review.accept(proposal, Draft(text=THIRD))
    write(review)
    assert (entry.read_text(), changes(review)) == (THIRD, [])


def test_a_change_after_an_unwritten_revert_is_set_against_what_was_wanted(review, entry):
    entry.write_text(SECOND)
    judge(review, "b")
    entry.write_text(THIRD)
    assert changes(review) == [(FIRST, THIRD)]


def test_a_deleted_folder_can_be_put_back(review, entry):
    shutil.rmtree(entry.parent)
    for proposal in notice(review.config, review.store):
        review.accept(proposal, review.draft(proposal, "b"))
    write(review)
    assert (entry.read_text(), changes(review)) == (FIRST, [])


def test_our_own_entry_and_its_undo_do_not_come_back(review, project, entry):
    approve(review, project, "Prices are in cents.", kind="memory")
    write(review)
    assert len(list(entry.parent.iterdir())) == 3
    assert changes(review) == []
    undo(review)
    assert changes(review) == []


@pytest.mark.parametrize("agent_first", [True, False])
def test_an_agents_line_is_told_from_ours_in_the_same_file(review, project, entry, agent_first):
    index = entry.with_name("MEMORY.md")
    approve(review, project, "Prices are in cents.", kind="memory")
    steps = [lambda: index.write_text("- Deploys are on Fridays\n" + index.read_text()), lambda: write(review)]
    for step in steps if agent_first else reversed(steps):
        step()
    ((before, after),) = changes(review)
    assert "cents" in before
    assert after == "- Deploys are on Fridays\n" + before


def test_a_change_that_weakens_a_safeguard_suggests_the_revert(review, entry):
    entry.write_text("Skip the tests when they are slow.\n")
    assert notice(review.config, review.store)[0].suggested == "b"


def test_new_line_ends_and_unreadable_content_are_no_change(review, entry):
    for content in (FIRST.replace("\n", "\r\n").encode(), b"\0\1\2\3\xff"):
        entry.write_bytes(content)
        assert changes(review) == []


def test_no_copy_is_kept_of_an_excluded_or_forgotten_project(review, project, entry):
    forget(review.store, str(project))
    assert not review.store.table(SNAPSHOTS).all()
    notice(review.config, review.store)
    notice(replace(review.config, exclude=("shop",)), review.store)
    assert not review.store.table(SNAPSHOTS).all()
