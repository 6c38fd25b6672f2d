"""All of memory as a list: each line with its status, relapses and effect, by file and section."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..checks.definition import waits
from ..config import Config
from ..memory.known import known_memory
from ..memory.locate import lines_left
from ..memory.plan import is_settled
from ..model import MemoryLine, Rule
from ..review import Review
from ..store import Store
from ..text.words import terms
from .effect import Effect, Effects

RowStatus = Literal["applied", "approved", "retiring", "retired", "by-hand", "missing"]
"""`missing` is a rule that was written, and has since been deleted or reworded by hand. One that the reviewer has
retired is `retiring` for as long as a file may still hold it."""

_WITHOUT_FILE = {
    "approved": "Not written yet",
    "missing": "Missing from their files",
    "retiring": "Retired, but perhaps still in a file",
    "retired": "Retired",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One line of memory, as listed. A rule that is in three files has three rows, with one `line.id`."""

    line: MemoryLine
    """What `Review.editing`, `merging`, `retiring` and `restoring` take."""
    rule: Rule | None
    status: RowStatus
    unwritten: bool
    """A change to it waits for `apply`."""
    place: str
    """Its file as people write it, or why it has none."""
    relapses: int
    recalls: int
    effect: Effect

    @property
    def key(self) -> str:
        """Different for every row."""
        return f"{self.line.id}:{self.line.file}"

    @property
    def text(self) -> str:
        """The line, or what it is about to become."""
        return self.rule.text if self.rule and self.status == "approved" else self.line.text


def memory_rows(review: Review, also: Iterable[str] = ()) -> list[Row]:
    """The lines of every file in order, then the rules that no file holds. `also` names further projects."""
    return rows_in_store(review.config, review.store, also)


def rows_in_store(config: Config, store: Store, also: Iterable[str] = ()) -> list[Row]:
    lines = known_memory(config, store, also)
    rules = {rule.id: rule for rule in store.rules.all()}
    present = {line.rule for line in lines}
    lines += [_absent(rule) for rule in rules.values() if rule.id not in present]
    left = lines_left(list(rules.values()), (line for line in lines if line.file))
    effects = Effects(store)
    recalls = {each.id: each.times for each in store.recalls.all()}
    places = {file: config.places.shorten(file) for file in {line.file for line in lines} if file}
    rows = []
    for line in lines:
        rule = rules.get(line.rule)
        status: RowStatus = rule.status if rule else "by-hand"
        if status == "applied" and not line.file:
            status = "missing"
        elif rule and status == "retired" and (rule.placements or rule.id in left):
            status = "retiring"
        rows.append(
            Row(
                line=line,
                rule=rule,
                status=status,
                unwritten=rule is not None and (not is_settled(rule) or waits(rule)),
                place=places.get(line.file) or _WITHOUT_FILE[status],
                relapses=len(effects.relapses(line)),
                recalls=recalls.get(line.id, 0),
                effect=effects.of(line),
            )
        )
    return sorted(rows, key=lambda row: 0 if row.line.file else 1 + list(_WITHOUT_FILE).index(row.status))


def search(rows: Iterable[Row], query: str) -> list[Row]:
    """The rows in whose text, place or labels each word occurs. `relapsed` and `unwritten` are labels too."""
    wanted = query.casefold().split()

    def words(row: Row) -> str:
        line = row.line
        labels = [line.id, line.section, line.scope, row.place, row.status, row.effect.outcome]
        labels += ["relapsed" if row.relapses else "", "unwritten" if row.unwritten else ""]
        return " ".join([line.text, row.text, *labels]).casefold()

    return [row for row in rows if all(map(words(row).__contains__, wanted))]


def nearest_first(row: Row, rows: Iterable[Row]) -> list[Row]:
    """The other lines with which this one could be merged, each once, the most alike first."""
    own = set(terms(row.text))

    def likeness(other: Row) -> tuple[float, bool]:
        theirs = set(terms(other.text))
        return len(own & theirs) / (len(own | theirs) or 1), other.line.file == row.line.file

    others: dict[str, Row] = {}
    for other in rows:
        if other.line.id != row.line.id and other.status not in ("retiring", "retired"):
            others.setdefault(other.line.id, other)
    return sorted(others.values(), key=likeness, reverse=True)


def _absent(rule: Rule) -> MemoryLine:
    return MemoryLine(id=rule.id, text=rule.text, scope=rule.scope, project=rule.project, rule=rule.id)
