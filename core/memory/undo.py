"""Taking one edit back out of a file that may have changed since."""

import re
from collections.abc import Collection, Iterator, Sequence

from ..errors import WriteError
from ..markdown import front_matter
from ..markdown.diff import Hunk, hunks, kept_lines
from ..markdown.outline import parse
from ..markdown.text import bare, closed_lines, decode, ending, is_blank, join_like, printable, usual_ending
from .formats import shorten
from .workspace import FileEdit

_HEADER, _BLANK = 0, 7
"""Ranks above and below those of headings, which are their levels."""
_IMPORT_LINE = re.compile(r"@(?:\\ |\S)*AGENTS\.md")


def reverse(edit: FileEdit, present: bytes | None) -> FileEdit:
    """The edit that undoes `edit` in a file that now holds `present`. What cannot be undone is left, with a note."""
    if present in (edit.after, edit.before):
        notes = () if present == edit.after else ("This change was already taken back by hand.",)
        return FileEdit(edit.path, present, edit.before, edit.section, notes)
    if present is None:
        return FileEdit(edit.path, None, None, notes=("The file is gone, so there is nothing to take back.",))
    try:
        content = decode(present)
        merge = _Merge(decode(edit.before).text, decode(edit.after).text, content.text)
        text = merge.reversed_text()
        after = None if edit.before is None and not is_blank(content.text) and is_blank(text) else content.encode(text)
    except WriteError as error:
        return FileEdit(edit.path, present, present, notes=(f"The file is left as it is, because it {error}",))
    return FileEdit(edit.path, present, after, edit.section, tuple(merge.notes))


class _Merge:
    """A three-way merge that undoes one edit. It ignores line ends, which an editor may have converted since."""

    def __init__(self, before: str, after: str, present: str) -> None:
        self.notes: list[str] = []
        self._present = present
        self._old_lines = closed_lines(before)
        self._lines = closed_lines(present)
        self._endings = set(map(ending, self._lines))
        self._usual = usual_ending(self._lines)
        self._old, self._new, self._now = (
            [line.rstrip(" \t\r\n") for line in closed_lines(text)] for text in (before, after, present)
        )
        self._after = after
        self._where = dict(kept_lines(self._new, self._now))
        matched = set(self._where.values())
        self._strangers = [number for number in range(len(self._now)) if number not in matched]
        """The present lines that the edit did not leave there: new, changed or moved since."""
        self._restored: dict[int, list[str]] = {}

    def reversed_text(self) -> str:
        frame = self._frame()
        changes = hunks(self._old, self._new)
        steps = list(_line_by_line(changes))
        # All of ours goes before anything comes back, so that what is still there is known for certain.
        found = [self._take_out(added, frame) for _, added in steps]
        moved = {self._new[number] for _, added in changes for number in added} - {""}
        for (removed, added), places in zip(steps, found, strict=True):
            # Old words do not return beside new ones that were changed by hand, unless the edit only moved them.
            is_clear = bool(places) or all(number in frame for number in added)
            if due := [number for number in removed if is_clear or self._old[number] in moved]:
                self._restore(due, places[0] if places else self._anchor(added.start))
        for _, added in reversed(changes):
            self._clear_frame(added, frame)
        rows = [*self._lines, ""]
        return join_like(self._present, ["".join(self._restored.get(at, ())) + row for at, row in enumerate(rows)])

    def _frame(self) -> dict[int, int]:
        """The lines that only hold content, each with its rank: blank ones, headings, front matter and imports.

        One that we added goes only if the user has put nothing in it.
        """
        frame = {number: _BLANK for number, line in enumerate(self._new) if not line}
        for section in parse(self._after).sections:
            frame |= dict.fromkeys(range(section.start, section.body), section.level)
        if not self._old:
            frame |= dict.fromkeys(range(front_matter.length(self._new)), _HEADER)
            frame |= {number: _HEADER for number, line in enumerate(self._new) if _IMPORT_LINE.fullmatch(line)}
        return frame

    def _take_out(self, added: range, frame: dict[int, int]) -> list[int]:
        """Remove those of the added lines that can be found, and give their places."""
        places = []
        for number in added:
            if number not in frame and (place := self._find(number)) is not None:
                self._lines[place] = ""
                places.append(place)
        return places

    def _find(self, number: int) -> int | None:
        if number in self._where:
            return self._where[number]
        words = _words(self._new[number])
        moved = [place for place in self._strangers if self._lines[place] and _words(self._now[place]) == words]
        if not moved:
            quoted = shorten(printable(words), 60)
            self.notes.append(f"“{quoted}” was changed or removed by hand, and is left as it is.")
        return moved[0] if moved else None

    def _anchor(self, number: int) -> int:
        """The place in the present file of the gap before this line of the edited one."""
        below = self._where.get(number) if number < len(self._new) and self._new[number] else None
        above = next((self._where[each] for each in range(number - 1, -1, -1) if each in self._where), None)
        if number - 1 not in self._where and below is not None:
            return below
        if above is None:
            return len(self._now) if not self._new else front_matter.length(self._now)
        return above + 1

    def _restore(self, removed: Sequence[int], place: int) -> None:
        if not self._new and any(self._now):  # the user has started the file afresh, so ours goes below theirs
            removed = removed[front_matter.length(self._old) :]
            if self._now[-1] and any(self._old[number] for number in removed[:1]):
                self._restored[place] = [self._usual]
        back = {self._now[number] for number in self._strangers if self._lines[number]}
        missing = [number for number in removed if not self._old[number] or self._old[number] not in back]
        if len(missing) < len(removed) and not any(self._old[number] for number in missing):
            return
        for line in (self._old_lines[number] for number in missing):
            self._restored.setdefault(place, []).append(
                line if ending(line) in self._endings else bare(line) + self._usual
            )

    def _clear_frame(self, added: range, frame: dict[int, int]) -> None:
        places = {self._where[number]: frame.get(number) for number in reversed(added) if number in self._where}
        is_bare = all(place in places or is_blank(line) for place, line in enumerate(self._lines))
        for place, rank in places.items():
            if is_bare or (rank is not None and _HEADER < rank < _BLANK and self._heads_nothing(place, rank)):
                self._lines[place] = ""
        # With none of our words found, a blank line there may as well be the user's.
        if any(not self._lines[place] for place in places) or not any(self._new[number] for number in added):
            for place, rank in places.items():
                if rank == _BLANK and not self._separates(place, places):
                    self._lines[place] = ""

    def _heads_nothing(self, place: int, level: int) -> bool:
        below = next((at for at in range(place + 1, len(self._lines)) if not is_blank(self._lines[at])), None)
        levels = {section.start: section.level for section in parse(self._present).sections if section.level}
        return below is None or place in self._restored or levels.get(below, _BLANK) <= level

    def _separates(self, place: int, ours: Collection[int]) -> bool:
        """Whether this blank line is all that stands between its neighbour and a new line that stays."""
        above = next((at for at in range(place - 1, -1, -1) if self._lines[at]), None)
        below = next((at for at in range(place + 1, len(self._lines)) if self._lines[at]), None)
        if above is None or below is None or not (self._now[above] and self._now[below]):
            return False
        return any(each in self._strangers or each in ours for each in (above, below))


def _line_by_line(changes: Sequence[Hunk]) -> Iterator[Hunk]:
    """Lines that were replaced one for one are taken back each by itself."""
    for removed, added in changes:
        if len(removed) == len(added):
            yield from ((removed[at : at + 1], added[at : at + 1]) for at in range(len(added)))
        else:
            yield removed, added


def _words(line: str) -> str:
    """A line without its indent and bullet, which a formatter may have changed."""
    return re.sub(r"^\s*(?:(?:[-+*]|\d+[.)])\s+)?", "", line)
