"""How fast logs are read, against `json.loads` of every line in the same run, and in how much memory.

python tests/benchmarks/reading.py                  on 1 GB of generated logs, then on one log of 2 GB
python tests/benchmarks/reading.py FOLDER           the speed on your own logs, which are only read
python tests/benchmarks/reading.py --size 200 --single 500      in MB; 0 leaves a part out
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.logs import agent, call, jsonl, result, user
from support.programs import SAIDONCE

WORDS = ("the", "cart", "total", "test", "fails", "when", "refund", "is", "empty", "so", "check", "order", "first")
MARK = b"@@@@@@@"


def session_template():
    """About 1 MB, in a real log's proportions: a human turn in 100 kB, and lines of 2.5 kB on average."""
    chance = random.Random(1)

    def prose(words):
        return " ".join(chance.choices(WORDS, k=words))

    records = []
    for _ in range(10):
        records.append(user(len(records), f"{MARK.decode()} {prose(40)}"))
        for _ in range(13):
            code = "\n".join(f'    {prose(1)} = load("{prose(3)}")' for _ in range(int(chance.expovariate(1 / 75))))
            records.append(agent(len(records), prose(120)))
            records.append(agent(len(records), call("Read", file_path="/code/shop/cart.py")))
            records.append(user(len(records), [result(code)], toolUseResult={"file": {"content": code}}))
    return jsonl(*records)


def generate(folder, megabytes, *, single):
    template = session_template()
    folder.mkdir()
    for copy in range(max(1, megabytes * 10**6 // len(template))):
        with (folder / f"{0 if single else copy}.jsonl").open("ab") as file:
            file.write(template.replace(MARK, b"%07d" % copy))
    return folder


def plain_loads(files):
    started = time.perf_counter()
    for path in files:
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):
                    json.loads(line)
    return time.perf_counter() - started


def run_turns(folder, scratch):
    """Seconds, CPU seconds of all processes, and the peak memory of the largest in MB."""
    started = time.perf_counter()
    with (scratch / "turns.json").open("wb") as out:
        command = [SAIDONCE, "turns", folder, "--json"]
        process = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL, env={"HOME": str(scratch)})
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`saidonce turns {folder}` failed. Run it to see why.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def measure_speed(folder, scratch):
    files = list(folder.rglob("*.jsonl"))
    base = min(plain_loads(files) for _ in range(2))
    seconds, cpu, peak = min(run_turns(folder, scratch) for _ in range(2))
    size = sum(path.stat().st_size for path in files) / 1e6
    print(f"{size:,.0f} MB in {len(files):,} logs, {os.cpu_count()} cores: json.loads takes {base:.2f} s")
    print(f"turns --json takes {seconds:.2f} s ({cpu:.2f} s of CPU, {peak:.0f} MB): {base / seconds:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--single", type=int)
    options = parser.parse_args()
    single = (0 if options.folder else 2000) if options.single is None else options.single
    if options.folder or options.size:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            measure_speed(options.folder or generate(scratch / "logs", options.size, single=False), scratch)
    if single:
        with tempfile.TemporaryDirectory() as name:
            seconds, _, peak = run_turns(generate(Path(name) / "logs", single, single=True), Path(name))
            print(f"One log of {single:,} MB: {peak:.0f} MB at the peak, {seconds:.1f} s")


if __name__ == "__main__":
    main()
