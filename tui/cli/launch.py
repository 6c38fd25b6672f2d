"""The commands that open the app, on the user's history or on the samples."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from saidonce.core.errors import InputError
from saidonce.core.labels import count

from ..signals import ENDING, answering
from .output import say, warn
from .scan import Command, Distiller, MaxCost, MaxTokens, Model, Paths, Project, Since, Source, configure, requested

if TYPE_CHECKING:
    from saidonce.core.config import Config
    from saidonce.core.ingest import ScanRequest

    from ..app import SaidonceApp

OWN_OPTIONS = ("--help", "--version", "--install-completion", "--show-completion")
PATIENCE = 4
"""Seconds that an action gets to end after the app has. A write that is cut short is rolled back at the next start."""
PAST = {"accept": "accepted", "reject": "rejected", "skip": "skipped"}


class ReviewByDefault(TyperGroup):
    """Arguments that name no command are those of `review`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        first = args[0] if args else "-"
        if ctx.resilient_parsing or first in self.commands or first in OWN_OPTIONS:
            return super().parse_args(ctx, args)
        if not first.startswith("-") and not os.path.lexists(first):
            guess = get_close_matches(first, self.commands, 1)
            cure = f"Did you mean `{guess[0]}`?" if guess else "`saidonce --help` lists the commands."
            raise InputError(f"`{first}` is neither a command nor a path. {cure}")
        return super().parse_args(ctx, ["review", *args])


commands = typer.Typer(cls=ReviewByDefault, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"saidonce {version('saidonce')}")
        raise typer.Exit


@commands.callback()
def saidonce(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Correct your coding agent once.

    With no command, opens the app on your own history. It then takes the paths and flags of `scan`, as in
    `saidonce --since all`.
    """


@commands.command()
def review(
    paths: Paths = None,
    since: Since = "",
    project: Project = "",
    source: Source = "",
    distiller: Distiller = None,
    command: Command = "",
    model: Model = "",
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Open the app on your own history, and watch it. This is the default command."""
    config = configure(distiller, command, model, max_cost, max_tokens)
    for path in paths or ():
        if not path.exists():
            raise InputError(f"{path} does not exist. Give a log, a critique file or a folder.")
    _require_terminal()
    _run(_new_app(config, partial(requested, paths, since, project, source), offer=distiller is None))


@commands.command()
def demo() -> None:
    """Open the app on a throwaway copy of the samples. It touches nothing of yours."""
    _require_terminal()
    import tempfile

    from saidonce.core import demo as samples

    with tempfile.TemporaryDirectory(prefix="saidonce-demo-", ignore_cleanup_errors=True) as folder:
        config = samples.prepare(Path(folder))
        stop = threading.Event()
        app = _new_app(config, partial(requested, None), demo=True)
        app.after_first_scan = threading.Thread(target=samples.replay, args=(config, stop), daemon=True).start
        try:
            _run(app)
        finally:
            stop.set()
    say("The demo's files are gone. Run `saidonce` to review your own history.")


def _require_terminal() -> None:
    streams = sys.stdin, sys.stdout, sys.stderr  # Textual draws on the last
    if not all(stream and stream.isatty() for stream in streams) or os.environ.get("TERM") == "dumb":
        raise InputError(
            "The app needs a terminal. Without one, use `saidonce scan`, then `list`, `accept` and `apply`; "
            "`saidonce --help` lists them all."
        )
    if not sys.stderr.encoding.lower().startswith("utf"):
        raise InputError(f"The app draws in UTF-8, and this locale is {sys.stderr.encoding}. Try LC_ALL=C.UTF-8.")
    if sys.platform != "win32" and not all(os.get_terminal_size(sys.stdout.fileno())):
        import termios

        # A new pseudo-terminal has no size. Textual and Rich guess different ones, and take turns for ever.
        termios.tcsetwinsize(sys.stdout, (24, 80))


def _new_app(config: "Config", request: Callable[[], "ScanRequest"], **modes: bool) -> "SaidonceApp":
    """The process is the app's from here on, and is tuned to answer keys."""
    gc.disable()  # imports and the store make many objects and little garbage
    sys.setswitchinterval(0.001)  # a thread that reads the store soon gives way to the one that paints
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a frame waits for the next tick; an idle screen has none
    from ..app import SaidonceApp
    from ..shell import paste

    paste.install()

    def resume_collecting() -> None:
        gc.freeze()  # or a full collection would walk the whole store in the middle of a key press
        gc.enable()

    app = SaidonceApp(config, request, **modes)
    app.after_opening = resume_collecting
    return app


def _run(app: "SaidonceApp") -> None:
    try:
        with answering(ENDING, app.end_soon):
            app.run()
    finally:
        finished = app.threads.finish(PATIENCE)
        app.stop_watcher()
    if app.status.failure:
        raise InputError(app.status.failure)
    if app.return_code:
        raise typer.Exit(app.return_code)
    for warning in app.status.repairs:
        warn(warning)
    if not finished:
        warn("The last action had not ended, so it may not have been done. Nothing else is lost.")
    elif app.status.opened:
        say(_summary(app))
        if not app.demo and (unwritten := app.review.unwritten()):
            say(f"Not written yet: {count(unwritten, 'approved change')}. `saidonce apply` shows the diff and writes.")


def _summary(app: "SaidonceApp") -> str:
    """What was decided while the app was open, and still holds."""
    recent = {decision.id for decision in app.review.decisions()[app.earlier_decisions :]}
    decisions = [decision for decision in app.review.history().standing if decision.id in recent]
    tally = {word: sum(len(each.verdicts) for each in decisions if each.verb == verb) for verb, word in PAST.items()}
    writes = [each for each in decisions if each.verb == "apply"]
    rules = {change.after.id for each in writes for change in each.changes if change.after}
    written = len(rules) + sum(len(each.reverts) for each in writes)
    done = [f"{number:,} {word}" for word, number in (tally | {"written": written}).items() if number]
    waiting = len(app.review.queue())
    left = f"{count(waiting, 'proposal')} {'waits' if waiting == 1 else 'wait'}." if waiting else "No proposal waits."
    return f"{', '.join(done)}. {left}" if done else left
