import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.model import Evaluation
from saidonce.core.sources.critiques import looks_like_critiques, place_in_projects, read_critiques

ROWS = [
    {
        "task": "Name the café",
        "response": 'It is "Zoë’s", I think;\nor not.',
        "critique": "Don’t hedge, and don't guess.",
        "score": 7.5,
        "scale": 10,
        "evaluator": "Tomás",
        "time": "2026-03-25T14:30:00Z",
        "project": "shop",
    },
    {"critique": "Cite the source."},
]


def table(rows=ROWS, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def lines(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read(content):
    return read_critiques(content.encode() if isinstance(content, str) else content, "notes")


def texts(content):
    return [turn.text for turn in read(content).turns]


def test_a_row_becomes_an_evaluators_turn():
    full, bare = read(lines()).turns
    assert (full.origin, full.channel, full.file, full.project) == ("evaluator", "critique", "notes", "shop")
    assert (full.text, full.before) == (ROWS[0]["critique"], ROWS[0]["response"])
    assert full.time == "2026-03-25T14:30:00.000Z"
    assert full.evaluation == Evaluation(evaluator="Tomás", task="Name the café", score=7.5, scale="10")
    assert (bare.time, bare.evaluation, bare.number) == ("", Evaluation(), 2)


SAVED = {
    "csv": table(),
    "semicolons and decimal commas": table(delimiter=";").replace("7.5", "7,5"),
    "tabs": table(delimiter="\t"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "backslashes": table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "sep line": "sep=^\r\n" + table(delimiter="^"),
    "old mac line ends": table().replace("\r\n", "\n").replace("\n", "\r"),
    "utf-8 mark": table().encode("utf-8-sig"),
    **{name: table().encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "header spelling": table().replace("critique,score", " CRITIQUE , Score "),
    "title rows": "Critique\nMarch, by Tomás\n\n" + table(),
    "empty rows": table() + ",,,,\n\n  \n",
    "empty columns": table([{"": "", **ROWS[0], " ": ""}, ROWS[1]]),
    "two files joined": table() + "\ufeff" + table(),
    "list": json.dumps(ROWS),
    "indented list": json.dumps(ROWS, indent=2).encode("utf-16"),
    "wrapped": json.dumps({"version": 1, "tags": ["a"], "data": {"critiques": ROWS}}),
    "keyed by id": json.dumps({"a": ROWS[0], "b": ROWS[1]}),
    "indented objects": "".join(json.dumps(row, indent=1) for row in ROWS),
    "trailing commas": json.dumps(ROWS).replace("}", ",}").replace("]", ",]"),
    "in a code fence": f"```json\n{lines()}```\n",
    "comments": "// March\n" + lines(),
    "nulls": lines([dict.fromkeys(ROWS[0]) | row for row in ROWS]),
    "data frame": json.dumps({key: {str(n): row.get(key) for n, row in enumerate(ROWS)} for key in ROWS[0]}),
    "lists of cells": json.dumps({key: [row.get(key) for row in ROWS] for key in ROWS[0]}),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_give_the_same_turns(content):
    assert read(content) == read(lines())
    assert looks_like_critiques(content.encode() if isinstance(content, str) else content, "-")


def test_windows_1252_is_read_and_named():
    found = read(table().encode("cp1252"))
    assert found.turns == read(lines()).turns
    assert "Windows-1252" in found.problems[0]


@pytest.mark.parametrize("code", ["\x1b[31m", "\0"])
def test_windows_1252_may_hold_control_codes(code):
    assert len(texts(f"critique\n{code}Spell café with its accent.{code}\n".encode("cp1252"))) == 1


def test_a_critique_counts_once_whatever_its_file_or_place():
    other = read_critiques(lines(ROWS[::-1] + ROWS).encode(), "other.jsonl")
    assert [turn.id for turn in other.turns] == [turn.id for turn in read(table()).turns][::-1]


def test_autocorrect_does_not_make_a_new_critique():
    assert texts(lines([{"critique": "don't guess"}, {"critique": "Don’t  guess."}])) == ["don't guess"]


@pytest.mark.parametrize("field", ["task", "response", "evaluator", "time", "project"])
def test_the_same_words_on_another_occasion_count_again(field):
    assert len(texts(lines([ROWS[0], ROWS[0] | {field: "2026-03-26"}]))) == 2


def test_a_wrapper_speaks_for_the_critiques_inside_it():
    turns = read(json.dumps({"evaluator": "judge", "critiques": ROWS})).turns
    assert [turn.evaluation.evaluator for turn in turns] == ["Tomás", "judge"]


def test_secrets_reach_neither_turns_nor_messages():
    secret = "ghp_" + "a1B2c3" * 6
    found = read(lines([dict.fromkeys(ROWS[0], f"see {secret}")]))
    assert found.turns and found.problems
    assert "a1B2c3" not in repr(found)


def test_a_huge_response_keeps_its_end():
    (turn,) = read(table([{"critique": "Be brief.", "response": "and so on, " * 20_000 + "the end"}])).turns
    assert len(turn.before) == 2000
    assert turn.before.endswith("the end")


def test_a_lone_column_needs_no_quotes():
    assert texts('critique\nUse uv, not pip.\n"Done" means tested.\n') == ["Use uv, not pip.", '"Done" means tested.']


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('critique,score\nOne,1\n"Open,2\n"Two",3\n', "row 3 has a quote that is not closed"),
        ("critique,score\nOne,1\nthis, that,2\nTwo,3\n", "row 3 has 3 cells under 2 columns"),
        ("critique,score\nOne,1\n,2\nTwo,3\n", "row 3 has an empty `critique`"),
        ('{"critique": "One"}\n{"critique": "cut\n{"critique": "Two"}\n', "line 2 is not valid JSON"),
        ('[\n{"critique": "One"},\n{"critique": oops},\n{"critique": "Two"}\n]', "line 3 is not valid JSON"),
        ('[{"critique": "One"}, {"critique": "Two"}, {"criti', "line 1 is not valid JSON"),
        ('[{"critique": "One"}, {"note": "x"}, {"critique": "Two"}]', 'item 2 has no `critique` key (it has "note")'),
        ('{"critique": "One"}\n{"critique": {"a": 1}}\n{"critique": "Two"}', "line 2 has a `critique` that is not"),
        ('{"critique": "One"}\n' + "[" * 50_000 + '\n{"critique": "Two"}', "line 2 is not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_one_bad_row_is_named_and_loses_no_other(content, said):
    assert texts(content) == ["One", "Two"]
    (problem,) = read(content).problems
    assert problem.startswith(f"notes: {said}")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"PK\x03\x04\x14\0", "Save the sheet as CSV"),
        ("Title\ntask;comment\na;b\n", 'no column named `critique` (it has "task", "comment")'),
        ("critique,Critique\na,b\n", "more than one `critique` column"),
        ("critique\nПишите короче\n".encode("cp1251"), "Save it as UTF-8"),
        ("critique\n短く書いてください\n".encode("shift-jis"), "Save it as UTF-8"),
        ("", "holds no critiques"),
        ('{"critiques": []}', "holds no critiques"),
    ],
)
def test_a_file_that_gives_nothing_says_why(content, said):
    found = read(content)
    assert not found.turns
    assert said in found.problems[0]


def test_a_flood_of_problems_is_summed_up():
    problems = read("critique,score\n" + ",1\n" * 100).problems
    assert len(problems) == 21
    assert "80 more problems" in problems[-1]


def test_a_mention_of_the_word_does_not_make_a_critique_file():
    assert not looks_like_critiques(json.dumps({"text": '{"critique": "x"}'}).encode(), "s.jsonl")
    assert not looks_like_critiques(b"A critique of pure reason\n", "notes.txt")
    assert looks_like_critiques(b"PK\x03\x04", "Scores.XLSX")


def placed(config, written, known=()):
    return place_in_projects(read(lines([{"critique": "Be brief.", "project": written}])).turns, known, config)


@pytest.mark.parametrize("written", ["Shop", "acme/shop", "~/code/shop/src", r"C:\code\shop"])
def test_a_project_is_found_by_name_or_by_path(config, project, written):
    (project / "src").mkdir()
    assert placed(config, written, [str(project)]).turns[0].project == str(project)


@pytest.mark.parametrize(("known", "said"), [([], "none"), (["/a/shop", "/b/shop"], "several")])
def test_a_name_that_fits_no_one_project_is_reported(config, known, said):
    found = placed(config, "shop", known)
    assert found.turns[0].project == ""
    assert f"fits {said}" in found.problems[0]


@pytest.mark.parametrize("written", ["shop", "~/code/shop"])
def test_critiques_of_an_excluded_project_are_left_out(config, project, written):
    assert placed(replace(config, exclude=("~/code/shop",)), written).turns == ()


WORDS = st.text("ab é語,;\t|\"'\\\n{[#", max_size=12).map(lambda text: f"x{text}x")


@given(
    st.lists(st.fixed_dictionaries({"task": WORDS, "critique": WORDS, "response": WORDS}), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
)
def test_any_table_reads_like_its_json(rows, delimiter, encoding):
    assert read(table(rows, delimiter=delimiter).encode(encoding)) == read(lines(rows))


@given(st.sampled_from(list(SAVED.values())), st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=4))))
def test_a_damaged_file_gives_turns_or_a_message(content, damage):
    content = content.encode() if isinstance(content, str) else content
    for place, junk in damage:
        content = content[:place] + junk + content[place + 2 :]
    found = read(content)
    assert found.turns or found.problems
    assert all(turn.text.encode() for turn in found.turns)
