"""Decisions, writes and undos amid what people do to their files, and to the store."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from saidonce.core.errors import InputError
from saidonce.core.memory import write as writes
from saidonce.core.provenance.listing import memory_rows
from saidonce.core.review import Draft
from support.cli import attempt, run, run_json
from support.governing import undo, write
from support.memory import tree

OWN = "# Shop\n\n## Testing\n\n- Use fixtures, not setUp.\n"
RULE = "Run the tests before each commit."


@pytest.fixture
def file(project, monkeypatch):
    monkeypatch.chdir(project)
    (project / "CLAUDE.md").write_text(OWN)
    return project / "CLAUDE.md"


@pytest.fixture
def rule(review, project, file):
    added = review.add(Draft(text=RULE, project=str(project)))
    write(review)
    return added


def test_a_line_reworded_by_hand_gets_no_second_copy_after_an_undo(review, file, rule):
    file.write_text(edited := file.read_text().replace("each commit", "each commit, please"))
    undo(review)
    write(review)
    assert (file.read_text(), review.rules()[0].status) == (edited, "applied")


def test_redo_and_restore_bring_back_a_line_that_was_deleted_by_hand(review, file, rule):
    written = file.read_text()
    file.write_text(OWN)
    undo(review)
    review.reverse(review.plan_redo())
    assert file.read_text() == written
    file.write_text(OWN)
    run("restore", rule.id)
    write(review)
    assert file.read_text() == written


def test_a_rule_is_followed_into_a_renamed_file(review, project, file, rule):
    moved = file.rename(project / "AGENTS.md")
    assert [(row.status, row.line.file) for row in memory_rows(review) if row.rule] == [("applied", str(moved))]
    run("edit", "AGENTS.md:6", "--text", "Test first.")
    write(review)
    assert (moved.read_text(), file.exists()) == (OWN + "- Test first.\n", False)


@pytest.mark.parametrize("how", ["symlink_to", "hardlink_to", "write_text"])
@pytest.mark.parametrize("agents", [("claude-code",), ("claude-code", "codex")])
def test_undo_follows_a_file_that_has_become_a_link_or_a_pointer(review, project, file, agents, how):
    (project / "AGENTS.md").write_text(OWN)
    review.add(Draft(text=RULE, project=str(project), agents=agents))
    write(review)
    real = file.replace(project / "AGENTS.md")
    getattr(file, how)("AGENTS.md")
    undo(review)
    assert real.read_text() == OWN


def test_a_rule_never_goes_into_a_merge_conflict(review, file):
    conflict = "<<<<<<< HEAD\n- Test with tox.\n=======\n- Test with nox.\n>>>>>>> other\n"
    file.write_text(OWN + conflict)
    run("add", RULE)
    write(review)
    assert conflict in file.read_text()
    assert RULE in file.read_text()


def test_a_similar_line_in_another_file_is_not_taken_for_a_deleted_rule(review, project, file, rule):
    file.write_text(OWN)
    (project / "AGENTS.md").write_text("- Run the tests before each commit on CI.\n")
    run("retire", rule.id)
    assert not review.plan().edits


def test_the_neighbour_of_a_hand_written_line_is_never_removed_in_its_place(review, file):
    neighbour = "- Run the tests of the web folder before each commit.\n"
    file.write_text(neighbour.replace("web", "api") + neighbour)
    run("retire", "CLAUDE.md:1")
    file.write_text(neighbour)
    write(review)
    assert file.read_text() == neighbour


def test_a_line_that_version_control_put_back_can_be_retired(review, file):
    run("edit", "CLAUDE.md:5", "--text", "Share set-up through conftest.")
    write(review)
    file.write_text(OWN)
    run("retire", "CLAUDE.md:5")
    write(review)
    assert "fixtures" not in file.read_text()


@pytest.mark.parametrize("kind", ["claude-md", "memory", "skill", "note"])
def test_writes_whose_records_have_aged_out_are_still_undone(review, home, project, file, monkeypatch, kind):
    monkeypatch.setattr(writes, "KEPT_WRITES", 1)
    states = [tree(home)]
    rule = run_json("add", RULE, "--kind", kind, "--agent", "claude-code,gemini")
    for command in (["rules"], ["edit", rule["id"], "--text", "Test first."], ["retire", "CLAUDE.md:5"]):
        run(*command)
        write(review)
        states.append(tree(home))
    assert len(review.store.table(writes.WRITES)) == 1
    for state in reversed(states[:-1]):
        undo(review)
        undo(review)
        assert {*filter(None, tree(home).values())} == {*filter(None, state.values())}


def test_undo_takes_the_line_out_though_the_journal_of_writes_is_garbage(store, file, rule):
    (store.folder / "writes.jsonl").write_bytes(b"\0garbage")
    result = attempt("undo", "--yes")
    assert (result.code, file.read_text()) == (0, OWN)
    assert "Nothing in it could be recovered" in result.err


def test_a_reworded_rule_names_its_new_file_for_its_new_words(review, project, rule):
    run("edit", rule.id, "--text", "Never test.", "--kind", "note")
    assert review.rules()[0].targets[0].file.endswith("never-test.md")


@pytest.mark.parametrize("seed", range(6))
def test_a_random_walk_loses_no_line_of_the_users_and_can_be_undone_whole(review, home, project, file, seed):
    chance, own = random.Random(seed), OWN.splitlines()
    places = [{"kind": "memory"}, {"kind": "note"}, {"scope": "user"}, {"scope": "path:a/**"}, {"section": "Git"}, {}]
    for step in range(20):
        draft = Draft(text=f"Rule {step} {chance.random()}.", project=str(project), **chance.choice(places))
        lines = [row.line for row in memory_rows(review) if row.rule]
        action = chance.choice(
            ["add", "apply", "apply", "undo", "hand", *(["edit", "merge", "retire"] if lines else [])]
        )
        with suppress(InputError):
            match action:
                case "add":
                    review.add(replace(draft, agents=("claude-code", "codex")))
                case "edit":
                    review.commit(review.editing(chance.choice(lines), draft))
                case "merge":
                    review.commit(review.merging(chance.choices(lines, k=2), draft))
                case "retire":
                    review.commit(review.retiring(chance.choice(lines)))
                case "apply":
                    write(review)
                    assert not review.unwritten()
                case "undo" if review.plan_undo():
                    undo(review)
                case "hand":
                    own.append(f"- Mine {step}.")
                    file.write_text(f"{file.read_text()}{own[-1]}\n")
    while review.plan_undo():
        undo(review)
    assert set(own) <= set(file.read_text().splitlines())
    assert not any(b"Rule " in content for content in tree(home).values() if content)
