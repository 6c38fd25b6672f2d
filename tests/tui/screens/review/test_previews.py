from dataclasses import replace

from saidonce.core.model import Wordings
from saidonce.core.proposals.queue import save, withdraw
from support.app import RUN_TESTS, SMALL, running

BETTER = Wordings("Run pytest first.", "Run the tests, then say that it works.", "Verify.")


def reword(world, name, distiller="model"):
    save(world.review.store, replace(world.review.entry(name).proposal, wordings=BETTER, distiller=distiller))


async def test_the_models_wording_takes_the_place_of_an_open_preview_and_is_what_enter_accepts(world):
    async with running(world, distiller="command") as user:
        assert "preview" in user.pane("#queue")
        reword(world, "tests")
        await user.until("in place of the preview")
        assert RUN_TESTS not in user.words
        await user.press("enter")
    assert world.review.rules()[0].text == BETTER.b


async def test_any_other_new_wording_shows_nowhere_while_enter_would_accept_the_old(world):
    async with running(world) as user:
        reword(world, "tests", "offline")
        await user.app.changed()
        await user.press("tab")
        assert "Run the tests, then" not in user.words and "Run the relevant" in user.pane("#queue")
        await user.press("enter")
    assert world.review.rules()[0].text == RUN_TESTS


async def test_an_overruled_preview_leaves_unless_i_have_worked_on_it(world):
    async with running(world, SMALL, distiller="command") as user:
        await user.press("j", "a", "k")
        withdraw(world.review.store, "tests", "uv", "commits")
        await user.until("so it is gone")
        await user.press("end")
        assert "2/2" in user.words and "▸ A narrow Use `uv add`" in user.words
        await user.press("enter")
    assert world.verdicts() == [("accept", "uv")]


async def test_the_models_first_proposals_open_before_an_untouched_preview(world):
    async with running(world, SMALL, distiller="command") as user:
        reword(world, "hooks")
        await user.until("first proposals are in")
        assert BETTER.b in user.words and "1/4" in user.words
