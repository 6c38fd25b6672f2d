import os
import subprocess

import pytest

from saidonce.core.review import Draft
from support.cli import attempt, run, run_json
from support.programs import SAIDONCE, run_saidonce
from support.records import make_proposal


@pytest.fixture
def proposal(store, project):
    store.proposals.put(made := make_proposal(project=str(project), times=3, strength=2))
    return made


def test_a_proposal_goes_from_the_list_to_a_file_and_back(proposal, project):
    [listed] = run_json("list")
    assert (listed["ready"], listed["wordings"]["b"], len(listed["evidence"])) == (True, proposal.wordings.b, 3)
    assert f"+ - {proposal.wordings.a}" in run("show", listed["id"][:4], "--choice", "a")
    run("accept", listed["id"], "--choice", "c")
    assert (run_json("list"), run_json("rules")[0]["status"]) == ([], "approved")
    assert f"+ - {proposal.wordings.c}" in run("apply", stdin="y\n")
    assert run_json("rules")[0]["files"] == [str(project / "CLAUDE.md")]
    run("undo", "--yes")
    assert not (project / "CLAUDE.md").exists()
    run("redo", "--yes")
    assert proposal.wordings.c in (project / "CLAUDE.md").read_text()


def test_accept_takes_a_text_and_a_scope(proposal, home):
    run("accept", proposal.id, "--text", "Test first.", "--scope", "user")
    run("apply", "--yes")
    assert "- Test first.\n" in (home / ".claude" / "CLAUDE.md").read_text()


def test_accept_ready_asks_once(proposal):
    run("accept", "--ready", stdin="n\n")
    assert len(run_json("list")) == 1
    run("accept", "--ready", stdin="y\n")
    assert run_json("list") == []


@pytest.mark.parametrize("verb", ["reject", "skip"])
def test_a_declined_proposal_leaves_the_list_until_undo(proposal, verb):
    run(verb, proposal.id)
    assert run_json("list") == []
    run("undo", "--yes")
    assert len(run_json("list")) == 1


def test_apply_writes_nothing_without_a_yes(home):
    run("add", "Use uv.", "--scope", "user")
    assert "Nothing was written" in run("apply", stdin="\n")
    refused = attempt("apply")
    assert (refused.code, "Pass --yes" in refused.err, (home / ".claude").exists()) == (1, True, False)


def test_having_nothing_to_do_is_no_failure():
    assert [run(verb).strip() for verb in ("apply", "undo")] == ["Nothing to write.", "Nothing to undo."]


def test_a_rule_belongs_to_the_working_folders_repository(project, monkeypatch):
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert run_json("add", "Use uv.")["targets"] == [str(project / "CLAUDE.md")]


def test_hand_written_lines_are_edited_merged_retired_and_restored(project, monkeypatch):
    monkeypatch.chdir(project)
    (file := project / "CLAUDE.md").write_text("- Use uv.\n- Install with uv.\n- Tag releases.\n")
    first, second, third = (row["id"] for row in run_json("rules", "--all"))
    run("merge", first, second, "--text", "Use uv for everything.")
    run("edit", first, "--text", "Use uv, not pip.")
    run("retire", third)
    run("apply", "--yes")
    assert file.read_text() == "- Use uv, not pip.\n"
    run("restore", third)
    run("apply", "--yes")
    assert file.read_text() == "- Use uv, not pip.\n- Tag releases.\n"


def test_outside_text_never_reaches_the_terminal_raw(store):
    store.proposals.put(hostile := make_proposal("[/bold]\x1b[2J \u202eevil"))
    for output in (run("list"), run("show", hostile.id), run("accept", hostile.id), run("rules"), run("apply", "-y")):
        assert "[/bold]" in output.replace("\\", "")
        assert not {"\x1b", "\u202e"} & set(output)


def test_an_error_is_one_sentence_on_stderr():
    failed = attempt("show", "nope", "--json")
    assert (failed.code, failed.out, failed.err.count("\n")) == (1, "", 1)


def test_a_locale_that_is_not_utf8_gets_escapes(store):
    store.proposals.put(make_proposal("日本語で答える。"))
    done = run_saidonce("list", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr, "\\u65e5" in done.stdout) == (0, "", True)


def test_a_closed_pipe_ends_quietly(proposal):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SAIDONCE, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["\x1b\u200b"], "is empty"), (["Test.", "--file", "."], "is a folder")]
)
def test_a_rule_that_could_never_be_written_is_refused_at_once(arguments, cause):
    assert cause in attempt("add", *arguments).err
    assert run_json("rules") == []


def test_a_working_folder_that_is_gone_is_named(project, monkeypatch):
    monkeypatch.chdir(project / ".git")
    (project / ".git").rmdir()
    assert "working folder no longer exists" in attempt("add", "Test.").err


def test_an_agent_with_no_personal_file_is_named_in_the_diff(review):
    review.add(Draft(text="Be brief.", scope="user", agents=("claude-code", "cursor")))
    assert "Cursor keeps personal rules in its settings" in run("apply", "--yes")
