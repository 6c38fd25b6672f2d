"""One attempt at one task, under one of the methods (arms) that the benchmark compares."""

from dataclasses import dataclass, field, replace

from ...llm import Client, RequestError
from ...recall.virtual_files import Notebook
from ..agent import Agent
from ..judge import Judgement, Scale, judge
from ..requests import JUDGING, SCORING, Cost, CostTracker
from .design import Arm, Chain, Phase, Protocol
from .tasks import Task


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    protocol: Protocol
    chain: str
    arm: Arm
    position: int
    """In its chain, from 1."""
    phase: Phase
    category: str
    prompt: str
    scale: Scale
    answer: str = ""
    """The one that counts: the rewritten one in the rewrite arm, else the first."""
    critique: str = ""
    """The one that the agent was given, if any."""
    raw_score: float | None = None
    score: float | None = None
    """From 0 to 1; None if it is missing."""
    draft_score: float | None = None
    """In the rewrite arm, the score before the rewrite."""
    rewritten: bool = False
    problem: str = ""
    read: tuple[str, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    """All of memory afterwards, from which a resumed run goes on."""
    costs: dict[str, Cost] = field(default_factory=dict)


def attempt(
    client: Client, chain: Chain, arm: Arm, position: int, notes: Notebook | None, earlier: Attempt | None = None
) -> Attempt:
    """A failed request costs at most this score. A cap, or a route that is down, raises `ModelError`.

    The answer of an `earlier` attempt that was not judged is used again, if memory is as it was then.
    """
    task, tracker = chain.tasks[position - 1], CostTracker(client, "bench")
    agent = Agent(tracker, notes)
    result = Attempt(
        protocol=chain.protocol,
        chain=chain.name,
        arm=arm,
        position=position,
        phase=chain.phase(position),
        category=task.category,
        prompt=task.prompt,
        scale=task.scale,
    )
    try:
        if earlier and earlier.answer and earlier.notes == _contents(notes):
            result, answer = earlier, earlier.answer
            tracker.costs = dict(earlier.costs)
            agent.resume(task.prompt, answer, earlier.read)
        else:
            answer = agent.answer(task.prompt)
        if arm == "none" or result.phase == "off":
            result = _judged(result, tracker, task, answer, SCORING)
        elif arm == "rewrite":
            draft = _judged(result, tracker, task, answer, JUDGING)
            # Without a critique there is no rewrite, and the draft's score is not this arm's.
            result = replace(draft, raw_score=None, score=None, draft_score=draft.score)
            if draft.critique:
                result = _judged(result, tracker, task, agent.rewrite(_feedback(draft)), SCORING)
                result = replace(result, rewritten=True)
        else:
            result = _judged(result, tracker, task, answer, JUDGING)
            if result.critique:
                agent.take_note(_feedback(result))
    except RequestError as error:
        result = replace(result, problem=str(error))
    return replace(result, read=tuple(agent.read), notes=_contents(notes), costs=tracker.costs)


def rescored(client: Client, earlier: Attempt, task: Task) -> Attempt:
    """An attempt that lacks only its score, judged again. The agent hears nothing of it."""
    tracker = CostTracker(client, "bench")
    tracker.costs = dict(earlier.costs)
    return replace(_judged(earlier, tracker, task, earlier.answer, SCORING), costs=tracker.costs)


def _contents(notes: Notebook | None) -> dict[str, str]:
    return {path: notes.text_of(path) for path in notes.sizes()} if notes else {}


def _judged(result: Attempt, client: Client, task: Task, answer: str, purpose: str) -> Attempt:
    judgement = judge(client, task.prompt, answer, task.rubric, task.scale, purpose)
    return replace(
        result,
        answer=answer,
        critique=judgement.critique if purpose == JUDGING else result.critique,
        raw_score=judgement.score,
        score=task.scale.normalise(judgement.score),
        problem=judgement.problem,
    )


def _feedback(result: Attempt) -> str:
    return Judgement(result.critique, result.raw_score).feedback(result.scale)
