"""The commands `check` and `replay`, which test rules against what agents did."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.labels import count
from saidonce.core.model import Check, CheckAction, MemoryLine, Proposal

from ..text import visible
from .options import working_project
from .output import Json, Yes, confirm, opened, print_json, say

if TYPE_CHECKING:
    from saidonce.core.checks.results import Tally
    from saidonce.core.review import Review

commands = typer.Typer()

_HITS_SHOWN = 10


def _many(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{help} Repeat it for several.")


@commands.command()
def check(
    name: Annotated[str, typer.Argument(metavar="RULE", help="A rule's or a proposal's id, or FILE:LINE.")] = "",
    run: Annotated[list[str] | None, _many("--run", "PATTERN", "A command that sets it off.")] = None,
    edit: Annotated[list[str] | None, _many("--edit", "GLOB", "A file whose edit sets it off.")] = None,
    exceptions: Annotated[list[str] | None, _many("--except", "PATTERN", "A command or a glob to allow.")] = None,
    branch: Annotated[list[str] | None, _many("--branch", "NAME", "Only on this branch.")] = None,
    matches: Annotated[str, typer.Option(metavar="REGEX", help="Only if the message or added text holds this.")] = "",
    lacks: Annotated[str, typer.Option(metavar="REGEX", help="Only if the message or added text lacks this.")] = "",
    needs: Annotated[list[str] | None, _many("--needs", "PATTERN", "Only if this has not run first.")] = None,
    after: Annotated[list[str] | None, _many("--after", "GLOB", "Edits after which `--needs` is due.")] = None,
    action: Annotated[CheckAction | None, typer.Option(help="What a connected agent's hook does.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the check off.")] = False,
    suggest: Annotated[bool, typer.Option("--suggest", help="Ask the model. With no RULE, about every rule.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give a rule a check, and show its past hits. Without `--run` or `--edit`, add to the check that it has."""
    from saidonce.core.connect.connecting import statuses
    from saidonce.core.ingest import ScanRequest
    from saidonce.core.ingest.replay import replay
    from saidonce.core.review import checking

    lists = {"run": run, "edit": edit, "exceptions": exceptions, "branch": branch, "needs": needs, "after": after}
    texts = {name: value for name, value in {"matches": matches, "lacks": lacks, "action": action}.items() if value}
    if (remove or suggest) and (any(lists.values()) or texts or remove == suggest):
        raise InputError("`--remove` and `--suggest` take no other flags about the check. Use them alone.")
    with opened() as review:
        if suggest and review.config.distiller == "offline":
            raise InputError(
                "A suggestion needs a model. Choose one with `m` in the app, or `distiller` in the config."
            )
        if not name and suggest:
            _suggest_for_all(review, yes, as_json)
            return
        owner = _owner(review, name)
        wanted = _changed(checking.check_of(review, owner), lists, texts)
        if suggest and (wanted := _suggested(review, owner, yes)) is None:
            print_json(None) if as_json else say("No check was suggested or kept, so nothing changed.")
            return
        changed = checking.set_check(review, owner, None if remove else wanted)
        if wanted and not remove:
            replay(review, ScanRequest())
        tally = checking.tally(review, owner)
    if as_json:
        print_json(tally and _document(tally))
    elif tally:
        _print_tally(tally, _HITS_SHOWN)
        if tally.waiting or isinstance(owner, Proposal):
            then = "Accepting the proposal approves it." if isinstance(owner, Proposal) else _PUT_IN_FORCE
            say(f"\n{then}")
            if tally.check.action != "count" and not any(each.hook for each in statuses(review.config.places)):
                say("No agent is connected, so it can only count. `saidonce connect AGENT` lets it act.", bold=True)
    else:
        say(_TAKEN_OFF if changed else "It has no check. Give it one with `--run` or `--edit`, or use `--suggest`.")


_PUT_IN_FORCE = "Approved. `saidonce apply` puts it in force. `--except` lets a false hit through."
_TAKEN_OFF = "The check is off. If it was in force, `saidonce apply` ends that."


@commands.command("replay")
def replay_command(
    paths: Annotated[list[Path] | None, typer.Argument(help="Logs or folders, of any age.", readable=False)] = None,
    since: Annotated[str, typer.Option(help="A date, a span such as 7d, or `all`.")] = "",
    as_json: Json = False,
) -> None:
    """Run all checks over past tool calls, and look for commands that keep failing. No model is used."""
    from saidonce.core.ingest import ScanRequest
    from saidonce.core.ingest.replay import replay

    if any(str(path) == "-" for path in paths or ()):
        raise InputError("Replay cannot read standard input. Save the log as a file.")
    with opened() as review:
        report = replay(review, ScanRequest(paths=tuple(paths or ()), since=since))
    if as_json:
        print_json([_document(tally) for tally in report.tallies])
        return
    say(f"Replayed {count(report.calls, 'tool call')} in {count(report.sessions, 'session')}.")
    for tally in report.tallies:
        say()
        _print_tally(tally, 3)
    if not report.tallies:
        say("No rule has a check yet. `saidonce check RULE` gives it one.")
    if report.proposals:
        say(f"\n{count(len(report.proposals), 'new proposal')}. `saidonce list` shows the queue.")


def _owner(review: "Review", name: str) -> MemoryLine | Proposal:
    from saidonce.core.provenance.trace import line_named

    if not name:
        raise InputError("Name a rule, by its id or as FILE:LINE. `saidonce rules --all` lists them.")
    try:
        return line_named(review, name, [working_project()])
    except NotFoundError:
        pending = [entry.proposal for entry in review.queue() if entry.proposal.id.startswith(name)]
        if len(pending) != 1:
            raise
        return pending[0]


def _changed(old: Check | None, lists: dict[str, list[str] | None], texts: dict[str, Any]) -> Check | None:
    """A new trigger starts a new check. Other flags add to the old one."""
    if not any(lists.values()) and not texts:
        return old
    base = Check() if lists["run"] or lists["edit"] or old is None else old
    longer: dict[str, Any] = {name: (*getattr(base, name), *(more or ())) for name, more in lists.items()}
    return replace(base, **texts, **longer)


def _suggested(review: "Review", owner: MemoryLine | Proposal, yes: bool) -> Check | None:
    from saidonce.core.check_language import describe
    from saidonce.core.review.checking import suggest_check

    found = suggest_check(review, owner, review.open_client())
    return found if found and confirm(f"{visible(describe(found))}. Keep this check?", yes) else None


def _suggest_for_all(review: "Review", yes: bool, as_json: bool) -> None:
    from saidonce.core.ingest import ScanRequest
    from saidonce.core.ingest.replay import replay
    from saidonce.core.review.checking import suggest_checks, unchecked_lines

    lines, queued = unchecked_lines(review, [working_project()]), 0
    if lines and confirm(f"Send {count(len(lines), 'line')} of memory to the model?", yes):
        queued = suggest_checks(review, lines, review.open_client())
    if queued:
        replay(review, ScanRequest())
    print_json({"queued": queued}) if as_json else say(f"Queued {count(queued, 'suggested check')} for review.")


def _document(tally: "Tally") -> dict[str, Any]:
    fields = ("session", "time", "call", "project", "reason", "stopped")
    hits = [{name: getattr(hit, name) for name in fields} for hit in tally.hits]
    return {name: getattr(tally, name) for name in ("rule", "text", "check", "since", "before", "after")} | {
        "hits": hits
    }


def _print_tally(tally: "Tally", most: int) -> None:
    say(f"{tally.rule}  {visible(tally.text, one_line=True)}", bold=True)
    print_check(tally, most)


def print_check(tally: "Tally", most: int = 3) -> None:
    """A check, how the rule has fared under it, and its latest hits."""
    from saidonce.core.check_language import describe
    from saidonce.core.provenance.trace import day_of

    say(f"  {describe(tally.check)}.", colour="cyan")
    say(f"  {tally.label.capitalize()}.")
    for hit in tally.hits[-most:]:
        where: Sequence[str] = (day_of(hit.time), PurePath(hit.project).name, hit.session[:8])
        remark = hit.remark and f"  ({hit.remark})"
        say(f"    {' '.join(filter(None, where))}  {visible(' '.join(hit.call.split())[:120] + remark, one_line=True)}")
    if len(tally.hits) > most:
        say(f"    and {count(len(tally.hits) - most, 'earlier hit')}; `saidonce replay --json` has them all.")
