import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.sources.critiques import read_critiques


def read(*rows):
    return read_critiques(json.dumps([{"critique": f"Lesson {n}"} | row for n, row in enumerate(rows)]).encode(), "f")


@pytest.mark.parametrize(
    ("score", "scale", "expected"),
    [
        (0, None, (0, "")),
        ("7,5", 10.0, (7.5, "10")),
        ("7 / 10", "", (7, "10")),
        ("4 out of 5", "1 to 5", (4, "1-5")),
        ("70 %", "", (70, "100")),
        ("70%", "0–1", (0.7, "0-1")),
        ("−2", "-5..5", (-2, "-5-5")),
        ("0,750", "", (0.75, "")),
        ("N/A", "pass/fail", (None, "pass/fail")),
    ],
)
def test_scores_are_read_as_people_write_them(score, scale, expected):
    found = read({"score": score, "scale": scale})
    assert (found.turns[0].evaluation.score, found.turns[0].evaluation.scale) == expected
    assert not found.problems


def test_a_header_may_give_the_scale_and_split_the_time():
    (turn,) = read_critiques(b"Critique,Score (1-5),Date,Time\nBe brief.,4,25/03/2026,14:30", "f").turns
    assert (turn.evaluation.scale, turn.time) == ("1-5", "2026-03-25T14:30:00.000Z")


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-25 14:30",
        "2026-03-25T16:30:00+02:00",
        "2026/3/25 14:30",
        "2026年3月25日 14:30",
        "25/03/2026 14:30",
        "3/25/26 2:30 PM",
        "25.03.2026 14:30",
        "25-Mar-26 14:30",
        "March 25th, 2026 at 10:30am EDT",
        "Wed Mar 25 2026 15:30:00 GMT+0100 (Central European Standard Time)",
        "46106,604166667",
        1774449000,
        1774449000000,
    ],
)
def test_every_spelling_of_a_time_gives_the_same_turn(time):
    assert read({"time": time}) == read({"time": "2026-03-25T14:30:00Z"})


@pytest.mark.parametrize(("other", "day"), [("25/03/2026", "2026-02-01"), ("03/25/2026", "2026-01-02")])
def test_other_rows_settle_whether_the_day_comes_first(other, day):
    assert read({"time": "01/02/2026"}, {"time": other}).turns[0].time.startswith(day)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"time": "01/02/2026"}, "whether the day or the month comes first"),
        ({"time": "25 March"}, "not a whole date"),
        ({"time": "2026-02-30"}, "not a whole date"),
        ({"time": "2026-03-25 14:30 IST"}, "zone IST"),
        ({"score": "10-Jul"}, "not a number"),
        ({"score": "1,234"}, "decimals or thousands"),
        ({"score": 7, "scale": "1-5"}, "off its scale"),
        ({"score": "4/5", "scale": 10}, "Make the two agree"),
    ],
)
def test_a_doubtful_value_is_named_and_left_out_but_its_critique_is_kept(row, said):
    found = read({}, row)
    assert (found.turns[1].time, found.turns[1].evaluation.score) == ("", None)
    (problem,) = found.problems
    assert problem.startswith("f: item 2 ")
    assert said in problem


PIECES = st.lists(st.sampled_from([*"019/.,-:+%e TZ", "2026", "12", "31", "99999", "Mar", "GMT", "pm"])).map("".join)


@given(PIECES, PIECES, PIECES)
def test_no_value_costs_the_critique(score, scale, time):
    assert len(read({"score": score, "scale": scale, "time": time}).turns) == 1
