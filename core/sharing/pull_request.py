"""The description of a pull request that changes a project's shared memory files: each rule, why, and how often."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..config import Config
from ..labels import count
from ..markdown.outline import parse
from ..markdown.text import decode
from ..markdown_files import read_text, resolved
from ..memory.locate import key_at
from ..memory.moves import find_parts
from ..model import Move, Placement, Rule
from ..projects import project_of, same_project
from ..proposals.history import history_of
from ..review.writing import plan_all
from ..store import Store
from ..text.redact import redact
from .document import Item, approved_items, said_in, without_quotes, without_secrets
from .markdown import as_text, quotes_of

_BASES = ("origin/HEAD", "main", "master", "HEAD")
"""The first of these that exists is taken for the branch that the change would be merged into."""


def describe_change(config: Config, store: Store, root: Path, *, quotes: bool) -> tuple[str, int]:
    """Markdown on the rules in which this checkout, once written, differs from its main branch, and their number."""
    base, project = _Base(root), project_of(root)
    plan = plan_all(config, store)
    planned = {rule.id: rule for rule in (*store.rules.all(), *plan.rules)}
    written = {edit.path: decode(edit.after).text for edit in plan.edits}

    def text_of(file: str) -> str:
        return written[file] if file in written else read_text(Path(file))

    def will_hold(placement: Placement) -> bool:
        return _holds(text_of(placement.file), placement)

    items = {item.id: without_secrets(item) for item in approved_items(config, store)}
    earlier: dict[str, list[Placement]] = {}
    for change in (change for decision in store.decisions.all() for change in decision.changes):
        for rule in filter(None, (change.before, change.after)):
            earlier.setdefault(rule.id, []).extend(rule.placements)
    sections: dict[str, list[str]] = {"Added": [], "Changed": [], "Moved": [], "Removed": []}
    files: set[str] = set()
    for rule in planned.values():
        new = [each for each in rule.placements if base.shares(each) and not base.holds(each) and will_hold(each)]
        old = [each for each in earlier.get(rule.id, ()) if base.holds(each) and not will_hold(each)]
        files.update(base.name(each.file) for each in (*new, *old))
        if new and rule.id in items:
            item = items[rule.id]
            shown = said_in(item, lambda other: same_project(other, project)) if quotes else None
            entry = _entry(item, shown or without_quotes(item, config.places), old)
            sections["Changed" if old else "Added"].append("\n\n".join(entry))
        elif old:
            sections["Removed"].append(_removal(rule, old[-1]))
    for move in (move for decision in history_of(store).active for move in decision.moves):
        name = base.name(move.file)
        if base.has_lines_of(move) and not find_parts(parse(text_of(move.file)), [move]):
            files.add(name)
            fate = (
                f"to {base.name(move.to) or 'a file outside the repository'}, unchanged"
                if move.to
                else "with all that it held"
            )
            sections["Moved" if move.to else "Removed"].append(f"- {as_text(f'“{move.title}”, {fate}')}")
    parts = [f"# Update the agents' instructions in {as_text(', '.join(sorted(files)))}"]
    parts += [part for title, entries in sections.items() if entries for part in (f"## {title}", *entries)]
    return "\n\n".join(parts) + "\n", sum(map(len, sections.values()))


def _entry(whole: Item, shown: Item, old: list[Placement]) -> Iterator[str]:
    said = {each.turn: each.session for each in (*whole.quotes, *whole.relapses)}
    lines = [f"- {as_text(shown.text)}"]
    if old and redact(old[-1].text) != whole.text:
        lines.append(f"  - Was: {as_text(redact(old[-1].text))}")
    if shown.why:
        lines.append(f"  - Why: {as_text(shown.why)}")
    needed = f"{count(len(said), 'time')} in {count(len(set(said.values())), 'session')}"
    yield "\n".join([*lines, f"  - Needed {needed}." if said else "  - Written by hand, not drawn from sessions."])
    yield from quotes_of(shown)


def _removal(rule: Rule, placement: Placement) -> str:
    moved = "" if rule.status == "retired" else "\n  - It now stands outside the shared files."
    return f"- {as_text(redact(placement.text))}{moved}"


def _holds(text: str, placement: Placement) -> bool:
    return key_at(placement) in parse(text).by_key


class _Base:
    """The memory files as the main branch has them. Without git, or before the first commit, it has none."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._commit = next(filter(None, (self._git("merge-base", "HEAD", name) for name in _BASES)), b"").strip()
        self._texts: dict[str, str | None] = {}

    def name(self, path: str) -> str:
        file = resolved(path)
        return file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else ""

    def shares(self, placement: Placement) -> bool:
        """Whether the file is in this checkout, and is not one that git ignores."""
        return self._text(self.name(placement.file)) is not None

    def holds(self, placement: Placement) -> bool:
        return _holds(self._text(self.name(placement.file)) or "", placement)

    def has_lines_of(self, move: Move) -> bool:
        return bool(find_parts(parse(self._text(self.name(move.file)) or ""), [move]))

    def _text(self, name: str) -> str | None:
        if name not in self._texts:
            shared = name and not self._git("check-ignore", "--", name)
            content = self._git("cat-file", "blob", f"{self._commit.decode()}:./{name}") if self._commit else b""
            self._texts[name] = decode(content).text if shared else None
        return self._texts[name]

    def _git(self, *arguments: str) -> bytes:
        with suppress(OSError, subprocess.SubprocessError):
            command = ["git", "-C", str(self._root), *arguments]
            return subprocess.run(command, capture_output=True, check=True, timeout=30).stdout
        return b""
