"""Search the stored turns, and mend the evidence of proposals and rules."""

import sys
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated

import typer

from saidonce.core.errors import InputError
from saidonce.core.labels import count
from saidonce.core.model import Decision, Proposal

from ..text import visible
from .output import Json, opened, print_json, say, warn
from .queue import ProposalId, document_of

if TYPE_CHECKING:
    from saidonce.core.review import Review

commands = typer.Typer()

_NAMES = "Each is a `record` from the JSON of `list` or `search`, or the short name that `show` and `search` print."
Records = Annotated[list[str], typer.Argument(metavar="RECORD...", help=_NAMES)]
_KEYS = ("session", "record", "time", "project", "agent", "text", "id")


@commands.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="With none, the newest turns.")] = None,
    like: Annotated[str, typer.Option(metavar="RECORD", help="Find more like this quote or turn.")] = "",
    project: Annotated[str, typer.Option(metavar="TEXT", help="Only projects whose path holds this text.")] = "",
    agent: Annotated[
        str, typer.Option("--agent", "--source", metavar="AGENT", help="Only what this one was told.")
    ] = "",
    since: Annotated[str, typer.Option(metavar="DATE", help="Only from this date on, or a span such as 7d.")] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="Only up to this date.")] = "",
    limit: Annotated[int, typer.Option(min=1, help="How many to print.")] = 20,
    again: Annotated[bool, typer.Option("--read-again", help="First store expired turns again, from logs.")] = False,
    as_json: Json = False,
) -> None:
    """Find stored turns by their words or their meaning, best first."""
    from saidonce.core.review.curation import short_name
    from saidonce.core.review.search import LONGEST_QUERY, Filters

    query = " ".join(words or ())
    if query and like:
        raise InputError("Give either words to search for or --like, not both.")
    filters = Filters(project=project, agent=agent, since=since, until=until)
    with opened() as review:
        if again:
            from saidonce.core.ingest.read_again import read_again

            say(f"Stored {count(read_again(review), 'turn')} again.", stream=sys.stderr)
        query, known = review.quote_named(like) if like else (query, set())
        index = review.turn_search()
        found = index.find(query[:LONGEST_QUERY] if like else query, filters, limit=limit, leave_out=known)
    if missing := index.why_missing():
        warn(f"{missing} `saidonce search --read-again` brings back those whose logs remain.")
    if as_json:
        print_json([{key: getattr(turn, key) for key in _KEYS} for turn in found.turns])
        return
    for turn in found.turns:
        facts = (short_name(turn), turn.time[:10], PurePath(turn.project).name, turn.agent)
        say(" | ".join(filter(None, facts)), colour="cyan")
        text = turn.text if len(turn.text) <= 300 else f"… {found.passage(turn) or turn.text[:300]} …"
        say(f"  {visible(text, one_line=True)}\n")
    if found.turns:
        say(f"{len(found.turns):,} of {count(found.total, 'turn')} found. Next: saidonce propose RECORD...")
    else:
        say(f"No match in {count(found.searched, 'stored turn')}. `saidonce scan --since all` also reads older logs.")


@commands.command()
def propose(
    records: Records,
    into: Annotated[str, typer.Option(metavar="ID", help="Add them to this proposal instead.")] = "",
    as_json: Json = False,
) -> None:
    """Make one proposal of these turns."""
    with opened() as review:
        turns = review.turns_named(records)
        decision = review.add_quotes(review.entry(into).proposal, turns) if into else review.propose(turns)
        _report(review, decision, f"{'Added' if into else 'Proposed'} {count(len(turns), 'turn')}.", as_json)


@commands.command()
def drop(
    name: Annotated[str, typer.Argument(metavar="ID", help="The id of a proposal or a rule, its start, or FILE:LINE.")],
    records: Annotated[list[str] | None, typer.Argument(metavar="RECORD...", help=_NAMES)] = None,
    as_json: Json = False,
) -> None:
    """Take quotes out of a proposal, or false relapses off a rule. Later scans leave them out."""
    from saidonce.core.provenance.trace import line_named
    from saidonce.core.review.curation import short_name

    with opened() as review:
        subject = line_named(review, name) if ":" in name else review.proposal_or_line(name)
        if not records:
            quotes = subject.evidence if isinstance(subject, Proposal) else review.relapses_of(subject)
            for quote in quotes:
                say(f"{short_name(quote)}  {quote.time[:10]}  {visible(quote.quote, one_line=True)}", stream=sys.stderr)
            raise InputError("Name those to drop, by the first column." if quotes else f"{name} has nothing to drop.")
        decision = review.drop(subject, records)
        assert decision.curation
        dropped = len(decision.curation.corrections[0].quotes)
        done = f"Dropped {count(dropped, 'quote' if isinstance(subject, Proposal) else 'relapse')}."
        _report(review, decision, done, as_json)


@commands.command()
def split(proposal_id: ProposalId, records: Records, as_json: Json = False) -> None:
    """Move these quotes of a proposal to a new one."""
    with opened() as review:
        _report(review, review.split(review.entry(proposal_id).proposal, records), "Split in two.", as_json)


@commands.command()
def join(
    ids: Annotated[list[str], typer.Argument(metavar="ID ID...", help="The first keeps its id and its wordings.")],
    as_json: Json = False,
) -> None:
    """Make one proposal of several."""
    with opened() as review:
        _report(review, review.join([review.entry(each).proposal for each in ids]), "Joined.", as_json)


@commands.command()
def renew(proposal_id: ProposalId, as_json: Json = False) -> None:
    """Have the model word a proposal afresh, from the quotes that it has now."""
    with opened() as review:
        proposal = review.entry(proposal_id).proposal
        _report(review, review.renew(proposal, review.reworded(proposal)), "Worded afresh.", as_json)


def _report(review: "Review", decision: Decision, done: str, as_json: bool) -> None:
    """Say what was done, and list the changed proposals that wait, as `list` does."""
    from saidonce.core.review.curation import outcome

    entries = [entry for each in outcome(decision) if (entry := review.entry(each.id)).state == "pending"]
    if as_json:
        print_json([document_of(entry) for entry in entries])
        return
    say(f"{done} `saidonce undo` takes that back.")
    for proposal in (entry.proposal for entry in entries):
        say(
            f"{proposal.id}  x{proposal.occurrences:<3} {visible(proposal.wordings[proposal.suggested], one_line=True)}"
        )
