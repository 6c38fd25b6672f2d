"""Editing a file that holds many rules, one to an item."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .. import clock
from ..errors import WriteError
from ..ids import digest
from ..markdown.edit import change_items, drop_empty_sections, insert_items, lines_under, nest_under, reworded
from ..markdown.escaping import comparable, escape, key_of, markup_in
from ..markdown.headings import FALLBACK, HeadingChooser, topic_of
from ..markdown.negative_lists import ban_of, with_ban
from ..markdown.outline import Item, parse
from ..markdown.text import bare, indent, is_blank, printable, split_lines
from ..model import Placement, Target
from ..text.polarity import opens_with_ban
from .formats import INDEX, shorten, text_for
from .locate import locate, lookalikes, mark_of
from .positions import put_back
from .workspace import FileDraft, PendingEdit, RulesRefusedError

_WORTH_A_NOTE = 85
"""The similarity, out of 100, from which the diff points to a line that is there already."""


@dataclass
class _Arrival:
    """A rule that is to stand in the file, and what is known so far of where."""

    job: PendingEdit
    target: Target
    text: str
    markdown: str
    section: str = ""
    created_section: bool = False
    nested: tuple[str, ...] = ()
    """What was under the item at the place that it leaves."""
    inline: bool = False

    @property
    def heading(self) -> str:
        """The one to go under. Under "Never", a rule that forbids nothing would read as its opposite."""
        return "" if ban_of(self.target.section) and not opens_with_ban(self.markdown) else self.target.section


def edit_items(
    draft: FileDraft, pending: Sequence[PendingEdit], staying: Sequence[Placement], header: str
) -> dict[str, Placement]:
    """Edit the draft, and give the new placement of each rule that stands in it.

    `staying` are the lines of other rules, and `header` is what the file starts with if it has to be made.
    """
    return _ListFile(draft, pending, staying, header).edit()


class _ListFile:
    def __init__(
        self, draft: FileDraft, pending: Sequence[PendingEdit], staying: Sequence[Placement], header: str
    ) -> None:
        self._draft = draft
        self._pending = pending
        self._staying = staying
        self._is_new = draft.after is None
        self._outline = parse(header if self._is_new else draft.text)
        known = [*staying, *(placement for job in pending for placement in job.old)]
        made = (placement.started_with for placement in known if placement.created)
        self._start = _digest_of(header) if self._is_new else next(made, None)
        """A digest of what the file started with, if we made it."""
        self._changes: dict[Item, str | None] = {}
        self._changed_by: dict[Item, str] = {}
        self._uprooted: set[Item] = set()
        self._copies = Counter({key: len(items) for key, items in self._outline.by_key.items()})
        self._refused: dict[str, str] = {}
        self._our_sections = {placement.section for placement in known if placement.created_section}

    def edit(self) -> dict[str, Placement]:
        arrivals = self._revise_old_lines()
        for item, rule in self._changed_by.items():
            if any(each.end <= item.start < each.children_end for each in self._uprooted):
                self._refused[rule] = "has this line under an item that is moving. Run `apply` again afterwards."
        if self._refused:
            raise RulesRefusedError(self._refused)
        text = change_items(self._outline, self._changes, self._uprooted)
        missing = []
        for arrival in (arrival for arrival, stands in arrivals if not stands):
            if restored := _in_old_position(text, arrival):
                text = restored
            else:
                missing.append(arrival)
        text = self._insert_missing(text, missing)
        if left := {item.section for item, markdown in self._changes.items() if markdown is None}:
            text = drop_empty_sections(text, left & self._our_sections)
        if text != self._outline.text:
            self._draft.after = None if self._is_emptied(text) else self._draft.encoded(text)
            sections = [*(arrival.section for arrival, _ in arrivals), *(item.section for item in self._changes)]
            self._draft.section = printable(sections[0])
        others = [key for key in self._outline.by_key if self._copies[key]]
        return {arrival.job.rule.id: self._placement(arrival, others) for arrival, _ in arrivals}

    def _revise_old_lines(self) -> list[tuple[_Arrival, bool]]:
        """Reword or remove the lines that stand. Gives each arrival, and whether one of these lines fulfils it."""
        old = [placement for job in self._pending for placement in job.old]
        located = locate(self._outline, [*old, *self._staying])[: len(old)] if old else []
        found, own = iter(located), markup_in("\n".join(item.text for item in located if item))
        arrivals = {job.rule.id: self._arrival(job, job.target, own) for job in self._pending if job.target}
        needed = {key_of(each.text) for each in self._staying} if old else set()
        needed |= {comparable(arrival.markdown) for arrival in arrivals.values() if not arrival.job.old}
        outcome = []
        for job in self._pending:
            lines = [(placement, next(found)) for placement in job.old]
            arrival, kept = arrivals.get(job.rule.id), None
            for placement, item in lines:
                if item is None:
                    self._draft.notes.append(f"“{shorten(placement.text, 60)}” is gone, or was rewritten by hand.")
                elif item.key in needed and self._copies[item.key] == 1 and not item.part:
                    continue  # another rule says the same, and this is its only line
                elif arrival and not kept and self._keeps(arrival, placement, item):
                    kept = item
                else:
                    self._remove(job, item, None if kept else arrival)
            if arrival:
                outcome.append((arrival, kept is not None))
        return outcome

    def _arrival(self, job: PendingEdit, target: Target, own: set[str]) -> _Arrival:
        text = text_for(job.rule, target)
        arrival = _Arrival(job, target, text, escape(text, own if job.old else ()))
        if job.moving and not job.old:
            arrival.nested = job.moving.nested
            if job.moving.text == text:  # with the user's own emphasis and capitals
                arrival.markdown = escape(job.moving.markdown)
        try:
            self._draft.encoded("".join((arrival.markdown, target.section, *arrival.nested)))
        except WriteError as error:
            self._refused[job.rule.id] = str(error)
        return arrival

    def _keeps(self, arrival: _Arrival, placement: Placement, item: Item) -> bool:
        """Make this line the rule's, unless it has to move or another line says the new words already."""
        key = comparable(arrival.markdown)
        if self._copies[key] > (item.key == key) and (item.key != key or self._copies[key] > placement.copies):
            return False
        if (
            arrival.target.section not in ("", placement.section)
            and self._named(arrival.target.section) != item.section
        ):
            if placement.text == arrival.text:
                arrival.markdown = item.sentence  # a move takes the user's own edits along
            return False
        if placement.text != arrival.text and item.sentence != arrival.markdown:
            markdown = reworded(item, arrival.markdown)
            if markdown is None:
                return False
            self._change(arrival.job, item, markdown)
        arrival.section, arrival.inline = item.section, placement.inline
        return True

    def _remove(self, job: PendingEdit, item: Item, arrival: _Arrival | None) -> None:
        """Take an item out. If it is moving, within the file as `arrival` or to another file, its children go too."""
        nested = lines_under(self._outline, item)
        if item.part == "heading":
            self._refused[job.rule.id] = "has these words as a heading. Reword it, or remove it by hand."
        elif nested and ">" in item.prefix:
            self._refused[job.rule.id] = "has this item in a quote, with others under it. Change it by hand."
        elif nested and (arrival or (job.moving and job.moving.file == self._draft.path)):
            self._uprooted.add(item)
            if arrival:
                arrival.nested = nested
        elif nested:
            self._draft.notes.append(f"What was under “{shorten(item.text, 60)}” stays, and now holds without it.")
        if (arrival or job.moving) and item.listed and len(indent(item.prefix)) > 1 and not item.ban:
            self._draft.notes.append(
                f"“{shorten(item.text, 60)}” leaves the item that it was under, and any condition."
            )
        self._change(job, item, None)

    def _named(self, name: str) -> str:
        choice = HeadingChooser(self._outline, self._outline.sections, headings=True).choose("", name)
        return choice if isinstance(choice, str) else choice.title

    def _change(self, job: PendingEdit, item: Item, markdown: str | None) -> None:
        if item.foreign:
            self._refused[job.rule.id] = "has this line in a block that another tool manages. Change it in that tool."
        self._changes[item], self._changed_by[item] = markdown, job.rule.id
        self._copies[item.key] -= bool(self._copies[item.key])
        if markdown:
            self._copies[comparable(with_ban(item.ban, markdown))] += 1

    def _insert_missing(self, text: str, arrivals: Sequence[_Arrival]) -> str:
        if not arrivals:
            return text
        outline = parse(text)
        missing: dict[str, list[_Arrival]] = {}
        for arrival in arrivals:
            if present := outline.by_key.get(comparable(arrival.markdown)):
                arrival.section = present[0].section
                if arrival.nested not in ((), lines_under(outline, present[0])):
                    reason = f"says this on line {present[0].start + 1}, with other lines under it. Join them by hand."
                    raise RulesRefusedError({arrival.job.rule.id: reason})
                if not arrival.job.old:
                    self._draft.notes.append(f"Line {present[0].start + 1} already says this, so nothing is added.")
            else:
                missing.setdefault(comparable(arrival.markdown), []).append(arrival)
        if not missing:
            return text
        wanted = [(first.markdown, first.heading) for first, *_ in missing.values()]
        for section in {
            first.target.section for first, *_ in missing.values() if first.heading != first.target.section
        }:
            self._draft.notes.append(f"Under “{section}” it would read as its opposite, so it goes elsewhere.")
        headings = arrivals[0].target.form == "list" and self._draft.path.name != INDEX
        text, inserted = insert_items(outline, wanted, headings=headings or len(outline.sections) > 1)
        written = _reading_right(text)
        if not missing.keys() <= written.keys():  # one has landed under words that forbid it
            wanted = [
                (markdown, heading if key in written else topic_of(markdown) or FALLBACK)
                for key, (markdown, heading) in zip(missing, wanted, strict=True)
            ]
            text, inserted = insert_items(outline, wanted)
            written = _reading_right(text)
        for (key, group), place in zip(missing.items(), inserted, strict=True):
            for arrival in group:
                if key not in written or written[key][0].foreign:
                    reason = "has no place where this would read as a plain list item. Choose another section or file."
                    self._refused[arrival.job.rule.id] = reason
                else:
                    arrival.section, arrival.created_section = written[key][0].section, place.created
        if self._refused:
            raise RulesRefusedError(self._refused)
        for key, group in missing.items():
            if nested := [line for arrival in group for line in arrival.nested]:
                text = nest_under(parse(text), _reading_right(text)[key][0], nested)
        return text

    def _is_emptied(self, text: str) -> bool:
        """Whether we made the file, and nothing is left in it but what it started with."""
        return self._start is not None and _digest_of(text) in (self._start, _digest_of(""))

    def _placement(self, arrival: _Arrival, others: Sequence[str]) -> Placement:
        from rapidfuzz import fuzz  # slow to import, and a scan does without it

        similar = lookalikes(key_of(arrival.text), others)
        if similar and not arrival.job.old and fuzz.ratio(key_of(arrival.text), similar[0]) >= _WORTH_A_NOTE:
            line = self._outline.by_key[similar[0]][0]
            self._draft.notes.append(f"The file has a similar line: “{shorten(printable(line.sentence), 80)}”")
        first = next(iter(arrival.job.old), None)
        section = arrival.target.section or printable(arrival.section)
        return Placement(
            file=arrival.target.file,
            text=arrival.text,
            form=arrival.target.form,
            section=section,
            time=(first and first.time) or clock.now(),
            created=self._start is not None,
            started_with=self._start or "",
            created_section=section == arrival.section and (arrival.created_section or section in self._our_sections),
            lookalikes=tuple(map(mark_of, similar)),
            inline=arrival.inline,
        )


def _reading_right(text: str) -> dict[str, list[Item]]:
    """The items by key, without those that stand in a list of what not to do and forbid nothing themselves."""
    found: dict[str, list[Item]] = {}
    for item in parse(text).items:
        found.setdefault(item.key, []).append(item)
    return {key: items for key, items in found.items() if not items[0].ban or opens_with_ban(items[0].text)}


def _in_old_position(text: str, arrival: _Arrival) -> str | None:
    """The text with a restored line back in its old place, if it had one and that is still there."""
    seat, key = arrival.target.seat, comparable(arrival.markdown)
    if seat is None or seat.text != arrival.text or key in parse(text).by_key:
        return None
    arrival.section = seat.section
    return put_back(text, seat, key)


def _digest_of(text: str) -> str:
    """Blind to line ends and blank lines."""
    return digest(*(bare(line) for line in split_lines(text) if not is_blank(line)))
