import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from saidonce.core import clock, demo, ingest, sources, stats
from saidonce.core.errors import InputError
from saidonce.core.review import Review
from saidonce.core.review.checking import tally

ROOT = Path(__file__).parents[2]


class Stop:
    """An event that never waits, and is set after some records."""

    def __init__(self, after=1000):
        self.left = after

    def wait(self, _seconds):
        self.left -= 1
        return self.left < 0


def turns_in(config):
    roots = [root.path for root in sources.default_roots(config)] + [config.places.inbox]
    readings = [sources.read_log(path) for path in sources.find_logs(roots, missing_ok=True)]
    assert not [problem for reading in readings for problem in reading.problems]
    return [turn for reading in readings for turn in reading.turns]


@pytest.mark.parametrize("now", ["2024-02-29T00:00:01.000Z", "2026-03-20T12:00:00.000Z", "2031-01-05T23:59:59.000Z"])
def test_the_samples_lie_in_the_last_thirty_days_whatever_the_date(tmp_path, monkeypatch, now):
    monkeypatch.setattr(clock, "now", lambda: now)
    config = demo.prepare(tmp_path / "demo")
    times = [turn.time for turn in turns_in(config)] + [each.time for each in Review(config).store.decisions.all()]
    assert clock.days_ago(30) < min(times) < max(times) < now


def test_every_agent_speaks_in_the_demos_own_repositories(tmp_path):
    config = demo.prepare(tmp_path / 'a "démo"')
    turns = turns_in(config)
    assert {turn.agent for turn in turns} == {"claude-code", "codex", "gemini", "critiques"}
    assert {turn.channel for turn in turns} >= {"prompt", "tool-refusal", "plan-refusal", "mid-turn", "critique"}
    projects = {config.places.expand(turn.project) for turn in turns}
    assert projects == {config.places.home / "code" / name for name in demo.PROJECTS}


def test_nothing_of_the_users_is_touched(tmp_path, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
    demo.replay(demo.prepare(tmp_path / "demo"), Stop())
    assert not list(home.iterdir())


def test_a_folder_in_use_is_refused(home):
    (home / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="empty folder"):
        demo.prepare(home)


def test_the_past_rules_stand_in_memory_since_two_weeks(tmp_path):
    config = demo.prepare(tmp_path / "demo")
    review = Review.open(config)
    added = [rule for rule in review.rules() if not rule.proposals]
    assert [rule.text for rule in added] == list(demo.PAST_RULES)
    for rule in added:
        assert rule.text in (config.places.claude / "CLAUDE.md").read_text()
        assert clock.days_ago(15) < rule.placements[0].time < clock.days_ago(13)
    assert review.unwritten() == 0
    assert (config.places.home / "code/ferry-web/CLAUDE.md").read_text() == (
        ROOT / "sample_sessions/memory/ferry-web.md"
    ).read_text()


def test_the_replay_writes_in_the_present_until_it_is_stopped(tmp_path):
    config = demo.prepare(tmp_path / "demo")
    known, start = turns_in(config), clock.now()
    demo.replay(config, Stop(after=2))
    (turn,) = set(turns_in(config)) - set(known)
    assert turn.time >= start


def test_the_replay_ends_quietly_when_its_folder_is_gone(config, home):
    demo.replay(config, Stop())
    assert not list(home.iterdir())


def test_every_sample_reaches_a_wheel_and_no_agent_would_load_one():
    globs = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["*"]
    samples = [path.relative_to(ROOT) for path in (ROOT / "sample_sessions").glob("*/**/*.*")]
    for path in samples:
        assert path.suffix == ".pyc" or any(fnmatch(str(path), glob) for glob in globs)
        assert path.name not in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
        assert not any(part.startswith(".") for part in path.parts)


def test_a_scan_of_the_demo_shows_each_kind_of_finding_and_the_replay_adds_a_proposal(tmp_path):
    review = Review.open(demo.prepare(tmp_path / "demo"))
    assert not ingest.scan(review).problems
    points = stats.gather(review).over_time
    assert sum(bool(point.acceptance.total) for point in points) >= 5
    assert any(point.relapses for point in points) and any(point.cost for point in points)
    queue = review.queue()
    proposals = [entry.proposal for entry in queue]
    subjects = {(each.relation, line.text) for each in proposals for line in each.subjects}
    assert ("conflicts", "Use npm to install packages.") in subjects
    assert ("ignored", "Never edit a merged migration; add a new one.") in subjects
    assert ("ignored", demo.PAST_RULES[0]) in subjects
    assert [each.change.after.count("without asking") for each in proposals if each.change] == [1]
    assert any({said.agent for said in each.evidence} == {"claude-code", "codex", "gemini"} for each in proposals)
    assert any(each.origin == "evaluator" for each in proposals)
    assert any(entry.flag for entry in queue)
    assert any(entry.ready for entry in queue)

    demo.replay(review.config, Stop())
    new = review.store.proposals.many(ingest.scan(review).proposals)
    assert any("logger" in each.wordings.b for each in new)


def test_the_demo_shows_a_rule_before_and_after_and_a_suggested_check_with_its_hits(tmp_path):
    review = Review.open(demo.prepare(tmp_path / "demo"))
    ingest.scan(review)
    (checked,) = stats.gather(review).checks
    assert (checked.before.broken, checked.after.broken, checked.after.applied > 0) == (2, 0, True)
    (lesson,) = [entry.proposal for entry in review.queue() if entry.proposal.check]
    assert "make seed" in lesson.subjects[0].text
    assert len(tally(review, lesson).hits) == 3
