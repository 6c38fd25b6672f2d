"""How well-known programs read their arguments: which flags take a value, which mean the same, and which programs
run another.

A program that is not listed is read by the usual conventions. The hook imports this, so it imports nothing.
"""

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})

WRAPPERS = {
    "sudo": 0, "doas": 0, "env": 0, "time": 0, "nohup": 0, "nice": 0, "ionice": 0, "stdbuf": 0, "setsid": 0, "exec": 0,
    "command": 0, "builtin": 0, "noglob": 0, "xargs": 0, "watch": 0, "caffeinate": 0, "unbuffer": 0, "xvfb-run": 0,
    "cross-env": 0, "dotenv": 0, "corepack": 0, "rtk": 0, "rtk proxy": 0, "timeout": 1, "gtimeout": 1, "flock": 1,
    "taskset": 1, "direnv exec": 1, "nvm exec": 1, "fnm exec": 0, "asdf exec": 0, "volta run": 0, "strace": 0,
    "parallel": 0,
}  # fmt: skip
"""Programs that run the rest of their arguments, each with the number of words of its own that come first."""

RUNNERS = frozenset({
    "uv run", "uvx", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run", "conda run", "npx",
    "bunx", "pnpx", "bun x", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec", "pixi run",
    "devbox run", "mamba run", "micromamba run",
})  # fmt: skip
"""Commands that run a program inside a project's environment. Rules often ask for one in place of the bare program."""

INSTALLERS = frozenset({"npm", "pnpm", "yarn", "pip", "pip3"})
"""A ban on one of these is about the tool and not about its environment, so it holds inside a runner too."""

_COMMAND_AFTER = {
    "su": "-c --command", "script": "-c --command", "nix": "-c --command", "nix-shell": "--run --command",
    "fd": "-x -X --exec --exec-batch", "git submodule": "foreach", "coverage run": "-m", "uv tool": "run",
    "cmd": "/c /C", "powershell": "-c -Command", "pwsh": "-c -Command",
}  # fmt: skip
"""Programs that run what follows one of these words."""

_OWN_SUBCOMMANDS = frozenset({
    "add", "audit", "cache", "config", "create", "deploy", "dlx", "env", "exec", "info", "init", "install", "link",
    "list", "ls", "npm", "outdated", "pack", "patch", "prune", "publish", "remove", "rm", "run", "up", "update",
    "upgrade", "version", "why", "workspace", "workspaces",
})  # fmt: skip
"""Of pnpm and yarn, which take any other word for a script or an installed program."""

SCRIPT_RUNNERS = frozenset(
    {"npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "dotnet", "turbo", "nx", "mise", "git", "make"}
)
"""After `run --`, these take arguments for a script. Other programs take a command there."""

LONG_FLAGS_WITH_ONE_DASH = frozenset({
    "find", "go", "gofmt", "java", "javac", "terraform", "tofu", "xcodebuild", "ffmpeg", "openssl", "gcc", "clang",
    "mvn", "gradle", "pwsh", "powershell", "kill",
})  # fmt: skip

_VALUE_FLAGS = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -C -c -t --author --date --fixup --squash --trailer --cleanup --template",
    "git merge": "-m -F -s -X",
    "git tag": "-m -F -u",
    "git stash": "-m",
    "git push": "-o --push-option --repo",
    "git log": "-n -S -G -L --grep --author --since --until",
    "git clean": "-e",
    "git checkout": "-b -B",
    "git switch": "-c -C",
    "gh": "-R -t -b -F -X -f -H -B -q --json --subject --notes",
    "npm": "-w -C --prefix --workspace --registry --loglevel",
    "npx": "-p --package",
    "pnpm": "-C -F --dir --filter --reporter",
    "yarn": "--cwd",
    "bun": "--cwd --filter --env-file",
    "uv": "-p --python --with --project --directory --group --extra --package --env-file --with-requirements",
    "poetry": "-C -P --directory --project",
    "pixi": "-e --environment",
    "mamba": "-n -p --name --prefix",
    "micromamba": "-n -p --name --prefix",
    "volta": "--node --npm --yarn",
    "fnm": "--using",
    "strace": "-o -e -p -s",
    "parallel": "-j",
    "uvx": "-p --python --with --from",
    "conda": "-n -p --name --prefix",
    "python": "-m -c -W -X",
    "pytest": "-k -m -n -p -c -o -r",
    "cargo": "-p -Z --package --manifest-path --features --color",
    "make": "-C -f",
    "docker": "-H -c --host --context --config",
    "docker compose": "-f -p --file --project-name --project-directory --profile --env-file",
    "kubectl": "-n -f -l -o -c --namespace --context --kubeconfig",
    "curl": "-X -H -d -o -u",
    "grep": "-e -f -A -B -C -m",
    "sed": "-e -f",
    "sudo": "-u -g -h -p -C -D --user --group",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "xargs": "-I -n -P -L -d -a -s -E --max-args --max-procs",
    "watch": "-n --interval",
    "caffeinate": "-t -w",
    "xvfb-run": "-s -n",
    "dotenv": "-e -f -v",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "flock": "-w",
    "bash": "-o -O",
}

_JOINED_VALUE_FLAGS = {"git commit": "-u -S", "sed": "-i"}
"""These take a value only in the same word, as in `-uno` and `-i.bak`."""

_SAME_FLAGS = {
    "git commit": "-n=--no-verify -a=--all -s=--signoff -S=--gpg-sign -m=--message -F=--file",
    "git push": "-f=--force -d=--delete -u=--set-upstream -n=--dry-run",
    "git add": "-A=--all -u=--update -f=--force -p=--patch",
    "git branch": "-d=--delete -f=--force",
    "git checkout": "-f=--force",
    "git clean": "-f=--force -n=--dry-run",
    "git merge": "-m=--message",
    "git rebase": "-i=--interactive",
    "git rm": "-f=--force",
    "git stash": "-u=--include-untracked -m=--message",
    "git switch": "-c=--create -C=--force-create -f=--force",
    "git tag": "-m=--message -f=--force -d=--delete",
    "git worktree": "-f=--force",
    "gh": "-R=--repo -t=--title -b=--body",
    "gh pr": "-F=--body-file",
    "gh issue": "-F=--body-file",
    "rm": "-r=-R -r=--recursive -f=--force",
    "cp": "-r=-R -r=--recursive -f=--force",
    "chmod": "-R=--recursive",
    "kill": "-9=-KILL -9=-SIGKILL",
    "pytest": "-x=--exitfirst",
    "sed": "-i=--in-place -e=--expression",
    "npm": "-g=--global -f=--force -D=--save-dev",
    "pnpm": "-g=--global -r=--recursive -D=--save-dev",
    "pip": "-U=--upgrade -e=--editable -r=--requirement",
    "docker": "-v=--volumes -a=--all",
    "kubectl": "-n=--namespace -A=--all-namespaces",
    "curl": "-X=--request -k=--insecure",
}

_SAME_SUBCOMMANDS = {
    "npm i": "install", "npm add": "install", "npm t": "test", "npm run-script": "run", "pnpm i": "install",
    "pnpm t": "test", "bun i": "install", "cargo t": "test", "cargo b": "build", "cargo r": "run",
}  # fmt: skip


class Arguments:
    """A command's words, sorted into a program, positional words and flags."""

    def __init__(self, words: list[str]) -> None:
        self.program = program_name(words[0])
        self.positional: list[str] = []
        self.maybe_values: set[int] = set()
        """The places of positional words that follow a flag which, for all we know, takes a value."""
        self.flags: dict[str, list[str]] = {}
        """The values of each flag, under one name for all its spellings. `-rf` is `-r` and `-f`."""
        self.first = len(words)
        """Where among the words the first positional one is."""
        self.has_separator = False
        """Whether a `--` ends its flags."""
        family = "python" if self.program.startswith("python") else "bash" if self.program in SHELLS else self.program
        self._value_flags: set[str] = set()
        self._joined: list[str] = []
        self._same: dict[str, str] = {}
        self._learn(family)
        at, flags_ended, open_flag = 1, False, False
        while at < len(words):
            word, at = words[at], at + 1
            if word == "--" and not flags_ended:
                flags_ended, open_flag = True, False
                self.has_separator = True
            elif word.startswith("-") and len(word) > 1 and not flags_ended:
                takes_next = self._flag(word, words[at] if at < len(words) else "")
                at += takes_next
                open_flag = not takes_next and "=" not in word
            elif not (self.program == "cargo" and word.startswith("+")):  # a toolchain
                if not self.positional:
                    self.first = at - 1
                    word = _SAME_SUBCOMMANDS.get(f"{family} {word}", word)
                    self._learn(f"{family} {word}")
                # make takes its targets in any order.
                if family == "make" or (open_flag and (family not in _VALUE_FLAGS or word[:1].isdigit())):
                    self.maybe_values.add(len(self.positional))
                self.positional.append(word)
                open_flag = False
        if self.name == "git push" and any(word.startswith("+") for word in self.positional):
            self.flags["-f"] = []  # `+main` forces that branch
        if self.name == "git branch" and ("-D" in self.flags or {"-d", "-f"} <= self.flags.keys()):
            self.flags |= {"-D": [], "-d": [], "-f": []}

    @property
    def name(self) -> str:
        """The program with its first positional word, such as `git push`."""
        return " ".join([self.program, *self.positional[:1]])

    def meanings(self, at: int) -> list[str]:
        """A positional word, and what else it stands for: `src/` is `src`, and a push of `x:main` is one to `main`."""
        word = self.positional[at]
        if self.name == "git push" and at > 1:
            return [word, word.rpartition(":")[2].removeprefix("+").removeprefix("refs/heads/")]
        return [word, word.rstrip("/") or word]

    def _learn(self, name: str) -> None:
        if self.program == "git":  # its own `-c` and `-C` stand before the subcommand only
            self._value_flags.clear()
        self._value_flags.update(_VALUE_FLAGS.get(name, "").split())
        self._joined += _JOINED_VALUE_FLAGS.get(name, "").split()
        for pair in _SAME_FLAGS.get(name, "").split():
            usual, _, other = pair.partition("=")
            self._same[other] = usual

    def _flag(self, word: str, following: str) -> bool:
        """Note a flag, or a cluster of them. True if the following word is its value."""
        if word.startswith("--") or self.program in LONG_FLAGS_WITH_ONE_DASH or word[1].isdigit():
            name, equals, value = word.partition("=")
            if self.program in LONG_FLAGS_WITH_ONE_DASH:
                name = "-" + name.lstrip("-")
            name = self._same.get(name, name)
            takes_next = not equals and name in self._value_flags
            self.flags.setdefault(name, []).extend([following] if takes_next else [value] if equals else [])
            return takes_next
        for place, letter in enumerate(word[1:], 2):
            name = self._same.get(f"-{letter}", f"-{letter}")
            values = self.flags.setdefault(name, [])
            if name in self._joined:
                values.append(word[place:])
                return False
            if name in self._value_flags or word[place : place + 1] == "=":
                values.append(word[place:].removeprefix("=") or following)
                return not word[place:]
        return False


def program_name(word: str) -> str:
    """`npm` for `/usr/local/bin/npm`, `npm.cmd` and `npm@latest`."""
    return word.rpartition("/")[2].partition("@")[0].removesuffix(".exe").removesuffix(".cmd")


def spellings(words: list[str]) -> list[Arguments]:
    """A pattern as it is written, and then with or without the `run` that a package manager lets one leave out."""
    written = Arguments(words)
    has_run = written.positional[:1] == ["run"]
    script = "".join(written.positional[has_run : has_run + 1])
    if written.program in ("pnpm", "yarn"):
        is_optional = script[:1].isalpha() and script not in _OWN_SUBCOMMANDS
    else:
        is_optional = written.program == "npm" and script in ("test", "start")
    if not is_optional:
        return [written]
    other = Arguments(words)
    other.positional = written.positional[1:] if has_run else ["run", *written.positional]
    return [written, other]


def wrapped(words: list[str], arguments: Arguments) -> tuple[list[list[str]], bool]:
    """The commands that this one runs, and whether it runs them inside a project's environment."""
    program = arguments.program
    if program == "find":
        return _find_actions(words), False
    if program in ("trap", "concurrently"):
        return [[word] for word in arguments.positional], False
    if program == "docker-compose":
        return [["docker", "compose", *words[1:]]], True
    if program.startswith("python") and "-m" in words[: arguments.first]:
        return [words[words.index("-m") + 1 :]], True
    markers = (_COMMAND_AFTER.get(arguments.name) or _COMMAND_AFTER.get(program, "")).split()
    if at := next((place for place, word in enumerate(words) if word in markers), 0):
        rest = words[at + Arguments([program, *words[at + 1 :]]).first :]
        return [rest[:1] if rest and " " in rest[0] else rest], program in ("coverage", "uv")
    for name in (arguments.name, program):
        if name in WRAPPERS or name in RUNNERS:
            return [_rest(words, arguments, name)], name in RUNNERS
    if program in ("pnpm", "yarn") and arguments.positional and arguments.positional[0] not in _OWN_SUBCOMMANDS:
        return [words[arguments.first :]], True
    if "--" in words and program not in ("grep", "rg"):
        before = words[1 : words.index("--")]
        if {"exec", "x"}.intersection(before[:2]) or ("run" in before[:2] and program not in SCRIPT_RUNNERS):
            return [words[words.index("--") + 1 :]] if program != "git" else [], False
    return [], False


def _rest(words: list[str], arguments: Arguments, name: str) -> list[str]:
    """The words from the wrapped program on."""
    if name == "command" and {"-v", "-V"}.intersection(words[: arguments.first]):  # it only looks the program up
        return []
    at = arguments.first
    for _ in range(name.count(" ") + WRAPPERS.get(name, 0)):
        at += Arguments([words[0], *words[at + 1 :]]).first
    while at < len(words) and words[at].partition("=")[0].isidentifier() and "=" in words[at]:
        at += 1
    return words[at:]


def _find_actions(words: list[str]) -> list[list[str]]:
    actions: list[list[str]] = []
    inside = False
    for word in words:
        if inside and word not in (";", "+"):
            actions[-1].append(word)
        elif inside := word in ("-exec", "-execdir", "-ok", "-okdir"):
            actions.append([])
    return actions
