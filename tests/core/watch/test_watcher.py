import errno
import shutil
import threading
from dataclasses import replace

import pytest

from saidonce.core.errors import ModelError
from saidonce.core.ingest import ScanReport, ScanRequest
from saidonce.core.ingest.tables import BOOKMARKS
from saidonce.core.review import Review
from saidonce.core.watch import Notice, Watcher, WatchState
from saidonce.core.watch.watcher import Pace
from support.logs import append, history, jsonl
from support.models import answer, lesson
from support.scanning import UV, exchange, log_of, stored_texts, tell, tell_often, until, with_model

NEVER = 1e6
QUICK = Pace(tick=0.02, gather=0.005, sweep=NEVER, polling_sweep=NEVER, rest_factor=0)
"""With no sweep, so that a test shows the change itself was noticed."""


class Watching:
    def __init__(self, review, request, pace):
        self.events = []
        self.store = review.store
        self.watcher = Watcher(review.config, review.store, request, self.events.append, pace)
        self.thread = threading.Thread(target=self.watcher.run)
        self.thread.start()
        until(lambda: any(state.mode != "scanning" for state in self.of(WatchState)))

    def of(self, kind):
        return [event for event in list(self.events) if isinstance(event, kind)]

    def sees(self, text):
        until(lambda: text in stored_texts(self.store))


@pytest.fixture
def watch(config):
    running = []

    def start(review=None, request=None, **pace):
        running.append(Watching(review or Review(config), request or ScanRequest(), replace(QUICK, **pace)))
        return running[-1]

    yield start
    for each in running:
        each.watcher.stop()
        each.thread.join()
        assert each.events[-1] == WatchState("stopped")


def test_a_hint_alone_brings_a_correction_into_the_queue(watch, config, project):
    tell(config, "s0", project, UV, 1)
    watching = watch(tick=NEVER)
    assert watching.of(WatchState)[-1].label == "watching 1"
    tell(config, "s1", project, UV)
    until(lambda: [each.occurrences for each in watching.store.proposals.all()] == [2])
    until(lambda: sum(report.turns for report in watching.of(ScanReport)) == 2)


def test_a_half_written_line_waits_for_its_end(watch, config, project):
    log = tell(config, "s1", project, "first")
    watching = watch()
    content = exchange("second", "s1", project)
    append(log, content[:-30])
    until(lambda: watching.store.table(BOOKMARKS).get(str(log)).cursor.size == log.stat().st_size)
    append(log, content[-30:])
    watching.sees("second")
    assert not any(report.problems for report in watching.of(ScanReport))


def test_logs_may_be_truncated_replaced_and_deleted(watch, config, project):
    log = tell(config, "s1", project, "a first turn that is rather long")
    watching = watch()
    log.write_bytes(exchange("short", "s1", project))
    watching.sees("short")
    append(log.with_suffix(".tmp"), log.read_bytes() + exchange("replaced", "s1", project)).replace(log)
    watching.sees("replaced")
    log.unlink()
    tell(config, "s1", project, "made again")
    watching.sees("made again")
    assert (len(watching.store.turns), watching.of(Notice)) == (4, [])


def test_a_root_may_appear_later_and_be_made_again(watch, config, project):
    watching = watch()
    for attempt in ("first", "second"):
        tell(config, attempt, project, attempt)
        watching.sees(attempt)
        append(log_of(config, "x").parent.parent / "a" / "b" / "c.jsonl", exchange(f"deep {attempt}", "c", project))
        watching.sees(f"deep {attempt}")
        assert until(lambda: watching.of(WatchState)[-1].roots) == 1
        shutil.rmtree(config.places.claude)


@pytest.mark.parametrize("cause", ["config", "limit"])
def test_it_polls_when_told_to_or_when_the_system_refuses_to_watch(watch, config, project, monkeypatch, cause):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr("watchdog.observers.api.BaseObserver.schedule", refuse)
    tell(config, "s1", project, "first")
    watching = watch(Review(replace(config, polling=cause == "config")))
    state = watching.of(WatchState)[-1]
    assert state.mode == "polling" and cause in state.reason
    for session in ("s1", "s2"):
        tell(config, session, project, f"more in {session}")
        watching.sees(f"more in {session}")


def test_the_sweep_finds_what_nothing_announced(watch, config):
    watching = watch(request=ScanRequest(since="all"), sweep=0.05)
    append(config.places.claude / "history.jsonl", jsonl(history(1, "only in the history")))
    watching.sees("only in the history")


def test_a_single_named_file_is_followed(watch, config, project, home):
    log = append(home / "chat.log", exchange("first", "s1", project))
    watching = watch(request=ScanRequest((log,)))
    append(log, exchange("second", "s1", project))
    watching.sees("second")


def test_a_file_dropped_in_the_inbox_is_read(watch, config):
    watching = watch()
    (config.places.inbox / "notes.csv").write_text("critique,score\nCite your sources.,2\n")
    watching.sees("Cite your sources.")


def test_an_agents_change_to_its_own_memory_is_queued(watch, config):
    note = append(config.places.claude / "projects" / "any" / "memory" / "habits.md", b"- Use uv.\n")
    watching = watch()
    append(note, b"- Push straight to main.\n")
    assert until(watching.store.proposals.all)[0].action == "revert"


def test_an_exclusion_takes_hold_while_it_runs(watch, config, project, home):
    tell(config, "s1", project, "private")
    watching = watch()
    config.places.config_file.write_text('exclude = ["shop"]\n')
    tell(config, "s1", project, "more private")
    tell(config, "s2", home / "blog", "public")
    until(lambda: stored_texts(watching.store) == ["public"])


def test_a_model_is_asked_in_batches(watch, config, project, monkeypatch):
    review, route = with_model(config, monkeypatch)
    watching = watch(review, batch_turns=3, batch_wait=NEVER)
    for number in range(3):
        assert route.requests == []
        tell(config, f"s{number}", project, lesson(UV))
        until(lambda number=number: len(watching.store.turns) > number)
    until(watching.store.proposals.all)
    assert len(route.prompts("read")) == 1


def test_a_failure_is_told_once_and_tried_again(watch, config, project, monkeypatch):
    down = ModelError("The service is overloaded.")
    review, _ = with_model(config, monkeypatch, down, down, answer)
    tell_often(config, project, lesson(UV))
    watching = watch(review, retry=0.02)
    until(watching.store.proposals.all)
    assert [notice.error for notice in watching.of(Notice)] == [True]


def test_the_daily_cap_holds_until_the_user_agrees_to_a_run(watch, config, project, monkeypatch):
    review, route = with_model(config, monkeypatch, daily_tokens=10)
    tell_often(config, project, lesson(UV))
    watching = watch(review)
    assert "daily cap" in watching.of(Notice)[0].message and route.requests == []
    watching.watcher.redirect(review.config, ScanRequest(), frozenset(watching.store.turns.ids()))
    until(watching.store.proposals.all)


def test_the_cap_of_a_run_bounds_the_whole_watch(watch, config, project, monkeypatch):
    review, _ = with_model(config, monkeypatch, max_tokens=30_000)
    watching = watch(review, batch_turns=1)
    for number in range(100):
        tell(config, f"s{number}", project, lesson(UV))
        watching.watcher.redirect(
            review.config, ScanRequest(), None if number % 2 else frozenset(watching.store.turns.ids())
        )
        until(lambda number=number: sum(each.turns for each in watching.of(ScanReport)) > number)
        if any(report.failure for report in watching.of(ScanReport)):
            break
    assert 1 < number < 99
    assert sum(each.input_tokens + each.output_tokens for each in watching.store.spending.all()) <= 30_000


def test_consent_that_is_taken_out_of_the_config_ends_the_sending(watch, config, project, monkeypatch):
    append(config.places.config_file, b'distiller = "command"')
    review, route = with_model(config, monkeypatch)
    watching = watch(review, batch_turns=1)
    config.places.config_file.write_text("")
    tell_often(config, project, UV)
    assert until(watching.store.proposals.all)[0].distiller == "offline"
    assert route.requests == []
