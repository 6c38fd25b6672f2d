"""Working out the edits that bring files into line with rules. Nothing here writes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..agents.registry import AGENTS
from ..config import Config
from ..errors import WriteError
from ..markdown.edit import lines_under
from ..markdown.outline import parse
from ..markdown.text import bare, printable, split_lines
from ..model import FileChange, Move, Placement, Rule, Status, Target
from .formats import FORMATS, WHOLE_FILE, globs_of, render_file, text_for
from .list_files import edit_items
from .loading import generated_notes, loading_notes
from .locate import Doubt, doubt_about, keys_by_file, locate
from .moves import make_moves
from .redirects import Redirects
from .single_rule_files import edit_whole_file, fingerprint, update_index
from .workspace import FileDraft, FileEdit, Moving, PendingEdit, RulesRefusedError, Workspace, check_writable

__all__ = ["Blocked", "Doubt", "FileEdit", "Plan", "is_settled", "plan_rules"]


@dataclass(frozen=True, slots=True)
class Blocked:
    """A file that cannot be written. `rule` is the rule's id, or "" for a whole-file change."""

    rule: str
    file: str
    reason: str
    """A sentence that names the file, the cause and the cure."""


@dataclass(frozen=True, slots=True)
class Plan:
    edits: tuple[FileEdit, ...] = ()
    blocked: tuple[Blocked, ...] = ()
    rules: tuple[Rule, ...] = ()
    """The rules that change, as they will stand after the write."""
    notes: tuple[str, ...] = ()
    """What there is to say of files that need no edit."""
    checks: tuple[str, ...] = ()
    """A sentence for each check that comes into force, or ends."""
    moved: tuple[str, ...] = ()
    """The ids of the moves that it makes, or gives up because their lines have changed."""
    doubts: tuple[Doubt, ...] = ()
    """Questions for the reviewer. Until one is answered, its rule is in `blocked` and changes no file."""


def is_settled(rule: Rule) -> bool:
    """Whether, as far as the store knows, the files hold just what the rule wants."""
    targets = _wanted(rule)
    return len(targets) == len(rule.placements) and all(
        any(_fulfils(placement, rule, target) for placement in rule.placements) for target in targets
    )


def plan_rules(
    config: Config,
    rules: Iterable[Rule],
    contents: Sequence[FileChange] = (),
    moves: Sequence[Move] = (),
    known: Iterable[Rule] = (),
) -> Plan:
    """The edits after which each rule's placements agree with its targets, and `contents` and `moves` are made.

    Settled rules cause no edit, but they tell which lines and files are ours: pass them all before a write.
    One that is settled yet `approved` was asked for again, so a line of it that was deleted by hand comes back.
    `known` are further rules, whose lines are never taken for edited copies of these rules' lines.
    """
    rules = list(rules)
    everyone = list({rule.id: rule for rule in (*known, *rules)}.values())
    refused: dict[tuple[str, Path], str] = {}
    while True:
        # A refusal can change what is right in other files, so plan again without the refused edits.
        earlier = len(refused)
        plan = _Planner(config, rules, everyone, refused).plan(contents, moves)
        if len(refused) == earlier:
            return plan


def _wanted(rule: Rule) -> tuple[Target, ...]:
    return () if rule.status == "retired" else rule.targets


def _fulfils(placement: Placement, rule: Rule, target: Target) -> bool:
    if placement.file != target.file or placement.text != text_for(rule, target):
        return False
    if target.form in WHOLE_FILE:
        return placement.fingerprint in ("", fingerprint(render_file(rule, target)))
    return target.section in ("", placement.section)


class _Planner:
    """One attempt at a plan. What cannot be done goes into `refused`, by rule and real file."""

    def __init__(
        self, config: Config, rules: Sequence[Rule], everyone: Sequence[Rule], refused: dict[tuple[str, Path], str]
    ) -> None:
        self._everyone = everyone
        self._doubts: list[Doubt] = []
        self._config = config
        self._rules = rules
        self._refused = refused
        self._workspace = Workspace(config)
        self._pending: dict[Path, list[PendingEdit]] = {}
        self._staying: dict[str, list[Placement]] = {}
        self._placed: dict[str, list[Placement]] = {}
        self._redirects = Redirects(self._workspace, rules, {target.file for rule in rules for target in _wanted(rule)})

    def plan(self, contents: Sequence[FileChange], moves: Sequence[Move]) -> Plan:
        for change in contents:
            self._replace_content(change)
        moved = make_moves(self._workspace, moves, self._rules)
        revised = [self._assign(rule) for rule in moved.rules]
        for path, pending in self._pending.items():
            self._carry_out(path, pending)
        self._update_indexes()
        shorten = self._config.places.shorten
        edits, notes = [], []
        for path, draft in self._workspace.drafts.items():
            said = tuple(dict.fromkeys(draft.notes))
            if draft.before != draft.after:
                edits.append(FileEdit(str(path), draft.before, draft.after, draft.section, said))
            else:
                notes += [f"{shorten(path)}: {note}" for note in said]
        blocked = (Blocked(rule, str(path), f"{shorten(path)} {why}") for (rule, path), why in self._refused.items())
        left = (Blocked("", file, f"{shorten(file)} {why}") for file, why in moved.refused)
        changed = (new for old, new in zip(self._rules, map(self._outcome, revised), strict=True) if new != old)
        return Plan(
            tuple(edits),
            (*blocked, *left),
            tuple(changed),
            tuple(notes),
            moved=tuple(moved.settled),
            doubts=tuple(self._doubts),
        )

    def _assign(self, rule: Rule) -> Rule:
        """Turn what a rule still wants into pending edits. Gives the rule with the targets that it will really have."""
        settled = is_settled(rule)
        if settled and rule.status != "approved":
            self._stay(rule, rule.placements)
            return rule
        targets = {
            self._workspace.file_of(safe): safe
            for safe in (self._redirects.safe_target(rule, each) for each in _wanted(rule))
        }
        if rule.status != "retired":
            rule = replace(rule, targets=tuple(targets.values()))
        old: dict[Path, list[Placement]] = {}
        for placement in rule.placements:
            old.setdefault(self._workspace.file_of(placement), []).append(placement)
        # A rule that cannot arrive at its new place does not leave its old one, and nothing points to a missing file.
        stuck = [target for path, target in targets.items() if (rule.id, path) in self._refused]
        homeless = any(target.form in ("note", "skill") for target in stuck)
        done = {path for path, held in old.items() if len(held) == 1 and path in targets}
        done = {path for path in done if not settled and _fulfils(old[path][0], rule, targets[path])}
        moving = self._moving(rule, old, targets)
        on_hold = self._in_doubt(rule, {path: held for path, held in old.items() if path not in done})
        on_hold |= homeless or bool(moving and moving.nested and (rule.id, moving.file) in self._refused)
        self._stay(rule, ())
        for path in targets | old:
            target, held = targets.get(path), old.get(path, [])
            if on_hold or path in done or (rule.id, path) in self._refused or (stuck and not target):
                self._stay(rule, held)
            else:
                self._pending.setdefault(path, []).append(PendingEdit(rule, target, tuple(held), moving))
        return rule

    @cached_property
    def _keys(self) -> dict[Path, set[str]]:
        """The keys of all rules' lines, by real file."""
        keys: dict[Path, set[str]] = {}
        for file, found in keys_by_file(self._everyone).items():
            keys.setdefault(self._workspace.real(file), set()).update(found)
        return keys

    def _in_doubt(self, rule: Rule, old: Mapping[Path, Sequence[Placement]]) -> bool:
        """Whether one of the lines that are to change is not certainly there, nor certainly gone."""
        earlier = len(self._doubts)
        for path, held in old.items():
            for placement in held:
                if doubt := doubt_about(rule, placement, parse(self._text(path)), self._keys.get(path, ())):
                    self._doubts.append(doubt)
                    self._refused[rule.id, path] = f"{doubt.reason} {doubt.advice(self._config.places)}"
        return len(self._doubts) > earlier

    def _moving(self, rule: Rule, old: Mapping[Path, Sequence[Placement]], new: Mapping[Path, Target]) -> Moving | None:
        """The item that leaves one file for another, if any. It is refused where its children could not follow."""
        arriving = [target for path, target in new.items() if path not in old]
        to_own_file = any(target.form in WHOLE_FILE for target in arriving)
        found = []
        for path, held in old.items():
            if arriving and (path not in new or to_own_file) and held[0].form not in WHOLE_FILE:
                outline = parse(self._text(path))
                if item := locate(outline, held)[0]:
                    found.append(Moving(path, held[0].text, item.sentence, lines_under(outline, item)))
                    under = {each.key for each in outline.statements if item.end <= each.start < item.children_end}
                    if found[-1].nested and to_own_file:
                        why = "has lines under this one, which a file of one rule cannot take. Move their section."
                        self._refused[rule.id, path] = why
                    elif under & self._keys.get(path, set()):
                        self._refused[rule.id, path] = "has another rule under this one. Move or retire that first."
        return max(found, key=lambda each: len(each.nested), default=None)

    def _text(self, path: Path) -> str:
        """With any stray bytes as they are. A file that cannot be read is reported when its turn comes."""
        try:
            return self._workspace.draft(path).text
        except WriteError:
            return ""

    def _stay(self, rule: Rule, placements: Sequence[Placement]) -> None:
        self._placed.setdefault(rule.id, []).extend(placements)
        for placement in placements:
            self._staying.setdefault(placement.file, []).append(placement)

    def _carry_out(self, path: Path, pending: Sequence[PendingEdit]) -> None:
        try:
            draft = self._workspace.draft(path)
            form = (pending[0].target or pending[0].old[0]).form
            arriving = [job for job in pending if job.target]
            if draft.before is None and arriving:
                self._check_place(path, arriving[0])
            placed = self._edit(draft, pending)
            if draft.before != draft.after:
                check_writable(path)
                draft.notes += generated_notes(self._config, path, draft.before)
            if draft.after and arriving:
                draft.notes += loading_notes(self._config, path, draft.after, form, [job.rule for job in arriving])
        except RulesRefusedError as refusal:
            self._refused.update({(rule, path): reason for rule, reason in refusal.reasons.items()})
        except WriteError as error:
            self._refused.update({(job.rule.id, path): str(error) for job in pending})
        else:
            for rule, placement in placed.items():
                self._placed[rule].append(placement)

    def _check_place(self, path: Path, job: PendingEdit) -> None:
        if not job.target or job.target.form != "auto-memory":
            self._workspace.check_place(path)
        elif job.rule.project:
            self._workspace.check_place(Path(job.rule.project, path.name))

    def _edit(self, draft: FileDraft, pending: Sequence[PendingEdit]) -> dict[str, Placement]:
        placed = {}
        listed = [job for job in pending if (job.target or job.old[0]).form not in WHOLE_FILE]
        for job in pending:
            if (job.target or job.old[0]).form in WHOLE_FILE and (placement := edit_whole_file(draft, job)):
                placed[job.rule.id] = placement
        if listed:
            staying = [
                each
                for held in self._staying.values()
                if self._workspace.file_of(held[0]) == draft.path
                for each in held
            ]
            placed |= edit_items(draft, listed, staying, self._header(draft, listed))
        return placed

    def _header(self, draft: FileDraft, pending: Sequence[PendingEdit]) -> str:
        job = next((job for job in pending if job.target), None)
        if not job or not job.target:
            return ""
        lines: list[str] = []
        for agent, files in self._redirects.hidden_by(draft.path).items():
            names = [Path(os.path.relpath(file, draft.path.parent)).as_posix() for file in files]
            reader = AGENTS[agent].title
            if draft.path.name in AGENTS[agent].instructions.importing_names:
                draft.notes.append(
                    f"It starts by importing {files[0].name}, which {reader} would otherwise stop reading."
                )
                lines += ("@" + name.replace(" ", "\\ ") for name in names)
            else:
                draft.notes.append(
                    f"{reader} will load this file in place of {names[0]}, so it starts by saying to read that."
                )
                lines += (f"Read `{name}` first: its instructions hold too." for name in names)
        if lines:
            return "".join(f"{line}\n" for line in dict.fromkeys(lines))
        return FORMATS[job.target.form].header(globs_of(job.rule.scope))

    def _update_indexes(self) -> None:
        folders: dict[Path, list[tuple[FileDraft, PendingEdit]]] = {}
        for path, pending in self._pending.items():
            for job in pending:
                place = job.target or job.old[0]
                if place.form == "auto-memory" and (job.rule.id, path) not in self._refused:
                    folders.setdefault(Path(place.file).parent, []).append((self._workspace.drafts[path], job))
        for entries in folders.values():
            try:
                index = update_index(self._workspace, entries)
                if index.before != index.after:
                    check_writable(index.path)
                if index.after and any(job.target for _, job in entries):
                    index.notes += loading_notes(self._config, index.path, index.after, "list", [])
            except WriteError as error:
                reason = f"needs a line in MEMORY.md, which {error}"
                self._refused.update({(job.rule.id, draft.path): reason for draft, job in entries})

    def _replace_content(self, change: FileChange) -> None:
        path = self._workspace.real(change.file, pointers=False)
        if ("", path) in self._refused:
            return
        try:
            draft = self._workspace.draft(path)
            present = _lines(None if draft.after is None else draft.text)
            if present == _lines(change.after):
                return
            if present != _lines(change.before):
                raise WriteError("has changed again since this was proposed. Review its newer change instead.")
            check_writable(path)
            draft.after = None if change.after is None else draft.encoded(change.after.removeprefix("\ufeff"))
        except WriteError as error:
            self._refused["", path] = str(error)

    def _outcome(self, rule: Rule) -> Rule:
        placed = self._placed[rule.id]
        if tuple(placed) != rule.placements:
            order = {target.file: number for number, target in enumerate(rule.targets)}
            rule = replace(rule, placements=tuple(sorted(placed, key=lambda each: order.get(each.file, len(order)))))
        if rule.status == "retired" or not rule.targets:
            return rule
        status: Status = "applied" if is_settled(rule) else "approved"
        if status == "applied" and any(target.seat for target in rule.targets):
            rule = replace(rule, targets=tuple(replace(target, seat=None) for target in rule.targets))
        return rule if status == rule.status else replace(rule, status=status)


def _lines(text: str | None) -> list[str] | None:
    return None if text is None else [bare(line) for line in split_lines(printable(text).removeprefix("\ufeff"))]
