"""Sending a rule to another file than its target, where the files as they are now call for that."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..markdown.escaping import key_of
from ..markdown.outline import parse
from ..markdown.text import read_text
from ..model import Rule, Target
from .agents import AGENTS_FILES, imports_with_rules, turned_off_by, working_folder
from .formats import WHOLE_FILE, form_of, text_for
from .links import exists
from .single_rule_files import free_target
from .targets import CLAUDE_RULES
from .workspace import Workspace


class Detours:
    """For one plan. `coming` names every file that its rules are meant to stand in."""

    def __init__(self, workspace: Workspace, rules: Sequence[Rule], coming: Iterable[str]) -> None:
        self._workspace = workspace
        self._places = workspace.config.places
        self._claimed = {each.file for rule in rules for each in rule.placements if each.form in WHOLE_FILE}
        self._coming = set(map(Path, coming))
        self._turned_off: dict[Path, list[Path]] = {}
        self._imports: dict[Path, list[Path]] = {}
        self._keys: dict[Path, Collection[str]] = {}

    def safe_target(self, rule: Rule, target: Target) -> Target:
        """The target, unless it would overwrite something, turn an AGENTS.md off, or repeat what its file imports."""
        if target.form in WHOLE_FILE:
            if not any(placement.file == target.file for placement in rule.placements):
                target = free_target(self._workspace, rule, target, self._claimed)
                self._claimed.add(target.file)
            return target
        path = self._workspace.file_of(target)
        folder = working_folder(path)
        near = [folder / name for name in AGENTS_FILES]
        if path.name == "CLAUDE.md" and any(file not in near for file in self.would_turn_off(path)):
            return replace(target, file=str(folder / CLAUDE_RULES), form="claude-rule")
        return self._in_an_import(rule, target, path) or target

    def _in_an_import(self, rule: Rule, target: Target, path: Path) -> Target | None:
        """A file that this one imports, and that has the line already or is to get it."""
        if path not in self._imports:
            files = [*self.would_turn_off(path), *imports_with_rules(self._places, path)]
            self._imports[path] = [self._workspace.real(str(file)) for file in files]
        if not self._imports[path]:
            return None
        wanted = {self._workspace.file_of(each): each for each in rule.targets}
        leaving = {self._workspace.file_of(each) for each in rule.placements} - wanted.keys()
        key = key_of(text_for(rule, target))
        for file in self._imports[path]:
            if file in wanted:
                return wanted[file]
            if file not in leaving and key in self._keys_in(file) and key not in self._keys_in(path):
                return Target(file=str(file), form=form_of(file))
        return None

    def _keys_in(self, path: Path) -> Collection[str]:
        if path not in self._keys:
            self._keys[path] = parse(read_text(path)).by_key
        return self._keys[path]

    def would_turn_off(self, path: Path) -> list[Path]:
        if path not in self._turned_off:
            self._turned_off[path] = [] if exists(path) else turned_off_by(self._places, path, self._coming)
        return self._turned_off[path]
