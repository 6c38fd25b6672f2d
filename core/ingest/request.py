"""What a scan is asked to look for, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .. import clock
from ..config import Config
from ..model import Turn
from ..sources import Selection

DEFAULT_SINCE = "30d"


@dataclass(frozen=True, slots=True)
class ScanRequest:
    """Which logs and turns a scan reads."""

    paths: tuple[Path, ...] = ()
    """Files and folders to read in place of the agents' own folders. `-` is standard input."""
    since: str = ""
    """A date, a span such as `7d`, or `all`. Empty means 30 days, or all if paths are given."""
    project: str = ""
    """Text that a project's path must contain."""
    source: str = ""
    """The one agent to read, or `critiques`."""
    github: str = ""
    """A repository whose pull-request review comments are read too: `OWNER/REPO`, or `.` for the working folder's."""
    github_include: tuple[str, ...] = ()
    """The comments to read that are otherwise left out: `bots`, `outsiders`, `replies`."""

    def __post_init__(self) -> None:
        self.selection()  # a mistyped filter is refused at once, not in the background

    def selection(self) -> Selection:
        """The filters as of now."""
        return Selection.parse(self.since or ("all" if self.paths else DEFAULT_SINCE), self.project, self.source)

    def describe(self) -> str:
        """Such as `codex turns since 2026-03-01 in projects that match "shop"`."""
        selection = self.selection()
        what = "critiques" if selection.source == "critiques" else f"{selection.source} turns".strip()
        when = f"since {clock.parse(selection.since).astimezone():%Y-%m-%d}" if selection.since else "of any age"
        return f"{what} {when}" + (f' in projects that match "{self.project}"' if self.project else "")


class TurnFilter:
    """A request's filters and the config's exclusions, fixed at one moment and quick to apply."""

    def __init__(self, request: ScanRequest, config: Config) -> None:
        self._dated = request.selection()
        self._ageless = replace(self._dated, since="")
        # A critique was handed in on purpose, so only a date that the user gave keeps it out.
        self._critiques = self._dated if request.since else self._ageless
        self._config = config
        self._excluded: dict[str, bool] = {}
        self.since = self._dated.since
        self.source = self._dated.source

    def admits(self, turn: Turn) -> bool:
        selection = self._dated if turn.origin == "human" else self._critiques
        return selection.admits(turn) and not self.excludes(turn.project)

    def too_old(self, turn: Turn) -> bool:
        """Whether its age alone keeps the turn out."""
        return self._ageless.admits(turn) and not self.excludes(turn.project) and not self.admits(turn)

    def covers(self, project: str) -> bool:
        """Whether anything of this project may be shown to a model."""
        asked = self._dated.project.casefold() in project.casefold()
        return not project or (asked and self.may_send(project))

    def may_send(self, project: str) -> bool:
        return not (self.excludes(project) or self._config.keeps_offline(project))

    def excludes(self, project: str) -> bool:
        if project not in self._excluded:
            self._excluded[project] = self._config.excludes(project)
        return self._excluded[project]


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where logs were looked for."""

    agent: str
    """Empty for a folder that may hold anything."""
    path: str
    exists: bool
    logs: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanReport:
    """What one scan did. Every count is of what this scan added."""

    looked_for: str = ""
    """A phrase, such as `turns since 2026-03-01`."""
    places: tuple[Place, ...] = ()
    logs: int = 0
    """The logs that were found, new or not."""
    turns: int = 0
    comments: int = 0
    """Those of the turns that are review comments."""
    repeats: int = 0
    """Turns that were not stored: forked, re-sent, stored before, or forgotten."""
    older: bool = False
    """There is more from before the date."""
    distiller: str = "offline"
    distilled: int = 0
    """Turns that the distiller read."""
    critiques: int = 0
    """Turns in which it found a critique."""
    proposals: tuple[str, ...] = ()
    """The ids of the new ones."""
    grown: tuple[str, ...] = ()
    """The ids of those that gained evidence."""
    relapses: int = 0
    unread: int = 0
    """Turns that still wait for the distiller."""
    tokens: int = 0
    cost: float | None = None
    """In US dollars; None if no priced request was made."""
    problems: tuple[str, ...] = ()
    """What was skipped, in sentences."""
    failure: str = ""
    """Why the distiller, or the reading of pull requests, stopped early. Whatever had been found is kept."""

    @property
    def changed(self) -> bool:
        return bool(self.turns or self.distilled or self.proposals or self.grown or self.relapses)


Progress = Callable[[str, int, int], None]
"""Given a stage, the work done and the work in all."""


def quietly(stage: str, done: int, total: int) -> None:
    """Progress that nobody is told of."""
