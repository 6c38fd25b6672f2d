"""One rule from the first correction to its retirement and back, through the real scan and commands."""

from saidonce.core import clock
from support.cli import run, run_json
from support.logs import agent, append, jsonl, user

RULE = "Use pnpm, not npm, to install packages."
BY_HAND = "Use pnpm, not npm, to install all packages."
SHARPER = "Install packages with pnpm only; never run npm."
ORIGINAL = {
    "CLAUDE.md": b"# Shop\n\n## Tooling\n\n- Format with Biome.\n",
    "AGENTS.md": b"# Shop\r\n\r\n## Tooling\r\n\r\n* Format with Biome.\r\n",
}


def test_the_whole_life_of_a_rule(config, project, monkeypatch):
    def on(day):
        monkeypatch.setattr(clock, "now", lambda: f"2026-03-{day:02}T12:00:00.000Z")

    def correct(day, words):
        on(day)
        session = {"cwd": str(project), "sessionId": f"s{day}", "timestamp": f"2026-03-{day:02}T10:00:00.000Z"}
        records = [agent(2 * day, "I ran npm install.", **session), user(2 * day + 1, words, **session)]
        append(config.places.claude / "projects" / "shop" / f"s{day}.jsonl", jsonl(*records))
        run("scan", "--since", "all")

    def files():
        return {path.name: path.read_bytes() for path in project.glob("*.md")}

    def holding(text):
        return {
            "CLAUDE.md": ORIGINAL["CLAUDE.md"] + f"- {text}\n".encode(),
            "AGENTS.md": ORIGINAL["AGENTS.md"] + f"* {text}\r\n".encode(),
            "GEMINI.md": fresh.replace(RULE.encode(), text.encode()),
        }

    def rule():
        (only,) = run_json("rules")
        return only

    monkeypatch.chdir(project)
    for name, content in ORIGINAL.items():
        (project / name).write_bytes(content)

    # Proposed
    correct(1, "No, use pnpm, not npm.")
    correct(2, "Don't use npm to install packages. Use pnpm.")
    correct(3, "Always use pnpm instead of npm here.")
    (proposal,) = run_json("list")
    assert proposal["occurrences"] == 3
    assert files() == ORIGINAL

    # Accepted
    on(4)
    run("accept", proposal["id"], "--text", RULE, "--scope", "project", "--agent", "claude-code,codex,gemini")
    assert (rule()["status"], files()) == ("approved", ORIGINAL)

    # Written for three agents
    run("apply", "--yes")
    fresh = files()["GEMINI.md"]
    assert fresh.endswith(f"- {RULE}\n".encode())
    assert (rule()["status"], files()) == ("applied", holding(RULE))
    assert run_json("audit")["findings"] == []

    # Edited by hand
    edited = holding(RULE) | {"CLAUDE.md": holding(BY_HAND)["CLAUDE.md"]}
    (project / "CLAUDE.md").write_bytes(edited["CLAUDE.md"])
    assert (run_json("why", "CLAUDE.md:6")["status"], len(rule()["files"])) == ("by-hand", 2)
    run("apply", "--yes")
    assert files() == edited
    run("locate", rule()["id"], "CLAUDE.md:6")
    found = run_json("why", "CLAUDE.md:6")
    assert (found["id"], len(found["proposals"][0]["evidence"])) == (rule()["id"], 3)
    run("apply", "--yes")
    edited = holding(BY_HAND)
    assert files() == edited

    # Relapsed
    correct(5, "You used npm again. Use pnpm, not npm!")
    assert (rule()["relapses"], run_json("list")) == (1, [])
    correct(6, "Stop using npm to install packages, we use pnpm.")
    (reopened,) = run_json("list")
    assert (reopened["relation"], rule()["relapses"], files()) == ("ignored", 2, edited)
    assert "Before: 3 corrections in 3 sessions. After: 2 corrections in 2 sessions." in run("why", rule()["id"])

    # Reworded, with no second copy
    on(7)
    run("accept", reopened["id"], "--text", SHARPER)
    run("apply", "--yes")
    assert (rule()["text"], files()) == (SHARPER, holding(SHARPER))
    assert [version["text"] for version in run_json("why", "AGENTS.md:6")["versions"]] == [RULE, BY_HAND, SHARPER]

    # Retired
    run("retire", rule()["id"])
    assert files() == holding(SHARPER)
    run("apply", "--yes")
    assert (rule()["status"], files()) == ("retired", ORIGINAL)

    # Undone, a write and its decision at a time
    for expected in (holding(SHARPER), edited):
        run("undo", "--yes")
        run("undo", "--yes")
        assert (rule()["status"], files()) == ("applied", expected)
    assert [each["id"] for each in run_json("list")] == [reopened["id"]]
    assert run_json("stats")["acceptance"] == {"count": 1, "total": 1, "rate": 1.0}
