"""What a connected agent runs before each tool call, at each prompt and when a session starts.

It must be quick, so it imports little and reads a cache, which `slow_path` builds from the store. It must never stop
the agent by mistake, so any failure gives an empty answer, and is noted for `doctor`. The cache also carries what each
agent's module says of its events and answers.
"""

# ruff: noqa: PTH103, PTH116, PTH118, PTH123
from __future__ import annotations

import json
import os
import signal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from ..checks.matcher import Finding

    Data = dict[str, Any]

FOLDER = "hook"
"""In the state folder. It holds the cache, each agent's last run and failure, and `sessions/`."""
SECONDS = 5
"""Ample even on a busy machine, and half of what the agent allows."""
LARGEST_EVENT = 8 << 20
_LARGEST_TAIL = 2 << 20


class _Late(BaseException):
    """Not an `Exception`, so that nothing on the way up takes it for its own."""


def run(arguments: list[str]) -> None:
    """The command `hook AGENT [--state FOLDER] [--config FILE]`. It never raises: some exit codes block the call."""
    hook, answer = None, "{}"
    try:
        try:
            _set_deadline(SECONDS)
            options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
            hook = Hook(arguments[0], options.get("--state") or _default_state(), options.get("--config", ""))
            answer = json.dumps(hook.answer(sys.stdin.buffer.read(LARGEST_EVENT + 1)))
        finally:
            _set_deadline(0)
    except (Exception, _Late) as error:  # noqa: BLE001
        failure = _explained(error) if hook else "Name the agent, as in `saidonce hook claude-code`."
        print(f"saidonce: the hook did nothing. {failure}", file=sys.stderr, flush=True)
        if hook:
            hook.leave_note("failed", failure)
    print(answer, flush=True)


class Hook:
    def __init__(self, agent: str, state: str, config: str = "") -> None:
        self.agent = agent
        self.state = state
        self.config = config
        self.folder = os.path.join(state, FOLDER)
        self._warnings: list[str] = []

    def answer(self, raw: bytes) -> Data:
        if len(raw) > LARGEST_EVENT:
            raise _Refused(f"The event was over the limit of {LARGEST_EVENT >> 20} MB.")
        try:
            event = json.loads(raw.decode("utf-8-sig", "replace"), strict=False)
            name = event["hook_event_name"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise _Refused("The event was not a JSON object with a `hook_event_name`.") from None
        cache = self._cache()
        self.agent = cache["names"].get(self.agent, self.agent)
        if (dialect := cache["agents"].get(self.agent)) is None:
            raise _Refused(f"The agents with hooks are {', '.join(cache['agents'])}.")
        self.leave_note("ran")
        moment, answer = dialect["events"].get(name), {}
        if moment == "session-start":
            answer = self._start_session(event, cache)
        elif moment == "prompt":
            answer = self._remember(event, dialect)
        elif moment and cache["checks"]:
            answer = self._enforce(event, dialect, cache["checks"])
        if self._warnings:
            answer["systemMessage"] = " ".join([answer.get("systemMessage", "saidonce:"), *self._warnings])
        return answer

    def leave_note(self, kind: str, text: str = "") -> None:
        """For `doctor`, which goes by the file's time."""
        try:
            if self.agent.replace("-", "").isalnum():
                with self._open(f"{self.agent}.{kind}") as file:
                    if text:
                        file.write(text.encode(errors="replace"))
                        file.truncate()
                    os.utime(file.name)
        except OSError:
            pass  # a full disk is no reason to stop enforcing

    def _start_session(self, event: Data, cache: Data) -> Data:
        if event.get("source") == "compact":
            return {}
        if cache["ready"] is None or _growth(self.state, cache["ledger"]) != b"":
            cache = self._rebuilt(count_ready=True)
        if event.get("source") in ("startup", "clear") and (keys := _keys_with_needs(cache["checks"])):
            with self._session(event) as file:
                _save(file, {"keys": keys})
        if not (ready := cache["ready"]):
            return {}
        are = "1 proposal is" if ready == 1 else f"{ready} proposals are"
        return {"systemMessage": f"saidonce: {are} ready. Run `saidonce` to review."}

    def _remember(self, event: Data, dialect: Data) -> Data:
        prompt, opening = str(event.get("prompt", "")).strip(), dialect["command_prompt"]
        rest = prompt.removeprefix(opening)
        if rest == prompt or not rest[:1].isspace():
            return {}
        told = "saidonce: " + self._slow_path().remember(self.agent, rest.strip(), _folder(event), _session_id(event))
        return {"systemMessage": told} | _context(event, told)

    def _enforce(self, event: Data, dialect: Data, checks: list[Data]) -> Data:
        from ..calls import calls_of_tool
        from ..checks.matcher import Matcher

        calls = calls_of_tool(event["tool_name"], event.get("tool_input"), _folder(event))
        before = dialect["events"][event["hook_event_name"]] == "before-tool"
        matcher = Matcher(checks, live=True)

        def broken(state: Data) -> list[Finding]:
            found = [each for call in calls if call.kind != "delegate" for each in matcher.step(call, state)]
            return [each for each in found if each.verdict == "broken"]

        if keys := _keys_with_needs(checks):
            with self._session(event) as file:
                state = _parsed(file.read())
                if state.get("keys") != keys:  # the session is older than a check, or than the connection
                    state = self._slow_path().session_state(checks, event) | {"keys": keys}
                    _save(file, state)
                found = broken(state)
                if before and not _with_action("block", found):
                    _save(file, state)
        else:
            found = broken({})
        if before and (blocks := _with_action("block", found)):
            reason = _message("this call was blocked, because it breaks", blocks) + "\nTake a way that keeps the rule."
            return json.loads(json.dumps(dialect["denial"]).replace('"$reason"', json.dumps(reason)))  # type: ignore[no-any-return]
        if before != ("after-tool" in dialect["events"].values()) and (reminders := _with_action("remind", found)):
            return _context(event, _message("this call was not stopped, but it falls under", reminders))
        return {}

    def _cache(self) -> Data:
        """Scans append proposals to the ledger all the time. Only a change to its rules makes the cache stale."""
        try:
            with open(os.path.join(self.folder, "cache.json"), "rb") as file:
                cache = _parsed(file.read())
            growth = _growth(self.state, cache["ledger"])
            if cache["program"] == program_stamp() and growth is not None and b'"rules"' not in growth:
                return cache
        except (OSError, KeyError, TypeError, ValueError):
            pass
        return self._rebuilt(count_ready=False)

    def _rebuilt(self, *, count_ready: bool) -> Data:
        return self._slow_path().rebuild_cache(count_ready=count_ready)  # type: ignore[no-any-return]

    def _slow_path(self) -> Any:
        from .slow_path import SlowPath

        return SlowPath(self.state, self.config, self._warnings.append)

    def _session(self, event: Data) -> BinaryIO:
        """The file of what a session has run so far, locked, as an agent may call several tools at once."""
        name = "".join(each for each in _session_id(event) if each.isalnum() or each == "-")[:100]
        file = self._open(f"sessions/{self.agent}-{name}.json")
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def _open(self, name: str) -> BinaryIO:
        path = os.path.join(self.folder, name)
        if not os.access(path, os.F_OK):
            for folder in (self.state, self.folder, os.path.join(self.folder, "sessions")):
                os.makedirs(folder, 0o700, exist_ok=True)
        return open(path, "r+b", 0, opener=lambda file, flags: os.open(file, flags | os.O_CREAT, 0o600))


class _Refused(Exception):
    """Its message holds nothing from the event, so it may be kept."""


def program_stamp() -> list[object]:
    """Changes when saidonce is upgraded, and so outdates the cache."""
    return [__file__, os.stat(__file__).st_mtime_ns]


def ledger_mark(state: str) -> list[Any]:
    """The ledger's first line, which is new after each rewrite, and where its last whole line ends."""
    try:
        with open(os.path.join(state, "ledger.jsonl"), "rb") as file:
            header = file.readline(1024).decode("latin-1")
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LARGEST_TAIL))
            return [header, start + file.read(_LARGEST_TAIL).rfind(b"\n") + 1]
    except FileNotFoundError:
        return ["", 0]


def _growth(state: str, mark: list[Any]) -> bytes | None:
    """What the ledger has gained since the mark. None if it was rewritten, or has gained too much to look through."""
    header, end = mark
    try:
        with open(os.path.join(state, "ledger.jsonl"), "rb") as file:
            if file.readline(1024).decode("latin-1") != header or not 0 <= file.seek(0, 2) - end <= _LARGEST_TAIL:
                return None
            file.seek(end)
            return file.read()
    except FileNotFoundError:
        return None if header else b""


def _default_state() -> str:
    """As `Places` finds it, which is too slow to import."""
    if named := os.environ.get("SAIDONCE_HOME"):
        return os.path.abspath(os.path.expanduser(named))  # noqa: PTH100, PTH111
    import platformdirs

    return platformdirs.user_data_dir("saidonce")


def _set_deadline(seconds: float) -> None:
    def late(*_: object) -> None:
        raise _Late

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, late)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def _explained(error: BaseException) -> str:
    """An unexpected error's own message may quote the agent's command, so only its kind and place are given."""
    from ..errors import EXPECTED, sentence_for

    if isinstance(error, _Late):
        return "It ran out of time. The store may be locked, or the machine busy."
    if isinstance(error, (_Refused, *EXPECTED)):
        return sentence_for(error)
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    where = f" in {place.tb_frame.f_globals['__name__']}, line {place.tb_lineno}" if place else ""
    return f"It met a {type(error).__name__}{where}."


def _parsed(raw: bytes) -> Data:
    try:
        return dict(json.loads(raw))
    except (ValueError, TypeError):
        return {}


def _save(file: BinaryIO, state: Data) -> None:
    try:
        file.seek(0)
        file.write(json.dumps(state).encode())
        file.truncate()
    except OSError:
        pass  # what cannot be read back is worked out from the session's log


def _folder(event: Data) -> str:
    return str(event.get("cwd") or os.getcwd())  # noqa: PTH109


def _session_id(event: Data) -> str:
    return str(event.get("session_id") or "")


def _keys_with_needs(checks: list[Data]) -> list[str]:
    return [check["key"] for check in checks if check["needs"]]


def _with_action(action: str, findings: list[Finding]) -> list[Finding]:
    return [each for each in findings if each.check["action"] == action]


def _message(what: str, findings: list[Finding]) -> str:
    """It starts with our name, by which log readers know that it is not the user's."""
    rules = {each.check["text"]: f" ({each.reason[:200]})" if each.reason else "" for each in findings}
    lines = "".join(f"\n- {text}{reason}" for text, reason in rules.items())
    return f"saidonce: {what} {'a rule' if len(rules) == 1 else 'rules'} that the user has approved:{lines}"


def _context(event: Data, text: str) -> Data:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}}
