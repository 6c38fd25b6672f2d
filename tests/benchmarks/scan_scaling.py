"""How a first offline scan grows from 5,000 to 50,000 distinct turns: at most 12x the time, and under 1 GB.

python tests/benchmarks/scan_scaling.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_turns import environment, write_history

from support.programs import SAIDONCE


def first_scan(turns):
    """Seconds, CPU seconds, and peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write_history(home, turns)
        started = time.perf_counter()
        with subprocess.Popen([SAIDONCE, "scan", "--json"], stdout=subprocess.PIPE, env=environment(home)) as process:
            report = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{report['turns']:,} turns, {report['pending']:,} proposals: {seconds:.1f} s, {cpu:.1f} s CPU, {peak:.0f} MB"
    )
    return seconds, cpu, peak


if __name__ == "__main__":
    small, large = first_scan(5_000), first_scan(50_000)
    print(f"Ten times the turns take {large[0] / small[0]:.1f}x the time, and {large[1] / small[1]:.1f}x the CPU")
    sys.exit(large[0] > 12 * small[0] or large[2] >= 1000)
