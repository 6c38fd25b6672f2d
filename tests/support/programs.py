"""Programs by their full path, since tests run with an empty PATH."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

GIT = shutil.which("git")
SAIDONCE = str(Path(sys.executable).with_name("saidonce"))


def run_saidonce(*args, **options):
    """The installed command in a process of its own, in the test's scratch home."""
    options.setdefault("input", "")
    return subprocess.run([SAIDONCE, *map(str, args)], capture_output=True, encoding="utf-8", timeout=120, **options)


def killed_at(step, action):
    """Run the action in a child that gets SIGKILL just before its nth call to the disk. False if it got through."""
    if child := os.fork():
        _, status = os.waitpid(child, 0)
        assert status in (0, signal.SIGKILL)
        return bool(status)
    calls = itertools.count()

    def deadly(function):
        def call(*args, **options):
            if next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*args, **options)

        return call

    try:
        os.fsync = lambda descriptor: None
        for name in ("fsync", "replace", "unlink", "rmdir"):
            setattr(os, name, deadly(getattr(os, name)))
        action()
        os._exit(0)
    finally:
        os._exit(1)
