"""The pupil on each route."""

import json

from saidonce.core.ids import fresh_id
from saidonce.core.llm import Message, ToolCall
from support import pupil
from support.models import message, mock_sdk, stand_in


def calls(*wanted):
    """A reply that asks for tools, each given as a name and its arguments."""
    return Message("assistant", "", tuple(ToolCall(fresh_id(), name, arguments) for name, arguments in wanted))


def scripted(prompt):
    """A script for `ScriptedRoute`."""
    reply = pupil.respond(prompt)
    return reply if isinstance(reply, str) else calls(*reply)


def command(folder):
    return stand_in(folder, "from pupil import as_text\nprint(as_text(prompt))")


def commanded(folder):
    """The prompts that `command(folder)` has been given."""
    log = folder / "model.calls"
    return [json.loads(line)["prompt"] for line in log.read_text().splitlines()] if log.exists() else []


def sdk(settings):
    def respond(body):
        reply = pupil.respond(json.dumps(body).replace('"tool_result"', '"result_of"'))
        if isinstance(reply, str):
            return message(reply)
        blocks = [{"type": "tool_use", "id": fresh_id(), "name": name, "input": given} for name, given in reply]
        return message(blocks, "tool_use")

    return mock_sdk(settings, respond)
