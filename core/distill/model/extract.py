"""The first stage: a model reads turns, and quotes the clauses that teach. Code checks each quote against its turn."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ...ids import digest
from ...llm import Client, RequestError
from ...model import Critique, Signal, Turn
from ..protocol import Findings, Noted
from .batches import evenly
from .prompting import clip, ending, framed, instructions, line, numbered, trim_turn
from .state import NAME, FailedReads, RunState

BATCH_TURNS = 160
BATCH_BYTES = 64_000
"""Keeps even the worst case below the prompt size at which the reader's price rises."""
BEFORE = 80
"""Characters of the agent's words that go with a turn: enough to tell an answer from a reproach."""
SELF_CONTAINED = 240
"""A turn of more characters than this explains itself, and goes without them."""
HUNK = 200
"""Characters of the work that go with an evaluator's critique, which often only points at it."""
LONGEST_QUOTE = 600
SIGNALS: dict[str, Signal] = {
    "c": "correction", "f": "format-edict", "e": "error-catch", "d": "domain-injection", "r": "domain-injection",
}  # fmt: skip
"""By the letter of a note's tag. `r` marks a routine."""
STRENGTHS = {"0": 0.5, "1": 1.0, "2": 2.0}
_MARKS = frozenset("'\"`‘’‚“”„«»´\\")
_DASHES = str.maketrans("–—‑", "---")
_GAPS = re.compile(r"\[?(?:…|\.\.\.)\]?")
SHORTEST_PIECE = 12


@dataclass(frozen=True)
class Lesson:
    n: int = 0
    quote: str = ""
    gist: str = ""
    tag: str = ""


@dataclass(frozen=True)
class Lessons:
    lessons: list[Lesson]


def batches_of(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """Sessions kept combined, and the newest batch first: it matters most if a cap or a fault ends the run."""
    latest = {turn.session: place for place, turn in enumerate(turns)}
    batches: list[list[Turn]] = []
    size, most = 0, max(map(len, evenly(turns, BATCH_TURNS)), default=0)
    for turn in sorted(turns, key=lambda turn: latest[turn.session])[::-1]:
        length = len(line(_record(0, turn)).encode())
        if not batches or len(batches[-1]) == most or size + length > BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(turn)
        size += length
    return [batch[::-1] for batch in batches]


def prompt_for(turns: Sequence[Turn]) -> str:
    sessions = numbered(turn.session for turn in turns)
    records: list[object] = []
    for place, turn in enumerate(turns):
        if not place or turn.session != turns[place - 1].session:
            records.append(_session_record(sessions[turn.session], turn, turns[place - 1] if place else None))
        records.append(_record(place + 1, turn))
    return framed(messages=records)


def read(client: Client, state: RunState, failures: FailedReads, turns: Sequence[Turn], spare: float) -> Findings:
    """Have one batch read. A turn whose quote or number in the reply is wrong stays unread."""
    reply = client.ask_for(
        Lessons,
        instructions("read"),
        prompt_for(turns),
        purpose="read",
        role="reader",
        max_tokens=4000 + 70 * len(turns),
        effort="medium",
        spare=spare,
    )
    checked = [(lesson, _checked(lesson, turns)) for lesson in reply.lessons]
    noted = {note.id: note for _, note in checked if note}
    if noted or not checked:
        doubtful = {turn.id for lesson, note in checked if not note for turn in _meant_by(lesson, turns)}
        # A turn that has been asked about before is done once it gives any sound lesson.
        taught = {note.critique.turn for note in noted.values()}
        missed = [turn for turn in turns if turn.id in doubtful and not (turn.id in taught and failures.count(turn))]
    elif len(turns) == 1 or all(map(failures.count, turns)):
        missed = list(turns)
    else:  # nothing shows that the model read the batch
        raise RequestError("The model's reply was malformed (none of its quotes is in its turn); use a stronger model.")
    new = (note for note in noted.values() if note.id not in state.notes)
    return Findings(
        read=tuple(turn.id for turn in turns if turn not in missed), noted=(*new, *failures.count_one_more(missed))
    )


def _meant_by(lesson: Lesson, turns: Sequence[Turn]) -> list[Turn]:
    """The turns that a faulty note may be about: either its number or its quote is wrong."""
    return [turn for number, turn in enumerate(turns, 1) if number == lesson.n or find_quote(lesson.quote, turn.text)]


def _session_record(number: int, turn: Turn, previous: Turn | None) -> dict[str, object]:
    """The project is named only when it changes."""
    project = {} if previous and previous.project == turn.project else {"project": PurePath(turn.project).name}
    return {"evaluator" if turn.origin == "evaluator" else "session": number, **project}


def _record(number: int, turn: Turn) -> list[object]:
    text = trim_turn(turn.text)
    limit = HUNK if turn.origin == "evaluator" else BEFORE if len(text) <= SELF_CONTAINED else 0
    context = f"{ending(turn.before, limit) if limit else ''}{' (stopped)' if turn.interrupted else ''}".strip()
    return [number, context, text] if context else [number, text]


def _checked(lesson: Lesson, turns: Sequence[Turn]) -> Noted | None:
    if not 1 <= lesson.n <= len(turns):
        return None
    turn = turns[lesson.n - 1]
    quote = (find_quote(lesson.quote, turn.text) or "")[:LONGEST_QUOTE]
    if not quote:
        return None
    tag = lesson.tag.strip().lower()
    signal, routine = SIGNALS.get(tag[:1], "correction"), tag.startswith("r")
    strength = 0.5 if routine else STRENGTHS.get(tag[-1:], 1.0)
    return Noted(
        id=digest(NAME, turn.id, quote),
        distiller=NAME,
        critique=Critique.of(turn, quote, signal, strength),
        gist=clip(lesson.gist.strip() or quote, 160),
        score=0.0 if routine else min(1.0, 0.25 + strength / 2),
        routine=routine,
    )


def find_quote(quote: str, text: str) -> str | None:
    """The span of `text` that the quote copies, give or take spacing, quote marks, case and a closing stop.

    Of a quote with an ellipsis in it, the longest piece counts.
    """
    quote = quote.strip()
    if not any(character.isalnum() for character in quote):
        return None
    if quote in text:
        return quote
    plain, places = _plain(text)
    piece = max(_GAPS.split(quote), key=len)
    for attempt in (quote, quote.rstrip(".!?,;。"), piece if len(piece) >= SHORTEST_PIECE else ""):
        wanted, _ = _plain(attempt)
        if wanted and (start := plain.find(wanted)) >= 0:
            return _with_marks(text, places[start], places[start + len(wanted) - 1] + 1)
    return None


def _plain(text: str) -> tuple[str, list[int]]:
    """The characters that matter, and where each stands in the text."""
    pairs = [
        (part, place)
        for place, character in enumerate(text)
        if not character.isspace() and character not in _MARKS
        for part in unicodedata.normalize("NFKD", character).casefold().translate(_DASHES)
    ]
    return "".join(part for part, _ in pairs), [place for _, place in pairs]


def _with_marks(text: str, start: int, end: int) -> str:
    """Take in the quote marks at the edges, so that a pair is not left half open."""
    while start and text[start - 1] in _MARKS:
        start -= 1
    while end < len(text) and text[end] in _MARKS:
        end += 1
    return text[start:end]
