from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.model import Spending
from saidonce.core.review import Review
from saidonce.core.stats import Share, gather
from support.cli import run, run_json
from support.governing import add_relapses, add_sessions, approve, undo, write
from support.records import make_proposal


@pytest.fixture
def review(config, store):
    return Review(config, store)


def test_an_empty_store_has_counts_but_no_rates():
    assert run_json("stats")["acceptance"] == {"count": 0, "total": 0, "rate": None}
    assert "none yet" in run("stats")


def test_rates_come_from_the_decisions_that_stand(review, project):
    approve(review, project, "Use uv.")
    approve(review, project, "Be brief.", {"text": "Be very brief.", "choice": "a", "scope": "path:src/**"})
    review.reject(make_proposal("Use tabs.", distiller="model"))
    review.skip(make_proposal("Say hello."))
    approve(review, project, "Sort imports.")
    undo(review)
    stats = gather(review)
    assert (stats.acceptance.label, stats.pending) == ("50% (2 of 4)", 1)
    assert stats.by["distiller"] == {"offline": Share.of(2, 3), "model": Share.of(0, 1)}
    assert stats.by["scope"]["path"] == Share.of(1, 1)
    assert stats.tables()["Accepted, by project"]["shop"] == Share.of(2, 2)
    assert [share.count for share in stats.wordings.values()] == [1, 1, 0, 0]
    assert stats.unchanged == stats.rewritten == stats.skipped == stats.rejected == Share.of(1, 2)
    assert "67% (2 of 3)" in run("stats")


@pytest.mark.parametrize(("last", "step", "points"), [("03-04", "day", 3), ("05-06", "week", 10)])
def test_the_series_has_no_gaps(review, project, monkeypatch, last, step, points):
    monkeypatch.setattr(clock, "now", lambda: "2026-03-02T10:00:00.000Z")
    approve(review, project, "Use uv.")
    monkeypatch.setattr(clock, "now", lambda: f"2026-{last}T10:00:00.000Z")
    review.skip(make_proposal())
    stats = gather(review)
    assert (stats.step, len(stats.over_time)) == (step, points)
    assert [point.acceptance.rate for point in stats.over_time] == [1, *[None] * (points - 2), 0]
    assert stats.over_time[-1].cumulative == Share.of(1, 2)


def test_the_funnel_relapses_and_spending(review, project):
    add_sessions(review, project, 3, clock.now())
    rule = approve(review, project, "Use uv.")
    write(review)
    approve(review, project, "Be brief.")
    add_relapses(review, rule.id, 2, clock.now())
    paid = Spending(
        id="1",
        time=clock.now(),
        route="anthropic",
        model="m",
        purpose="read",
        input_tokens=9,
        output_tokens=1,
        cost=0.5,
    )
    review.store.spending.put(paid, replace(paid, id="2", route="command", model="", cost=None))
    stats = gather(review)
    assert list(stats.funnel.values()) == [3, 6, 0, 2, 2, 2, 1]
    assert (stats.relapses.turns, stats.relapses.rules, stats.relapses.worst[0].text) == (2, Share.of(1, 1), "Use uv.")
    assert stats.spending.label == "$0.50, 20 tokens, 2 requests (1 with no price)"
    assert list(stats.spending_by_model) == ["command", "m"]
