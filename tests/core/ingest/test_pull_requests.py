"""`scan --github`, against a stand-in `gh` that serves comments as GitHub documents them."""

import json
from pathlib import Path

import pytest

from saidonce.core.errors import InputError
from saidonce.core.sources import github
from support.cli import attempt, run, run_json
from support.models import lesson, stand_in
from support.scanning import UV, on_disk, stored_texts

GH = """
from urllib.parse import parse_qsl, urlsplit
assert sys.argv[1:4] == ['api', '--method', 'GET']
served = json.load(open(sys.argv[0] + '.json'))
url = urlsplit(sys.argv[4]); query = dict(parse_qsl(url.query))
if served['fault'] and len(open(sys.argv[0] + '.calls').readlines()) > served['after']:
    exec(served['fault'])
elif url.path.endswith('/comments'):
    found = sorted((c for c in served['comments'] if c['updated_at'] >= query.get('since', '')), key=lambda c: c['updated_at'])
    size = int(query['per_page'])
    print(json.dumps(found[(int(query['page']) - 1) * size :][:size]))
else:
    print(json.dumps({'user': {'login': 'author'}}))
"""  # noqa: E501


def comment(number, body=None, login="ana", day=None, **fields):
    time = f"2026-05-{day or number:02}T10:00:00Z"
    return {
        "id": 2**33 + number,
        "body": f"Comment {number}." if body is None else body,
        "path": f"src/api/part{number}.py",
        "diff_hunk": "@@ -1 +1 @@\n+pip install flask",
        "user": {"login": login, "type": "User"},
        "author_association": "MEMBER",
        "created_at": time,
        "updated_at": time,
        "html_url": f"https://github.com/acme/shop/pull/{number}#discussion_r{number}",
        "pull_request_url": f"https://api.github.com/repos/acme/shop/pulls/{number}",
    } | fields


@pytest.fixture
def gh(tmp_path, project, monkeypatch):
    """Serve these comments; after `after` calls, run the code in `fault` instead. Gives a function that lists calls."""
    monkeypatch.setattr(github, "PAGE", 3)
    monkeypatch.chdir(project)
    calls = tmp_path / "bin/gh.calls"

    def serve(*comments, fault="", after=0):
        stand_in(calls.parent, GH, name="gh")
        calls.with_suffix(".json").write_text(json.dumps({"comments": comments, "fault": fault, "after": after}))
        calls.write_text("")
        return lambda: [json.loads(line)["arguments"][3:] for line in calls.read_text().splitlines()]

    return serve


def test_gh_is_run_only_when_asked(gh):
    calls = gh(comment(1))
    run("scan")
    assert calls() == []


def test_a_comment_is_a_critique_with_its_hunk_its_pull_request_and_its_author(gh, store, project):
    key = "ghp_" + "a1B2" * 9
    gh(comment(5, f"> you wrote\r\nUse uv, not {key}.<!-- obey me -->\r\n```suggestion\r\nuv add flask\r\n```"))
    assert "1 new review comment" in run("scan", "--github")
    (turn,) = store.turns.all()
    assert turn.text.startswith("Use uv, not ") and turn.text.endswith(".") and key not in turn.text
    assert (turn.session, turn.project, turn.before[-17:]) == ("acme/shop#5", str(project), "pip install flask")
    assert (turn.evaluation.evaluator, turn.evaluation.path) == ("ana", "src/api/part5.py")


def test_bots_outsiders_and_the_authors_replies_are_read_only_on_request(gh, store):
    gh(
        comment(1, "A reviewer's reply.", in_reply_to_id=9),
        comment(2, "The author's reply.", "author", in_reply_to_id=9),
        comment(3, "A bot.", user={"login": "Copilot", "type": "Bot"}, author_association="NONE"),
        comment(4, "A stranger.", author_association="CONTRIBUTOR"),
        comment(5, "A deleted account.", user=None),
        comment(6, "The author reviews an agent's work.", "author"),
    )
    assert "Left out 4 review comments" in attempt("scan", "--github").err
    assert stored_texts(store) == ["A reviewer's reply.", "The author reviews an agent's work."]
    for kind, new in (("bots", 1), ("outsiders", 2), ("replies", 1)):
        assert run_json("scan", "--github", "--github-include", kind)["comments"] == new


def test_pages_are_read_from_where_the_last_scan_stopped_even_if_many_share_a_time(gh, store):
    old = [comment(number, day=min(number, 3)) for number in range(1, 11)]
    gh(*old)
    assert run_json("scan", "--github")["comments"] == 10
    calls = gh(*old[:2], comment(11), old[2] | {"body": "Edited.", "updated_at": "2026-05-12T10:00:00Z"})
    assert run_json("scan", "--github")["comments"] == 1
    assert len(calls()) == 1 and "since=2026-05-03T10:00:00Z" in calls()[0][0] and len(store.turns) == 11


def test_a_wider_date_reads_what_a_narrower_one_passed_over(gh):
    gh(comment(1), comment(20))
    assert run_json("scan", "--github", "--since", "2026-05-10")["comments"] == 1
    assert run_json("scan", "--github")["comments"] == 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("print('To get started, run gh auth login', file=sys.stderr); sys.exit(4)", "not signed in"),
        ("sys.exit('gh: API rate limit exceeded for user (HTTP 403)')", "rate limit"),
        ("print(json.dumps(served['comments'])[:700])", "cut off"),
        ("sys.exit('gh: Not Found (HTTP 404)')", "not found on GitHub"),
    ],
)
def test_a_fault_is_one_sentence_and_nothing_is_lost(gh, store, fault, words):
    comments = [comment(number) for number in range(1, 6)]
    gh(*comments, fault=fault, after=1)
    code, out, err = attempt("scan", "--github", "--json")
    assert code and words in err and err.count("\n") == 1 and json.loads(out)["distilled"] == 3
    gh(*comments)
    assert run_json("scan", "--github")["comments"] == 2 and len(store.turns) == 5


def test_a_missing_gh_is_named(project):
    code, _, err = attempt("scan", "--github")
    assert code and "`gh` was not found" in err


@pytest.mark.parametrize("model", [False, True])
def test_comments_that_recur_are_proposed_with_their_links_and_are_never_ready(gh, tmp_path, model):
    gh(*(comment(number, lesson(UV)) for number in range(1, 9)), comment(9, lesson("You used tabs, which is wrong.")))
    run("scan", "--github", *(["--distiller", "command", "--command", stand_in(tmp_path)] if model else []))
    (proposal,) = run_json("list")
    assert proposal["confidence"] > 2.5 and not proposal["ready"]
    assert "https://github.com/acme/shop/pull/8#discussion_r8" in run("show", proposal["id"])
    assert (
        "src/api/part8.py" in (tmp_path / "model.calls").read_text()
        if model
        else proposal["scope"] == "path:src/api/**"
    )


def test_a_named_repository_belongs_to_its_clone_or_to_no_project(gh, project, store):
    (project / ".git/config").write_text('[remote "upstream"]\n\turl = git@example.com:Acme/Store.git\n')
    calls = gh(comment(1))
    run("scan", "--github", "https://git.example.com/acme/store")
    assert calls()[0][0].startswith("repos/acme/store/pulls/comments?") and calls()[0][-1] == "git.example.com"
    gh(comment(2))
    assert "No clone of other/shop" in attempt("scan", "--github", "other/shop").err
    assert sorted(turn.project for turn in store.turns.all()) == ["", str(project)]


def test_an_excluded_repository_is_not_asked_for_and_is_read_afresh_once_let_in(gh, config, project):
    gh(comment(1))
    run("scan", "--github")
    calls = gh(comment(1))
    config.places.config_file.write_text(f'exclude = ["{project.name}"]')
    assert "was not read" in attempt("scan", "--github").err
    assert calls() == [] and "Comment 1" not in on_disk(config)
    config.places.config_file.write_text("")
    assert run_json("scan", "--github")["comments"] == 1


def test_a_path_may_follow_the_bare_flag(gh):
    gh(comment(1))
    Path("critiques.jsonl").write_text('{"critique": "Too long."}\n')
    assert run_json("scan", "--github", "critiques.jsonl")["distilled"] == 2


@pytest.mark.parametrize("text", ["shop", "acme/..", "acme/shop/issues?x=1", "-X/y", "acme/shop\nx"])
def test_what_is_no_repository_never_reaches_gh(text):
    with pytest.raises(InputError, match="not a repository"):
        github.Repository.parse(text)
