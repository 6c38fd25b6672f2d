"""Each agent serves as the model of a scan: through the user's own provider, with no tools, files or log."""

import json

import pytest

from support.cli import attempt, run, run_json
from support.mock_provider import Use, tool_names

MOST_TOOLS = {"claude": 0, "codex": 4, "gemini": 0, "opencode": 0}
NO_LESSONS = {"lessons": []}


@pytest.mark.parametrize("preset", MOST_TOOLS)
def test_a_scan_reaches_the_model_and_gives_it_nothing_else(preset, model, home, project):
    def answer(request):
        structured = "StructuredOutput" in tool_names(request) and "tool_result" not in json.dumps(request["messages"])
        return Use("StructuredOutput", NO_LESSONS) if structured else json.dumps(NO_LESSONS)

    model.fallback = answer
    if preset != "opencode":
        run("connect", preset, "--yes")
    (home / "diary.txt").write_text("A private sentence.")
    words = f"Stop using yarn for the pelican package, see @~/diary.txt and @{home}/diary.txt"
    record = {"type": "user", "uuid": "u", "sessionId": "s", "cwd": str(project), "timestamp": "2026-03-01T10:00:00Z"}
    (log := home / "session.jsonl").write_text(
        json.dumps(record | {"message": {"role": "user", "content": words}}) + "\n"
    )

    result = attempt("scan", log, "--distiller", "command", "--command", preset)

    assert result.code == 0, result.err
    assert "pelican" in model.heard()
    assert "A private sentence." not in model.heard()
    offered = {name for request in model.requests for name in tool_names(request)} - {"StructuredOutput"}
    assert len(offered) <= MOST_TOOLS[preset], offered
    assert "search_memory" not in model.heard()
    checkup = run_json("doctor")
    assert sum(place["turns"] for place in checkup["places"]) == 0
    assert not any(each["last_ran"] for each in checkup["connections"])
