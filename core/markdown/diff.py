"""An edit as lines to show, with the changed words marked, and as a patch.

Words are compared by difflib, which favours runs that read well. Lines are compared by rapidfuzz, because undo relies
on the smallest diff, and difflib does not promise that.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal, Protocol

from ..errors import WriteError
from ..text.patterns import compiled
from .text import bare, decode, printable, split_lines

_WORD = r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|."
_BYTE_LINE = re.compile(r"[^\n]*\n|[^\n]+")

Spans = tuple[tuple[int, int], ...]
Hunk = tuple[range, range]


class Change(Protocol):
    """A file's bytes before and after. None stands for no file."""

    @property
    def before(self) -> bytes | None: ...
    @property
    def after(self) -> bytes | None: ...


@dataclass(frozen=True, slots=True)
class DiffLine:
    """A `gap` stands for unchanged lines that are left out between two changes."""

    kind: Literal["context", "added", "removed", "gap"]
    text: str = ""
    old: int | None = None
    """Its number before the edit, from 1."""
    new: int | None = None
    spans: Spans = ()
    """Start and end in `text` of the words that differ from the line's counterpart; empty if it has none."""


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """The stretches of `old` that become stretches of `new`."""
    found = []
    at_old = at_new = 0
    for in_old, in_new in [*kept_lines(old, new), (len(old), len(new))]:
        if in_old > at_old or in_new > at_new:
            found.append((range(at_old, in_old), range(at_new, in_new)))
        at_old, at_new = in_old + 1, in_new + 1
    return found


def kept_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The numbers in `old` and in `new` of the lines that stay.

    A plain diff may give up a line of words to match two blank ones, and so make an untouched line look like ours.
    """
    plain = _common(old, new, range(len(old)), range(len(new)))
    filled = ([number for number, line in enumerate(side) if line.strip()] for side in (old, new))
    anchors = _common(old, new, *filled)
    if len(anchors) == sum(bool(old[number].strip()) for number, _ in plain):
        return plain
    kept = []
    for above, below in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        kept += [*_common(old, new, range(above[0] + 1, below[0]), range(above[1] + 1, below[1])), below]
    return kept[:-1]


def _common(
    old: Sequence[str], new: Sequence[str], in_old: Sequence[int], in_new: Sequence[int]
) -> list[tuple[int, int]]:
    """The most pairs of equal lines that keep their order, among those with these numbers."""
    from rapidfuzz.distance import Indel  # slow to import, and a scan does without it

    blocks = Indel.editops([old[at] for at in in_old], [new[at] for at in in_new]).as_matching_blocks()
    return [(in_old[block.a + step], in_new[block.b + step]) for block in blocks for step in range(block.size)]


def diff_lines(edit: Change, context: int = 3) -> list[DiffLine]:
    old, new = _shown(edit.before), _shown(edit.after)
    shown: list[DiffLine] = []
    for group in _grouped(hunks(old, new), context):
        if shown:
            shown.append(DiffLine("gap"))
        shown += _group_lines(group, old, new, context)
    return shown


def unified(edit: Change, label: str, context: int = 3) -> str:
    """A patch that `git apply` takes, with `label` as the file's path.

    Encode it as UTF-8 with `surrogateescape`: that gives the bytes of a file in another encoding.
    """
    if edit.before == edit.after:
        return ""
    old, new = (
        _BYTE_LINE.findall((side or b"").decode("utf-8", "surrogateescape")) for side in (edit.before, edit.after)
    )
    patch = [
        f"--- {'/dev/null' if edit.before is None else _patch_name('a/' + label)}\n",
        f"+++ {'/dev/null' if edit.after is None else _patch_name('b/' + label)}\n",
    ]
    for group in _grouped(hunks(old, new), context):
        lines = list(_group_lines(group, old, new, context))
        patch.append(f"@@ -{_extent([line.old for line in lines])} +{_extent([line.new for line in lines])} @@\n")
        for line in lines:
            patch.append({"added": "+", "removed": "-"}.get(line.kind, " ") + line.text)
            if not line.text.endswith("\n"):
                patch.append("\n\\ No newline at end of file\n")
    return "".join(patch)


def _patch_name(name: str) -> str:
    escaped = re.sub(r'["\\\0-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    if escaped != name:
        return f'"{escaped}"'
    return f"{name}\t" if " " in name else name


def _extent(numbers: Sequence[int | None]) -> str:
    present = [number for number in numbers if number]
    return f"{present[0] if present else 0},{len(present)}"


def _shown(data: bytes | None) -> list[str]:
    try:
        text = printable(decode(data).text)
    except WriteError:
        text = (data or b"").decode(errors="replace")
    return [bare(line) for line in split_lines(text)]


def _grouped(changes: Sequence[Hunk], context: int) -> list[list[Hunk]]:
    groups: list[list[Hunk]] = []
    for hunk in changes:
        if groups and hunk[0].start - groups[-1][-1][0].stop <= 2 * context:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def _group_lines(group: Sequence[Hunk], old: Sequence[str], new: Sequence[str], context: int) -> Iterator[DiffLine]:
    def unchanged(start: int, stop: int, shift: int) -> Iterator[DiffLine]:
        return (DiffLine("context", old[number], number + 1, number + 1 + shift) for number in range(start, stop))

    at = max(0, group[0][0].start - context)
    for removed, added in group:
        yield from unchanged(at, removed.start, added.start - removed.start)
        old_spans, new_spans = _changed_words([old[number] for number in removed], [new[number] for number in added])
        yield from (
            DiffLine("removed", old[n], n + 1, None, spans) for n, spans in zip(removed, old_spans, strict=True)
        )
        yield from (DiffLine("added", new[n], None, n + 1, spans) for n, spans in zip(added, new_spans, strict=True))
        at = removed.stop
    yield from unchanged(at, min(len(old), at + context), group[-1][1].stop - at)


def _changed_words(old: Sequence[str], new: Sequence[str]) -> tuple[list[Spans], list[Spans]]:
    """Compared across line ends, so that a wrapped item matches its unwrapped rewording."""
    if not old or not new or sum(map(len, (*old, *new))) > 20_000:
        return [()] * len(old), [()] * len(new)
    sides = [
        [(row, word) for row, line in enumerate(lines) for word in compiled(_WORD).finditer(line) if word[0].strip()]
        for lines in (old, new)
    ]
    old_words, new_words = ([word[0] for _, word in side] for side in sides)
    words = SequenceMatcher(None, old_words, new_words)
    changes = [(range(i1, i2), range(j1, j2)) for tag, i1, i2, j1, j2 in words.get_opcodes() if tag != "equal"]
    result: tuple[list[Spans], list[Spans]] = [()] * len(old), [()] * len(new)
    for index, side in enumerate(sides):
        for hunk in changes:
            extents: dict[int, tuple[int, int]] = {}
            for row, word in side[hunk[index].start : hunk[index].stop]:
                extents[row] = extents.get(row, word.span())[0], word.end()
            for row, extent in extents.items():
                result[index][row] += (extent,)
    return result
