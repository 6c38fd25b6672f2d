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
from .presets import PRESETS, Launch, Preset, Report
from .prices import Usage, count_tokens
from .replies import tool_calls_in
from .route import Message, Reply, Request, RequestError, Role, StoppedError, excerpt

SCRATCH = "saidonce-model-run-"
"""Starts the name of the program's working folder. The log readers pass over any session that ran in one."""
LONGEST_REPORT = 2_000_000
FATAL = (401, 402, 403, 404, 429)
"""Statuses that a smaller request would meet too."""


class CommandRoute:
    """Tokens are those that a preset reports, or else are estimated from the text. They have no price."""

    name = "command"

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._words = split_command(settings.command)
        self._program = Path(self._words[0]).name
        self._preset = preset_for(settings.command)

    def model(self, role: Role) -> str:
        """The program, and the model too where a preset is told which."""
        model = self._preset_model(role)
        return f"{self._program}:{model}" if model else self._program

    def price(self, role: Role) -> None:
        return None

    def input_bound(self, request: Request) -> int:
        added = self._preset.overhead() + count_tokens(json.dumps(request.schema)) if self._preset else 0
        return count_tokens(render(request)) + added

    def send(self, request: Request, stop: Event) -> Reply:
        prompt = render(request)
        try:
            with tempfile.TemporaryDirectory(prefix=SCRATCH, ignore_cleanup_errors=True) as scratch:
                code, printed, complaint = self._run(request, prompt, Path(scratch), stop)
        except OSError as error:
            raise ModelError(f"Could not run `{self._program}` ({error.strerror}); check --command.") from error
        report = (self._preset and self._preset.read(printed or complaint)) or Report(printed)
        text, usage = report.text, report.usage
        if report.status in FATAL:
            raise ModelError(self._failed(f"failed ({excerpt(report.error)})"))
        if not usage.total:
            usage = Usage(self.input_bound(request), min(count_tokens(text), request.max_tokens))
            if count_tokens(text) > request.max_tokens:
                raise RequestError(
                    f"The reply of `{self._program}` ran on and was cut off; try again.", "cut-off", usage
                )
        if code or report.error:
            last = excerpt(report.error or "".join((complaint.strip() or text.strip()).splitlines()[-1:]))
            problem = (f"exited with status {code}" if code else "failed") + (f" ({last})" if last else "")
            raise RequestError(self._failed(problem), "rejected", usage)
        if not text.strip():
            raise RequestError(f"`{self._program}` printed nothing; it must reply on stdout.", "malformed", usage)
        # The examples in an echoed prompt would pass for a reply.
        if not (reply := text.removeprefix(prompt).strip()):
            raise RequestError(f"`{self._program}` only repeated the prompt; check --command.", "malformed", usage)
        return Reply(Message("assistant", reply, tool_calls_in(reply, request.tools)), usage)

    def _failed(self, problem: str) -> str:
        return f"`{self._program}` {problem}; run it by hand to see that it works and is signed in."

    def _preset_model(self, role: Role) -> str:
        """The default models are Claude's. Other programs use their own default, unless another is named."""
        model = self._settings.reader if role == "reader" else self._settings.writer
        return model if self._preset and (self._preset is PRESETS["claude"] or not model.startswith("claude")) else ""

    def _launch(self, request: Request, scratch: Path) -> Launch:
        first, *rest = self._words
        program = shutil.which(first)
        if program is None:
            raise ModelError(f"The program `{first}` was not found; install it, or give its full path in --command.")
        launch = self._preset.launch(request, scratch) if self._preset else Launch(list(map(_anchored, rest)))
        model = ["--model", name] if (name := self._preset_model(request.role)) else []
        return Launch([str(Path(program).absolute()), *launch.arguments, *model], launch.env)

    def _run(self, request: Request, prompt: str, scratch: Path, stop: Event) -> tuple[int, str, str]:
        """Nameless files stand for pipes: they cannot fill up, and a lingering grandchild cannot hold them open."""
        # In bytes. No token is counted for more than four, and a preset's report holds the reply escaped, and more.
        longest = (request.max_tokens + 1) * 4 + (LONGEST_REPORT if self._preset else 0)
        launch, folder = self._launch(request, scratch), scratch / scratch.name
        folder.mkdir()
        env = {**os.environ, "PWD": str(folder), **launch.env}
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            child = subprocess.Popen(
                launch.arguments, stdin=stdin, stdout=out, stderr=err, cwd=folder, env=env, start_new_session=True
            )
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


def preset_for(command: str) -> Preset | None:
    """The preset for a program that is named alone, even by its path: run bare, it would have tools and leave a log."""
    first, *rest = split_command(command)
    name = Path(first).stem if sys.platform == "win32" else Path(first).name
    return None if rest else PRESETS.get(name)


def split_command(command: str) -> list[str]:
    """Words as a shell would split them, with `~` as the only expansion."""
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise ConfigError(f"The model command cannot be read ({error}); mend its quote marks.") from error
    if not words:
        raise ConfigError(
            "The command distiller needs a command; pass --command with a preset, such as claude, or a program."
        )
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
