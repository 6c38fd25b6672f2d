from dataclasses import replace

import pytest

from saidonce import themes
from saidonce.core.config import load_config
from saidonce.core.errors import ConfigError, StoreError
from saidonce.core.ingest import ScanReport, ScanRequest
from saidonce.core.model import Evaluation
from saidonce.core.review import Review
from saidonce.core.watch import Notice, Progress, WatchState
from saidonce.tui.app import SaidonceApp, WatcherEvent
from support.app import LARGE, MEDIUM, SMALL, running

HOSTILE = "[/bold] list[int] \x1b[31m \u202e [@click=app.quit]x"
SHOWN = "[/bold] list[int] ␛[31m <U+202E> [@click=app.quit]x"


@pytest.mark.parametrize("size", [SMALL, MEDIUM])
async def test_outside_text_is_shown_literally_everywhere(empty_world, size):
    world = empty_world
    world.file.write_text(f"## {HOSTILE}\n\n- Old: {HOSTILE}\n- {'z' * 20_000}\n")
    proposal = world.propose(
        "bad",
        (f"Mind {HOSTILE} and every other thing that is said here.",) * 3,
        [(HOSTILE, HOSTILE + "y" * 1_000_000)],
        why=HOSTILE,
        section=HOSTILE,
    )
    critique = replace(
        proposal.evidence[0], project="/[/b]\x1b", session="[/]", evaluation=Evaluation(evaluator="[/i]")
    )
    world.review.store.proposals.put(replace(proposal, evidence=(critique,)))
    async with running(world, size) as user:
        for keys in ("", "v", "\nx", "\ns", "\nr", "\n\rw", "\nu", "2", "y", "\nx"):
            await user.press(*({"\n": "escape", "\r": "enter"}.get(key, key) for key in keys))
            await user.until(SHOWN)  # the queue and the diff load in the background
            assert "\x1b" not in user.text and "\u202e" not in user.text


async def test_remapped_keys_act_and_show_in_the_footer_and_the_help(world):
    async with running(world, SMALL, keys={"accept": "y", "skip": "ctrl+k"}) as user:
        await user.press("enter", "e")
        assert world.verdicts() == [] and "y accept" in user.words
        await user.press("y", "ctrl+k", "?")
        assert "ctrl+k Skip: not a useful pattern" in user.words
        await user.press("j", "k", "end")
        assert "Remap keys under [keys]" in user.words
        await user.press("home", "enter")
    assert world.verdicts() == [("accept", "tests"), ("skip", "uv")]


async def test_a_theme_is_tried_on_as_i_move_and_saved_only_when_chosen(world):
    async with running(world, SMALL) as user:
        await user.palette("theme")
        await user.press("down")
        assert user.app.theme == "light"
        await user.press("escape")
        assert user.app.theme == "dark" and not world.config.places.config_file.exists()
        await user.palette("theme")
        await user.burst(*"high", "enter")
    assert load_config().theme == "high-contrast"


def test_every_theme_has_every_ink_and_an_unknown_theme_is_refused(config):
    assert len({frozenset(themes.load(name).inks) for name in themes.NAMES}) == 1
    with pytest.raises(ConfigError, match="no theme `pink`"):
        SaidonceApp(replace(config, theme="pink"))


async def test_no_color_draws_no_colour(world, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with running(world, SMALL) as user:
        styles = {user.app.screen.get_style_at(x, y) for x in range(0, 80, 7) for y in range(24)}
    assert all(colour is None or colour.is_default for style in styles for colour in (style.color, style.bgcolor))


async def test_the_watchers_state_progress_and_failures_are_shown(world):
    async with running(world) as user:
        for event, words in (
            (WatchState("scanning"), "◐ scanning"),
            (Progress("reading", 1, 4), "25% reading"),
            (WatchState("polling", 3), "○ polling"),
            (ScanReport(problems=("Line 3 is damaged.",)), "1 problem"),
            (Notice("The watcher ended.", error=True), "✗ The watcher ended."),
        ):
            user.app.post_message(WatcherEvent(event))
            await user.until(words)
        await user.palette("messages")
        assert "Line 3 is damaged." in user.words


async def test_store_warnings_and_failures_are_sentences(world, monkeypatch):
    def refuse(*_):
        raise StoreError("The disk is full.")

    async with running(world) as user:
        user.app.review.store.warn("A damaged line was set aside.")
        await user.until("! A damaged line was set aside.")
        monkeypatch.setattr(Review, "accept", refuse)
        await user.press("enter")
        assert "✗ The disk is full." in user.words and "1/4" in user.words
    monkeypatch.setattr(Review, "entries", refuse)
    async with running(world) as user:
        await user.press("w")
        assert "The store cannot be opened" in user.words and "The disk is full." in user.words
        await user.press("q")
        assert user.app.return_code == 0


async def test_a_dialog_that_fails_as_it_opens_closes_and_says_why(world, monkeypatch):
    def refuse(*_):
        raise StoreError("The log is locked.")

    monkeypatch.setattr("saidonce.core.sources.conversation", refuse)
    async with running(world, SMALL) as user:
        await user.press("v")
        assert "✗ The log is locked." in user.words
        await user.press("escape", "j")
        assert "2/4" in user.words


async def test_an_empty_queue_says_where_it_looked_and_one_key_widens_the_window(empty_world):
    world = empty_world
    log = world.config.places.claude / "projects/shop/old.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text(
        '{"type":"user","uuid":"u","sessionId":"s","timestamp":"2020-01-01T00:00:00Z","cwd":"/shop",'
        '"message":{"role":"user","content":"Add a cart."}}\n'
    )
    async with running(world, request=ScanRequest()) as user:
        await user.until("W Older logs exist")
        assert "Looked for turns since" in user.words and "~/.claude/projects 1 log" in user.words
        await user.press("enter")
        assert "No proposal is open" in user.words
        await user.until("● watching")
        await user.press("W")
        await user.until("Looked for turns of any age")
    assert [turn.text for turn in world.review.store.turns.all()] == ["Add a cart."]


async def test_a_tiny_terminal_breaks_nothing_and_a_larger_one_gets_its_layout_back(world):
    async with running(world, (5, 3)) as user:
        for keys in ("j", "se", "", "r", "d", "/", ":", "?", "2a", "1"):
            await user.press(*keys, "escape")
        await user.press("enter")
        assert world.verdicts() == []
        await user.pilot.resize_terminal(*LARGE)
        await user.until("Enlarge the terminal")
        await user.until("Queue")
        await user.until("agent pip install httpx")
