from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.model import Relapse, Spending
from support.app import LARGE, SMALL, running, snapshot


@pytest.fixture
def judged(world, monkeypatch):
    """Two accepts, a reject and a skip over a week, with a relapse and a request to a model."""
    review, today = world.review, clock.now
    tests, uv, commits, hooks = (entry.proposal for entry in review.queue())
    for day, decide in (
        (20, lambda: review.accept(tests)),
        (23, lambda: review.reject(uv)),
        (23, lambda: review.accept(commits, replace(review.draft(commits, "a"), text="Keep subjects short."))),
        (26, lambda: review.skip(hooks)),
    ):
        monkeypatch.setattr(clock, "now", lambda day=day: f"2026-03-{day}T09:00:00.000Z")
        decide()
    monkeypatch.setattr(clock, "now", today)
    review.apply(review.plan())
    review.store.relapses.put(
        Relapse(id="r", line=review.rules()[0].id, critique=replace(tests.evidence[0], time=today()))
    )
    request = {"route": "anthropic", "model": "reader", "purpose": "read", "input_tokens": 9000, "output_tokens": 400}
    review.store.spending.put(Spending(id="s", time=today(), cost=0.03, **request))
    return world


async def test_rates_show_their_counts_and_honour_undo(judged):
    async with running(judged) as driver:
        await driver.press("4")
        assert "50% (2 of 4)" in driver.pane("#summary")
        await driver.press("u", "enter", "u")
        assert "67% (2 of 3)" in driver.pane("#summary")


async def test_the_keys_go_through_plots_and_breakdowns(judged):
    async with running(judged, SMALL) as driver:
        await driver.press("4", "j")
        assert "Relapses by day" in driver.words
        await driver.press("k", "k", "l")
        assert "Spending by day" in driver.words
        assert driver.pane("#breakdown").startswith("From turns to rules")
        await driver.press("h", "h")
        assert driver.pane("#breakdown").startswith("Of those declined")


async def test_with_no_verdict_it_says_where_to_start(empty_world):
    async with running(empty_world, SMALL) as driver:
        await driver.press("4")
        assert "Nothing to plot yet. Press 1 to review proposals." in driver.words


@pytest.mark.parametrize(("size", "theme"), [(SMALL, "terminal"), (LARGE, "dark")], ids=["small", "large"])
def test_the_stats_screen_looks_right(snap_compare, judged, size, theme):
    assert snapshot(snap_compare, judged, size, "4", theme=theme)
