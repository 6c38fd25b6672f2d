"""The route through a program: the prompt on its stdin, the reply on its stdout, and no shell."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from threading import Event
from typing import IO

from ..config import ModelSettings
from ..errors import ConfigError, ModelError
from ..processes import tethered
from .prices import Usage, count_tokens
from .replies import tool_calls_in
from .route import Message, Reply, Request, RequestError, Role, StoppedError, excerpt

PRESETS = {
    "claude": ("-p", "--tools", "", "--disallowedTools", "mcp__*", "--no-session-persistence", "--safe-mode"),
    "codex": (
        "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--sandbox", "read-only",
        "-c", "features.shell_tool=false", "-c", 'web_search="disabled"',
    ),
}  # fmt: skip
"""No tools, since a prompt holds log text, and no log, since the next scan would read it as the user's words."""


class CommandRoute:
    """A program reports no usage, so tokens are estimated from the text, and have no price."""

    name = "command"

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._words = split_command(settings.command)
        self._program = Path(self._words[0]).name
        # By its full path too: run bare, an agent would have its tools, and would leave a log.
        self._preset = self._program if len(self._words) == 1 and self._program in PRESETS else ""

    def model(self, role: Role) -> str:
        """The program, and the model too where a preset is told which."""
        model = self._preset_model(role)
        return f"{self._program}:{model}" if model else self._program

    def price(self, role: Role) -> None:
        return None

    def input_bound(self, request: Request) -> int:
        return count_tokens(render(request))

    def send(self, request: Request, stop: Event) -> Reply:
        prompt = render(request)
        try:
            with tempfile.TemporaryDirectory(prefix="saidonce-", ignore_cleanup_errors=True) as folder:
                code, text, complaint = self._run(request, prompt, folder, stop)
        except OSError as error:
            raise ModelError(f"Could not run `{self._program}` ({error.strerror}); check --command.") from error
        usage = Usage(count_tokens(prompt), min(count_tokens(text), request.max_tokens))
        if count_tokens(text) > request.max_tokens:
            raise RequestError(f"The reply of `{self._program}` ran on and was cut off; try again.", "cut-off", usage)
        if code:
            last = excerpt("".join((complaint.strip() or text.strip()).splitlines()[-1:]))
            problem = f"`{self._program}` exited with status {code}" + (f" ({last})" if last else "")
            raise RequestError(f"{problem}; run it by hand to see that it works and is signed in.", "rejected", usage)
        if not text.strip():
            raise RequestError(f"`{self._program}` printed nothing; it must reply on stdout.", "malformed", usage)
        # The examples in an echoed prompt would pass for a reply.
        if not (reply := text.removeprefix(prompt).strip()):
            raise RequestError(f"`{self._program}` only repeated the prompt; check --command.", "malformed", usage)
        return Reply(Message("assistant", reply, tool_calls_in(reply, request.tools)), usage)

    def _preset_model(self, role: Role) -> str:
        model = self._settings.reader if role == "reader" else self._settings.writer
        wanted = self._preset == "claude" or (self._preset == "codex" and not model.startswith("claude"))
        return model if wanted else ""

    def _arguments(self, role: Role) -> list[str]:
        first, *rest = self._words
        program = shutil.which(first)
        if program is None:
            raise ModelError(f"The program `{first}` was not found; install it, or give its full path in --command.")
        if self._preset:
            model = self._preset_model(role)
            rest = [*PRESETS[self._preset], *(["--model", model] if model else [])]
        else:
            rest = [_anchored(word) for word in rest]
        return [str(Path(program).absolute()), *rest]

    def _run(self, request: Request, prompt: str, folder: str, stop: Event) -> tuple[int, str, str]:
        """Nameless files stand for pipes: they cannot fill up, and a lingering grandchild cannot hold them open."""
        longest = (request.max_tokens + 1) * 4  # bytes; no token is counted for more than four
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            arguments = self._arguments(request.role)
            child = subprocess.Popen(arguments, stdin=stdin, stdout=out, stderr=err, cwd=folder, start_new_session=True)
            with tethered(child):
                self._wait(child, out, longest, stop)
            out.seek(0)
            err.seek(max(0, _size(err) - 2000))
            return child.returncode, out.read(longest).decode(errors="replace"), err.read().decode(errors="replace")

    def _wait(self, child: subprocess.Popen[bytes], out: IO[bytes], longest: int, stop: Event) -> None:
        limit = self._settings.timeout
        deadline = time.monotonic() + limit
        while child.poll() is None and _size(out) < longest:
            if stop.wait(0.02):
                raise StoppedError
            if time.monotonic() > deadline:
                problem = f"`{self._program}` timed out after {limit:g} seconds"
                raise RequestError(f"{problem}; try again, or raise `model.timeout`.", "timed-out")


def split_command(command: str) -> list[str]:
    """Words as a shell would split them, with `~` as the only expansion."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise ConfigError(f"The model command cannot be read ({error}); mend its quote marks.") from error
    if not words:
        raise ConfigError("The command distiller needs a command; pass --command claude, codex or a program of yours.")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111  Path would rewrite words that are not paths


def render(request: Request) -> str:
    """A request as one text that stands alone: the program remembers nothing between calls."""
    if len(request.messages) == 1 and not request.tools:
        return f"{request.system}\n\n{request.messages[0].text}".strip() + "\n"
    tools = [{"tool": tool.name, "does": tool.description, "arguments": dict(tool.schema)} for tool in request.tools]
    events: list[dict[str, object]] = []
    for message in request.messages:
        events += [{"error_of" if r.failed else "result_of": r.call.name, "text": r.text} for r in message.results]
        events += [{"you" if message.role == "assistant" else "user": message.text}] if message.text else []
    parts = [request.system, _fill("tools", tools) if tools else "", _fill("conversation", events)]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def _fill(name: str, records: Iterable[object]) -> str:
    template = (files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8")
    return template.replace("$records", "\n".join(json.dumps(record, ensure_ascii=False) for record in records))


def _anchored(word: str) -> str:
    """A script named from the user's folder must still be found from the scratch folder."""
    named = ("." in word or "/" in word) and os.path.isfile(word)  # noqa: PTH113  Path raises on an overlong word
    return str(Path(word).absolute()) if named else word


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
