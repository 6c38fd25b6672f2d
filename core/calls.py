"""What an agent did, in the same terms for every agent: it ran a command, edited a file or started a subagent.

Log readers and the hook both make these. The hook starts before every tool call, so this module imports nothing.
"""

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_RUNS = frozenset({"Bash", "shell", "shell_command", "exec_command", "container.exec", "run_shell_command"})
_EDITS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"})
_DELEGATES = frozenset({"Task", "Agent", "spawn_agent", "delegate_to_agent", "invoke_agent", "generalist"})
_PATCH_FILES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
TOOLS = _RUNS | _EDITS | _DELEGATES | {"apply_patch"}
"""The names of the tools that `calls_of_tool` knows."""


class ToolCall:
    """One action. Nothing in it is redacted, so it is never stored as it is."""

    def __init__(
        self,
        kind: str,
        *,
        command: str = "",
        path: str = "",
        added: str = "",
        id: str = "",
        record: str = "",
        time: str = "",
        session: str = "",
        folder: str = "",
        branch: str = "",
        subagent: bool = False,
    ) -> None:
        self.kind = kind
        """`run`, `edit` or `delegate`."""
        self.command = command
        self.path = path
        """The edited file: absolute, or from `folder`."""
        self.added = added
        """The lines that an edit adds."""
        self.id = id
        self.record = record
        """The log's own id for the record that holds the call."""
        self.time = time
        self.session = session
        """For a subagent's call, the session that started the subagent."""
        self.folder = folder
        self.branch = branch
        """Empty where the log does not say."""
        self.subagent = subagent
        self.outcome = ""
        """`ok`, `failed` or `denied`; empty where the log does not say."""
        self.output = ""
        """What a failed command printed."""


def calls_of_tool(name: str, arguments: object, folder: str = "") -> list[ToolCall]:
    """The actions in one use of a tool of Claude Code, Codex or Gemini CLI. The arguments may be of any shape."""
    given = arguments if isinstance(arguments, dict) else {"command": arguments}
    command = given.get("command") or given.get("cmd") or given.get("input")
    if name in _DELEGATES:
        return [ToolCall("delegate", folder=folder)]
    if name in _EDITS:
        path = _first_text(given, "file_path", "notebook_path", "absolute_path", "path")
        edits = listed if isinstance(listed := given.get("edits"), list) else [given]
        added = "\n".join(
            added_text(_first_text(edit, "old_string"), _first_text(edit, "new_string", "content", "new_source"))
            for edit in edits
            if isinstance(edit, dict)
        )
        return [ToolCall("edit", path=path, added=added, folder=folder)] if path else []
    if name in _RUNS and isinstance(command, list) and command[:1] == ["apply_patch"]:
        name, command = "apply_patch", command[-1]
    if name == "apply_patch" and isinstance(command, str):
        return [ToolCall("edit", path=path, added=added, folder=folder) for path, added in patch_edits(command)]
    if name in _RUNS and (text := shell_text(command)):
        inner = _first_text(given, "workdir", "working_directory", "dir_path", "directory")
        if inner and folder and not (inner.startswith(("/", "\\")) or inner[1:2] == ":"):
            inner = f"{folder}/{inner}"
        return [ToolCall("run", command=text, folder=inner or folder)]
    return []


def added_text(old: str, new: str) -> str:
    """The lines of `new` that `old` does not have, whatever their indentation."""
    before = {line.strip() for line in old.splitlines()}
    return "\n".join(line for line in new.splitlines() if line.strip() not in before) if before else new


def patch_edits(patch: str) -> list[tuple[str, str]]:
    """Each file in a `*** Begin Patch` patch, with the lines that it gains."""
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.splitlines():
        if line.startswith(_PATCH_FILES):
            files.append((line.partition(": ")[2].strip(), [], []))
        elif files and line.startswith(("-", "+")):
            (files[-1][1] if line[0] == "-" else files[-1][2]).append(line[1:])
    return [(path, added_text("\n".join(old), "\n".join(new))) for path, old, new in files if path]


def shell_text(command: object) -> str:
    """A command as shell text, whether it was given so or as a list of arguments."""
    if isinstance(command, str):
        return command
    if not isinstance(command, list) or not all(isinstance(word, str) for word in command):
        return ""
    if len(command) == 3 and command[0].rpartition("/")[2] in _SHELLS and command[1] in ("-c", "-lc"):
        return str(command[2])
    import shlex

    return shlex.join(command)


def _first_text(values: dict[object, object], *keys: str) -> str:
    return next((value for value in map(values.get, keys) if isinstance(value, str) and value), "")
