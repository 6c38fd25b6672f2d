"""Answers the distiller's prompts by rote. Standard library only, so that a stand-in program starts quickly.

Whatever follows "Remember: " in a turn is a lesson, equal lessons are a group, and a lesson is its own broad wording.
"""

import json
import re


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
    texts = [(each["n"], each.get("user") or each.get("evaluator", "")) for each in records if "n" in each]
    found = [(number, text.partition("Remember: ")[2]) for number, text in texts]
    return {"lessons": [{"n": n, "quote": q, "gist": q, "signal": "correction", "strength": 1} for n, q in found if q]}


def _group(records, prompt):
    proposals = {text: key for key, text in block(prompt, "proposals")}
    memory = {text: key for key, text in block(prompt, "memory")}
    numbers = {}
    for number, _, gist, *_ in records:
        numbers.setdefault(gist, []).append(number)
    groups = [
        {"lesson": gist, "notes": notes, "proposal": proposals.get(gist, ""), "memory": memory.get(gist, "")}
        for gist, notes in numbers.items()
    ]
    return {"groups": [each for each in groups if len(each["notes"]) > 1 or each["proposal"] or each["memory"]]}


def _word(records, prompt):
    memory = {line["text"]: line["id"] for line in block(prompt, "memory")}

    def rule(number, text):
        wordings = {"a": f"Here: {text}", "b": text, "c": f"As a habit: {text}", "why": "It was said twice."}
        relation = {"relation": "ignored" if text in memory else "new", "line": memory.get(text, "")}
        return {"id": number, "lasting": 9, "kind": "claude-md", "scope": "project"} | wordings | relation

    return {"rules": [rule(each["id"], each["lesson"]) for each in records]}


def _reword(records, prompt):
    return {"text": f"{block(prompt, 'rule')[0]} ({records[0]})"}
