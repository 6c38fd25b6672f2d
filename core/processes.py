"""Ending a program together with whatever it started. The program must lead a session of its own."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_TETHER = 'read -r word || kill -s KILL -- "-$0"'
"""Waits for word from us. If the pipe closes without any, we have died."""


def end_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


@contextmanager
def tethered(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """End the child's group on leaving, and also if this process is killed outright, which runs no `finally`."""
    tether = None
    try:
        with suppress(OSError):  # a system with no `sh` does without
            arguments = ["/bin/sh", "-c", _TETHER, str(child.pid)]
            nowhere = subprocess.DEVNULL
            tether = subprocess.Popen(
                arguments, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
            )
        yield
    finally:
        end_group(child.pid)
        if tether:
            tether.communicate(b"\n")
        child.wait()
