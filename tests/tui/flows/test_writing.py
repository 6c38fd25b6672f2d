import asyncio
import threading

from textual import events

from saidonce.core.review import Review
from support.app import AGENTS_MD, RUN_TESTS, SMALL, USE_UV, running


async def test_the_keyboard_leads_to_a_written_rule_and_back_across_a_restart(world):
    async with running(world) as user:
        await user.press("enter", "enter", "w")
        assert RUN_TESTS in user.words and USE_UV in user.words
        assert world.file.read_text() == AGENTS_MD
        await user.press("enter")
        assert "Wrote 1 file" in user.words and "to write" not in user.words
    written = world.file.read_text()
    assert f"- {RUN_TESTS}\n" in written and f"- {USE_UV}\n" in written
    async with running(world) as user:
        await user.press("u")
        assert f"- - {RUN_TESTS}" in user.words
        assert world.file.read_text() == written
        await user.press("enter")
        assert world.file.read_text() == AGENTS_MD
        await user.press("U", "enter")
        assert world.file.read_text() == written


async def test_undo_reopens_the_proposal_as_i_had_worded_it_and_redo_closes_it(world):
    async with running(world, SMALL) as user:
        await user.press("j", "c", "enter", "u")
        assert "2/4" in user.words and "▸ C meta" in user.words
        await user.press("u")
        assert "Nothing to undo" in user.words
        await user.press("U")
        assert "2/3" in user.words
    assert world.verdicts() == [("accept", "uv")]


async def test_a_file_that_changed_since_the_preview_gets_a_fresh_diff(world):
    async with running(world, SMALL) as user:
        await user.press("enter", "w")
        edited = AGENTS_MD.replace("setUp.", "setUp, ever.")
        world.file.write_text(edited)
        await user.press("enter")
        assert "This is a fresh diff" in user.words and "setUp, ever." in user.words
        assert world.file.read_text() == edited
        await user.press("enter")
    assert world.file.read_text().replace(f"- {RUN_TESTS}\n", "") == edited != world.file.read_text()


async def test_a_diff_that_was_not_shown_is_not_written(world):
    async with running(world, SMALL) as user:
        await user.press("w")
        assert "Nothing to write" in user.words
        await user.burst("enter", "w", "enter")
        assert "Write to 1 file?" in user.words
    assert world.file.read_text() == AGENTS_MD


async def test_quitting_offers_to_write_and_takes_no_for_an_answer(world):
    async with running(world, SMALL) as user:
        await user.press("enter", "q")
        assert "before leaving?" in user.words
        await user.press("escape")
        assert user.app.return_code is None
        await user.press("q", "q")
        assert user.app.return_code == 0
    assert world.file.read_text() == AGENTS_MD
    async with running(world, SMALL) as user:
        await user.press("q", "enter")
        assert user.app.return_code == 0
    assert RUN_TESTS in world.file.read_text()


async def test_ctrl_c_leaves_from_anywhere_and_decides_nothing(world):
    async with running(world, SMALL) as user:
        await user.press("s", "e", "ctrl+c")
        assert user.app.return_code == 0
    assert world.verdicts() == []


async def test_an_action_that_hangs_says_so_and_ctrl_c_does_not_wait_for_it(world, monkeypatch):
    started, released = threading.Event(), threading.Event()
    monkeypatch.setattr(Review, "skip", lambda *_: (started.set(), released.wait(60)))
    async with running(world, SMALL) as user:
        user.app.post_message(events.Key("e", "e"))
        await asyncio.to_thread(started.wait, 30)
        await user.sees("Still working")
        await user.press("ctrl+c")
        assert user.app.return_code == 0 and not user.app.threads.finish(0)
        released.set()
