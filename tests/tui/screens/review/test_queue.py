import json
import threading
from dataclasses import replace

import pytest
from textual import events

from saidonce.core import sources
from saidonce.core.model import Critique
from saidonce.core.review import Review
from saidonce.tui.shell import keys as guard
from support.app import NO_VERIFY, RUN_TESTS, SHORT_COMMITS, SMALL, USE_UV, running


def is_open(user, wording):
    return f"▸ B broad {wording}" in user.words


async def test_moving_defers_and_the_end_leads_back_to_what_was_deferred(world):
    async with running(world, SMALL) as user:
        for key, place in (("j", 2), ("down", 3), ("k", 2), ("up", 1), ("G", 4), ("home", 1), ("end", 4)):
            await user.press(key)
            assert f"{place}/4" in user.words
        await user.press("e")
        assert is_open(user, RUN_TESTS)
    assert world.verdicts() == [("skip", "hooks")]


async def test_the_filter_narrows_as_i_type_and_escape_clears_it(world):
    async with running(world) as user:
        await user.burst("/", *"提交", "enter")
        assert is_open(user, SHORT_COMMITS) and "1 of 4" in user.words
        assert world.verdicts() == []
        await user.burst("/", *"zz")
        assert "None of 4 proposals matches “提交zz”" in user.words
        await user.press("escape")
        assert "1/4" in user.words


async def test_arrivals_neither_move_the_cursor_nor_change_the_open_proposal(world):
    async with running(world) as user:
        await user.press("j")
        before = user.pane("#critique"), user.pane("Gate > Pane")
        other = replace(world, review=Review.open(world.config))
        with other.review.store.transaction():
            other.propose("best", ("A.", "Newest and best.", "C."), [("", "new")], belief=1.0)
            other.propose("uv", ("A.", "Reworded.", "C."), [("", "again")], belief=0.1)
        await user.until("2/5 +1")
        assert (user.pane("#critique"), user.pane("Gate > Pane")) == before
        await user.press("enter")
        assert is_open(user, "Newest and best.")
    assert [rule.text for rule in world.review.rules()] == [USE_UV]


async def test_a_proposal_decided_elsewhere_leaves_and_a_key_meant_for_it_spares_the_next(world, monkeypatch):
    monkeypatch.setattr(guard, "GLANCE", 3600)
    async with running(world) as user:
        other = Review.open(world.config)
        other.skip(other.entry("tests").proposal)
        await user.until("decided elsewhere")
        await user.press("enter")
        assert is_open(user, USE_UV)
    assert world.verdicts() == [("skip", "tests")]


@pytest.mark.parametrize(
    ("keys", "verdicts"),
    [
        (("enter", "enter", "e"), [("accept", "tests")]),
        (("j", "x", "u", "enter"), []),
        (("j", "r", "!", "enter"), []),
        (("j", ":", *"skip", "enter"), []),
        (("/", "u", "v", "enter", "enter"), []),
        (("s", "l", "enter", "enter"), []),
        (("a", "enter"), [("accept", "tests")]),
        (("v", "escape", "?", "q", "enter"), [("accept", "tests")]),
    ],
)
async def test_fast_typing_decides_only_what_was_shown(world, keys, verdicts):
    async with running(world, SMALL) as user:
        await user.burst(*keys)
    assert world.verdicts() == verdicts


async def test_a_key_that_is_held_down_decides_one_proposal(world, monkeypatch):
    monkeypatch.setattr(guard, "REPEAT", 3600)
    async with running(world, SMALL) as user:
        await user.press("enter", "enter", "enter")
        assert "! Enter came too fast" in user.words
        await user.press("b", "enter")
    assert world.verdicts() == [("accept", "tests"), ("accept", "uv")]


async def test_keys_behind_a_refused_one_are_counted_and_do_nothing(world):
    async with running(world, SMALL) as user:
        await user.burst("j", "x", *"due", "enter")
        assert "“x” came too fast" in user.words and "nor did 4 keys after it" in user.words
    assert world.verdicts() == []


async def test_a_verdict_does_not_wait_for_a_slow_diff_and_the_last_diff_does_not_linger(world, monkeypatch):
    planned = threading.Event()
    async with running(world, SMALL) as user:
        monkeypatch.setattr(Review, "preview", lambda *_: planned.wait(30) and None)
        user.app.post_message(events.Key("j", "j"))
        await user.sees("Working out the diff")
        user.app.post_message(events.Key("e", "e"))
        await user.sees("Skipped")
        planned.set()
    assert world.verdicts() == [("skip", "uv")]


async def test_all_ready_proposals_are_accepted_after_one_confirmation(world):
    world.propose("more", ("A.", "Ask before deleting.", "C."), [("", "ask")] * 3, strength=2)
    async with running(world) as user:
        await user.palette("ready")
        assert "Accept 2 ready proposals?" in user.words and world.verdicts() == []
        await user.press("enter")
        assert is_open(user, USE_UV)
        await user.palette("ready")
        assert "No proposal is ready" in user.words
    assert world.verdicts() == [("accept", "tests"), ("accept", "more")]


async def test_the_conversation_comes_from_the_log_and_else_from_the_store(world, home):
    said = [("user", "Add a cart."), ("assistant", "I used pip."), ("user", "No: use uv."), ("assistant", "Switched.")]
    records = [
        {"type": role, "uuid": f"u{n}", "sessionId": "s", "cwd": str(world.project), "isSidechain": False,
         "timestamp": f"2026-03-26T10:0{n}:00Z", "message": {"role": role, "content": [{"type": "text", "text": text}]}}
        for n, (role, text) in enumerate(said)
    ]  # fmt: skip
    log = home / "s.jsonl"
    log.write_text("".join(json.dumps(record) + "\n" for record in records))
    turn = sources.read_log(log).turns[1]
    store = world.review.store
    proposal = store.proposals.get("tests")
    store.turns.put(turn)
    store.proposals.put(replace(proposal, evidence=(*proposal.evidence, Critique.of(turn, "use uv"))))
    async with running(world, SMALL) as user:
        await user.press("v")
        assert user.pane("#box > Pane") == "you Add a cart. agent I used pip. you No: use uv. agent Switched."
        await user.press("l")
        assert "The log is gone" in user.words and "All set: the cart total" in user.words
        await user.press("h", "q")
        assert "1/4" in user.words


async def test_the_mouse_opens_a_proposal_and_presses_a_key(world):
    async with running(world) as user:
        await user.pilot.click("#queue", offset=(5, 7))
        await user.until(f"▸ B broad {NO_VERIFY}")
        await user.pilot.click("KeyBar", offset=(3, 0))
        await user.until("Accepted")
    assert world.verdicts() == [("accept", "hooks")]
