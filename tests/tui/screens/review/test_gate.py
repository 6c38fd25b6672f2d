import sys
from dataclasses import replace

import pytest
from textual import events

from saidonce.core.model import FileChange
from support.app import AGENTS_MD, LARGE, RUN_TESTS, SMALL, USE_UV, running


async def test_the_diff_follows_the_chosen_wording_and_enter_accepts_it(world):
    async with running(world) as user:
        for key, words in (("a", "Run tests/test_refunds.py"), ("b", "Run the relevant"), ("c", "Say what you")):
            await user.press(key)
            assert f"14 + - {words}" in user.pane("#diff")
        await user.press("enter")
        await user.until("1 to write")
        assert "uv, not pip" in user.pane("#critique")
    assert [rule.text for rule in world.review.rules()] == ["Say what you checked and what you only assume."]
    assert world.file.read_text() == AGENTS_MD


async def test_a_proposal_says_why_it_ranks_where_it_does_and_what_it_would_replace_or_weaken(world):
    async with running(world, LARGE) as user:
        assert "Said 3 times in 3 sessions" in user.words and "preview · a caught mistake" in user.words
        assert not any(jargon in user.words for jargon in ("confidence", "rated", "error-catch", "claude-"))
        await user.press("i")
        assert "confidence 3.0; ready" in user.words and "rated 0.90" in user.words and "error-catch ×3" in user.words
        await user.press("escape", "j")
        assert "≠ This contradicts a line" in user.pane("#critique")
        assert f"7 - - Use pip to install packages. 7 + - {USE_UV}" in user.pane("#diff")
        await user.press("end")
        assert "! Take care: it" in user.pane("Gate > Pane")


async def test_the_diff_follows_typing_and_fast_typing_arrives_in_order(world):
    async with running(world) as user:
        await user.burst("r", "backspace", *", eachx", "backspace", *" time.")
        assert "done, each time." in user.pane("#diff")
        await user.press("enter")
        await user.burst("d", *"Use uv.", "enter")
    rewritten, own = (verdict for _, verdict in world.review.history().verdicts())
    assert (rewritten.text, rewritten.choice, rewritten.rewritten) == (RUN_TESTS[:-1] + ", each time.", "b", True)
    assert (own.text, own.choice) == ("Use uv.", None)


async def test_tab_keeps_my_wording_while_i_look_at_other_proposals(world):
    async with running(world) as user:
        await user.burst("d", *"Test first.", "tab")
        await user.press("j", "k")
        assert "▸ D my own Test first." in user.words
        assert world.verdicts() == []


async def test_an_empty_wording_is_refused_and_the_field_stays_open(world):
    async with running(world) as user:
        await user.press("d", "enter")
        assert "The rule is empty" in user.words
        await user.burst(*"Test.", "enter")
    assert [rule.text for rule in world.review.rules()] == ["Test."]


async def test_escape_is_never_a_verdict(world):
    async with running(world, SMALL) as user:
        for keys in ("", "rzzz", "dzzz", "xzzz", "sl", "v", "/zzz", ":", "?"):
            await user.burst(*keys, "escape")
        assert f"▸ B broad {RUN_TESTS}" in user.words
        assert "a line in AGENTS.md · shop" in user.words
    assert len(world.review.store.decisions) == 0


async def test_skip_and_reject_are_told_apart_and_a_reason_is_optional(world):
    async with running(world) as user:
        await user.press("e")
        await user.burst("x", *"too strict", "enter")
        await user.press("x", "enter")
    assert world.verdicts() == [("skip", "tests"), ("reject", "uv"), ("reject", "commits")]
    assert [verdict.reason for _, verdict in world.review.history().verdicts()] == ["", "too strict", ""]


async def test_the_scope_dialog_changes_scope_kind_agents_file_and_section(world):
    async with running(world) as user:
        await user.press("s", "l")
        assert "~/.claude/CLAUDE.md" in user.words
        await user.press("h", "j", "l")
        assert "‹ an auto-memory entry" in user.words
        await user.press("h", "j", "e")
        assert "one agent at least" in user.words
        await user.press("l", "l", "e")
        assert "GEMINI.md" in user.words
        await user.press("e", "tab")
        await user.burst("e", *"RULES.md", "enter")
        await user.burst("j", "e", *"Checks", "enter")
        await user.press("enter")
        assert "## Checks" in user.pane("#diff")
        assert world.verdicts() == []
        await user.press("enter")
    (target,) = world.review.rules()[0].targets
    assert (target.file, target.section) == (str(world.project / "RULES.md"), "Checks")


async def test_a_typed_glob_becomes_a_path_scope(world):
    async with running(world) as user:
        await user.burst("s", "e", *"src/**", "enter", "enter")
        await user.press("enter")
    assert world.review.rules()[0].scope == "path:src/**"


async def test_the_editor_rewrites_the_wording_and_its_failure_changes_nothing(world, monkeypatch):
    async with running(world) as user:
        await user.press("o")
        assert "Set $VISUAL or $EDITOR" in user.words
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await user.press("o")
        assert "Cannot run `no-such-editor`" in user.words
        monkeypatch.setenv("VISUAL", f"""{sys.executable} -Sc 'import sys; open(sys.argv[1], "a").write("Twice.")'""")
        await user.press("o", "enter")
    assert world.review.rules()[0].text == f"{RUN_TESTS} Twice."


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("os.remove(sys.argv[1])", "The editor left no file."),
        ("sys.exit(3)", "ended with code 3"),
        ("os.kill(os.getppid(), 2); os.kill(os.getpid(), 2)", "was interrupted"),  # as Ctrl-C reaches both
    ],
    ids=["removed", "failed", "interrupted"],
)
async def test_an_editor_that_goes_wrong_leaves_the_review_as_it_was(world, monkeypatch, code, words):
    monkeypatch.setenv("EDITOR", f"{sys.executable} -Sc 'import os, sys; {code}'")
    async with running(world, SMALL) as user:
        await user.press("o")
        assert words in user.words and f"▸ B broad {RUN_TESTS}" in user.words


async def test_a_rule_with_one_wording_offers_it_once(empty_world):
    empty_world.propose("one", ("Prices are cents.",) * 3, [], origin="import")
    async with running(empty_world, SMALL) as user:
        await user.press("c")
        assert user.pane("Gate > Pane").startswith("▸ A rule Prices are cents. D write my own")
        assert "no such wording" in user.words


async def test_a_paste_is_text_in_a_field_and_nothing_elsewhere(world):
    async with running(world) as user:
        user.app.post_message(events.Paste("exq\n"))
        await user.press("d")
        user.app.post_message(events.Paste("y" * 1_000_000))
        await user.until("That paste has 1,000,000 characters")
        user.app.post_message(events.Paste("Two\rlines\x1b."))
        await user.press("enter")
    assert [rule.text for rule in world.review.rules()] == ["Two lines␛."]
    assert world.verdicts() == [("accept", "tests")]


async def test_a_long_wording_wraps_and_is_never_cut_short(empty_world):
    words = [f"w{number}x" for number in range(150)]
    empty_world.propose("long", ("Short.", " ".join(words), "漢字" * 60), [("", "one")])
    async with running(empty_world, SMALL) as user:
        seen = {"#diff": set(), "Gate > Pane": set()}
        for pane, found in seen.items():
            await user.press("tab", "backspace", "backspace")
            for _ in range(16):
                found.update(user.pane(pane).split())
                await user.press("pagedown")
            assert found >= set(words)
        assert user.pane("Gate > Pane").count("漢") == 60


async def test_a_target_that_cannot_be_written_says_why_in_the_diff(world):
    world.file.unlink()
    (world.project / ".git").rmdir()
    world.project.rmdir()
    async with running(world) as user:
        assert user.pane("#diff").startswith("✗ ")
        await user.press("enter", "w")
        assert "Nothing was written" in user.words
    assert world.review.rules()[0].status == "approved"


async def test_merge_and_retire_proposals_show_the_lines_that_would_go(empty_world):
    world = empty_world
    world.propose("seed", ("a.", "b.", "c."), [], belief=0)
    lines = {line.text: line for line in world.review.memory()}
    pair = (lines["Use pip to install packages."], lines["Format with ruff."])
    world.propose("m", ("Use pip and ruff.",) * 3, [], action="merge", origin="audit", subjects=pair, belief=0.9)
    world.propose(
        "r", ("Retire it.",) * 3, [], action="retire", origin="audit", subjects=(lines["Tag from main only."],)
    )
    async with running(world) as user:
        assert user.pane("Gate > Pane").count("Use pip and ruff.") == 1
        await user.press("enter")
        assert "- - Tag from main only." in user.pane("#diff")
        await user.press("v")
        assert "does not come from a conversation" in user.words
        await user.press("enter", "w", "enter")
    text = world.file.read_text()
    assert "- Use pip and ruff." in text and "Format with" not in text and "Tag from" not in text


async def test_what_an_agent_wrote_can_be_kept_reverted_or_rewritten_line_by_line(empty_world):
    file = empty_world.config.places.claude / "projects/shop/memory/db.md"
    file.parent.mkdir(parents=True)
    file.write_text("# DB\nReset it freely.\n")
    proposal = empty_world.propose("w", ("Keep it.", "Revert it.", "Put it back."), [], action="revert", origin="agent")
    change = FileChange(file=str(file), before="# DB\nAsk first.\n", after=file.read_text())
    empty_world.review.store.proposals.put(replace(proposal, change=change))
    async with running(empty_world) as user:
        assert "+ Reset it freely." in user.pane("#critique")
        assert "+ Ask first." in user.pane("#diff")
        await user.press("a")
        assert user.pane("#diff") == "No file would change."
        await user.burst("r", "ctrl+j", *"Not on Fridays.", "enter")
        await user.press("w", "enter")
    assert file.read_text() == "# DB\nReset it freely.\nNot on Fridays.\n"
