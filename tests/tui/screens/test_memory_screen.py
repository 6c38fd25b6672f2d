from collections import Counter

import pytest

from saidonce.core.model import Recalled, Relapse
from saidonce.core.review import Draft
from support.app import AGENTS_MD, LARGE, RUN_TESTS, SMALL, running, snapshot
from support.memory import long_file


@pytest.fixture
def governed(world):
    """The test rule is applied, has relapsed and was recalled; a second rule waits to be written."""
    review = world.review
    proposal = review.entry("tests").proposal
    review.accept(proposal)
    review.apply(review.plan())
    [rule] = review.rules()
    review.store.relapses.put(Relapse(id="again", line=rule.id, critique=proposal.evidence[1]))
    review.store.recalls.put(Recalled(id=rule.id, times=4, last=rule.created))
    review.add(Draft(text="Answer in British English.", scope="user"))
    return world


async def find(driver, words):
    await driver.press("2", "/")
    await driver.type(words)
    await driver.press("enter")


async def test_it_lists_every_rule_by_file_and_section_with_their_sizes(governed):
    async with running(governed, LARGE) as driver:
        await driver.press("2")
        listed = driver.pane("#rules")
        assert "~/code/shop/AGENTS.md 18 of 200 lines, 92 tokens" in listed
        assert "⊟ Releases 3 lines, 12 tokens · Tag from main only." in listed
        assert "· Use pip to install packages." in listed
        assert f"✓ {RUN_TESTS} relapsed ×1 · recalled ×4" in listed
        assert "Not written yet + Answer in British English." in listed
        assert "At the start of every session Claude Code" in driver.pane("#story")
        await driver.press(*"jjjjjk")
        assert driver.pane("#story").startswith("Use pip")
        await driver.press("G")
        assert driver.pane("#story").startswith("Answer in British")
        await driver.press("home")
        assert driver.pane("#story").startswith("At the start")


async def test_it_follows_a_file_that_is_edited_while_it_is_open(world):
    async with running(world, LARGE) as driver:
        await driver.press("2")
        file = world.project / "AGENTS.md"
        file.write_text(file.read_text().replace("Use pip", "Use conda"))
        await driver.until("Use conda to install")
        assert "Use pip" not in driver.pane("#rules")


async def test_search_narrows_and_why_leads_to_the_quotes(governed):
    async with running(governed, SMALL) as driver:
        await find(driver, "relapsed")
        assert "Format with ruff" not in driver.words
        await driver.press("y")
        assert "The refund test still fails" in driver.words
        await driver.press("escape", "/")
        await driver.type("zz")
        assert "No rule holds" in driver.words
        await driver.press("escape")
        assert "Format with ruff" in driver.words


async def test_an_edit_shows_its_diff_and_is_written_and_undone(world):
    async with running(world) as driver:
        await find(driver, "ruff")
        await driver.press("e", "backspace")
        await driver.type(" on save.")
        assert "+ - Format with ruff on save." in driver.words
        await driver.press("enter", "w", "enter")
        assert world.file.read_text() == AGENTS_MD.replace("ruff.", "ruff on save.")
        await driver.press("r", "down", "enter", "enter", "w", "enter")
        assert world.file.read_text() == AGENTS_MD
        await driver.press("u", "enter")
        assert "on save" in world.file.read_text()


async def test_a_rule_is_retired_and_restored(world):
    async with running(world) as driver:
        await find(driver, "ruff")
        await driver.press("x")
        assert "- - Format with ruff." in driver.words
        await driver.press("enter", "w", "enter", "e")
        assert ("ruff" in world.file.read_text(), "This rule is retired" in driver.words) == (False, True)
        await driver.press("r", "enter", "w", "enter")
        assert world.file.read_text() == AGENTS_MD


async def test_a_merge_offers_the_nearest_rule_first(world):
    world.file.write_text(AGENTS_MD + "- Always format the code with ruff.\n")
    async with running(world) as driver:
        await find(driver, "tooling ruff")
        await driver.press("g", "enter", "enter", "w", "enter")
    assert world.file.read_text() == AGENTS_MD


async def test_a_rule_moves_to_the_users_file(world):
    async with running(world) as driver:
        await find(driver, "ruff")
        await driver.press("s", "h", "enter", "w", "enter")
    assert "ruff" not in world.file.read_text()
    assert "- Format with ruff." in (world.config.places.claude / "CLAUDE.md").read_text()


async def test_escape_changes_nothing(world):
    async with running(world) as driver:
        await driver.press("2", "j", "j")
        for key in "esgxaMo":
            await driver.press(key, "escape")
    assert world.review.store.decisions.all() == []


async def test_an_empty_memory_says_what_to_do_and_takes_a_rule_as_plain_text(empty_world):
    async with running(empty_world, SMALL) as driver:
        await driver.press("2", "x")
        assert "Memory is empty." in driver.words
        assert "no rule under the cursor" in driver.words
        await driver.press("a")
        await driver.type("Type it as list[int] [/bold].")
        await driver.press("enter", "enter")
        assert "+ Type it as list[int] [/bold]." in driver.pane("#rules")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
def test_the_memory_screen_looks_right(snap_compare, governed, size):
    assert snapshot(snap_compare, governed, size, "2", *"jjjjjjjj")


async def test_sections_fold_and_a_long_line_is_read_whole(world):
    world.file.write_text(AGENTS_MD.replace("ruff.", f"ruff, {'again and ' * 30}to the end."))
    async with running(world, LARGE) as driver:
        await driver.press("2", "z")
        assert ("⊞ Tooling" in driver.pane("#rules"), "Use pip" in driver.pane("#rules")) == (True, False)
        await driver.press(*"jjjljjo")
        assert "again and to the end." in driver.words
        await driver.press("escape", "h")
        assert "▸ ⊞ Tooling" in driver.pane("#rules")


async def test_selected_lines_and_sections_are_retired_as_one_action(world):
    async with running(world, LARGE) as driver:
        await driver.press("2", *"jjjjv", "G", "k", "v", "x")
        assert "Retire 1 section and 1 line?" in driver.words
        await driver.press("enter")
        assert "to remove" in driver.pane("#rules")
        await driver.press("w", "enter")
        gone = ("- Use pip to install packages.\n", "\n## Releases\n\n- Tag from main only.\n")
        assert world.file.read_text() == AGENTS_MD.replace(gone[0], "").replace(gone[1], "")
        await driver.press("u", "enter", "u")
    assert (world.file.read_text(), world.review.unwritten()) == (AGENTS_MD, 0)


async def test_a_section_that_changes_behind_its_preview_is_not_approved(world):
    async with running(world, LARGE) as driver:
        await driver.press("2", *"jjjM", "enter")
        world.file.write_text(AGENTS_MD.replace("pip", "conda"))
        await driver.press("enter")
        assert "has changed since the preview" in driver.words
    assert world.review.unwritten() == 0


async def test_a_long_file_is_slimmed_in_seven_keys_and_undone_to_the_byte(world):
    world.file.write_text(text := long_file())
    async with running(world) as driver:
        await driver.press("2", "S")
        assert "tokens fewer" in driver.words
        await driver.press("M", "enter", "enter", "w", "enter")
        assert len(world.file.read_text().splitlines()) < 200
        now = Counter(line for file in world.project.rglob("*.md") for line in file.read_text().splitlines())
        assert not Counter(filter(None, text.splitlines())) - now
        await driver.press("u", "enter")
    assert world.file.read_text() == text
    assert not (world.project / ".agents").exists()
