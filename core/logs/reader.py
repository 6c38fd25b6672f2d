"""`Reader`, the base class of every log format, and the records that come of reading a log."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from ..ids import digest
from ..model import Turn
from ..projects import project_of, subfolder_of
from ..text.redact import redact, redact_end
from .calls import CallReader
from .jsonl import TEXT_LIMIT, Record, as_object, as_text, decode_value, shorten, texts_at
from .tags import SYSTEM_TAGS, strip_elements, without_command

ProblemKind = Literal["damaged", "too-long", "unknown-format", "unreadable", "critiques"]
Detail = Literal["words", "turns", "events"]
"""How much is wanted: the human's words alone, turns with their `before`, or the agent's side as events too."""
Role = Literal["human", "agent", "tool"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Cursor:
    """How far a log has been read. It holds none of the log's words, so it may be kept for an excluded project."""

    format: str = ""
    size: int = -1
    modified: int = 0
    """In nanoseconds."""
    offset: int = 0
    """The end of the last whole record; 0 for a file that can only be read whole."""
    fingerprint: str = ""
    """A digest of bytes before the offset, by which a replaced file is told from one that has grown."""
    lines: int = 0
    turns: int = 0
    given: str = ""
    """For a log that can only be read whole: a digest of its turns' ids, so that they are not given twice."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """Something that was skipped. `str()` gives the sentence to show."""

    file: str
    kind: ProblemKind
    message: str
    lines: int = 0
    """How many lines it concerns, or 0 for the whole file."""

    def __str__(self) -> str:
        return self.message if self.kind == "critiques" else f"{self.file}: {self.message}"  # those name file and row


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One step of a conversation, with secrets redacted."""

    role: Role
    text: str
    time: str = ""
    turn: str = ""
    """The id of the turn, if a human spoke."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadResult:
    """What is new in one file."""

    file: str
    cursor: Cursor
    turns: tuple[Turn, ...] = ()
    problems: tuple[Problem, ...] = ()
    events: tuple[Event, ...] = ()
    """Filled by `follow` only."""
    project: str = ""
    restarted: bool = False
    """The file was read from its start again, so turns and events may repeat those of an earlier result."""


_WORDS_BEFORE = 600
_CALL_LIMIT = 240
_EVENT_LIMIT = 8_000
_CALLS_KEPT = 32
_MAIN_ARGUMENTS = (
    "command", "cmd", "file_path", "absolute_path", "notebook_path", "pattern", "path", "url", "query", "plan",
    "description", "skill", "prompt", "filePath", "target_file", "relativeWorkspacePath",
)  # fmt: skip
_OUR_HOOK = "saidonce: "
"""How everything starts that our hooks tell an agent. Some agents log that as a message of the user's."""
MODEL_RUN_FOLDER = "saidonce-model-run-"
"""How the name of the scratch folder starts in which we run an agent as a model. Its prompts there are ours."""


class Context(NamedTuple):
    """What the human would be answering at some point of a conversation."""

    words: str = ""
    calls: tuple[tuple[str, tuple[str, Any]], ...] = ()
    interrupted: bool = False


class Reader(ABC):
    """Takes the records of one log in order. A new format is a subclass, listed in its agent's `readers`.

    Nothing of a reader is stored. To go on from a cursor, a new one is shown the first records and those just
    before the cursor, and what it makes of them is discarded.
    """

    format: ClassVar[str]
    agent: ClassVar[str]
    call_reader: ClassVar[type[CallReader] | None] = None
    """What finds the tool calls in this format, for checks."""
    is_read_whole: ClassVar[bool] = False
    """The file's records mean nothing one by one, so all are put through `assemble` whenever it changes."""
    has_other_copy: ClassVar[bool] = False
    """A session is also kept in another format, with other ids and times. Its prompts are then known by their order."""

    def __init__(self, path: Path, detail: Detail = "turns") -> None:
        self.path = path
        self.with_before = detail != "words"
        self.with_events = detail == "events"
        self.folder = ""
        self.session = ""
        self.interrupted = False
        self.answered = False
        """A human has spoken since the agent last did."""
        self.position = 0
        """Where in the file the present record is."""
        self.turns: dict[str, Turn] = {}
        self.positions: dict[str, int] = {}
        self.events: list[Event] = []
        self.last: Turn | None = None
        self._previous: Turn | None = None
        self.file = as_text(str(path))
        self._repeats: dict[int, int] = defaultdict(int)
        self._words = ""
        self._calls: dict[str, tuple[str, Any]] = {}

    @classmethod
    @abstractmethod
    def recognises(cls, record: Record) -> bool:
        """Whether this record shows that a file is of this format."""

    @classmethod
    def parse_text(cls, text: str) -> Iterator[Record]:
        """The records of a log in plain text. None, unless the format has such a form and this is it."""
        yield from ()

    @classmethod
    def assemble(cls, path: Path, records: Iterable[Record], damaged: Callable[[str], None]) -> Iterable[Record]:
        """What `take` is given for the records of a file that is read whole. `damaged` takes a sentence to report."""
        return records

    @classmethod
    def last_change(cls, path: Path) -> int:
        """When the other files that `assemble` reads last changed, in nanoseconds."""
        return 0

    @abstractmethod
    def take(self, record: Record) -> None:
        """Read one record. Any key may be missing, or hold a value of any type."""

    def skim(self, line: bytes) -> bool:
        """Read a line in a quicker way than `take`, or pass it over. False leaves it to `take`, as for any damage."""
        return False

    def find_lines(self, block: bytes, end: int) -> Iterable[int] | None:
        """For a quick reading: a place, in order, in each line of `block[:end]` that may matter. None for all."""
        return None

    def passed_over(self, blocks: Iterator[bytes]) -> None:  # noqa: B027
        """Called, before a line is fed, with those since the last one. They come in blocks, the last first."""

    def is_undecided(self) -> bool:
        """Whether the record that is about to be written may show that the last turn was a program's."""
        return False

    def misses_the_human(self) -> bool:
        """Whether the human's side seems to be written in a way that this reader does not know."""
        return False

    @property
    def project(self) -> str:
        return project_of(self.folder)

    @property
    def context(self) -> Context:
        """To be saved and restored by a reader whose log has branches."""
        return Context(self._words, tuple(self._calls.items())[-1:], self.interrupted)

    @context.setter
    def context(self, saved: Context) -> None:
        self._words, self._calls, self.interrupted = saved.words, dict(saved.calls), saved.interrupted

    def discard(self) -> None:
        """Drop what has been found so far, and keep what has been learnt about the conversation."""
        self.turns.clear()
        self.events.clear()

    def human(
        self,
        text: str,
        *,
        time: str,
        record: str = "",
        channel: str = "prompt",
        question: str = "",
        call: str = "",
        key: str = "",
    ) -> Turn | None:
        """Note a turn. Its id comes from its text and `key`, or else its time, both of which copies share.

        `question` or `call` is what it answers, where that is not simply the last thing that the agent did.
        """
        text = _fit_to_store(text)
        if not text or text.startswith(_OUR_HOOK) or MODEL_RUN_FOLDER in self.folder:
            return None
        identity = digest(self.agent, key or time or f"{self.session} {record}", text)
        turn = Turn(
            id=identity,
            text=text,
            before=self._context(question, call) if self.with_before else "",
            agent=self.agent,
            project=self.project,
            folder=subfolder_of(self.folder),
            session=self.session,
            record=record or identity,
            time=time,
            channel=channel,
            file=self.file,
            interrupted=self.interrupted,
        )
        if identity not in self.turns:
            self.turns[identity] = turn
            self.positions[identity] = self.position
            if self.with_events:
                self.events.append(Event(role="human", text=text, time=time, turn=identity))
        self._previous, self.last = self.last, turn
        self.interrupted, self.answered = False, True
        return turn

    def prompt(self, text: str, *, time: str, record: str = "", channel: str = "prompt") -> Turn | None:
        """Note a message as it was typed. A command's name is left out, and so is a message that is sent again."""
        text = text.strip()
        words, key = without_command(text), ""
        if self.has_other_copy:
            self._repeats[hash(words)] += 1
            key = f"{self.session} {self._repeats[hash(words)]}"
        if self.interrupted and self.repeats_last(words):
            self.interrupted = False
            return None
        return self.human(
            words, time=time, record=record, channel=channel if words == text else "slash-command", key=key
        )

    def withdraw(self, turn: Turn) -> bool:
        """Take a turn back in the light of a later record. False if an earlier reading has handed it over."""
        if turn.id not in self.turns:
            return False
        del self.turns[turn.id]
        if self.last is turn:
            self.last, self.interrupted = self._previous, self.interrupted or turn.interrupted
        if self.with_events:
            self.events = [event for event in self.events if event.turn != turn.id]
        return True

    def repeats_last(self, text: str) -> bool:
        return self.last is not None and self.last.text == _fit_to_store(text)

    def said(self, words: str, time: str) -> None:
        """Note the agent's words."""
        if words := words.strip():
            self._words, self._calls, self.answered, self.interrupted = words, {}, False, False
            self.show("agent", words, time)

    def called(self, name: str, arguments: Any, time: str, call: str = "") -> None:
        """Note a tool call."""
        if self.answered:
            self._words, self._calls = "", {}
        self.answered = self.interrupted = False
        self._calls.pop(call, None)
        self._calls[call] = name, arguments
        if len(self._calls) > _CALLS_KEPT:
            del self._calls[next(iter(self._calls))]
        if self.with_events:
            self.show("tool", _describe(name, arguments), time)

    def tool_of(self, call: str) -> str:
        return self._calls.get(call, ("", None))[0]

    def before(self, call: str = "") -> str:
        """The end of the agent's last words, then the given tool call or else the last one since."""
        chosen = self._calls.get(call) or next(reversed(self._calls.values()), None)
        action = _describe(*chosen) if chosen else ""
        room = _WORDS_BEFORE - len(action) - 1
        words = redact_end(self._words, room)
        if len(words) > room:
            words = "…" + words[1 - room :].split(" ", 1)[-1]
        return f"{words}\n{action}".strip()

    def _context(self, question: str, call: str) -> str:
        return shorten(redact(question), _WORDS_BEFORE) if question else self.before(call)

    def show(self, role: Role, text: str, time: str) -> None:
        """Note something that is no turn, for those who want events."""
        if self.with_events:
            self.events.append(Event(role=role, text=shorten(redact(text), _EVENT_LIMIT), time=time))


def _fit_to_store(text: str) -> str:
    return shorten(redact(strip_elements(text, SYSTEM_TAGS)), TEXT_LIMIT)


def _describe(name: str, arguments: Any) -> str:
    """A tool call in brief, such as `Bash: pytest -q`."""
    arguments = decode_value(arguments)
    arguments = as_object(arguments) or arguments
    main = as_text(arguments)
    if isinstance(arguments, dict):
        main = " ".join(texts_at(next(filter(None, map(arguments.get, _MAIN_ARGUMENTS)), None)))
    brief = " ".join(redact(f"{name}: {main}" if main else name)[: 4 * _CALL_LIMIT].split())
    return brief if len(brief) <= _CALL_LIMIT else brief[: _CALL_LIMIT - 1] + "…"
