"""Which checks there are: suggested, approved and in force."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from .. import clock
from ..check_language import LISTS, describe
from ..ids import digest
from ..model import Check, Proposal, Rule
from ..proposals.actions import ACTIONS
from ..proposals.history import history_of
from ..proposals.queue import state_of
from ..store import Store

REPLAY = "replay"
"""The `distiller` of the proposals that code makes from tool calls."""


@dataclass(frozen=True, slots=True)
class ScopedCheck:
    """A check, with the place in which its rule or proposal holds."""

    owner: str
    """The id of the rule or the proposal."""
    text: str
    check: Check
    project: str = ""
    within: str = ""
    """The glob of a `path:` scope."""

    @classmethod
    def of(cls, owner: Rule | Proposal, check: Check) -> "ScopedCheck":
        text = owner.text if isinstance(owner, Rule) else owner.wordings[owner.suggested]
        within = owner.scope.removeprefix("path:") if owner.scope.startswith("path:") else ""
        return cls(owner.id, text, check, "" if owner.scope == "user" else owner.project, within)

    @property
    def key(self) -> str:
        """What results are stored under. They outlast the logs, an acceptance, a new action and new exceptions."""
        return digest(repr(replace(self.check, action="count", exceptions=())), self.project, self.within, length=10)

    def as_data(self) -> dict[str, Any]:
        """As `Matcher` takes it."""
        fields = {name: list(value) if name in LISTS else value for name, value in asdict(self.check).items()}
        place = {"project": self.project.replace("\\", "/"), "within": self.within}
        return fields | place | {"key": self.key, "rule": self.owner, "text": self.text}


def of_rules(store: Store) -> list[ScopedCheck]:
    """The checks that the reviewer has approved, applied or not."""
    return [ScopedCheck.of(rule, rule.check) for rule in store.rules.all() if rule.check and rule.status != "retired"]


def is_outdated(store: Store, proposal: Proposal) -> bool:
    """Whether a proposal about a rule's check has nothing left to change. An undo may make it current again."""
    action = ACTIONS[proposal.action]
    if not (action.only_checks and proposal.subjects):
        return False
    rule = store.rules.get(proposal.subjects[0].rule or proposal.subjects[0].id)
    if rule and rule.status == "retired":
        return True
    has_check = bool(rule and rule.check)
    return (has_check or proposal.check is None) if action.takes_check else not has_check


def suggested(store: Store) -> list[ScopedCheck]:
    """The checks that come with pending proposals."""
    offers = [(each, each.check) for each in store.proposals.all() if each.check and not is_outdated(store, each)]
    latest = history_of(store).latest() if offers else {}
    return [ScopedCheck.of(each, check) for each, check in offers if state_of(each, latest.get(each.id)) == "pending"]


def are_followed(store: Store) -> bool:
    """Whether scans read all tool calls. A lesson's own suggestion is no reason to, as nobody has asked for a check."""
    offers = store.proposals.many(each.owner for each in suggested(store))
    return bool(of_rules(store)) or any(each.distiller != REPLAY for each in offers)


def in_force(store: Store) -> list[dict[str, Any]]:
    """The checks that a hook acts on: those that this user approved and then applied."""
    rules = (rule for rule in store.rules.all() if rule.status != "retired")
    return [ScopedCheck.of(rule, rule.check_in_force).as_data() for rule in rules if rule.check_in_force]


def with_check(rule: Rule, check: Check | None) -> Rule:
    """The rule with this check. A hand-written line gets its date too, without which there is no before and after."""
    if check and not rule.committed and rule.placements and is_by_hand(rule):
        rule = replace(rule, committed=_first_committed(Path(rule.placements[0].file), rule.versions[0].text))
    return replace(rule, check=check)


def is_by_hand(rule: Rule) -> bool:
    return any(not version.time for version in rule.versions)


def _first_committed(file: Path, text: str) -> str:
    """When git first had the start of this text in this file; "" if it cannot tell."""
    import subprocess  # seldom needed

    search = ["--no-textconv", "--no-show-signature", "--follow", "-s", "--format=%aI", f"-S{text[:50]}"]
    with suppress(OSError, ValueError, IndexError, subprocess.SubprocessError):
        file = file.resolve()
        command = ["git", "-C", str(file.parent), "log", *search, "--", file.name]
        done = subprocess.run(command, capture_output=True, text=True, timeout=10, stdin=subprocess.DEVNULL, check=True)
        return clock.stamp(clock.parse(done.stdout.split()[-1]))
    return ""


def changes_in_force(before: Rule | None, after: Rule) -> list[str]:
    """A sentence, if `apply` changes what is in force for this rule."""
    if after.check_in_force == (before.check_in_force if before else None):
        return []
    if after.check_in_force is None:
        return [f'No longer checked: "{after.text}"']
    return [f'{describe(after.check_in_force)}, for "{after.text}"']


def applied(rule: Rule) -> Rule:
    """The rule as `apply` leaves it. A check waits for as long as its rule cannot be written."""
    if rule.status == "approved" and rule.check:
        return rule
    return replace(rule, check_in_force=None if rule.status == "retired" else rule.check)


def waits(rule: Rule) -> bool:
    """Whether a change to the rule's check waits for `apply`."""
    return rule.check_in_force != (None if rule.status == "retired" else rule.check)
