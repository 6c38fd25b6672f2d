"""The command line, run inside the test's process. `programs.run_saidonce` is the slower, real thing."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from saidonce.tui.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


def attempt(*args, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    typed = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin), encoding="utf-8")
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", typed):
        code = main([str(arg) for arg in args])
    return Result(code, out.getvalue(), err.getvalue())


def run(*args, stdin=""):
    result = attempt(*args, stdin=stdin)
    assert result.code == 0, result.err
    return result.out


def run_json(*args, stdin=""):
    return json.loads(run(*args, "--json", stdin=stdin))
