import re
from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.ingest import scan
from saidonce.core.model import Wordings
from saidonce.core.proposals.queue import save
from saidonce.core.review import Review
from support.cli import attempt, run, run_json
from support.curating import MIGRATIONS, groups, holding, record, rule_with_relapses, say, write_logs
from support.models import answer
from support.pretend_model import block
from support.scanning import TESTS, UV, log_of, on_disk, tell, with_model

AT_FIRST = ["t1 t2 t3", "uv1 uv2 uv3 uv4"]


@pytest.fixture
def review(config, project):
    write_logs(config, project)
    review = Review(config)
    scan(review)
    assert groups(review) == AT_FIRST
    return review


@pytest.fixture(params=["offline", "model"])
def rescan(request, review, project, monkeypatch):
    """Say the lesson on uv once more, and scan: with the same distiller, or with a model that reads it all afresh."""

    def again():
        say(review.config, project, UV, "uv5", days_ago=1)
        assert not scan(review if request.param == "offline" else with_model(review.config, monkeypatch)[0]).failure

    return again


def test_a_dropped_quote_stays_out_until_that_is_undone(review, rescan):
    uv = holding(review, "uv1")
    (after,) = run_json("drop", uv.id[:6], record(review, "uv2"))
    assert (after["id"], after["occurrences"]) == (uv.id, 3) and after["confidence"] < uv.confidence
    rescan()
    assert groups(review) == ["t1 t2 t3", "uv1 uv3 uv4 uv5"] and holding(review, "uv1").id == uv.id
    assert "5 times" not in holding(review, "uv1").why
    assert "drop 1 quote" in run("undo", "--yes")
    assert groups(review) == ["t1 t2 t3", "uv1 uv2 uv3 uv4 uv5"]
    run("redo", "--yes")
    assert groups(review) == ["t1 t2 t3", "uv1 uv3 uv4 uv5"]


def test_a_split_stays_split_until_that_is_undone(review, rescan):
    uv = holding(review, "uv1")
    rest, new = run_json("split", uv.id, record(review, "uv3"), record(review, "uv4"))
    assert (rest["id"], rest["occurrences"], new["occurrences"]) == (uv.id, 2, 2)
    rescan()
    assert [each.replace(" uv5", "") for each in groups(review)] == ["t1 t2 t3", "uv1 uv2", "uv3 uv4"]
    assert holding(review, "uv3").id == new["id"]
    run("undo", "--yes")
    assert groups(review) == ["t1 t2 t3", "uv1 uv2 uv3 uv4 uv5"] and holding(review, "uv3").id == uv.id


def test_a_join_stays_joined_until_that_is_undone(review, rescan):
    tests, uv = holding(review, "t1"), holding(review, "uv1")
    run("join", tests.id, uv.id)
    rescan()
    assert groups(review) == ["t1 t2 t3 uv1 uv2 uv3 uv4 uv5"]
    assert "8 times" in holding(review, "uv1").why
    assert (holding(review, "uv1").id, holding(review, "uv1").wordings) == (tests.id, tests.wordings)
    run("undo", "--yes")
    assert [each.replace(" uv5", "") for each in groups(review)] == AT_FIRST and holding(review, "uv1").id == uv.id


def test_turns_that_a_search_finds_become_a_proposal_until_that_is_undone(review, rescan):
    found = run_json("search", "migration")
    assert {each["text"] for each in found} == set(MIGRATIONS)
    assert set(found[0]) >= {"session", "record", "time", "project", "agent", "text"}
    (made,) = run_json("propose", *(each["record"] for each in found))
    assert made["evidence"][0]["quote"] == "That migration went out last week."
    assert "already" in attempt("propose", *(each["record"] for each in found)).err
    rescan()
    assert holding(review, "m1").id == made["id"] and "m1 m2" in groups(review)
    run("undo", "--yes")
    assert groups(review) == ["t1 t2 t3", "uv1 uv2 uv3 uv4 uv5"]


def test_more_like_a_quote_is_what_its_proposal_lacks_and_can_be_added(review, project):
    tell(review.config, "late", project, "Which version of pip do we have?", 1)
    scan(review)
    uv = holding(review, "uv1")
    shown = run("search", "--like", record(review, "uv1"), "--limit", 1)
    assert "Which version of pip" in shown
    run("propose", shown.split()[0], "--into", uv.id)
    assert groups(review) == ["late uv1 uv2 uv3 uv4", "t1 t2 t3"]
    run("undo", "--yes")
    assert holding(review, "uv1") == uv


def test_accepting_as_new_leaves_the_line_and_one_undo_brings_the_replacement_back(review, project, rescan):
    file, line = project / "CLAUDE.md", "- Install the fonts with Homebrew.\n"
    file.write_text(line)
    wrong = replace(holding(review, "uv1"), action="replace", relation="conflicts", subjects=tuple(review.memory()))
    save(review.store, wrong)
    assert "In place of" not in run("accept", wrong.id, "--as-new")
    rescan()
    assert groups(review) == ["t1 t2 t3"]
    run("undo", "--yes")
    assert (holding(review, "uv1").subjects, review.rules()) == (wrong.subjects, [])
    run("redo", "--yes")
    run("apply", "--yes")
    assert line in file.read_text() and "uv" in file.read_text()


def test_a_rule_wrongly_taken_for_ignored_is_accepted_in_the_words_of_its_quotes(review, project):
    (project / "CLAUDE.md").write_text("- Install the fonts with Homebrew.\n")
    wordings = Wordings(*["IMPORTANT: Install the fonts with Homebrew."] * 3)
    uv = replace(holding(review, "uv1"), wordings=wordings, subjects=tuple(review.memory()))
    save(review.store, replace(uv, action="replace", relation="ignored"))
    run("accept", uv.id, "--as-new")
    assert "uv" in review.rules()[0].text and "fonts" not in review.rules()[0].text


def test_a_false_relapse_comes_off_a_rule_and_its_effect_until_that_is_undone(review, project, monkeypatch):
    rule = rule_with_relapses(review, project, "r1", "r2")
    assert groups(review) == ["r1 r2", "t1 t2 t3"] and "It keeps being ignored" in run("why", rule.id)
    assert len(re.findall("^[0-9a-f]{8} ", attempt("drop", f"{rule.file}:{rule.line}").err, re.MULTILINE)) == 2
    run("drop", rule.id, record(review, "r1"))
    scan(with_model(review.config, monkeypatch)[0])
    assert groups(review) == ["t1 t2 t3"] and "After: 1 correction" in run("why", rule.id)
    run("undo", "--yes")
    assert groups(review) == ["r1 r2", "t1 t2 t3"] and "After: 2 corrections" in run("why", rule.id)


def test_a_model_renews_the_wordings_and_is_shown_the_corrections(review, project, monkeypatch):
    uv = holding(review, "uv1")
    assert "need a model" in attempt("renew", uv.id).err
    run("drop", uv.id, record(review, "uv2"))
    _, route = with_model(review.config, monkeypatch, {"b": "Install with uv.", "why": "pip broke the lock."}, answer)
    review.config.places.config_file.write_text('distiller = "command"\n')
    assert run_json("renew", uv.id)[0]["wordings"] == dict.fromkeys("abc", "Install with uv.")
    say(review.config, project, "Sign each tag.", "s1", "s2")
    run("scan")
    assert holding(review, "uv1").wordings.b == "Install with uv."
    for purpose in ("reword", "group", "word"):
        ((what, _, quote),) = block(route.prompts(purpose)[0], "corrections")
        assert (what, "uv" in quote) == ("dropped", True)
    run("undo", "--yes")
    assert holding(review, "uv1").wordings == uv.wordings


def test_what_cannot_be_done_is_named_and_changes_nothing(review):
    uv, tests = holding(review, "uv1"), holding(review, "t1")
    review.skip(tests)
    own, foreign = [each.record for each in uv.evidence], record(review, "t1")
    before = on_disk(review.config)
    for arguments, cause in (
        (("drop", "ffff", own[0]), "No proposal or rule has the id `ffff`"),
        (("drop", uv.id, own[0], foreign), f"`{foreign}` is no quote of proposal {uv.id}"),
        (("drop", uv.id, ""), "is no quote"),
        (("drop", uv.id, *own), "no quote. Skip"),
        (("drop", tests.id, foreign), "was skipped already"),
        (("split", uv.id, foreign), "is no quote"),
        (("split", uv.id, *own), "leave at least one"),
        (("join", uv.id, uv.id[:5]), "two different"),
        (("join", uv.id, "ffff"), "No proposal has the id"),
        (("join", uv.id, tests.id), "was skipped already"),
        (("propose", own[0], "nothing"), "`nothing` is no stored turn"),
        (("propose", own[0], "--into", uv.id), "already"),
        (("accept", "--ready", "--as-new"), "by its id"),
        (("search", "uv", "--since", "soon"), "not a date"),
        (("search", "uv", "--agent", "hal"), "no source called"),
        (("search", "x" * 5000), "the limit is 4,000"),
    ):
        result = attempt(*arguments)
        assert (result.code, result.out) == (1, "") and cause in result.err, (arguments, result)
    assert on_disk(review.config) == before


def test_forgetting_reaches_the_quotes_that_corrections_hold(review, project):
    tell(review.config, "secret", project, "Never deploy to zanzibar on Fridays.", 1)
    scan(review)
    run("propose", record(review, "secret"), "--into", holding(review, "uv1").id)
    run("split", holding(review, "uv1").id, record(review, "secret"))
    run("join", holding(review, "t1").id, review.history().active[-1].curation.changes[1].after.id)
    run("forget", "--session", "secret", "--yes")
    assert "zanzibar" not in on_disk(review.config).casefold()
    for _ in range(3):
        run("undo", "--yes")
    assert groups(review) == AT_FIRST


def test_a_search_says_when_turns_have_expired_and_how_to_read_them_again(review, monkeypatch):
    run("forget", "--session", "m2", "--yes")
    log_of(review.config, "m4").unlink()
    scan(Review(replace(review.config, retention_days=1e-9)))
    result = attempt("search", "migration", "--json")
    assert result.out == "[]\n" and "3 older turns are no longer stored" in result.err and "--read-again" in result.err
    later = clock.days_ago(-review.config.retention_days - 1)
    monkeypatch.setattr(clock, "now", lambda: later)
    result = attempt("search", "migration", "--read-again")
    assert "Stored 2 turns again" in result.err and "1 older turn is no longer stored" in result.err
    assert MIGRATIONS[0] in result.out and MIGRATIONS[1] not in result.out
    assert scan(review).distilled == 0 and TESTS in run("search", "tests") and len(run_json("search", "migration")) == 1
