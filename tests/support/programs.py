"""Programs by their full path, since tests run with an empty PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

GIT = shutil.which("git")
SAIDONCE = str(Path(sys.executable).with_name("saidonce"))


def run_saidonce(*args, **options):
    """The installed command in a process of its own, in the test's scratch home."""
    options.setdefault("input", "")
    return subprocess.run([SAIDONCE, *map(str, args)], capture_output=True, encoding="utf-8", timeout=120, **options)
