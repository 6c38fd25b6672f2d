from saidonce.core.distill.model.evidence import belief, select_evidence
from saidonce.core.model import Critique
from support.records import make_turn


def said(*strengths):
    return [Critique.of(make_turn("Test it.", n), "Test it.", strength=each) for n, each in enumerate(strengths)]


def test_hints_are_evidence_only_until_plain_corrections_suffice():
    assert len(select_evidence(said(0.5, 1, 0.5, 1))) == 4
    assert [each.strength for each in select_evidence(said(0.5, 1, 0.5, 1, 2))] == [1, 1, 2]


def test_a_few_corrections_outweigh_many_hints_and_any_repeat_outweighs_one_order():
    ranked = [said(2, 2, 2), said(1, 1, 1), said(*[0.5] * 6), said(0.5, 0.5), said(2)]
    beliefs = [belief(evidence, 9) for evidence in ranked]
    assert beliefs == sorted(set(beliefs), reverse=True)


def test_a_likely_lesson_said_twice_outranks_a_doubtful_one_said_often():
    assert belief(said(1, 1), 8) > belief(said(*[1] * 8), 6)
