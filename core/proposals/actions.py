"""Verdicts on what an agent wrote for itself: wording A keeps it, B and C revert it, any other text replaces it."""

from ..model import Choice, FileChange, Proposal
from ..store import Store
from .history import History


def wanted_change(proposal: Proposal, choice: Choice | None, text: str) -> FileChange | None:
    """What must happen to the file as the agent left it; None if it is kept."""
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
    """By proposal. A verdict lapses when the agent changes the file again, because that is proposed afresh."""
    verdicts = {
        verdict.proposal: verdict
        for decision, verdict in history.latest().values()
        if decision.verb == "accept" and verdict.action == "revert"
    }
    for decision in history.standing:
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
