import signal
import subprocess

import pytest

from support.cli import attempt, run, run_json
from support.logs import append
from support.models import lesson, stand_in
from support.programs import SAIDONCE
from support.scanning import UV, log_of, on_disk, tell, tell_often


def test_an_empty_scan_says_what_it_looked_for_and_where(config):
    out = run("scan", "--source", "codex", "--project", "shop")
    assert "codex turns since" in out and '"shop"' in out and "~/.codex/sessions: not there" in out


def test_scan_reports_the_funnel_older_logs_and_that_it_is_offline(config, project):
    tell_often(config, project, UV, 3)
    tell(config, "old", project, "long ago", 100)
    out = run("scan")
    assert "3 new turns -> 3 critiques -> 1 new proposal." in out
    assert "--since all" in out and "offline" in out and "A model would" in out
    report = run_json("scan", "--since", "all")
    assert (report["turns"], report["pending"], report["failure"]) == (1, 1, "")


def test_critiques_come_on_standard_input():
    for expected in (1, 0):
        assert run_json("scan", "-", stdin=f'{{"critique": "{UV}"}}\n')["distilled"] == expected
    assert len(run_json("list")) == 1


def test_the_estimate_and_the_preview_send_nothing(config, project, tmp_path):
    tell_often(config, project, lesson(UV))
    model = "--distiller", "command", "--command", stand_in(tmp_path)
    assert "2 turns" in run("scan", "--estimate", *model)
    assert UV in run("scan", "--show-sent", *model)
    assert run_json("scan", "--estimate")["cost"] > 0
    assert not (tmp_path / "model.calls").exists()
    assert "Spent" in run("scan", *model)


def test_a_failed_scan_exits_non_zero_with_one_sentence(config, project, tmp_path):
    tell_often(config, project, lesson(UV))
    result = attempt("scan", "--distiller", "command", "--command", stand_in(tmp_path, "sys.exit(3)"))
    assert (result.code, result.err.count("\n"), "Still unread: 2 turns" in result.out) == (1, 1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scan", "--command", "claude"], "--distiller command"),
        (["scan", "--since", "soon"], "soon"),
        (["watch", "-"], "Standard input"),
        (["forget"], "--project"),
    ],
)
def test_bad_flags_get_a_sentence(arguments, cause):
    result = attempt(*arguments)
    assert result.code == 1 and cause in result.err


def test_forget_asks_first(config, project):
    tell(config, "s1", project, "about Zanzibar")
    run("scan")
    assert [session["id"] for session in run_json("forget", "--list")] == ["s1"]
    run("forget", "--project", project, stdin="n\n")
    assert "Zanzibar" in on_disk(config)
    assert "Forgot 1 turn" in run("forget", "--project", project, "--yes")
    assert "Zanzibar" not in on_disk(config)


def test_watch_prints_what_arrives_and_ends_cleanly(config, project):
    with subprocess.Popen([SAIDONCE, "watch"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert any("Watching" in line for line in watch.stdout)
            tell(config, "s1", project, "first")
            assert any("1 new turn" in line for line in watch.stdout)
        finally:
            watch.send_signal(signal.SIGTERM)
        assert (watch.wait(), watch.stderr.read()) == (0, "Stopped.\n")


def test_doctor_says_what_is_where_and_what_is_skipped_and_stores_nothing(config, project, home, monkeypatch):
    tell(config, "s1", project, "first")
    tell(config, "s1", project, "long ago", 100)
    tell(config, "s2", home / "diary", "private")
    append(log_of(config, "odd"), b'{"hello": 1}\n')
    append(config.places.inbox / "notes.docx", b"words")
    config.places.config_file.write_text('exclude = ["diary"]\nfolders = ["~/synced"]\n')
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    out = run("doctor")
    for words in ("3 files, 3 turns", "no record in it", "excluded", "--since all", "~/synced is named", "notes.docx"):
        assert words in out
    checkup = run_json("doctor")
    assert (checkup["state"], checkup["routes"][0]["distiller"]) == (str(config.places.state), "anthropic")
    assert not list(config.places.state.glob("*.jsonl"))


def test_doctor_names_the_route_in_use_and_does_not_offer_it(config):
    config.places.config_file.parent.mkdir(parents=True, exist_ok=True)
    config.places.config_file.write_text('distiller = "command"\n[model]\ncommand = "/bin/cat"\n')
    out = run("doctor")
    assert "Turns are sent to your `/bin/cat` command." in out and "To send turns" not in out


def test_doctor_names_an_exclusion_that_fits_no_project(config, project):
    tell(config, "s1", project, "first")
    append(config.places.config_file, b'exclude = ["shop", "shpo"]')
    (fault,) = run_json("doctor")["faults"]
    assert "shpo" in fault


def test_doctor_tells_a_place_that_cannot_be_reached_from_one_that_is_not_there(config):
    config.places.claude.symlink_to(config.places.claude)
    assert "cannot be read" in run_json("doctor")["skipped"][0]


@pytest.mark.parametrize("command", ["scan", "bench"])
@pytest.mark.parametrize("amount", ["nan", "inf"])
def test_a_cap_must_be_an_amount(command, amount):
    result = attempt(command, "--estimate", "--max-cost", amount)
    assert result.code == 2 and "no amount" in result.err
