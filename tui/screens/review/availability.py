"""Why an action cannot be taken on the open proposal."""

from typing import TYPE_CHECKING

from ..flows import editor, model
from ..shell import Shell
from .drawing import CHOICES, LABELS, choices_of

if TYPE_CHECKING:
    from saidonce.core.review import Entry

CHOOSING = {f"choose_{name}": choice for choice, name in CHOICES.items()}
ON_A_PROPOSAL = frozenset(
    {*CHOOSING, "accept", "write_own", "skip", "reject", "rewrite", "open_editor", "reword", "scope", "conversation"}
)


def why_not_on(shell: Shell, entry: "Entry | None", action: str) -> str:
    if entry is None:
        return "No proposal is open."
    proposal, rewrite = entry.proposal, shell.keymap.press(rewrite="rewrite it here")
    if action in CHOOSING and CHOOSING[action] not in choices_of(proposal):
        return f"This proposal has no such wording. {rewrite}"
    if action == "conversation" and not proposal.evidence:
        return "This proposal does not come from a conversation."
    if action in ("scope", "reword") and proposal.action in LABELS:
        return "This proposal adds no rule to place or to word."
    if action == "reword":
        return model.why_no_wording(shell, proposal)
    if action == "open_editor" and not editor.editor_command():
        return f"Set $VISUAL or $EDITOR to use your editor. {rewrite}"
    return ""
