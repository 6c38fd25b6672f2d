import json
import threading
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from saidonce.core.errors import InputError
from saidonce.core.learn import Scale
from saidonce.core.learn.bench import Bench, Design, Task, draw_chains, estimate, reviewed_notes
from saidonce.core.llm import CapError, Price, RequestError
from saidonce.core.llm.command import CommandRoute, render
from support import learning
from support.cli import attempt, run, run_json
from support.learning import scripted
from support.models import ScriptedRoute, client_for
from support.pupil import LESSON, MAGIC, NOTE

TASKS = [
    Task(category, f"Do {category} job {number}.", f"Hidden borage of {category}.", scale)
    for category, scale in {"poems": Scale(1, 5), "ethics": Scale(-3, 3)}.items()
    for number in range(3)
]
PRICES = {"writer": Price(2, 10, 0.2)}


def design(**options):
    options = {"protocols": ["related"], "with_feedback": 2, "feedback_off": 1} | options
    return Design(data="test", seed=0, model="scripted", chains=draw_chains(TASKS, **options))


ONE_CHAIN = design(categories=["poems"])


@pytest.fixture
def go(config, store):
    def go(route, plan=ONE_CHAIN, concurrency=1, out=None, **caps):
        return Bench(plan, config.places.state, out).run(client_for(route, config, store, **caps), concurrency)

    return go


def scores(report, arm):
    return [each.score for each in report.attempts if each.arm == arm]


@pytest.mark.parametrize("route_name", ["command", "anthropic"])
def test_arms_and_chains_share_no_state_and_only_the_judge_sees_a_rubric(go, config, tmp_path, review, route_name):
    route, bodies = learning.sdk(config.model)
    if route_name == "command":
        route = CommandRoute(replace(config.model, command=learning.command(tmp_path)))
    report = go(route, design(with_feedback=1), concurrency=2)
    # The pupil scores if the lesson is anywhere in its prompt, so any leak would turn a 0 into a 1.
    assert [scores(report, arm) for arm in ("none", "rewrite", "memory")] == [[0, 0] * 2, [1, 0] * 2, [0, 1] * 2]
    assert [each.read for each in report.attempts if each.arm == "memory"] == [(), (NOTE,)] * 2
    sent = learning.commanded(tmp_path) or [json.dumps(body) for body in bodies]
    assert {("borage" in prompt, "You judge an answer" in prompt) for prompt in sent} == {(True, True), (False, False)}
    assert (review.queue(), review.rules()) == ([], [])


def test_costs_are_kept_apart_and_add_up_to_what_was_metered(go, store):
    report = go(ScriptedRoute(scripted, prices=PRICES))
    paid = {(row.arm, row.phase): [name for name, cost in row.costs.items() if cost] for row in report.rows}
    assert paid.pop(("memory", "feedback")) == ["answering", "judging", "noting"]
    assert paid.pop(("rewrite", "feedback")) == ["answering", "judging", "scoring"]
    assert list(paid.values()) == [["answering", "scoring"]] * 4
    assert all(row.cost == pytest.approx(sum(row.costs.values()) - row.costs["scoring"]) for row in report.rows)
    assert report.spent.dollars == pytest.approx(sum(each.cost for each in store.spending.all()))
    memory = next(row.scores for row in report.rows if (row.arm, row.phase) == ("memory", "feedback"))
    assert (report.unit, memory.mean, memory.deviation) == ("dollars", 0.5, pytest.approx(0.5**0.5))


def test_the_estimate_counts_the_requests(go, config):
    plan = design(protocols=["related", "mixed"])
    expected = estimate(plan, Bench(plan, config.places.state).remaining(), None)
    assert go(ScriptedRoute(scripted), plan).spent.requests == expected.requests


def test_a_failed_judgement_is_missing_not_zero(go):
    doomed = ONE_CHAIN.chains[0].tasks[1].prompt
    report = go(
        ScriptedRoute(lambda prompt: "Pass." if doomed in prompt and "<rubric>" in prompt else scripted(prompt))
    )
    rewrite = next(row.scores for row in report.rows if (row.arm, row.phase) == ("rewrite", "feedback"))
    assert (scores(report, "memory"), rewrite.mean, rewrite.scored, rewrite.missing) == ([0, None, 1], 1, 1, 1)


def test_a_stopped_run_resumes_to_the_same_result_and_repeats_no_finished_attempt(go, home):
    whole = go(ScriptedRoute(scripted), out=home / "whole")
    stopped = go(ScriptedRoute(*[scripted] * 5, CapError("Capped.")))
    assert (stopped.failure, len(stopped.attempts)) == ("Capped.", 1)
    route = ScriptedRoute(scripted)
    assert go(route).attempts == whole.attempts
    assert len(route.requests) == whole.spent.requests - stopped.spent.requests
    assert go(ScriptedRoute(AssertionError())).attempts == whole.attempts


def test_a_note_from_an_attempt_that_was_cut_short_is_not_there_when_it_is_made_again(go):
    write = learning.calls(("write_file", {"path": NOTE, "text": LESSON}))
    with pytest.raises(KeyboardInterrupt):
        go(ScriptedRoute(scripted, scripted, write, KeyboardInterrupt()))
    assert scores(go(ScriptedRoute(scripted)), "memory") == [0, 1, 1]


def test_a_broken_route_stops_the_run_and_its_attempts_are_made_again(go):
    route = ScriptedRoute(RequestError("It exited with status 1."))
    assert (go(route).failure, len(route.requests)) == ("It exited with status 1.", 3)
    assert scores(go(ScriptedRoute(scripted)), "memory") == [0, 1, 1]


def test_the_cap_holds_however_many_run_at_once(go, store):
    report = go(ScriptedRoute(scripted, prices=PRICES), design(), concurrency=4, max_cost=0.035)
    assert "cap" in report.failure
    assert 0 < sum(each.cost for each in store.spending.all()) <= 0.035


def test_independent_work_runs_at_once(go):
    meeting = threading.Barrier(3, timeout=30)

    def meet(prompt):
        meeting.wait()
        return scripted(prompt)

    assert len(go(ScriptedRoute(meet, meet, meet, scripted), concurrency=3).attempts) == 9


def test_reviewed_memory_goes_to_the_memory_arm_alone_and_stays_as_it_is(go, review):
    with pytest.raises(InputError, match="No approved rule"):
        reviewed_notes(review, "")
    run("add", LESSON, "--scope", "user")
    run("add", "Of another project.", "--scope", "project")
    rules, route = review.rules(), ScriptedRoute(scripted)
    report = go(route, replace(design(with_feedback=0), notes=reviewed_notes(review, "/elsewhere")))
    assert [scores(report, arm) for arm in ("none", "rewrite", "memory")] == [[0, 0], [0, 0], [1, 1]]
    assert not any("another project" in render(request) for request in route.requests)
    assert review.rules() == rules


def test_a_folder_with_other_files_or_another_run_is_refused(go, home):
    (home / "results.json").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        go(ScriptedRoute(scripted), out=home)
    go(ScriptedRoute(scripted), out=home / "run")
    with pytest.raises(InputError, match="other settings"):
        go(ScriptedRoute(scripted), design(), out=home / "run")


def test_the_command_estimates_then_reports_a_table_json_and_plots(tmp_path, home):
    flags = "--protocol", "related", "--category", "visual", "--tasks", "1", "--feedback-off", "1"
    assert run_json("bench", *flags, "--estimate")["estimate"]["requests"] == 16
    flags += "--distiller", "command", "--command", learning.command(tmp_path), "--out", home / "run"
    result = attempt("bench", *flags)
    assert result.err.index("about 16 requests") < result.err.index("[1/6]")
    for part in ("ours, not the paper's", "feedback off", "0.78 ± 0.10", "0.52 ± 0.25", "Learning curve", "tokens a"):
        assert part in result.out
    report = run_json("bench", *flags)
    assert report == json.loads((home / "run/results.json").read_text())
    assert MAGIC in report["attempts"][-1]["answer"]
    assert len(learning.commanded(tmp_path)) == 16
    for name in ("curve", "cost"):
        assert " memory 0.78 ± 0.10" in ElementTree.parse(home / f"run/{name}-related.svg").getroot().itertext()


def test_a_folder_whose_name_is_not_utf8_takes_a_run(go, home):
    go(ScriptedRoute(scripted), out=home / "caf\udce9")
    assert json.loads((home / "caf\udce9/results.json").read_text())["folder"].endswith("caf?")


def judge_down(prompt):
    return RequestError("The judge is down.") if "<rubric>" in prompt else scripted(prompt)


def test_a_judge_that_is_down_stops_the_run_and_memory_is_still_built_in_order(go):
    assert go(ScriptedRoute(judge_down)).failure == "The judge is down."
    route = ScriptedRoute(scripted)
    report = go(route)
    assert (report.failure, scores(report, "memory")) == ("", [0, 1, 1])
    assert [request.purpose for request in route.requests[:2]] == ["bench:judging", "bench:noting"]


@pytest.mark.parametrize(
    ("failing", "asked"),
    [
        (2, ["scoring"]),
        (12, ["scoring"]),
        (14, ["judging", "answering", "scoring"]),
        (16, ["scoring"]),
    ],
    ids=["memory", "none", "draft", "rewrite"],
)
def test_an_answer_that_got_no_score_is_judged_and_not_paid_for_again(go, failing, asked):
    down = RequestError("The judge is down.")
    first = go(ScriptedRoute(*[scripted] * (failing - 1), down, down, scripted))
    assert [each.score for each in first.attempts].count(None) == 1
    route = ScriptedRoute(scripted)
    report = go(route)
    assert [request.purpose.removeprefix("bench:") for request in route.requests] == asked
    assert None not in [each.score for each in report.attempts]
    assert report.spent.requests == first.spent.requests + len(asked)
