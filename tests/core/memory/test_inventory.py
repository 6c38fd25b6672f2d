from dataclasses import replace

import pytest

from saidonce.core.agents.claude_code.memory import auto_memory_folder
from saidonce.core.memory.inventory import read_memory
from saidonce.core.model import Placement, Rule
from support.memory import apply, make_rule

RULE = "Run the unit tests before calling a change done."
ENTRY = "---\nname: port\ntype: project\n---\n\nThe API listens on 8443.\n\n**Why:** A proxy.\n"


def test_hand_written_lines_are_read_with_their_place(config, project):
    (project / "CLAUDE.md").write_text(
        "@more.md\n\n## Style\n\nRemember:\n\n- Wrap\n  lines.\n  - Nested.\n\n```\n- code\n```\n\nA paragraph.\n"
    )
    (project / "more.md").write_text("- Imported.\n")
    (project / ".claude" / "rules").mkdir(parents=True)
    (project / ".claude" / "rules" / "api.md").write_text('---\npaths:\n  - "api/**"\n---\n- Scoped.\n')
    assert [(line.text, line.line, line.section, line.scope) for line in read_memory(config, [str(project)], [])] == [
        ("Wrap lines.", 7, "Style", "project"),
        ("Nested.", 9, "Style", "project"),
        ("A paragraph.", 15, "Style", "project"),
        ("Scoped.", 5, "", "path:api/**"),
        ("Imported.", 1, "", "project"),
    ]


def test_a_linked_file_is_read_once_and_equal_lines_have_their_own_ids(config, project):
    (project / "AGENTS.md").write_text("- Same.\n- Same.\n")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    one, two = read_memory(config, [str(project)], [])
    assert one.id != two.id


def test_our_line_is_known_after_it_was_moved_and_reformatted(config, store, project):
    (rule,) = apply(config, store, make_rule(config, RULE, project))
    edited = RULE.replace("unit tests", "**unit\n  tests**")
    (project / "CLAUDE.md").write_text(f"## Other\n\n* Mine.\n* {edited}\n")
    mine, ours = read_memory(config, [str(project)], [rule])
    assert (mine.rule, ours.rule, ours.text, ours.line) == ("", rule.id, RULE, 4)


def test_an_approved_rule_that_is_not_written_has_no_file(config, project):
    rule = make_rule(config, RULE, project)
    assert [(line.rule, line.file) for line in read_memory(config, [str(project)], [rule])] == [(rule.id, "")]


SAID = "Use pnpm, not npm."


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"<rules>\n- {SAID}\n</rules>\n", SAID),
        (f"<all>\n  <rules>\n      - {SAID}\n  </rules>\n</all>\n", SAID),
        (f"<important>\n{SAID}\n</important>\n", SAID),
        (f"<rules>\n<rule id='1'>{SAID}</rule>\n</rules>\n", SAID),
        (f"<rule>{SAID}</rule>\n", SAID),
        ("<never>\n- Commit secrets.\n</never>\n", "Never commit secrets."),
        (f"> {SAID}\n", SAID),
        (f"-\xa0{SAID}\n", SAID),
        (f"> [!IMPORTANT]\n> {SAID}\n", SAID),
        (f"## {SAID}\n", SAID),
        (f"| Topic | Rule |\n|---|---|\n| Packages | {SAID} |\n", SAID),
        ("| Do | Don't |\n|---|---|\n| Ask | Guess at names |\n", "Do not guess at names"),
        (f"- ---\n- Note:\n\n  {SAID}\n", SAID),
    ],
)
def test_a_rule_is_known_wherever_an_agent_reads_it(config, project, content, said):
    (project / "CLAUDE.md").write_text(content)
    assert [line.text for line in read_memory(config, [str(project)], [], labels=True)][-1:] == [said]


@pytest.mark.parametrize(
    "content",
    [f"<!--\n- {SAID}\n-->\n", f"<bad_example>\n- {SAID}\n</bad_example>\n", f"| Wrong |\n|---|\n| {SAID} |\n"],
)
def test_comments_and_bad_examples_say_nothing(config, project, content):
    (project / "CLAUDE.md").write_text(content)
    assert read_memory(config, [str(project)], [], labels=True) == []


def test_a_line_applies_where_its_file_loads(config, home, project):
    for folder in (project.parent, project / "api"):
        folder.mkdir(exist_ok=True)
        (folder / "CLAUDE.md").write_text(f"- In {folder.name}.\n")
    lines = read_memory(config, [str(project)], [])

    def known(*place):
        return sorted(line.text for line in lines if line.applies_to(*place))

    assert known(str(project)) == known(str(project), "api/src") == ["In api.", "In code."]
    assert known(str(project), "web") == ["In code."]
    assert known(str(home / "elsewhere")) == []


def test_an_excluded_project_is_not_read(config, project):
    (project / "CLAUDE.md").write_text("- Private.\n")
    assert read_memory(replace(config, exclude=("shop",)), [str(project)], []) == []


def test_an_agents_entry_is_one_line_and_retiring_it_takes_its_index_line_along(config, store, project):
    folder = auto_memory_folder(config, str(project))
    folder.mkdir(parents=True)
    (folder / "port.md").write_text(ENTRY)
    (folder / "MEMORY.md").write_text("# Index\n\n- [Port](port.md) — the port\n- [Other](other.md) — else\n")
    (line,) = read_memory(config, [str(project)], [])
    assert (line.text, line.form) == ("The API listens on 8443.", "auto-memory")
    placement = Placement(file=line.file, text=line.text, form=line.form)
    apply(config, store, Rule(id=line.id, text=line.text, status="retired", placements=(placement,)))
    assert [file.read_text() for file in folder.iterdir()] == ["# Index\n\n- [Other](other.md) — else\n"]


def test_a_dotfiles_repository_does_not_own_the_projects_below_it(config, home):
    (home / ".git").mkdir()
    (home / "notes").mkdir()
    (home / "notes/CLAUDE.md").write_text("- Be brief.\n")
    (line,) = read_memory(config, [str(home), str(home / "notes")], [])
    assert (line.project, line.folder) == (str(home / "notes"), "")
