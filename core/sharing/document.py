"""Reading a colleague's JSON export. Nothing in it is trusted: it is bounded, redacted, and can name no file."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, get_args

import msgspec

from ..config import Places
from ..errors import InputError, WriteError
from ..ids import slugify
from ..markdown.escaping import one_line
from ..markdown.text import decode, printable
from ..memory.formats import globs_of, shorten
from ..model import Action, Critique, Kind, Origin, Proposal, Rule, Signal, Version, Wordings
from ..provenance.effect import Effect
from ..provenance.listing import memory_rows
from ..provenance.trace import Step, Tracer
from ..review import Review
from ..review.amendments import added
from ..review.drafts import LONGEST_RULE
from ..text.redact import redact
from ..text.words import UNSPACED

# What is exported of each rule. These records are the JSON format, so a field is never renamed or removed.

FORMAT = "saidonce-export"
VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """A proposal behind a rule, without its quotes."""

    id: str
    action: Action
    origin: Origin
    distiller: str
    wordings: Wordings | None
    created: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    id: str
    slug: str
    text: str
    status: str
    """`approved`, `applied`, or `draft` for a ready proposal that nobody has reviewed."""
    kind: Kind
    scope: str
    project: str
    """The name of the project's folder."""
    project_path: str
    files: tuple[str, ...]
    section: str
    why: str
    how: str
    origin: Origin
    created: str
    signal: str
    occurrences: int
    confidence: float
    quotes: tuple[Critique, ...]
    proposals: tuple[Offer, ...]
    decisions: tuple[Step, ...] = ()
    versions: tuple[Version, ...] = ()
    relapses: tuple[Critique, ...] = ()
    effect: Effect | None = None


def approved_items(review: Review) -> list[Item]:
    """Every rule that is not retired, oldest first."""
    rows = {row.line.rule: row for row in memory_rows(review)}
    tracer = Tracer(review, rows.values())
    items = []
    for rule in review.rules():
        if rule.status != "retired":
            past = tracer.trace(rows[rule.id])
            item = _item(rule, past.proposals)
            items.append(
                replace(
                    item, decisions=past.decisions, versions=past.versions, relapses=past.relapses, effect=past.effect
                )
            )
    return items


def draft_rules(review: Review) -> list[tuple[Proposal, Rule]]:
    """The ready proposals, each with the new rule that accepting it as suggested would make."""
    ready = [entry.proposal for entry in review.queue() if entry.ready and entry.proposal.action == "add"]
    ready.sort(key=lambda each: (each.created, each.id))
    pairs = ((each, added(review.config, review.store, review.draft(each), each)) for each in ready)
    return [(proposal, rule) for proposal, rule in pairs if rule.id not in review.store.rules]


def draft_items(drafts: Iterable[tuple[Proposal, Rule]]) -> list[Item]:
    return [
        replace(_item(rule, [proposal]), id=proposal.id, status="draft", created=proposal.created)
        for proposal, rule in drafts
    ]


def _item(rule: Rule, proposals: Sequence[Proposal]) -> Item:
    quotes = tuple({each.turn: each for proposal in proposals for each in proposal.evidence}.values())
    pooled = replace(proposals[0], evidence=quotes) if quotes else None
    sections = [*(each.section for each in rule.targets), *(each.section for each in rule.placements)]
    return Item(
        id=rule.id,
        slug=slugify(rule.text),  # the stored one may be of an earlier wording, even of the opposite
        text=rule.text,
        status=rule.status,
        kind=rule.kind,
        scope=rule.scope,
        project=PurePath(rule.project).name,
        project_path=rule.project,
        files=tuple(target.file for target in rule.targets),
        section=next(filter(None, sections), ""),
        why=rule.why,
        how=rule.how,
        origin=rule.origin,
        created=rule.created,
        signal=pooled.signal if pooled else "",
        occurrences=len(quotes),
        confidence=round(pooled.confidence, 2) if pooled else 0.0,
        quotes=quotes,
        proposals=tuple(map(_offer, proposals)),
    )


def _offer(proposal: Proposal) -> Offer:
    return Offer(
        id=proposal.id,
        action=proposal.action,
        origin=proposal.origin,
        distiller=proposal.distiller,
        wordings=proposal.wordings,
        created=proposal.created,
    )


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


# Taking out of an export all that was said in a session, and all that tells of this machine or its user.

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_QUOTATION = re.compile(r'["“„«「]([^"”»」]+)')
_RUN = 4
"""This many words in a row that were also said in a session count as a quotation."""


def without_quotes(item: Item, places: Places) -> Item:
    """The rule and its counts. Wordings that were not taken go too, since a narrow one often repeats its quote."""
    said = [_words(text) for each in (*item.quotes, *item.relapses) for text in (each.quote, each.before) if text]

    def shared(text: str) -> str:
        return redact(without_paths(text, item.project_path, places))

    text = shared(item.text)
    return replace(
        item,
        text=text,
        slug=slugify(text),
        scope=shared(item.scope),
        project="" if item.project_path == str(places.home) else item.project,
        project_path="",
        files=tuple(_file_name(file, item.project_path, places) for file in item.files),
        section=shared(item.section),
        why="" if _repeats(item.why, said) else shared(item.why),
        how="" if _repeats(item.how, said) else shared(item.how),
        quotes=(),
        proposals=tuple(replace(offer, wordings=None) for offer in item.proposals),
        decisions=tuple(replace(step, by="", reason="") for step in item.decisions),
        versions=(),
        relapses=(),
    )


def without_paths(text: str, project: str, places: Places) -> str:
    """Paths inside the project become relative, and others inside the home folder start with `~`."""
    if len(project) > 1 and project != str(places.home):
        text = re.sub(rf"(?<![\w/]){re.escape(project)}(?:[/\\](?=[\w.*])|(?![\w-]))", _relative, text)
    return re.sub(rf"{re.escape(str(places.home))}(?![\w-])", "~", text) if places.home.name else text


def _relative(match: re.Match[str]) -> str:
    return "" if match[0].endswith(("/", "\\")) else "."


def _file_name(file: str, project: str, places: Places) -> str:
    path = PurePath(file)
    if path.is_relative_to(places.claude / "projects"):  # such a folder is named for the project's whole path
        return f"memory/{path.name}"
    if project and path.is_relative_to(project):
        return path.relative_to(project).as_posix()
    is_usual = path.is_relative_to(places.home) and path.relative_to(places.home).parts[0].startswith(".")
    return places.shorten(file) if is_usual else path.name


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _repeats(text: str, said: Iterable[str]) -> bool:
    own = _words(text)
    words = own.split()
    runs = [f" {' '.join(words[start : start + _RUN])} " for start in range(len(words) - _RUN + 1)]
    runs += map(_words, _QUOTATION.findall(text))
    return any(quote in own or any(run in quote for run in runs) for quote in said)
