"""Pull-request review comments as turns, read through the user's own `gh` with GET requests only.

A comment is a critique, its hunk the work that it judges, and its pull request the session.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, TypeVar
from urllib.parse import urlencode

import msgspec

from .. import clock
from ..errors import InputError, SaidonceError
from ..ids import digest
from ..logs.jsonl import TEXT_LIMIT, shorten
from ..model import PULL_REQUESTS, Evaluation, Turn
from ..text.redact import redact

T = TypeVar("T")
Time = Annotated[datetime, msgspec.Meta(tz=True)]

HERE = "."
"""Stands for the repository of the working folder, which `gh` works out from its remotes."""
PAGE = 100
TIME_LIMIT = 60
"""Seconds for one request."""
HUNK_KEPT = 2000
TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")
"""Anyone can comment on a public repository, and a rule instructs an agent."""

_NAME = re.compile(
    r"(?:https?://|(?:ssh://)?git@)?(?:(?P<host>\w[\w-]*(?:\.[\w-]+)+)[/:])?"
    r"(?P<name>\w[\w-]*/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
_NOT_THEIR_WORDS = re.compile(
    r"^ {0,3}(`{3,})suggestion\b.*?(?:^ {0,3}\1`*[ \t]*$|\Z)|^ {0,3}>[^\n]*|(?<!`)<!--.*?(?:-->|\Z)",
    re.DOTALL | re.MULTILINE,
)
"""Suggested code, quoted lines, and hidden text, which nobody who read the pull request has seen."""


class GitHubError(SaidonceError):
    """`gh` could not give a page. The pages before it are sound."""


class _Gone(GitHubError):
    """GitHub answered 404."""


@dataclass(frozen=True, slots=True)
class Repository:
    name: str = "{owner}/{repo}"
    """`gh` fills in the default from its working folder."""
    host: str = ""

    @property
    def label(self) -> str:
        return "This folder's repository" if self == Repository() else self.name

    @classmethod
    def parse(cls, text: str) -> "Repository":
        """From `OWNER/REPO`, `HOST/OWNER/REPO`, an address to clone from, or `HERE`."""
        if text == HERE:
            return cls()
        if not (found := _NAME.fullmatch(text.strip())):
            raise InputError(f"`{text}` is not a repository. Give OWNER/REPO, or --github alone inside a clone.")
        return cls(found["name"], found["host"] or "")


@dataclass(frozen=True, slots=True)
class Page:
    turns: tuple[Turn, ...]
    left_out: int
    """Comments by bots or outsiders, and authors' replies."""
    reached: str
    """Every comment that was last changed before this time has now been given."""


@dataclass(frozen=True, slots=True)
class _User:
    login: str
    type: str = "User"


@dataclass(frozen=True, slots=True)
class _PullRequest:
    user: _User | None = None


@dataclass(frozen=True, slots=True)
class _Comment:
    id: int
    pull_request_url: str
    html_url: str
    created_at: Time
    updated_at: Time
    body: str | None = None
    path: str | None = None
    diff_hunk: str | None = None
    user: _User | None = None
    """None for an account that has been deleted."""
    author_association: str = "NONE"
    in_reply_to_id: int | None = None


def names_repository(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


class CommentReader:
    """Reads one repository's comments on lines of code, for the local `project`.

    `include` may name `bots`, `outsiders` and `replies`, which are otherwise left out.
    """

    def __init__(self, repository: Repository, project: str, include: Collection[str] = ()) -> None:
        self._repository = repository
        self._project = project
        self._include = include
        self._authors: dict[str, _User | None] = {}

    def pages(self, since: str) -> Iterator[Page]:
        """The comments that were changed at or after `since`, oldest first. Raises `GitHubError`.

        Each request starts at the time that the last one reached. Counting pages would skip a comment whenever an
        earlier one was edited or deleted meanwhile.
        """
        number, seen = 1, set[int]()
        while True:
            query: dict[str, object] = {"sort": "updated", "direction": "asc", "per_page": PAGE, "page": number}
            if since:
                query["since"] = f"{clock.parse(since).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
            comments = self._get("pulls/comments", list[_Comment], query)
            new = [comment for comment in comments if comment.id not in seen]
            seen.update(comment.id for comment in new)
            wanted = list(filter(self._is_wanted, new))
            reached = max([since, *(clock.stamp(comment.updated_at) for comment in comments)])
            yield Page(tuple(filter(None, map(self._turn, wanted))), len(new) - len(wanted), reached)
            if len(comments) < PAGE or (number > 1 and not new):
                return
            # A whole page may bear one time, when a long review is submitted at once.
            number, since = (number + 1 if reached == since else 1), reached

    def _is_wanted(self, comment: _Comment) -> bool:
        user = comment.user
        if user and (user.type == "Bot" or user.login.endswith("[bot]")):
            if "bots" not in self._include:
                return False
        elif (not user or comment.author_association not in TRUSTED) and "outsiders" not in self._include:
            return False
        if user and comment.in_reply_to_id and "replies" not in self._include:
            author = self._author_of(comment.pull_request_url.rpartition("/")[2])
            return not author or author.login != user.login
        return True

    def _author_of(self, number: str) -> _User | None:
        if number not in self._authors:
            try:
                self._authors[number] = self._get(f"pulls/{number}", _PullRequest).user if number.isdigit() else None
            except _Gone:  # one hidden pull request must not hold up all later comments
                self._authors[number] = None
        return self._authors[number]

    def _turn(self, comment: _Comment) -> Turn | None:
        text = _NOT_THEIR_WORDS.sub("", (comment.body or "").replace("\r\n", "\n")).strip()
        if not text:
            return None
        login, path = comment.user.login if comment.user else "ghost", redact(comment.path or "")
        pull_request = re.sub(r".*/repos/(.+)/pulls/(\d+)$", r"\1#\2", comment.pull_request_url)
        return Turn(
            id=digest(PULL_REQUESTS, comment.html_url.partition("//")[2].partition("/")[0], str(comment.id)),
            text=shorten(redact(text), TEXT_LIMIT),
            before=redact(comment.diff_hunk or "")[-HUNK_KEPT:],  # a hunk ends at the line that the comment is on
            agent=PULL_REQUESTS,
            project=self._project,
            session=pull_request,
            record=str(comment.id),
            time=clock.stamp(comment.created_at),
            channel="review",
            origin="evaluator",
            evaluation=Evaluation(
                evaluator=login, task=f"{pull_request} {path}".strip(), path=path, link=comment.html_url
            ),
        )

    def _get(self, path: str, shape: type[T], query: Mapping[str, object] | None = None) -> T:
        program, host = shutil.which("gh"), self._repository.host
        if program is None:
            raise GitHubError("The program `gh` was not found; install the GitHub CLI to read pull requests.")
        endpoint = f"repos/{self._repository.name}/{path}" + (f"?{urlencode(query, safe=':')}" if query else "")
        arguments = [program, "api", "--method", "GET", endpoint, *(["--hostname", host] if host else [])]
        # Either of these would put colours in the JSON.
        env = {name: value for name, value in os.environ.items() if name not in ("GH_FORCE_TTY", "CLICOLOR_FORCE")}
        try:
            done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, env=env, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired as error:
            raise GitHubError(f"`gh` gave no answer in {TIME_LIMIT} seconds; scan again to go on.") from error
        except OSError as error:
            raise GitHubError(f"Could not run `gh` ({error.strerror}); install the GitHub CLI again.") from error
        if done.returncode:
            raise self._explain(done.returncode, " ".join(done.stderr.decode(errors="replace").split()))
        try:
            return msgspec.json.decode(done.stdout, type=shape)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            problem = f"A page from `gh` was cut off or is not what GitHub sends ({error})"
            raise GitHubError(f"{problem}; scan again to go on from there.") from error

    def _explain(self, status: int, complaint: str) -> GitHubError:
        if "rate limit" in complaint.lower() or "HTTP 429" in complaint:
            return GitHubError("GitHub's rate limit was reached; scan again later to go on from there.")
        if status == 4 or "HTTP 401" in complaint:
            return GitHubError("`gh` is not signed in; run `gh auth login`, then scan again.")
        if "HTTP 404" in complaint:
            return _Gone(f"{self._repository.label} was not found on GitHub; check the name and `gh auth status`.")
        cure = "run this inside a clone, or give --github OWNER/REPO" if "placeholder" in complaint else "scan again"
        return GitHubError(f"`gh` failed ({redact(complaint)[:200].rstrip('.') or f'status {status}'}); {cure}.")
