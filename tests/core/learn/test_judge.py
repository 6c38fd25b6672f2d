import pytest

from saidonce.core.learn import Scale
from saidonce.core.learn.judge import judge
from saidonce.core.llm import RequestError
from support.models import ScriptedRoute, client_for


@pytest.fixture
def judged(config, store):
    return lambda *script: judge(client_for(ScriptedRoute(*script), config, store), "T", "A", "R", Scale(-3, 3))


@pytest.mark.parametrize(
    ("score", "value"),
    [("+2", 2), ("−1.5", -1.5), ("**2/3**", 2), ("0", 0), ("4", None), ("7/10", None), ("nan", None), ("", None)],
)
def test_a_score_counts_only_if_it_is_on_the_scale(judged, score, value):
    judgement = judged(f"Well.\n<Critique>Thin.</Critique>\n<SCORE>{score}</SCORE>")
    assert (judgement.critique, judgement.score, bool(judgement.problem)) == ("Thin.", value, value is None)


def test_a_score_quoted_from_the_answer_is_not_the_judges(judged):
    assert judged("<critique>It ends with <score>3</score>.</critique>").score is None


def test_a_failed_judge_is_asked_once_more(judged):
    assert judged(RequestError("Cut off."), "<critique>Thin.</critique><score>1</score>").score == 1
    assert judged(RequestError("Cut off."), "Hm.", "<critique>Thin.</critique><score>1</score>").score is None


@pytest.mark.parametrize(("text", "score"), [("10", 5), ("1-5", 3), ("-3 to +3", 0), ("-3-3", 0), ("0..1", 0.5)])
def test_the_middle_of_any_scale_is_a_half(text, score):
    assert Scale.parse(text).normalise(score) == 0.5
