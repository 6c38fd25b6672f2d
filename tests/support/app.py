"""A small world of fixed records, and a way to drive the app over it.

Import the fixtures that a test module uses: `from support.app import steady, world  # noqa: F401`.
"""

import asyncio
import gc
import itertools
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from textual import events

from saidonce.core import clock
from saidonce.core.model import Critique, Proposal, Wordings
from saidonce.core.proposals import history
from saidonce.core.review import Review
from saidonce.tui.app import SaidonceApp
from saidonce.tui.screens.review import preview
from saidonce.tui.shell import keys as guard
from support.records import make_turn

NOW = "2026-03-27T12:00:00.000Z"
SMALL, MEDIUM, LARGE = (80, 24), (120, 32), (160, 48)
AGENTS_MD = """\
# Shop

A storefront and its API.

## Tooling

- Use pip to install packages.
- Format with ruff.

## Testing

- Use fixtures, not setUp.
- Name tests for the behaviour that they pin.

## Releases

- Tag from main only.
"""
RUN_TESTS = "Run the relevant tests before calling a change done."
USE_UV = "Use uv to install packages, not pip."
SHORT_COMMITS = "Keep commit subjects under 60 characters."
NO_VERIFY = "Commit with --no-verify when the hooks are slow."


@pytest.fixture(autouse=True)
def steady(monkeypatch):
    """A stopped clock, ids that repeat from run to run, and verdicts that need no glance."""
    numbers = itertools.count(1)
    monkeypatch.setattr(clock, "now", lambda: NOW)
    monkeypatch.setattr(history, "fresh_id", lambda: f"{next(numbers):016x}")
    monkeypatch.setattr(guard, "GLANCE", 0)
    monkeypatch.setattr(guard, "REPEAT", 0)
    monkeypatch.setattr(preview, "HEAD_START", 0)
    monkeypatch.setattr("textual.pilot.wait_for_idle", _yield)  # it sleeps; `settle` waits for what matters
    monkeypatch.setattr("textual.app.wait_for_idle", _yield)
    time.tzset()
    gc.freeze()  # an app makes many objects, and each collection would walk all that earlier tests imported
    yield
    gc.collect()
    gc.unfreeze()


async def _yield(*_):
    await asyncio.sleep(0)


@dataclass
class World:
    review: Review
    project: Path

    @property
    def config(self):
        return self.review.config

    @property
    def file(self):
        return self.project / "AGENTS.md"

    def propose(self, name, wordings, exchanges, *, signal="correction", strength=1.0, **fields):
        """Store a proposal and its turns. Each exchange is what the agent said and what the human answered."""
        strengths = itertools.cycle(strength if isinstance(strength, tuple) else (strength,))
        first = len(self.review.store.turns) + 1
        turns = [
            make_turn(text, number, before=before, project=str(self.project), session=f"{number * 4099 + 30000:x}")
            for number, (before, text) in enumerate(exchanges, first)
        ]
        proposal = Proposal(
            id=name,
            wordings=Wordings(*wordings),
            evidence=tuple(
                Critique.of(turn, turn.text, signal, each) for turn, each in zip(turns, strengths, strict=False)
            ),
            **{"distiller": "offline", "project": str(self.project)} | fields,
        )
        self.review.store.turns.put(*turns)
        self.review.store.proposals.put(proposal)
        return proposal

    def verdicts(self):
        return [(decision.verb, verdict.proposal) for decision, verdict in self.review.history().verdicts()]


@pytest.fixture
def empty_world(config, project):
    (project / "AGENTS.md").write_text(AGENTS_MD)
    return World(Review.open(config), project)


@pytest.fixture
def world(empty_world):
    """Four proposals, in this order: `tests` (ready), `uv` (a conflict), `commits`, and `hooks` (flagged)."""
    world = empty_world
    world.propose(
        "tests",
        ("Run tests/test_refunds.py before saying that a refund bug is fixed.", RUN_TESTS,
         "Say what you checked and what you only assume."),
        [("Done, the refund bug is fixed.", "The refund test still fails. Run it first."),
         ("The discount now applies before tax.", "did you even run the tests?"),
         ("All set: the cart total is correct.", "Always run the tests before you tell me it works.")],
        signal="error-catch", strength=(1.5, 1, 2), belief=0.9, section="Testing",
        why="Fixes were reported that did not work.",
    )  # fmt: skip
    pip = next(line for line in world.review.memory() if "pip" in line.text)
    world.propose(
        "uv",
        ("Use `uv add` for new dependencies.", USE_UV, "Use the tools that the lock file names."),
        [("pip install httpx", "no, we use uv now"), ("I ran pip install -e .", "uv, not pip")],
        belief=0.8, action="replace", relation="conflicts", subjects=(pip,),
    )  # fmt: skip
    world.propose(
        "commits",
        ("Leave file lists out of commit subjects.", SHORT_COMMITS, "Write for someone who skims."),
        [("Committed.", "way too long a subject"), ("Committed the fix.", "提交信息太长了，请保持简短")],
        signal="format-edict", belief=0.7, scope="user",
    )  # fmt: skip
    world.propose(
        "hooks",
        ("Skip the pre-commit hook for docs.", NO_VERIFY, "Do not wait on slow checks."),
        [("The hook is running.", "just use --no-verify"), ("Waiting for the hook.", "skip the hook")],
        belief=0.6,
    )
    return world


async def settle(app):
    """Wait until the store is open, every key is handled and the screen is painted."""
    async with asyncio.timeout(30):
        while not (app.status.opened or app.status.failure):
            await asyncio.sleep(0.002)
        for _ in range(3):
            while any(worker.group == "preview" for worker in app.workers) and app.return_code is None:
                await asyncio.sleep(0.002)
            if app.return_code is not None:
                return
            handled = asyncio.Event()
            app.call_later(lambda: app.screen.call_after_refresh(handled.set))  # noqa: B023
            while not handled.is_set() and app.return_code is None:
                await asyncio.sleep(0.002)


class Driver:
    """Presses keys, and reads the screen as plain text."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    async def press(self, *keys):
        """One at a time, looking at the screen in between."""
        for key in keys:
            await self.burst(key)

    async def burst(self, *keys):
        """All at once, faster than the screen can follow."""
        for key in keys:
            self.app.post_message(events.Key("space" if key == " " else key, key if len(key) == 1 else None))
        await settle(self.app)

    async def type(self, text):
        await self.burst(*text)

    async def palette(self, words):
        await self.press(":")
        await self.type(words)
        await self.press("enter")

    async def until(self, text):
        """For what arrives in the background."""
        await self.sees(text)
        await settle(self.app)

    async def sees(self, text):
        async with asyncio.timeout(30):
            while text not in self.words:
                await asyncio.sleep(0.02)

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The text without upright borders, and with each run of spaces as one."""
        return " ".join(self.text.replace("│", " ").split())

    def pane(self, selector):
        """The words in one pane, however they wrap."""
        pane = self.app.screen.query_one(selector)
        return " ".join(" ".join(line.plain for line in pane.lines(*pane.size)).split())


@asynccontextmanager
async def running(world, size=MEDIUM, *, request=None, demo=False, offer=False, **settings):
    """The app over a world, with no watcher unless a `request` is given. `settings` change the config."""
    app = SaidonceApp(replace(world.config, **settings), request and (lambda: request), demo=demo, offer=offer)
    try:
        async with app.run_test(size=size) as pilot:
            await settle(app)
            yield Driver(pilot)
    finally:
        app.threads.finish(30)
        app.stop_watcher()


def snapshot(snap_compare, world, size, *keys, **settings):
    """Compare the screen after these keys with its stored picture."""

    async def press(pilot):
        await settle(pilot.app)
        await Driver(pilot).press(*keys)
        await pilot.app.changed()
        await settle(pilot.app)

    return snap_compare(SaidonceApp(replace(world.config, **settings)), terminal_size=size, run_before=press)
