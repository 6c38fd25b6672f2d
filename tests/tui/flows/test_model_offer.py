from dataclasses import replace

from saidonce.core.config import ModelSettings, load_config
from saidonce.core.errors import ModelError
from saidonce.core.ingest import ScanReport
from saidonce.tui.app import WatcherEvent
from support.app import SMALL, running
from support.models import stand_in

COMMAND = {"distiller": "command", "model": ModelSettings(command="model")}


async def test_the_offer_states_turns_tokens_and_cost_and_saves_nothing_until_i_answer(world, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    command = stand_in(tmp_path)
    async with running(world, model=ModelSettings(command=command)) as user:
        await user.press("m")
        assert "9 turns of 1 project" in user.words and "tokens, on your own plan" in user.words
        await user.press("l")
        assert "‹ the Anthropic API ›" in user.words and "about $0." in user.words
        await user.press("v", "end")
        assert "skip the hook" in user.words
        await user.press("escape", "q")
        assert not world.config.places.config_file.exists()
        await user.press("m", "l", "h", "enter")
    assert (load_config().distiller, load_config().model.command) == ("command", command)


async def test_the_end_of_a_models_reading_is_told_even_if_it_found_nothing(world):
    async with running(world, SMALL, **COMMAND) as user:
        user.app.post_message(WatcherEvent(ScanReport(distiller="command", distilled=9)))
        await user.until("The model has read 9 turns.")


async def test_without_a_route_it_says_how_to_get_one(world):
    async with running(world, SMALL) as user:
        await user.press("n")
        assert "Another wording needs a model. Press m to choose one." in user.words
        await user.press("m")
        assert "Set ANTHROPIC_API_KEY" in user.words


async def test_the_demo_offers_no_key_of_the_users(world, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    async with running(world, demo=True) as user:
        await user.press("m")
        assert "The demo stays offline" in user.words


async def test_another_wording_lands_on_the_gate_undecided_and_a_failure_is_a_sentence(world, monkeypatch):
    def reword(proposal, wish, client, current):
        if wish == "fail":
            raise ModelError("The model is overloaded.")
        return f"{current[:7]}, {wish}."

    monkeypatch.setattr("saidonce.core.distill.model.reword", reword)
    async with running(world, SMALL, **COMMAND) as user:
        await user.burst("n", *"fail", "enter")
        await user.until("✗ The model is overloaded.")
        await user.burst("n", *"shorter", "enter")
        await user.until("▸ D my own Run the, shorter.")
    assert world.verdicts() == []


async def test_an_excluded_projects_words_are_not_sent_for_rewording(world):
    world.review.config = replace(world.config, exclude=("shop",))
    async with running(world, SMALL, **COMMAND) as user:
        await user.press("n")
        assert "This project is excluded" in user.words
