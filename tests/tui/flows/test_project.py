from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.proposals.queue import save
from support.app import SMALL, running


@pytest.fixture
def blog(world, home):
    """A second project, with one proposal."""
    other = replace(world, project=home / "code" / "blog")
    (other.project / ".git").mkdir(parents=True)
    other.propose("drafts", ("Keep drafts out of the feed.",) * 3, [("", "no drafts"), ("", "drafts again")])
    return other.project


async def test_started_inside_a_project_the_app_opens_on_it_and_one_key_shows_all(world, blog, monkeypatch):
    (blog / "posts").mkdir()
    monkeypatch.chdir(blog / "posts")
    async with running(world, SMALL) as user:
        assert "blog · 1/1" in user.words and "P all projects" in user.words
        await user.press("e")
        assert "Nothing waits in blog." in user.words and "4 proposals more" in user.words
        await user.press("P")
        assert "1/4" in user.words and user.app.project == ""
        await user.burst("P", *"shop", "enter")
        assert "shop · 1/4" in user.words


async def test_the_app_opens_with_what_happened_since_the_last_visit(world, monkeypatch):
    async with running(world, SMALL) as user:
        assert "Since" not in user.words
        await user.press("q")
    monkeypatch.setattr(clock, "now", lambda: "2026-04-03T12:00:00.000Z")
    save(world.review.store, replace(world.review.entry("uv").proposal, created="2026-04-01T00:00:00.000Z"))
    async with running(world, SMALL) as user:
        assert "Since 27 Mar: 1 new proposal." in user.words
        await user.press("e")
        await user.app.changed()
        await user.press("j")
        assert "Since" not in user.words
