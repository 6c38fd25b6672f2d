import shutil
from dataclasses import replace

import pytest

from saidonce.core.distill.protocol import Findings
from saidonce.core.errors import InputError, NotFoundError
from saidonce.core.ingest import ScanRequest, forget, rehearse, scan
from saidonce.core.ingest.run_distiller import Keeper
from saidonce.core.model import Critique, Proposal, Wordings
from saidonce.core.projects import repository_of
from saidonce.core.review import Review
from saidonce.core.store.sessions import sessions
from support.cli import run
from support.models import lesson
from support.scanning import TESTS, log_of, on_disk, stored_texts, tell, tell_often, with_model

PRIVATE = "Keep the Zanzibar merger out of commit messages."


@pytest.fixture
def review(config, project, home, monkeypatch):
    review, _ = with_model(config, monkeypatch)
    tell_often(config, project, lesson(PRIVATE))
    tell(config, "s0", project, "Zanzibar again", 60)
    tell_often(config, home / "blog", lesson(TESTS), prefix="b")
    scan(review)
    return review


def private(review):
    return next(each for each in review.store.proposals.all() if each.wordings.b == PRIVATE)


def test_a_project_leaves_no_word_on_the_disk_and_does_not_come_back(review, config, project):
    review.reject(private(review), "Zanzibar is over")
    copies = config.places.state / "copies"
    copies.mkdir()
    shutil.copy(config.places.state / "evidence.jsonl", copies / "evidence-old.jsonl")
    (copies / "ledger-old.jsonl").write_text("of other things")
    done = forget(review, project="shop")
    assert (done.project, done.turns, done.proposals, done.copies) == (str(project), 2, 1, 1)
    assert "Zanzibar" not in on_disk(config)
    log_of(config, "s1").rename(log_of(config, "moved"))
    assert not scan(review, ScanRequest(since="all")).changed
    assert "Zanzibar" not in on_disk(config)
    assert [entry.proposal.wordings.b for entry in review.queue()] == [TESTS]
    assert [session.id for session in sessions(review.store)] == ["b0", "b1"]


def test_what_is_said_after_forgetting_is_read(review, config, project):
    forget(review, project=str(project))
    tell(config, "s0", project, "a fresh start", -0.001)
    scan(review)
    assert "a fresh start" in stored_texts(review.store)


def test_an_approved_rule_keeps_its_text_and_loses_its_quotes(review, config):
    review.accept(private(review))
    done = forget(review, project="shop")
    assert [(rule.id, rule.text) for rule in review.rules()] == [(done.rules[0], PRIVATE)]
    assert lesson(PRIVATE) not in on_disk(config)


def test_a_proposal_loses_the_wordings_that_were_cut_from_a_forgotten_session(config, project):
    review = Review(config)
    tell(config, "one", project, "Run the Zanzibar tests.", 2)
    tell(config, "two", project, "Run the tests.", 1)
    evidence = tuple(Critique.of(turn, turn.text) for turn in rehearse(review, ScanRequest())[1])
    wordings = Wordings("Run the Zanzibar tests.", "Run the tests.", "Always run tests.")
    proposal = Proposal(id="p1", wordings=wordings, evidence=evidence, why="Zanzibar broke.")
    Keeper(review.store, "offline", []).keep(Findings(proposals=(proposal,)))
    forget(review, session="on")
    kept = review.store.proposals.get("p1")
    assert (kept.occurrences, kept.wordings.a, kept.wordings.c) == (1, "Run the tests.", "Always run tests.")
    assert "Zanzibar" not in on_disk(config)


@pytest.mark.parametrize(
    ("names", "error"),
    [({}, InputError), ({"session": "s"}, InputError), ({"project": "sho"}, NotFoundError)],
)
def test_a_vague_name_forgets_nothing(review, names, error):
    with pytest.raises(error):
        forget(review, **names)
    assert len(review.store.turns) == 4


def test_a_rule_that_was_accepted_and_undone_goes_too(review, config):
    review.accept(private(review))
    run("undo", "--yes")
    forget(review, project="shop")
    run("redo", "--yes")
    assert "Zanzibar" not in on_disk(config)
    assert review.rules() == []


def test_a_faulty_row_of_an_excluded_project_leaves_no_word_in_the_store(config, project, home):
    critiques = home / "review.csv"
    critiques.write_text(f"critique,score,project\n{PRIVATE},Zanzibar,{project}\n")
    assert scan(Review(replace(config, exclude=("shop",))), ScanRequest((critiques,))).problems
    assert "Zanzibar" not in on_disk(config)


def test_a_project_is_forgotten_in_all_its_clones(review, home, project):
    clone = home / "again"
    for root in (project, clone):
        (root / ".git").mkdir(parents=True, exist_ok=True)
        (root / ".git/config").write_text('[remote "origin"]\n\turl = https://example.org/shop\n')
    repository_of.cache_clear()
    tell(review.config, "c0", clone, "Zanzibar in the clone", 20)
    scan(review)
    assert "Zanzibar in the clone" in stored_texts(review.store)
    forget(review, project="shop")
    assert not any("Zanzibar" in text for text in stored_texts(review.store))
