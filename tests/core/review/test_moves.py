from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saidonce.core.errors import StaleError
from saidonce.core.files import replace_file
from saidonce.core.review import Review
from saidonce.core.review.moves import Destination, Mover
from support.cli import attempt, run, run_json
from support.memory import long_file
from support.programs import killed_at

DATABASE = """\
## Database

- Migrate with care:
  - Back up first.

| Table | Owner |
|---|---|
| orders | billing |

### Seeds

```sh
# not a heading
make seed
```
"""
TOP, REST = "# Shop\n\n- Be brief.\n\n", "## Style\n\nNever:\n\n- Use tabs.\n- Shout.\n"
TEXT = f"{TOP}{DATABASE}\n{REST}"
POINTER = "\n## Read on demand\n\n- Read `{}` when this comes up: Database (Seeds)\n"


@pytest.fixture(autouse=True)
def file(project, monkeypatch):
    monkeypatch.chdir(project)
    (project / "CLAUDE.md").write_text(TEXT)
    return project / "CLAUDE.md"


def files(project):
    return {str(each.relative_to(project)): each.read_bytes() for each in project.rglob("*") if each.is_file()}


@pytest.mark.parametrize(
    ("flags", "name", "header", "pointed_to"),
    [
        ([], ".agents/notes/database.md", "", True),
        (["--file", "DB.md"], "DB.md", "", True),
        (
            ["--kind", "skill"],
            ".claude/skills/database/SKILL.md",
            '---\nname: "database"\ndescription: "Use when this comes up: Database (Seeds)"\n---\n\n',
            False,
        ),
        (["--scope", "path:db/**"], ".claude/rules/db-*.md", '---\npaths:\n  - "db/**"\n---\n\n', False),
    ],
)
def test_a_section_moves_whole_and_undo_gives_back_the_bytes(project, file, flags, name, header, pointed_to):
    before = files(project)
    assert "goes from 26 lines to" in run("move-section", "CLAUDE.md:5", *flags)
    run("scan")
    assert files(project) == before
    run("apply", "--yes")
    (moved,) = project.glob(name)
    assert moved.read_text() == header + DATABASE
    assert file.read_text() == TOP + REST + POINTER.format(name) * pointed_to
    after = files(project)
    assert "Nothing to write" in run("apply", "--yes")
    run("undo", "--yes")
    assert files(project) == before
    run("redo", "--yes")
    assert files(project) == after


def test_an_agent_without_path_rules_gets_a_note_and_a_pointer_that_names_the_paths(project, file):
    agents = file.rename(project / "AGENTS.md")
    run("move-section", "AGENTS.md:5", "--scope", "path:db/**")
    run("apply", "--yes")
    assert "when you work on `db/**`: Database (Seeds)\n" in agents.read_text()


def test_items_keep_their_sub_items_their_heading_and_their_ban(project, file):
    run("move-section", "CLAUDE.md:7", "CLAUDE.md:25", "CLAUDE.md:26", "--items", "--file", "MORE.md")
    run("apply", "--yes")
    assert (project / "MORE.md").read_text() == (
        "## Database\n\n- Migrate with care:\n  - Back up first.\n\n## Style\n\nNever:\n\n- Use tabs.\n- Shout.\n"
    )


def test_our_rules_go_along_and_can_still_be_changed(project, file):
    rule = run_json("add", "Name each index.", "--section", "Database")
    run("apply", "--yes")
    run("move-section", "CLAUDE.md:5")
    run("apply", "--yes")
    note = project / ".agents/notes/database.md"
    assert [(each["status"], each["files"]) for each in run_json("rules")] == [("applied", [str(note)])]
    run("retire", rule["id"])
    run("apply", "--yes")
    assert note.read_text() == DATABASE


def test_retiring_a_section_retires_the_rules_in_it(file):
    run("add", "Name each index.", "--section", "Database")
    run("apply", "--yes")
    run("move-section", "CLAUDE.md:5", "--retire")
    run("apply", "--yes")
    assert file.read_text() == TOP + REST
    assert [each["status"] for each in run_json("rules", "--all") if "index" in each["text"]] == ["retired"]


def test_line_ends_and_an_existing_note_are_kept(project, file):
    file.write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    (notes := project / ".agents/notes").mkdir(parents=True)
    (notes / "database.md").write_text("mine")
    run("move-section", "CLAUDE.md:5")
    run("apply", "--yes")
    assert (notes / "database.md").read_text() == "mine"
    assert (notes / "database-2.md").read_bytes() == DATABASE.replace("\n", "\r\n").encode()
    assert file.read_bytes().startswith((TOP + REST).replace("\n", "\r\n").encode("utf-8-sig"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["CLAUDE.md:7"], "The heading above it is on line 5"),
        (["CLAUDE.md:17"], "is not a heading"),
        (["CLAUDE.md:99"], "has no line 99"),
        (["OTHER.md:1"], "There is no file"),
        (["CLAUDE.md"], "names no line"),
        (["CLAUDE.md:5", "--scope", "project"], "already"),
        (["CLAUDE.md:5", "--scope", "team"], "is not a scope"),
        (["CLAUDE.md:5", "--file", "gone/DB.md"], "does not exist"),
        (["CLAUDE.md:5", "--kind", "note", "--retire"], "Give one place"),
    ],
)
def test_a_wrong_request_names_its_cause_and_approves_nothing(store, arguments, cause):
    result = attempt("move-section", *arguments)
    assert (result.code, cause in result.err, store.decisions.all()) == (1, True, []), result.err


def test_a_section_that_changed_since_the_preview_stays(review, project, file):
    mover = Mover(review)
    moves = mover.draft({file: [5]}, Destination())
    run("move-section", "CLAUDE.md:5")
    file.write_text(TEXT.replace("\n## Style", "\nOne more line.\n\n## Style"))
    before = files(project)
    with pytest.raises(StaleError, match=r"“Database” in .* has changed since the preview"):
        mover.approve(moves)
    assert "has changed at “Database”" in attempt("apply", "--yes").err
    assert files(project) == before
    run("move-section", "CLAUDE.md:5")
    assert attempt("apply", "--yes").err == ""
    assert ("One more line" in file.read_text(), review.unwritten()) == (False, 0)


def test_another_tools_block_is_left_where_it_is(file):
    block = "<!-- BEGIN tool -->\n- Generated.\n<!-- END tool -->\n"
    file.write_text(f"{TOP}{DATABASE}\n{block}\n## Style\n\n{block}\n- Mine.\n")
    assert "another tool's block" in attempt("move-section", "CLAUDE.md:25").err
    run("move-section", "CLAUDE.md:5", "--retire")
    run("apply", "--yes")
    assert file.read_text().count(block) == 2


def test_a_killed_move_leaves_all_of_it_or_none(config, project, file):
    run("move-section", "CLAUDE.md:5")
    before, step = files(project), 0
    while killed_at(step, lambda: (review := Review.open(config)).apply(review.plan())):
        step += 1
        if not Review.open(config).plan().edits:
            break
        assert files(project) == before
    assert step > 3
    assert (project / ".agents/notes/database.md").read_text() == DATABASE
    assert "Migrate" not in file.read_text()


def test_slim_brings_a_long_file_within_its_budget_and_loses_no_line(project, file):
    assert "within its budget" in attempt("slim", "CLAUDE.md").err
    file.write_text(text := long_file())
    assert "tokens fewer" in run("slim", "CLAUDE.md", "--yes")
    run("apply", "--yes")
    assert len(file.read_text().splitlines()) < 200
    now = Counter(line for content in files(project).values() for line in content.decode().splitlines())
    assert not Counter(filter(None, text.splitlines())) - now


BLOCKS = [
    "# A\n",
    "## B\n",
    "## B\n",
    "### C\n",
    "- one\n",
    "- two\n  - deep\n",
    "Text:\n",
    "```\n# x\n```\n",
    "\n",
    "\n",
]


@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=14), st.sets(st.integers(1, 20), min_size=1, max_size=4))
def test_no_line_is_lost_or_doubled_whatever_is_moved(review, file, blocks, chosen):
    file.write_text(text := "".join(blocks))
    lines = [number for number, line in enumerate(text.splitlines(), 1) if number in chosen and line]
    mover = Mover(review)
    plan = mover.preview(mover.draft({file: lines}, Destination(file="OUT.md")))
    after = {str(file): text} | {edit.path: edit.after.decode() for edit in plan.edits}
    old, new = (Counter(map(str.strip, each.splitlines())) for each in (text, "\n".join(after.values())))
    assert not plan.blocked
    assert {line for line in old - new if line} == set()
    assert all(line.startswith(("#", "- Read `OUT.md`")) for line in new - old if line)


def test_the_tree_gives_sizes_and_what_an_agent_starts_with(file):
    tree = run_json("tree")
    sizes = [(each["title"], each["line"], each["lines"]) for each in tree["parts"][1:]]
    assert sizes == [("Shop", 1, 26), ("Database", 5, 15), ("Seeds", 14, 6), ("Style", 21, 6)]
    assert (tree["start"][0]["agent"], tree["start"][0]["files"]) == ("claude-code", [str(file)])
    assert "Claude Code starts with 26 lines" in run("tree")


def test_a_section_inside_tags_moves_and_the_tags_stay(project, file):
    file.write_text(f"{TOP}<guidelines>\n\n## Short\n\n- One.\n\n</guidelines>\n\n<docs>\n\n{DATABASE}\n</docs>\n")
    run("move-section", "CLAUDE.md:7", "CLAUDE.md:15", "--kind", "skill")
    run("apply", "--yes")
    assert file.read_text() == f"{TOP}<guidelines>\n\n</guidelines>\n\n<docs>\n\n</docs>\n"
    assert (project / ".claude/skills/database/SKILL.md").read_text().endswith(f"---\n\n{DATABASE}")


def test_the_lines_of_a_moved_section_are_still_known_one_by_one(project):
    run("move-section", "CLAUDE.md:21")
    run("apply", "--yes")
    run("retire", ".agents/notes/style.md:5")
    run("apply", "--yes")
    assert (project / ".agents/notes/style.md").read_text() == REST.replace("- Use tabs.\n", "")


@pytest.mark.parametrize("by_real_path", [False, True])
@pytest.mark.parametrize("is_users", [False, True])
def test_a_note_from_a_linked_file_goes_where_the_link_is(review, home, project, file, is_users, by_real_path):
    run("add", "Be exact.", "--file", "OTHER.md")
    (home / "dotfiles/.git").mkdir(parents=True)
    (home / ".claude").mkdir(exist_ok=True)
    real, link = file.rename(home / "dotfiles/rules.md"), home / ".claude/CLAUDE.md" if is_users else file
    link.symlink_to(real)
    (move,) = Mover(review).draft({real if by_real_path else link: [5]}, Destination())
    assert move.to == str((home if is_users else project) / ".agents/notes/database.md")
    assert move.pointer.startswith("Read `~/.agents" if is_users else "Read `.agents")


@pytest.mark.parametrize("verb", [["edit", "CLAUDE.md:25"], ["move-section", "--items", "CLAUDE.md:25"]])
def test_a_line_that_is_approved_for_another_file_outlives_its_retired_section(project, file, verb):
    run("move-section", "CLAUDE.md:21", "--retire")
    run(*verb, "--file", "MORE.md")
    run("apply", "--yes")
    assert "tabs" in (project / "MORE.md").read_text()
    assert "Shout" not in file.read_text()


def test_a_move_whose_lines_changed_is_given_up_once(review, file):
    run("move-section", "CLAUDE.md:5")
    file.write_text(TEXT.replace("billing", "sales"))
    assert "has changed" in attempt("apply", "--yes").err
    assert (attempt("apply", "--yes").err, review.unwritten()) == ("", 0)


def test_moving_lines_out_of_a_personal_file_warns(project, file):
    file.rename(project / "CLAUDE.local.md")
    assert "do not commit" in attempt("move-section", "CLAUDE.local.md:5").err


def test_a_disk_that_fills_up_leaves_the_lines_in_their_file(project, file, monkeypatch):
    def full(path, content, *rest):
        if b"Migrate" in content:
            raise OSError(28, "No space left on device")
        replace_file(path, content, *rest)

    run("move-section", "CLAUDE.md:5")
    monkeypatch.setattr("saidonce.core.memory.write.replace_file", full)
    assert "No space left" in attempt("apply", "--yes").err
    assert (file.read_text(), (project / ".agents").exists()) == (TEXT, False)
