from dataclasses import replace

import pytest

from saidonce.core.config import load_config
from saidonce.core.distill import protocol
from saidonce.core.distill.model import estimate, what_is_sent
from saidonce.core.doctor import examine
from saidonce.core.errors import ModelError
from saidonce.core.ingest import ScanRequest, consent, scan
from saidonce.core.ingest.scanning import Scan
from saidonce.core.llm import Offer
from saidonce.core.review import Review
from support.models import answer, lesson
from support.scanning import TESTS, UV, tell, tell_often, with_model


@pytest.fixture
def backlog(config, project, monkeypatch):
    """Two rounds: the newest two turns, then four older ones."""
    monkeypatch.setattr(protocol, "FIRST_ROUND", 2)
    tell_often(config, project, lesson(UV, "Old."), 2, days_ago=9, prefix="old")
    tell_often(config, project, lesson(TESTS), 2, days_ago=8, prefix="tests")
    tell_often(config, project, lesson(UV, "New."), 2, days_ago=1, prefix="new")


def queue_of(review):
    proposals = (entry.proposal for entry in review.queue())
    return sorted((each.distiller, each.wordings.b, each.occurrences) for each in proposals)


def test_the_newest_turns_are_proposals_before_the_rest_is_read_and_later_evidence_joins(backlog, config, monkeypatch):
    review, route = with_model(config, monkeypatch)
    seen = {}
    report = scan(review, progress=lambda stage, *_: seen.setdefault(stage, queue_of(review)))
    assert seen["the other 4 turns: reading"] == [("model", UV, 2)]
    assert queue_of(review) == [("model", TESTS, 2), ("model", UV, 4)]
    assert (report.distilled, len(report.proposals), report.grown) == (6, 2, ())
    turns = sorted(review.store.turns.all(), key=lambda turn: turn.time)
    shown = what_is_sent(turns, review.config)
    assert all(prompt in shown for prompt in route.prompts("read")) and estimate(turns, review.config).turns == 6


@pytest.mark.parametrize("written", [False, True])
def test_older_evidence_for_what_i_accepted_meanwhile_is_no_twin_and_no_relapse(backlog, config, monkeypatch, written):
    review, _ = with_model(config, monkeypatch)

    def review_meanwhile(stage, *_):
        if stage == "the other 4 turns: reading" and not review.rules():
            review.accept(review.queue()[0].proposal)
            if written:
                review.apply(review.plan())

    scan(review, progress=review_meanwhile)
    assert queue_of(review) == [("model", TESTS, 2)] and review.relapses() == []


def test_guesses_leave_once_a_model_has_read_their_turns_unless_i_have_judged_them(config, project, monkeypatch):
    tell_often(config, project, UV, 3)
    tell_often(config, project, TESTS, 3, prefix="t")
    offline = Review(config)
    scan(offline)
    judged = offline.queue()[0].proposal
    offline.skip(judged)
    review, _ = with_model(config, monkeypatch, ModelError("Down."), answer)
    assert scan(review).failure and len(review.queue()) == 1
    scan(review)
    assert [each.proposal.id for each in review.entries()] == [judged.id]
    tell(config, "later", project, "Rename the button.")
    assert scan(offline).distilled == 1 and offline.queue() == []


def test_a_preview_stays_while_the_model_has_read_its_turns_but_not_worded_the_lesson(config, project, monkeypatch):
    tell_often(config, project, lesson(UV), 3)
    offline = Review(config)
    scan(offline)
    (preview,) = offline.queue()
    review, _ = with_model(config, monkeypatch, answer, ModelError("Down."), answer)
    assert scan(review).failure
    tell(config, "later", project, "Rename the button.")
    scan(offline)
    assert offline.queue() == [preview]
    scan(review)
    assert [(each.proposal.id, each.proposal.distiller) for each in review.queue()] == [(preview.proposal.id, "model")]


def test_only_the_turns_that_were_counted_are_sent(config, project, monkeypatch):
    tell(config, "s1", project, "This was counted.")
    review, route = with_model(config, monkeypatch)
    run = Scan(review.config, review.store, ScanRequest())
    run.read_all()
    agreed = frozenset(turn.id for turn in consent.backlog(review, ScanRequest()))
    tell(config, "s2", project, "This came later.")
    run.distil(run.read_all(), run.open_client(), agreed)
    assert "was counted" in route.prompts("read")[0] and "came later" not in "".join(route.prompts("read"))
    assert run.is_behind()


def test_a_project_that_is_kept_offline_gets_previews_and_none_of_it_is_sent(config, project, home, monkeypatch):
    client = home / "code" / "client"
    client.mkdir()
    (client / "CLAUDE.md").write_text("- Zanzibar uses uv to install packages.\n")
    tell_often(config, client, "Never mention Zanzibar in commit messages.", 3, prefix="c")
    tell_often(config, project, lesson(UV))
    review, route = with_model(replace(config, offline_projects=("~/code/client",)), monkeypatch)
    assert scan(review).unread == 0
    assert [(maker, times) for maker, _, times in queue_of(review)] == [("model", 2), ("offline", 3)]
    assert "Zanzibar" not in str(route.requests)


def test_a_guess_from_turns_that_the_model_is_not_to_read_is_not_shown_to_it(config, project, monkeypatch):
    tell_often(config, project, "Never mention Zanzibar in commit messages.", 3, days_ago=60, prefix="old")
    scan(Review(config), ScanRequest(since="all"))
    tell_often(config, project, lesson(UV))
    review, route = with_model(config, monkeypatch)
    scan(review)
    assert len(review.queue()) == 2 and "Zanzibar" not in str(route.requests)


def test_keeping_the_home_folder_offline_keeps_no_project_in_it(config, project, home):
    kept = consent.config_for(config, Offer("anthropic", ""), [str(project)], [str(home)])
    assert (kept.may_send(str(home)), kept.may_send(str(project))) == (False, True)


def test_a_glob_of_mine_stays_until_i_tick_a_project_that_it_covers(config, home):
    config, offer = replace(config, offline_projects=("~/clients/*",)), Offer("anthropic", "")
    one, two = str(home / "clients/one"), str(home / "clients/two")
    assert consent.config_for(config, offer, [], [one, two]).offline_projects == ("~/clients/*",)
    assert consent.config_for(config, offer, [one], [two]).offline_projects == ("~/clients/two",)


def test_any_named_distiller_is_an_answer(config, monkeypatch):
    assert consent.is_open(config)
    with monkeypatch.context() as patch:
        patch.setenv("SAIDONCE_DISTILLER", "offline")
        assert not consent.is_open(config)
    consent.save_answer(config, consent.without_model(config))
    assert not consent.is_open(load_config())


def test_doctor_names_a_kept_project_that_fits_nothing(config, project):
    tell(config, "s1", project, UV)
    (fault,) = examine(replace(config, offline_projects=("shop", "shpo")), lambda *_: None).faults
    assert "`offline_projects` names shpo" in fault


def test_turns_that_name_no_project_can_be_kept_offline_too(config, project, monkeypatch):
    tell(config, "s1", "", "The Zanzibar deal closes on Friday.")
    tell_often(config, project, lesson(UV), prefix="t")
    kept = consent.config_for(config, Offer("command", ""), [str(project)], [""])
    review, route = with_model(kept, monkeypatch)
    assert scan(review).distilled == 2 and len(review.store.turns) == 3
    assert "Zanzibar" not in str(route.requests)
