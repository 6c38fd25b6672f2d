"""What a check may say, and how it reads as a sentence."""

import shlex
from dataclasses import replace
from typing import Any, get_args

from .errors import InputError
from .model import Check, CheckAction

LONGEST = 300
"""Characters in one pattern."""
MOST = 50
"""Patterns in one field."""
LISTS = ("run", "edit", "exceptions", "branch", "needs", "after")
_DOES = {"count": "Counts", "remind": "Reminds on", "block": "Blocks"}


def can_block(check: Check) -> bool:
    """Text in code never blocks: most such hits turn out to be the same words with another meaning."""
    return not (check.edit and (check.matches or check.lacks))


def validated(check: Check) -> Check:
    """The check as it will be stored, or an `InputError` that says what is wrong with it."""
    lists: dict[str, Any] = {name: _tidied(name, getattr(check, name)) for name in LISTS}
    check = replace(check, **lists)
    if bool(check.run) == bool(check.edit):
        raise InputError("A check watches either commands or files. Give a command to `run`, or a glob to `edit`.")
    if check.after and not check.needs:
        raise InputError("`after` says which edits call for a command. Name that command in `needs`.")
    if check.action not in get_args(CheckAction):
        raise InputError(f"`{check.action}` is no action. Use count, remind or block.")
    if check.action == "block" and not can_block(check):
        raise InputError("A pattern on text in code cannot block, as it is too often wrong. Use count or remind.")
    for pattern in (*check.run, *check.needs, *(check.exceptions if check.run else ())):
        _validate_command(pattern)
    for glob in (*check.edit, *check.after, *(check.exceptions if check.edit else ())):
        if glob.count("*") > 8:
            raise InputError(f"The glob `{glob}` has too many stars. Split it into several.")
    for pattern in filter(None, (check.matches, check.lacks)):
        _validate_regex(pattern)
    return check


def _tidied(name: str, values: tuple[str, ...]) -> tuple[str, ...]:
    """Without the backticks and spaces that come along when a command is copied from a rule."""
    tidy = tuple(dict.fromkeys(filter(None, (value.strip().strip("`").strip() for value in values))))
    if len(tidy) > MOST:
        raise InputError(f"`{name}` has {len(tidy)} patterns, and the limit is {MOST}. Use `*` to cover several.")
    for value in tidy:
        _validate_text(value)
    return tidy


def _validate_text(pattern: str) -> None:
    if len(pattern) > LONGEST or not pattern.isprintable():
        raise InputError(f"A pattern is one line of at most {LONGEST} plain characters. Shorten `{pattern[:40]}`.")


def _validate_command(pattern: str) -> None:
    try:
        words = shlex.split(pattern)
    except ValueError as error:
        raise InputError(f"`{pattern}` has a quote that is not closed. Close it.") from error
    if not words or not words[0] or words[0].startswith("-") or "=" in words[0]:
        raise InputError(f"`{pattern}` does not start with a program. Write it as in `git push --force`.")
    if operator := next((word for word in words if word in ("&&", "||", "|", ";", ">", ">>")), ""):
        raise InputError(f"`{pattern}` holds `{operator}`, but a pattern is one command. Give each by itself.")


def _validate_regex(pattern: str) -> None:
    import regex

    _validate_text(pattern)
    try:
        if regex.search(r"\{\d*,?\d{5}|\{\d{3,}(?:,\d*)?\}\)+\{", pattern):  # compiling unrolls these
            raise regex.error("it repeats too often")
        regex.compile(pattern)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise InputError(f"`{pattern}` is not a regular expression: {error}. Mend it.") from error


def describe(check: Check) -> str:
    """Such as "Blocks running `git commit` on `main`"."""

    def either(patterns: tuple[str, ...]) -> str:
        return " or ".join(f"`{each}`" for each in patterns)

    text = "text" if check.edit else "a message"
    parts = [
        f"{_DOES[check.action]} {'running' if check.run else 'editing'} {either(check.run or check.edit)}",
        f" on {either(check.branch)}" if check.branch else "",
        check.matches and f" with {text} that matches `{check.matches}`",
        check.lacks and f" with {text} that lacks `{check.lacks}`",
        f" without {either(check.needs)} first" if check.needs else "",
        f", after edits to {either(check.after)}" if check.after else "",
        f", except {either(check.exceptions)}" if check.exceptions else "",
    ]
    return "".join(parts)
