"""How to run a coding agent's own program as a plain model.

A prompt holds text from logs, so each preset offers the model as few tools as its program allows and attaches no
file. It keeps the user's sign-in and provider, and leaves no log, which a later scan would read as the user's words.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from ..config import Places
from ..errors import ModelError
from .prices import CHARACTERS_PER_TOKEN, Usage
from .replies import json_objects
from .route import Request

SYSTEM = "Follow the instructions at the start of the message, and reply at once."
"""Replaces the program's own system prompt, which is long and is about writing code."""

Record = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Launch:
    """What to add to the program's name and to our own environment."""

    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Report:
    """What the program says of a request."""

    text: str = ""
    usage: Usage = field(default_factory=Usage)
    error: str = ""
    status: int | None = None
    """The HTTP status behind the error, if the program names one."""


@dataclass(frozen=True, slots=True)
class Preset:
    launch: Callable[[Request, Path], Launch]
    """Takes the request, and a scratch folder for the files that the program is to be given."""
    report: Callable[[Sequence[Record]], Report | None]
    """Takes the JSON objects that the program printed. None if its report is not among them."""
    added: int
    """The characters that the program adds to each request, as measured."""
    caveats: tuple[str, ...]
    """What the preset cannot stop, in sentences for the user to read before agreeing."""
    memory: Callable[[], Sequence[Path]] = tuple
    """The user's own instruction files, of which the program sends the first that exists."""

    def read(self, printed: str) -> Report | None:
        """None if the program printed no report that we know, as a wrapper script of the same name may not."""
        start = re.search(r"^\{", printed, re.MULTILINE)  # a warning or a stack trace may come first
        try:
            report = self.report(json_objects(printed[start.start() :])) if start else None
            report = msgspec.convert(msgspec.to_builtins(report), Report) if report else None
        except (LookupError, TypeError, ValueError, AttributeError, msgspec.ValidationError, OverflowError):
            return None
        return replace(report, usage=Usage()) if report and min(astuple(report.usage)) < 0 else report

    def overhead(self) -> int:
        """The tokens that the program adds to each request."""
        sizes = (file.stat().st_size for file in self.memory() if os.access(file, os.R_OK))
        return (self.added + next(sizes, 0)) // CHARACTERS_PER_TOKEN


def _file(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)


def _settings(path: Path, parse: Callable[[str], Record]) -> Record:
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read {path} ({error}); mend it, since the agent needs it too.") from error


def _first_object(text: str) -> dict[str, Any]:
    """These programs allow comments in their JSON."""
    return next(iter(json_objects(text)), {})


def _of_type(records: Sequence[Record], name: str) -> list[Record]:
    return [record for record in records if record.get("type") == name]


# Claude Code


def _launch_claude(request: Request, scratch: Path) -> Launch:
    arguments = [
        "-p", "--tools", "", "--disallowedTools", "mcp__*", "--no-session-persistence", "--safe-mode",
        "--system-prompt", SYSTEM, "--output-format", "json",
        *(["--effort", request.effort] if request.effort else []),
        *(["--json-schema", json.dumps(request.schema)] if request.schema else []),
    ]  # fmt: skip
    # With attachments on, it reads and sends any `@file` that a turn names, even with no tools.
    env = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)}
    return Launch(arguments, env)


def _claude_report(records: Sequence[Record]) -> Report | None:
    if not (results := _of_type(records, "result")):
        return None
    result = results[-1]
    usage, text = Usage.from_anthropic(result.get("usage") or {}), result.get("result") or ""
    if result.get("is_error"):
        return Report(usage=usage, error=text or result.get("subtype", "error"), status=result.get("api_error_status"))
    return Report(json.dumps(result["structured_output"]) if result.get("structured_output") else text, usage)


# Codex

_CODEX_FEATURES = (
    "shell_tool", "shell_snapshot", "view_image", "goals", "image_generation", "apps", "plugins", "hooks", "memories",
    "sleep_tool", "multi_agent", "tool_suggest", "unbounded_connection_retries",
)  # fmt: skip


def _launch_codex(request: Request, scratch: Path) -> Launch:
    """The user's config is loaded, for its provider. Whatever in it would run or be sent is switched off."""
    servers = _settings(Places.from_environment().codex / "config.toml", tomllib.loads).get("mcp_servers", ())
    settings: dict[str, object] = {
        **{f"features.{name}": False for name in _CODEX_FEATURES},  # unlike --disable, this allows an unknown name
        "web_search": "disabled",
        "agents.enabled": False,
        "skills.include_instructions": False,
        "include_environment_context": False,
        "include_permissions_instructions": False,
        "project_doc_max_bytes": 0,
        "notify": [],
        "developer_instructions": "",
        "model_instructions_file": _file(scratch / "system.md", SYSTEM),
        **({"model_reasoning_effort": request.effort} if request.effort else {}),
    }
    overrides = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    switched_off = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in servers)
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--json"]
    for override in (*overrides, f"mcp_servers={{{switched_off}}}"):
        arguments += ["-c", override]
    if request.schema:
        arguments += ["--output-schema", _file(scratch / "schema.json", json.dumps(request.schema))]
    return Launch(arguments)


def _codex_report(records: Sequence[Record]) -> Report | None:
    if failed := _of_type(records, "turn.failed"):
        error = failed[-1]["error"]["message"]
        status = re.search(r"\bstatus:? (\d{3})\b", error)
        return Report(error=error, status=int(status[1]) if status else None)
    if not (completed := _of_type(records, "turn.completed")):
        return None
    counts = completed[-1]["usage"]
    cached = counts.get("cached_input_tokens", 0)
    usage = Usage(counts["input_tokens"] - cached, counts["output_tokens"], cache_read=cached)
    messages = _of_type([each["item"] for each in _of_type(records, "item.completed")], "agent_message")
    return Report(messages[-1]["text"] if messages else "", usage)


def _codex_memory() -> list[Path]:
    return [Places.from_environment().codex / name for name in ("AGENTS.override.md", "AGENTS.md")]


# Gemini CLI

_GEMINI_SIGN_IN = (".env", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")
_GEMINI_KEPT = ("security", "selectedAuthType", "model", "modelConfigs", "general", "privacy", "advanced", "billing")
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def _launch_gemini(request: Request, scratch: Path) -> Launch:
    """No flag stops its log, its hooks or its memory, so it gets a throwaway home that links to the sign-in."""
    own, lent = Places.from_environment().gemini, scratch / ".gemini"
    theirs = _settings(own / "settings.json", _first_object)
    settings = {name: theirs[name] for name in _GEMINI_KEPT if name in theirs}
    settings |= {"skills": {"enabled": False}, "context": {"includeDirectoryTree": False}}
    _file(lent / "settings.json", json.dumps(settings))
    for link, target in (*((lent / n, own / n) for n in _GEMINI_SIGN_IN), (scratch / ".env", own.parent / ".env")):
        if os.access(target, os.F_OK):
            link.symlink_to(target)
    policy = _file(scratch / "no-tools.toml", _NO_TOOLS)
    env = {
        "GEMINI_CLI_HOME": str(scratch),
        "GEMINI_SYSTEM_MD": _file(scratch / "system.md", SYSTEM),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",  # its working folder is ours, and empty
    }
    return Launch(["--policy", policy, "-e", "none", "--allowed-mcp-server-names", "none", "-o", "json"], env)


def _gemini_report(records: Sequence[Record]) -> Report | None:
    result = next((record for record in reversed(records) if "session_id" in record), None)
    if result is None:
        return None
    counts = [model["tokens"] for model in result.get("stats", {}).get("models", {}).values()]
    prompt, cached, reply, thoughts = (
        sum(each.get(name, 0) for each in counts) for name in ("prompt", "cached", "candidates", "thoughts")
    )
    error = result.get("error", {})
    status = error["code"] if isinstance(error.get("code"), int) else None
    usage = Usage(prompt - cached, reply + thoughts, cache_read=cached)
    return Report(result.get("response", ""), usage, error.get("message", ""), status)


# opencode


def _launch_opencode(request: Request, scratch: Path) -> Launch:
    theirs = _first_object(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))  # it may name their provider
    agent = {"mode": "primary", "prompt": SYSTEM, "permission": {"*": "deny"}}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(theirs | {"share": "disabled", "agent": {"saidonce": agent}}),
        "OPENCODE_DB": ":memory:",
        "OPENCODE_DISABLE_CLAUDE_CODE": "1",
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    }
    # Without a title it would send the prompt a second time, to have one made up.
    return Launch(["run", "--pure", "--agent", "saidonce", "--title", "saidonce", "--format", "json"], env)


def _opencode_report(records: Sequence[Record]) -> Report | None:
    counts = [each["part"]["tokens"] for each in _of_type(records, "step_finish")]
    usage = Usage(
        sum(each["input"] for each in counts),
        sum(each["output"] + each["reasoning"] for each in counts),
        sum(each["cache"]["write"] for each in counts),
        sum(each["cache"]["read"] for each in counts),
    )
    if failed := _of_type(records, "error"):
        details = failed[-1]["error"].get("data", {})
        return Report("", usage, details.get("message") or failed[-1]["error"]["name"], details.get("statusCode"))
    texts = [each["part"]["text"] for each in _of_type(records, "text")]
    return Report("\n".join(texts), usage) if counts or texts else None


def _opencode_memory() -> list[Path]:
    folder = os.environ.get("XDG_CONFIG_HOME") or Places.from_environment().home / ".config"
    return [Path(folder, "opencode", "AGENTS.md")]


_NO_LIMIT = "It cannot limit a reply's length, so a cap can be passed."

PRESETS = {
    "claude": Preset(
        _launch_claude,
        _claude_report,
        added=2_400,
        caveats=("It may repeat a faulty reply's request, and so pass a cap.",),
    ),
    "codex": Preset(
        _launch_codex,
        _codex_report,
        added=14_400,
        caveats=(
            "Codex also sends your personal AGENTS.md, unredacted.",
            "It keeps four tools, in a read-only sandbox with no shell.",
            _NO_LIMIT,
        ),
        memory=_codex_memory,
    ),
    "gemini": Preset(_launch_gemini, _gemini_report, added=1_200, caveats=(_NO_LIMIT,)),
    "opencode": Preset(
        _launch_opencode,
        _opencode_report,
        added=900,
        caveats=(
            "It also sends your AGENTS.md and `instructions`, unredacted.",
            "It starts your MCP servers, but offers none of their tools.",
            _NO_LIMIT,
        ),
        memory=_opencode_memory,
    ),
}
