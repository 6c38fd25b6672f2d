import pytest

from saidonce.core.audit.run import check


@pytest.fixture
def dead(config, project):
    """The findings for a CLAUDE.md of this text, in a small project."""
    files = {
        "src/shop/cart.py": "",
        "docs/read me.md": "",
        "tools/deploy.sh": "",
        ".gitignore": "*.env\ncache/\nnotes/*\n",
        "src/shop/.gitignore": "local.json\n!kept.env\n",
        ".gitmodules": '[submodule "x"]\n\tpath = src/engine\n',
    }

    def findings(text):
        for name, content in (files | {"CLAUDE.md": f"# Shop\n\n{text}\n"}).items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(content)
        return check(config, str(project)).findings

    return findings


@pytest.mark.parametrize(
    "text",
    [
        "Deploy with `scripts/ship.sh`.",
        "Handlers live in src/handlers.",
        "Run `python tools/seed.py --all` first.",
        "Never edit `src/shop/schema.py`.",
        "Read [the guide](docs/guide.md#top).",
        "Read [the terms][t].\n\n[t]: TERMS.md",
        "@docs/gone.md",
        "Also follow @style.md, please.",
        "| Area | File |\n|---|---|\n| Tax | `src/shop/tax.py` |",
        "> Prices come from `src/prices.py`.",
        "Settings are in `src/local.json`.",
        "Settings are in `src/shop/kept.env`.",
    ],
)
def test_a_path_link_or_import_that_leads_nowhere_is_found(dead, text):
    assert [finding.problem for finding in dead(text)] == ["vanished-path"]


@pytest.mark.parametrize(
    "text",
    [
        "See `src/shop/cart.py:12` and `shop/cart.py`, or `src/shop/cart` and `src/shop/cart.total`.",
        "Use async/await and/or React/Next.js, as https://example.com/a/b.md says.",
        "Keep docs/comments short.",
        "Name tests `src/test_<module>.py` or `src/**/*.py`.",
        "Run one test: `pytest src/shop/test_basket.py`",
        "Create `docs/plan.md` first.",
        "Do not add a `src/utils.py`.",
        "For example:\n\n- `src/shop/basket.py`",
        "Keys are in `src/local.env`, `src/shop/local.json`, `src/cache` and `dist/app.js`.",
        "Read [the plan](notes/plan.md) and `src/engine/core.c`.",
        "Read [this](docs/read%20me.md), [that](https://example.org/x.md), [issues](../../issues) and [up](#shop).",
        "Ask @robin about `@docs/kit` and @types/node, or mail a@b.md.",
        "Write `@docs/gone.md.bak x` to import.\n\n```\n@docs/gone.md\nsrc/gone.py\n```\n\n<!-- src/gone.py -->",
        "@~/.claude/mine.md",
    ],
)
def test_what_is_there_ignored_or_only_an_example_is_not(dead, text):
    assert dead(text) == ()


def test_each_row_of_a_table_is_a_finding_with_its_own_line(dead):
    found = dead("| Area | File |\n|---|---|\n| Tax | `src/tax.py` |\n| Mail | `src/mail.py` |")
    assert [(finding.line, finding.remedy) for finding in found] == [(5, None), (6, None)]


def test_a_link_to_a_moved_file_gets_its_new_path(dead):
    (finding,) = dead("- Read [the script](docs/deploy.sh).")
    assert finding.remedy.wordings.a == "Read [the script](tools/deploy.sh)."


@pytest.mark.parametrize(
    "text", ["- Read `docs/map.md`.", "| Area | File |\n|---|---|\n| Map | `docs/map.md` |", "## See `docs/map.md`"]
)
def test_nothing_in_another_tools_block_is_reported(dead, text):
    assert len(dead(text)) == 1
    assert dead(f"<!-- mapper:start -->\n\n{text}\n\n<!-- mapper:end -->") == ()


def test_a_folder_that_is_spelled_two_ways_is_named_once(dead):
    (finding,) = dead("- Views are in `src/views/`, so keep `src/views` small.")
    assert finding.message.endswith(" names src/views, which the project does not have.")
