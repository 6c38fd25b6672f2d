"""Real logs for the tests of curation, so that a scan can run between a correction and its undo."""

from saidonce.core.ingest import scan
from support.models import lesson
from support.scanning import TESTS, UV, tell

MIGRATIONS = (
    "Please fix the login page. That migration went out last week.",
    "what happened to the old migrations?",
)
OTHERS = ("What does the checkout total come to?", "Make the heading larger on phones.")


def say(config, project, text, *sessions, days_ago=5):
    """Say a lesson that both distillers find, once in each session."""
    for number, session in enumerate(sessions):
        tell(config, session, project, lesson(text), days_ago - number / 10)


def write_logs(config, project):
    """Two lessons, said in sessions uv1 to uv4 and t1 to t3, and four turns that back no proposal."""
    say(config, project, UV, "uv1", "uv2", "uv3", "uv4")
    say(config, project, TESTS, "t1", "t2", "t3")
    for number, text in enumerate((*MIGRATIONS, *OTHERS), 1):
        tell(config, f"m{number}", project, text, 4 - number / 10)


def groups(review):
    """The sessions behind each waiting proposal, as sorted strings."""
    return sorted(" ".join(sorted(each.session for each in entry.proposal.evidence)) for entry in review.queue())


def holding(review, session):
    return next(each.proposal for each in review.queue() if session in {q.session for q in each.proposal.evidence})


def record(review, session):
    return next(turn.record for turn in review.store.turns.all() if turn.session == session)


def rule_with_relapses(review, project, *sessions):
    """The lesson on uv as a written rule that was then said again in these sessions."""
    review.accept(holding(review, "uv1"))
    review.apply(review.plan())
    say(review.config, project, UV, *sessions, days_ago=-0.01)
    scan(review)
    return review.line(review.rules()[0].id)
