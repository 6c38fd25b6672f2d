"""The proposals that come from tool calls: to enforce a rule that keeps being broken, and lessons from failures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from .. import clock
from ..check_language import can_block, validated
from ..config import Config
from ..errors import InputError
from ..ids import digest
from ..labels import count
from ..memory.known import known_memory
from ..model import Check, Critique, MemoryLine, Proposal, Rule, Wordings
from ..proposals.corrections import Corrections
from ..proposals.evidence import pool
from ..proposals.history import history_of
from ..proposals.queue import save, withdraw
from ..proposals.relapses import line_of
from ..store import Store
from .definition import REPLAY
from .results import RETRIES, Hit, Retry, Tally, tallies

ENOUGH_SESSIONS = 3
"""Sessions in which a rule must be broken, of the last ten where it applied, or in which a command must fail."""


def propose_enforcing(store: Store) -> list[str]:
    """Keep the proposals to enforce in step with the results, and return the ids of the new ones."""
    offers = []
    for tally in tallies(store).values():
        rule = store.rules.get(tally.rule)
        broken = {hit.session for hit in tally.hits}.intersection(tally.latest)
        if rule and tally.check.action == "count" and len(broken) >= ENOUGH_SESSIONS:
            offers.append(_enforcing(rule, tally))
    outdated = {each.id for each in store.proposals.all() if each.action == "enforce"} - {each.id for each in offers}
    withdraw(store, *outdated)
    return _keep(store, offers)


def _enforcing(rule: Rule, tally: Tally) -> Proposal:
    remind = f"Remind the agent of this rule whenever it breaks it: {rule.text}"
    block = f"Block the call, and tell the agent this rule: {rule.text}" if can_block(tally.check) else remind
    since = {hit.session: hit for hit in reversed(tally.hits) if hit.time >= tally.since}
    return Proposal(
        id=digest("enforce", rule.id, length=8),
        wordings=Wordings(remind, block, block),
        evidence=tuple(_evidence(hit.identity, hit.call, hit) for hit in reversed(since.values())),
        action="enforce",
        origin="replay",
        distiller=REPLAY,
        suggested="b" if can_block(tally.check) and not tally.check.needs else "a",
        why=f"It is written, yet {tally.label}. This takes effect in the agents that `saidonce connect` has set up.",
        kind=rule.kind,
        scope=rule.scope,
        project=rule.project,
        subjects=(line_of(rule),),
        belief=0.8,
    )


def propose_lessons(config: Config, store: Store) -> list[str]:
    """Propose a rule for each change that mended the same failure in enough sessions. Returns the new ids."""
    groups: defaultdict[tuple[str, str], dict[str, Retry]] = defaultdict(dict)
    for retry in sorted(store.table(RETRIES).all(), key=lambda retry: retry.time):
        groups[retry.old, retry.new].setdefault(retry.session, retry)
    recurring = [list(group.values()) for group in groups.values() if len(group) >= ENOUGH_SESSIONS]
    if not recurring:
        return []
    memory = known_memory(config, store, {retry.project for group in recurring for retry in group})
    lessons = [_lesson(config, group, memory) for group in recurring]
    withdraw(store, *(lesson.id for lesson, is_written in lessons if is_written))
    return _keep(store, (lesson for lesson, is_written in lessons if not is_written))


def _lesson(config: Config, retries: Sequence[Retry], memory: Sequence[MemoryLine]) -> tuple[Proposal, bool]:
    """The proposal, and whether memory names the mended command already."""
    last, projects = retries[-1], {retry.project for retry in retries}
    old, new = last.old, last.new
    is_quoting = old.startswith("unquoted ")
    broad = f"Quote shell arguments that hold `{old[-1]}`." if is_quoting else f"Run `{new}`, not `{old}`."
    narrow = f"Run `{last.mended}`, not `{last.failed}`."
    lines = [line for line in memory if not is_quoting and (line.scope == "user" or line.project in projects)]
    cause = next((line for line in lines if _asks_for(line.text, old, new)), None)
    why = f"It failed in {count(len(retries), 'session')}, and this change mended it each time."
    if cause:
        place = f" ({config.places.shorten(cause.file)}:{cause.line})" if cause.file else ""
        why += f' A written rule seems to cause the failure: "{cause.text}"{place}.'
    proposal = Proposal(
        id=digest("retry", old, new, length=8),
        wordings=Wordings(
            narrow if len(narrow) < 160 and "\n" not in narrow and narrow.count("`") == 4 else broad,
            broad,
            f"{broad[:-1]}: {'the shell expands them' if is_quoting else 'that fails here'}.",
        ),
        evidence=tuple(
            replace(_evidence(each.id, _told(each), each), before=each.error, agent=each.agent) for each in retries
        ),
        origin="replay",
        distiller=REPLAY,
        why=why,
        scope="project" if len(projects) == 1 and last.project else "user",
        project=last.project,
        relation="conflicts" if cause else "new",
        subjects=(cause,) if cause else (),
        belief=0.7,
        check=None if is_quoting else _check_for(old, new),
    )
    proposal = _mending(proposal, cause, old, new) if cause else proposal
    written = (_names(line.text, new) and _names(line.text.replace(new, ""), old) and line != cause for line in lines)
    return proposal, any(written) or any(line.text == broad for line in memory)


def _asks_for(text: str, old: str, new: str) -> bool:
    """Whether a line of memory tells the agent to write the words that the mending takes out or replaces."""
    from ..text.polarity import stance
    from ..text.words import terms

    removed = [word for word in old.split() if word not in new.split()]
    wanted = removed[0] if len(removed) == 1 and removed[0] == old.split()[0] else old
    if not removed:  # the line gives the command, and leaves out what it needs
        return f"`{old}" in text and not all(_names(text, word) for word in new.split())
    if not _names(text, wanted) or (_names(text, new) and " " in old and old.endswith(new) and not _names(text, old)):
        return False
    return stance(text).unwanted.isdisjoint(terms(" ".join(removed)))


def _names(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<![\w/.-]){re.escape(words)}(?![\w:/-]|\.\w)", text))


def _check_for(old: str, new: str) -> Check | None:
    """A check on the form that fails, where a pattern can tell it from the mended one."""
    words, mended = old.split(), new.split()
    if "&&" in mended or "=" in mended[0] or not all(re.fullmatch(r"[\w@./:=+-]+", word) for word in words + mended):
        return None
    with suppress(InputError):
        return validated(Check(run=(old,), exceptions=(new,) if set(words) < set(mended) else ()))
    return None


def _told(retry: Retry) -> str:
    return f"`{retry.failed}` failed, and `{retry.mended}` worked"


def _mending(proposal: Proposal, line: MemoryLine, old: str, new: str) -> Proposal:
    """A line that gives the failing command as code is mended in place. Any other is left for the reviewer."""
    mended = re.sub(rf"`{re.escape(old)}(?=[` ])", lambda _: f"`{new}", line.text)
    if mended == line.text or line.form != "list":
        return replace(proposal, why=f"{proposal.why} Reword or retire it too.")
    wordings, project = Wordings(mended, mended, proposal.wordings.b), line.project or proposal.project
    return replace(proposal, action="replace", wordings=wordings, scope=line.scope, project=project)


def _evidence(identity: str, quote: str, call: Hit | Retry) -> Critique:
    return Critique(
        turn=identity,
        record=identity,
        quote=quote,
        signal="error-catch",
        strength=0.5,
        origin="replay",
        project=call.project,
        session=call.session,
        time=call.time,
    )


def _keep(store: Store, proposals: Iterable[Proposal]) -> list[str]:
    """Store them, without undoing what the reviewer or a distiller has done to one. Returns the ids of the new."""
    new = []
    with store.transaction():
        history = history_of(store)
        latest, corrections = history.latest(), Corrections(history)
        for found in (each for each in proposals if each.id not in corrections.joined):
            stored = store.proposals.get(found.id)
            if stored is None:
                new.append(found.id)
                save(store, replace(found, created=clock.now()))
            elif found.id not in latest or latest[found.id][0].verb != "accept":
                said = (each for each in stored.evidence if each.origin != "replay")
                evidence = corrections.allowed([found.id], pool(found.evidence, said), stored.evidence)
                is_ours = stored.distiller == REPLAY and found.id not in corrections.touched
                kept = replace(found, created=stored.created, check=stored.check) if is_ours else stored
                save(store, replace(kept, evidence=evidence))
    return new
