from dataclasses import replace

from saidonce.core import clock, ingest, visits
from saidonce.core.review import Draft
from support.scanning import TESTS, UV, tell


def test_the_app_opens_on_a_repository_but_not_on_home_or_a_plain_folder(review, project, home):
    (home / "downloads").mkdir()
    opened = [visits.opening_project(review, each) for each in (project, home, home / "downloads")]
    assert opened == [str(project), "", ""]
    review.config = replace(review.config, exclude=("shop",))
    assert visits.opening_project(review, project) == ""


def test_a_look_at_one_project_is_no_visit_to_another(review):
    visits.record_visit(review, "/a")
    assert [bool(visits.last_visit(review, each)) for each in ("/a", "/b", "")] == [True, False, False]
    visits.record_visit(review, "")
    assert visits.last_visit(review, "/b")


def test_a_rule_holds_once_it_has_been_through_a_session_unsaid(review, project):
    for text in (UV, TESTS):
        review.add(Draft(text=text, project=str(project)))
    review.apply(review.plan())
    since = clock.now()
    assert visits.news_since(review, since, "").summary == "no new proposals"
    tell(review.config, "s1", project, UV, days_ago=-0.01)
    ingest.scan(review)
    assert visits.news_since(review, since, str(project)).summary.endswith("1 rule said again, 1 rule holding")
    assert visits.news_since(review, since, "/elsewhere").summary == "no new proposals"


def test_a_rule_that_has_gone_from_its_file_is_not_holding(review, project):
    review.add(Draft(text=TESTS, project=str(project)))
    review.apply(review.plan())
    since = clock.now()
    tell(review.config, "s1", project, "Add a footer.", days_ago=-0.01)
    ingest.scan(review)
    assert visits.news_since(review, since, "").holding == 1
    (project / "CLAUDE.md").write_text("- Be brief.\n")
    assert visits.news_since(review, since, "").holding == 0
