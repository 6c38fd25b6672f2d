"""What is exported of each rule. These records are the JSON format, so a field is never renamed or removed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from ...model import Action, Critique, Kind, Origin, Proposal, Rule, Version, Wordings
from ...names import slugify
from ...review import Review
from ...review.amendments import added
from ..effect import Effect
from ..provenance import Step, Tracer
from ..rows import memory_rows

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
