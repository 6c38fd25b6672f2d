"""Stand-ins for a model: a scripted route, a stand-in program, and the real SDK over a mock transport.

`answer(prompt)` plays a model that understands turns made by `lesson()`. It works as a script for `ScriptedRoute`,
and it is what `stand_in()` replies by default, so a whole `scan --distiller command` can run in a test.
"""

import json
import shlex
import sys
import threading
from dataclasses import replace
from pathlib import Path

from saidonce.core.llm import Client, Message, Meter, Reply, Usage, count_tokens
from saidonce.core.llm.command import render
from saidonce.core.llm.sdk import AnthropicRoute
from support.pretend_model import answer

__all__ = ["ScriptedRoute", "answer", "client_for", "lesson", "message", "mock_sdk", "routine", "stand_in"]


def lesson(text, lead="No."):
    """The text of a turn in which `answer` finds `text` as the lesson."""
    return f"{lead} Remember: {text}"


def routine(text):
    """The text of a turn in which `answer` finds a request for a chore, with commas between its steps."""
    return f"As usual: {text}"


class ScriptedRoute:
    """Replies in order, the last for ever. Each is a text, a dict, a Message, an error or a function of the prompt."""

    name = "scripted"

    def __init__(self, *script, prices=None):
        self.script = list(script or [answer])
        self.prices = prices or {}
        self.requests = []
        self._lock = threading.Lock()

    def model(self, role):
        return role

    def price(self, role):
        return self.prices.get(role)

    def input_bound(self, request):
        return count_tokens(render(request))

    def prompts(self, purpose):
        return [request.messages[-1].text for request in self.requests if request.purpose == purpose]

    def send(self, request, stop):
        with self._lock:
            self.requests.append(request)
            reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        reply = reply(render(request)) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        if not isinstance(reply, Message):
            reply = Message("assistant", reply if isinstance(reply, str) else json.dumps(reply))
        return Reply(reply, Usage(self.input_bound(request), min(count_tokens(reply.text), request.max_tokens)))


def client_for(route, config, store, watching=False, **settings):
    return Client(route, Meter(replace(config.model, **settings), store, watching=watching))


def stand_in(folder, code="print(answer(prompt))", name="model"):
    """Write a program that runs `code` with `prompt` set, and return it as a `--command`.

    It logs each call (arguments, folder, its files, prompt) as a JSON line in `NAME.calls` beside it.
    """
    path = Path(folder) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"#!{sys.executable} -IS\n"
        "import json, os, sys\n"
        f"sys.path.append({str(Path(__file__).parent)!r})\n"
        "from pretend_model import answer\n"
        "sys.stdout.reconfigure(encoding='utf-8')\n"
        "prompt = sys.stdin.buffer.read().decode()\n"
        "call = {'arguments': sys.argv[1:], 'folder': os.getcwd(), 'files': os.listdir(), 'prompt': prompt}\n"
        f"with open({f'{path}.calls'!r}, 'a') as log:\n"
        "    log.write(json.dumps(call) + '\\n')\n"
        f"{code}\n",
        encoding="utf-8",
    )
    path.chmod(0o755)
    return shlex.quote(str(path))


def message(content, stop_reason="end_turn", **fields):
    """The body of a Messages API response."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": stop_reason,
        "usage": usage,
    } | fields


def mock_sdk(settings, *script, api_key="dummy"):
    """The real SDK route, and the list of the requests that it sends.

    Replies come in order, the last for ever: a body, a response, an error, or a function of the request's body.
    """
    import httpx2

    script, sent = list(script), []

    def respond(request):
        sent.append(json.loads(request.content))
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(sent[-1]) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return httpx2.Response(200, json=reply) if isinstance(reply, dict) else reply

    transport = httpx2.Client(transport=httpx2.MockTransport(respond))
    return AnthropicRoute(settings, api_key=api_key, http_client=transport), sent
