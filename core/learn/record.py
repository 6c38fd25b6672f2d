"""What a run leaves behind: a log that the Live screen follows, and its critique in the store."""

import json
import os
from contextlib import suppress
from dataclasses import replace

from .. import clock
from ..config import Config
from ..ids import digest, fresh_id
from ..ingest.store_turns import store_turns
from ..ingest.tables import BOOKMARKS, RECEIPTS, Bookmark, Receipt
from ..model import Critique, Proposal, Turn
from ..proposals.against_memory import sift
from ..proposals.queue import MODEL, OFFLINE, save
from ..recall.served_rules import served_memory
from ..recall.submissions import is_praise
from ..sources import Cursor
from ..sources.critiques import CONTEXT_LIMIT
from ..sources.learn_runs import RunReader, critique_in, run_log
from ..store import Store
from ..store.sessions import SESSIONS, Session
from ..text.redact import redact
from .judge import Judgement, Scale

BELIEF = 0.4
"""One critique of one answer ranks as an agent's own suggestion does."""


class RunRecord:
    """No scan looks in the folder of runs, so the record lists itself among the sessions."""

    def __init__(self, config: Config, store: Store, project: str) -> None:
        self._config = config
        self._store = store
        self._project = project
        self.session = fresh_id()
        self.file = run_log(store.folder, self.session)
        now = clock.now()
        store.table(SESSIONS).put(Session(id=self.session, agent=RunReader.agent, project=project, first=now, last=now))
        self.file.parent.mkdir(mode=0o700, exist_ok=True)
        self._drop_old_logs()

    def log(self, kind: str, text: str, **fields: object) -> dict[str, object]:
        """Append a `task`, `tool`, `answer` or `critique`."""
        head = {"format": RunReader.format, "session": self.session, "project": self._project, "time": clock.now()}
        record = {**head, "type": kind, "text": redact(text), **fields}
        with open(self.file, "a", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.write(json.dumps(record) + "\n")
        cursor = Cursor(modified=self.file.stat().st_mtime_ns)
        self._store.table(BOOKMARKS).put(Bookmark(id=str(self.file), cursor=cursor, session=self.session))
        return record

    def critique(self, task: str, answer: str, judgement: Judgement, scale: Scale, evaluator: str, own: bool) -> Turn:
        """Log and store the critique. It is marked as distilled, since the agent itself proposes its lesson."""
        score = "" if judgement.score is None else f", {judgement.score:g} on a scale from {scale}"
        record = self.log(
            "critique",
            judgement.critique,
            heading=f"Critique by {evaluator}{score}",
            before=redact(answer)[-CONTEXT_LIMIT:],
            task=task[:CONTEXT_LIMIT],
            evaluator=evaluator,
            own=own,
            score=judgement.score,
            scale=scale.label,
        )
        turn, store = critique_in(record, str(self.file)), self._store
        with store.transaction():
            store_turns(store, [turn])
            receipts = (Receipt(id=fresh_id(), distiller=name, turns=(turn.id,)) for name in (OFFLINE, MODEL))
            store.table(RECEIPTS).put(*receipts)
        return turn

    def queued(self, turn: Turn, *, top_score: bool) -> list[Proposal]:
        """The proposals that quote the critique. If the agent made none, a fault that is news becomes one."""
        store = self._store
        found = [each for each in store.proposals.all() if any(cause.turn == turn.id for cause in each.evidence)]
        if not found and is_praise(turn.text, top_score=top_score):
            return []
        lessons = found or [_worded(turn)]
        with store.transaction():
            if not found:
                memory = served_memory(self._config, store, self._project)
                found = sift(store, self._project, lessons, memory).new
                save(store, *found)
            if session := store.table(SESSIONS).get(self.session):
                store.table(SESSIONS).put(replace(session, critiques={turn.id: lessons[0].signal}))
        return found

    def _drop_old_logs(self) -> None:
        oldest = clock.parse(clock.days_ago(self._config.retention_days)).timestamp()
        for log in self.file.parent.glob("*.jsonl"):
            with suppress(OSError):
                if log.stat().st_mtime < oldest:
                    log.unlink()


def _worded(turn: Turn) -> Proposal:
    from ..distill.offline import word_turn  # loads numpy

    return replace(
        word_turn(turn),
        id=digest(RunReader.agent, turn.id, length=8),
        evidence=(Critique.of(turn, turn.text),),
        origin=turn.origin,
        distiller=RunReader.agent,
        belief=BELIEF,
        created=clock.now(),
    )
