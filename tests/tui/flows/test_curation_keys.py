import pytest

from saidonce.core.ingest import scan
from support.app import AGENTS_MD, SMALL, USE_UV, running, snapshot
from support.curating import groups, holding, say, write_logs
from support.scanning import UV, tell, with_model

WIDE = (120, 36)


@pytest.fixture
def scanned(empty_world):
    empty_world.file.unlink()
    write_logs(empty_world.config, empty_world.project)
    scan(empty_world.review)
    return empty_world


async def rescan(user, world):
    say(world.config, world.project, UV, "uv5", days_ago=1)
    scan(world.review)
    await user.app.changed()


async def open_proposal(user, world, session):
    await user.app.show_proposal(holding(world.review, session).id)
    await user.press("v", "escape")


async def test_quotes_are_dropped_split_and_joined_and_each_is_undone_after_a_rescan(scanned):
    review = scanned.review
    async with running(scanned, SMALL) as user:
        await open_proposal(user, scanned, "uv1")
        await user.press("t", "x")
        assert "Dropped 1 quote" in user.words and "3 times" in user.words
        await user.press("t", " ", " ", " ", "s")
        assert "Leave at least one" in user.words
        await user.press(" ", "s")
        assert groups(review) == ["t1 t2 t3", "uv1", "uv2 uv3"]
        await user.press("j")
        assert user.app.review_screen.proposal == holding(review, "uv2")
        await user.press("k", "g")
        await user.burst(*"tests", "enter")
        await rescan(user, scanned)
        assert [each.replace(" uv5", "") for each in groups(review)] == ["t1 t2 t3 uv1", "uv2 uv3"]
        await user.press("u", "u")
        assert len(groups(review)) == len(user.app.review_screen.cursor.entries) == 2
        await user.press("u")
        assert "Undid: drop 1 quote" in user.words
    assert sorted(" ".join(groups(review)).split()) == ["t1", "t2", "t3", "uv1", "uv2", "uv3", "uv4", "uv5"]
    assert holding(review, "uv4") == holding(review, "uv1") != holding(review, "t1")


async def test_not_that_rule_shows_the_new_diff_and_leaves_the_line(world):
    async with running(world, WIDE) as user:
        await user.press("N")
        assert "replaces no line" in user.words
        await user.press("j", "c", "N")
        assert "a new rule now" in user.words and "contradicts" not in user.words
        scan(world.review)
        await user.press("u")
        assert world.review.entry("uv").proposal.subjects and "contradicts" in user.words
        await user.press("U", "enter", "w", "enter")
    assert USE_UV in world.file.read_text() and set(AGENTS_MD.split("\n")) < set(world.file.read_text().split("\n"))


async def test_one_key_renews_the_wordings(world, monkeypatch):
    async with running(world, SMALL) as user:
        await user.press("R")
        assert "needs a model" in user.words
    with_model(world.config, monkeypatch, {"a": "Run pytest.", "b": "Test it first.", "c": "Check claims."})
    async with running(world, SMALL, distiller="command") as user:
        await user.press("a", "R")
        await user.until("Worded afresh")
        assert user.app.review_screen.draft.text == "Test it first."
        scan(world.review)
        await user.press("u")
        assert "Test it first." not in user.words


async def test_a_false_relapse_is_taken_off_in_memory(scanned):
    review = scanned.review
    scanned.file.write_text(f"- {UV}\n")
    say(scanned.config, scanned.project, UV, "r1", days_ago=2)
    scan(review)
    (line,) = review.memory()
    at_first = review.relapses_of(line)
    async with running(scanned, SMALL) as user:
        await user.press("2")
        for _ in range(4):
            await user.press("j")
        await user.press("t", "x")
        assert "Took 1 relapse off" in user.words
        await rescan(user, scanned)
        assert "r1" not in {each.session for each in review.relapses_of(line)}
        await user.press("u")
    assert at_first and set(at_first) < set(review.relapses_of(line))


async def test_marked_results_become_a_proposal_from_any_screen(scanned):
    review = scanned.review
    async with running(scanned, SMALL) as user:
        await user.burst("4", "F", *"migra")
        assert "2 of 11 turns" in user.words
        await user.press("enter", "v")
        assert "That is done." in user.words
        await user.press("escape", "escape")
        assert user.app.place == "Stats"
        await user.burst("F", *"migra", "enter", " ", " ", "/", "ctrl+u", *"xylophone", "enter")
        assert "2 marked" in user.words
        await user.press("p")
        assert user.app.place == "Review" and user.app.review_screen.proposal == holding(review, "m1")
        await rescan(user, scanned)
        assert "m1 m2" in groups(review)
        await user.press("u")
        assert len(groups(review)) == len(user.app.review_screen.cursor.entries) == 2


async def test_more_like_this_adds_missed_evidence(scanned):
    tell(scanned.config, "late", scanned.project, "Which version of pip do we have?", 1)
    scan(scanned.review)
    async with running(scanned, SMALL) as user:
        await open_proposal(user, scanned, "uv1")
        await user.press("t", "l")
        assert "Which version of pip" in user.pane("#turn")
        await user.press("a")
        await rescan(user, scanned)
        assert "late uv1 uv2 uv3 uv4 uv5" in groups(scanned.review)
        await user.press("u")
    assert "uv1 uv2 uv3 uv4 uv5" in groups(scanned.review)


async def test_a_search_is_narrowed_and_says_how_to_get_expired_turns_back(scanned, home):
    tell(scanned.config, "blog", home / "code/blog", "These migrations are slow.", 1)
    scan(scanned.review)
    scanned.review.store.turns.remove(*(turn.id for turn in scanned.review.store.turns.where(session="m2")))
    async with running(scanned, SMALL) as user:
        await user.burst("F", *"migrations", "enter")
        assert "2 of 11 turns" in user.words and "1 older turn is no longer stored" in user.words
        await user.press("r")
        assert "3 of 12 turns" in user.words and "no longer stored" not in user.words
        await user.burst("f", *"blog", "enter")
        assert "1 of 1 turn" in user.words
        await user.burst("f", *"..2001-01-01", "enter")
        assert "No match" in user.words and "blog, to 2001-01-01" in user.words
        await user.burst("f", *"someday", "enter")
        assert "not a date" in user.words


@pytest.mark.parametrize("size", [SMALL, WIDE], ids=["small", "wide"])
@pytest.mark.parametrize("keys", ["t ", "Ftest\r "], ids=["quotes", "search"])
def test_it_looks_right(snap_compare, world, size, keys):
    assert snapshot(snap_compare, world, size, *("enter" if key == "\r" else key for key in keys))
