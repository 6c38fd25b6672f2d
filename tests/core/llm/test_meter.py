import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from saidonce.core import clock
from saidonce.core.errors import ConfigError
from saidonce.core.llm import CapError, Price, RequestError
from support.models import ScriptedRoute, client_for

PRICES = {"writer": Price(2, 10, 0.2)}


def ask(client):
    return client.ask("", "Hello " * 100, purpose="read", max_tokens=1000)


def ask_until_capped(client):
    with pytest.raises(CapError) as caught:
        for _ in range(1000):
            ask(client)
    return str(caught.value)


def longest_reply(_):
    time.sleep(0.005)  # lets the requests overlap
    return "word " * 1000


def test_concurrent_requests_with_the_longest_replies_never_pass_the_cap(config, store):
    client = client_for(ScriptedRoute(longest_reply, prices=PRICES), config, store, max_cost=0.055)
    with ThreadPoolExecutor(8) as pool:
        messages = set(pool.map(ask_until_capped, [client] * 8))
    assert 0.05 < sum(each.cost for each in store.spending.all()) <= 0.055
    assert len(messages) == 1 and "--max-cost" in messages.pop()


def test_a_cap_below_one_worst_case_still_buys_replies(config, store):
    route = ScriptedRoute("Hi", prices=PRICES)
    ask_until_capped(client_for(route, config, store, max_cost=0.008))
    assert len(route.requests) > 5 and all(request.max_tokens < 1000 for request in route.requests)


def test_a_route_with_no_price_is_capped_in_tokens(config, store):
    assert "5,000 tokens" in ask_until_capped(client_for(ScriptedRoute(longest_reply), config, store, max_tokens=5000))
    assert 4000 < sum(each.input_tokens + each.output_tokens for each in store.spending.all()) <= 5000


@pytest.mark.parametrize("prices", [PRICES, None])
def test_a_cap_of_nothing_sends_nothing(config, store, prices):
    route = ScriptedRoute("Hi", prices=prices)
    ask_until_capped(client_for(route, config, store, max_cost=0))
    assert route.requests == []


def test_a_request_that_got_no_answer_counts_at_its_worst(config, store):
    route = ScriptedRoute(RequestError("Timed out.", "timed-out"), prices=PRICES)
    client = client_for(route, config, store, max_cost=0.021)
    for _ in range(10):
        with suppress(RequestError, CapError):
            ask(client)
    assert len(route.requests) == len(store.spending) == 2


@pytest.mark.parametrize(("prices", "cap"), [(PRICES, {"daily_cost": 0.02}), (None, {"daily_tokens": 3000})])
def test_the_daily_cap_binds_watchers_across_runs_for_a_day(config, store, monkeypatch, prices, cap):
    route = ScriptedRoute(longest_reply, prices=prices)
    for _ in range(3):
        ask(client_for(route, config, store, **cap))
    ask(client_for(route, config, store, watching=True, **cap))  # what the user spent by hand does not count
    assert "daily cap" in ask_until_capped(client_for(route, config, store, watching=True, **cap))
    with pytest.raises(CapError):
        ask(client_for(route, config, store, watching=True, **cap))
    tomorrow = clock.days_ago(-1.01)
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    assert ask(client_for(route, config, store, watching=True, **cap))


def test_a_cap_that_is_no_number_is_refused(config, store):
    with pytest.raises(ConfigError, match="not a number"):
        client_for(ScriptedRoute(), config, store, max_cost=float("nan"))
