"""The log that `saidonce learn` keeps of a run."""

from pathlib import Path

from ..ids import digest
from ..logs.jsonl import Record, text_at, time_at
from ..logs.reader import Event, Reader, Role
from ..model import Evaluation, Turn
from ..text.redact import redact

RUNS = "runs"
"""The folder of these logs, inside the state folder."""
_ROLES: dict[str, Role] = {"task": "human", "tool": "tool", "answer": "agent"}


class RunReader(Reader):
    """The task is shown, but is no turn: it corrects nothing. The only turn is the critique."""

    format = "saidonce-run"
    agent = "learn"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.get("format") == cls.format

    def take(self, record: Record) -> None:
        self.folder, self.session = text_at(record, "project"), text_at(record, "session")
        kind, text = text_at(record, "type"), text_at(record, "text")
        if kind in _ROLES:
            self.show(_ROLES[kind], text, time_at(record, "time"))
        elif kind == "critique" and text:
            turn = critique_in(record, self.file)
            self.turns[turn.id], self.positions[turn.id] = turn, self.position
            if self.with_events:
                shown = redact(f"{text_at(record, 'heading')}: {text}")
                self.events.append(Event(role="human", text=shown, time=turn.time, turn=turn.id))


def run_log(state: Path, session: str) -> Path:
    return state / RUNS / f"{session}.jsonl"


def critique_in(record: Record, file: str) -> Turn:
    """A `critique` record as a turn. Whoever reads it gets the same id, so it is stored once."""
    session, text, score = text_at(record, "session"), redact(text_at(record, "text")), record.get("score")
    identity = digest(RunReader.agent, session, text)
    return Turn(
        id=identity,
        text=text,
        before=redact(text_at(record, "before")),
        agent=RunReader.agent,
        project=text_at(record, "project"),
        session=session,
        record=identity,
        time=time_at(record, "time"),
        channel="critique",
        file=file,
        number=1,
        origin="agent" if record.get("own") else "evaluator",
        evaluation=Evaluation(
            evaluator=text_at(record, "evaluator"),
            task=redact(text_at(record, "task")),
            score=score if isinstance(score, int | float) else None,
            scale=text_at(record, "scale"),
        ),
    )
