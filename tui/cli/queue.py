"""The commands that show proposals and decide on them."""

from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saidonce.core.errors import InputError
from saidonce.core.labels import SIGNALS, count, reach, said_often
from saidonce.core.model import Choice, Critique

from ..text import visible
from .checks import print_check
from .options import AgentFlag, FileFlag, KindFlag, ScopeFlag, SectionFlag, placed
from .output import Json, Yes, confirm, opened, print_edits, print_json, print_plan, say

if TYPE_CHECKING:
    from saidonce.core.review import Entry, Review

commands = typer.Typer()

ProposalId = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, or its start.")]
ChoiceFlag = Annotated[
    Choice | None, typer.Option("--choice", case_sensitive=False, help="The narrow, broad or meta wording.")
]


@commands.command("list")
def list_proposals(
    matching: Annotated[str, typer.Option("--filter", help="Only those that hold these words.")] = "",
    as_json: Json = False,
) -> None:
    """List the pending proposals, best first."""
    from saidonce.core.proposals.previews import is_preview

    with opened() as review:
        queue = [entry for entry in review.queue() if entry.matches(matching)]
    if as_json:
        print_json([document_of(entry) for entry in queue])
        return
    for entry in queue:
        proposal = entry.proposal
        mark = "!" if entry.flag else "*" if entry.ready else "?" if proposal.needs_edit else " "
        place = "user" if proposal.scope == "user" else PurePath(proposal.project).name
        place += ", preview" if is_preview(proposal) else ""
        wording = visible(proposal.wordings[proposal.suggested], one_line=True)
        sort: str = proposal.action if proposal.relation == "new" else proposal.relation
        if proposal.name and proposal.kind == "skill":  # its steps are for `show`
            sort, wording = "skill", visible(f"{proposal.name}: {proposal.wordings.b.splitlines()[0]}", one_line=True)
        say(f"{proposal.id} {mark} x{proposal.occurrences:<3} {sort:<9} {wording}  ({place})")
    if queue:
        marks = "* is ready, ? needs an edit, ! would weaken a safeguard"
        say(f"\n{count(len(queue), 'proposal')}; {marks}. Next: saidonce show ID")
    else:
        say("No proposal matches that filter." if matching else "No proposal waits. `saidonce scan` looks for more.")


@commands.command()
def show(proposal_id: ProposalId, choice: ChoiceFlag = None, as_json: Json = False) -> None:
    """Show a proposal's evidence, wordings and diff."""
    from saidonce.core.audit.agent_writes import edit_of
    from saidonce.core.proposals.previews import is_preview
    from saidonce.core.review import checking

    with opened() as review:
        entry = review.entry(proposal_id)
        if as_json:
            print_json(document_of(entry))
            return
        proposal = entry.proposal
        said = [said_often(proposal.occurrences, proposal.sessions), SIGNALS[proposal.signal]] * bool(proposal.evidence)
        labels = [proposal.id, entry.state, *said, reach(proposal.scope, proposal.project)]
        say(" | ".join(filter(None, [*labels, "ready" * entry.ready, "preview" * is_preview(proposal)])), bold=True)
        figures = f"{proposal.action}, {proposal.signal}, {proposal.relation}, confidence {proposal.confidence:.1f}"
        say(f"Figures: {figures}. Rank: {'; '.join(entry.reasons)}.\n")
        for critique in proposal.evidence:
            _print_critique(critique)
        draft = review.draft(proposal, choice)
        wordings = proposal.wordings
        for key, name, text in (("a", "narrow", wordings.a), ("b", "broad", wordings.b), ("c", "meta", wordings.c)):
            if (
                key == "a" or text not in (wordings.a, wordings.b)[: "abc".index(key)]
            ):  # one that repeats is not offered
                label = "rule" if wordings.a == wordings.b == wordings.c else name
                say(f"{'>' if text == draft.text else ' '} {key.upper()} {label:<7} {visible(text, one_line=True)}")
        if proposal.needs_edit:
            say("  It needs an edit: these are your words as you said them.", colour="yellow")
        say(f"  D my own   saidonce accept {proposal.id} --text '...'")
        say(f"  E skip     saidonce skip {proposal.id}\n")
        acts_on = [("Acts on", line.text) for line in proposal.subjects]
        for label, text in (*acts_on, ("Why", proposal.why), ("How to apply", proposal.how)):
            if text:
                say(f"{label}: {visible(text, one_line=True)}")
        if tally := checking.tally(review, proposal):
            say(f"Suggested check (`saidonce check {proposal.id}` changes it):")
            print_check(tally)
        say()
        if proposal.change and draft.choice == "a":  # keeping it changes nothing, so show what the agent did
            print_edits([edit_of(proposal.change)], review.config.places)
        else:
            print_plan(review.preview(proposal, draft), review.config.places)


@commands.command()
def accept(
    proposal_id: Annotated[str, typer.Argument(metavar="[ID]", help="A proposal's id, or its start.")] = "",
    choice: ChoiceFlag = None,
    text: Annotated[str | None, typer.Option(help="A wording of your own.")] = None,
    scope: ScopeFlag = None,
    kind: KindFlag = None,
    file: FileFlag = None,
    section: SectionFlag = None,
    agents: AgentFlag = None,
    as_new: Annotated[bool, typer.Option("--as-new", help="Add it, and leave the line that it would replace.")] = False,
    ready: Annotated[bool, typer.Option("--ready", help="Accept every ready proposal, after asking.")] = False,
    yes: Yes = False,
) -> None:
    """Approve a proposal. Nothing is written until `apply`."""
    from saidonce.core.proposals.actions import replaced_lines
    from saidonce.core.review import curation

    if bool(proposal_id) == ready:
        raise InputError("Give either a proposal's id or --ready. `saidonce list` shows the ids.")
    if ready and any((choice, text, scope, kind, file, section, agents, as_new)):
        raise InputError("--ready takes each proposal as it is offered. To change one, accept it by its id.")
    with opened() as review:
        if ready:
            _accept_ready(review, yes)
            return
        proposal = offered = review.entry(proposal_id).proposal
        if as_new := as_new and bool(proposal.subjects or proposal.change):
            proposal = curation.as_new(offered)
        draft = review.draft(proposal, choice)
        if text is not None:
            draft = replace(draft, text=text, choice=choice)
        waiting = review.unwritten()
        decision = review.accept(
            offered, placed(review.config, draft, scope, kind, file, section, agents), as_new=as_new
        )
        rule = next((change.after for change in decision.changes if change.after), None)
        say(f"Accepted: {visible(draft.text, one_line=True)}")
        if rule and proposal.needs_edit and text is None:
            say(f"These words may not stand alone. To reword them: saidonce edit {rule.id} --text '...'")
        for line in replaced_lines(proposal):
            if line.text != draft.text:
                say(f"In place of: {visible(line.text, one_line=True)}")
        if rule and rule.status != "applied":
            say(f"It is rule {rule.id}. `saidonce apply` writes it.")
        else:
            say("`saidonce apply` writes it." if review.unwritten() > waiting else "No file needs to change.")


@commands.command()
def reject(proposal_id: ProposalId, reason: Annotated[str, typer.Option(help="What is wrong with it.")] = "") -> None:
    """Turn a proposal down: the pattern is real, but the rule is wrong."""
    with opened() as review:
        review.reject(review.entry(proposal_id).proposal, reason)
    say("Rejected. It stays away until its evidence doubles.")


@commands.command()
def skip(proposal_id: ProposalId) -> None:
    """Turn a proposal down: it is not a useful pattern."""
    with opened() as review:
        review.skip(review.entry(proposal_id).proposal)
    say("Skipped. It stays away until its evidence doubles.")


def _accept_ready(review: "Review", yes: bool) -> None:
    proposals = [entry.proposal for entry in review.queue() if entry.ready]
    if not proposals:
        say("No proposal is ready.")
        return
    for proposal in proposals:
        say(f"{proposal.id}  {visible(proposal.wordings[proposal.suggested], one_line=True)}")
    if confirm(f"Accept {count(len(proposals), 'proposal')}?", yes):
        review.accept_ready(proposals)
        say(f"Accepted {len(proposals)}. `saidonce apply` writes them.")


def _print_critique(critique: Critique) -> None:
    from saidonce.core.review.curation import short_name

    place = [short_name(critique), PurePath(critique.project).name, critique.time[:10], critique.agent]
    say(" | ".join(filter(None, place)), colour="cyan")
    if judged := critique.evaluation:
        say(f"  task   {visible(judged.task[:300], one_line=True) or 'not given'}")
        say(f"  judged {visible(judged.label, one_line=True) or 'with no score'}")
        if judged.link:
            say(f"  link   {visible(judged.link, one_line=True)}")
    if critique.before:
        say(f"  agent  {visible(critique.before[-200:], one_line=True)}")
    speaker = {"human": "you", "replay": "ran"}.get(critique.origin, "said")
    say(f"  {speaker:<6} {visible(critique.quote, one_line=True)}\n")


def document_of(entry: "Entry") -> dict[str, Any]:
    proposal = entry.proposal
    plain = ("id", "kind", "scope", "signal", "relation", "occurrences", "confidence", "wordings", "name")
    more = ("action", "origin", "distiller", "project", "section", "suggested", "why", "how", "check", "needs_edit")
    quoted = ("session", "record", "time", "quote", "agent", "project", "signal", "strength", "evaluation")
    return {
        **{name: getattr(proposal, name) for name in plain + more},
        **{name: getattr(entry, name) for name in ("ready", "state", "flag", "rank", "reasons")},
        "subjects": [{"id": at.id, "text": at.text, "file": at.file, "line": at.line} for at in proposal.subjects],
        "evidence": [{name: getattr(critique, name) for name in quoted} for critique in proposal.evidence],
    }
