"""The hook's rare work, which needs the store or a log, and so the imports that the hook itself avoids."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agents.registry import AGENTS
from ..checks.definition import in_force
from ..config import Places, load_config
from ..errors import SaidonceError
from ..files import replace_file
from ..store import Store
from .hook import FOLDER, ledger_mark, program_stamp

_SESSION_DAYS = 7


class SlowPath:
    def __init__(self, state: str, config_file: str, warn: Callable[[str], None]) -> None:
        places = Places.from_environment()
        self._places = replace(places, state=Path(state), config_file=Path(config_file or places.config_file))
        self._store = Store(self._places.state)
        self._warn = warn

    def rebuild_cache(self, *, count_ready: bool) -> dict[str, Any]:
        """All that the hook needs to know. It is saved for the next call, if the disk allows."""
        folder = self._places.state / FOLDER
        mark = ledger_mark(str(self._places.state))  # first, so that a change made meanwhile outdates the cache
        hooked = [(agent, agent.connection) for agent in AGENTS.values() if agent.connection]
        cache = {
            "program": program_stamp(),
            "ledger": mark,
            "checks": [check for check in in_force(self._store) if check["action"] != "count"],
            "ready": self._count_ready() if count_ready else None,
            "names": {alias: agent.name for agent, _ in hooked for alias in agent.aliases},
            "agents": {
                agent.name: {"events": how.events, "denial": how.denial, "command_prompt": how.command_prompt}
                for agent, how in hooked
            },
        }
        self._pass_on_warnings()
        with suppress(OSError):
            for each in (self._places.state, folder):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(folder / "cache.json", json.dumps(cache).encode(), 0o600)
            for file in (*folder.glob("sessions/*.json"), *folder.glob(".cache.json.*")):
                if file.stat().st_mtime < time.time() - _SESSION_DAYS * 86_400:
                    file.unlink()
        return cache

    def session_state(self, checks: list[dict[str, Any]], event: dict[str, Any]) -> dict[str, Any]:
        """What the checks would have noted of a session so far, from its log."""
        from ..checks.judging import in_order
        from ..checks.matcher import Matcher
        from ..sources.calls import CallLog

        log = CallLog(Path(str(event.get("transcript_path") or "")))
        calls = log.calls()
        by_subagents = (
            [call for path in log.reader.subagent_logs() for call in CallLog(path).calls()] if log.reader else []
        )
        needy = [check for check in checks if check["needs"]]
        matcher, state = Matcher(needy), dict[str, Any]()
        for call in in_order([*calls, *by_subagents]):
            is_pending = call.id and call.id == event.get("tool_use_id")
            if not is_pending and not (call.kind == "delegate" and by_subagents):
                matcher.step(call, state)
        # Where the log has a gap, the needed command gets the benefit of the doubt, until the next edit.
        return {"needs": {check["key"]: "ran" for check in needy} if state.get("unseen") else state.get("needs", {})}

    def remember(self, agent: str, words: str, folder: str, session: str) -> str:
        """Queue what the user typed after the "remember" command. Returns what to tell them."""
        from ..projects import project_of
        from .remember import remember

        try:
            config = load_config(self._places)
            proposal = remember(config, self._store, words, agent=agent, project=project_of(folder), session=session)
        except SaidonceError as error:
            return f"nothing was queued. {error}"
        finally:
            self._pass_on_warnings()
        return f"queued as proposal {proposal.id}. It becomes a rule when it is accepted in `saidonce`."

    def _count_ready(self) -> int:
        from ..review.ranking import pending_entries

        return sum(entry.ready for entry in pending_entries(self._store))

    def _pass_on_warnings(self) -> None:
        """A repair is reported once, to whichever process makes it."""
        for warning in self._store.take_warnings():
            self._warn(warning)
