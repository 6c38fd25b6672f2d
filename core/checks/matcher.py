"""Judging tool calls by checks. Replay and the hook share this, so they always agree.

The hook starts before every tool call, so this imports little, and loads the shell parser and the pattern engine only
for a call that needs them. A check comes as the plain data that `definition.as_data` makes.
"""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from ..calls import ToolCall, patch_edits
from .paths import Place, branch_of, glob_matches, locate, resolve
from .programs import INSTALLERS, Arguments, spellings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .shell import Command

PATTERN_SECONDS = 0.1
"""How long a `matches` or `lacks` pattern may take on one text."""
_MOST_TIMEOUTS = 3
_UNKNOWN = "\0"
_STDIN = ("-", "/dev/stdin", "")  # the grammar drops a `-` that stands just before `<<`
_WRITES = re.compile(r">|\btee\b|\bsed\b|apply_patch")


class Finding:
    """A call that set a check off. It has `broken` the rule or `kept` it, or that is `unknown`."""

    def __init__(self, check: dict[str, Any], verdict: str, call: str, reason: str = "") -> None:
        self.check = check
        self.verdict = verdict
        self.call = call
        """The simple command or the path. It is not redacted."""
        self.reason = reason


class Pattern:
    """A command pattern. Its plain words are the first positional ones, whole; its flags may stand anywhere."""

    def __init__(self, text: str) -> None:
        if "'" in text or '"' in text or "\\" in text:
            import shlex

            self.words = shlex.split(text)
        else:
            self.words = text.split()
        self._spellings = spellings(self.words)
        self.wanted = self._spellings[0]

    def fits(self, given: Arguments) -> bool:
        wanted = self.wanted
        if not _same(given.program, wanted.program) or (self.words[-1] == "--" and not given.has_separator):
            return False
        if "--help" in given.flags and "--help" not in wanted.flags and len(self.words) > 1:  # it does nothing
            return False
        for name, values in wanted.flags.items():
            if name not in given.flags:
                return False
            if not all(any(_same(each, value) for each in given.flags[name]) for value in values if value):
                return False
        return any(_starts_with(given, each.positional) for each in self._spellings)

    def is_triggered_by(self, command: Command) -> bool:
        """A ban on a bare program, such as `python`, leaves `uv run python` alone: that is what such rules ask for."""
        excused = command.in_runner and len(self.words) == 1 and self.wanted.program not in INSTALLERS
        return not excused and self.fits(command.arguments)

    def covers(self, command: Command) -> bool:
        """Whether it fits the command, or one of those that run it."""
        each: Command | None = command
        while each and not self.fits(each.arguments):
            each = each.outer
        return each is not None


class _Check:
    """A check's data, with its patterns read."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.run = [Pattern(each) for each in data["run"]]
        self.needs = [Pattern(each) for each in data["needs"]]
        self.exceptions = [Pattern(each) for each in data["exceptions"]] if self.run else []
        self.timeouts = 0


class Matcher:
    """Judges the calls of any number of sessions. With `live`, it asks the repository for the branch."""

    def __init__(self, checks: list[dict[str, Any]], live: bool = False) -> None:
        self._checks = [_Check(data) for data in checks]
        self._live = live
        self._on_edits = [check for check in self._checks if check.data["edit"] or check.data["after"]]
        self._by_program: dict[str, list[_Check]] = {}
        for check in self._checks:
            for program in {pattern.wanted.program for pattern in check.run + check.needs}:
                self._by_program.setdefault("*" if "*" in program else program, []).append(check)
        self._programs = list(self._by_program) + ["git"] * any(check.data["branch"] for check in self._checks)

    def step(self, call: ToolCall, state: dict[str, Any]) -> list[Finding]:
        """Judge a session's next call. `state` starts as `{}`, is changed in place, and holds no words of the call."""
        start = state.setdefault("start", call.folder) if not self._live else call.folder
        if call.branch:
            state["branch"] = call.branch
        if call.kind == "delegate":  # only those whose own calls are missing are passed in
            state["unseen"] = True
        elif call.kind == "edit" and call.outcome != "failed":
            return self._edit(call, resolve(call.folder, call.path), call.added, state, start)
        elif call.kind == "run" and self._may_matter(call.command):
            return self._run(call, state, start)
        return []

    def _may_matter(self, text: str) -> bool:
        if self._on_edits and _WRITES.search(text):
            return True
        bare = text.replace("'", "").replace('"', "").replace("\\", "")
        return any(program in bare or program == "*" for program in self._programs)

    def _run(self, call: ToolCall, state: dict[str, Any], start: str) -> list[Finding]:
        from .shell import parse

        script, found = parse(call.command), list["Finding"]()
        before = state.get("branch", "")
        # A denied call is an attempt, and changes nothing for later ones.
        state = {**state, "needs": dict(state.get("needs", {}))} if call.outcome == "denied" else state
        if self._live:
            state.pop("branch", None)
        for command in script.commands:
            folder = resolve(call.folder, command.folder)
            checks = self._by_program.get(command.arguments.program, []) + self._by_program.get("*", [])
            for check in dict.fromkeys(checks):
                if finding := self._judge_command(check, command, call, folder, state):
                    found.append(finding)
            writes = patch_edits(command.stdin or command.words[-1]) if command.words[0] == "apply_patch" else []
            for path, added in [*command.writes, *writes] if self._on_edits else ():
                if _UNKNOWN not in folder + path:
                    found += self._edit(call, resolve(folder, path), added, state, start)
            if (branch := _switches_to(command)) is not None and _same_tree(folder, call.folder):
                state["branch"] = branch
        if self._live:
            state.pop("branch", None)
        elif call.outcome == "failed" and state.get("branch", "") != before:
            state["branch"] = ""  # the switch may be what failed
        if not script.whole:
            judged = [each.check for each in found]
            found += [
                Finding(check.data, "unknown", call.command, "the command could not be parsed")
                for check in self._checks
                if check.data not in judged
                and locate(call.folder).is_in(check.data["project"])
                and any(all(word in call.command for word in pattern.words) for pattern in check.run)
            ]
        return found

    def _judge_command(
        self, check: _Check, command: Command, call: ToolCall, folder: str, state: dict[str, Any]
    ) -> Finding | None:
        data = check.data
        triggered = any(pattern.is_triggered_by(command) for pattern in check.run)
        needed = any(pattern.fits(command.arguments) for pattern in check.needs)
        if not triggered and not needed:
            return None
        # A step into a temporary folder does not leave the project. One into another repository does.
        place = locate(folder)
        if not (place if place.is_repository else locate(call.folder)).is_in(data["project"]):
            return None
        if needed:
            state.setdefault("needs", {})[data["key"]] = "ran"
        if not triggered:
            return None
        if any(pattern.covers(command) for pattern in check.exceptions):
            return Finding(data, "kept", command.source)
        text = _message(command) if data["matches"] or data["lacks"] else ""
        return self._conditions(check, command.source, text, self._branch(check, folder, call, state), state)

    def _edit(self, call: ToolCall, path: str, added: str, state: dict[str, Any], start: str) -> list[Finding]:
        found = []
        folder = os.path.dirname(path)  # noqa: PTH120
        for check in self._on_edits:
            data = check.data
            name = _name_in(locate(folder), path, data["project"], start)
            if name is None or (data["within"] and not _within(data["within"], name)):
                continue
            if _any_glob(data["edit"], name, path):
                if _any_glob(data["exceptions"], name, path):
                    finding: Finding | None = Finding(data, "kept", name)
                else:
                    finding = self._conditions(check, name, added, self._branch(check, folder, call, state), state)
                found += [finding] if finding else []
            if call.outcome != "denied" and _any_glob(data["after"], name, path):
                needs = state.setdefault("needs", {})
                needs[data["key"]] = "stale" if needs.get(data["key"]) in ("ran", "stale") else "due"
        return found

    def _branch(self, check: _Check, folder: str, call: ToolCall, state: dict[str, Any]) -> str:
        """The branch in this folder, or "" if that is not known."""
        if not check.data["branch"] or _UNKNOWN in folder:
            return ""
        if "branch" in state and _same_tree(folder, call.folder):
            return str(state["branch"])
        return branch_of(folder) if self._live else ""

    def _conditions(self, check: _Check, call: str, text: str, branch: str, state: dict[str, Any]) -> Finding | None:
        """The verdict on a call that fits the trigger. None if the rule does not apply to it."""
        data = check.data
        answers: list[tuple[bool | None, str]] = []
        if data["branch"]:
            on_it = any(fnmatchcase(branch, each) for each in data["branch"])
            answers.append((on_it, f"on {branch}") if branch else (None, "the branch is not known"))
        if data["matches"] or data["lacks"]:
            answers += _text_answers(check, text)
        if data["needs"]:
            status = state.get("needs", {}).get(data["key"])
            if status is None and data["after"]:
                return None
            wanted = " or ".join(f"`{each}`" for each in data["needs"])
            if status != "ran" and state.get("unseen"):
                answers.append((None, "some calls of the session are not in the log"))
            else:
                when = "ran before the last edit" if status == "stale" else "never ran"
                answers.append((status != "ran", f"{wanted} {when}"))
        if any(answer is False for answer, _ in answers):
            return Finding(data, "kept", call)
        if doubts := [reason for answer, reason in answers if answer is None]:
            return Finding(data, "unknown", call, doubts[0])
        return Finding(data, "broken", call, "; ".join(reason for _, reason in answers if reason))


def _starts_with(given: Arguments, words: list[str]) -> bool:
    """Whether these are the first positional words, apart from any that may be a flag's value."""
    places = iter(range(len(given.positional)))
    for word in words:
        for at in places:
            if any(_same(each, word) for each in given.meanings(at)):
                break
            if at not in given.maybe_values:
                return False
        else:
            return False
    return True


def _text_answers(check: _Check, text: str) -> list[tuple[bool | None, str]]:
    """Whether `matches` and `lacks` hold. What is not found may be in a part of the text that we cannot see."""
    import regex

    answers: list[tuple[bool | None, str]] = []
    flags = regex.MULTILINE if check.data["edit"] else 0
    for name in ("matches", "lacks"):
        if not check.data[name]:
            continue
        try:
            if check.timeouts >= _MOST_TIMEOUTS:
                raise TimeoutError
            found = regex.search(check.data[name], text, flags, timeout=PATTERN_SECONDS)
        except TimeoutError:
            check.timeouts += 1
            answers.append((None, "the pattern is too slow"))
            continue
        if _UNKNOWN in (found[0] if found else text) or text == _UNKNOWN:
            answers.append((None, "the text is not in the call"))
        elif name == "matches":
            line = text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0] if found else ""
            answers.append((bool(found), line.strip().replace(_UNKNOWN, "…")))
        else:
            answers.append((not found, f"lacks {check.data[name]}"))
    return answers


def _message(command: Command) -> str:
    """The commit message, or the title and body of a pull request. Of any other command, all its arguments."""
    arguments, flags = command.arguments, command.arguments.flags
    if arguments.name in ("git commit", "git tag", "git merge"):
        parts = [*flags.get("-m", [])]
    elif arguments.name in ("gh pr", "gh issue"):
        parts = [*flags.get("-t", []), *flags.get("-b", [])]
    else:
        return "\n".join(filter(None, [" ".join(command.words[1:]), command.stdin]))
    parts += [command.stdin if file in _STDIN and command.stdin else _UNKNOWN for file in flags.get("-F", [])]
    return "\n\n".join([*(parts or [_UNKNOWN]), *flags.get("--trailer", [])])


def _switches_to(command: Command) -> str | None:
    """The branch that a command goes to: "" if that cannot be told, and None if it stays."""
    arguments = command.arguments
    if arguments.name == "gh pr" and arguments.positional[1:2] == ["checkout"]:
        return ""
    if arguments.name not in ("git checkout", "git switch") or "--" in command.words:
        return None
    own = Arguments(["git", *command.words[arguments.first :]])  # without git's own `-c` and `-C`
    named = [value for flag in ("-b", "-B", "-c", "-C") for value in own.flags.get(flag, [])]
    if not named and (len(arguments.positional) != 2 or arguments.positional[1] == "."):
        return None
    name = (named or arguments.positional)[-1]
    is_file = not named and arguments.name == "git checkout" and re.search(r"\.[A-Za-z]+$", name)
    return None if is_file else "" if name == "-" or _UNKNOWN in name else name


def _same_tree(folder: str, other: str) -> bool:
    """Whether two folders share a branch. Where there is no repository to ask, a folder and its subfolders do."""
    one, two = locate(folder), locate(other)
    if one.is_repository or two.is_repository:
        return one.tree == two.tree
    return f"{one.tree}/".startswith(f"{two.tree}/") or f"{two.tree}/".startswith(f"{one.tree}/")


def _name_in(place: Place, path: str, project: str, start: str) -> str | None:
    """A file's path from the root of its repository. None if the check does not reach there.

    Of a project that is no longer on the disk, the root is taken to be where the session started.
    """
    if not place.is_in(project):
        return None
    path = f"{place.folder}/{path.rpartition('/')[2]}"
    root = place.tree if place.is_repository else project or locate(start).tree
    return path[len(root) + 1 :] if path.startswith(f"{root}/") else path


def _any_glob(globs: list[str], name: str, path: str) -> bool:
    """A file outside every project, such as a plan or a scratch file, fits only a glob that starts with `/` or `~`."""
    return any(
        (not name.startswith("/") and glob_matches(glob, name))
        or (glob.startswith(("/", "~/")) and glob_matches(resolve("/", glob), path.lstrip("/")))
        for glob in globs
    )


def _within(scope: str, name: str) -> bool:
    """Whether a rule's `path:` scope covers a file. Agents let a scope such as `*.py` match at any depth."""
    globs = [each.strip() for each in re.split(r",(?![^{]*})", scope)]
    return any(glob_matches(glob if "/" in glob else f"**/{glob}", name) for glob in globs)


def _same(word: str, pattern: str) -> bool:
    return word == pattern or ("*" in pattern and fnmatchcase(word, pattern.replace("[", "[[]")))
