import ast
from importlib.resources import files
from pathlib import Path


def test_no_front_end_reaches_the_store():
    """import-linter sees imports, not attributes. Add a method to `Review`, or a core function that takes one."""
    sources = list(Path(str(files("saidonce.tui"))).rglob("*.py"))
    reaching = [
        f"{path.name}:{node.lineno}"
        for path in sources
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "store"
    ]
    assert sources and reaching == []
