import pytest

from saidonce.core.recall import Recall
from saidonce.core.review import Draft


@pytest.fixture
def recall(review, project):
    """Three rules in scope, and one of another project."""
    review.add(Draft(text="Run the relevant tests before calling a change done.", project=str(project)))
    review.add(Draft(text="Use pnpm, not npm.", project=str(project), scope="path:web/**"))
    review.add(Draft(text="Keep commit messages short.", scope="user"))
    review.add(Draft(text="Run the blog's tests in a browser.", project=str(project.with_name("blog"))))
    return Recall(review, str(project))
