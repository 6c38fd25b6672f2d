import subprocess
from pathlib import Path

import pytest

from support.programs import SAIDONCE


def in_shell(redirection):
    return subprocess.run(["/bin/sh", "-c", f'"$0" rules {redirection}', SAIDONCE], capture_output=True, text=True)


def test_closed_streams_are_no_failure():
    done = in_shell("<&- >&-")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk_is_one_sentence():
    done = in_shell(">/dev/full")
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (1, 1, True)
