"""Mending evidence: dropping, splitting, joining and adding quotes, and parting a proposal from a line of memory.

Each function here makes one decision, which undo takes back. `proposals/corrections.py` makes scans respect it.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from typing import TypeVar

from .. import clock
from ..distill.protocol import one_a_turn
from ..errors import InputError, NotFoundError, StaleError
from ..ids import digest
from ..labels import count
from ..model import Correction, Critique, Curation, Decision, MemoryLine, Proposal, ProposalChange, Turn, Verb, Wordings
from ..proposals.actions import ACTIONS
from ..proposals.corrections import carry_out, scoped_by_evidence, touched, with_evidence, with_fresh_why, without
from ..proposals.evidence import plain
from ..proposals.history import history_of, new_decision, record
from ..proposals.queue import OFFLINE, REVIEWER, SAID_SINCE, state_of
from ..proposals.relapses import REOPEN_AFTER
from ..store import Store
from ..text.words import terms

Said = TypeVar("Said", Turn, Critique)

SHORT_NAME = 8
"""The characters of a turn's id that are shown, and that are enough to name it."""


def turn_id(said: Turn | Critique) -> str:
    return said.id if isinstance(said, Turn) else said.turn


def short_name(said: Turn | Critique) -> str:
    """What to type for this turn or quote."""
    name = turn_id(said)
    return name[:SHORT_NAME] if name.isalnum() else name


def pick(names: Sequence[str], among: Sequence[Said], what: str, cure: str) -> list[Said]:
    """The turns or quotes with these names. A name is the log's own record id, or the turn's id or its start."""
    picked = {}
    for name in names:
        found = [each for each in among if name and name in (each.record, turn_id(each))]
        found = found or [each for each in among if len(name) >= SHORT_NAME and turn_id(each).startswith(name)]
        if not found:
            raise NotFoundError(f"`{name}` is no {what}, so nothing was changed. {cure}")
        if len(found) > 1:
            others = ", ".join(f"{turn_id(each)} ({each.time[:10]})" for each in found[:5])
            raise InputError(f"{len(found)} turns go by `{name}`. Name one by its own id: {others}.")
        picked[turn_id(found[0])] = found[0]
    if not picked:
        raise InputError(f"Name at least one {what}. {cure}")
    return list(picked.values())


def relapses_of(store: Store, line: MemoryLine) -> list[Critique]:
    """Oldest first."""
    return list(one_a_turn(relapse.critique for relapse in store.relapses.where(line=line.id)))


def why_fixed(proposal: Proposal) -> str:
    """Why a proposal's quotes cannot be regrouped, as a sentence; empty if they can."""
    if not proposal.evidence or not ACTIONS[proposal.action].is_lesson:
        return f"Proposal {proposal.id} is not made from quotes, so it has none to regroup."
    return ""


def why_not_renewed(proposal: Proposal, may_send: Callable[[str], bool]) -> str:
    """Why a model cannot word a proposal afresh, as a sentence; empty if it can."""
    if proposal.kind == "skill":
        return "A skill's steps are not worded afresh. Rewrite them yourself."
    projects = {proposal.project, *(each.project for each in proposal.evidence)}
    projects.update(line.project for line in proposal.subjects)
    return why_fixed(proposal) if all(map(may_send, projects)) else "This project's words are not sent to a model."


def why_not_new(proposal: Proposal) -> str:
    """Why a proposal cannot become a new rule beside its line, as a sentence; empty if it can."""
    if not ACTIONS[proposal.action].is_lesson:
        return f"Proposal {proposal.id} offers no rule that could stand by itself."
    return "" if proposal.subjects else "This proposal replaces no line: it is a new rule already."


def drop(store: Store, proposal_id: str, names: Sequence[str]) -> Decision:
    """Take quotes out of a proposal. Those that were said to repeat a line stop counting as its relapses."""
    with store.transaction():
        proposal = pending(store, proposal_id)
        quotes = _quotes(proposal, names)
        if proposal.relation == "ignored" and proposal.subjects:
            return _decide(store, "drop", _off_line(store, proposal.subjects[0], quotes, keep_from=1))
        if len(quotes) == proposal.occurrences:
            raise InputError("That would leave the proposal with no quote. Skip or reject it instead.")
        after = _reduced(proposal, quotes)
        curation = Curation(
            changes=(ProposalChange(before=proposal, after=after),),
            corrections=(Correction(what="dropped", subject=after.id, text=_text(after), quotes=quotes),),
        )
        return _decide(store, "drop", curation)


def drop_relapses(store: Store, line: MemoryLine, names: Sequence[str]) -> Decision:
    """Take false relapses off a rule or a hand-written line. If they had brought it back for review, it leaves."""
    with store.transaction():
        quotes = pick(
            names, relapses_of(store, line), f"relapse of {line.id}", f"`saidonce drop {line.id}` lists them."
        )
        return _decide(store, "drop", _off_line(store, line, tuple(quotes), keep_from=REOPEN_AFTER))


def split(store: Store, proposal_id: str, names: Sequence[str]) -> Decision:
    """Move quotes to a new proposal, which is the second that the decision changes."""
    with store.transaction():
        proposal = pending(store, proposal_id)
        quotes = _quotes(proposal, names)
        if len(quotes) == proposal.occurrences:
            raise InputError("Those are all of its quotes. To split it, leave at least one behind.")
        rest = _reduced(proposal, quotes)
        new = replace(_new_proposal(store, quotes), belief=with_evidence(proposal, quotes).belief)
        curation = Curation(
            changes=(ProposalChange(before=proposal, after=rest), ProposalChange(before=None, after=new)),
            corrections=(
                Correction(what="split", subject=rest.id, text=_text(rest), quotes=quotes),
                Correction(what="split", subject=new.id, text=_text(new), quotes=rest.evidence),
            ),
        )
        if proposal.relation == "ignored" and proposal.subjects:
            curation = _both(curation, _off_line(store, proposal.subjects[0], quotes, unrelated=new.id))
        return _decide(store, "split", curation)


def join(store: Store, proposal_ids: Sequence[str]) -> Decision:
    """Make one proposal of several. It keeps the first one's id.

    Its words are those of the one that replaces a line, or else of the first that is worded as more than a quote.
    """
    with store.transaction():
        first, *others = proposals = [pending(store, name) for name in dict.fromkeys(proposal_ids)]
        if not others:
            raise InputError("A join needs two different proposals.")
        if len({line.id for each in proposals for line in each.subjects}) > 1:
            raise InputError(
                "These proposals would replace different lines of memory, so they cannot be one. "
                "Merge the lines first, or accept one of the proposals as a new rule."
            )
        lead = min(proposals, key=lambda each: (not each.subjects, _is_only_a_quote(each)))
        evidence = [quote for each in proposals for quote in each.evidence]
        joined = with_fresh_why(with_evidence(replace(lead, id=first.id), evidence))
        joined = replace(joined, belief=max(joined.belief, *(each.belief for each in proposals)))
        curation = Curation(
            changes=tuple(ProposalChange(before=each, after=joined if each is first else None) for each in proposals),
            corrections=tuple(
                Correction(what="joined", subject=first.id, text=_text(joined), quotes=each.evidence, proposal=each.id)
                for each in others
            ),
        )
        return _decide(store, "join", curation)


def propose(store: Store, turns: Sequence[Turn], about: str = "") -> Decision:
    """Make one proposal of these turns. From each it quotes the sentence nearest to `about`, or to the others."""
    quotes = _quotes_from(turns, about)
    with store.transaction():
        _require_stored(store, turns)
        latest = history_of(store).latest()
        wanted = {(each.turn, each.quote) for each in quotes}
        for other in store.proposals.all():
            same = {(each.turn, each.quote) for each in other.evidence} == wanted
            if same and state_of(other, latest.get(other.id)) == "pending":
                raise InputError(f"Proposal {other.id} is made of just these turns already.")
        new = replace(_new_proposal(store, quotes), belief=1.0)
        curation = Curation(
            changes=(ProposalChange(before=None, after=new),),
            corrections=(Correction(what="added", subject=new.id, text=_text(new), quotes=new.evidence),),
        )
        return _decide(store, "propose", curation)


def add_quotes(store: Store, proposal_id: str, turns: Sequence[Turn]) -> Decision:
    """Give a proposal the evidence that its distiller missed."""
    with store.transaction():
        proposal = pending(store, proposal_id)
        _require_stored(store, turns)
        about = " ".join([_text(proposal), *(each.quote for each in proposal.evidence[-5:])])
        found = without(_quotes_from(turns, about), proposal.evidence)
        if not (quotes := tuple(replace(each, signal=proposal.signal) for each in found)):
            raise InputError(f"Proposal {proposal.id} quotes {'those turns' if turns[1:] else 'that turn'} already.")
        after = with_fresh_why(with_evidence(proposal, (*proposal.evidence, *quotes)))
        curation = Curation(
            changes=(ProposalChange(before=proposal, after=after),),
            corrections=(Correction(what="added", subject=after.id, text=_text(after), quotes=quotes),),
        )
        return _decide(store, "propose", curation)


def renew(store: Store, shown: Proposal, renewed: Proposal) -> Decision:
    """Store the wordings that a model made for the proposal as it was `shown`."""
    with store.transaction():
        proposal = pending(store, shown.id)
        if without(shown.evidence, proposal.evidence) or shown.subjects != proposal.subjects:
            raise StaleError("That proposal changed while the model was wording it. Try again.")
        after = replace(renewed, evidence=proposal.evidence)
        return _decide(store, "renew", Curation(changes=(ProposalChange(before=proposal, after=after),)))


def detach(store: Store, proposal_id: str) -> Decision:
    """Turn a wrong replacement into the proposal of a new rule."""
    with store.transaction():
        return _decide(store, "detach", detaching(store, pending(store, proposal_id, needs_quotes=False)))


def detaching(store: Store, proposal: Proposal) -> Curation:
    """What it takes to part a proposal from its line. Nothing is stored."""
    curation = Curation(changes=(ProposalChange(before=proposal, after=as_new(proposal)),))
    for line in proposal.subjects:
        curation = _both(curation, _off_line(store, line, proposal.evidence, unrelated=proposal.id))
    return curation


def as_new(proposal: Proposal) -> Proposal:
    """The proposal as a rule of its own. A wording that only restates the line gives way to one from the quotes."""
    if reason := why_not_new(proposal):
        raise InputError(reason)
    lines = [plain(line.text).rstrip(".") for line in proposal.subjects]
    own = [text for text in astuple(proposal.wordings) if not any(line in plain(text) for line in lines)]
    restates = proposal.relation == "ignored" and proposal.distiller == OFFLINE
    if proposal.evidence and (restates or not own):
        worded = _with_words_of(proposal, _worded(proposal.evidence))
    else:
        texts = (text if text in own or not own else own[0] for text in astuple(proposal.wordings))
        worded = replace(proposal, wordings=Wordings(*texts), why=proposal.why.removesuffix(SAID_SINCE), section="")
    return with_fresh_why(scoped_by_evidence(replace(worded, action="add", relation="new", subjects=())))


def outcome(decision: Decision) -> list[Proposal]:
    """The proposals as a curation left them, the one that it was made on first."""
    return [change.after for change in (decision.curation.changes if decision.curation else ()) if change.after]


def _decide(store: Store, verb: Verb, curation: Curation) -> Decision:
    carry_out(store, curation)
    return record(store, new_decision(verb, curation=curation))


def pending(store: Store, proposal_id: str, *, needs_quotes: bool = True) -> Proposal:
    """The proposal as it is stored now, or an error if it can no longer be changed."""
    if (proposal := store.proposals.get(proposal_id)) is None:
        raise NotFoundError(f"Proposal {proposal_id} is gone. `saidonce list` shows those that wait.")
    if (state := state_of(proposal, history_of(store).latest().get(proposal.id))) != "pending":
        raise InputError(f"Proposal {proposal.id} was {state} already. Undo that first.")
    if needs_quotes and (reason := why_fixed(proposal)):
        raise InputError(reason)
    return proposal


def _quotes(proposal: Proposal, names: Sequence[str]) -> tuple[Critique, ...]:
    cure = f"`saidonce show {proposal.id}` lists its quotes."
    return one_a_turn(pick(names, proposal.evidence, f"quote of proposal {proposal.id}", cure))


def _require_stored(store: Store, turns: Sequence[Turn]) -> None:
    """A turn that was forgotten while it was on screen must not come back as a quote."""
    if gone := [turn for turn in turns if turn.id not in store.turns]:
        raise StaleError(f"{count(len(gone), 'turn')} of those can no longer be found in the store. Search again.")


def _off_line(
    store: Store, line: MemoryLine, quotes: tuple[Critique, ...], *, keep_from: int = 1, unrelated: str = ""
) -> Curation:
    """These quotes are not about the line: they leave its relapses, and the proposals behind it or about it.

    An unjudged proposal that is left with fewer than `keep_from` quotes goes.
    """
    turns = {each.turn for each in quotes}
    rule, judged = store.rules.get(line.rule or line.id), history_of(store).latest()
    changes = []
    for proposal in store.proposals.all():
        reopens = proposal.relation == "ignored" and any(each.id == line.id for each in proposal.subjects)
        kept = without(proposal.evidence, quotes)
        if len(kept) < proposal.occurrences and (reopens or (rule and proposal.id in rule.proposals)):
            stays = len(kept) >= keep_from or proposal.id in judged
            after = with_evidence(proposal, kept) if stays else None
            after = with_fresh_why(after) if after and proposal.id not in judged else after
            changes.append(ProposalChange(before=proposal, after=after))
    return Curation(
        changes=tuple(changes),
        relapses=tuple(each for each in store.relapses.where(line=line.id) if each.critique.turn in turns),
        corrections=(
            Correction(what="not-this-line", subject=line.id, text=line.text, quotes=quotes, proposal=unrelated),
        ),
    )


def _both(first: Curation, second: Curation) -> Curation:
    """Where both change a proposal, the first decides."""
    changed = [change.before for change in first.changes]
    return Curation(
        changes=(*first.changes, *(change for change in second.changes if change.before not in changed)),
        relapses=first.relapses + second.relapses,
        corrections=first.corrections + second.corrections,
    )


def _text(proposal: Proposal) -> str:
    return proposal.wordings[proposal.suggested]


def _reduced(proposal: Proposal, quotes: Sequence[Critique]) -> Proposal:
    """Without these quotes. Offline wordings are cut from quotes, so they are made again if theirs is among them."""
    reduced = with_evidence(proposal, without(proposal.evidence, quotes))
    if proposal.distiller in (OFFLINE, REVIEWER) and proposal.relation != "ignored" and proposal.kind != "skill":
        lost = {term for each in quotes for term in terms(each.quote)}
        lost -= {term for each in reduced.evidence for term in terms(each.quote)}
        if not lost.isdisjoint(terms(" ".join(astuple(proposal.wordings)))):
            reduced = _with_words_of(reduced, _worded(reduced.evidence))
    return with_fresh_why(reduced)


def _with_words_of(proposal: Proposal, worded: Proposal) -> Proposal:
    section = proposal.section if proposal.subjects and proposal.relation != "ignored" else worded.section
    reworded = replace(proposal, wordings=worded.wordings, suggested=worded.suggested, needs_edit=worded.needs_edit)
    return replace(reworded, how=worded.how, section=section)


def _worded(quotes: Sequence[Critique]) -> Proposal:
    from ..distill.offline import word_quotes  # loads numpy

    return word_quotes(quotes)


def _is_only_a_quote(proposal: Proposal) -> bool:
    """Whether it was split off or picked from a search, and has had no wordings made for it since."""
    return proposal.distiller == REVIEWER and len(set(astuple(proposal.wordings))) == 1


def _new_proposal(store: Store, quotes: Sequence[Critique]) -> Proposal:
    evidence = one_a_turn(quotes)
    name, used = digest(REVIEWER, *(each.turn for each in evidence), length=8), touched(store)
    while name in used or name in store.proposals:  # its earlier verdicts and corrections are not this one's
        name = digest(name, length=8)
    return replace(_worded(evidence), id=name, evidence=evidence, distiller=REVIEWER, created=clock.now())


def _quotes_from(turns: Sequence[Turn], about: str) -> list[Critique]:
    """One signal for all, since the reviewer holds them to be one lesson."""
    from ..distill.offline import word_turn
    from ..text.search import nearest_passage

    if not turns:
        raise InputError("Name at least one turn. `saidonce search TEXT` finds them.")
    own = [word_turn(turn).evidence[0] for turn in turns]
    quotes = []
    for turn, quote in zip(turns, own, strict=True):
        others = " ".join(each.quote for each in own[:20] if each is not quote)
        passage = nearest_passage(turn.text, about or others, quote.quote)
        quotes.append(replace(quote, quote=passage, signal=own[0].signal))
    return quotes
