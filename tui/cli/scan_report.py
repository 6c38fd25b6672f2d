"""What `scan`, `watch` and `forget` print."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from saidonce.core import clock
from saidonce.core.config import Config
from saidonce.core.ingest import ScanReport
from saidonce.core.labels import count
from saidonce.core.model import Turn
from saidonce.core.review import Review

from .output import print_json, say, warn

if TYPE_CHECKING:
    from saidonce.core.llm import Offer

_PROBLEMS_SHOWN = 20
_OFFLINE = (
    "This was the offline distiller: nothing left this machine. A model would also catch lessons that no pattern "
    "shows, and word them better; `saidonce scan --estimate` says what that would cost."
)


@contextmanager
def progress_line() -> Iterator[Callable[[str, int, int], None]]:
    """One line on a terminal's stderr, which is wiped at the end."""
    live = sys.stderr.isatty()

    def show(stage: str, done: int, total: int) -> None:
        if live:
            share = f" {done / total:.0%}" if total else ""
            print(f"\r{stage.capitalize()}{share}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def print_report(review: Review, report: ScanReport, *, as_json: bool) -> None:
    _print_problems(report.problems)
    pending = len(review.queue())
    if as_json:
        print_json(asdict(report) | {"pending": pending})
        return
    _print_search(review.config, report)
    say(_funnel(report), bold=True)
    if report.unread:
        then = "The next scan goes on from there." if report.failure else "The model slipped on them; another may not."
        say(f"Still unread: {count(report.unread, 'turn')}. {then}")
    if report.tokens:
        say(f"Spent {_price(report.tokens, report.cost)}.")
    if report.older:
        say("There are older logs. To read them too, pass `--since all`.")
    if pending:
        say(f"{count(pending, 'proposal')} to review: run `saidonce`, or `saidonce list`.")
    elif report.distilled and not (report.grown or report.relapses):
        say("Nothing to review yet. A correction becomes a proposal once it has been given twice.")
    elif not (report.logs or report.comments):
        say("If your logs are elsewhere, pass their folder, or add it to `folders` in the config.")
    if report.distiller == "offline" and report.logs:
        say(_OFFLINE)


def print_rehearsal(
    config: Config, report: ScanReport, turns: Sequence[Turn], *, show_sent: bool, as_json: bool
) -> None:
    from saidonce.core.distill.model import estimate, what_is_sent
    from saidonce.core.llm import Offer, available_routes

    _print_problems(report.problems)
    bill = estimate(turns, config)
    if as_json:
        print_json(asdict(bill) | ({"sent": what_is_sent(turns, config)} if show_sent else {}))
        return
    if show_sent and turns:
        say(what_is_sent(turns, config))
    if not turns:
        say(f"Looked for {report.looked_for}, and found none that a model has yet to read. Nothing was sent.")
        return
    say(
        f"A model would read {count(bill.turns, 'turn')} in about {count(bill.requests, 'request')}, "
        f"for about {_price(bill.tokens, bill.cost)}. Nothing was sent.",
        bold=True,
    )
    for caveat in Offer(config.distiller, "", config.model.command).caveats if config.model.command else ():
        say(caveat)
    if not show_sent:
        say("To see what would be sent, pass `--show-sent`.")
    if config.distiller == "offline":
        say("\n".join(describe_routes(available_routes(config))))


def describe_routes(offers: Sequence["Offer"]) -> list[str]:
    """How to use each route to a model."""
    lines = []
    for offer in offers:
        command = f" --command {shlex.quote(offer.command)}" if offer.command else ""
        lines.append(f"To send turns to {offer.label}, pass `--distiller {offer.distiller}{command}`.")
    return lines or [
        "No route to a model was found. Set ANTHROPIC_API_KEY, or install `claude`, `codex`, `gemini` or `opencode`."
    ]


def print_event(review: Review, event: object) -> None:
    """One line for each thing that a watcher does."""
    from saidonce.core.watch import Notice, WatchState

    now = f"{clock.parse(clock.now()).astimezone():%H:%M:%S}"
    if isinstance(event, Notice):
        warn(f"{now} {event.message}")
    elif isinstance(event, WatchState) and event.mode in ("watching", "polling"):
        reason = f", because {event.reason}" if event.reason else ""
        say(f"{now} {event.mode.capitalize()} {count(event.roots, 'place')}{reason}. Ctrl-C stops.")
    elif isinstance(event, ScanReport):
        _print_problems(event.problems)
        if event.places:
            _print_search(review.config, event)
        say(f"{now} {_funnel(event)}")
        for proposal in review.proposals((*event.proposals, *event.grown)[:10]):
            say(f"  {proposal.id} x{proposal.occurrences} {proposal.wordings[proposal.suggested]}")
    sys.stdout.flush()


def print_sessions(review: Review, *, as_json: bool) -> None:
    known = sorted(review.sessions(), key=lambda session: (session.project, session.last))
    if as_json:
        print_json([{key: getattr(each, key) for key in ("id", "agent", "project", "last", "turns")} for each in known])
        return
    project = None
    for session in known:
        if session.project != project:
            project = session.project
            say(review.config.places.shorten(project) if project else "No project", bold=True)
        say(f"  {session.id}  {session.last[:10]}  {session.agent}, {count(session.turns, 'turn')}")
    if not known:
        say("No session is stored.")


def _print_search(config: Config, report: ScanReport) -> None:
    say(f"Looked for {report.looked_for} in:")
    for place in report.places:
        name = "standard input" if place.path == "-" else config.places.shorten(place.path)
        if place.logs or not report.logs:
            say(f"  {name}: {count(place.logs, 'file') if place.exists else 'not there'}")
    if report.comments:
        say(f"  pull requests: {count(report.comments, 'new review comment')}")


def _funnel(report: ScanReport) -> str:
    if not report.changed:
        return "Nothing was distilled." if report.failure else "Nothing new."
    steps = [count(report.turns, "new turn")]
    if report.distilled != report.turns:
        steps.append(f"{report.distilled:,} distilled")
    steps += [count(report.critiques, "critique"), count(len(report.proposals), "new proposal")]
    beside = [
        f"{count(len(report.grown), 'proposal')} with more evidence" if report.grown else "",
        count(report.relapses, "relapse") if report.relapses else "",
        f"{count(report.repeats, 'turn')} known already" if report.repeats else "",
    ]
    return "; ".join(filter(None, [" -> ".join(steps), *beside])) + "."


def _price(tokens: int, cost: float | None) -> str:
    if cost is None:
        return count(tokens, "token")
    return count(tokens, "token") + (f" (${cost:.2f})" if cost >= 0.005 else " (under $0.01)")


def _print_problems(problems: Sequence[str]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        warn(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        warn(f"And {len(problems) - _PROBLEMS_SHOWN:,} more; `saidonce doctor` lists what was skipped.")
