import json
import sys
from collections import Counter

import pytest

from saidonce.core.errors import InputError
from saidonce.core.learn import Scale
from saidonce.core.learn.bench import Task, draw_chains, load_tasks

ROWS = [
    {"task": "visual_writing", "prompt": "Describe a café.", "rubric": 'Light, "colour"\nand shade.'},
    {"task": "claude-like_behavior", "prompt": "Am I right?", "rubric": "Be frank."},
]
TASKS = [Task(*ROWS[0].values(), Scale(0, 10)), Task(*ROWS[1].values(), Scale(1, 5))]
CSV = 'task,prompt,rubric\nvisual_writing,Describe a café.,"Light, ""colour""\nand shade."\n'
CSV += "claude-like_behavior,Am I right?,Be frank.\n"


@pytest.fixture
def load(home):
    def load(content, **options):
        (home / "tasks").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_tasks(str(home / "tasks"), home, **options)

    return load


def write_parquet(path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), path)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-16"),
        CSV.encode("cp1252"),
        "\ufeffMy tasks,,\n\n" + CSV.replace("task,prompt,rubric", " Task ,PROMPT,Rubric,") + ",,\n",
        "sep=;\n" + CSV.replace(",", ";").replace("Light;", "Light,"),
        CSV + CSV,
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS, indent=2),
        json.dumps({"data": ROWS}),
        f"```csv\n{CSV}```\n",
        "\n".join(json.dumps(row).replace("}", ",}") for row in ROWS),
    ],
)
def test_a_file_is_read_however_it_was_saved(load, content):
    assert load(content) == TASKS


def test_a_rows_own_scale_beats_the_flag_which_beats_the_categorys(load):
    content = "task,prompt,rubric,scale\nclaude-like_behavior,a,r,1 to 7\nclaude-like_behavior,b,r,\n"
    assert [task.scale for task in load(content, scale=Scale(0, 4))] == [Scale(1, 7), Scale(0, 4)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "holds no tasks"),
        ("task,prompt\na,b\n", "no column named `rubric`"),
        ("task,prompt,rubric\na,b,c\na,,c\n", "no `prompt` in row 3"),
        ("task,prompt,rubric\na,b,c,d\n", "row 2 has 4 cells"),
        ('task,prompt,rubric\na,"b,c\n', "row 2 has a quote that is not closed"),
        ("task,prompt,rubric,scale\na,b,c,05-Jan\n", "bad `scale` in row 2"),
        (json.dumps(ROWS[0]) + '\n{"task": ', "line 2"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(load, content, complaint):
    with pytest.raises(InputError, match=complaint):
        load(content)


def test_the_papers_set_is_loaded_by_name_from_a_mock_of_the_hub(home, monkeypatch):
    hub, asked = pytest.importorskip("huggingface_hub"), []
    write_parquet(home / "snapshot/data/train-00000-of-00001.parquet")
    (home / "snapshot/data/test-00000-of-00001.parquet").write_text("another split")

    def download(name, repo_type, **_):
        asked.append((name, repo_type))
        if name == "no/such":
            raise OSError("404")
        return str(home / "snapshot")

    monkeypatch.setattr(hub, "snapshot_download", download)
    assert load_tasks("rubric-feedback-bench", home) == TASKS
    with pytest.raises(InputError, match="Cannot read"):
        load_tasks("mistyped/path", home)
    assert asked == [("vicgalle/rubric-feedback-bench", "dataset")]
    with pytest.raises(InputError, match="Could not fetch no/such"):
        load_tasks("hf:no/such", home)


def test_without_the_extra_the_message_names_it(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="`bench` extra"):
        load_tasks("rubric-feedback-bench", home)


def test_our_set_fills_both_protocols_and_the_phase_without_feedback(home):
    *related, mixed = draw_chains(load_tasks("ours", home))
    assert [(chain.with_feedback, len(set(chain.tasks))) for chain in (*related, mixed)] == [(3, 5)] * 5 + [(12, 17)]
    assert all(len({task.category for task in chain.tasks}) == 1 for chain in related)
    assert sorted(Counter(task.category for task in mixed.tasks[:12]).values()) == [2, 2, 2, 3, 3]


def test_the_seed_alone_decides_the_draw(home):
    tasks = load_tasks("ours", home)
    assert draw_chains(tasks, seed=1) == draw_chains(tasks[::-1], seed=1) != draw_chains(tasks, seed=2)


def test_usual_lengths_shrink_to_a_small_set_and_given_ones_do_not():
    assert [len(chain.tasks) for chain in draw_chains(TASKS)] == [1, 1, 2]
    with pytest.raises(InputError, match="has 1 task"):
        draw_chains(TASKS, with_feedback=2)
    with pytest.raises(InputError, match="Choose among"):
        draw_chains(TASKS, categories=["poetry"])
