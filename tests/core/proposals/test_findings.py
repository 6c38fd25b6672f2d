from dataclasses import replace

import pytest

from saidonce.core import clock
from saidonce.core.distill.protocol import Findings, Noted
from saidonce.core.ingest import scan
from saidonce.core.ingest.run_distiller import Keeper
from saidonce.core.ingest.tables import NOTED
from saidonce.core.model import Critique, Proposal, Wordings
from saidonce.core.review import Review
from support.records import make_turn

UV, TESTS = "Use uv, not pip.", "Run the tests first."


@pytest.fixture
def review(config):
    return Review(config)


@pytest.fixture
def said(project):
    """The critique of a numbered turn: from long ago, or said just now."""

    def critique(number, quote=UV, *, now=False, where=project):
        time = clock.days_ago(-1e-7 if now else 50 - number)
        return Critique.of(make_turn("any", number, project=str(where), time=time), quote)

    return critique


def proposal(name, *evidence, text=UV, distiller="offline", **fields):
    wordings = Wordings(f"Here: {text}", text, f"Always: {text}")
    return Proposal(
        id=name, wordings=wordings, evidence=evidence, distiller=distiller, project=evidence[0].project, **fields
    )


def keep(review, *proposals, distiller="offline", **findings):
    keeper = Keeper(review.store, distiller, review.memory())
    keeper.keep(Findings(proposals=proposals, **findings))
    return keeper


def stored(review):
    return {each.id: [critique.number for critique in each.evidence] for each in review.store.proposals.all()}


def written(review, said):
    """A rule that was accepted on two critiques and written, as memory shows it."""
    keep(review, proposal("p1", said(1), said(2)))
    review.accept(review.store.proposals.get("p1"))
    review.apply(review.plan())
    return review.memory()[0]


def test_an_id_survives_new_evidence_and_no_evidence_is_lost(review, said):
    keep(review, proposal("p1", said(1), said(2), said(3)))
    keeper = keep(review, proposal("other", said(4), said(3), said(2), said(2, "uv")), withdrawn=("p1",))
    assert stored(review) == {"p1": [1, 2, 3, 4]}
    assert (list(keeper.merged.new), list(keeper.merged.grown)) == ([], ["p1"])


def test_two_lessons_in_the_same_turns_stay_apart(review, said):
    keep(review, proposal("uv", said(1), said(2)))
    keep(review, proposal("tests", said(1, TESTS), said(2, TESTS), text=TESTS))
    both = f"{UV} {TESTS}"
    keep(review, proposal("a", said(5, both), said(6, both)), proposal("b", said(5, both), said(6, both), text=TESTS))
    assert list(stored(review)) == ["uv", "tests", "a", "b"]


def test_a_model_takes_over_an_offline_proposal_and_its_wordings_then_stay(review, said):
    keep(review, proposal("p1", said(1), said(2)), proposal("p2", said(3), said(4)))
    better = proposal("m1", *map(said, (1, 2, 3, 4)), text="Install with uv.", distiller="model")
    note = Noted(id="n1", distiller="model", critique=said(1), group="m1")
    keep(review, better, distiller="model", noted=(note,))
    keep(review, proposal("p3", said(1), said(2), said(5)))
    keep(review, withdrawn=("p1",))
    assert stored(review) == {"p1": [1, 2, 3, 4, 5]}
    assert review.store.proposals.get("p1").wordings.b == "Install with uv."
    assert review.store.table(NOTED).get("n1").group == "p1"


def test_a_judged_proposal_is_never_withdrawn_and_returns_when_its_evidence_doubles(review, said):
    keep(review, proposal("p1", said(1), said(2)), proposal("p2", said(8, TESTS), said(9, TESTS)))
    review.reject(review.store.proposals.get("p1"))
    keep(review, withdrawn=("p1", "p2"))
    keep(review, proposal("p3", said(1), said(2), said(3)))
    assert (list(stored(review)), review.queue()) == (["p1"], [])
    keep(review, proposal("p3", said(1), said(2), said(4)))
    assert [entry.proposal.id for entry in review.queue()] == ["p1"]


def test_a_clause_that_was_sent_again_in_an_edited_turn_counts_once(review, said):
    first = said(1)
    keep(review, proposal("p1", first, replace(first, turn="edited", number=2), said(3)))
    assert stored(review) == {"p1": [1, 3]}


def test_a_rule_does_not_come_back_on_what_was_said_before_it_was_written(review, said):
    line = written(review, said)
    old = said(1), said(2), said(3), said(4)
    keep(review, proposal("p9", *old, relation="ignored", subjects=(line,)), relapses=((line.id, said(5)),))
    assert (review.queue(), review.store.relapses.all()) == ([], [])
    assert stored(review) == {"p1": [1, 2, 3, 4, 5]}


def test_a_rule_that_is_only_approved_cannot_be_ignored(review, said):
    keep(review, proposal("p1", said(1), said(2)))
    review.accept(review.store.proposals.get("p1"))
    keep(review, proposal("p1", said(3, now=True), said(4, now=True)))
    assert (review.queue(), review.store.relapses.all(), stored(review)) == ([], [], {"p1": [1, 2, 3, 4]})


def test_a_relapse_counts_once_by_whichever_way_it_is_found(review, said):
    line = written(review, said)
    again = said(3, now=True)
    keep(review, proposal("p1", said(1), said(2), again), relapses=((line.id, again),))
    keep(review, proposal("p9", again, relation="ignored", subjects=(line,)))
    assert [(each.line, each.critique.number) for each in review.store.relapses.all()] == [(line.rule, 3)]
    assert review.queue() == []


def test_a_rule_that_keeps_being_ignored_comes_back_once_and_replaces_itself(review, said, project):
    line = written(review, said)
    for number in (3, 4, 5):
        keep(review, relapses=((line.id, said(number, now=True)),))
    (back,) = (entry.proposal for entry in review.queue())
    assert (back.action, back.relation, back.subjects[0].id) == ("replace", "ignored", line.id)
    assert [critique.number for critique in back.evidence] == [3, 4, 5]
    keep(review, withdrawn=(back.id,))
    review.accept(review.entry(back.id).proposal)
    review.apply(review.plan())
    assert (project / "CLAUDE.md").read_text().count(UV) == 1
    assert review.rules()[0].text == back.wordings.b != UV
    keep(review, back, relapses=((line.id, said(6, now=True)),))
    assert (review.queue(), len(review.store.relapses)) == ([], 4)


def test_a_project_rule_that_is_missed_elsewhere_comes_back_and_is_no_relapse(review, said, home):
    written(review, said)
    keep(review, proposal("p1", *(said(number, now=True, where=home / "blog") for number in (3, 4))))
    assert [entry.proposal.scope for entry in review.queue()] == ["project"]
    assert review.store.relapses.all() == []


def test_a_waiting_proposal_turns_into_the_replacement_of_a_line_that_was_then_written_by_hand(review, said, project):
    keep(review, proposal("p1", said(1), said(2)))
    (project / "CLAUDE.md").write_text(f"- {UV}\n")
    (line,) = review.memory()
    keep(review, proposal("p2", said(1), said(2), said(3), relation="ignored", subjects=(line,)))
    assert [(each.id, each.action, each.occurrences) for each in review.store.proposals.all()] == [("p1", "replace", 3)]
    assert len(review.store.relapses) == 3


def test_a_rule_that_came_back_leaves_the_queue_when_it_is_retired_instead(review, said):
    line = written(review, said)
    keep(review, relapses=tuple((line.id, said(number, now=True)) for number in (3, 4)))
    scan(review)
    assert len(review.queue()) == 1
    review.commit(review.retiring(line))
    scan(review)
    assert (review.queue(), len(review.store.relapses)) == ([], 2)


@pytest.mark.parametrize(("judged", "expected"), [(False, [1, 2, 4]), (True, [1, 2, 3, 4])])
def test_offline_quotes_that_a_model_read_and_left_out_go_unless_they_were_judged(review, said, judged, expected):
    offline = proposal("p1", *map(said, (1, 2, 3, 4)))
    keep(review, offline)
    if judged:
        review.skip(offline)
    keep(review, distiller="model", read=tuple(said(number).turn for number in (1, 2, 3)))
    keep(review, proposal("m1", said(1), said(2), distiller="model"), distiller="model")
    keep(review, offline)
    assert stored(review) == {"p1": expected}
