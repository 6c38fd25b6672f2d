"""Editing a file that is one rule: an auto-memory entry, a skill or a topic note."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from .. import clock
from ..errors import WriteError
from ..ids import digest
from ..markdown import front_matter
from ..markdown.edit import change_items, drop_empty_sections, insert_items
from ..markdown.escaping import comparable, escape, key_of, markup_in, one_line
from ..markdown.outline import Item, parse
from ..markdown.text import bare, is_blank, join_like, split_lines, usual_ending
from ..model import Form, Placement, Rule, Target
from .formats import FORMATS, INDEX, description_of, opening, render_file, render_index_line
from .locate import locate
from .workspace import FileDraft, PendingEdit, Workspace

_REASON = re.compile(r"\*\*(?:Why|How to apply):")


def fingerprint(text: str) -> str:
    """A digest that ignores line ends, and the date that an agent adds to front matter."""
    lines = split_lines(text)
    top = front_matter.length(lines)
    kept = (line for number, line in enumerate(lines) if number >= top or not line.lstrip().startswith("modified:"))
    return digest(*map(bare, kept))


def statement(text: str) -> Item | None:
    """The paragraph in which such a file says its rule."""
    return next((item for item in parse(text).items if not _REASON.match(item.text)), None)


def edit_whole_file(draft: FileDraft, job: PendingEdit) -> Placement | None:
    """A file as we left it is rewritten or removed whole. In any other, only the rule's own words change."""
    old = job.old[0] if job.old else None
    untouched = old is not None and draft.after is not None and fingerprint(draft.text) == old.fingerprint
    created = draft.after is None or (old is not None and old.created)
    if job.target is None:
        if old and draft.after is not None:
            _withdraw(draft, job.rule, old, untouched and created)
        return None
    content = render_file(job.rule, job.target)
    if not old and (source := _content_to_restore(draft, job.rule, job.target)):
        draft.after, created = draft.encoded(source), fingerprint(source) == fingerprint(content)
    elif draft.after is None or untouched:
        draft.after = draft.encoded(content.replace("\n", usual_ending(split_lines(draft.text))))
    elif old and old.text != job.rule.text:
        draft.after = draft.encoded(_reworded(draft.text, old, job.rule.text))
        draft.notes.append("The file holds words that saidonce did not write, so only the rule's sentence changes.")
    return Placement(
        file=job.target.file,
        text=job.rule.text,
        form=job.target.form,
        section=job.target.section,
        time=(old and old.time) or clock.now(),
        created=created,
        fingerprint=fingerprint(content),
    )


def _content_to_restore(draft: FileDraft, rule: Rule, target: Target) -> str:
    """The file before the rule was taken out, if that is being restored and nothing has been written there since."""
    seat = target.seat
    return seat.source if seat and seat.text == rule.text and seat.remainder == fingerprint(draft.text) else ""


def _withdraw(draft: FileDraft, rule: Rule, old: Placement, is_ours: bool) -> None:
    outline = parse(draft.text)
    (item,) = locate(outline, [old])
    if is_ours or (item and not old.created and _is_bare_entry(draft.text, old.form, item)):
        draft.after = None
        return
    ours = {item} if item else set()
    if old.created:  # with its reasons and steps, where they are as we wrote them
        written = parse(render_file(replace(rule, text=old.text), Target(file=old.file, form=old.form)))
        ours |= {each for each in outline.items if each.key in written.by_key}
    text = change_items(outline, dict.fromkeys(ours))
    if old.created:
        text = _without_headings(text, {section.title for section in written.sections})
    if _describes(text, old):
        left = statement(text)
        text = front_matter.set_value(text, "description", description_of(left.text if left else "Notes."))
    draft.after = draft.encoded(text)
    draft.notes.append("The file stays, because it holds words that saidonce did not write. Remove it if you arrival.")


def _without_headings(text: str, titles: Collection[str]) -> str:
    """The title says the rule again, so it goes in any case. Another heading goes if nothing is left under it."""
    outline = parse(drop_empty_sections(text, titles))
    title = next((each for each in outline.sections if each.level == 1 and each.title in titles), None)
    if title is None:
        return outline.text
    rest = dropwhile(is_blank, outline.lines[title.body :])
    return join_like(text, [*outline.lines[: title.start], *rest])


def _describes(text: str, old: Placement) -> bool:
    """Whether the front matter's description is the rule."""
    said = {comparable(description_of(old.text)), comparable(one_line(old.text))}
    return comparable(" ".join(front_matter.values(text, "description"))) in said


def _is_bare_entry(text: str, form: Form, item: Item) -> bool:
    """An entry that an agent wrote, with nothing in it but this rule and its reasons."""
    outline = parse(text)
    blocks = sum(len(section.blocks) for section in outline.sections)
    others = [other for other in outline.items if other != item]
    return form == "auto-memory" and blocks == len(others) + 1 and all(_REASON.match(other.text) for other in others)


def _reworded(text: str, old: Placement, new: str) -> str:
    outline = parse(text)
    (item,) = locate(outline, [old])
    described = _describes(text, old)
    markdown = escape(opening(new, old.form), markup_in(item.text) if item else ())
    if item:
        text = change_items(outline, {item: markdown})
    elif not described and comparable(markdown) not in outline.by_key:
        text, _ = insert_items(outline, [(markdown, "")], headings=False)
    return front_matter.set_value(text, "description", description_of(new)) if described else text


def update_index(workspace: Workspace, entries: Sequence[tuple[FileDraft, PendingEdit]]) -> FileDraft:
    """Bring the MEMORY.md beside these auto-memory entries into line with them."""
    index = workspace.draft(workspace.real(str(_entry_file(entries[0][1]).with_name(INDEX)), pointers=False))
    outline = parse(index.text)
    linking = {name: item for item in outline.items for name in linked_entries(item.text)[:1] if not item.foreign}
    changes: dict[Item, str | None] = {}
    wanted = []
    for draft, job in entries:
        file = _entry_file(job)
        item, line = linking.get(file.name), render_index_line(file.stem, job.rule.text)
        if job.target and not item:
            wanted.append((line, ""))
        elif item and len(linked_entries(item.text)) == 1:
            if draft.after is None or (not job.target and _is_our_line(item, file, job)):
                changes[item] = None
            elif job.target and job.old and one_line(job.old[0].text) != one_line(job.rule.text):
                changes[item] = _relinked(item.text, line)
    text = change_items(outline, changes)
    if wanted:
        text, _ = insert_items(parse(text), wanted, headings=False)
    if text != outline.text:
        index.after = None if is_blank(text) else index.encoded(text)
    return index


def linked_entries(text: str) -> list[str]:
    """The files that a line of MEMORY.md links to."""
    return re.findall(r"(?<!\\)\]\((?:\./)?([^)/]+\.md)\)", text)


def _entry_file(job: PendingEdit) -> Path:
    return Path((job.target or job.old[0]).file)


def _is_our_line(item: Item, file: Path, job: PendingEdit) -> bool:
    return item.text == render_index_line(file.stem, job.old[0].text)


def _relinked(old: str, new: str) -> str:
    """The old line's title and link, with the new line's hook."""
    return old[: old.index(".md)") + 4] + new[new.index(".md)") + 4 :]


def free_target(workspace: Workspace, rule: Rule, target: Target, claimed: set[str]) -> Target:
    """The target, or one with a number in its name if its file belongs to something else."""
    first, form = Path(target.file), FORMATS[target.form]
    number = 1
    while target.file in claimed or not _is_free(workspace, rule, target):
        number += 1
        target = Target(file=str(form.renamed(first, f"{form.name_of(first)}-{number}")), form=target.form)
    return target


def _is_free(workspace: Workspace, rule: Rule, target: Target) -> bool:
    try:
        draft = workspace.draft(workspace.real(target.file, pointers=False))
        if draft.before is None or _content_to_restore(draft, rule, target):
            return True
        item = statement(draft.text)
        return item is not None and item.key == key_of(opening(rule.text, target.form))
    except WriteError:
        return True  # the job will meet the same error, and report it
