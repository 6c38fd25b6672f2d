import re

import pytest

from support.reference import DOCS, TABLES, commands, fresh

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", TABLES)
def test_generated_tables_are_fresh(name):
    page, text = fresh(name)
    assert page.read_text("utf-8") == text, "run `make docs`"


def test_every_flag_stands_under_its_command():
    sections = dict(each.split("\n", 1) for each in (DOCS / "commands.md").read_text("utf-8").split("\n### ")[1:])
    for name, command in commands().items():
        flags = {max(each.opts, key=len) for each in command.params if each.opts[0][0] == "-" and not each.hidden}
        assert flags <= set(re.findall(r"--[\w-]+", sections[name])), name


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), flags=re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)]+)", prose)
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
