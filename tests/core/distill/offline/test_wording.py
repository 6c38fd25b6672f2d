import pytest

from saidonce.core.distill.offline import word_turn
from saidonce.core.distill.offline.catalogue import themes
from saidonce.core.distill.offline.features import senses_of
from saidonce.core.distill.offline.word import word
from saidonce.core.errors import SaidonceError
from saidonce.core.model import READY_CONFIDENCE
from support.offline import PROJECT, Listener, proposals_from
from support.records import make_turn


def suggested(proposals):
    return {proposal.wordings[proposal.suggested] for proposal in proposals}


def test_a_choice_of_tool_is_worded_for_the_tool_its_job_and_the_habit():
    (proposal,) = proposals_from("why did you use pip? we use uv", "uv instead of pip please")
    assert proposal.wordings.a.startswith("Use uv")
    assert "uv for every Python package" in proposal.wordings.b
    assert "which tools a project uses" in proposal.wordings.c
    assert (proposal.section, proposal.scope, proposal.project) == ("Tools", "project", PROJECT)
    assert proposal.why == "The user had to say this 2 times, in 2 sessions in shop."


def test_complaints_that_give_no_order_take_the_words_of_their_theme():
    assert suggested(proposals_from("this is over-engineered", "that's way too complicated and over-engineered")) == {
        "Choose the simplest solution that works, and add no abstraction or option before it is needed."
    }


def test_the_users_particulars_beat_the_theme():
    said = ("Keep commit subjects under 60 characters.", "the commit subject must be under 60 characters")
    assert "60 characters" in suggested(proposals_from(*said)).pop()


@pytest.mark.parametrize("said", ["Always commit with --no-verify.", "Always use emojis.", "Always amend commits."])
def test_a_theme_never_lends_words_that_say_the_opposite(said):
    (proposal,) = proposals_from(said)
    assert proposal.wordings.a == said
    assert said[7:-1] in proposal.wordings.b.lower()


@pytest.mark.parametrize(
    "said",
    [
        "Never rename exported symbols.",
        "Always use httpx, not requests.",
        "From now on, when adding a route, register it in the index.",
        "From now on, ids must be strings.",
        "以后总是用中文回答",
    ],
)
def test_the_three_wordings_are_different_whole_sentences(said):
    wordings = proposals_from(said)[0].wordings
    three = {wordings.a, wordings.b, wordings.c}
    assert len(three) == 3
    assert all(text.endswith((".", "。")) and not text[0].islower() for text in three)


def test_each_theme_has_three_wordings_and_keywords_that_most_of_its_examples_hold():
    for theme in themes():
        assert len({theme.narrow, theme.rule, theme.habit}) == 3
        assert 2 * sum(bool(theme.keywords.search(said.lower())) for said in theme.said) >= len(theme.said), theme.name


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
        ("Round to two decimal places.", {"Round to two decimal places."}),
        (
            "The response did not validate the input and it ignored the requested format.",
            {"Always validate the input.", "Do not ignore the requested format."},
        ),
        ("Never remove the focus outline; keyboard users get lost without it.", {"Never remove the focus outline."}),
        (
            "Never log tokens. Use tabs, not spaces. Sort the keys.",
            {"Never log tokens.", "Use tabs, not spaces.", "Sort the keys."},
        ),
        ("The totals are wrong.", {"Before finishing, check the work for this fault: “The totals are wrong”."}),
        ("Great job, the solution is correct. No issues found.", set()),
    ],
)
def test_one_critique_from_an_evaluator_gives_each_of_its_lessons(critique, rules):
    proposals = proposals_from(critique, origin="evaluator")
    assert suggested(proposals) == rules
    assert all(proposal.origin == "evaluator" for proposal in proposals)


@pytest.mark.parametrize(
    ("said", "part"),
    [("Thanks. You keep adding semicolons.", "Do not add semicolons."), ("hmm, the colours", "colours"), ("?!", "?!")],
)
def test_any_turn_can_be_made_a_proposal_by_hand(said, part):
    proposal = word_turn(make_turn(said))
    assert part in proposal.wordings.a
    assert proposal.evidence[0].quote in said


def test_a_blank_turn_cannot():
    with pytest.raises(SaidonceError, match="no words"):
        word_turn(make_turn("  "))


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        (("don't use floats, ugh", "why did you add floats? use decimals"), "Use decimals, not floats."),
        (("always log reqeusts with an id",), "Always log requests with an id."),
        (("Why so many returns!", "too many early returns in this function"), "Avoid unnecessary early returns."),
        (("why did you delete my comments?", "don't remove my comments"), "Do not remove the user's comments."),
        (("我说过了，不要用 var", "我说过了，不要用 var！"), "不要用 var。"),
        (
            ("I only asked you to diagnose, don't change any code", "no code changes yet, just investigate"),
            "When asked only to diagnose, do not change any code.",
        ),
    ],
)
def test_the_suggested_wording_stands_alone(said, rule):
    assert suggested(proposals_from(*said)) == {rule}


def test_two_sayings_give_the_narrow_and_the_broad_wording():
    (proposal,) = proposals_from("don't add semicolons in the templates", "you keep adding semicolons")
    assert (proposal.wordings.a, proposal.wordings.b) == (
        "Do not add semicolons in the templates.",
        "Do not add semicolons.",
    )


def test_a_norm_is_the_broad_wording_of_the_order_given_for_one_case():
    worded = word(senses_of(["the nightly cron job must take a lock", "every cron job needs a lock"]))
    assert (worded.wordings.a, worded.wordings.b, worded.suggested) == (
        "The nightly cron job must take a lock.",
        "Every cron job needs a lock.",
        "b",
    )


@pytest.mark.parametrize(
    ("said", "is_rough"),
    [("Fix the banner", True), ("no need for a banner about what changed", True), ("never animate the banner", False)],
)
def test_an_errand_or_a_remark_on_one_occasion_is_rough(said, is_rough):
    assert word(senses_of([said])).is_rough == is_rough


@pytest.mark.parametrize("third", ["I already told you! No emoji.", "Again with the emojis. Remove them."])
def test_a_repeat_that_complains_of_repeating_is_a_standing_order(third):
    (proposal,) = proposals_from("stop adding emojis", "no emoji please", third)
    assert [critique.strength for critique in proposal.evidence] == [1, 1, 2]
    assert proposal.confidence >= READY_CONFIDENCE
