import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager
from importlib.metadata import version

import pytest

from support.app import empty_world, steady, world  # noqa: F401
from support.cli import attempt, run
from support.programs import SAIDONCE


@contextmanager
def terminal(*args, **env):
    """The real command on a pseudo-terminal of no size. Yields it, a reader that waits for text, and the keyboard."""
    ours, theirs = pty.openpty()
    keyboard = os.fdopen(ours, "wb", buffering=0)
    env = os.environ | {"TERM": "xterm-256color"} | env
    process = subprocess.Popen([SAIDONCE, *args], stdin=theirs, stdout=theirs, stderr=theirs, env=env)

    def expect(text):
        output = b""
        while text.encode() not in output:
            assert len(output) < 1_000_000 and select.select([ours], [], [], 60)[0], output[-2000:]
            output += os.read(ours, 65536)

    try:
        yield process, expect, keyboard
    finally:
        process.kill()
        process.wait()
        keyboard.close()
        os.close(theirs)


def test_version():
    assert run("--version") == f"saidonce {version('saidonce')}\n"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((), "needs a terminal"),
        (("demo",), "needs a terminal"),
        ((".", "--since", "all"), "needs a terminal"),
        (("--since", "all", "gone"), "gone does not exist"),
        (("lst",), "Did you mean `list`?"),
    ],
)
def test_what_cannot_open_says_why(args, words):
    result = attempt(*args)
    assert result.code == 1 and words in result.err


def test_a_mistyped_date_ends_the_app_with_a_sentence():
    with terminal("--since", "soon") as (process, expect, _):
        expect("`soon` is not a date")
        assert process.wait(30) == 1


def test_a_terminal_that_is_not_utf_8_is_told_so():
    with terminal(PYTHONIOENCODING="latin-1") as (process, expect, _):
        expect("Try LC_ALL=C.UTF-8")
        assert process.wait(30) == 1


def test_leaving_prints_a_summary_and_names_what_is_not_written(world):  # noqa: F811
    world.review.accept(world.review.entry("uv").proposal)
    with terminal() as (process, expect, keyboard):
        expect("Said 3 times")
        keyboard.write(b"\x03")
        expect("3 proposals wait.\r\nNot written yet: 1 approved change.")
        assert process.wait(30) == 0


def test_the_app_ends_when_its_terminal_closes_even_without_a_signal():
    with terminal() as (process, expect, keyboard):
        expect("Review")
        keyboard.close()
        assert process.wait(60) != 0


def test_the_demo_leaves_nothing_behind_even_when_it_is_ended_from_outside(home, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with terminal("demo", TMPDIR=str(scratch)) as (process, expect, _):
        expect("Gate")
        assert any(scratch.iterdir())
        process.send_signal(signal.SIGTERM)
        expect("\x1b[?1049l")  # the terminal is handed back
        assert process.wait(30) == 128 + signal.SIGTERM
    assert not any(scratch.iterdir()) and not any(home.iterdir())
