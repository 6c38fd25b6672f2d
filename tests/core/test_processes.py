import subprocess
import sys

PARENT = """
import os, subprocess, sys
from saidonce.core.processes import tethered
with tethered(subprocess.Popen([sys.executable, "-IS", "-c", sys.argv[1]], start_new_session=True)):
    os.kill(os.getpid(), 9)
"""


def test_a_tethered_program_ends_when_its_parent_is_killed_outright():
    child = "import time; time.sleep(20); print('still here')"
    done = subprocess.run([sys.executable, "-c", PARENT, child], stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (-9, b"")
