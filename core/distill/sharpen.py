"""Firmer wordings for a line of memory that agents keep ignoring."""

from ..model import Wordings

_URGENT = "IMPORTANT: "
_EVERY_TIME = " This holds every time, without being asked."
_CHECK = "Before finishing any task, check the work against this rule: "


def sharpened(line: str, detail: str = "") -> Wordings:
    """The same rule with more force, and with any `detail` that the complaints add. Force does not pile up."""
    plain = line.strip().removeprefix(_URGENT).removeprefix(_CHECK).removesuffix(_EVERY_TIME)
    rule = plain if plain.endswith((".", "!", "?", "。")) else f"{plain}."
    return Wordings(f"{_URGENT}{rule} {detail}".rstrip(), f"{_URGENT}{rule}{_EVERY_TIME}", f"{_CHECK}{rule}")
