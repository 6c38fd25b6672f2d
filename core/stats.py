"""Rates, the funnel, relapses and spending. Every rate comes with its counts, from the decisions not undone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from . import clock, labels
from .checks.results import Sessions, tallies
from .config import Config
from .labels import count
from .memory.known import known_memory
from .model import Choice, Decision, Spending, Verdict
from .proposals.actions import ACTIONS
from .proposals.history import Rate, history_of, overall, rates_by
from .review import Review
from .review.ranking import pending_entries
from .store import Store
from .store.sessions import count_funnel

Verdicts = Sequence[tuple[Decision, Verdict]]

_FACETS: dict[str, Callable[[Verdict], str]] = {
    "signal": lambda verdict: verdict.signal,
    "kind": lambda verdict: verdict.kind,
    "scope": lambda verdict: verdict.scope.partition(":")[0],
    "project": lambda verdict: verdict.project,
    "distiller": lambda verdict: verdict.distiller,
    "action": lambda verdict: verdict.action,
}
_WORDINGS: dict[Choice | None, str] = {"a": "narrow", "b": "broad", "c": "meta", None: "own"}
_MOST_DAYS = 45
"""A history that is longer than this is counted by the week."""
_MOST_RELAPSED = 10


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    total: int
    rate: float | None
    """None when the total is 0."""

    @classmethod
    def of(cls, part: int, total: int) -> "Share":
        return cls(part, total, part / total if total else None)

    @property
    def label(self) -> str:
        """`72% (13 of 18)`."""
        return "none yet" if self.rate is None else f"{self.rate:.0%} ({self.count:,} of {self.total:,})"


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """A day or a week."""

    start: str
    """Its first day, in local time."""
    acceptance: Share
    cumulative: Share
    """Acceptance up to its end."""
    relapses: int
    cost: float


@dataclass(frozen=True, slots=True)
class Relapsed:
    id: str
    text: str
    relapses: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RelapseStats:
    turns: int
    rules: Share
    """Applied rules that have relapsed."""
    hand_written: int
    """Hand-written lines that have relapsed."""
    worst: tuple[Relapsed, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Spent:
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float
    """In US dollars, for the requests that have a price."""
    unpriced: int

    @property
    def label(self) -> str:
        tokens = count(self.input_tokens + self.output_tokens, "token")
        unpriced = f" ({self.unpriced:,} with no price)" if self.unpriced else ""
        return (
            f"${self.cost:,.{4 if 0 < self.cost < 0.01 else 2}f}, {tokens}, {count(self.requests, 'request')}{unpriced}"
        )


@dataclass(frozen=True, slots=True)
class Checked:
    """In how many sessions agents broke a rule, by its check."""

    id: str
    text: str
    before: Sessions
    after: Sessions
    label: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    acceptance: Share
    by: dict[str, dict[str, Share]]
    """Acceptance by signal, kind, scope, project, distiller and action; the most often judged first."""
    wordings: dict[str, Share]
    """Of the accepted wordings, those that were narrow, broad, meta and the reviewer's own."""
    unchanged: Share
    rewritten: Share
    skipped: Share
    """Of those declined: no useful pattern, which counts against detection."""
    rejected: Share
    """Of those declined: a real pattern but a wrong rule, which counts against wording."""
    pending: int
    funnel: dict[str, int]
    """Totals of sessions, turns, critiques, proposals, accepted proposals, rules and applied rules, in this order."""
    step: str
    """`day` or `week`."""
    over_time: tuple[Point, ...]
    """One for every step from the first event to the last, so an index can serve as the time axis."""
    relapses: RelapseStats
    spending: Spent
    spending_by_model: dict[str, Spent]
    checks: tuple[Checked, ...] = ()
    """The rules that have a check, those most often broken since they were written first."""

    def tables(self) -> dict[str, dict[str, Share]]:
        """Every rate under a title, in plain words. A project goes by its folder, if that tells it from the others."""
        names = {path: path.replace("\\", "/").rpartition("/")[2] for path in self.by["project"]}
        uses = Counter(names.values())
        short = {path: name for path, name in names.items() if uses[name] == 1}
        words: dict[str, tuple[str, Mapping[str, str]]] = {
            "signal": ("what was said", labels.SIGNALS),
            "kind": ("kind", labels.KINDS),
            "scope": ("reach", labels.SCOPES),
            "project": ("project", short),
            "distiller": ("who proposed it", labels.MAKERS),
            "action": ("change", {name: action.noun for name, action in ACTIONS.items()}),
        }
        by = {
            f"Accepted, by {title}": {plain.get(name, name): share for name, share in self.by[facet].items()}
            for facet, (title, plain) in words.items()
        }
        return by | {
            "Wording chosen": self.wordings,
            "Of those accepted": {"unchanged": self.unchanged, "rewritten": self.rewritten},
            "Of those declined": {"skipped": self.skipped, "rejected": self.rejected},
        }


def gather(review: Review) -> Stats:
    config, store = review.config, review.store
    verdicts = history_of(store).verdicts()
    verbs = Counter(decision.verb for decision, _ in verdicts)
    declined = verbs["skip"] + verbs["reject"]
    # To keep, revert or retire something is to pick an action, not a wording.
    worded = [each for decision, each in verdicts if decision.verb == "accept" and ACTIONS[each.action].writes_rule]
    choices = Counter(verdict.choice for verdict in worded)
    rewritten = sum(verdict.rewritten for verdict in worded)
    spending = store.spending.all()
    step, points = _over_time(verdicts, [relapse.critique.time for relapse in store.relapses.all()], spending)
    return Stats(
        acceptance=_share(overall(verdicts)),
        by={name: _by(verdicts, facet) for name, facet in _FACETS.items()},
        wordings={name: Share.of(choices[choice], len(worded)) for choice, name in _WORDINGS.items()},
        unchanged=Share.of(len(worded) - rewritten, len(worded)),
        rewritten=Share.of(rewritten, len(worded)),
        skipped=Share.of(verbs["skip"], declined),
        rejected=Share.of(verbs["reject"], declined),
        pending=len(pending_entries(store)),
        funnel=_funnel(store, verbs["accept"]),
        step=step,
        over_time=points,
        relapses=_relapses(config, store),
        checks=tuple(
            Checked(each.rule, each.text, each.before, each.after, each.label)
            for each in sorted(tallies(store).values(), key=lambda each: -each.after.broken)
        ),
        spending=_spent(spending),
        spending_by_model={
            model: _spent([each for each in spending if (each.model or each.route) == model])
            for model in sorted({each.model or each.route for each in spending})
        },
    )


def _share(rate: Rate) -> Share:
    return Share.of(rate.accepted, rate.decided)


def _by(verdicts: Verdicts, facet: Callable[[Verdict], str]) -> dict[str, Share]:
    rates = rates_by(verdicts, lambda _, verdict: facet(verdict) or "none")
    return {name: _share(rates[name]) for name in sorted(rates, key=lambda name: (-rates[name].decided, name))}


def _funnel(store: Store, accepted: int) -> dict[str, int]:
    read = count_funnel(store)
    statuses = Counter(rule.status for rule in store.rules.all())
    return {
        "sessions": read.sessions,
        "turns": read.turns,
        "critiques": read.critiques,
        "proposals": read.proposals,
        "accepted": accepted,
        "rules": statuses["approved"] + statuses["applied"],
        "applied": statuses["applied"],
    }


def _over_time(
    verdicts: Verdicts, relapses: Iterable[str], spending: Sequence[Spending]
) -> tuple[str, tuple[Point, ...]]:
    relapses = list(filter(None, relapses))
    times = [*(decision.time for decision, _ in verdicts), *relapses, *(each.time for each in spending)]
    if not times:
        return "day", ()
    days = 1 if (_start(max(times), 1) - _start(min(times), 1)).days < _MOST_DAYS else 7
    rates = rates_by(verdicts, lambda decision, _: str(_start(decision.time, days)))
    relapsed = Counter(_start(time, days) for time in relapses)
    costs: defaultdict[date, float] = defaultdict(float)
    for each in spending:
        costs[_start(each.time, days)] += each.cost or 0
    first, last = _start(min(times), days), _start(max(times), days)
    points, so_far = [], Rate()
    for day in (first + timedelta(offset) for offset in range(0, (last - first).days + 1, days)):
        rate = rates.get(str(day), Rate())
        so_far = Rate(so_far.accepted + rate.accepted, so_far.decided + rate.decided)
        points.append(
            Point(
                start=str(day),
                acceptance=_share(rate),
                cumulative=_share(so_far),
                relapses=relapsed[day],
                cost=costs[day],
            )
        )
    return "day" if days == 1 else "week", tuple(points)


def _start(time: str, days: int) -> date:
    day = clock.parse(time).astimezone().date()
    return day - timedelta(day.weekday() % days)


def _relapses(config: Config, store: Store) -> RelapseStats:
    relapses = store.relapses.all()
    counts = Counter(relapse.line for relapse in relapses)
    rules = {rule.id: rule for rule in store.rules.all()}
    applied = [rule.id for rule in rules.values() if rule.status == "applied"]
    by_hand = counts.keys() - rules.keys()
    texts = {line.id: line.text for line in known_memory(config, store)} if by_hand else {}
    texts |= {rule.id: rule.text for rule in rules.values() if rule.status != "retired"}
    worst = [Relapsed(name, texts[name], times) for name, times in counts.most_common() if name in texts]
    return RelapseStats(
        turns=len({relapse.critique.turn for relapse in relapses}),
        rules=Share.of(sum(name in counts for name in applied), len(applied)),
        hand_written=len(by_hand),
        worst=tuple(worst[:_MOST_RELAPSED]),
    )


def _spent(spending: Sequence[Spending]) -> Spent:
    return Spent(
        requests=len(spending),
        input_tokens=sum(each.input_tokens for each in spending),
        output_tokens=sum(each.output_tokens for each in spending),
        cost=sum((each.cost or 0 for each in spending), 0.0),
        unpriced=sum(each.cost is None for each in spending),
    )
