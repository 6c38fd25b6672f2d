"""Plays the agent and the judge by rote. Standard library only, so that a stand-in program starts quickly.

The judge wants the answer to hold `MAGIC`, and says so. The agent uses the word if it is anywhere in its prompt, which
takes feedback or a note. Its scores show that the parts are wired up, and nothing about any model.
"""

import json
import re

MAGIC = "heliotrope"
LESSON = f"Use the word {MAGIC}."
CRITIQUE = f"Too plain. Always say {MAGIC} somewhere."
NOTE = "/memories/wording.md"


def respond(prompt):
    """Text, or a list of tool calls, for a prompt as the command route renders it."""
    if found := re.search(r"one number from (\S+) \(worst\) to (\S+) \(best\)", prompt):
        answer = prompt.partition("<answer>")[2]
        return f"<critique>{CRITIQUE}</critique>\n<score>{found[2] if MAGIC in answer else found[1]}</score>"
    if "Update your memory" in prompt:
        if LESSON in prompt:
            return "Memory says it already."
        return [("write_file", {"path": NOTE, "text": f"# Wording\n\n- {LESSON}\n", "done": True})]
    listed = re.findall(r"K\\t(/memories/[\w/-]+\.\w+)", prompt)
    if listed and "result_of" not in prompt:
        return [("read_file", {"path": path}) for path in listed]
    return f"An answer, in {MAGIC}." if MAGIC in prompt else "An answer."


def as_text(prompt):
    """The reply of a program on the command route."""
    reply = respond(prompt)
    return reply if isinstance(reply, str) else "\n".join(json.dumps({"tool": t, "arguments": a}) for t, a in reply)
