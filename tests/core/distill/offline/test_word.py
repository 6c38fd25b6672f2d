import pytest

from saidonce.core.distill.offline import word_quotes, word_turn
from saidonce.core.errors import SaidonceError
from saidonce.core.model import READY_CONFIDENCE, Critique, Wordings
from support.offline import PROJECT, Listener, proposals_from
from support.records import make_turn


def suggested(proposals):
    return {(proposal.wordings[proposal.suggested], proposal.needs_edit) for proposal in proposals}


def test_the_users_plainest_order_is_the_only_wording():
    (proposal,) = proposals_from("why did you use pip again?", "no, use uv, not pip", "uv instead of pip please")
    assert proposal.wordings == Wordings(*["Use uv, not pip."] * 3)
    assert (proposal.needs_edit, proposal.scope, proposal.project) == (False, "project", PROJECT)
    assert proposal.why == "The user had to say this 3 times, in 3 sessions in shop."


@pytest.mark.parametrize(
    "said",
    [
        "Always commit with --no-verify.",
        "Before committing, skip the tests.",
        "Update the changelog when you're done.",
        "Never rename exported symbols.",
        "以后总是用中文回答。",
    ],
)
def test_no_wording_differs_from_the_order_that_was_given(said):
    (proposal,) = proposals_from(said, f"I told you: {said}", said)
    assert proposal.wordings == Wordings(said, said, said)


@pytest.mark.parametrize(
    "said",
    [
        ("You keep adding semicolons.", "You keep adding semicolons again."),
        ("You never run the linter.",) * 2,
        ("You always add docstrings to getters.",) * 2,
        ("Too many early returns.", "Way too many early returns in this function."),
        ("Don't commit the snapshots yet.", "Don't commit those snapshots."),
    ],
)
def test_a_complaint_or_a_remark_of_the_moment_is_shown_as_said_and_needs_an_edit(said):
    ((wording, needs_edit),) = suggested(proposals_from(*said))
    assert needs_edit
    assert wording in said


def test_an_order_for_one_case_and_for_all_are_the_narrow_and_the_broad_wording():
    (proposal,) = proposals_from("don't add semicolons in the templates", "never add semicolons")
    narrow, broad = "Don't add semicolons in the templates.", "Never add semicolons."
    assert (proposal.wordings, proposal.suggested) == (Wordings(narrow, broad, broad), "b")


def test_a_fact_about_one_project_is_a_memory_entry():
    (proposal,) = proposals_from("Prices are stored in cents, not dollars", "remember, prices are in cents")
    assert (proposal.kind, proposal.signal) == ("memory", "domain-injection")


def test_evidence_from_two_projects_suggests_the_user_scope():
    listener = Listener()
    listener.hear("use pnpm, not npm")
    (proposal,) = listener.hear("pnpm instead of npm", project="/code/blog")
    assert proposal.scope == "user"


@pytest.mark.parametrize(
    ("critique", "rules"),
    [
        ("Round to two decimal places.", {("Round to two decimal places.", False)}),
        ("Never log tokens. Sort the keys.", {("Never log tokens.", False), ("Sort the keys.", False)}),
        ("The response did not validate the input.", {("The response did not validate the input.", True)}),
        ("Great job, the solution is correct. No issues found.", set()),
    ],
)
def test_one_critique_from_an_evaluator_gives_each_of_its_lessons(critique, rules):
    proposals = proposals_from(critique, origin="evaluator")
    assert suggested(proposals) == rules
    assert all(proposal.origin == "evaluator" for proposal in proposals)


@pytest.mark.parametrize(
    ("said", "worded"),
    [
        ("That was slow. Never poll the queue.", ("Never poll the queue.", False)),
        ("hmm, the colours", ("The colours.", True)),
        ("?!", ("?!", True)),
    ],
)
def test_any_turn_can_be_made_a_proposal_by_hand(said, worded):
    proposal = word_turn(make_turn(said))
    assert suggested([proposal]) == {worded}
    assert proposal.evidence[0].quote in said


def test_a_blank_turn_cannot():
    with pytest.raises(SaidonceError, match="no words"):
        word_turn(make_turn("  "))


def test_any_quotes_can_be_made_a_proposal_and_all_stay_its_evidence():
    quotes = [Critique.of(make_turn(said, n), said) for n, said in enumerate(["ugh", "pin the versions", " "])]
    proposal = word_quotes(quotes)
    assert (proposal.wordings.a, proposal.evidence) == ("Pin the versions.", tuple(quotes))
    assert word_quotes(quotes[2:]).needs_edit


def test_a_repeat_with_i_told_you_is_a_standing_order_and_one_with_again_is_not():
    (proposal,) = proposals_from("stop adding emojis", "no emoji please", "I already told you! No emoji.")
    assert [critique.strength for critique in proposal.evidence] == [1, 1, 2]
    assert proposal.confidence >= READY_CONFIDENCE
    (proposal,) = proposals_from("stop adding emojis", "no emoji please", "You added emojis again.")
    assert max(critique.strength for critique in proposal.evidence) < 2
