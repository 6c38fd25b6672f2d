import shutil
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saidonce.core.distill.protocol import Findings
from saidonce.core.errors import InputError
from saidonce.core.ingest import scan
from saidonce.core.ingest.run_distiller import Keeper
from saidonce.core.model import Critique, Proposal, Wordings
from saidonce.core.proposals.corrections import shown_to_model
from saidonce.core.review import Review
from support.records import make_turn

UV = "Use uv, not pip."


def said(number, quote="", project="/code/shop"):
    return Critique.of(make_turn("any", number, project=project), quote or f"Use uv, not pip, for tool{number}.")


def found(name, *evidence, text=UV, **fields):
    evidence = tuple(said(each) if isinstance(each, int) else each for each in evidence)
    fields = {"distiller": "model", "project": evidence[0].project} | fields
    return Proposal(id=name, wordings=Wordings(text, text, text), evidence=evidence, **fields)


def keep(review, *proposals, distiller="model", **findings):
    Keeper(review.store, distiller, review.memory()).keep(Findings(proposals=proposals, **findings))
    return review.store.proposals.get(proposals[0].id) if proposals else None


def stored(review):
    return {each.id: [critique.number for critique in each.evidence] for each in review.store.proposals.all()}


def names(*numbers):
    return [f"record-{number}" for number in numbers]


def test_the_scope_and_the_rank_follow_the_quotes(review):
    both = keep(review, found("p", 1, 2, said(3, project="/code/blog"), scope="user", belief=0.8))
    review.split(both, names(3))
    rest, new = review.store.proposals.all()
    assert [(each.scope, each.project) for each in (rest, new)] == [
        ("project", "/code/shop"),
        ("project", "/code/blog"),
    ]
    assert new.belief < rest.belief < both.belief
    review.join([new, rest])
    assert [(each.scope, each.occurrences) for each in review.store.proposals.all()] == [("user", 3)]


def test_a_scope_that_the_quotes_did_not_decide_stays(review):
    review.drop(keep(review, found("p", 1, 2, 3, scope="user")), names(3))
    assert review.store.proposals.get("p").scope == "user"


def test_an_offline_wording_goes_with_the_quote_that_it_was_cut_from(review):
    stray = "Never deploy on Fridays."
    review.drop(keep(review, found("p", 1, 2, said(3, stray), text=stray, distiller="offline")), names(3))
    assert "uv" in review.store.proposals.get("p").wordings.b


def test_the_very_words_of_a_dropped_quote_stay_out_when_said_again(review):
    review.drop(keep(review, found("p", 1, 2, said(3, "Commit that."))), names(3))
    keep(review, found("p", 1, 2, said(4, "commit  that."), 5))
    assert stored(review) == {"p": [1, 2, 5]}


def test_a_corrected_proposal_is_neither_withdrawn_nor_absorbed(review):
    review.drop(keep(review, found("p", 1, 2, 3, distiller="offline"), distiller="offline"), names(3))
    keep(review, distiller="offline", withdrawn=("p",))
    keep(review, found("other", 1, 2, 3, 4))
    assert stored(review) == {"p": [1, 2, 4]}


def test_a_dropped_quote_does_not_return_as_evidence_or_relapse_of_the_rule(review, project):
    review.drop(keep(review, found("p", *(said(n, project=str(project)) for n in (1, 2, 3)))), names(3))
    review.accept(review.store.proposals.get("p"))
    review.apply(review.plan())
    keep(review, found("p", 1, 2, 3), relapses=((review.rules()[0].id, replace(said(3), time="2099")),))
    assert (stored(review), review.store.relapses.all()) == ({"p": [1, 2]}, [])


def test_a_proposal_that_is_not_that_rule_is_never_aimed_at_it_again(review, project):
    (project / "CLAUDE.md").write_text(f"- {UV}\n")
    (line,) = review.memory([str(project)])
    one, two, three = (said(number, project=str(project)) for number in (1, 2, 3))
    ignored = found(
        "p", one, two, text="Install with uv, not pip.", action="replace", relation="ignored", subjects=(line,)
    )
    keep(review, ignored)
    assert len(review.relapses_of(line)) == 2
    review.detach(review.queue()[0].proposal)
    keep(review, replace(ignored, id="again", evidence=(one, two, three)), relapses=((line.id, three),))
    scan(review)
    (proposal,) = review.store.proposals.all()
    assert (proposal.action, proposal.subjects, proposal.occurrences, review.relapses_of(line)) == ("add", (), 3, [])
    review.reverse(review.plan_undo())
    assert review.queue()[0].proposal.subjects == (line,) and len(review.relapses_of(line)) == 2


def test_proposals_that_replace_different_lines_are_not_joined(review, project):
    (project / "CLAUDE.md").write_text("- Use pip.\n- Use tabs.\n")
    lines = review.memory([str(project)])
    both = [found(f"p{n}", n, action="replace", relation="conflicts", subjects=(line,)) for n, line in enumerate(lines)]
    keep(review, *both, found("plain", 5))
    with pytest.raises(InputError, match="different lines"):
        review.join(both)
    review.join([review.store.proposals.get("plain"), both[0]])
    assert review.store.proposals.get("plain").subjects == (lines[0],)


def test_a_record_id_that_two_logs_share_must_be_told_apart(review):
    proposal = keep(review, found("p", 1, replace(said(2), record="record-1"), 3))
    with pytest.raises(InputError, match=said(2).turn):
        review.drop(proposal, names(1))
    review.drop(proposal, [said(2).turn[:8]])
    assert stored(review) == {"p": [1, 3]}


def test_no_correction_is_sent_that_touches_a_private_project(review):
    review.drop(keep(review, found("p", 1, 2, said(3, project="/code/private"))), names(1))
    assert len(shown_to_model(review.history(), lambda project: True)) == 1
    assert shown_to_model(review.history(), lambda project: project != "/code/private") == []


STEPS = st.lists(
    st.tuples(st.sampled_from(["drop", "split", "join"]), st.integers(0, 9), st.integers(0, 9)), max_size=6
)


@settings(max_examples=20)
@given(steps=STEPS)
def test_any_corrections_outlast_a_rescan_and_undo_to_the_start(config, steps):
    shutil.rmtree(config.places.state, ignore_errors=True)
    review = Review(config)
    keep(review, found("a", 1, 2, 3, 4), found("b", 5, 6, 7, 8))
    at_first = stored(review)
    for verb, one, other in steps:
        proposals = review.store.proposals.all()
        proposal = proposals[one % len(proposals)]
        with suppress(InputError):
            if verb == "join":
                review.join([proposal, proposals[other % len(proposals)]])
            else:
                getattr(review, verb)(proposal, [proposal.evidence[other % proposal.occurrences].record])
    corrected = stored(review)
    keep(review, found("a", 1, 2, 3, 4), found("b", 5, 6, 7, 8))
    assert stored(review) == corrected
    for verb, expected in (("undo", at_first), ("redo", corrected)):
        while reversal := getattr(review, f"plan_{verb}")():
            review.reverse(reversal)
        assert stored(review) == expected


def test_quotes_that_were_split_off_do_not_bring_their_words_back_in_a_join(review):
    whole = keep(review, found("p", 1, 2, 3, text="Install packages with uv.", section="Tools"))
    review.split(whole, names(3))
    rest, piece = review.store.proposals.all()
    review.join([piece, rest])
    (joined,) = review.store.proposals.all()
    assert (joined.wordings, joined.section, joined.occurrences) == (whole.wordings, "Tools", 3)
