import json
import os

import pytest

from saidonce.core import clock, ingest
from support.app import LARGE, NOW, SMALL, running, snapshot


def converse(world, session, *said, minutes_ago=0):
    """Append to a log, and store its turns as the watcher would, with no distilling."""
    log = world.config.places.claude / "projects/shop" / f"{session}.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file:
        for role, text in said:
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            record = {"type": role, "uuid": text, "sessionId": session, "cwd": str(world.project), "timestamp": NOW}
            file.write(json.dumps(record | {"message": message}) + "\n")
    written = clock.parse(NOW).timestamp() - 60 * minutes_ago
    os.utime(log, (written, written))
    ingest.scan(world.review)


@pytest.fixture
def sessions(empty_world, monkeypatch):
    monkeypatch.setattr(
        "saidonce.core.distill.offline.OfflineDistiller.distil", lambda self, job: (each for each in ())
    )
    converse(empty_world, "old1", ("user", "Add a cart."), ("assistant", "The cart is in."), minutes_ago=90)
    said = ("user", "Speed up checkout."), ("assistant", "I cached the prices."), ("user", "Never cache prices.")
    converse(empty_world, "new2", *said, ("assistant", "The cache is gone. 価格は毎回読みます。"), minutes_ago=5)
    return empty_world


async def test_live_follows_the_most_recent_session_until_i_pick_another(sessions):
    async with running(sessions, LARGE) as user:
        await user.press("3")
        assert "1 running" in user.words and "▸ you Never cache prices." in user.pane("#events")
        converse(sessions, "old1", ("user", "Now the wish list."), minutes_ago=2)
        await user.until("▸ you Now the wish list.")
        await user.press("l")
        converse(sessions, "old1", ("user", "And coupons."), minutes_ago=1)
        await user.until("3 turns")
        assert "Never cache prices." in user.pane("#events")
        await user.press("h")
        assert "held on this session" in user.words and "And coupons." in user.words
        await user.press("f")
        assert "following the most recent" in user.words


async def test_one_key_makes_any_turn_a_proposal_and_a_second_opens_it(sessions):
    async with running(sessions, SMALL) as user:
        await user.press("3", "k")
        assert "▸ you Speed up checkout." in user.words
        await user.press("j", "p")
        assert "◆" in user.words and "→ proposal" in user.words
        await user.press("enter")
        assert "[1 Review]" in user.words and "Never cache prices" in user.pane("#critique")
    assert sessions.verdicts() == []


async def test_live_without_sessions_says_what_to_do(empty_world):
    async with running(empty_world, SMALL) as user:
        await user.press("3", "j", "k", "home", "p")
        assert "No session yet" in user.words and "No turn of yours" in user.words
        await user.press("1")
        assert "Nothing to review yet" in user.words


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
def test_live_looks(snap_compare, sessions, size):
    from saidonce.core.model import Critique
    from support.records import make_proposal

    turn = next(turn for turn in sessions.review.store.turns.all() if "Never" in turn.text)
    evidence = (Critique.of(turn, "Never cache prices"),)
    sessions.review.store.proposals.put(make_proposal("Do not cache prices.", evidence=evidence))
    assert snapshot(snap_compare, sessions, size, "3")
