import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.calls import ToolCall, calls_of_tool
from saidonce.core.checks.matcher import Matcher

BLANK = {"key": "k", "project": "", "within": "", "matches": "", "lacks": ""} | {
    name: [] for name in ("run", "edit", "exceptions", "branch", "needs", "after")
}


def run(command, outcome="", folder="/code/shop", **fields):
    call = ToolCall("run", command=command, folder=folder, **fields)
    call.outcome = outcome
    return call


def edit(path, added="", outcome="", folder="/code/shop"):
    call = ToolCall("edit", path=path, added=added, folder=folder)
    call.outcome = outcome
    return call


def findings(check, *calls, live=False):
    matcher, state = Matcher([BLANK | check], live), {}
    return [each for call in calls for each in matcher.step(run(call) if isinstance(call, str) else call, state)]


def verdicts(check, *calls, live=False):
    return [each.verdict for each in findings(check, *calls, live=live)]


def heredoc(text):
    return f"\"$(cat <<'END'\n{text}\nEND\n)\""


RUNS = {
    "yarn": [
        "cd site && env A=1 yarn build | tee log",
        "sudo -u web timeout -k 2 30 /opt/bin/yarn",
        "ls | xargs -n 1 -I {} yarn why {}",
        "sh -ec 'yarn up'",
        "bash -o pipefail -c 'sh -c \"yarn up\"'",
        "zsh <<END\nyarn up\nEND",
        "cat <<'END' | sh\nyarn up\nEND",
        "echo 'yarn up' | bash",
        'eval "yarn up"',
        'echo "at $(yarn -v)"',
        "V=`yarn -v`",
        "vault exec dev -- yarn up",
        "mise exec node@22 -- yarn up",
        "ls\n\\yarn up",
        "y'ar'n up",
        "time { yarn up; }",
        "case $1 in a) yarn up;; esac",
        "watch -n 5 'yarn outdated'",
        "cat <<END > a && yarn up\nb\nEND",
    ],
    "git push --force": ["cd x && env A=1 git -C . push -f", "git push -uf up x", "git push up +x", "git push >o -f"],
    "git commit --no-verify": ["git commit -anm x", f"git commit -m {heredoc('a')} -n"],
    "git commit -n": ["git commit --no-verify"],
    "rm -rf": ["rm -Rfv a", "rm --force a --recursive", r"find . -type d -execdir rm -r -f {} \;"],
    "find -delete": ["find . -name a -delete"],
    "npm install -g": ["npm i --global a", "npm --prefix x install -g a"],
    "pip install": ["python3 -m pip install a", "uv run pip install a"],
    "prisma migrate reset": ["npx -y prisma migrate reset", "prisma --schema a migrate reset"],
    "git push * main": ["git push up main"],
    "kubectl delete --namespace prod*": ["kubectl -n production delete pod a", "kubectl delete --namespace=prod a"],
    "sudo": ["sudo ls"],
    "date": ['git commit -m "$(cat <<END\nOn $(date)\nEND\n)"'],
    "npm test": ["npm run test"],
    "yarn run lint": ["yarn lint"],
    "git checkout --": ["git checkout HEAD -- a.py"],
    "git add .": ["git add ./"],
    "git push up main": ["git push up HEAD:main", "git push up +x:refs/heads/main"],
    "git branch -D": ["git branch --delete --force x"],
    "terraform apply -auto-approve": ["terraform apply --auto-approve"],
    "make deploy": ["make -j 4 ENV=prod build deploy"],
    "kill -9": ["kill -KILL 1"],
    "pnpm": ["nvm exec 22 pnpm i", "su web -c 'pnpm i'", "nix develop -c pnpm i", "npx concurrently 'tsc -w' 'pnpm i'"],
    "rm -r": ["trap 'rm -r $d' EXIT", "fd -t d out -x rm -r", "git submodule foreach --recursive 'rm -r out'"],
    "pip": ["python3 -m pip list"],
    "vite build": ["pnpm -F site vite build", "yarn vite build"],
    "pytest -x": ["coverage run -m pytest -x", "poetry -C api run pytest -x", "uv tool run pytest -x"],
    "docker compose down -v": ["docker-compose -f a.yml down --volumes"],
}
MENTIONS = {
    "yarn": [
        "command -v yarn",
        "rg yarn; cat yarn.lock # yarn up",
        "git checkout -- yarn",
        "npm run docs -- yarn",
        "python - <<'END'\nyarn up\nEND",
        "cat <<'END'\n$(yarn up)\nEND",
        "bash build.sh yarn",
        "bash build.sh <<< yarn",
        "sudo -u yarn ls",
        "yarn=1 ls",
        "yarnpkg up",
    ],
    "git push --force": ["git push --force-with-lease", "git push -o -f", "git stash push -f", "git push -- -f"],
    "git commit --no-verify": ["git commit -m -n", "git commit -mnew", "git log -n 1 commit"],
    "npm": ["yarn npm audit", "rg exec -- npm", "fd npm -x ls", "pnpm add npm"],
    "pip": ["uv pip list"],
    "docker-compose": ["docker compose up"],
    "pnpm publish": ["pnpm run publish", "pnpm publish --help"],
    "pnpm run": ["pnpm install"],
    "git checkout --": ["git checkout main"],
    "git push up main": ["git push up main:old"],
    "git branch -D": ["git branch -d x"],
    "git commit -n": ["git commit -uno"],
    "cat": [f"git commit -m {heredoc('a')}"],
    "find -delete": ["find . -depth -size 1 -print -ls"],
    "python": ["uv run python a.py", "uv run -- python a.py", "python3.12 a.py"],
    "git push * main": ["git push up maintenance", "git push main"],
    "kubectl delete --namespace prod*": ["kubectl -n dev delete pod prod"],
}


@pytest.mark.parametrize(("pattern", "command"), [(key, each) for key in RUNS for each in RUNS[key]])
def test_a_command_is_seen_however_it_is_run(pattern, command):
    assert verdicts({"run": [pattern]}, command) == ["broken"]


@pytest.mark.parametrize(("pattern", "command"), [(key, each) for key in MENTIONS for each in MENTIONS[key]])
def test_a_mention_or_a_near_name_is_no_hit(pattern, command):
    assert verdicts({"run": [pattern]}, command) == []


def test_an_exception_keeps_the_rule_and_may_name_a_wrapper():
    check = {"run": ["git commit"], "exceptions": ["git commit -s", "rtk git"]}
    calls = "git commit --signoff", "git commit -asm x", "rtk git commit", "git commit -m -s"
    assert verdicts(check, *calls) == ["kept", "kept", "kept", "broken"]


def test_a_pattern_reads_the_commit_message_and_nothing_else():
    check = {"run": ["git commit", "gh pr create"], "matches": "(?i)signed by a bot"}
    footer = "Mend totals\n\nSigned by a bot"
    assert (
        verdicts(check, f"git commit -m {heredoc(footer)}", f"git commit -F - <<END\n{footer}\nEND") == ["broken"] * 2
    )
    assert verdicts(check, f"gh pr create -t x --body {heredoc(footer)}") == ["broken"]
    assert verdicts(check, "echo signed by a bot; git commit -m 'Mend totals'") == ["kept"]
    assert verdicts(check, "git commit -F message.txt", 'git commit -m "$TEXT"') == ["unknown"] * 2


def test_the_subject_is_the_messages_first_line_not_the_heredocs_opening():
    check = {"run": ["git commit"], "lacks": r"^(feat|fix): "}
    good, bad = heredoc("fix: totals\n\nMore."), heredoc("Totals\n\nfix: more")
    assert verdicts(check, f"git commit -m {good}", f"git commit -m {bad}") == ["kept", "broken"]
    assert verdicts({"run": ["git commit"], "matches": r"a\n\nb"}, 'git commit -m "a\n\nb"') == ["broken"]


def test_a_slow_pattern_gives_unknown():
    check = {"run": ["git commit"], "matches": r"(a|aa)+$"}
    assert verdicts(check, f"git commit -m {'a' * 80}b") == ["unknown"]


def test_the_branch_follows_the_log_and_the_commands():
    check = {"run": ["git commit"], "branch": ["main", "release/*"]}
    assert verdicts(check, run("git commit", branch="release/2")) == ["broken"]
    assert verdicts(check, run("git checkout -b x && git commit", branch="main"), "git commit") == ["kept", "kept"]
    assert verdicts(check, run("git -C . switch main", branch="x"), "git commit") == ["broken"]
    assert verdicts(check, run("git checkout a.py; git commit", branch="main")) == ["broken"]
    assert verdicts(check, "git commit", run("cd /else && git commit", branch="main")) == ["unknown"] * 2
    assert verdicts(check, run("git switch -c x", "denied", branch="main"), "git commit") == ["broken"]


def test_live_the_branch_is_asked_of_the_repository(project):
    check = {"run": ["git commit"], "branch": ["main"]}
    (project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    calls = [run(each, folder=str(project)) for each in ("git switch -c x && git commit", "git commit")]
    assert verdicts(check, *calls, live=True) == ["kept", "broken"]


NEEDS = {"run": ["git commit"], "needs": ["make lint", "ruff"], "after": ["**/*.py"]}


def test_never_ran_is_told_from_ran_too_early():
    (never,) = findings(NEEDS, edit("a.py"), "git commit")
    (early,) = findings(NEEDS, "make lint", edit("src/a.py"), "git commit")
    assert (never.verdict, never.reason) == ("broken", "`make lint` or `ruff` never ran")
    assert (early.verdict, early.reason) == ("broken", "`make lint` or `ruff` ran before the last edit")


def test_what_satisfies_a_required_command():
    assert verdicts(NEEDS, edit("a.py"), "uv run ruff check | tail && git commit") == ["kept"]
    assert verdicts(NEEDS, edit("a.py"), run("ruff", "failed"), edit("b.py", outcome="failed"), "git commit") == [
        "kept"
    ]
    assert verdicts(NEEDS, edit("a.py"), run("ruff", "denied"), "git commit; ruff") == ["broken"]
    assert verdicts(NEEDS, edit("a.md"), "git commit") == []
    assert verdicts(NEEDS, edit("a.py"), ToolCall("delegate"), "git commit", "ruff", "git commit") == [
        "unknown",
        "kept",
    ]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (edit("/code/shop/gen/a/b.ts"), ["broken"]),
        (edit("../setup.sh", folder="/code/shop/web"), ["broken"]),
        (edit("/code/shop/.claude/worktrees/w/gen/b.ts"), ["broken"]),
        (edit("gen/b.ts", outcome="denied"), ["broken"]),
        (run("cd gen && sed -i '' s/a/b/ b.ts"), ["broken"]),
        (run("cat > setup.sh <<END\nx\nEND"), ["broken"]),
        (run("date | tee -a gen/stamp"), ["broken"]),
        (edit("gen/README.md"), ["kept"]),
        (edit("web/gen/b.ts"), []),
        (edit("gen/b.ts", outcome="failed"), []),
        (edit("/code/other/gen/b.ts"), []),
        (run("cat gen/b.ts 2>/dev/null >&2"), []),
    ],
)
def test_edits_go_by_the_path_from_the_root(call, expected):
    check = {"edit": ["gen/**", "setup.sh"], "exceptions": ["**/*.{md,txt}"], "project": "/code/shop"}
    assert verdicts(check, call) == expected


def test_only_added_text_counts_and_scratch_files_do_not():
    check = {"edit": ["**/*.py"], "matches": r"^\s*print\("}
    (moved,) = calls_of_tool(
        "Edit", {"file_path": "a.py", "old_string": "print(1)", "new_string": "x\n  print(1)"}, "/s"
    )
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n print(1)\n-x\n+y\n+print(2)\n*** End Patch"
    (added,) = calls_of_tool("apply_patch", {"command": patch}, "/s")
    found = findings(check, moved, added, edit("/tmp/b.py", "print(3)"))
    assert [(each.verdict, each.reason) for each in found] == [("kept", ""), ("broken", "print(2)")]


def test_a_projects_check_stays_in_its_project(project, tmp_path):
    (tmp_path / "other" / ".git").mkdir(parents=True)
    check = {"run": ["yarn"], "project": str(project)}
    assert verdicts(check, run("cd /tmp && yarn", folder=str(project / "web"))) == ["broken"]
    assert verdicts(check, run(f"(cd {tmp_path}/other && yarn); yarn", folder=str(project))) == ["broken"]
    assert verdicts(check, run("yarn", folder=str(tmp_path / "other"))) == []


def test_what_cannot_be_parsed_is_unknown():
    assert verdicts({"run": ["yarn"]}, "for f in *(.); do yarn $f; done") == ["unknown"]
    assert verdicts({"run": ["yarn"]}, "true && " * 400 + "yarn") == ["broken"]
    assert verdicts({"run": ["yarn"]}, "cd a && " * 3_000 + "yarn") == ["unknown"]


def test_an_unrelated_command_loads_nothing_heavy():
    code = (
        "import sys; before = set(sys.modules); from saidonce.core.checks.matcher import *;"
        f"Matcher([{BLANK | {'run': ['yarn']}}]).step(ToolCall('run', command='ls'), {{}});"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"tree_sitter", "regex", "typing", "dataclasses", "msgspec"}.intersection(loaded)


PIECES = [
    *"'\"`$(){}|&;<>\\\n \0é\ud800",
    "<<E",
    "\nE\n",
    "git ",
    "commit ",
    "-m ",
    "-C ",
    "bash -c ",
    "env ",
    "cd ",
    "--",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_makes_the_matcher_fail(command):
    check = {"run": ["git commit"], "branch": ["main"], "matches": "x", "needs": ["env"], "after": ["**"]}
    assert set(verdicts(check, command, live=True)) <= {"broken", "kept", "unknown"}
