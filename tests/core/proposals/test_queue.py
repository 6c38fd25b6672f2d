import ast
from pathlib import Path
from typing import get_args

from saidonce.core.model import Action
from saidonce.core.proposals import queue
from saidonce.core.proposals.actions import ACTIONS
from support.records import make_proposal

ROOT = Path(__file__).parents[3]
READS = {"all", "get", "ids", "many", "revision", "where"}


def nodes_in(*folders):
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        if "proposals" in (source := file.read_text("utf-8")) or ".action" in source:
            yield from ((file.relative_to(ROOT).as_posix(), node) for node in ast.walk(ast.parse(source)))


def is_the_table(node):
    return isinstance(node, ast.Attribute) and ast.unparse(node).endswith("store.proposals")


def test_only_the_queue_writes_the_proposals_table():
    """Giving the table another name counts too, since that would hide a write from this test."""
    writers = {
        file
        for file, node in nodes_in("core", "tui")
        if (isinstance(node, ast.Attribute) and node.attr not in READS and is_the_table(node.value))
        or (isinstance(node, ast.Assign) and is_the_table(node.value))
    }
    assert writers == {"core/proposals/queue.py"}


def test_no_screen_or_command_tests_the_name_of_an_action():
    testers = {
        file
        for file, node in nodes_in("tui")
        if isinstance(node, ast.Compare) and ast.unparse(node.left).endswith("proposal.action")
    }
    assert testers == set()


def test_every_action_has_a_record():
    assert set(ACTIONS) == set(get_args(Action))


def test_a_judged_proposal_is_never_withdrawn(review, store):
    judged, waiting = make_proposal("Sign each tag."), make_proposal("Squash before merging.")
    queue.save(store, judged, waiting)
    review.skip(judged)
    assert queue.withdraw(store, judged.id, waiting.id) == [waiting.id]
    assert store.proposals.ids() == [judged.id]
