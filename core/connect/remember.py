"""The "remember" command that users type in an agent: their words become a proposal, with no distiller between."""

from .. import clock
from ..config import Config
from ..errors import InputError
from ..ids import digest, fresh_id
from ..ingest.store_turns import store_turns
from ..ingest.tables import RECEIPTS, Receipt
from ..model import Critique, Proposal, Turn, Wordings
from ..proposals.queue import MODEL, OFFLINE, REVIEWER, save, unjudged
from ..recall.submissions import LONGEST_RULE, cleaned
from ..store import Store


def remember(config: Config, store: Store, words: str, *, agent: str, project: str, session: str) -> Proposal:
    """If these very words wait for review already, that proposal is returned."""
    if config.excludes(project):
        raise InputError("This project is excluded in saidonce's config.")
    said = cleaned(words, LONGEST_RULE)
    text, now, name = " ".join(said.split()), clock.now(), fresh_id()
    turn = Turn(
        id=name, record=name, text=said, agent=agent, project=project, session=session, time=now, channel="remember"
    )
    proposal = Proposal(
        id=digest(REVIEWER, turn.id, length=8),
        wordings=Wordings(text, text, text),
        evidence=(Critique.of(turn, said),),
        distiller=REVIEWER,
        why="You asked the agent to remember this.",
        project=project,
        belief=1.0,
        created=now,
    )
    with store.transaction():
        for each in unjudged(store):
            if each.project == project and any(critique.quote == said for critique in each.evidence):
                return each
        store_turns(store, [turn])
        # Marked as read, so that no distiller proposes it a second time.
        store.table(RECEIPTS).put(*(Receipt(id=fresh_id(), distiller=by, turns=(name,)) for by in (OFFLINE, MODEL)))
        save(store, proposal)
    return proposal
