"""Running the benchmark, and estimating its cost. Each attempt is saved as it ends, so a stopped run can resume."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ...errors import InputError, ModelError
from ...files import replace_file
from ...ids import digest
from ...llm import Client, Price, Usage, count_tokens
from ...recall.served_rules import rules_in_scope, served_rules
from ...recall.virtual_files import build_tree
from ...review import Review
from ...text.redact import redact
from ..notes import FolderNotebook
from ..requests import Cost, total
from .arms import Attempt, attempt, rescored
from .design import ARMS, Arm, Chain, Design
from .summary import Report, summarise

MOST_UNSCORED = 3
"""Attempts in a row with no score, after which the route or the judge is taken to be down."""

AttemptKey = tuple[Chain, Arm, int]
Progress = Callable[[Attempt, int, int], None]
"""Given an attempt that has ended, how many have, and how many there are."""


def reviewed_notes(review: Review, project: str) -> dict[str, str]:
    """A copy of the approved rules that agents in this project are served. It counts as no recall."""
    project = project if review.config.may_send(project) else ""
    tree = build_tree(served_rules(review.config, rules_in_scope(review.rules(), project), project))
    if not tree:
        raise InputError("No approved rule applies in this folder, so there is no memory to start from. Approve some.")
    return {path: redact(page.text) for path, page in tree.items()}


class Bench:
    """Runs one design. Results go to `out`, or else to a folder in the state folder that is named for the design."""

    def __init__(self, design: Design, state: Path, out: Path | None = None) -> None:
        self.design = design
        self._fingerprint = digest(_as_json(replace(design, data="")).decode(), length=12)
        self.folder = out.absolute() if out else state / "bench" / self._fingerprint
        self._private = None if out else state
        self._guard = threading.Lock()
        self._failure = ""
        self._unscored = 0
        self._ended = 0
        self._require_own_folder()
        self._done = self._saved()

    def remaining(self) -> list[AttemptKey]:
        return [key for work in self._work() for key in work]

    def run(self, client: Client, concurrency: int, progress: Progress = lambda *_: None) -> Report:
        """Make the remaining attempts and save the report. If it had to stop, the report's `failure` says why."""
        with self._claimed(), ThreadPoolExecutor(concurrency) as pool:
            self._done, self._failure, self._unscored = self._saved(), "", 0
            self._ended = len(self._keys()) - len(self.remaining())
            try:
                for future in [pool.submit(self._work_through, client, work, progress) for work in self._work()]:
                    future.result()
            except BaseException:
                self._failure = "Stopped."
                client.stop()
                raise
            return self._report()

    def _keys(self) -> list[AttemptKey]:
        return [(chain, arm, at) for chain in self.design.chains for at in _positions(chain) for arm in ARMS]

    def _work(self) -> list[list[AttemptKey]]:
        """What can run at once. Only the memory arm's attempts depend on each other; being long, those go first."""
        work: list[list[AttemptKey]] = []
        for chain in self.design.chains:
            last = self._last_judged(chain)
            work.append([(chain, "memory", at) for at in _positions(chain) if at > last])
        chained = {_name(key) for each in work for key in each}
        rest = [key for key in self._keys() if _name(key) not in chained]
        # Those that were judged in vain go last, so that a few hopeless ones hold up no others.
        work += [[key] for key in rest if key[1] != "memory" and not self._answered(key)]
        work += [[key] for key in rest if (done := self._answered(key)) and done.score is None]
        return [each for each in work if each]

    def _answered(self, key: AttemptKey) -> Attempt | None:
        done = self._done.get(_name(key))
        return done if done and done.answer else None

    def _last_judged(self, chain: Chain) -> int:
        """The position of the memory arm's last judged attempt. Its notes up to there are final."""
        attempts = filter(None, (self._answered((chain, "memory", at)) for at in _positions(chain)))
        return max((each.position for each in attempts if each.critique or each.score is not None), default=0)

    def _work_through(self, client: Client, work: list[AttemptKey], progress: Progress) -> None:
        chain, arm, first = work[0]
        takes_notes = arm == "memory" and first > self._last_judged(chain)
        notes = self._notebook(chain, first) if takes_notes and not self._failure else None
        for key in work:
            if self._failure:
                return
            earlier = self._answered(key)
            try:
                if earlier and (earlier.rewritten or (arm == "memory" and not takes_notes)):
                    result = rescored(client, earlier, chain.tasks[first - 1])
                else:
                    result = attempt(client, *key, notes, earlier)
            except ModelError as error:
                self._failure = self._failure or str(error)
                return
            replace_file(self._file(key), _as_json(result))
            with self._guard:
                self._done[_name(key)] = result
                self._ended += 1
                self._unscored = self._unscored + 1 if result.score is None else 0
                if self._unscored >= MOST_UNSCORED:
                    self._failure = self._failure or result.problem
                progress(result, self._ended, len(self._keys()))

    def _notebook(self, chain: Chain, position: int) -> FolderNotebook:
        """Memory as it was before this task, whatever an attempt that was cut short has left there."""
        earlier = (self._done.get(_name((chain, "memory", at))) for at in range(position - 1, 0, -1))
        wanted: Mapping[str, str] = next((each.notes for each in earlier if each), self.design.notes)
        notes = FolderNotebook(self.folder / "memories" / chain.name)
        try:
            notes.remove(list(notes.sizes()))
        except InputError as error:
            raise InputError(f"A note in {notes.folder} was added or edited by hand. Move it away to go on.") from error
        for path, text in wanted.items():
            notes.write(path, text)
        return notes

    def _report(self) -> Report:
        attempts = [self._done[name] for name in map(_name, self._keys()) if name in self._done]
        report = summarise(self.design, attempts, len(self._keys()), self.folder, self._failure)
        replace_file(self.folder / "results.json", _as_json(report))
        return report

    def _file(self, key: AttemptKey) -> Path:
        return self.folder / "attempts" / f"{_name(key)}.json"

    def _saved(self) -> dict[str, Attempt]:
        saved = {}
        for key in self._keys():
            try:
                saved[_name(key)] = msgspec.json.decode(self._file(key).read_bytes(), type=Attempt)
            except (FileNotFoundError, msgspec.DecodeError):
                continue
        return saved

    def _require_own_folder(self) -> None:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file. Give --out a new or empty folder.")
        names = {path.name for path in self.folder.iterdir()} if self.folder.exists() else set()
        marks = {name for name in names if name.startswith(".bench-")}
        if marks - {self._mark.name}:
            raise InputError(f"{self.folder} holds a run with other settings. Use those, or give --out a new folder.")
        if not marks and any(not name.startswith(".") for name in names):
            raise InputError(f"{self.folder} holds other files. Give --out a new or empty folder.")

    @property
    def _mark(self) -> Path:
        return self.folder / f".bench-{self._fingerprint}"

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        if self._private:
            self._private.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                self._require_own_folder()
                self._mark.touch()
                (self.folder / "attempts").mkdir(exist_ok=True)
                yield
        except Timeout as error:
            raise InputError(f"Another bench is running in {self.folder}. Wait for it to end.") from error


def _positions(chain: Chain) -> range:
    return range(1, len(chain.tasks) + 1)


def _name(key: AttemptKey) -> str:
    chain, arm, position = key
    return f"{chain.name}.{arm}.{position}"


def _as_json(value: object) -> bytes:
    """A path or a command may hold bytes that are not UTF-8, which become `?`."""
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False, indent=2).encode(errors="replace") + b"\n"


# Guesses for `estimate`, in tokens. Thinking is charged as output, and may add much to them.
_ANSWER, _CRITIQUE, _NOTE, _CALL = 700, 400, 400, 50
_PLAIN, _JUDGE, _TOOLS, _NOTING = 100, 250, 800, 300


def estimate(design: Design, keys: Iterable[AttemptKey], price: Price | None) -> Cost:
    """What these attempts will cost if the agent reads its notes in one step, changes them in one, and none fails."""
    usages = (usage for key in keys for usage in _requests(key, bool(design.notes)))
    return total(Cost(1, usage.total, price.cost(usage) if price else None) for usage in usages)


def _requests(key: AttemptKey, starts_with_notes: bool) -> list[Usage]:
    chain, arm, position = key
    task, feedback = chain.tasks[position - 1], chain.phase(position) == "feedback"
    asked = _PLAIN + count_tokens(task.prompt)
    judging = Usage(_JUDGE + count_tokens(task.prompt + task.rubric) + _ANSWER, _CRITIQUE)
    if arm != "memory":
        rewriting = [Usage(asked + _ANSWER + _CRITIQUE, _ANSWER), judging] if arm == "rewrite" and feedback else []
        return [Usage(asked, _ANSWER), judging, *rewriting]
    reading = [Usage(asked + _TOOLS, _CALL)] if starts_with_notes or (position > 1 and chain.with_feedback) else []
    asked += _TOOLS + len(reading) * (_CALL + _NOTE)
    noting = [Usage(asked + _ANSWER + _CRITIQUE + _NOTING, _NOTE)] if feedback else []
    return [*reading, Usage(asked, _ANSWER), judging, *noting]
