"""Exporting approved rules: as a staging folder, one Markdown or JSON file, or a patch."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from ..config import Config
from ..errors import InputError
from ..labels import count
from ..markdown.diff import unified
from ..markdown.escaping import one_line
from ..markdown_files import exists, resolved
from ..memory.known import known_projects
from ..memory.plan import plan_rules
from ..model import Proposal, Rule
from ..projects import project_of, same_project
from ..proposals.history import history_of
from ..review import Review
from ..store import Store
from ..text.redact import redact
from .document import (
    FORMAT,
    VERSION,
    Item,
    approved_items,
    draft_items,
    draft_rules,
    said_in,
    without_paths,
    without_quotes,
    without_secrets,
)
from .markdown import document
from .pull_request import describe_change
from .staging import IGNORE, Page, is_free, save, stage


@dataclass(frozen=True, slots=True)
class Patch:
    """What `apply` would write, for `git apply`."""

    content: bytes
    rules: int
    notes: tuple[str, ...]


def make_patch(config: Config, store: Store, drafts: Sequence[Rule], root: Path) -> Patch:
    """The unwritten changes to files under `root`, named from there."""
    root = resolved(root)
    plan = plan_rules(config, [*store.rules.all(), *drafts], moves=history_of(store).waiting_moves())
    inside = [edit for edit in plan.edits if Path(edit.path).is_relative_to(root)]
    changed = {Path(edit.path) for edit in inside}
    past = {rule.id: rule.placements for rule in store.rules.all()}
    carried = [
        rule
        for rule in plan.rules
        if any(resolved(each.file) in changed for each in (*rule.placements, *past.get(rule.id, ())))
    ]
    shorten = config.places.shorten
    notes = [blocked.reason for blocked in plan.blocked]
    notes += [
        f"{shorten(edit.path)} lies outside {shorten(root)}, so the patch leaves it out."
        for edit in plan.edits
        if Path(edit.path) not in changed
    ]
    # git passes over whatever stands before the first file's header.
    parts = [f"Draft, not reviewed: {redact(one_line(rule.text))}\n" for rule in carried if rule.id not in past]
    for edit in inside:
        name = Path(edit.path).relative_to(root).as_posix()
        patches = [unified(edit, name, context) for context in (3, 1)]  # the lines around a change may hold a secret
        clean = next((patch for patch in patches if redact(patch) == patch), None)
        parts.append(clean or redact(patches[0]))
        if not clean:
            notes.append(f"{name} has a secret at the change. It is redacted, so that part must be applied by hand.")
    return Patch("".join(parts).encode("utf-8", "surrogateescape"), len(carried), tuple(notes))


Format = Literal["folder", "markdown", "patch", "json", "pr"]

_BY_SUFFIX: dict[str, Format] = {".md": "markdown", ".patch": "patch", ".diff": "patch", ".json": "json"}


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportRequest:
    to: Path | None = None
    """None means `./distilled` for the folder, and for another format that the report carries the content."""
    format: Format | None = None
    """None lets the suffix of `to` decide; with no known suffix, it is the folder."""
    ready: bool = False
    """Add the ready proposals that nobody has reviewed, as drafts."""
    quotes: bool = True
    project: str = ""
    """Only this project's rules: its path, or the name of its folder."""
    root: Path = Path()
    """The checkout that the user is in. A patch names its files from there, and `pr` describes its changes."""
    personal: bool = False
    """With `project`: also the rules for all projects, less what was said in the others."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportReport:
    format: Format
    to: str
    rules: int
    """Drafts included."""
    summary: str
    notes: tuple[str, ...] = ()
    """Warnings, as sentences."""
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    content: bytes = b""
    """The document itself, if there was no file to put it in."""


def export(review: Review, request: ExportRequest) -> ExportReport:
    """Export as asked. It never replaces or removes a file that it did not write, or that was edited since."""
    config, store = review.config, review.store
    to = config.places.expand(str(request.to)) if request.to else None
    form = request.format or (_BY_SUFFIX.get(to.suffix.lower(), "folder") if to and not to.is_dir() else "folder")
    drafts = draft_rules(config, store) if request.ready else []
    if form == "patch":
        return _export_patch(config, store, request, [rule for _, rule in drafts], to)
    if form == "pr":
        return _export_description(config, store, request, to)
    items = _items(config, store, request, drafts)
    if form == "folder":
        to = resolved(to or "distilled")
        report = _export_folder(config, store, request, items, to)
    elif form == "json":
        body = {"format": FORMAT, "version": VERSION, "quotes": request.quotes, "rules": msgspec.to_builtins(items)}
        report = _deliver(config, store, form, to, f"{json.dumps(body, indent=2)}\n".encode(), len(items))
    else:
        report = _deliver(config, store, form, to, document(items, config.places).encode(), len(items))
    summary = report.summary + (
        f" Projects other than {Path(request.project).name} are left out." if request.project else ""
    )
    return replace(report, summary=summary, notes=(*report.notes, *_mixing(items, to or request.root)))


def _mixing(items: Sequence[Item], place: Path) -> Iterator[str]:
    """A warning if the rules or the words of other projects are going into a repository."""
    place = resolved(place)
    root = next((folder for folder in (place, *place.parents) if exists(folder / ".git")), None)
    named = {each.project for item in items for each in (*item.quotes, *item.relapses)}
    named |= {item.project_path or item.project for item in items if item.scope != "user"}
    if root and (others := sorted({Path(each).name for each in named if each and not _is_of(each, project_of(root))})):
        yield (
            f"This export is inside {root.name}, and holds rules or quotes of {', '.join(others)}. "
            f"`--project {Path(project_of(root)).name}` leaves them out."
        )


def _is_of(name: str, project: str) -> bool:
    """`name` is a project's path, or only the name of its folder."""
    return name == Path(project).name or (Path(name).is_absolute() and same_project(name, project))


def _export_description(config: Config, store: Store, request: ExportRequest, to: Path | None) -> ExportReport:
    root = resolved(_root(config, store, request))
    text, rules = describe_change(config, store, root, quotes=request.quotes)
    if not rules:
        summary = f"No change to the shared memory files of {root.name} waits to be written or merged."
        return ExportReport(format="pr", to="", rules=0, summary=summary)
    return _deliver(config, store, "pr", to, text.encode(), rules)


def _root(config: Config, store: Store, request: ExportRequest) -> Path:
    if not request.project or _is_of(request.project, project_of(resolved(request.root))):
        return request.root
    named = [project for project in known_projects(config, store) if Path(project).name == request.project]
    return Path(named[0]) if named else config.places.expand(request.project)


def _items(config: Config, store: Store, request: ExportRequest, drafts: Sequence[tuple[Proposal, Rule]]) -> list[Item]:
    items = [*approved_items(config, store), *draft_items(drafts)]
    items = [without_secrets(item) for item in items if not config.excludes(item.project_path)]
    if not request.quotes:
        shared = {item.id: without_quotes(item, config.places) for item in items}
    if wanted := request.project:
        path = str(resolved(config.places.expand(wanted)))

        def is_wanted(project: str) -> bool:
            return bool(project) and (Path(project).name == wanted or same_project(project, path))

        items = [item for item in items if is_wanted(item.project_path) or (request.personal and item.scope == "user")]
        items = [said_in(item, is_wanted) for item in items]
    return items if request.quotes else [shared[item.id] for item in items]


def _export_folder(
    config: Config, store: Store, request: ExportRequest, items: Sequence[Item], folder: Path
) -> ExportReport:
    places = config.places
    staged = stage(store, places, items, folder)
    caution = "" if request.quotes else " It may hold quotes: look before you share it."
    notes = [
        f"{IGNORE} is not ours, so it is left as it is. See that it keeps the quotes out of git."
        if path == IGNORE
        else f"{path} was edited or put there by hand, so it is left as it is.{caution}"
        for path in staged.kept
    ]
    drafts = sum(item.status == "draft" for item in items)
    what = count(len(items) - drafts, "rule") + (f" and {count(drafts, 'draft')}" if drafts else "")
    removed = f" Removed {count(len(staged.removed), 'stale file')}." if staged.removed else ""
    return ExportReport(
        format="folder",
        to=str(folder),
        rules=len(items),
        summary=f"Staged {what} in {places.shorten(folder)}.{removed}",
        notes=tuple(notes),
        written=tuple(staged.written),
        removed=tuple(staged.removed),
        kept=tuple(staged.kept),
    )


def _export_patch(
    config: Config, store: Store, request: ExportRequest, drafts: Sequence[Rule], to: Path | None
) -> ExportReport:
    places = config.places
    root = _root(config, store, request)
    patch = make_patch(config, store, drafts, root)
    notes = patch.notes
    if not patch.content:
        summary = f"No approved change waits to be written in {places.shorten(resolved(root))}, so there is no patch."
        return ExportReport(format="patch", to="", rules=0, summary=summary, notes=notes)
    text = patch.content.decode(errors="replace")
    if not request.quotes and without_paths(text, str(resolved(root)), places) != text:
        notes += ("The patch names a path on this machine, and would not apply without it. Look before you share it.",)
    return replace(_deliver(config, store, "patch", to, patch.content, patch.rules), notes=notes)


def _deliver(config: Config, store: Store, form: Format, to: Path | None, content: bytes, rules: int) -> ExportReport:
    what = count(rules, "rule")
    if to is None:
        return ExportReport(format=form, to="", rules=rules, summary=f"Exported {what}.", content=content)
    path = resolved(to)
    if path.is_dir():
        raise InputError(f"{to} is a folder, and this format is one file. Name a file.")
    with store.locked():
        if not is_free(store, path, content):
            raise InputError(f"{to} exists, and is not as saidonce left it. Remove it, or name another file.")
        written = tuple(each.name for each in save(store, [Page(path, content)]))
    summary = f"Exported {what} to {config.places.shorten(path)}."
    return ExportReport(format=form, to=str(path), rules=rules, summary=summary, written=written)
