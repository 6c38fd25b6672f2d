"""Every store that a release wrote opens whole.

`fixtures/format-N` holds the samples' store after a review, in store format N, with the memory files as they then
stood. `format-N-model` was left by a model's run that failed before its last wording.
A fixture is never made again: a new format adds a folder.
"""

import json
import pkgutil
import shutil
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from saidonce import core
from saidonce.core import clock
from saidonce.core.ingest import scan
from saidonce.core.provenance.trace import why
from saidonce.core.stats import gather
from saidonce.core.store import TableSpec, lines, migrations
from support.models import lesson
from support.scanning import tell, with_model

FIXTURES = Path(__file__).parent / "fixtures"
SAMPLE_HOME = b"/home/robin"
releases = pytest.mark.parametrize("fixture", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)


def stored(fixture):
    tables = {}
    for journal in fixture.glob("state/*.jsonl"):
        for line in journal.read_bytes().splitlines()[1:]:
            for name, key, document in lines.decode(line):
                tables.setdefault(name, {})[key] = document
    return {name: {key: each for key, each in table.items() if each} for name, table in tables.items()}


def holds(record, document):
    """Whether all that was stored is still there. A later release may add fields."""
    if isinstance(document, dict):
        return all(key in record and holds(record[key], value) for key, value in document.items())
    if isinstance(document, list):
        return len(record) == len(document) and all(map(holds, record, document))
    return record == document


def move_in(fixture, home):
    """Unpack a fixture as if it had been made in this home."""
    (home / "state").mkdir()
    for journal in fixture.glob("state/*.jsonl"):
        header, *rest = journal.read_bytes().splitlines(keepends=True)
        moved = (json.loads(line.replace(SAMPLE_HOME, bytes(home)))["ops"] for line in rest)
        (home / "state" / journal.name).write_bytes(header + b"".join(map(lines.encode, moved)))
    expected = json.loads((fixture / "expected.json").read_text("utf-8"))
    for name, text in expected["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8")
    return expected


def test_the_present_format_has_a_fixture():
    assert (FIXTURES / f"format-{migrations.current_format()}").is_dir()


@releases
def test_every_record_opens_with_all_that_was_stored(fixture, store):
    shutil.copytree(fixture / "state", store.folder)
    modules = [import_module(each.name) for each in pkgutil.walk_packages(core.__path__, "saidonce.core.")]
    specs = {each.name: each for module in modules for each in vars(module).values() if isinstance(each, TableSpec)}
    for name, documents in stored(fixture).items():
        table = store.table(specs[name]) if name in specs else getattr(store, name)
        assert table.ids() == list(documents)
        for record in table.all():
            assert holds(msgspec.to_builtins(record), documents[record.id]), (name, record.id)
    assert store.take_warnings() == []


@releases
def test_the_review_goes_on_where_it_stopped(fixture, review, home):
    expected = move_in(fixture, home)
    assert sorted(entry.proposal.id for entry in review.queue()) == expected["pending"]
    assert {rule.text: rule.status for rule in review.rules()} == expected["rules"]
    assert gather(review).acceptance.label == expected["acceptance"]
    assert why(review, expected["traced"]).proposals[0].evidence
    assert review.plan().edits == ()
    review.reverse(review.plan_undo())
    assert {name: (home / name).read_text("utf-8") for name in expected["files"]} == expected["files after undo"]


def test_a_models_run_goes_on_where_it_stopped_and_pays_for_no_turn_again(config, project, home, monkeypatch):
    move_in(FIXTURES / "format-1-model", home)
    review, _ = with_model(config, monkeypatch)
    latest = max(turn.time for turn in review.store.turns.all())
    monkeypatch.setattr(clock, "now", lambda: latest)
    tell(config, "later", project, lesson("Name every index."))
    assert scan(review).distilled == 1
    found = {entry.proposal.wordings.b: entry.proposal.occurrences for entry in review.queue()}
    assert found == {"Keep prices in cents.": 3, "Write dates in UTC.": 2, "Name every index.": 2}
