"""One round of the loop: recall, answer, critique, note."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError, ModelError
from ..llm import Client
from ..model import Critique
from ..recall import Recall
from ..recall.virtual_files import Notebook
from ..review import Review
from ..sources.learn_runs import RunReader
from ..sources.rows import Unusable, decode
from ..text.redact import redact
from .agent import Agent
from .judge import Scale, judge
from .notes import FolderNotebook
from .record import RunRecord
from .requests import Cost, CostTracker

LONGEST_TEXT = 100_000
"""Characters in a task or a rubric."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    session: str
    task: str
    answer: str
    read: tuple[str, ...]
    """The notes that the agent read before it answered."""
    evaluator: str
    scale: Scale
    critique: str = ""
    score: float | None = None
    changed: tuple[str, ...] = ()
    """The notes that it changed, or asked to change."""
    refusals: tuple[str, ...] = ()
    """Why changes that it asked for were not taken."""
    proposals: tuple[str, ...] = ()
    """The ids of what went to the queue."""
    costs: dict[str, Cost] = field(default_factory=dict)
    failure: str = ""
    """What went wrong after the answer. All that came before it is kept."""


def learn(
    review: Review,
    client: Client,
    task: str,
    rubric: Path | None,
    *,
    project: str = "",
    scale: Scale | None = None,
    ungated: Path | None = None,
    observe: Callable[[str], None] = lambda _: None,
) -> Outcome:
    """With no `rubric` the agent critiques itself. Notes go to the queue, or straight into the folder `ungated`."""
    if not review.config.may_send(project):
        raise InputError(
            f"{project} is excluded or kept offline, so nothing from it is sent. Run this in another folder."
        )
    task, criteria = _usable(task, "The task"), _read_rubric(rubric) if rubric else ""
    notes: Notebook = _folder(ungated, rubric) if ungated else Recall(review, project, RunReader.agent)
    record, tracker, scale = (
        RunRecord(review.config, review.store, project),
        CostTracker(client, "learn"),
        scale or Scale(),
    )

    def used(tool: str) -> None:
        record.log("tool", tool)
        observe(tool)

    record.log("task", task)
    agent = Agent(tracker, notes, used)
    answer = agent.answer(task)
    record.log("answer", answer)
    evaluator = f"{'judge' if rubric else 'self'} ({client.route.model('writer')})"
    outcome = Outcome(
        session=record.session, task=task, answer=answer, read=tuple(agent.read), evaluator=evaluator, scale=scale
    )
    turn, proposals = None, []
    try:
        judgement = judge(tracker, task, answer, criteria, scale)
        outcome = replace(outcome, critique=judgement.critique, score=judgement.score)
        if not judgement.critique:
            raise ModelError(judgement.problem)
        turn = record.critique(task, answer, judgement, scale, evaluator, own=not rubric)
        if isinstance(notes, Recall):
            notes.cause = Critique.of(turn, turn.text)
        agent.take_note(judgement.feedback(scale))
    except ModelError as error:
        outcome = replace(outcome, failure=str(error))
    finally:
        # Also after Ctrl-C: the critique has been paid for, and no distiller will read it.
        if turn and not ungated:
            proposals = record.queued(turn, top_score=outcome.score == scale.high)
    return replace(
        outcome,
        changed=tuple(agent.changed),
        refusals=tuple(f"{path}: {reason}" for path, reason in agent.refusals.items()),
        proposals=tuple(proposal.id for proposal in proposals),
        costs=tracker.costs,
    )


def _folder(folder: Path, rubric: Path | None) -> FolderNotebook:
    notes = FolderNotebook(folder)
    if rubric and rubric.resolve().is_relative_to(notes.folder):
        raise InputError(f"The rubric is inside {folder}, where the agent could read it. Give notes their own folder.")
    return notes


def _read_rubric(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _usable(decode(file.read(8 * LONGEST_TEXT))[0], f"The rubric {path}")
    except OSError as error:
        raise InputError(f"Cannot read the rubric {path}: {error.strerror}. Name a text file.") from error
    except Unusable as error:
        raise InputError(f"The rubric {path} is not plain text. Save it as UTF-8 text or Markdown.") from error


def _usable(text: str, name: str) -> str:
    if not text.strip():
        raise InputError(f"{name} is empty. Say in it what is wanted.")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{name} is over the limit of {LONGEST_TEXT:,} characters. Shorten it.")
    return redact(text.strip().encode(errors="replace").decode())
