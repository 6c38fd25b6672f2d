"""Records with defaults, so that a test names only what matters to it."""

from saidonce.core.ids import digest
from saidonce.core.model import Critique, Proposal, Turn, Wordings


def make_turn(text, number=1, **fields):
    defaults = {
        "id": digest(text, str(number)),
        "agent": "claude-code",
        "session": f"session-{number}",
        "record": f"record-{number}",
        "time": f"2026-03-{1 + number % 28:02}T10:00:00.000Z",
    }
    return Turn(text=text, number=number, **defaults | fields)


def make_proposal(text="Run the tests before calling a change done.", times=2, strength=1.0, **fields):
    turns = [make_turn(f"{text} ({n})", n, project=fields.get("project", "")) for n in range(1, times + 1)]
    defaults = {
        "id": digest(text, length=8),
        "wordings": Wordings(f"In this case: {text}", text, f"As a habit: {text}"),
        "evidence": tuple(Critique.of(turn, turn.text, strength=strength) for turn in turns),
        "distiller": "offline",
    }
    return Proposal(**defaults | fields)
