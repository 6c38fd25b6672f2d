import itertools
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.errors import InputError, ModelError
from saidonce.core.ingest import ScanRequest, propose_turn, rehearse, scan, submit, unread
from saidonce.core.review import Review
from saidonce.core.store import Store
from saidonce.core.store.journal import Journal
from saidonce.core.store.sessions import Funnel, count_funnel
from support.models import answer, lesson
from support.records import make_turn
from support.scanning import UV, on_disk, stored_texts, tell, tell_often, until, with_model


def sent(route):
    return "\n".join(request.messages[-1].text for request in route.requests)


def test_a_repeated_correction_becomes_a_proposal_and_a_second_scan_changes_nothing(config, store, project):
    tell_often(config, project, UV, 3)
    tell(config, "s9", project, "Add a page for refunds.")
    report = scan(Review(config))
    assert (report.turns, report.distilled, report.critiques, len(report.proposals)) == (4, 4, 3, 1)
    assert count_funnel(store) == Funnel(sessions=4, turns=4, critiques=3, proposals=1)
    before = on_disk(config)
    assert not scan(Review(config)).changed
    assert on_disk(config) == before


def test_a_scan_with_nothing_new_opens_neither_the_turns_nor_numpy(config, project):
    tell_often(config, project, UV)
    scan(Review(config))
    code = (
        "import os, sys; from saidonce.tui.cli import main;"
        "sys.addaudithook(lambda event, args: event == 'open' and 'evidence.jsonl' in str(args[0]) and os._exit(2));"
        "sys.exit(main(['scan']) or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_correction_after_the_rule_was_written_is_a_relapse(config, store, project):
    review = Review(config)
    tell_often(config, project, UV, 3)
    review.accept(store.proposals.get(scan(review).proposals[0]))
    review.apply(review.plan())
    tell(config, "later", project, UV)
    assert (scan(review).relapses, review.queue()) == (1, [])
    tell(config, "later still", project, UV)
    assert scan(review).relapses == 1
    assert [(entry.proposal.relation, entry.proposal.occurrences) for entry in review.queue()] == [("ignored", 2)]


def test_each_distiller_reads_each_turn_once_and_the_id_survives_the_change(config, store, project, monkeypatch):
    review, route = with_model(config, monkeypatch)
    tell_often(config, project, lesson(UV), 3)
    (name,) = scan(Review(config)).proposals
    assert (route.requests, len(unread(review))) == ([], 3)
    assert scan(review).tokens
    assert [(each.id, each.distiller) for each in store.proposals.all()] == [(name, "model")]
    route.requests.clear()
    tell(config, "s9", project, "Add a page for refunds.")
    assert scan(review).distilled == 1
    assert UV not in route.prompts("read")[0]


def test_a_failed_scan_keeps_what_it_read_and_the_next_goes_on(config, store, project, monkeypatch):
    review, route = with_model(config, monkeypatch, ModelError("The service is overloaded."))
    tell_often(config, project, lesson(UV))
    report = scan(review)
    assert (report.turns, report.unread, "overloaded" in report.failure) == (2, 2, True)
    route.script = [answer]
    report = scan(review)
    assert (report.turns, report.distilled, len(report.proposals), report.failure) == (0, 2, 1, "")


def test_a_cap_stops_a_scan_before_anything_is_sent(config, project, monkeypatch):
    review, route = with_model(config, monkeypatch, max_tokens=10)
    tell_often(config, project, lesson(UV))
    assert "cap" in scan(review).failure
    assert (route.requests, len(unread(review))) == ([], 2)


def test_a_model_gets_only_what_the_filters_ask_for_however_much_is_stored(config, project, home, monkeypatch):
    review, route = with_model(config, monkeypatch)
    tell_often(config, home / "diary", "Always write the diary in Latin, never Greek.", 3, prefix="d")
    tell_often(config, project, lesson(UV))
    elsewhere = tell(config, "x", home / "blog", "A turn of the blog.")
    scan(Review(config))
    scan(review, ScanRequest(project="shop"))
    assert "blog" not in sent(route)
    scan(review, ScanRequest((elsewhere,)))
    assert UV in sent(route) and "blog" in sent(route) and "Latin" not in sent(route)


def test_a_project_that_is_excluded_later_is_erased_and_not_sent(config, store, project, home, monkeypatch):
    tell_often(config, home / "diary", "Always write the diary in Latin, never Greek.", 3, prefix="d")
    tell_often(config, project, lesson(UV))
    scan(Review(config))
    review, route = with_model(replace(config, exclude=("diary",)), monkeypatch)
    scan(review)
    assert "Latin" not in sent(route) + on_disk(config)
    assert scan(Review(config)).distilled == 3


def test_two_scans_at_once_pay_once_and_leave_the_store_free_meanwhile(config, store, project, monkeypatch):
    stages, reports = [], []
    second = threading.Thread(
        target=lambda: reports.append(scan(Review(review.config), progress=lambda stage, *_: stages.append(stage)))
    )

    def slow(prompt):
        second.start()
        until(lambda: "waiting for another scan" in stages)
        with Store(config.places.state).locked():
            return answer(prompt)

    review, route = with_model(config, monkeypatch, slow, answer)
    tell_often(config, project, lesson(UV))
    reports.append(scan(review))
    second.join()
    assert sorted(report.distilled for report in reports) == [0, 2]
    assert (len(route.prompts("read")), len(store.proposals), len(store.turns)) == (1, 1, 2)


def test_turns_that_came_to_nothing_expire_and_are_not_read_again(config, store, project, monkeypatch):
    review, route = with_model(config, monkeypatch)
    everything = ScanRequest(since="all")
    tell_often(config, project, lesson(UV), days_ago=400)
    log = tell(config, "s9", project, "Add a page for refunds.", 400)
    scan(review, everything)
    scan(review, everything)
    assert len(store.turns) == 3  # the period counts from when they were stored
    later = clock.days_ago(-91)
    monkeypatch.setattr(clock, "now", lambda: later)
    scan(review, everything)
    assert (stored_texts(store), "refunds" in on_disk(config)) == ([lesson(UV)] * 2, False)
    route.requests.clear()
    log.rename(log.with_name("moved.jsonl"))
    assert (scan(review, everything).turns, route.requests, count_funnel(store).turns) == (0, [], 3)


def test_any_turn_can_be_made_a_proposal_once_and_scans_leave_it_be(config, store, project):
    review = Review(config)
    tell(config, "s1", project, "hmm, the refund page again")
    (turn,) = rehearse(review, ScanRequest())[1]
    proposal = propose_turn(review.config, review.store, turn)
    assert propose_turn(review.config, review.store, turn) == proposal
    scan(review)
    assert [(entry.proposal.id, entry.proposal.evidence[0].turn) for entry in review.queue()] == [
        (proposal.id, turn.id)
    ]
    with pytest.raises(InputError, match="excluded"):
        propose_turn(replace(config, exclude=("shop",)), review.store, turn)


def test_submitted_turns_alone_are_distilled_with_secrets_redacted(config, store, project, monkeypatch):
    review, route = with_model(config, monkeypatch)
    tell(config, "s1", project, "A turn that waits.")
    rehearse(review, ScanRequest())
    secret = "ghp_" + "a1B2c3D4e5" * 4
    turn = make_turn(lesson(UV, f"I pasted {secret[:40]}."), origin="evaluator")
    assert submit(review.config, review.store, [turn]).distilled == 1
    assert submit(review.config, review.store, [turn]).repeats == 1
    assert "waits" not in sent(route) and secret[:40] not in sent(route) + on_disk(config)


@pytest.mark.parametrize("fatal", range(1, 7))
def test_a_scan_that_dies_at_any_write_is_made_whole_by_the_next(config, store, project, monkeypatch, fatal):
    tell_often(config, project, UV, 3)
    writes, append = itertools.count(1), Journal._append

    def dying(journal, line):
        if next(writes) == fatal:
            raise KeyboardInterrupt
        append(journal, line)

    monkeypatch.setattr(Journal, "_append", dying)
    with pytest.raises(KeyboardInterrupt):
        scan(Review(config))
    scan(Review(config))
    assert count_funnel(store) == Funnel(sessions=3, turns=3, critiques=3, proposals=1)
    assert store.proposals.all()[0].occurrences == 3


def test_the_store_is_not_taken_for_a_critique_file(config, project, home):
    tell_often(config, project, UV)
    scan(Review(config))
    report = scan(Review(config), ScanRequest((home,)))
    assert not report.changed and not report.problems


def test_a_model_counts_the_critiques_that_the_offline_distiller_had_found(config, project, monkeypatch):
    tell_often(config, project, lesson(UV))
    assert scan(Review(config)).critiques == scan(with_model(config, monkeypatch)[0]).critiques == 2


@pytest.mark.parametrize("journal", ["evidence", "ledger"])
def test_what_a_damaged_journal_lost_is_read_again_from_the_logs(config, project, journal):
    tell_often(config, project, UV)
    (proposal,) = scan(Review(config)).proposals
    path = config.places.state / f"{journal}.jsonl"
    path.write_bytes(path.read_bytes().replace(b"uv", b"XX"))
    review = Review(config)
    assert not (len(review.store.turns) and review.queue())
    scan(review)
    assert (len(review.store.turns), [entry.proposal.id for entry in review.queue()]) == (2, [proposal])
    assert not scan(review).changed
