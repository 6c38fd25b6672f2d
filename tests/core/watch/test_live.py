import os

import pytest

from saidonce.core.errors import InputError
from saidonce.core.ingest import scan
from saidonce.core.review import Review
from saidonce.core.watch.live import Live
from support.logs import agent, append, call, jsonl
from support.scanning import UV, exchange, tell, tell_often


@pytest.fixture
def review(config):
    return Review(config)


def test_with_no_session_there_is_one_empty_view(review):
    live = Live(review.config, review.store)
    assert (live.poll().current, live.poll()) == (None, None)


def test_it_follows_the_most_recent_session_until_one_is_picked(review, config, project):
    os.utime(tell(config, "old", project, "first"), (1e9, 1e9))
    os.utime(tell(config, "older", project, "second"), (9e8, 9e8))
    scan(review)
    live = Live(review.config, review.store)
    assert live.poll().current.id == "old"
    tell(config, "older", project, "third")
    scan(review)
    view = live.poll()
    assert [(each.id, each.running, each.turns) for each in view.sessions] == [("older", True, 2), ("old", False, 1)]
    assert (view.following, view.lines[-1].text) == (True, "third")
    live.pick("old")
    view = live.poll()
    assert (view.following, view.lines[-1].text) == (False, "first")


def test_lines_arrive_without_waiting_for_a_scan_and_a_replaced_log_starts_afresh(review, config, project):
    log = tell(config, "s1", project, "first")
    scan(review)
    live = Live(review.config, review.store)
    live.poll()
    append(log, jsonl(agent(9000, call("Bash", command="pytest -q"))))
    assert [(line.role, line.text) for line in live.poll().lines][1:] == [
        ("human", "first"),
        ("tool", "Bash: pytest -q"),
    ]
    assert live.poll() is None
    log.write_bytes(exchange("anew", "s1", project))
    assert [line.text for line in live.poll().lines] == ["That is done.", "anew"]


def test_a_critique_says_which_proposal_or_rule_it_joined(review, config, project):
    tell_often(config, project, UV, 3)
    (name,) = scan(review).proposals
    live = Live(review.config, review.store)
    line = live.poll().lines[-1]
    assert (line.proposal, line.joined.startswith(f"proposal {name}: ")) == (name, True)
    assert line.signal and line.quote in UV
    review.accept(review.entry(name).proposal)
    review.apply(review.plan())
    (rule,) = review.rules()
    assert live.poll().lines[-1].joined == f"rule {rule.id}: {rule.text}"
    tell(config, "later", project, UV)
    scan(review)
    assert live.poll().lines[-1].joined == f"relapse of rule {rule.id}: {rule.text}"


def test_one_call_turns_a_humans_line_into_a_proposal(review, config, project):
    tell(config, "s1", project, "hmm, the refund page again")
    scan(review)
    live = Live(review.config, review.store)
    theirs, ours = live.poll().lines
    with pytest.raises(InputError, match="human"):
        live.propose(theirs)
    assert live.propose(ours).id == live.poll().lines[-1].proposal
