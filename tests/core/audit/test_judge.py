"""With a model, the audit also asks about related pairs of lines."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from saidonce.core.audit.run import audit
from saidonce.core.review import Review
from support.cli import attempt, run_json
from support.models import stand_in

LINES = "- Indent with tabs.\n- Sign every release.\n\n## Style\n\n- Indent with 2 spaces.\n"
OPPOSITE = """print('{"faults": [{"pair": 1, "relation": "opposite"}, {"pair": 99, "relation": "same"}]}')"""


@pytest.fixture
def file(review, project):
    (project / "CLAUDE.md").write_text(LINES)
    return project / "CLAUDE.md"


def flags(tmp_path, code=OPPOSITE):
    return "--distiller", "command", "--command", stand_in(tmp_path, code)


def prompts(tmp_path):
    calls = Path(tmp_path, "model.calls")
    return [json.loads(line)["prompt"] for line in calls.read_text().splitlines()] if calls.exists() else []


def test_a_contradiction_in_other_words_is_found_once_and_then_remembered(file, tmp_path):
    assert run_json("audit")["findings"] == []
    report = run_json("audit", *flags(tmp_path))
    assert [(each["problem"], each["action"]) for each in report["findings"]] == [("contradiction", "merge")]
    assert report["asked"] == 1
    assert run_json("audit", *flags(tmp_path))["asked"] == 0
    assert run_json("audit")["findings"] == report["findings"]
    (prompt,) = prompts(tmp_path)
    assert '["CLAUDE.md > Style","Indent with 2 spaces."]' in prompt
    assert "Sign every" not in prompt
    assert str(file.parent) not in prompt


def test_lines_that_share_only_their_subject_are_asked_about(file, tmp_path):
    file.write_text("- Mock the database in all tests.\n- Tests must talk to a real Postgres, never a fake.\n")
    assert run_json("audit", *flags(tmp_path))["asked"] == 1


def test_a_reworded_line_is_asked_about_again(file, tmp_path):
    run_json("audit", *flags(tmp_path))
    file.write_text(LINES.replace("2 spaces", "2 spaces in YAML"))
    report = run_json("audit", *flags(tmp_path, """print('{"faults": []}')"""))
    assert (report["asked"], report["withdrawn"], report["findings"]) == (1, 1, [])


def test_secrets_are_hidden_before_lines_are_sent(file, tmp_path):
    file.write_text("- Log in to staging with password=hunter2hunter2.\n- Log in to staging with a passkey.\n")
    run_json("audit", *flags(tmp_path))
    assert "hunter2" not in prompts(tmp_path)[0]


def test_nothing_is_sent_of_a_project_that_stays_offline(file, review, tmp_path):
    model = replace(review.config.model, command=stand_in(tmp_path, OPPOSITE))
    config = replace(review.config, distiller="command", model=model, offline_projects=(str(file.parent),))
    assert audit(Review(config, review.store), [str(file.parent)]).findings == ()
    assert prompts(tmp_path) == []


def test_check_never_asks(file, tmp_path):
    assert "--check never asks a model" in attempt("audit", "--check", *flags(tmp_path)).err
    assert prompts(tmp_path) == []


@pytest.mark.parametrize(("code", "cap"), [(OPPOSITE, ("--max-tokens", "10")), ("sys.exit(1)", ()), ("print(7)", ())])
def test_a_cap_or_a_fault_leaves_the_certain_findings_and_the_pair_for_later(file, tmp_path, code, cap):
    file.write_text(LINES + "- Indent with 2 spaces.\n")
    report = run_json("audit", *flags(tmp_path, code), *cap)
    assert [each["problem"] for each in report["findings"]] == ["duplicate"]
    assert report["shortfall"].startswith("The model has not judged 1 related pair")
    assert run_json("audit", *flags(tmp_path))["asked"] == 1
