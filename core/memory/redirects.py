"""Sending a rule to another file than its target, where the target would overwrite, hide or repeat something."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ..markdown.escaping import key_of
from ..markdown.outline import parse
from ..markdown_files import exists, read_text
from ..model import Rule, Target
from .agents import INSTRUCTIONS, form_of, hidden_by, imports_with_rules
from .formats import WHOLE_FILE, text_for
from .single_rule_files import free_target
from .workspace import Workspace


class Redirects:
    """Checks the targets of one plan against the files as they are now. `coming` names all of those targets."""

    def __init__(self, workspace: Workspace, rules: Sequence[Rule], coming: Iterable[str]) -> None:
        self._workspace = workspace
        self._places = workspace.config.places
        self._claimed = {each.file for rule in rules for each in rule.placements if each.form in WHOLE_FILE}
        self._coming = set(map(Path, coming))
        self._hidden: dict[Path, dict[str, list[Path]]] = {}
        self._imports: dict[Path, list[Path]] = {}
        self._keys: dict[Path, Collection[str]] = {}

    def safe_target(self, rule: Rule, target: Target) -> Target:
        """The target, unless it would overwrite something, hide another file, or repeat what its file imports."""
        if target.form in WHOLE_FILE:
            if not any(placement.file == target.file for placement in rule.placements):
                target = free_target(self._workspace, rule, target, self._claimed)
                self._claimed.add(target.file)
            return target
        path = self._workspace.file_of(target)
        for agent, hidden in self.hidden_by(path).items():
            if other := INSTRUCTIONS[agent].harmless_target(path, hidden):
                return replace(other, section=target.section)
        return self._in_an_import(rule, target, path) or target

    def _in_an_import(self, rule: Rule, target: Target, path: Path) -> Target | None:
        """A file that this one imports, and that has the line already or is to get it."""
        if path not in self._imports:
            hidden = self.hidden_by(path).items()
            imported = (files for agent, files in hidden if path.name in INSTRUCTIONS[agent].importing_names)
            files = [*chain(*imported), *imports_with_rules(self._places, path)]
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
                return Target(file=str(file), form=form_of(self._places, file))
        return None

    def _keys_in(self, path: Path) -> Collection[str]:
        if path not in self._keys:
            self._keys[path] = parse(read_text(path)).by_key
        return self._keys[path]

    def hidden_by(self, path: Path) -> dict[str, list[Path]]:
        """For each agent, the files that it would stop loading if the plan created this one."""
        if path not in self._hidden:
            self._hidden[path] = {} if exists(path) else hidden_by(self._workspace.config, path, self._coming)
        return self._hidden[path]
