import json

import pytest

from saidonce.core.config import Config, Places
from saidonce.core.review import Review
from saidonce.core.sharing.export import ExportRequest, export
from support.cli import attempt, run, run_json
from support.governing import approve


def sent(*rules, **fields):
    return json.dumps({"format": "saidonce-export", "version": 1, "rules": rules} | fields)


def queued(review):
    return {entry.proposal.wordings.b: entry.proposal for entry in review.queue()}


def test_a_colleagues_export_joins_the_queue_once(review, project, tmp_path):
    theirs = Review(Config(places=Places.under(tmp_path / "colleague")))
    approve(theirs, tmp_path / "colleague" / "shop", "Keep prices in cents.", times=9, strength=2.0)
    content = export(theirs, ExportRequest(format="json")).content
    assert len(run_json("import", "-", stdin=content)["proposals"]) == 1
    (entry,) = review.queue()
    assert (entry.proposal.origin, entry.proposal.project, entry.ready) == ("import", str(project), False)
    assert not review.rules()
    run("reject", entry.proposal.id)
    assert run_json("import", "-", stdin=content) == {"proposals": [], "known": 0, "repeats": 1, "notes": []}


def test_what_memory_says_is_not_proposed_and_its_opposite_is_a_conflict(review, project):
    (project / "CLAUDE.md").write_text("- Never commit secrets to the repository.\n- Use npm, not pnpm.\n")
    content = sent({"text": "Do not commit secrets to the repo."}, {"text": "Use pnpm, not npm."})
    assert run_json("import", "-", stdin=content)["known"] == 1
    (proposal,) = queued(review).values()
    assert (proposal.relation, proposal.subjects[0].text) == ("conflicts", "Use npm, not pnpm.")


def test_an_unknown_project_goes_to_the_working_one_until_another_is_named(review, project, home):
    content = sent({"text": "Be brief.", "project": "store"})
    assert "No project here is called `store`" in attempt("import", "-", stdin=content).err
    assert queued(review)["Be brief."].project == str(project)
    (home / "other").mkdir()
    run("import", "-", "--project", home / "other", stdin=content)
    assert [each.project for each in queued(review).values()] == [str(home / "other")]


def test_an_import_chooses_no_path_and_brings_no_secret(review, project, home):
    key = "ghp_" + "a1B2" * 9
    places = {"files": [str(home / "x.md")], "slug": "../x", "project": "../..", "project_path": str(home)}
    rule = {"text": f"Log in\nwith {key}.", "kind": "note", "why": "w " * 9999, "quotes": [{"quote": key}] * 99}
    run("import", "-", stdin=sent(rule | places))
    (proposal,) = queued(review).values()
    assert key not in repr(proposal)
    assert len(repr(proposal)) < 4000
    assert all(edit.path.startswith(str(project)) for edit in review.preview(proposal, review.draft(proposal)).edits)


def test_a_bad_rule_is_named_and_the_others_come_in(review):
    bad = [
        7,
        {},
        {"text": " "},
        {"text": "x" * 5000},
        {"text": "A.", "scope": "path:../*"},
        {"text": "A.", "kind": "x"},
    ]
    report = run_json("import", "-", stdin=sent(*bad, {"text": "Be \ud800 brief.", "scope": "user", "why": None}))
    assert [note.split()[1] for note in report["notes"]] == list("123456")
    assert list(queued(review)) == ["Be \ufffd brief."]


def test_an_export_that_was_pasted_from_a_chat_is_read(review):
    content = sent({"text": "\x1b[31mBe brief.\x1b[0m", "quotes": [{"quote": "Too long!", "signal": "Format-Edict"}]})
    run("import", "-", stdin=f"```json\n{content}\n```\n")
    assert queued(review)["Be brief."].signal == "format-edict"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_export_that_was_saved_again_on_windows_is_read(review, encoding):
    content = sent({"text": "Say café."}).replace("\\u00e9", "é") + "\r\n"
    run("import", "-", stdin=content.encode(encoding))
    assert list(queued(review)) == ["Say café."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "is not a saidonce export"),
        (sent(version=2), "Upgrade"),
        (sent(*[{}] * 1001), "over 1,000 rules"),
    ],
    ids=["empty", "deep", "other", "newer", "many"],
)
def test_what_is_no_usable_export_is_refused_with_its_cause(review, content, cause):
    result = attempt("import", "-", stdin=content)
    assert result.code == 1
    assert cause in result.err
