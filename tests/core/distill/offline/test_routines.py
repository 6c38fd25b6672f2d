from dataclasses import replace

import pytest

from saidonce.core.distill.offline.routines import steps_of
from support.offline import Listener, memory_line, proposals_from

RELEASE = (
    "Update the changelog, bump the version and tag the release",
    "ok, update the changelog, bump the version and tag the release please",
    "bump the version, update the changelog and tag it",
)


def test_a_chore_asked_for_in_three_sessions_is_a_skill_and_no_rule():
    (skill,) = proposals_from(*RELEASE)
    assert (skill.kind, skill.name, skill.occurrences) == ("skill", "update-changelog-bump-version", 3)
    assert skill.wordings.a.splitlines() == [
        "Use when asked to update the changelog, bump the version and tag the release.",
        "1. Update the changelog.",
        "2. Bump the version.",
        "3. Tag the release.",
    ]
    assert not skill.needs_edit


def test_two_sessions_are_too_few_however_often_it_is_asked():
    listener = Listener()
    listener.hear(*RELEASE, session="one")
    assert listener.hear(*RELEASE, session="two") == []


def test_a_routine_is_found_across_scans_and_grows_under_its_id():
    listener = Listener()
    assert listener.hear(*RELEASE[:2]) == []
    (skill,) = listener.hear(RELEASE[2])
    assert listener.hear("add a login page") == []
    listener.decided.add(skill.id)
    (grown,) = listener.hear("please update the changelog, bump the version and tag")
    assert (grown.occurrences, replace(grown, evidence=skill.evidence)) == (4, skill)


@pytest.mark.parametrize(
    "said",
    [
        "commit and push",
        "update the lock file",
        "Always bump the version, update the changelog and tag the release.",
        "You forgot the changelog. Bump the version and tag the release.",
        "the export dialog is blank in the staging build",
    ],
)
def test_a_go_ahead_an_order_a_complaint_or_a_symptom_is_no_routine(said):
    assert "skill" not in {proposal.kind for proposal in proposals_from(*[said] * 4)}


def test_a_number_that_changes_each_time_needs_an_edit():
    (skill,) = proposals_from(*(f"Read issue {n}, write a failing test and open a draft PR" for n in (11, 25, 38)))
    assert skill.needs_edit


def test_a_skill_that_is_written_is_not_proposed_again():
    written = memory_line("Tag a release: update the changelog and bump the version.", form="skill")
    assert Listener(written).hear(*RELEASE) == []


@pytest.mark.parametrize(
    ("request_", "steps"),
    [
        ("1. pull main\n2. run `make all`; then push", ("pull main", "run `make all`", "push")),
        ("review and merge the PR", ("review and merge the PR",)),
        ("Rebase and push if CI is green", ("Rebase and push if CI is green",)),
        ("Fix the typos. Don't commit and push", ("Fix the typos", "Don't commit and push")),
    ],
)
def test_steps_are_cut_only_where_no_condition_or_ban_spans_the_cut(request_, steps):
    assert steps_of(request_) == steps
