from dataclasses import replace

import pytest

from saidonce.core.distill.offline import OfflineDistiller
from saidonce.core.distill.protocol import Job
from saidonce.core.model import READY_CONFIDENCE
from support.offline import Listener, proposals_from
from support.records import make_proposal

PNPM = ("No, use pnpm not npm", "we use pnpm here, stop running npm install", "Why did you use npm? Use pnpm.")


def sizes(proposals):
    return sorted((proposal.occurrences for proposal in proposals), reverse=True)


@pytest.mark.parametrize(
    "said",
    [
        PNPM,
        ("use pnpm, not npm",) * 3,
        ("no emojis in commit messages",) * 3,
        ("stop adding comments everywhere", "too many comments, remove them", "why did you add all these comments?"),
        ("Don't mock the database in tests", "stop mocking the db", "Use the real database in tests instead of mocks"),
        ("Prices are stored in cents, not dollars", "remember, prices are in cents", "no, the price is in cents"),
        ("不要用npm，用pnpm", "请用pnpm，不要用npm", "不要用npm，用pnpm"),
        ("コミットは日本語で書いてください", "コミットは必ず日本語で書いて", "コミットは日本語で書いてください"),
        ("Não use npm, use pnpm", "sempre use pnpm em vez de npm", "use pnpm, não npm"),
    ],
)
def test_one_lesson_said_three_times_is_one_proposal(said):
    (proposal,) = proposals_from(*said)
    assert proposal.occurrences == 3
    assert all(critique.quote in text for critique, text in zip(proposal.evidence, said, strict=True))


def test_three_standing_orders_are_ready_by_the_formula():
    (proposal,) = proposals_from("Always use pnpm, never npm.", "From now on use pnpm", "We always use pnpm here.")
    assert proposal.homogeneity == 1
    assert proposal.confidence >= READY_CONFIDENCE


@pytest.mark.parametrize(
    "said",
    [
        ("use pnpm, not npm", "use npm, not pnpm", "pnpm instead of npm please", "npm instead of pnpm please"),
        ("Always use tabs", "Always use spaces", "indent with tabs, not spaces", "indent with spaces, not tabs"),
        ("use pnpm, not npm", "use uv, not pip", "pnpm instead of npm please", "don't use pip, use uv"),
    ],
)
def test_opposites_and_lookalikes_stay_apart(said):
    groups = {tuple(critique.quote for critique in proposal.evidence) for proposal in proposals_from(*said)}
    assert groups == {said[0::2], said[1::2]}


def test_a_turn_may_back_two_lessons():
    said = ("Use pnpm, not npm. Also, never add emojis.", "use pnpm instead of npm, and don't use emojis")
    assert sizes(proposals_from(*said)) == [2, 2]


@pytest.mark.parametrize("said", ["From now on, write docstrings in Google style.", "Never commit generated files."])
def test_a_standing_order_needs_no_second(said):
    (proposal,) = proposals_from(said)
    assert proposal.evidence[0].strength == 2


def test_a_lone_order_gathers_no_task_and_no_order_that_only_shares_its_verb():
    said = ("Never hold a mutex across a network call.", "rename the mutex", "don't hold the release for the docs")
    assert sizes(proposals_from(*said)) == [1]


@pytest.mark.parametrize(
    "said",
    [
        ("stop adding wrapper classes", "why all the wrapper classes?"),
        ("always add a timeout to requests", "there's no timeout on that request"),
    ],
)
def test_a_complaint_does_not_oppose_the_order_that_it_bears_out(said):
    assert sizes(proposals_from(*said)) == [2]


def test_a_note_for_memory_needs_no_second():
    assert sizes(proposals_from("Use tabs in Makefiles", channel="memory")) == [1]


@pytest.mark.parametrize(
    "said",
    [
        ("no, make the button blue",),
        ("use pnpm, not npm",),
        (
            "never mind, I found it",
            "it always crashes when I open settings",
            "Add a button that always shows the total",
        ),
        ("we don't need the footer", "we don't have a key for that", "every card should show its owner"),
        ("we don't check the length", "we don't use the result", "always hangs on start", "always blank on load"),
        ("the importer is all broken again", "the importer is slow again"),
        ("remove the old banner", "no, remove the old banner first"),
        ("run the tests",) * 4,
        ("no popup appeared", "no popup appeared after I clicked export", "no popup appeared again"),
        ("no output", "no output in the console", "still no output"),
        ("the badge is not showing", "the badge is still not showing", "badge not showing again"),
        ("テストを実行して", "запусти тесты", "ejecuta las pruebas") * 3,
        ("we don't use singletons",),
        ("never got the email", "stop the server", "не работает") * 3,
        ("commit and push", "commit and push", "commit this and push it"),
        ("still broken", "still broken", "that didn't work", "that didn't work", "yes", "yes", "继续", "继续"),
        ("what does this function do?",) * 3,
        ("程序总是崩溃", "o build sempre falha"),
        ("", " ", "?!", "\ud800", "x" * 1_000_000),
    ],
    ids=lambda said: said[0],
)
def test_one_offs_tasks_and_noise_are_not_proposed(said):
    assert proposals_from(*said) == []


def test_shell_input_is_never_a_lesson():
    assert proposals_from("never use npm", "never use npm", channel="shell") == []


def test_a_turn_sent_again_in_its_session_counts_once():
    assert proposals_from("use pnpm, not npm", "Use pnpm, not npm!", session="one") == []


def test_a_one_off_waits_until_it_recurs_and_then_keeps_its_id():
    listener = Listener()
    assert listener.hear(PNPM[0]) == []
    (first,) = listener.hear(PNPM[1])
    assert listener.hear("add a login page") == []
    (grown,) = listener.hear(PNPM[2])
    assert (grown.id, grown.occurrences) == (first.id, 3)


def test_a_new_process_carries_on_from_the_stored_notes():
    listener = Listener()
    listener.hear(PNPM[0])
    listener.distiller = OfflineDistiller()
    listener.distiller.warm_up(Job(unread=[], noted=listener.noted))
    assert sizes(listener.hear(PNPM[1])) == [2]


def test_a_forgotten_turn_is_not_quoted_from_the_cache():
    listener = Listener()
    listener.hear(PNPM[0])
    listener.noted.clear()
    assert listener.hear(PNPM[1]) == []


def test_a_rejected_lesson_gathers_evidence_under_its_id_and_keeps_its_words():
    listener = Listener()
    (rejected,) = listener.hear(*PNPM[:2])
    listener.decided.add(rejected.id)
    (grown,) = listener.hear("Always use pnpm, never npm.", PNPM[2])
    assert (grown.id, grown.wordings, grown.occurrences) == (rejected.id, rejected.wordings, 4)


def test_another_distillers_proposal_grows_and_is_otherwise_left_alone():
    theirs = make_proposal("Use pnpm instead of npm.", distiller="model")
    listener = Listener()
    listener.proposals[theirs.id], listener.turns = theirs, 10
    (grown,) = listener.hear(PNPM[0], "use npm, not pnpm")
    assert grown.occurrences == 3
    assert replace(grown, evidence=theirs.evidence) == theirs


def test_what_is_said_more_often_ranks_higher():
    proposals = proposals_from(*["use uv, not pip"] * 2, *["use pnpm, not npm"] * 5, "Never commit secrets.")
    assert [proposal.occurrences for proposal in proposals] == [5, 2, 1]
