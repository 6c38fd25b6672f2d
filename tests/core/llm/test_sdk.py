"""The real SDK, over a mock transport."""

import threading
from dataclasses import dataclass, replace

import httpx2
import pytest

from saidonce.core.errors import ModelError, NotFoundError
from saidonce.core.llm import Conversation, Tool, sdk
from support.models import client_for, message, mock_sdk


@dataclass(frozen=True)
class Answer:
    words: list[str]


def failure(status, text="No.", code=None, **headers):
    error = {"message": text, "details": {"error_code": code}}
    return lambda _: httpx2.Response(status, json={"type": "error", "error": error}, headers=headers)


@pytest.fixture
def connect(config, store, monkeypatch):
    monkeypatch.setattr(sdk, "BACKOFF", 0)

    def connect(*script, api_key="dummy", **settings):
        route, sent = mock_sdk(replace(config.model, **settings), *script, api_key=api_key)
        return client_for(route, config, store), sent

    return connect


def ask(client, **options):
    return client.ask_for(Answer, "Be brief.", "Hello", purpose="read", **options)


def test_a_request_has_a_strict_schema_a_cached_system_prompt_and_nothing_that_models_reject(connect):
    thinking = {"type": "thinking", "thinking": '{"words": ["no"]}', "signature": "s"}
    client, sent = connect(message([thinking, {"type": "text", "text": '{"words": ["hi"]}'}]))
    assert ask(client, role="reader", effort="low", max_tokens=30_000) == Answer(["hi"])
    (body,) = sent
    assert set(body) == {"model", "max_tokens", "system", "messages", "output_config"}
    assert body["model"] == "claude-haiku-5-5"
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert body["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"words": {"type": "array", "items": {"type": "string"}}},
        "required": ["words"],
        "additionalProperties": False,
    }


def test_spending_prices_cached_tokens_apart(connect, store):
    usage = {"input_tokens": 1000, "output_tokens": 100, "cache_creation_input_tokens": 2000}
    client, _ = connect(message("Hi", usage=usage | {"cache_read_input_tokens": 5000}))
    assert client.ask("", "Hello", purpose="judge") == "Hi"
    (spent,) = store.spending.all()
    assert (spent.purpose, spent.model, spent.input_tokens) == ("judge", "claude-sonnet-5-6", 8000)
    assert spent.cost == pytest.approx(0.002 + 0.001 + 0.005 + 0.0005)


@pytest.mark.parametrize(
    ("reply", "words", "attempts", "paid"),
    [
        (failure(401), "did not accept the API key", 1, False),
        (failure(402), "add credit", 1, False),
        (failure(404), "does not know the model", 1, False),
        (failure(400, "Needs 30-day\nretention."), "Needs 30-day retention", 1, False),
        (failure(429), "rate limit", 3, False),
        (failure(429, **{"retry-after": "86400"}), "rate limit", 1, False),
        (failure(429, **{"retry-after-ms": "90000", "retry-after": "0"}), "rate limit", 1, False),
        (failure(429, **{"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "rate limit", 1, False),
        (failure(429, "Used up.", "enforced_spend_limit_reached"), r"spend limit.*Used up", 1, False),
        (failure(400, "Used up.", "contract_spend_limit_reached"), "spend limit", 1, False),
        (failure(500, **{"x-should-retry": "false"}), "failed", 1, False),
        (failure(403, **{"x-should-retry": "true"}), "does not let", 3, False),
        (failure(504, **{"x-should-retry": "true"}), "may charge", 1, True),
        (failure(529), "overloaded", 3, False),
        (httpx2.ConnectError("down"), "Could not connect", 3, False),
        (httpx2.ReadTimeout("slow"), "timed out", 1, True),
        (httpx2.ReadError("reset"), "broke before the reply", 1, True),
        (message([], "refusal", stop_details={"category": "cyber"}), r"refused to answer \(cyber\)", 1, True),
        (message('{"words": ["h', "max_tokens"), "cut off", 1, True),
        (message('{"words": []}', "schema_enforcement_failed"), "malformed", 1, True),
        (message('{"words": 3}'), "malformed", 1, True),
        (message("Sorry."), "malformed", 1, True),
        (httpx2.Response(200, text="<html>"), "malformed", 1, True),
    ],
)
def test_each_fault_is_one_sentence_and_is_recorded_if_paid(connect, store, reply, words, attempts, paid):
    client, sent = connect(reply)
    with pytest.raises(ModelError, match=words) as caught:
        ask(client)
    assert "\n" not in str(caught.value) and str(caught.value).endswith(".")
    assert (len(sent), len(store.spending)) == (attempts, paid)


def test_a_missing_key_is_named_and_nothing_is_sent(connect):
    client, sent = connect(message("Hi"), api_key=None)
    with pytest.raises(ModelError, match="set ANTHROPIC_API_KEY"):
        ask(client)
    assert sent == []


def test_a_passing_fault_is_retried(connect):
    client, _ = connect(failure(529), failure(429, **{"retry-after": "0"}), message('{"words": []}'))
    assert ask(client) == Answer([])


def test_a_local_server_needs_no_key_and_may_ignore_the_schema(connect, store):
    reply = message('Sure {thing}!\n```json\n{"words": ["hi"]}\n```\nAnything else?')
    client, _ = connect(reply, api_key=None, base_url="http://localhost:8080", writer="small-local")
    assert ask(client) == Answer(["hi"])
    assert store.spending.all()[0].cost is None


def test_a_setting_that_a_model_turns_down_is_left_out_from_then_on(connect):
    client, sent = connect(failure(400, "This model does not support effort."), message('{"words": []}'))
    ask(client, effort="low")
    ask(client, effort="low")
    assert [sorted(body["output_config"]) for body in sent] == [["effort", "format"], ["format"], ["format"]]


@pytest.mark.parametrize(("stopped", "timeout", "words"), [(True, 60, "Stopped"), (False, 0.05, "timed out")])
def test_a_request_that_hangs_is_left_behind(connect, stopped, timeout, words):
    released = threading.Event()

    def hang(_):
        if stopped:
            client.stop()
        released.wait(60)
        return message("Too late")

    client, _ = connect(hang, timeout=timeout)
    with pytest.raises(ModelError, match=words):
        ask(client)
    released.set()


def test_a_conversation_only_grows_and_returns_thinking_unchanged(connect, config, store):
    blocks = [
        {"type": "thinking", "thinking": "Look first.", "signature": "abc"},
        {"type": "redacted_thinking", "data": "xyz"},
        {"type": "tool_use", "id": "t1", "name": "read", "input": {"path": "a"}},
        {"type": "tool_use", "id": "t2", "name": "read", "input": {"path": "b"}},
    ]
    client, sent = connect(message(blocks, "tool_use"), message("Done."), message("Noted."))

    def read(call):
        if call.arguments["path"] == "b":
            raise NotFoundError("No such note.")
        return "Be brief."

    talk = Conversation(client, "Help.", [Tool("read", "Read a note.", {"type": "object"})])
    assert talk.say("Write it.", purpose="answer", handle=read) == "Done."
    assert talk.say("Too long.", purpose="note", handle=read) == "Noted."
    assert sent[1]["messages"][1] == {"role": "assistant", "content": blocks}
    results = [(each["tool_use_id"], each["content"], each["is_error"]) for each in sent[1]["messages"][2]["content"]]
    assert results == [("t1", "Be brief.", False), ("t2", "No such note.", True)]
    assert sent[2]["messages"][:3] == sent[1]["messages"]
    assert [each.purpose for each in store.spending.all()] == ["answer", "answer", "note"]


def test_a_server_that_counts_no_tokens_is_charged_an_estimate(connect, store):
    client, _ = connect(message('{"words": ["hi"]}', usage=None))
    ask(client)
    (spent,) = store.spending.all()
    assert spent.input_tokens and spent.output_tokens and spent.cost
