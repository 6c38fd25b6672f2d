"""The hook's processor time against a bare Python's start, with 50 checks in force: at most 4x. Then many at once.

python tests/benchmarks/hook_speed.py [ROUNDS] [TURNS]
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from many_turns import environment, write_history

from support.cli import run, run_json
from support.programs import SAIDONCE

HOOK = [SAIDONCE, "hook", "claude-code"]
AT_ONCE = 8


def event(name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(Path.cwd()), **fields})


def bash(command):
    return event("PreToolUse", tool_name="Bash", tool_input={"command": command})


def timed(command, text=""):
    started = time.perf_counter()
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def processor_time(command, text=""):
    """Which other work on the machine hardly changes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed(command, text)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def add_checks():
    checks = [["--run", f"tool{number} deploy"] for number in range(46)]
    checks += [["--run", "git push --force"], ["--edit", "gen/**"], ["--run", "git tag", "--needs", "make test"]]
    checks += [["--run", "git commit", "--matches", "(?i)co-authored-by"]]
    for number, check in enumerate(checks):
        rule = run_json("add", f"Keep to convention {number}.", "--scope", "project")["id"]
        run("check", rule, *check, "--action", "block")
    run("apply", "--yes")


def ratios(rounds):
    cases = {
        "a command that no check names": (bash("ls -la src"), False),
        "a command that is parsed and blocked": (bash("cd web && env A=1 git -C . push -f"), True),
        "a commit message against a pattern": (bash("git commit -m 'Mend it' -m 'Co-Authored-By: x'"), True),
        "an edit": (event("PreToolUse", tool_name="Write", tool_input={"file_path": "gen/a.py", "content": "x"}), True),
        "a prompt": (event("UserPromptSubmit", prompt="Carry on."), False),
        "a session's start": (event("SessionStart", source="startup"), False),
    }
    for name, (text, blocks) in cases.items():
        assert ('"deny"' in timed(HOOK, text)[1]) == blocks, name
        pairs = [(processor_time(HOOK, text), processor_time([sys.executable, "-c", "pass"])) for _ in range(rounds)]
        hook, bare = map(statistics.median, zip(*pairs, strict=True))
        print(f"{name}: {hook / bare:.1f}x, {hook * 1000:.0f} ms")
        yield hook / bare


def during_a_scan():
    with subprocess.Popen([SAIDONCE, "scan", "--since", "all"], stdout=subprocess.DEVNULL) as scan:

        def keep_calling(_):
            results = []
            while scan.poll() is None:
                results.append(timed(HOOK, bash("git push -f")))
            return results

        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = [each for found in pool.map(keep_calling, range(AT_ONCE)) for each in found]
    blocked = sum('"deny"' in answer for _, answer in results)
    slowest = max(seconds for seconds, _ in results)
    print(f"{AT_ONCE} at once during a scan: {blocked} of {len(results)} blocked, the slowest in {slowest:.2f} s")
    print(*(note.read_text() for note in Path(os.environ["SAIDONCE_HOME"]).glob("hook/*.failed")), end="")
    return scan.returncode == 0 and blocked == len(results)


if __name__ == "__main__":
    rounds, turns = (*map(int, sys.argv[1:]), *(30, 5_000)[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(environment(Path(folder)))
        Path(folder, "shop", ".git").mkdir(parents=True)
        os.chdir(Path(folder, "shop"))
        add_checks()
        worst = max(ratios(rounds))
        write_history(Path(folder), turns)
        held = during_a_scan()
        Path(os.environ["SAIDONCE_HOME"], "hook", "cache.json").unlink()
        print(f"the first call after a rule has changed: {processor_time(HOOK, bash('ls')) * 1000:.0f} ms")
    sys.exit(worst > 4 or not held)
