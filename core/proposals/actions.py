"""One record for each action that a proposal can take. Screens and commands read it, and test no action's name.

To add a kind of proposal, add its name to `model.Action` and a record here. If its flags cannot say what accepting it
does to rules, add that to `review/amendments.py:accepted`.
"""

from dataclasses import dataclass

from ..model import Action, Choice, FileChange, MemoryLine, Proposal
from ..store import Store
from .history import History


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionSpec:
    """How one action is shown, and what accepting it does."""

    noun: str
    """What the statistics call it."""
    label: str = ""
    """The word that sets it apart in the queue."""
    mark: str = "~"
    effect: str = "This would replace a line of memory."
    """Said above its `subjects`, if it has any."""
    choices: tuple[str, str, str] = ("narrow", "broad", "meta")
    """The labels of wordings A, B and C."""
    is_lesson: bool = False
    """It stands for what its quotes teach, so more quotes can join it."""
    writes_rule: bool = True
    """Its wordings are a rule's text, to be placed and reworded. Otherwise they describe what would be done."""
    changes_subjects: bool = True
    """Accepting changes the lines in `subjects`. Otherwise those are only shown."""
    retires: bool = False
    restores_file: bool = False
    """It acts on the file in `change`, and on no rule."""
    takes_check: bool = False
    """It may come with a suggested check."""
    only_checks: bool = False
    """Accepting changes its subject's check, and no text."""


ACTIONS: dict[Action, ActionSpec] = {
    "add": ActionSpec(noun="a new rule", is_lesson=True, changes_subjects=False, takes_check=True),
    "replace": ActionSpec(noun="a rewording", label="refines", is_lesson=True, takes_check=True),
    "merge": ActionSpec(noun="a merge", label="merge", effect="Several lines of memory would become one."),
    "retire": ActionSpec(
        noun="a removal",
        label="retire",
        effect="A line of memory would be removed.",
        choices=("retire", "retire", "retire"),
        writes_rule=False,
        retires=True,
    ),
    "check": ActionSpec(
        noun="a check",
        label="check",
        effect="This rule would get a check, which only counts.",
        choices=("check", "check", "check"),
        writes_rule=False,
        takes_check=True,
        only_checks=True,
    ),
    "enforce": ActionSpec(
        noun="a stricter check",
        label="enforce",
        effect="Agents keep breaking this rule.",
        choices=("remind", "block", "block"),
        writes_rule=False,
        only_checks=True,
    ),
    "revert": ActionSpec(
        noun="agent's write",
        label="agent wrote",
        mark="@",
        choices=("keep", "revert", "revert"),
        writes_rule=False,
        restores_file=True,
    ),
}


def replaced_lines(proposal: Proposal) -> tuple[MemoryLine, ...]:
    """The lines whose place the accepted wording takes."""
    action = ACTIONS[proposal.action]
    return proposal.subjects if action.writes_rule and action.changes_subjects else ()


def wanted_change(proposal: Proposal, choice: Choice | None, text: str) -> FileChange | None:
    """What a verdict on a `revert` does to the file that the agent wrote; None if it is kept.

    Wording A keeps it, B and C put back what was there before, and any other text replaces it.
    """
    if proposal.change is None:
        return None
    content = text if text.endswith("\n") else text + "\n"
    wanted: str | None = content
    if choice and text == proposal.wordings[choice]:
        wanted = proposal.change.after if choice == "a" else proposal.change.before
    if wanted == proposal.change.after:
        return None
    return FileChange(file=proposal.change.file, before=proposal.change.after, after=wanted)


def unwritten_reverts(store: Store, history: History) -> dict[str, FileChange]:
    """The accepted reverts that wait for `apply`, by proposal. One lapses when the agent changes the file again."""
    verdicts = {
        verdict.proposal: verdict
        for decision, verdict in history.latest().values()
        if decision.verb == "accept" and verdict.action == "revert"
    }
    for decision in history.active:
        for proposal_id in decision.reverts:
            verdicts.pop(proposal_id, None)
    if not verdicts:
        return {}
    noticed = sorted(store.proposals.where(action="revert"), key=lambda proposal: proposal.created)
    newest = {proposal.change.file: proposal for proposal in noticed if proposal.change}
    return {
        proposal.id: change
        for proposal in newest.values()
        if (verdict := verdicts.get(proposal.id)) and (change := wanted_change(proposal, verdict.choice, verdict.text))
    }
