"""The demo: a throwaway home that holds the samples, and a session that is written while the user watches."""

import hashlib
import json
import os
import re
import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from . import clock
from .agents.claude_code.memory import auto_memory_folder
from .audit import agent_writes
from .config import Config, Places
from .errors import InputError
from .ids import digest
from .model import Check, Critique, Proposal, Spending, Wordings
from .proposals.queue import OFFLINE, save
from .review import Draft, Review
from .review.checking import set_check
from .store import Store
from .store.table import R

SAMPLE_HOME = "/home/robin"
SAMPLE_TODAY = date(2026, 3, 27)
"""The samples end the day before this one. Every date in them moves by the days from here to the real today."""
PROJECTS = ("ferry-api", "ferry-web", "timetables")
REPLAY_PROJECT = "ferry-api"

# Stored under other names, because an agent at work in this repository would load a CLAUDE.md as its own.
MEMORY_FILES = {
    "user.md": ".claude/CLAUDE.md",
    "ferry-api.md": "code/ferry-api/AGENTS.md",
    "ferry-web.md": "code/ferry-web/CLAUDE.md",
}

PAST_RULES = (
    "Don't add comments that only restate the code.",  # said again afterwards: a relapse
    "Use pathlib, not os.path.",  # never said again
)
PAST_CHECKS = {PAST_RULES[1]: Check(edit=("**/*.py",), matches=r"\bos\.path\.")}
PAST_RULES_WRITTEN = "2026-03-13T09:00:00.000Z"

_STORED_TIME = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.]+Z")
_DATE = re.compile(r"\b2026-03-\d\d")
_STAMP = re.compile(r'"timestamp":"([^"]+)"')


@dataclass(frozen=True)
class _Copier:
    """Copies samples as if they had been written in this home, in the last few weeks."""

    config: Config
    shift: timedelta

    @classmethod
    def into(cls, config: Config) -> "_Copier":
        return cls(config, clock.parse(clock.now()).date() - SAMPLE_TODAY)

    @property
    def places(self) -> Places:
        return self.config.places

    def project(self, name: str) -> Path:
        return self.places.home / "code" / name

    def logs_of(self, name: str) -> Path:
        return auto_memory_folder(self.config, str(self.project(name))).parent

    def redate(self, text: str) -> str:
        return _DATE.sub(lambda found: str(date.fromisoformat(found[0]) + self.shift), text)

    def read(self, sample: Path) -> str:
        text = self.redate(sample.read_text(encoding="utf-8"))
        for name in PROJECTS:
            text = text.replace(_hash(f"{SAMPLE_HOME}/code/{name}"), _hash(str(self.project(name))))
            text = text.replace(f"{SAMPLE_HOME}/code/{name}".replace("/", "-"), self.logs_of(name).name)
        return text.replace(f'"{SAMPLE_HOME}', json.dumps(str(self.places.home))[:-1])

    def copy(self, sample: Path, target: Path) -> None:
        text = self.read(sample)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode())
        if stamps := _STAMP.findall(text):  # else every session would look as if it were still running
            ended = clock.parse(stamps[-1]).timestamp()
            os.utime(target, (ended, ended))


def prepare(folder: Path) -> Config:
    """Make a new or empty `folder` the home of an invented developer, and return settings that see nothing else."""
    home = folder.resolve()
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        raise InputError(f"The demo needs an empty folder, and {home} is in use. Name a new one.")
    config = Config(places=Places.under(home))
    copier = _Copier.into(config)
    try:
        for name in PROJECTS:
            _make_repository(copier.project(name))
        _copy_logs(copier)
        _copy_memory(copier)
        config.places.state.mkdir(mode=0o700)
        for sample in _samples("critiques/*"):
            copier.copy(sample, config.places.inbox / sample.name)
        review = Review.open(config)
        _give_a_past(review, copier)
        _let_an_agent_write(review, copier)
    except OSError as error:
        raise InputError(f"Could not copy the samples to {home}: {error.strerror}. Free some room there.") from error
    return config


def replay(config: Config, stop: threading.Event) -> None:
    """Append one more session to the demo's logs, at the pace of a person and an agent, until it ends or `stop`."""
    copier = _Copier.into(config)
    records = [json.loads(line) for line in copier.read(_samples("replay.jsonl")[0]).splitlines()]
    log = copier.logs_of(REPLAY_PROJECT) / f"{records[0]['sessionId']}.jsonl"
    with suppress(FileNotFoundError):  # the demo has ended, and its folder is gone
        for record in records:
            if stop.wait(_pause_before(record["message"])):
                return
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record | {"timestamp": clock.now()}, separators=(",", ":")) + "\n")


def _pause_before(message: dict[str, object]) -> float:
    """Seconds: a person reads and types, an agent thinks, and a tool answers at once."""
    if message["role"] == "assistant":
        return 1.5
    content = message["content"]
    from_tool = isinstance(content, list) and not content[0].get("is_error")
    return 0.5 if from_tool else 5.0


def _samples(pattern: str) -> list[Path]:
    return sorted(Path(str(files("saidonce.sample_sessions"))).glob(pattern))


def _make_repository(folder: Path) -> None:
    """The least that git itself takes for a repository, so that the demo needs no git."""
    for part in ("objects", "refs"):
        (folder / ".git" / part).mkdir(parents=True)
    (folder / ".git" / "HEAD").write_bytes(b"ref: refs/heads/main\n")


def _copy_logs(copier: _Copier) -> None:
    for sample in _samples("claude-code/*/*.jsonl"):
        copier.copy(sample, copier.logs_of(sample.parent.name) / sample.name)
    for sample in _samples("codex/*.jsonl"):
        name = copier.redate(sample.name)
        day = name.removeprefix("rollout-").partition("T")[0]
        copier.copy(sample, copier.places.codex / "sessions" / day.replace("-", "/") / name)
    for sample in _samples("gemini/*/*.jsonl"):
        folder = copier.places.gemini / "tmp" / sample.parent.name
        copier.copy(sample, folder / "chats" / copier.redate(sample.name))
        (folder / ".project_root").write_bytes(os.fsencode(copier.project(sample.parent.name)))


def _copy_memory(copier: _Copier) -> None:
    for name, target in MEMORY_FILES.items():
        copier.copy(_samples(f"memory/{name}")[0], copier.places.home / target)
    for sample in _samples("memory/auto/*.md"):
        copier.copy(sample, copier.logs_of("ferry-api") / "memory" / sample.name.replace("index", "MEMORY"))


def _give_a_past(review: Review, copier: _Copier) -> None:
    """Decide and write as the user would have, oldest first, so that Memory and Stats have something to show."""
    past = tomllib.loads(copier.read(_samples("memory/past.toml")[0]))["decision"]
    written = copier.redate(PAST_RULES_WRITTEN)
    for entry in (each for each in past if each["day"] < written):
        _decide(review, copier, entry)
    with _dated(review.store, written):
        for text in PAST_RULES:
            rule = review.add(Draft(text=text, scope="user", section="Code"))
            set_check(review, review.line(rule.id), PAST_CHECKS.get(text))
        review.apply(review.plan())
    for entry in (each for each in past if each["day"] > written):
        _decide(review, copier, entry)


def _decide(review: Review, copier: _Copier, entry: dict[str, Any]) -> None:
    time, project, name = f"{entry['day']}T09:00:00.000Z", str(copier.project(entry["project"])), entry["rule"]
    eve = f"{date.fromisoformat(entry['day']) - timedelta(1)}T15:00:00.000Z"
    evidence = tuple(
        Critique(
            turn=digest(said), quote=said, signal=entry["signal"], project=project, session=digest(name, said), time=eve
        )
        for said in entry["said"]
    )
    proposal = Proposal(
        id=digest(name, length=8),
        wordings=Wordings(name, name, name),
        evidence=evidence,
        distiller=entry.get("by", OFFLINE),
        project=project,
        created=eve,
    )
    save(review.store, proposal)
    with _dated(review.store, time):
        getattr(review, entry["verb"])(proposal)
        if review.unwritten():
            review.apply(review.plan())
    if cost := entry.get("cost"):
        used = {"input_tokens": round(cost * 600_000), "output_tokens": round(cost * 60_000)}
        review.store.spending.put(
            Spending(
                id=proposal.id, time=time, route="anthropic", model="a sample model", purpose="read", cost=cost, **used
            )
        )


@contextmanager
def _dated(store: Store, time: str) -> Iterator[None]:
    """Date back the rules and decisions that are made inside, as the logs were dated forward."""

    def backdated(record: R) -> R:
        return msgspec.json.decode(_STORED_TIME.sub(time.encode(), msgspec.json.encode(record)), type=type(record))

    rules, decisions = set(store.rules.ids()), len(store.decisions)
    yield
    with store.transaction():
        store.rules.put(*(backdated(rule) for rule in store.rules.all() if rule.id not in rules))
        store.decisions.put(*(replace(backdated(each), by="robin") for each in store.decisions.all()[decisions:]))


def _let_an_agent_write(review: Review, copier: _Copier) -> None:
    """Make the change that the last sample session made to auto-memory, for the first scan to find."""
    agent_writes.notice(review.config, review.store)  # the first sight of a folder is its baseline
    entry = copier.logs_of("ferry-api") / "memory" / "staging-database.md"
    copier.copy(_samples("memory/staging-database-rewritten.md")[0], entry)


def _hash(folder: str) -> str:
    """How Gemini CLI names a project in a session."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
