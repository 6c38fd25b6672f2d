"""Reading a colleague's JSON export. Nothing in it is trusted: it is bounded, redacted, and can name no file."""

import json
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any, get_args

import msgspec

from ..errors import InputError, WriteError
from ..memory.content import decode, printable
from ..memory.escaping import one_line
from ..memory.forms import globs_of, shorten
from ..model import Kind, Signal
from ..review.drafts import LONGEST_RULE
from ..sources.redact import redact
from .export.items import FORMAT, VERSION

LARGEST = 32 << 20
MOST_RULES = 1000

_MOST_QUOTES = 5
_ESCAPING_GLOB = re.compile(r"^[/\\~]|^\w:|\.\.")
_FENCE = re.compile(r"^```\w*", re.MULTILINE)
"""Left by a paste from a chat. No line of JSON starts so."""
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_AGAIN = "Ask for a fresh `saidonce export --format json`."


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedQuote:
    quote: str
    signal: str = ""

    @property
    def known_signal(self) -> Signal:
        """A tag that we do not know is no reason to lose the rule."""
        known: tuple[Signal, ...] = get_args(Signal)
        return next((each for each in known if each == self.signal.strip().lower()), "correction")


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedRule:
    """The fields that an import uses. All others are passed over."""

    text: str
    status: str = "approved"
    kind: Kind = "claude-md"
    scope: str = "project"
    project: str = ""
    section: str = ""
    why: str = ""
    how: str = ""
    quotes: tuple[SharedQuote, ...] = ()


def read_export(content: bytes, name: str) -> tuple[list[SharedRule], list[str]]:
    """The usable rules, and a sentence for each that is not. Raises `InputError` if the whole is no export."""
    rules, problems = [], []
    for number, entry in enumerate(_entries(content, name), 1):
        try:
            fields = (
                {key: value for key, value in entry.items() if value is not None} if isinstance(entry, dict) else entry
            )
            rules.append(_tamed(msgspec.convert(fields, SharedRule)))
        except (msgspec.ValidationError, ValueError) as error:
            problems.append(f"Rule {number} of {name} is left out: {shorten(str(error), 200)}.")
    return [rule for rule in rules if rule.status != "retired"], problems


def _entries(content: bytes, name: str) -> list[Any]:
    if len(content) > LARGEST:
        raise InputError(f"{name} is over {LARGEST >> 20} MB. Ask for an export with --project or --no-quotes.")
    try:
        document = json.loads(_FENCE.sub("", decode(content).text.rstrip("\x1a")))
    except json.JSONDecodeError as error:
        raise InputError(f"{name} is not JSON: {error.msg} (line {error.lineno}). {_AGAIN}") from error
    except (WriteError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON text. {_AGAIN}") from error
    if (
        not isinstance(document, dict)
        or document.get("format") != FORMAT
        or not isinstance(document.get("rules"), list)
    ):
        raise InputError(f"{name} is not a saidonce export. {_AGAIN} For a file of critiques, use `saidonce scan`.")
    if (version := document.get("version")) not in (VERSION, str(VERSION)):
        found = shorten(json.dumps(version), 20)
        raise InputError(f"{name} has format version {found}, and this saidonce reads {VERSION}. Upgrade saidonce.")
    if len(document["rules"]) > MOST_RULES:
        raise InputError(f"{name} holds over {MOST_RULES:,} rules. Ask for an export with --project.")
    return list(document["rules"])


def _tamed(rule: SharedRule) -> SharedRule:
    if len(rule.text) > LONGEST_RULE:
        raise ValueError(f"its text has {len(rule.text):,} characters, and the limit is {LONGEST_RULE:,}")
    if not (text := _clean(rule.text, LONGEST_RULE)):
        raise ValueError("it has no text")
    scope = _clean(rule.scope, 200)
    globs = globs_of(scope)
    if scope not in ("user", "project") and (not globs or any(map(_ESCAPING_GLOB.search, globs))):
        raise ValueError("its scope is not `user`, `project` or a `path:` inside the project")
    steps = (_clean(step, 1000) for step in rule.how[:LONGEST_RULE].splitlines())
    return replace(
        rule,
        text=text,
        scope=scope,
        project=re.split(r"[/\\]", _clean(rule.project, 200).rstrip("/\\"))[-1],
        section=_clean(rule.section, 60),
        why=_clean(rule.why, 1000),
        how="\n".join(filter(None, steps)),
        quotes=tuple(replace(each, quote=_clean(each.quote, 500)) for each in rule.quotes[:_MOST_QUOTES]),
    )


def _clean(text: str, limit: int) -> str:
    """Redacted before it is cut, so that a cut cannot disguise a secret."""
    text = unicodedata.normalize("NFC", _COLOUR.sub("", printable(text[: 2 * LONGEST_RULE])))
    return shorten(redact(one_line(text)), limit)
