"""Running every check, and keeping the queue in step with what they find."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .. import clock
from ..config import Config
from ..ids import digest
from ..labels import count
from ..markdown_files import resolved, why_unreadable
from ..memory.formats import INDEX
from ..memory.inventory import MemoryFile, memory_files, read_memory
from ..memory.known import known_projects
from ..memory.plan import is_settled
from ..model import Proposal
from ..proposals.history import history_of
from ..proposals.queue import save, withdraw
from ..review import Review
from ..store import Store
from .findings import Finding, Statement, statements
from .judge import Judged, judge
from .pairs import certain_pairs, findings_of
from .paths import find_dead_paths
from .staleness import find_expired, find_over_budget, find_returned, find_unused


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditReport:
    lines: int
    files: int
    findings: tuple[Finding, ...]
    """Without those whose remedy was rejected or skipped."""
    queued: int = 0
    """Remedies that are new in the queue."""
    withdrawn: int = 0
    dismissed: int = 0
    unread: tuple[str, ...] = ()
    """A sentence for each file that could not be read, and so was not audited."""
    asked: int = 0
    """Pairs of related lines that a model was asked about."""
    shortfall: str = ""
    """A sentence on the pairs that it could not be asked about, and why."""

    @property
    def summary(self) -> str:
        found = count(len(self.findings), "finding") if self.findings else "nothing to mend"
        parts = [f"Audited {count(self.lines, 'line')} in {count(self.files, 'file')}: {found}."]
        if self.unread:
            parts.append(f"Could not read {count(len(self.unread), 'file')}.")
        if self.asked:
            parts.append(f"Asked a model about {count(self.asked, 'pair')} of lines.")
        if self.queued:
            parts.append(f"Queued {count(self.queued, 'remedy', 'remedies')}.")
        if self.withdrawn:
            parts.append(f"Withdrew {self.withdrawn:,} that no longer applied.")
        if self.dismissed:
            parts.append(f"Left out {self.dismissed:,} that you have judged.")
        return " ".join(parts)


def check(config: Config, project: str) -> AuditReport:
    """Audit the files inside one project. It uses no store and no model, so every clone gives the same answer."""
    root = resolved(project)
    config = replace(config, exclude=())  # nothing is stored or sent
    owned = [each for each in memory_files(config, [project]) if each.project and each.form != "auto-memory"]
    files = [each for each in owned if each.path.is_relative_to(root) and each.path.name != INDEX]
    names = [str(each.path) for each in files]
    found = statements([line for line in read_memory(config, [project], ()) if line.file in names])
    findings = [*_of_lines(config, files, found, Judged([])), *find_over_budget(config, found, names, ())]
    return AuditReport(lines=len(found), files=len(files), findings=tuple(findings), unread=_unread(config, names))


def audit(review: Review, also: Iterable[str] = ()) -> AuditReport:
    """Audit all known memory and that of the projects `also`, queue the remedies and withdraw those outdated.

    If the config names a model, it is asked about the related pairs of lines that code cannot decide.
    """
    config, store = review.config, review.store
    rules, projects = store.rules.all(), sorted({*known_projects(config, store), *also})
    files = [each for each in memory_files(config, projects, rules) if not config.excludes(each.project)]
    names = [str(each.path) for each in files]
    changing = {rule.id: rule for rule in rules if not is_settled(rule)}
    written = [line for line in read_memory(config, projects, rules) if not config.excludes(line.project)]
    # A line whose change waits for `apply` is judged as it will be.
    lines = [
        replace(line, text=changing[line.rule].text) if line.rule in changing else line
        for line in written
        if not (line.rule in changing and not changing[line.rule].targets)
    ]
    found = statements(lines)
    judged = judge(config, store, found)
    mending = {(line.file, line.line) for line in written if line.rule in changing}
    findings = [
        each
        for each in _of_lines(config, files, found, judged)
        if each.problem != "vanished-path" or (each.file, each.line) not in mending
    ]
    findings += [*find_returned(found, store), *find_unused(found, store)]
    needed = {*store.recalls.ids(), *(relapse.line for relapse in store.relapses.all())}
    needed |= {line.id for each in findings if each.remedy for line in each.remedy.subjects}
    shrinking = {place.file for rule in changing.values() if not rule.targets for place in rule.placements}
    findings += find_over_budget(config, found, [name for name in names if name not in shrinking], needed)
    report = replace(_queue(store, findings), lines=len(found), files=len(files), unread=_unread(config, names))
    return replace(report, asked=judged.asked, shortfall=judged.shortfall)


def _unread(config: Config, files: Iterable[str]) -> tuple[str, ...]:
    reasons = {file: why_unreadable(Path(file)) for file in files}
    return tuple(f"{config.places.shorten(file)} {reason}" for file, reason in reasons.items() if reason)


def _of_lines(config: Config, files: Sequence[MemoryFile], found: Sequence[Statement], judged: Judged) -> list[Finding]:
    pairs = [(pair, relation, "") for pair, relation in certain_pairs(found)]
    pairs += [(pair, relation, " A model judged this.") for pair, relation in judged.faults]
    places = config.places
    findings = (*findings_of(pairs, places), *find_dead_paths(files, found, places), *find_expired(found))
    # Two rules that stand together in several files are one finding.
    return list({each.remedy.id if each.remedy else each: each for each in findings}.values())


def _queue(store: Store, findings: Sequence[Finding]) -> AuditReport:
    with store.transaction():
        judged = {name: decision.verb for name, (decision, _) in history_of(store).latest().items()}
        accepted = {name for name, verb in judged.items() if verb == "accept"}
        findings = [_next_round(each, accepted) for each in findings]
        unjudged = tuple(each for each in findings if not each.remedy or each.remedy.id not in judged)
        remedies = {each.remedy.id: each.remedy for each in unjudged if each.remedy}
        stored = {each.id: each for each in store.proposals.where(origin="audit") if each.id not in judged}
        outdated = stored.keys() - remedies.keys()
        withdraw(store, *outdated)
        save(store, *(_dated(remedy, stored.get(name)) for name, remedy in remedies.items()))
    return AuditReport(
        lines=0,
        files=0,
        findings=unjudged,
        queued=len(remedies.keys() - stored.keys()),
        withdrawn=len(outdated),
        dismissed=len(findings) - len(unjudged),
    )


def _next_round(finding: Finding, accepted: Collection[str]) -> Finding:
    """A file that is still too long after one remedy gets another."""
    remedy = finding.remedy
    while finding.problem == "over-budget" and remedy and remedy.id in accepted:
        remedy = replace(remedy, id=digest(remedy.id, length=8))
    return replace(finding, remedy=remedy)


def _dated(remedy: Proposal, stored: Proposal | None) -> Proposal:
    return replace(remedy, created=stored.created if stored else clock.now())
