import pytest

from saidonce.core.distill.sharpen import sharpened
from support.offline import Listener, memory_line

PNPM = ("use pnpm, not npm", "why did you use npm? we use pnpm")


def test_a_lesson_that_memory_holds_sharpens_its_line_and_adds_no_copy():
    listener = Listener("Keep functions short.", "Use pnpm for all package management.")
    (proposal,) = listener.hear(*PNPM)
    assert (proposal.action, proposal.relation, proposal.subjects) == ("replace", "ignored", (listener.memory[1],))
    assert proposal.wordings.a.startswith("IMPORTANT: Use pnpm for all package management.")
    assert len(listener.relapses) == 2


@pytest.mark.parametrize(
    ("line", "said"),
    [("Use npm to install packages.", PNPM), ("Indent with 4 spaces.", ("use tabs, not spaces", "indent with tabs!"))],
)
def test_a_lesson_that_memory_opposes_replaces_the_line_and_is_no_relapse(line, said):
    listener = Listener(line)
    (proposal,) = listener.hear(*said)
    assert (proposal.action, proposal.relation, proposal.subjects[0].text) == ("replace", "conflicts", line)
    assert listener.relapses == []


def test_a_single_complaint_is_a_relapse_and_a_plain_request_is_not():
    listener = Listener("Run the relevant tests before calling a change done.")
    assert listener.hear("you didn't run the tests") == []
    listener.hear("run the tests")
    assert [(line, critique.quote) for line, critique in listener.relapses] == [
        (listener.memory[0].id, "you didn't run the tests")
    ]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Use pnpm, not npm.", "why did you run npm install? we use pnpm here"),
        ("Never commit directly to main.", "You committed to main again! Use a branch."),
        ("**Paths**: Use pathlib, not os.path. It reads better.", "why are you using os.path again?"),
        ("Never push directly to main; open a PR.", "Don't push to main!"),
    ],
)
def test_a_complaint_in_other_words_is_a_relapse(line, said):
    listener = Listener("Keep functions short.", line)
    listener.hear(said)
    assert [name for name, _ in listener.relapses] == [line]


def test_another_projects_line_is_out_of_reach_and_the_users_own_is_not():
    elsewhere = Listener(memory_line("Use pnpm, not npm.", project="/code/blog"))
    everywhere = Listener(memory_line("Use pnpm, not npm.", scope="user", project=""))
    assert (elsewhere.hear(*PNPM)[0].relation, elsewhere.relapses) == ("new", [])
    assert [(each.relation, each.scope) for each in everywhere.hear(*PNPM)] == [("ignored", "user")]


def test_a_line_on_the_same_subject_is_not_the_same_lesson():
    listener = Listener("Run `make test` before pushing.", "The main entry point is main.py.")
    assert listener.hear("never push to main", "don't push to main")[0].relation == "new"
    assert listener.relapses == []


def test_a_ban_on_one_thing_does_not_repeat_a_ban_on_another():
    listener = Listener("Never commit secrets.")
    assert listener.hear("never commit binaries", "don't commit binaries")[0].relation == "new"
    assert listener.relapses == []


def test_sharpening_twice_adds_no_more_force():
    once = sharpened("Use pnpm")
    assert sharpened(once.a) == sharpened(once.b) == sharpened(once.c) == once
