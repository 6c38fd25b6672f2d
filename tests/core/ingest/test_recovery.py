import itertools
import shutil

import pytest

from saidonce.core.ingest import forget, scan
from saidonce.core.model import Critique
from saidonce.core.review import Review
from saidonce.core.stats import gather
from support.cli import attempt, run, run_json
from support.models import lesson
from support.programs import killed_at
from support.records import make_proposal, make_turn
from support.scanning import TESTS, UV, on_disk, stored_texts, tell, tell_often, with_model


def after_each_kill(config, home, action):
    """Kill the action at each of its writes in turn, each time from the present state."""
    state = config.places.state
    state.mkdir(exist_ok=True)
    shutil.copytree(state, home / "saved")
    for step in itertools.count():
        shutil.rmtree(state)
        shutil.copytree(home / "saved", state)
        if not killed_at(step, lambda: action(Review(config))):
            assert step > 3
            return
        yield step


@pytest.mark.parametrize("journal", ["evidence", "ledger", "activity"])
def test_a_journal_that_was_set_back_is_made_up_for_and_doctor_says_so(config, project, journal):
    path = config.places.state / f"{journal}.jsonl"
    tell_often(config, project, UV, 3)
    run("scan")
    older = path.read_bytes()
    tell_often(config, project, TESTS, 3, prefix="t")
    run("scan")
    whole = run_json("stats")["funnel"]
    assert run_json("doctor")["setback"] == ""
    path.write_bytes(older)
    assert f"{journal}.jsonl fell behind" in run("doctor")
    assert "a scan made up for it" in attempt("scan").err
    assert run_json("stats")["funnel"] == whole
    assert stored_texts(Review(config).store).count(TESTS) == 3
    assert attempt("scan").err == ""
    assert "a scan made up for it" in run("doctor")


def test_a_model_reads_again_only_what_an_older_ledger_lacks(config, project, monkeypatch):
    review, _ = with_model(config, monkeypatch)
    ledger = config.places.state / "ledger.jsonl"
    tell_often(config, project, lesson(UV))
    scan(review)
    older = ledger.read_bytes()
    tell_often(config, project, lesson(TESTS), prefix="t")
    scan(review)
    ledger.write_bytes(older)
    assert scan(review).distilled == 2
    assert sorted(entry.proposal.wordings.b for entry in review.queue()) == [TESTS, UV]


def test_a_killed_scan_run_again_equals_an_unbroken_one(config, project, home):
    tell_often(config, project, UV, 3)
    tell(config, "s0", project, "Never mention the merger in commit messages.")
    tell(config, "s1", project, "No, make the header blue.")
    scan(Review(config))
    whole = gather(Review(config)).funnel
    shutil.rmtree(config.places.state)
    for step in after_each_kill(config, home, scan):
        scan(review := Review(config))
        assert (gather(review).funnel, review.store.take_warnings()) == (whole, []), step


def test_a_killed_forget_has_not_begun_or_is_finished_by_the_next_command(config, project, home):
    tell_often(config, project, "Never mention Zanzibar in commit messages.", 3)
    tell(config, "other", home / "blog", UV)
    run("scan")
    for step in after_each_kill(config, home, lambda review: forget(review, project="shop")):
        begun = Review(config).store.is_forgetting()
        said = attempt("list").err
        assert ("is now finished" in said, "Zanzibar" in on_disk(config)) == (begun, not begun), step
        assert UV in on_disk(config)


def test_secrets_that_an_earlier_release_stored_are_taken_off_the_disk(review, config):
    turn = make_turn("Stop setting env['DB_PASSWORD'] = 'sw0rdfish' in tests.", 1)
    review.store.turns.put(turn)
    review.store.proposals.put(make_proposal(turn.text, evidence=(Critique.of(turn, turn.text),)))
    scan(review)
    assert "sw0rdfish" not in on_disk(config)
    assert stored_texts(review.store) == ["Stop setting env['DB_PASSWORD'] = '[redacted]' in tests."]


@pytest.mark.parametrize("days", ["999999", "inf"])
def test_turns_can_be_kept_for_ever(config, project, days):
    tell_often(config, project, UV)
    run("scan")
    config.places.config_file.write_text(f"retention_days = {days}")
    run("scan")
    assert stored_texts(Review(config).store) == [UV, UV]
