"""Telling a human's words from the tagged text that agents put around them."""

import re
from collections.abc import Container

PLACEHOLDER = re.compile(r"\[(?:Pasted text|Image) #\d+[^\]\n]{0,40}\]|\[Pasted Content \d+ chars\]")
"""What a history file holds in place of something that was pasted."""

_OPENING = re.compile(r"\s*<([A-Za-z][\w-]{0,63})(?:\s[^<>]{0,2000})?/?>")
_CLOSING = re.compile(r"</([A-Za-z][\w-]{0,63})>\Z")


class _SystemTags:
    """Any tag such as `system_instruction`, which programs that drive an agent put around a prompt."""

    def __contains__(self, tag: object) -> bool:
        return re.split("[_-]", str(tag).lower())[0] == "system"


SYSTEM_TAGS = _SystemTags()


def strip_elements(text: str, tags: Container[str]) -> str:
    """Remove the elements with these tags from both ends. One in mid-sentence is being talked about, and stays."""
    if "</" not in text:
        return text.strip()
    start = 0
    while (opening := _OPENING.match(text, start)) and opening[1] in tags:
        closing = f"</{opening[1]}>"
        found = text.find(closing, opening.end())
        if found < 0:
            break
        start = found + len(closing)
    end = len(text)
    while True:
        while end > start and text[end - 1].isspace():
            end -= 1
        last = _CLOSING.search(text, max(start, end - 70), end)
        found = text.rfind(f"<{last[1]}>", start, end) if last and last[1] in tags else -1
        if found < 0:
            return text[start:end].lstrip()
        end = found


def leading_tag(text: str) -> str:
    """The name of the tag that the text starts with, or ""."""
    opening = _OPENING.match(text)
    return opening[1] if opening else ""


def inside(text: str, tag: str) -> str:
    """What stands between the first `<tag>` and the last `</tag>`."""
    rest = text.partition(f"<{tag}>")[2]
    return rest.rsplit(f"</{tag}>", 1)[0].strip()


def without_command(text: str) -> str:
    """The arguments of `/command arguments`. Any other text, such as a path, is returned whole."""
    command = re.match(r"/[A-Za-z][\w:-]*(?:\s+|\Z)", text)
    return text[command.end() :] if command else text


def unless_picked(answer: str, labels: list[str]) -> str:
    """An answer, or "" if it is a list of the offered labels. One that only starts with a label stays whole."""
    rest = answer.strip()
    if rest in labels:
        return ""
    for _ in labels:
        fitting = [label for label in labels if label and (rest == label or rest.startswith(f"{label},"))]
        rest = rest.removeprefix(max(fitting, key=len, default="")).lstrip(", ")
    return answer.strip() if rest else ""
