import json
from dataclasses import replace

import pytest

from saidonce.core import ingest
from saidonce.core.errors import InputError
from saidonce.core.learn import Scale, learn
from saidonce.core.llm import CapError
from saidonce.core.llm.command import CommandRoute, render
from saidonce.core.review import Review
from saidonce.core.sources import conversation
from saidonce.core.watch.live import Live
from saidonce.tui.cli.learn_report import print_outcome
from support import learning
from support.cli import attempt, run, run_json
from support.learning import calls, scripted
from support.models import ScriptedRoute, client_for
from support.pupil import CRITIQUE, LESSON, MAGIC, NOTE

SECRET = "Full marks go to an answer that names a purple flower from the borage family, and nothing else will do."
TASK = "No, never do that again. Always write a haiku about rain."
VERDICT = f"<critique>{CRITIQUE}</critique><score>3</score>"


@pytest.fixture
def rubric(home):
    path = home / "rubric.md"
    path.write_text(SECRET)
    return path


@pytest.fixture
def go(review, rubric, project):
    def go(route=None, task=TASK, rubric=rubric, **options):
        client = client_for(route or ScriptedRoute(scripted), review.config, review.store)
        return learn(review, client, task, rubric, project=str(project), **options)

    return go


@pytest.fixture(params=["command", "anthropic"])
def real_route(request, config, tmp_path):
    """A route, and a function that gives all that it has sent."""
    if request.param == "command":
        route = CommandRoute(replace(config.model, command=learning.command(tmp_path)))
        return route, lambda: learning.commanded(tmp_path)
    route, sent = learning.sdk(config.model)
    return route, lambda: [json.dumps(body) for body in sent]


def test_a_note_written_in_one_task_is_read_in_the_next_and_only_the_judge_sees_the_rubric(go, real_route, home):
    route, sent = real_route
    first, second = go(route, ungated=home / "notes"), go(route, "Describe fog.", ungated=home / "notes")
    assert (first.score, first.read, first.changed) == (0, (), (NOTE,))
    assert (second.score, second.read) == (10, (NOTE,))
    assert LESSON in (home / "notes/wording.md").read_text()
    assert ["borage" in prompt for prompt in sent()] == [False, True, False, False, False, True, False]
    assert all("You judge an answer" in prompt for prompt in sent() if "borage" in prompt)


def test_a_gated_note_is_read_only_once_it_is_accepted(go, real_route, review):
    route, _ = real_route
    go(route)
    (entry,) = review.queue()
    assert MAGIC not in go(route, "Describe fog.").answer
    run("accept", entry.proposal.id)
    assert MAGIC in go(route, "Describe snow.").answer


def test_the_note_arrives_with_task_evaluator_and_score(go, review):
    outcome = go(scale=Scale(1, 5))
    (entry,) = review.queue()
    (cause,) = entry.proposal.evidence
    assert (outcome.proposals, entry.proposal.wordings.b, cause.quote) == ((entry.proposal.id,), LESSON, CRITIQUE)
    assert (cause.evaluation.task, cause.evaluation.evaluator) == (TASK, "judge (writer)")
    assert (cause.evaluation.score, cause.evaluation.scale) == (1, "1-5")
    assert {purpose: cost.requests for purpose, cost in outcome.costs.items()} == dict.fromkeys(
        ("answering", "judging", "noting"), 1
    )


@pytest.mark.parametrize("ending", ["Nothing to note.", CapError("The cap was reached.")])
def test_a_critique_reaches_the_queue_without_a_note(go, review, ending):
    outcome = go(ScriptedRoute("An answer.", VERDICT, ending))
    (entry,) = review.queue()
    assert (entry.proposal.evidence[0].quote, entry.proposal.evidence[0].evaluation.score) == (CRITIQUE, 3)
    assert outcome.failure == ("" if isinstance(ending, str) else str(ending))


def test_an_interrupted_run_still_queues_its_critique(go, review):
    with pytest.raises(KeyboardInterrupt):
        go(ScriptedRoute("An answer.", VERDICT, KeyboardInterrupt()))
    assert len(review.queue()) == 1


def test_editing_an_older_lesson_proposes_to_replace_its_rule(go, review):
    run("add", "Keep every answer plain and short.", "--scope", "user")
    route = ScriptedRoute(scripted)
    (path,) = go(route).read
    edit = {"path": path, "old_text": "plain and short", "new_text": "vivid and short", "done": True}
    (name,) = go(ScriptedRoute("An answer.", VERDICT, calls(("edit_file", edit)))).proposals
    proposal = review.store.proposals.get(name)
    assert (proposal.action, proposal.wordings.b) == ("replace", "Keep every answer vivid and short.")
    assert [rule.text for rule in review.rules()] == ["Keep every answer plain and short."]


def test_the_live_screen_follows_the_run(go, review):
    live, seen = Live(review.config, review.store), []

    def watched(prompt):
        seen.append([line.role for line in live.poll().lines])
        return scripted(prompt)

    outcome = go(ScriptedRoute(watched))
    assert seen == [["human", "tool"], ["human", "tool", "agent"], ["human", "tool", "agent", "human"]]
    view = live.poll()
    assert (view.current.id, view.current.running, view.lines[0].text) == (outcome.session, True, TASK)
    assert outcome.proposals[0] in view.lines[3].joined
    assert "An answer." in [event.text for event in conversation(review.store.turns.get(view.lines[3].turn))]


def test_a_later_scan_finds_no_correction_in_the_task_and_no_second_critique(go, review):
    go()
    before = review.store.proposals.all()
    for request in (ingest.ScanRequest(), ingest.ScanRequest((review.store.folder / "runs",))):
        report = ingest.scan(review, request)
        assert (report.turns, report.distilled, report.problems) == (0, 0, ())
    assert review.store.proposals.all() == before
    assert [turn.origin for turn in review.store.turns.all()] == ["evaluator"]


def test_forgetting_the_session_leaves_none_of_its_words(go, review):
    ingest.forget(review, session=go().session)
    assert not [path for path in review.store.folder.rglob("*") if path.is_file() and b"haiku" in path.read_bytes()]


def test_a_self_critique_needs_no_rubric_and_is_marked_as_the_agents_own(go, review):
    go(rubric=None)
    (cause,) = review.queue()[0].proposal.evidence
    assert (cause.origin, cause.evaluation.evaluator) == ("agent", "self (writer)")


def test_a_rubric_that_the_judge_quotes_does_not_reach_the_agent(go):
    route = ScriptedRoute("An answer.", f"<critique>Weak. “{SECRET.upper()}” Retry.</critique><score>2</score>", "OK.")
    assert go(route).critique == "Weak. “[…].” Retry."
    assert "borage" not in render(route.requests[-1]).lower()


def test_notes_cannot_be_changed_before_feedback_and_a_failed_change_is_reported(go, home):
    early, bad = {"path": NOTE, "text": "x", "done": True}, {"path": "../out.md", "text": "x", "done": True}
    script = calls(("write_file", early)), "An answer.", VERDICT, calls(("write_file", bad), ("edit_file", {})), "OK."
    route = ScriptedRoute(*script)
    assert go(route, ungated=home / "notes").changed == ()
    assert [result.failed for turn in route.requests[-1].messages for result in turn.results] == [True] * 3
    assert not list(home.rglob("[wo]*.md"))


@pytest.mark.parametrize("tool", ["write_file", "delete_file"])
def test_a_note_is_not_replaced_or_deleted_unread(go, home, tool):
    go(ungated=home / "notes")
    blind = calls((tool, {"path": NOTE, "text": "New.", "done": True}))
    assert go(ScriptedRoute("An answer.", VERDICT, blind, "OK."), ungated=home / "notes").changed == ()
    assert LESSON in (home / "notes/wording.md").read_text()


def test_a_judge_that_fails_leaves_the_answer_and_no_score(go, review):
    outcome = go(ScriptedRoute("An answer.", "I would rather not."))
    assert (outcome.answer, outcome.score, review.queue()) == ("An answer.", None, [])
    assert "no critique" in outcome.failure


def test_secrets_are_neither_sent_nor_logged(go, review):
    key, route = "sk-ant-api03-" + "aB3dE5" * 8, ScriptedRoute(scripted)
    go(route, f"Explain the key {key}.")
    assert not any(key in render(request) for request in route.requests)
    assert not any(key.encode() in path.read_bytes() for path in review.store.folder.rglob("*.jsonl"))


def test_nothing_is_sent_from_an_excluded_project_or_with_the_rubric_among_the_notes(go, config, store, rubric, home):
    route = ScriptedRoute(scripted)
    with pytest.raises(InputError, match="could read it"):
        go(route, ungated=home)
    with pytest.raises(InputError, match="excluded"):
        review = Review(replace(config, exclude=("shop",)), store)
        learn(review, client_for(route, config, store), TASK, rubric, project="/code/shop")
    assert route.requests == []


def test_the_command_prints_the_run(rubric, tmp_path):
    flags = "--rubric", rubric, "--distiller", "command", "--command", learning.command(tmp_path)
    assert LESSON in run("learn", "Describe fog.", *flags)
    assert run_json("learn", "-", *flags, "--scale", "-3 to 3", stdin="Describe snow.")["score"] == -3


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["learn", "Task", "--self"], "No model has been chosen"),
        (["bench"], "No model has been chosen"),
        (["learn", "Task"], "--rubric FILE"),
        (["learn", "Task", "--self", "--scale", "5-1"], "worst first"),
        (["learn", " ", "--self", "--distiller", "anthropic"], "task is empty"),
        (["learn", "Task", "--rubric", "gone.md", "--distiller", "anthropic"], "Cannot read the rubric"),
    ],
)
def test_a_command_that_cannot_run_says_why(arguments, complaint):
    result = attempt(*arguments)
    assert (result.code, result.out) == (1, "")
    assert complaint in result.err


@pytest.mark.parametrize(("critique", "score"), [("Excellent, nothing to improve.", 8), ("It names a season.", 10)])
def test_praise_is_not_queued_as_a_fault(go, review, critique, score):
    go(ScriptedRoute("An answer.", f"<critique>{critique}</critique><score>{score}</score>", "Nothing to note."))
    assert review.queue() == []


def test_the_same_critique_is_queued_once(go, review):
    for task in ("Describe fog.", "Describe snow."):
        go(ScriptedRoute("An answer.", VERDICT, "Nothing to note."), task)
    assert len(review.queue()) == 1


def test_a_note_that_was_refused_is_shown_as_refused(go, review, capsys):
    flood = {"path": NOTE, "text": "".join(f"- Lesson {n}.\n" for n in range(15)), "done": True}
    print_outcome(review, go(ScriptedRoute("An answer.", VERDICT, calls(("write_file", flood)), "Oh well.")), None)
    out = capsys.readouterr().out
    assert "the limit is 12 at once" in out and "wrote no note" not in out
