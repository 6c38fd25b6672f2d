import pytest

from saidonce.core.checks.definition import in_force
from saidonce.core.ingest import ScanRequest, scan
from saidonce.core.ingest.replay import replay
from saidonce.core.model import Check
from saidonce.core.review import Draft
from saidonce.core.review.checking import set_check
from support.app import empty_world, running, steady  # noqa: F401
from support.calls import claude_log


@pytest.fixture
def world(empty_world):  # noqa: F811
    logs = empty_world.config.places.claude / "projects" / "shop"
    claude_log(logs, "s1", empty_world.project, "cd web && yarn add left-pad", "yarn why react")
    claude_log(logs, "s2", empty_world.project, "ls", days_ago=2)
    return empty_world


async def test_a_false_hit_at_the_gate_becomes_an_exception(world):
    world.propose("p1", ["Use pnpm."] * 3, [("", "use pnpm")], check=Check(run=("yarn",)))
    replay(world.review, ScanRequest())
    async with running(world) as user:
        assert "Counts running `yarn` · broken in 1 of 2 sessions" in user.words
        assert "✗ yarn why react" in user.words
        await user.press("X", "X")
        assert "This lets 1 of 2 hits through" in user.words
        await user.press("enter", "enter")
        assert "yarn add left-pad" in user.words and "✗ yarn why" not in user.words
        await user.press("enter")
    assert [rule.check for rule in world.review.rules()] == [Check(run=("yarn",), exceptions=("yarn why react",))]


async def test_the_form_shows_the_hits_before_the_check_is_kept_and_write_puts_it_in_force(world):
    world.file.write_text("- Use pnpm.\n")
    scan(world.review)
    async with running(world) as user:
        await user.press("2", "/")
        await user.type("pnpm")
        await user.press("enter", "c", "enter")
        assert "Give a command" in user.words
        await user.press("e")
        await user.type("yarn add, npm")
        await user.press("enter", *["j"] * 8, "h", "enter")
        assert "Blocks running `yarn add` or `npm`" in user.words and "yarn add left-pad" in user.words
        await user.press("enter")
        assert not in_force(world.review.store)
        assert "No agent is connected" in user.words
        await user.press("w")
        assert "Change 1 check?" in user.words
        await user.press("enter")
        assert [each["action"] for each in in_force(world.review.store)] == ["block"]
        await user.press("c", "x", "w", "enter")
    assert not in_force(world.review.store)
    assert world.file.read_text() == "- Use pnpm.\n"


async def test_live_and_stats_show_a_break(world):
    rule = world.review.add(Draft(text="Use pnpm.", scope="user"))
    set_check(world.review, world.review.line(rule.id), Check(run=("yarn add",)))
    claude_log(world.config.places.claude / "projects" / "shop", "s3", world.project, "yarn add x", days_ago=0.1)
    scan(world.review)
    async with running(world) as user:
        await user.press("3")
        await user.until("broke: Use pnpm. (yarn add")
        await user.press("4")
        assert "broken in 2 of 3 sessions" in user.words
