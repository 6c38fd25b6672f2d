import json
import os
from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.errors import ConfigError, InputError
from saidonce.core.ingest import ScanRequest, rehearse, scan
from saidonce.core.ingest.tables import BOOKMARKS, Bookmark
from saidonce.core.review import Review
from saidonce.core.sources import Cursor
from saidonce.core.store.sessions import count_funnel, sessions
from support.logs import agent, append, codex_header, codex_prompt, history, jsonl, user
from support.scanning import log_of, on_disk, stored_texts, tell


def read(config, *paths, **filters):
    return rehearse(Review(config), ScanRequest(paths, **filters))[0]


def test_only_what_a_log_has_gained_is_read(config, store, project):
    tell(config, "s1", project, "first")
    assert read(config).turns == 1
    tell(config, "s1", project, "second")
    report = read(config)
    assert (report.turns, report.repeats) == (1, 0)
    assert [turn.number for turn in store.turns.all()] == [1, 2]
    assert [(each.id, each.turns, each.project) for each in sessions(store)] == [("s1", 2, str(project))]


def test_the_report_says_where_it_looked(config, project):
    tell(config, "s1", project, "first")
    report = read(config)
    found = {place.path: (place.exists, place.logs) for place in report.places}
    assert found[str(config.places.claude / "projects")] == (True, 1)
    assert found[str(config.places.codex / "sessions")] == (False, 0)
    assert report.looked_for == f"turns since {clock.days_ago(30)[:10]}"


def test_a_wider_window_finds_the_turns_that_were_passed_over(config, store, project):
    for days in (200, 60, 1):
        tell(config, "s1", project, f"said {days} days ago", days)
    assert read(config).older
    assert read(config).older
    assert stored_texts(store) == ["said 1 days ago"]
    assert "200 days" not in on_disk(config)
    assert (read(config, since="90d").turns, read(config, since="90d").older) == (1, True)
    report = read(config, since="all")
    assert (report.turns, report.older) == (1, False)


def test_named_paths_are_read_whatever_their_age(config, project):
    assert read(config, tell(config, "s1", project, "long ago", 400)).turns == 1


def test_a_copied_log_is_judged_by_its_records_and_not_by_its_file_time(config, project):
    os.utime(tell(config, "s1", project, "recent"), (0, 0))
    assert read(config).turns == 1


def test_a_log_that_nobody_has_touched_since_the_date_is_left_unopened(config, store, project):
    tell(config, "s1", project, "today")
    report = read(config, since=clock.days_ago(-3))
    assert (report.older, len(store.table(BOOKMARKS))) == (True, 0)


def test_dropping_a_project_or_source_filter_finds_the_rest(config, store, project, home):
    tell(config, "s1", project, "in the shop")
    tell(config, "s2", home / "blog", "in the blog")
    append(config.places.codex / "sessions" / "c.jsonl", jsonl(codex_header(), *codex_prompt(1, "to codex")))
    read(config, since="all", project="SHOP", source="claude")
    assert stored_texts(store) == ["in the shop"]
    read(config, since="all", project="shop")
    assert stored_texts(store) == ["in the shop", "to codex"]
    assert read(config, since="all").turns == 1


def test_bad_requests_are_refused_by_name(config, home):
    with pytest.raises(ConfigError, match="last tuesday"):
        ScanRequest(since="last tuesday")
    with pytest.raises(InputError, match="nowhere"):
        read(config, home / "nowhere")


def test_a_fork_counts_once_in_a_later_scan(config, store):
    append(log_of(config, "s1"), jsonl(user(1, "use tabs")))
    read(config, since="all")
    append(log_of(config, "s2"), jsonl(user(1, "use tabs", sessionId="s2"), user(2, "go on", sessionId="s2")))
    report = read(config, since="all")
    assert (report.turns, report.repeats, count_funnel(store).turns) == (1, 1, 2)


@pytest.mark.parametrize("history_first", [True, False])
def test_a_turn_in_the_history_and_a_transcript_counts_once_and_keeps_its_context(config, store, history_first):
    steps = [
        (config.places.claude / "history.jsonl", jsonl(history(2, "use tabs"))),
        (log_of(config, "s1"), jsonl(agent(1, "I used spaces."), user(2, "use tabs"))),
    ]
    for path, content in steps if history_first else reversed(steps):
        append(path, content)
        read(config, since="all")
    assert [(turn.text, turn.before) for turn in store.turns.all()] == [("use tabs", "I used spaces.")]


def test_a_resent_turn_counts_once_but_the_same_words_later_or_elsewhere_recur(config, store, project):
    for session, days in (("s1", 3), ("s1", 2.999), ("s1", 2.998), ("s1", 2), ("s2", 1)):
        tell(config, session, project, "Use  tabs" if days == 2.999 else "use tabs", days)
        read(config)
    assert [(turn.session, turn.number) for turn in store.turns.all()] == [("s1", 1), ("s1", 4), ("s2", 1)]


def test_a_log_that_is_not_understood_is_reported_by_every_scan(config):
    append(log_of(config, "odd"), b'{"hello": 1}\n')
    for _ in range(2):
        assert "no record in it was understood" in read(config).problems[0]


def test_the_bookmark_of_a_deleted_log_goes_and_its_turns_stay(config, store, project):
    log = tell(config, "s1", project, "first")
    read(config)
    log.unlink()
    read(config)
    assert (len(store.table(BOOKMARKS)), stored_texts(store)) == (0, ["first"])


def test_critiques_in_the_inbox_join_the_project_they_name_whatever_their_age(config, store, project):
    tell(config, "s1", project, "first")
    rows = [{"critique": "Cite sources.", "project": "shop", "time": "2020-01-01"}, {"critique": "Be brief."}]
    append(config.places.inbox / "notes.json", json.dumps(rows).encode())
    assert read(config).turns == 3
    turns = {turn.text: turn for turn in store.turns.all()}
    assert turns["Cite sources."].project == str(project)
    assert turns["Be brief."].time > clock.days_ago(1)


def test_an_excluded_project_is_not_stored_until_it_is_let_in(config, store, project):
    tell(config, "s1", project, "the password policy")
    assert read(replace(config, exclude=("shop",))).turns == 0
    assert "password" not in on_disk(config)
    assert read(config).turns == 1


def test_a_log_that_an_earlier_version_did_not_understand_is_tried_again(review, store, home):
    log = append(home / ".claude/projects/shop/s1.jsonl", jsonl(user(1, "use pnpm")))
    cursor = Cursor(size=log.stat().st_size, modified=log.stat().st_mtime_ns)
    store.table(BOOKMARKS).put(Bookmark(id=str(log), cursor=cursor, unknown="The format may have changed."))
    report = scan(review, ScanRequest(since="all"))
    assert (report.turns, report.problems) == (1, ())
