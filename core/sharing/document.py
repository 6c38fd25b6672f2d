"""What an export says of each rule, with or without the quotes behind it.

`Item` and `Offer` are the JSON format, so a field is never renamed or removed.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from ..config import Config, Places
from ..ids import slugify
from ..model import Action, Critique, Kind, Origin, Proposal, Rule, Version, Wordings
from ..provenance.effect import Effect
from ..provenance.listing import rows_in_store
from ..provenance.trace import Step, Tracer
from ..review.amendments import added, draft_for
from ..review.ranking import pending_entries
from ..store import Store
from ..text.redact import redact_record
from ..text.words import UNSPACED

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


def approved_items(config: Config, store: Store) -> list[Item]:
    """Every rule that is not retired, oldest first."""
    rows = {row.line.rule: row for row in rows_in_store(config, store)}
    tracer = Tracer(store, rows.values())
    items = []
    for rule in store.rules.all():
        if rule.status != "retired":
            past = tracer.trace(rows[rule.id])
            item = _item(rule, past.proposals)
            item = replace(item, decisions=past.decisions, versions=past.versions, relapses=past.relapses)
            items.append(replace(item, effect=past.effect))
    return items


def draft_rules(config: Config, store: Store) -> list[tuple[Proposal, Rule]]:
    """The ready proposals, each with the new rule that accepting it as suggested would make."""
    ready = [entry.proposal for entry in pending_entries(store) if entry.ready and entry.proposal.action == "add"]
    ready.sort(key=lambda each: (each.created, each.id))
    pairs = ((each, added(config, store, draft_for(config, store, each), each)) for each in ready)
    return [(proposal, rule) for proposal, rule in pairs if rule.id not in store.rules]


def draft_items(drafts: Iterable[tuple[Proposal, Rule]]) -> list[Item]:
    return [
        replace(_item(rule, [proposal]), id=proposal.id, status="draft", created=proposal.created)
        for proposal, rule in drafts
    ]


def _item(rule: Rule, proposals: Sequence[Proposal]) -> Item:
    quotes = tuple({each.turn: each for proposal in proposals for each in proposal.evidence}.values())
    pooled = replace(proposals[0], evidence=quotes) if quotes else None
    name = proposals[0].name if proposals and rule.kind == "skill" else ""
    sections = [*(each.section for each in rule.targets), *(each.section for each in rule.placements)]
    return Item(
        id=rule.id,
        slug=slugify(name or rule.text),  # the stored one may be of an earlier wording, even of the opposite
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


_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_QUOTATION = re.compile(r'["“„«「]([^"”»」]+)')
_RUN = 4
"""This many words in a row that were also said in a session count as a quotation."""


def without_secrets(item: Item) -> Item:
    """A hand-written line was never redacted, and a slug is made from a rule's words."""
    clean = redact_record(item)
    return replace(clean, slug=_slug_for(clean.text, item))


def said_in(item: Item, is_wanted: Callable[[str], bool]) -> Item:
    """The item with only the quotes from the wanted project. Wordings that were not taken may repeat the others."""
    quotes, relapses = (
        tuple(each for each in said if not each.project or is_wanted(each.project))
        for said in (item.quotes, item.relapses)
    )
    if (quotes, relapses) == (item.quotes, item.relapses):
        return item
    others = [_words(each.quote) for each in (*item.quotes, *item.relapses) if each not in (*quotes, *relapses)]
    return replace(
        item,
        quotes=quotes,
        relapses=relapses,
        why="" if _repeats(item.why, others) else item.why,
        how="" if _repeats(item.how, others) else item.how,
        proposals=tuple(replace(offer, wordings=None) for offer in item.proposals),
    )


def without_quotes(item: Item, places: Places) -> Item:
    """The item less all that was said in a session, and all that tells of this machine or its user.

    Wordings that were not taken go too, since a narrow one often repeats its quote.
    """
    said = [_words(text) for each in (*item.quotes, *item.relapses) for text in (each.quote, each.before) if text]

    def shared(text: str) -> str:
        return without_paths(text, item.project_path, places)

    text = shared(item.text)
    return replace(
        item,
        text=text,
        slug=_slug_for(text, item),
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


def _slug_for(text: str, item: Item) -> str:
    """The slug once the item has this text. A skill's own name does not come from its words, and stays."""
    return slugify(text) if item.slug == slugify(item.text) else item.slug
