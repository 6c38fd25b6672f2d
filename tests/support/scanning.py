"""Logs that grow, and ways to scan and watch them."""

import itertools
import time
from dataclasses import replace

from saidonce.core import clock
from saidonce.core.review import Review
from support.logs import agent, append, jsonl, user
from support.models import ScriptedRoute

UV = "Always use uv to install packages, never pip."
TESTS = "Always run the tests before you say that a change is done."

_numbers = itertools.count(1)


def log_of(config, session):
    return config.places.claude / "projects" / "any" / f"{session}.jsonl"


def exchange(text, session, project, days_ago=0.0):
    """The agent's words and the human's answer, as bytes of a Claude Code log."""
    where = {"sessionId": session, "cwd": str(project), "timestamp": clock.days_ago(days_ago)}
    return jsonl(agent(next(_numbers), "That is done.", **where), user(next(_numbers), text, **where))


def tell(config, session, project, text, days_ago=0.0):
    """Add a turn to a session's log in its default place."""
    return append(log_of(config, session), exchange(text, session, project, days_ago))


def tell_often(config, project, text, times=2, days_ago=5, prefix="s"):
    """Say the same in several sessions, hours apart."""
    for number in range(times):
        tell(config, f"{prefix}{number}", project, text, days_ago - number / 10)


def with_model(config, monkeypatch, *script, **settings):
    """A review whose config names a model, and the scripted route that stands in for it."""
    route = ScriptedRoute(*script)
    monkeypatch.setattr("saidonce.core.llm.client.open_route", lambda config: route)
    return Review(replace(config, distiller="command", model=replace(config.model, **settings))), route


def stored_texts(store):
    return sorted(turn.text for turn in store.turns.all())


def on_disk(config):
    return b"".join(path.read_bytes() for path in config.places.state.rglob("*") if path.is_file()).decode()


def until(condition):
    """Wait for a condition to hold, and give its value. The limit only keeps a failing test from hanging."""
    limit = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < limit, "the condition never held"
        time.sleep(0.01)
    return value
