"""Checks and their hits, as rows."""

from typing import TYPE_CHECKING

from textual.content import Content

from saidonce.core.check_language import describe

from ..actions import Keymap
from .quotes import project_name
from .rows import Row, day, ink, joined, labelled

if TYPE_CHECKING:
    from saidonce.core.checks.results import Hit, Tally


def hit_source(hit: "Hit") -> Content:
    return joined([f"{project_name(hit.project)} {hit.session[-4:]}", day(hit.time), hit.remark], "faint")


def hit_call(hit: "Hit", most: int = 400) -> Content:
    call = " ".join(hit.call.split())
    return ink("✗ ", "bad") + ink(call if len(call) <= most else call[: most - 1] + "…", one_line=True)


def tally_label(tally: "Tally") -> Content:
    return ink(tally.label, "warning" if tally.after.broken else "quiet")


def gate_check_rows(tally: "Tally", keymap: Keymap, margin: int, most_hits: int) -> list[Row]:
    """A suggested check and its newest hits, under the wordings."""
    label = ink(f"  {keymap.key('review_check')} ", "key") + ink("check", "quiet")
    rows = [Row(joined([ink(describe(tally.check)), tally_label(tally)]), label.truncate(margin, pad=True))]
    for number, hit in enumerate(tally.hits[::-1][:most_hits]):
        row = labelled("", hit_call(hit, 40) + "  " + ink(day(hit.time), "faint"), margin)
        key = ink(f"  {keymap.key('review_exception')} ", "key") + ink("false?", "quiet")
        rows.append(row if number else Row(row.body, key.truncate(margin, pad=True)))
    return rows
