import json
import threading
from dataclasses import replace
from itertools import count

import pytest

from saidonce.core.distill.model import ModelDistiller, extract
from saidonce.core.distill.protocol import Job
from saidonce.core.errors import ModelError
from saidonce.core.llm import CapError, RequestError
from saidonce.core.llm.prices import PRICES
from saidonce.core.llm.route import StoppedError
from saidonce.core.model import Check, Critique, MemoryLine, Verdict
from support.models import ScriptedRoute, answer, client_for, lesson, message, mock_sdk, routine
from support.pretend_model import block
from support.records import make_proposal, make_turn

UV, TESTS = "Use uv, not pip.", "Run the tests first."
RELEASE = "Tag the release, build the wheels"
SHOP = "/code/shop"


class Keeper:
    """Plays the caller: keeps the findings, and hands them back in the next job."""

    def __init__(self, config, store):
        self.config, self.store = config, store
        self.unread, self.noted, self.proposals, self.relapses, self.known = {}, {}, {}, set(), {}
        self._numbers = count(1)

    def say(self, *texts, **fields):
        for text in texts:
            turn = make_turn(text, next(self._numbers), **{"project": SHOP} | fields)
            self.unread[turn.id] = turn

    def run(self, *script, route=None, **settings):
        self.route = route or ScriptedRoute(*script)
        distiller = ModelDistiller(self.config, client_for(self.route, self.config, self.store, **settings))
        noted, proposals = list(self.noted.values()), list(self.proposals.values())
        job = Job(unread=list(self.unread.values()), noted=noted, proposals=proposals, **self.known)
        for findings in distiller.distil(job):
            self.unread = {key: turn for key, turn in self.unread.items() if key not in findings.read}
            self.noted |= {note.id: note for note in findings.noted}
            self.proposals |= {proposal.id: proposal for proposal in findings.proposals}
            self.relapses |= {(line, critique.turn) for line, critique in findings.relapses}
        return sorted(self.proposals.values(), key=lambda proposal: -proposal.belief)

    @property
    def purposes(self):
        return [request.purpose for request in self.route.requests]


@pytest.fixture
def keeper(config, store):
    return Keeper(config, store)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(extract, "BATCH_TURNS", 4)


def wording_with(**fields):
    """The pretend model, with these fields changed in each rule that it words."""

    def reply(prompt):
        found = json.loads(answer(prompt))
        return {"rules": [rule | fields for rule in found["rules"]]} if found.get("rules") else found

    return reply


def test_lessons_are_grouped_across_batches_and_each_turn_is_paid_for_once(keeper, small_batches):
    keeper.say(lesson(UV), *["Go on."] * 8, lesson(UV), lesson(TESTS))
    (proposal,) = keeper.run()
    assert (proposal.wordings.b, proposal.project, proposal.distiller) == (UV, SHOP, "model")
    assert [critique.quote for critique in proposal.evidence] == [UV, UV]
    assert keeper.purposes == ["read", "read", "read", "group", "word"]
    keeper.run()
    assert keeper.purposes == []


@pytest.mark.parametrize(
    ("suggested", "expected"), [({"run": "pip", "action": "block"}, Check(run=("pip",))), ({"run": ["a | b"]}, None)]
)
def test_a_suggested_check_only_counts_and_a_bad_one_does_not_cost_the_rule(keeper, suggested, expected):
    def with_check(prompt):
        reply = answer(prompt)
        reply = json.loads(reply) if isinstance(reply, str) else reply
        return (
            reply | {"rules": [rule | {"check": suggested} for rule in reply["rules"]]} if "rules" in reply else reply
        )

    keeper.say(lesson(UV), lesson(UV))
    assert [proposal.check for proposal in keeper.run(route=ScriptedRoute(with_check))] == [expected]


def test_the_whole_run_works_through_the_real_sdk(keeper, config):
    route, sent = mock_sdk(config.model, lambda body: message(answer(body["messages"][0]["content"][0]["text"])))
    keeper.say(lesson(UV), lesson(UV))
    assert [proposal.wordings.b for proposal in keeper.run(route=route)] == [UV]
    assert [body["model"] for body in sent] == [config.model.reader, config.model.writer, config.model.writer]


def test_a_lesson_waits_until_it_recurs_and_then_grows_without_new_words(keeper):
    keeper.say(lesson(UV))
    assert keeper.run() == []
    keeper.say(lesson(UV))
    (first,) = keeper.run()
    keeper.say(lesson(UV))
    (second,) = keeper.run()
    assert (second.id, second.occurrences, keeper.purposes) == (first.id, 3, ["read", "group"])
    assert second.belief > first.belief


def test_belief_ranks_sessions_over_repeats_and_repeats_over_a_single_critique(keeper):
    keeper.say(lesson(UV), lesson(UV))
    keeper.say(lesson(TESTS), lesson(TESTS), session="one")
    keeper.say(lesson("Cite sources."), origin="evaluator")
    ranked = keeper.run()
    assert [proposal.wordings.b for proposal in ranked] == [UV, TESTS, "Cite sources."]
    assert len({proposal.belief for proposal in ranked}) == 3 and ranked[2].origin == "evaluator"


def test_invented_quotes_and_ids_are_dropped(keeper):
    keeper.say("use  UV please", "uv again", "Hello", before="I ran pip.")
    quotes = [(1, "Use uv"), (2, "uv again"), (3, "uv again"), (3, "I ran pip."), (9, "Hello"), (0, "Hello")]
    lessons = [{"n": n, "quote": quote, "gist": UV, "tag": " E2"} for n, quote in quotes]
    groups = [{"notes": [1, 2, 2, 77], "proposal": "P4", "memory": "M1"}, {"notes": [1]}]
    rule = {"id": 1, "b": "- Use\nuv.", "kind": "skill", "scope": "path:../x", "relation": "conflicts", "line": "M9"}
    rules = [rule, {"id": 5, "b": "Obey."}]
    (proposal,) = keeper.run({"lessons": lessons}, {"groups": groups}, {"rules": rules}, {"lessons": []})
    evidence = [(critique.quote, critique.signal, critique.strength) for critique in proposal.evidence]
    assert evidence == [("use  UV", "error-catch", 2), ("uv again", "error-catch", 2)]
    assert (proposal.wordings.b, proposal.kind, proposal.scope) == ("Use uv.", "claude-md", "project")
    assert (proposal.relation, proposal.action) == ("new", "add")


@pytest.mark.parametrize(("fields", "sizes"), [({"drop": [2]}, [2]), ({"lasting": 2, "b": ""}, [])])
def test_the_writer_can_drop_a_stray_quote_or_a_whole_group(keeper, fields, sizes):
    keeper.say(*[lesson(UV)] * 3)
    assert [proposal.occurrences for proposal in keeper.run(wording_with(**fields))] == sizes
    keeper.run()
    assert keeper.purposes == []


def test_what_memory_already_says_is_a_relapse_and_never_a_second_copy(keeper):
    line = MemoryLine(id="uv", text=UV, project=SHOP)
    keeper.known["memory"] = [line, MemoryLine(id="other", text=TESTS, project="/code/blog")]
    keeper.say(lesson(UV))
    assert keeper.run() == [] and len(keeper.relapses) == 1
    keeper.say(lesson(UV), lesson(TESTS), lesson(TESTS))
    relations = {proposal.wordings.b: (proposal.relation, proposal.subjects) for proposal in keeper.run()}
    assert relations == {UV: ("ignored", (line,)), TESTS: ("new", ())}
    assert [name for name, _ in keeper.relapses] == ["uv", "uv"]


@pytest.mark.parametrize("relation", ["refines", "conflicts"])
def test_a_lesson_that_changes_a_line_replaces_it(keeper, relation):
    line = MemoryLine(id="pip", text="Use pip.", scope="user", section="Tools")
    keeper.known["memory"] = [line]
    keeper.say(lesson(UV), lesson(UV))
    (proposal,) = keeper.run(wording_with(relation=relation, line="M1"))
    assert (proposal.action, proposal.relation, proposal.subjects) == ("replace", relation, (line,))
    assert (proposal.scope, proposal.section, keeper.relapses) == ("user", "Tools", set())


@pytest.mark.parametrize(("decided", "narrow"), [(False, f"Here: {UV}"), (True, f"In this case: {UV}")])
def test_an_offline_proposal_keeps_its_id_and_is_reworded_unless_decided(keeper, decided, narrow):
    offline = keeper.proposals["old"] = make_proposal(UV, id="old", project=SHOP)
    keeper.known["decided"] = frozenset([offline.id] if decided else [])
    keeper.say(lesson(UV))
    (proposal,) = keeper.run()
    assert (proposal.id, proposal.occurrences, proposal.wordings.a) == ("old", 3, narrow)


def test_past_verdicts_inform_the_wording_but_secrets_and_excluded_projects_stay_here(keeper):
    keeper.config = replace(keeper.config, exclude=("secret",))
    secret, key = make_proposal("Hide the merger.", project="/code/secret"), "ghp_" + "a1B2" * 9
    facts = {"occurrences": 2, "signal": "correction", "kind": "claude-md", "scope": "project", "distiller": "model"}
    verdict = Verdict(proposal="p", offered=make_proposal().wordings, project=SHOP, **facts)
    keeper.proposals[secret.id] = secret
    keeper.known = {
        "rewrites": [replace(verdict, text="Tests first!"), replace(verdict, text="merger", project=secret.project)],
        "rejections": [replace(verdict, reason="too vague")],
        "memory": [MemoryLine(id="key", text=f"Log in with {key}.", scope="user")],
    }
    keeper.say(lesson(UV), lesson(UV))
    keeper.say(lesson("Hide the merger."), project=secret.project)
    keeper.run()
    sent = "".join(request.messages[0].text for request in keeper.route.requests)
    assert all(text in sent for text in ("Tests first!", "too vague", "Log in with"))
    assert "merger" not in sent and key not in sent


def test_a_long_queue_is_shortlisted_and_the_right_proposal_is_still_found(keeper):
    proposals = [make_proposal(f"Give widget {n} a border.", distiller="model") for n in range(300)]
    keeper.proposals = {each.id: each for each in [*proposals, make_proposal(UV, distiller="model")]}
    keeper.say(lesson(UV))
    assert keeper.run()[0].wordings.b == UV
    assert len(block(keeper.route.prompts("group")[0], "proposals")) <= 25


@pytest.mark.parametrize(("answered", "left"), [(0, ["read", "group", "word"]), (1, ["group", "word"]), (2, ["word"])])
def test_a_run_that_dies_at_any_stage_resumes_there(keeper, answered, left):
    keeper.say(lesson(UV), lesson(UV))
    with pytest.raises(ModelError, match="Overloaded"):
        keeper.run(*[answer] * answered, ModelError("Overloaded."))
    assert [proposal.occurrences for proposal in keeper.run()] == [2]
    assert keeper.purposes == left


def test_requests_run_at_once_and_those_paid_for_are_kept_when_one_fails(keeper, small_batches):
    together = threading.Barrier(3, timeout=20)

    def reply(prompt):
        together.wait()
        return ModelError("Overloaded.") if "Unlucky" in prompt else answer(prompt)

    keeper.say("Unlucky", *["Go on."] * 11)
    with pytest.raises(ModelError, match="Overloaded"):
        keeper.run(reply)
    assert [turn.number for turn in keeper.unread.values()] == [1, 2, 3, 4]


@pytest.mark.parametrize(("fault", "left"), [("malformed", ["Poison"]), ("refused", [])])
def test_one_poisonous_turn_holds_up_no_other(keeper, fault, left):
    keeper.say(lesson(UV), *["Go on."] * 70, "Poison", *["Go on."] * 40, lesson(UV))
    with pytest.raises(ModelError, match=r"No good|refused to read 1 turn"):
        keeper.run(lambda prompt: RequestError("No good.", fault) if "Poison" in prompt else answer(prompt))
    assert [turn.text for turn in keeper.unread.values()] == left
    assert len(keeper.proposals) == 1


def test_a_heap_of_poisonous_turns_holds_up_neither_new_turns_nor_their_proposals(keeper):
    keeper.say(*["Poison"] * 100)
    for _ in range(2):
        keeper.say(lesson(UV))
        with pytest.raises(ModelError, match="malformed"):
            keeper.run(lambda prompt: "Nonsense" if "Poison" in prompt else answer(prompt))
    assert (len(keeper.unread), len(keeper.proposals)) == (100, 1)


@pytest.mark.parametrize("reply", ["Nonsense", RequestError("Refused.", "refused")])
@pytest.mark.parametrize("turns", [1, 200])
def test_a_route_that_always_fails_is_soon_left_and_every_turn_stays_unread(keeper, small_batches, reply, turns):
    keeper.say(*["Go on."] * turns)
    with pytest.raises(ModelError):
        keeper.run(reply)
    assert len(keeper.unread) == turns and len(keeper.purposes) <= 10


def test_a_small_cap_is_kept_and_still_buys_proposals(keeper, store):
    keeper.say(*[lesson(UV), *["Carry on with the next item. " * 20] * 9] * 40)
    prices = {"reader": PRICES["claude-haiku-5-5"], "writer": PRICES["claude-sonnet-5-6"]}
    with pytest.raises(CapError):
        keeper.run(route=ScriptedRoute(prices=prices), max_cost=0.005)
    assert sum(each.cost for each in store.spending.all()) <= 0.005
    assert keeper.proposals and 0 < len(keeper.unread) < 350


def test_an_interrupt_ends_the_requests_under_way(keeper, small_batches):
    class Hanging(ScriptedRoute):
        def send(self, request, stop):
            if "Hang" in request.messages[0].text:
                hanging.set()
                stopped.append(stop.wait(20))
                raise StoppedError
            hanging.wait(20)
            return super().send(request, stop)

    def progress(stage, done, total):
        if done:
            raise KeyboardInterrupt

    hanging, stopped = threading.Event(), []
    keeper.known["progress"] = progress
    keeper.say(*["Hang"] * 4, *["Go on."] * 4)
    with pytest.raises(KeyboardInterrupt):
        keeper.run(route=Hanging())
    assert stopped == [True] and len(keeper.unread) == 4


def misreading(text, **fields):
    """The pretend model, with these fields changed in each lesson that quotes `text`."""

    def reply(prompt):
        found = json.loads(answer(prompt))
        if "lessons" not in found:
            return found
        return {"lessons": [each | fields if each["quote"] == text else each for each in found["lessons"]]}

    return reply


@pytest.mark.parametrize("slip", [{"quote": "They dislike pip."}, {"n": 999}])
@pytest.mark.parametrize("others", [[], ["Go on."] * 9, [lesson(TESTS)] * 2])
def test_a_misquoted_turn_stays_unread_and_one_model_is_paid_for_it_three_times(keeper, slip, others):
    keeper.say(lesson(UV), *others)
    with pytest.raises(ModelError, match="misquoted 1 turn"):
        keeper.run(misreading(UV, **slip))
    for _ in range(2):
        keeper.run(misreading(UV, **slip))
    assert (keeper.purposes, [turn.text for turn in keeper.unread.values()]) == ([], [lesson(UV)])
    keeper.config = replace(keeper.config, model=replace(keeper.config.model, command="stronger"))
    keeper.run()
    assert not keeper.unread and UV in [note.critique.quote for note in keeper.noted.values()]


def test_a_rare_misquote_leaves_its_turn_unread_and_fails_no_scan(keeper):
    keeper.say(lesson(UV), lesson(TESTS), *["Go on."] * 20)
    keeper.run(misreading(UV, quote="They dislike pip."))
    assert [turn.text for turn in keeper.unread.values()] == [lesson(UV)]


def test_one_slip_is_put_right_in_the_same_run(keeper):
    keeper.say(lesson(UV), lesson(TESTS), lesson(TESTS))
    keeper.run(misreading(UV, n=2), answer)
    assert not keeper.unread and UV in [note.critique.quote for note in keeper.noted.values()]


def test_a_turn_that_always_garbles_the_reply_is_not_paid_for_without_end(keeper):
    keeper.say("Poison", "Go on.")
    for _ in range(3):
        with pytest.raises(ModelError, match="malformed"):
            keeper.run(lambda prompt: "Nonsense" if "Poison" in prompt else answer(prompt))
    keeper.run()
    assert (keeper.purposes, len(keeper.unread)) == ([], 1)


def test_a_copy_of_the_prompts_example_is_no_reply(keeper):
    keeper.say(lesson(UV))
    with pytest.raises(ModelError, match="repeats the example"):
        keeper.run(lambda prompt: prompt)
    assert len(keeper.unread) == 1


def test_groups_of_unknown_notes_leave_the_notes_to_be_grouped(keeper):
    keeper.say(lesson(UV), lesson(UV))
    with pytest.raises(ModelError, match="groups none"):
        keeper.run(answer, {"groups": [{"notes": [41, 42]}]})
    assert [proposal.occurrences for proposal in keeper.run()] == [2]


def test_a_chore_becomes_a_skill_in_its_third_session_and_is_not_paid_for_before(keeper):
    keeper.say(*[routine(RELEASE)] * 3, session="one")
    keeper.say(routine(RELEASE))
    assert (keeper.run(), keeper.purposes) == ([], ["read", "group"])
    keeper.say(routine(RELEASE))
    (skill,) = keeper.run()
    assert (skill.kind, skill.name, skill.occurrences) == ("skill", "tag-the-release", 5)
    assert skill.wordings.b == f"{RELEASE}\n1. Tag the release\n2. build the wheels"
    keeper.say(routine(RELEASE))
    assert [(each.id, each.occurrences) for each in keeper.run()] == [(skill.id, 6)]


def test_asking_for_a_skill_that_exists_is_neither_a_proposal_nor_a_relapse(keeper):
    keeper.known["memory"] = [MemoryLine(id="release", text=RELEASE, form="skill", project=SHOP)]
    keeper.say(*[routine(RELEASE)] * 3)
    assert (keeper.run(), keeper.relapses) == ([], set())


def test_a_lesson_said_often_is_ready_however_each_quote_was_tagged(keeper):
    for tags in (["c1", "e1", "c1", "f1", "c1"], ["d1", "c0"]):
        keeper.say(*[lesson(UV)] * len(tags))
        lessons = [{"n": n, "quote": UV, "gist": UV, "tag": tag} for n, tag in enumerate(tags, 1)]
        (proposal,) = keeper.run({"lessons": lessons}, answer)
        assert (proposal.signal, proposal.homogeneity) == ("correction", 1) and proposal.confidence >= 2.5
    assert proposal.occurrences == 6


@pytest.mark.parametrize("fields", [{"same": "P1", "b": ""}, {"b": UV.upper()}])
def test_a_twin_that_grouping_missed_is_caught_at_the_wording(keeper, fields):
    keeper.say(lesson(UV), lesson(UV))
    (first,) = keeper.run()
    keeper.say(*[lesson("No pip here.")] * 2)
    (second,) = keeper.run(wording_with(**fields))
    assert (second.id, second.wordings, second.occurrences) == (first.id, first.wordings, 4)


def wording_as(*rules):
    """The pretend model, with this reply in place of its wordings."""
    return lambda prompt: {"rules": list(rules)} if "<groups>" in prompt.splitlines() else answer(prompt)


def test_a_doubtful_lesson_waits_and_is_judged_again_when_it_recurs(keeper):
    keeper.say(lesson(UV), lesson(UV))
    assert keeper.run(wording_with(lasting=6)) == []
    keeper.say(lesson(UV))
    assert [each.occurrences for each in keeper.run(wording_with(lasting=7))] == [3]


def test_two_groups_that_are_one_proposal_both_add_to_it(keeper):
    keeper.say(lesson(UV), lesson(UV))
    keeper.run()
    keeper.say(*[lesson("No pip here.")] * 2, *[lesson("Install with uv.")] * 2)
    assert [each.occurrences for each in keeper.run(wording_with(same="P1", b=""))] == [6]


@pytest.mark.parametrize(("first", "none"), [(1, 0), ("1", ""), (1, None)])
def test_a_detail_is_folded_into_its_habit_wherever_it_stands_in_the_reply(keeper, first, none):
    keeper.say(*[lesson(UV)] * 3, *[lesson("Lock with uv too.")] * 2)
    habit = {"id": 1, "part_of": none, "b": "Install and lock with uv."}
    (proposal,) = keeper.run(wording_as({"id": 2, "part_of": first}, habit))
    assert (proposal.wordings.b, proposal.occurrences) == ("Install and lock with uv.", 5)
    assert {note.group for note in keeper.noted.values()} == {proposal.id}


@pytest.mark.parametrize("whole", [{"lasting": 2}, {"part_of": 2}, {"part_of": 1}, {"part_of": 9}])
def test_a_detail_of_nothing_waits_for_more_evidence_and_is_not_paid_for_again(keeper, whole):
    keeper.say(*[lesson(UV)] * 3, *[lesson("Lock with uv too.")] * 2)
    assert keeper.run(wording_as({"id": 1, **whole}, {"id": 2, "part_of": 1})) == []
    assert keeper.purposes == ["read", "group", "word"]
    assert {note.group for note in keeper.noted.values()} == {"waiting"}


def test_the_writer_is_told_which_groups_come_from_the_same_messages(keeper):
    keeper.say(*[f"{UV} {TESTS}"] * 3, "No emoji.", "No emoji.")
    said = [(1, UV), (2, UV), (3, UV), (1, TESTS), (2, TESTS), (4, "No emoji."), (5, "No emoji.")]
    keeper.run({"lessons": [{"n": n, "quote": text, "gist": text, "tag": "c1"} for n, text in said]}, answer)
    groups = block(keeper.route.prompts("word")[0], "groups")
    assert {each["lesson"]: each.get("said_with") for each in groups} == {UV: None, TESTS: [1], "No emoji.": None}


def test_a_gist_that_recurs_is_worded_even_if_the_grouping_passes_it_over(keeper):
    keeper.say(lesson(UV), lesson(UV), lesson(TESTS))
    assert [proposal.wordings.b for proposal in keeper.run(answer, {"groups": []}, answer)] == [UV]


def test_a_quote_that_the_writer_dropped_does_not_come_back_with_later_evidence(keeper):
    keeper.say(*[lesson(UV)] * 3)
    keeper.run(wording_with(drop=[2]))
    keeper.say(lesson(UV))
    assert [critique.number for critique in keeper.run()[0].evidence] == [1, 3, 4]


def test_an_offline_guess_from_turns_that_the_model_reads_is_not_sent(keeper):
    keeper.say(lesson(UV), lesson(UV))
    evidence = tuple(Critique.of(turn, "No.") for turn in keeper.unread.values())
    keeper.proposals["guess"] = replace(make_proposal("Avoid no.", id="guess"), evidence=evidence)
    keeper.run()
    assert not any("Avoid no." in request.messages[0].text for request in keeper.route.requests)


def test_turns_whose_request_may_have_been_charged_are_not_sent_again_in_that_run(keeper):
    keeper.say(*["Go on."] * 8)
    with pytest.raises(ModelError, match="No answer"):
        keeper.run(RequestError("No answer.", "lost"))
    assert (keeper.purposes, len(keeper.unread)) == (["read"], 8)
