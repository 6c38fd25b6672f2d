from contextlib import asynccontextmanager
from dataclasses import replace
from typing import ClassVar

import pytest

from saidonce.core.config import ModelSettings, load_config
from saidonce.core.errors import ModelError
from saidonce.core.ingest import ScanReport, ScanRequest
from saidonce.core.visits import record_visit
from saidonce.core.watch import LogsRead, Progress
from saidonce.tui.app import WatcherEvent
from support.app import SMALL, running
from support.models import lesson, stand_in
from support.scanning import TESTS, UV, tell_often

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


async def test_on_coming_back_the_end_of_the_reading_does_not_hide_the_news(world):
    record_visit(world.review, "")
    async with running(world, SMALL, **COMMAND) as user:
        user.app.on_watcher_event(WatcherEvent(ScanReport(distiller="command", distilled=9)))
        await user.until("Since earlier today")
        assert user.app.messages.current is None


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


class Watcher:
    """Stands in for the child process, and keeps its orders."""

    orders: ClassVar[list] = []

    def __init__(self, config, request, on_event):
        self.config, self.request = config, request
        self.orders.clear()

    def start(self):
        pass

    stop = start

    def use(self, config, request, agreed=None):
        self.config, self.request = config, request
        self.orders.append((config.distiller, request.since, agreed))


@pytest.fixture
def first_run(world, monkeypatch, tmp_path):
    """Opens the app with a route to a model, and a watcher that does nothing."""
    monkeypatch.setattr("saidonce.core.watch.Background", Watcher)
    model = ModelSettings(command=stand_in(tmp_path))

    @asynccontextmanager
    async def opened(**settings):
        async with running(world, SMALL, request=ScanRequest(), offer=True, model=model, **settings) as user:
            while not user.app.status.has_route:
                await user.burst()
            await user.burst()
            yield user

    return opened


def hear(user, *events):
    for event in events:
        user.app.post_message(WatcherEvent(event))


async def test_the_app_opens_on_the_offer_which_waits_for_the_count_and_sends_just_that(first_run, world):
    async with first_run() as user:
        hear(user, Progress("reading logs", 1, 4))
        await user.until("25% reading logs")
        await user.press("enter")
        assert "still being counted" in user.words and Watcher.orders == []
        world.propose("late", ("a", "b", "c"), [("", "one more")])
        hear(user, LogsRead(ScanRequest()))
        await user.until("10 turns of 1 project")
        counted = frozenset(world.review.store.turns.ids())
        world.propose("later", ("a", "b", "c"), [("", "and another")])
        await user.press("enter")
        assert Watcher.orders == [("command", "", counted)]


@pytest.mark.parametrize("key", ["n", "escape"])
async def test_a_no_is_remembered(first_run, key):
    async with first_run() as user:
        await user.until("Let a model read your turns?")
        await user.press(key)
        assert "Nothing is sent to a model" in user.words and Watcher.orders == []
    async with first_run() as user:
        await user.press("j")
        assert "Let a model read your turns?" not in user.words and "2/4" in user.words


async def test_an_unticked_project_is_left_out_of_the_count_and_saved(first_run, world, home):
    world.project = home / "code" / "client"
    world.propose("secret", ("a", "b", "c"), [("", "the Zanzibar deal")])
    async with first_run() as user:
        hear(user, LogsRead(ScanRequest()))
        await user.until("10 turns of 2 projects")
        await user.press("j", " ")
        assert "9 turns of 1 project" in user.words and "□ ~/code/client" in user.words
        await user.press("v", "end")
        assert "Zanzibar" not in user.words
        await user.press("escape", "enter")
        assert len(Watcher.orders[0][2]) == 9 and load_config().offline_projects == ("~/code/client",)
        await user.press("m", "a", "enter")
    assert load_config().offline_projects == ()


async def test_clones_of_one_repository_are_unticked_together(first_run, world, home):
    clone = replace(world, project=home / "code" / "second")
    (clone.project / ".git").mkdir(parents=True)
    for each in (world, clone):
        (each.project / ".git" / "config").write_text('[remote "origin"]\n\turl = git@example.com:us/shop.git\n')
    clone.propose("cloned", ("a", "b", "c"), [("", "said in the clone")])
    async with first_run() as user:
        hear(user, LogsRead(ScanRequest()))
        await user.until("Projects to send: 2 of 2")
        await user.press(" ")
        assert "Projects to send: 0 of 2" in user.words and "No turn waits" in user.words
        await user.press("j", " ")
        assert "Projects to send: 2 of 2" in user.words


async def test_after_a_fault_i_can_retry_change_the_route_or_turn_the_model_off(first_run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    async with first_run(distiller="command") as user:
        hear(user, LogsRead(ScanRequest()), ScanReport(distiller="command", failure="The quota is used up."))
        await user.until("The model has stopped. Press m to try again")
        await user.press("m")
        assert "✗ The quota is used up." in user.words and "enter try again" in user.words
        await user.press("enter", "m", "l", "enter", "m", "n")
    orders = [(name, agreed and len(agreed)) for name, _, agreed in Watcher.orders]
    assert orders == [("command", 9), ("anthropic", 9), ("offline", None)]
    assert load_config().distiller == "offline"


async def test_older_turns_reach_a_model_only_through_an_offer_of_their_own(first_run):
    async with first_run(distiller="command") as user:
        hear(user, ScanReport(older=True))
        await user.press("j", "W")
        assert "read older turns too?" in user.words and "Counting" in user.words
        await user.press("escape")
    assert Watcher.orders == [("offline", "all", None), ("command", "", None)]


async def test_four_keys_lead_from_the_offer_to_a_written_rule(empty_world, tmp_path):
    world = empty_world
    tell_often(world.config, world.project, lesson(TESTS), 3)
    tell_often(world.config, world.project, UV, 3, prefix="guess")
    model = ModelSettings(command=stand_in(tmp_path))
    async with running(world, SMALL, request=ScanRequest(since="all"), offer=True, model=model) as user:
        await user.until("6 turns of 1 project")
        assert not (tmp_path / "model.calls").exists()
        await user.press("enter")
        await user.until(f"Here: {TESTS}")
        await user.press("enter", "w", "enter")
        await user.until("All reviewed")
    assert TESTS in world.file.read_text()
