"""What a release has promised. The lists beside this file only ever grow.

To add what is new to them, run: PYTEST_PROMISE=1 .venv/bin/pytest tests/promises
"""

import dataclasses
import inspect
import os
from importlib import import_module
from pathlib import Path

from saidonce.core import demo
from support.cli import run, run_json
from support.reference import commands

HERE = Path(__file__).parent
API = {
    "model": None,
    "errors": None,
    "config": "Config ModelSettings Places load_config",
    "ingest": "scan forget ScanRequest ScanReport",
    "review": "Review Draft Entry Amendment Reversal",
    "memory.plan": "Plan FileEdit Blocked",
    "stats": "gather Stats",
    "recall": "Recall Hit",
    "recall.sdk_tool": "MemoryTool",
}
KEYED_BY_DATA = ("by.signal", "by.kind", "by.scope", "by.project", "by.distiller", "by.action", "spending_by_model")


def assert_kept(name, facts):
    file, facts = HERE / name, set(facts)
    promised = set(file.read_text().splitlines())
    assert sorted(promised - facts) == [], "a promise is broken"
    if os.environ.get("PYTEST_PROMISE"):
        file.write_text("".join(f"{fact}\n" for fact in sorted(facts)))


def parameters(name, function):
    """Each parameter by its name and place, and the call with only the required ones."""
    found = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"{name}({', '.join(each.name for each in found if each.default is each.empty)})"
    for place, each in enumerate(found):
        yield f"{name} takes {each.name}" + (f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else "")


def members(name, value):
    yield name
    if inspect.isfunction(value) or "__init__" in vars(value):
        yield from parameters(name, value)
    if dataclasses.is_dataclass(value):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
    for attribute, member in vars(value).items() if inspect.isclass(value) else ():
        if not attribute.startswith("_"):
            yield f"{name}.{attribute}"
            if inspect.isfunction(member) or isinstance(member, classmethod):
                yield from parameters(f"{name}.{attribute}", getattr(value, attribute))


def python_api():
    for path, names in API.items():
        module = import_module(f"saidonce.core.{path}")
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        for name in names.split() if names else own:
            yield from members(f"{path}.{name}", getattr(module, name))


def command_line():
    for name, command in commands().items():
        required = [each.name for each in command.params if each.required]
        yield f"{name} needs {len(required)}"
        for each in command.params:
            yield from (f"{name} {flag}" for flag in each.opts + each.secondary_opts if flag.startswith("-"))


def keys_in(path, value):
    if isinstance(value, dict) and not path.endswith(KEYED_BY_DATA):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys_in(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(f"{path}[]", item)


def test_the_python_api_only_grows():
    assert_kept("python_api.txt", python_api())


def test_commands_and_flags_only_grow():
    assert_kept("commands.txt", command_line())


def test_json_keys_only_grow(home, monkeypatch):
    places = demo.prepare(home / "demo").places
    monkeypatch.setenv("HOME", str(places.home))
    monkeypatch.setenv("SAIDONCE_HOME", str(places.state))
    documents = {"scan": run_json("scan"), "list": run_json("list")}
    proposal = next(each["id"] for each in documents["list"] if each["action"] == "add" and each["ready"])
    documents["show"] = run_json("show", proposal)
    run("accept", proposal)
    documents["add"] = run_json("add", "Sign each tag.", "--scope", "user")
    documents["check"] = run_json("check", documents["add"]["id"], "--run", "git", "--yes")
    run("apply", "--yes")
    mended = [each for each in documents["list"] if each["action"] == "add" and each["id"] != proposal]
    first = max(mended, key=lambda each: each["occurrences"])
    records = [each["record"] for each in first["evidence"]]
    documents["split"] = run_json("split", first["id"], records[0])
    documents["join"] = run_json("join", *(each["id"] for each in documents["split"]))
    documents["drop"] = run_json("drop", documents["join"][0]["id"], records[0])
    documents["propose"] = run_json("propose", records[0])
    monkeypatch.chdir(first["project"])
    heading = next(each for each in run_json("tree")["parts"][::-1] if each["line"])
    documents["move-section"] = run_json("move-section", f"{heading['file']}:{heading['line']}")
    for arguments in (
        ["turns", places.claude / "projects"],
        ["rules"],
        ["search", "tests"],
        ["replay"],
        ["tree"],
        ["why", proposal],
        ["recall", "sign a tag"],
        ["stats"],
        ["audit"],
        ["doctor"],
        ["export", "--to", home / "rules.json"],
        ["import", home / "rules.json"],
    ):
        documents[arguments[0]] = run_json(*arguments)
    assert_kept("json_keys.txt", (key for name, document in documents.items() for key in keys_in(name, document)))
