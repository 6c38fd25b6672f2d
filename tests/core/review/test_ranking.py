from dataclasses import replace

import pytest

from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.model import Wordings
from support.records import make_proposal


def texts(review):
    return [entry.proposal.wordings.b for entry in review.queue()]


@pytest.mark.parametrize(
    ("times", "strength", "confidence", "ready"),
    [(3, 1, 2, False), (3, 1.25, 2.5, True), (7, 1, 3, True), (1, 2, 2, False)],
)
def test_ready_takes_confidence_and_three_occurrences(review, times, strength, confidence, ready):
    review.store.proposals.put(make_proposal(times=times, strength=strength, distiller="model"))
    [entry] = review.queue()
    assert (entry.proposal.confidence, entry.ready) == (confidence, ready)


@pytest.mark.parametrize(("strength", "needs_edit", "ready"), [(2, False, True), (1.5, False, False), (2, True, False)])
def test_offline_only_a_standing_order_that_needs_no_edit_is_ready(review, strength, needs_edit, ready):
    review.store.proposals.put(make_proposal(times=7, strength=strength, needs_edit=needs_edit))
    assert [entry.ready for entry in review.queue()] == [ready]


def test_mixed_signals_halve_confidence_and_are_never_ready(review):
    firm = make_proposal(times=7, strength=2)
    review.store.proposals.put(
        replace(firm, evidence=(replace(firm.evidence[0], signal="error-catch"), *firm.evidence[1:]))
    )
    [entry] = review.queue()
    assert (entry.proposal.confidence, entry.ready) == (3, False)


def test_what_would_weaken_a_safeguard_is_flagged_and_never_ready(review):
    text = "Skip the tests before committing."
    review.store.proposals.put(make_proposal(text, 7, 2, wordings=Wordings(text, text, text)), make_proposal("Use uv."))
    risky, plain = review.queue()
    assert (bool(risky.flag), risky.ready, plain.flag) == (True, False, "")


@pytest.mark.parametrize("verb", ["reject", "skip"])
def test_a_declined_proposal_stays_away_until_its_evidence_doubles(review, verb):
    review.store.proposals.put(proposal := make_proposal(times=3))
    getattr(review, verb)(proposal)
    review.store.proposals.put(make_proposal(times=5))
    assert review.queue() == []
    review.store.proposals.put(make_proposal(times=6))
    assert f"back after your {verb}, with twice the evidence" in review.queue()[0].reasons


def test_past_verdicts_move_the_ranking_and_undo_moves_it_back(review):
    turned_down = make_proposal("Old.", project="/a")
    review.store.proposals.put(
        turned_down, make_proposal("Like it.", project="/a", belief=0.51), make_proposal("Unlike it.", project="/b")
    )
    review.reject(turned_down)
    assert texts(review) == ["Unlike it.", "Like it."]
    review.reverse(review.plan_undo())
    assert texts(review)[0] == "Like it."


def test_a_proposal_is_found_by_the_start_of_its_id(review):
    review.store.proposals.put(make_proposal("One.", id="ab12"), make_proposal("Two.", id="ab34"))
    assert review.entry("ab3").proposal.id == "ab34"
    for name, cause in (("ab", "starts the ids of 2"), ("zz", "No proposal"), ("", "No proposal")):
        with pytest.raises(NotFoundError, match=cause):
            review.entry(name)


def test_the_filter_needs_every_word(review):
    review.store.proposals.put(make_proposal("Use uv.", project="/code/shop"))
    [entry] = review.queue()
    assert [entry.matches(query) for query in ("UV shop", "uv blog", "ready", "")] == [True, False, False, True]


def test_two_reviewers_cannot_both_accept(review):
    review.store.proposals.put(proposal := make_proposal())
    review.accept(proposal)
    with pytest.raises(InputError, match="accepted already"):
        review.accept(proposal)
    assert len(review.rules()) == 1
