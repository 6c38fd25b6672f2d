"""Importing a colleague's JSON export into the review queue.

Nothing in the file is trusted: it is bounded and redacted, and it cannot name a file to write.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import msgspec

from .. import clock
from ..config import Config
from ..errors import InputError, WriteError
from ..ids import digest
from ..labels import count
from ..markdown.escaping import key_of, one_line
from ..markdown.text import decode, printable
from ..markdown_files import resolved
from ..memory.formats import globs_of, shorten
from ..memory.known import known_memory, known_projects
from ..model import Critique, Kind, Proposal, Signal, Wordings
from ..projects import project_of
from ..proposals.against_memory import against_memory
from ..proposals.history import history_of
from ..proposals.queue import save, withdraw
from ..review import Review
from ..review.drafts import LONGEST_RULE
from ..text.redact import redact
from .document import FORMAT, VERSION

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
            rules.append(_validated(msgspec.convert(fields, SharedRule)))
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


def _validated(rule: SharedRule) -> SharedRule:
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


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportReport:
    proposals: tuple[str, ...]
    """The ids of those that joined the queue."""
    known: int
    """Rules that memory says already."""
    repeats: int
    """Rules that an earlier import brought."""
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        parts = [f"Queued {count(len(self.proposals), 'proposal')} for review."]
        if self.known:
            parts.append(f"Memory already says {count(self.known, 'rule')}.")
        if self.repeats:
            parts.append(f"{count(self.repeats, 'rule')} came in before.")
        return " ".join(parts)


def import_rules(review: Review, content: bytes, name: str, working: str, project: str = "") -> ImportReport:
    """Read an export. A project's rules go to `project` if given, else to ours of that name, else to `working`."""
    config, store = review.config, review.store
    shared, notes = read_export(content, name)
    ours = [working, *known_projects(config, store)]
    homes = {}
    for theirs in dict.fromkeys(rule.project for rule in shared if rule.scope != "user"):
        homes[theirs] = _chosen(config, project, ours) if project else _namesake(theirs, ours)
        if not homes[theirs]:
            homes[theirs] = working
            here = config.places.shorten(working)
            notes.append(f"No project here is called `{theirs}`, so its rules go to {here}. --project chooses another.")
    offered = {}
    for rule in shared:
        proposal = _proposal(rule, "" if rule.scope == "user" else homes[rule.project])
        offered[proposal.id] = proposal
    with store.transaction():
        judged = history_of(store).latest()
        stored = {each.id: each for each in store.proposals.many(offered)}
        # Naming a project mends an earlier import that went to the wrong one.
        new = [
            each
            for each in offered.values()
            if each.id not in stored or (project and each.id not in judged and stored[each.id].project != each.project)
        ]
        queued = against_memory(new, known_memory(config, store, homes.values()))
        withdraw(store, *(each.id for each in new if each.id in stored))
        save(store, *queued)
    return ImportReport(
        proposals=tuple(each.id for each in queued),
        known=len(new) - len(queued),
        repeats=len(shared) - len(new),
        notes=tuple(notes),
    )


def _namesake(name: str, projects: Sequence[str]) -> str:
    return next((each for each in projects if name and Path(each).name.casefold() == name.casefold()), "")


def _chosen(config: Config, wanted: str, projects: Sequence[str]) -> str:
    folder = resolved(config.places.expand(wanted))
    if chosen := _namesake(wanted, projects) or (project_of(folder) if folder.is_dir() else ""):
        return chosen
    raise InputError(f"`{wanted}` is no folder and no known project. Give the path of the project.")


def _proposal(rule: SharedRule, project: str) -> Proposal:
    proposal_id = digest("import", key_of(rule.text), rule.scope, rule.project, length=8)
    # Quotes that cannot be checked count as hints, so an import is never ready and never accepted in bulk.
    evidence = (
        Critique(
            turn=f"import-{proposal_id}-{number}",
            quote=each.quote,
            signal=each.known_signal,
            strength=0.5,
            origin="import",
        )
        for number, each in enumerate(rule.quotes)
    )
    return Proposal(
        id=proposal_id,
        wordings=Wordings(rule.text, rule.text, rule.text),
        evidence=tuple(evidence),
        origin="import",
        distiller="import",
        why=rule.why,
        how=rule.how,
        kind=rule.kind,
        scope=rule.scope,
        project=project,
        section=rule.section,
        belief=0.4 if rule.status == "draft" else 0.6,
        created=clock.now(),
    )
