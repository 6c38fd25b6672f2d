import pytest

from saidonce.core.checks import suggest
from saidonce.core.model import Check
from saidonce.core.review import Draft, checking
from support.cli import run, run_json


@pytest.mark.parametrize("change", ["retire", "check"])
def test_a_suggestion_leaves_the_queue_while_its_rule_is_retired_or_checked(review, project, monkeypatch, change):
    rule = review.add(Draft(text="Use pnpm, not npm.", project=str(project)))
    review.apply(review.plan())
    line = review.line(rule.id)
    monkeypatch.setattr(suggest, "suggest", lambda *_: {line.id: Check(run=("npm",))})
    checking.suggest_checks(review, [line], None)
    (offer,) = run_json("list")
    if change == "retire":
        run("retire", rule.id)
    else:
        checking.set_check(review, line, Check(run=("yarn",)))
    assert run_json("list") == []
    assert "nothing to accept" in run("show", offer["id"])
    run("undo", "--yes")
    assert run_json("list") == [offer]
