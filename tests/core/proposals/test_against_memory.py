"""Memory changes while proposals wait, and after rules have left it."""

import pytest

from support.cli import run, run_json
from support.governing import write
from support.scanning import tell_often

OWN = "- Keep functions short.\n"


@pytest.fixture
def file(config, project, monkeypatch):
    monkeypatch.chdir(project)
    tell_often(config, project, "I said use pnpm, not npm.", 3)
    (project / "CLAUDE.md").write_text(OWN)
    return project / "CLAUDE.md"


def queued():
    run("scan")
    (proposal,) = run_json("list")
    return proposal


def test_a_line_written_by_hand_meanwhile_is_kept_and_gains_the_quotes(review, file):
    first = queued()
    file.write_text(content := f"{OWN}- Use pnpm instead of npm.\n")
    later = queued()
    assert (first["action"], later["action"], later["id"]) == ("add", "replace", first["id"])
    run("accept", later["id"])
    write(review)
    assert file.read_text() == content
    assert len(run_json("why", "CLAUDE.md:2")["proposals"][0]["evidence"]) == 3


def test_another_wording_replaces_the_rule_that_was_added_meanwhile(review, file):
    queued()
    run("add", "Use pnpm, not npm.")
    proposal = queued()
    assert "Acts on: Use pnpm, not npm." in run("show", proposal["id"])
    assert "In place of: Use pnpm, not npm." in run("accept", proposal["id"], "--text", "Always use pnpm.")
    write(review)
    assert file.read_text() == f"{OWN}- Always use pnpm.\n"


@pytest.mark.parametrize("scanned", [True, False])
def test_a_line_that_has_gone_again_is_written_after_all(review, file, scanned):
    queued()
    file.write_text(f"{OWN}- Use pnpm instead of npm.\n")
    proposal = queued()
    file.write_text(OWN)
    assert not scanned or queued()["action"] == "add"
    run("accept", proposal["id"])
    write(review)
    assert file.read_text() == f"{OWN}- Use pnpm instead of npm.\n"


@pytest.mark.parametrize("line", ["Use npm, not pnpm.", "Use pnpm workspaces for shared packages."])
def test_a_line_that_says_something_else_leaves_the_proposal_alone(file, line):
    first = queued()
    file.write_text(f"{OWN}- {line}\n")
    assert queued() == first


def test_an_ignored_line_is_sharpened_in_the_words_that_it_has_now(review, file):
    file.write_text(f"{OWN}- Use pnpm, not npm, to install packages.\n")
    assert queued()["relation"] == "ignored"
    file.write_text(file.read_text().replace("install", "install all"))
    run("accept", queued()["id"])
    write(review)
    assert file.read_text() == f"{OWN}- IMPORTANT: Use pnpm, not npm, to install all packages.\n"


def test_a_rule_that_was_retired_on_another_branch_is_found_by_the_audit(review, file):
    rule = run_json("add", "Sign each tag.")
    write(review)
    written = file.read_text()
    file.write_text(OWN)
    assert run_json("rules")[0]["files"] == []
    run("retire", rule["id"])
    write(review)
    file.write_text(written)
    (finding,) = run_json("audit")["findings"]
    run("accept", finding["proposal"])
    write(review)
    assert (file.read_text(), run_json("audit")["findings"]) == (OWN, [])


def test_the_copy_that_was_meant_to_stay_is_not_offered_for_retirement(review, file):
    file.write_text(OWN * 2)
    run("retire", "CLAUDE.md:2")
    write(review)
    assert (file.read_text(), run_json("audit")["findings"]) == (OWN, [])


def test_a_line_that_only_another_agent_reads_leaves_the_proposal_alone(file):
    first = queued()
    file.with_name("GEMINI.md").write_text("- Use pnpm, not npm.\n")
    assert queued() == first


def test_no_wording_is_lost_to_a_line_that_comes_and_goes(file):
    first = queued()
    file.write_text(f"{OWN}- {first['wordings']['b']}\n")
    assert queued()["action"] == "replace"
    file.write_text(OWN)
    assert queued()["wordings"] == first["wordings"]
