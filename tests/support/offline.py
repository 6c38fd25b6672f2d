"""An offline distiller together with the little of a store that it needs."""

from saidonce.core.distill.offline import OfflineDistiller
from saidonce.core.distill.protocol import Job
from saidonce.core.model import MemoryLine
from support.records import make_turn

PROJECT = "/code/shop"


class Listener:
    """Each call of `hear` is one run, and each text is said in a session of its own."""

    def __init__(self, *memory):
        self.distiller = OfflineDistiller()
        self.memory = [line if isinstance(line, MemoryLine) else memory_line(line) for line in memory]
        self.noted, self.proposals, self.decided, self.relapses = [], {}, set(), []
        self.turns, self.history = 0, []

    def hear(self, *texts, **fields):
        """Returns the proposals that are new or have grown."""
        turns = [make_turn(text, n, **{"project": PROJECT} | fields) for n, text in enumerate(texts, self.turns + 1)]
        self.turns += len(turns)
        self.history += turns
        known = {"noted": self.noted, "proposals": list(self.proposals.values()), "decided": frozenset(self.decided)}
        (findings,) = self.distiller.distil(Job(unread=turns, history=self.history.copy, memory=self.memory, **known))
        assert findings.read == tuple(turn.id for turn in turns)
        self.noted += findings.noted
        self.relapses += findings.relapses
        self.proposals |= {proposal.id: proposal for proposal in findings.proposals}
        return sorted(findings.proposals, key=lambda proposal: -proposal.belief)


def memory_line(text, **fields):
    return MemoryLine(**{"id": text, "text": text, "file": f"{PROJECT}/CLAUDE.md", "project": PROJECT} | fields)


def proposals_from(*texts, **fields):
    return Listener().hear(*texts, **fields)
