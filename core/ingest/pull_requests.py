"""Storing a repository's review comments page by page, so that the next scan goes on from where this one stopped."""

import os
from dataclasses import replace
from pathlib import Path

from ..config import Config
from ..ids import digest
from ..labels import count
from ..model import PULL_REQUESTS, Turn
from ..projects import project_of, remotes_of
from ..sources.critiques import named_in_exclude
from ..sources.github import CommentReader, GitHubError, Repository
from ..store import Store
from ..store.sessions import sessions
from .request import Progress, ScanReport, ScanRequest, TurnFilter
from .store_turns import store_turns
from .tables import COMMENTS_READ, CommentsRead


def read_comments(
    config: Config, store: Store, request: ScanRequest, report: ScanReport, progress: Progress
) -> ScanReport:
    """Add the comments to a scan's report. A fault of `gh` becomes its `failure`, and the pages before it are kept."""
    repository, turn_filter = Repository.parse(request.github), TurnFilter(request, config)
    project = _clone_of(repository, config, store)
    sample = Turn(id="", text="", agent=PULL_REQUESTS, project=project, origin="evaluator")
    if not turn_filter.admits(sample) or (not project and named_in_exclude(repository.name, config)):
        problem = f"{repository.label} was not read, because `exclude`, --project or --source leaves it out."
        return replace(report, problems=(*report.problems, problem))

    table, since = store.table(COMMENTS_READ), turn_filter.since if request.since else ""
    where = (repository.host, repository.name.casefold(), project, os.environ.get("GH_REPO", ""))
    key = digest(*where, *sorted(set(request.github_include)))
    mark = table.get(key)
    if mark is None or not mark.first <= since <= mark.last:
        mark = CommentsRead(key, since, since)
    new = left_out = 0
    failure = ""
    try:
        progress("reading pull requests", 0, 0)
        for page in CommentReader(repository, project, request.github_include).pages(mark.last):
            with store.transaction():
                # One that was written before `since`, and edited after it, is kept too: the mark moves past it.
                new += len(store_turns(store, page.turns))
                if page.reached != mark.last:
                    table.put(mark := replace(mark, last=page.reached))
            left_out += page.left_out
    except GitHubError as error:
        failure = str(error)
    problems = []
    if left_out:
        problems.append(
            f"Left out {count(left_out, 'review comment')} by bots, by people with no write access, or by an author "
            "in reply. `--github-include` reads them."
        )
    if new and not project:
        problems.append(
            f"No clone of {repository.name} is known here, so its rules belong to no project. "
            "Give them a file when you accept them."
        )
    return replace(
        report, turns=report.turns + new, comments=new, problems=(*report.problems, *problems), failure=failure
    )


def _clone_of(repository: Repository, config: Config, store: Store) -> str:
    """The project that has this repository as a remote, or else the one with its name; "" if there is neither."""
    here = project_of(Path.cwd())
    if repository == Repository():
        return here
    excluded = (str(path) for path in map(config.places.expand, config.exclude) if path.is_absolute())
    known = dict.fromkeys([here, *sorted({session.project for session in sessions(store)} - {""}), *excluded])
    name = repository.name.casefold()
    remotes = {project: remotes_of(project) for project in known}
    clones = [project for project in known if name in remotes[project]]
    namesakes = [each for each in known if not remotes[each] and Path(each).name.casefold() == name.partition("/")[2]]
    return next(iter(clones or namesakes), "")
