"""Answers the distiller's prompts by rote. Standard library only, so that a stand-in program starts quickly.

Whatever follows "Remember: " in a turn is a lesson, equal lessons are a group, and a lesson is its own broad wording.
Whatever follows "As usual: " is a routine, with commas between its steps.
"""

import json
import re

CUES = {"Remember: ": "c1", "As usual: ": "r"}


def block(prompt, name):
    """The records in one frame of a prompt."""
    found = re.search(rf"^<{name}>\n(.*?)\n</{name}>$", prompt, re.DOTALL | re.MULTILINE)
    return [json.loads(line) for line in found[1].split("\n")] if found else []


def answer(prompt):
    for name, reply in (("messages", _read), ("notes", _group), ("groups", _word), ("wish", _reword)):
        if records := block(prompt, name):
            return json.dumps(reply(records, prompt))
    return "I have nothing to add."


def _read(records, prompt):
    messages = [(each[0], each[-1]) for each in records if isinstance(each, list)]
    found = [(n, text.partition(cue)[2], tag) for n, text in messages for cue, tag in CUES.items()]
    return {"lessons": [{"n": n, "quote": quote, "gist": quote, "tag": tag} for n, quote, tag in found if quote]}


def _group(records, prompt):
    proposals = {text: key for key, text in block(prompt, "proposals")}
    memory = {text: key for key, text in block(prompt, "memory")}
    groups = [
        {"lesson": gist, "notes": [number], "proposal": proposals.get(gist, ""), "memory": memory.get(gist, "")}
        for number, gist, times, *_ in records
        if times > 1 or gist in proposals or gist in memory
    ]
    return {"groups": groups}


def _word(records, prompt):
    memory = {line["text"]: line["id"] for line in block(prompt, "memory")}

    def rule(number, text):
        wordings = {"a": f"Here: {text}", "b": text, "c": f"As a habit: {text}", "why": "It was said twice."}
        relation = {"relation": "ignored" if text in memory else "new", "line": memory.get(text, "")}
        return {"id": number, "lasting": 9, "kind": "claude-md", "scope": "project"} | wordings | relation

    def skill(number, text):
        steps = text.split(", ")
        return {"id": number, "lasting": 9, "name": steps[0], "description": text, "steps": steps}

    return {
        "rules": [rule(each["id"], each["lesson"]) for each in records if "routine" not in each],
        "skills": [skill(each["id"], each["lesson"]) for each in records if "routine" in each],
    }


def _reword(records, prompt):
    return {"text": f"{block(prompt, 'rule')[0]} ({records[0]})"}
