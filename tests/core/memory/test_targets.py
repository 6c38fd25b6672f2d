import json
import os
from pathlib import Path

import pytest
import skills_ref
import yaml

from saidonce.core.agents.claude_code.memory import auto_memory_folder, auto_memory_folders
from saidonce.core.errors import InputError
from saidonce.core.memory.inventory import read_memory
from saidonce.core.memory.loading import loaded_at_start
from saidonce.core.memory.plan import plan_rules
from saidonce.core.memory.targets import candidate_files, sections_of
from support.memory import apply, make_rule, prose, retired, reworded, tree

ALL = ("claude-code", "codex", "gemini", "cursor", "copilot")
RULE = "Keep functions short."
AWKWARD = 'Note: read package.json --- then "@../x.md" # {a: b} <!-- é'


def files_of(rule, root):
    return [os.path.relpath(target.file, root) for target in rule.targets]


def split(file):
    _, front, body = Path(file).read_text().split("---\n", 2)
    return yaml.safe_load(front), body


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("present", "agents", "expected"),
    [
        ({}, ["claude-code"], ["CLAUDE.md"]),
        ({"AGENTS.md": "- a"}, ["claude-code"], ["AGENTS.md"]),
        ({"AGENTS.md": "- a", "CLAUDE.md": "- b"}, ["claude-code"], ["CLAUDE.md"]),
        ({".claude/CLAUDE.md": "- a"}, ["claude-code"], [".claude/CLAUDE.md"]),
        ({"api/AGENTS.md": "- a"}, ["claude-code"], [".claude/rules/project.md"]),
        ({"../AGENTS.md": "- a"}, ["claude-code"], [".claude/rules/project.md"]),
        ({"AGENTS.md": "- a", "CLAUDE.md": "@AGENTS.md\n"}, ["claude-code"], ["AGENTS.md"]),
        ({"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "- a"}, ["codex"], ["CLAUDE.md"]),
        ({"AGENTS.md": "# A\n\nSee [CLAUDE.md](CLAUDE.md).\n", "CLAUDE.md": "- a"}, ["codex"], ["CLAUDE.md"]),
        ({"CLAUDE.md": "@README.md\n", "README.md": "a"}, ["claude-code"], ["CLAUDE.md"]),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "@CLAUDE.md"}, ["claude-code"], ["CLAUDE.md"]),
        ({"AGENTS.md": "- a", "CLAUDE.md": "@AGENTS.md\n\n- b\n"}, ["claude-code", "codex"], ["AGENTS.md"]),
        ({".gemini/settings.json": '// Ours\n{"context": {"fileName": ["AGENTS.md"]}}'}, ["gemini"], ["AGENTS.md"]),
        ({}, ALL, ["AGENTS.md", "GEMINI.md", ".cursor/rules/project.mdc", ".github/copilot-instructions.md"]),
    ],
)
def test_a_project_rule_goes_where_each_agent_will_read_it_once(config, project, present, agents, expected):
    put(project, present)
    assert files_of(make_rule(config, RULE, project, agents=agents), project) == expected


def test_a_rule_for_the_home_folder_does_not_become_a_rule_for_every_project(config, home):
    put(home, {".claude/CLAUDE.md": "- a"})
    assert files_of(make_rule(config, RULE, home), home) == ["CLAUDE.md"]


def test_a_user_rule_goes_to_each_agents_own_folder(config, home):
    rule = make_rule(config, RULE, scope="user", agents=ALL)
    assert files_of(rule, home) == [
        ".claude/CLAUDE.md",
        ".codex/AGENTS.md",
        ".gemini/GEMINI.md",
        ".copilot/copilot-instructions.md",
    ]
    with pytest.raises(InputError, match="only from a project"):
        make_rule(config, RULE, scope="user", agents=["cursor"])


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_two_names_of_one_file_are_one_target_and_stay_linked(config, store, project, link):
    put(project, {"AGENTS.md": "- a\n"})
    link(project / "AGENTS.md", project / "CLAUDE.md")
    (rule,) = apply(config, store, make_rule(config, RULE, project, agents=("claude-code", "codex")))
    assert len(rule.targets) == 1
    assert (project / "CLAUDE.md").samefile(project / "AGENTS.md")
    assert (project / "AGENTS.md").read_text() == f"- a\n- {RULE}\n"


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md"])
def test_a_new_file_imports_an_agents_file_that_appeared_after_the_accept(config, store, project, name):
    rule = make_rule(config, RULE, project, file=name)
    put(project, {"AGENTS.md": "- a\n"})
    (rule,) = apply(config, store, rule)
    assert (project / name).read_text().startswith("@AGENTS.md\n\n")
    apply(config, store, retired(rule))
    assert not (project / name).exists()


def test_a_new_file_imports_an_agents_file_that_the_same_write_makes(config, store, project):
    apply(config, store, make_rule(config, RULE, project), make_rule(config, "Be brief.", project, agents=["codex"]))
    assert (project / "CLAUDE.md").read_text().startswith("@AGENTS.md\n")


def test_a_rule_is_diverted_from_a_new_file_that_would_turn_off_a_nested_agents_file(config, store, project):
    rule = make_rule(config, RULE, project)
    put(project, {"api/AGENTS.md": "- a\n"})
    (rule,) = apply(config, store, rule)
    assert (rule.status, files_of(rule, project)) == ("applied", [".claude/rules/project.md"])
    assert not (project / "CLAUDE.md").exists()


@pytest.mark.parametrize(
    ("glob", "joined"), [("src/**", "src/**"), ("**/*.{ts,tsx}", "**/*.ts,**/*.tsx"), ('../"a: ---', '../"a: ---')]
)
def test_a_path_scope_is_put_in_each_agents_own_terms(config, store, project, glob, joined):
    (rule,) = apply(config, store, make_rule(config, RULE, project, scope=f"path:{glob}", agents=ALL))
    claude, codex, gemini, cursor, copilot = (Path(target.file) for target in rule.targets)
    assert claude.parent == project / ".claude" / "rules"
    assert split(claude) == ({"paths": [glob]}, f"\n- {RULE}\n")
    assert (split(cursor)[0]["globs"], split(cursor)[0]["alwaysApply"]) == (joined, False)
    assert split(copilot)[0] == {"applyTo": joined}
    assert f"In {glob}: {RULE}" in prose(codex.read_text())
    assert gemini.read_text() == codex.read_text()


def test_a_file_for_the_same_paths_is_reused(config, project):
    put(project, {".cursor/rules/python.mdc": "---\nglobs: **/*.py\nalwaysApply: false\n---\n- a\n"})
    rule = make_rule(config, RULE, project, scope="path:**/*.py", agents=["cursor"])
    assert files_of(rule, project) == [".cursor/rules/python.mdc"]


def test_an_auto_memory_entry_comes_with_its_index_line(config, store, project):
    (rule,) = apply(config, store, make_rule(config, AWKWARD, project, kind="memory", why="It: broke.", how="Look."))
    entry = Path(rule.targets[0].file)
    front, body = split(entry)
    assert entry.parent == auto_memory_folder(config, str(project))
    assert front == {"name": entry.stem, "description": AWKWARD, "metadata": {"type": "feedback"}}
    assert prose(body) == [AWKWARD, "Why: It: broke.", "How to apply: Look."]
    (line,) = entry.with_name("MEMORY.md").read_text().splitlines()
    assert line.startswith("- [")
    assert f"]({entry.name}) — " in line
    assert auto_memory_folders(config, [str(project)]) == {entry.parent: str(project)}


def test_the_auto_memory_folder_follows_the_setting_and_shortens_a_long_path(config, home):
    assert auto_memory_folder(config, "/srv/my_app").parent.name == "-srv-my-app"
    long, longer = (auto_memory_folder(config, "/" + "a" * size).parent.name for size in (210, 211))
    assert long[:201] == longer[:201] == "-" + "a" * 199 + "-"
    assert long != longer
    put(home, {".claude/settings.json": json.dumps({"autoMemoryDirectory": "~/notes"})})
    assert auto_memory_folder(config, "/srv/my_app") == home / "notes"


@pytest.mark.parametrize("text", [AWKWARD, "no", "长" * 2000, "Cut a release.\n1. Tag it.\n2. # Push @it."])
def test_a_skill_is_valid(config, store, project, text):
    (rule,) = apply(config, store, make_rule(config, text, project, kind="skill"))
    assert skills_ref.validate(Path(rule.targets[0].file).parent) == []
    assert [line.text for line in read_memory(config, [str(project)], [rule])] == [text]


def test_a_note_is_pointed_to_from_the_instruction_file(config, store, project):
    apply(config, store, make_rule(config, RULE, project, kind="note"))
    assert RULE in prose((project / ".agents/notes/keep-functions-short.md").read_text())
    assert "`.agents/notes/keep-functions-short.md`" in (project / "CLAUDE.md").read_text()


def test_a_slug_cannot_choose_a_path(config, project):
    rule = make_rule(config, RULE, project, kind="skill", slug="../../etc/x")
    assert files_of(rule, project) == [".claude/skills/etc-x/SKILL.md"]


def test_a_name_that_is_taken_gets_a_number(config, store, project):
    put(project, {".claude/skills/keep-functions-short/SKILL.md": "Mine.\n"})
    rules = apply(config, store, *(make_rule(config, RULE + end, project, kind="skill") for end in ("", "!")))
    assert [Path(rule.targets[0].file).parent.name[-2:] for rule in rules] == ["-2", "-3"]
    assert skills_ref.validate(Path(rules[0].targets[0].file).parent) == []
    assert (project / ".claude/skills/keep-functions-short/SKILL.md").read_text() == "Mine.\n"


@pytest.mark.parametrize("scope", ["user", "project", "path:src/**"])
@pytest.mark.parametrize("kind", ["claude-md", "memory", "skill", "note"])
def test_a_rule_is_reworded_and_retired_in_all_its_files_together(config, store, home, project, kind, scope):
    before = tree(home)
    (rule,) = apply(config, store, make_rule(config, AWKWARD, project, kind=kind, scope=scope, agents=ALL))
    lines = read_memory(config, [str(project)], [rule])
    assert [(line.rule, line.text) for line in lines] == [(rule.id, AWKWARD)] * len(rule.targets)
    (rule,) = apply(config, store, reworded(rule, RULE))
    contents = [content.decode() for content in tree(home).values() if content]
    assert rule.status == "applied"
    assert all(RULE in content and "package.json" not in content for content in contents)
    apply(config, store, retired(rule))
    assert tree(home) == before


@pytest.mark.parametrize("kind", ["memory", "skill", "note"])
def test_a_file_of_one_rule_keeps_what_the_user_added(config, store, project, kind):
    (rule,) = apply(config, store, make_rule(config, RULE, project, kind=kind))
    file = Path(rule.targets[0].file)
    file.write_text(file.read_text() + "\nMine.\n")
    edited = file.read_text()
    (rule,) = apply(config, store, reworded(rule, "Split long functions."))
    assert file.read_text() == edited.replace(RULE, "Split long functions.")
    apply(config, store, retired(rule))
    assert "Mine." in prose(file.read_text())
    assert "Split long functions." not in prose(file.read_text())


@pytest.mark.parametrize(
    ("present", "wish", "note"),
    [
        ({"CLAUDE.md": "- a\n" * 200}, {}, "201 lines is over the advised 200"),
        ({"AGENTS.md": "- a\n", "CLAUDE.local.md": "- b\n"}, {}, "does not read this AGENTS.md"),
        ({"AGENTS.override.md": "- a\n"}, {"agents": ["codex"]}, "AGENTS.override.md"),
        (
            {"AGENTS.md": "a" * 20_000, "b/AGENTS.md": "a" * 20_000},
            {"file": "b/AGENTS.md", "agents": ["codex"]},
            "Codex stops",
        ),
        ({"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": "- a\n"}, {"agents": ["codex"]}, "only mentions"),
        ({"CLAUDE.md": "See AGENTS.md.\n", "AGENTS.md": "- a\n"}, {}, "does not read this AGENTS.md"),
        ({"docs/style.md": "- a\n"}, {"file": "docs/style.md"}, "No agent loads"),
        ({".rulesync/rules/overview.md": "- a\n", "CLAUDE.md": "- a\n"}, {}, ".rulesync/rules/overview.md"),
        ({"CLAUDE.md": "\n\n<!-- Source: ai/base.md -->\n\n- a\n"}, {}, "Its source is ai/base.md"),
        ({"CLAUDE.md": "# Shop\n\n> This file is auto-generated from `ai/a.yml`.\n"}, {}, "Its source is ai/a.yml"),
        ({"CLAUDE.md": "<!-- DO NOT EDIT -->\n"}, {}, "may write over"),
        ({".claude/settings.json": '{"autoMemoryEnabled": false}'}, {"kind": "memory"}, "turned off"),
        ({"a.mdc": "---\nalwaysApply: false\n---\n"}, {"file": "a.mdc"}, "only on request"),
        ({".claude/rules/a.md": "---\npaths: src/*\n---\n"}, {"file": ".claude/rules/a.md"}, "match src/*"),
        ({}, {"agents": ["cursor"], "scope": "user"}, "one project only"),
        ({"CLAUDE.md": "<!-- Generated by a tool -->\n"}, {}, "may write over"),
        ({}, {"file": "CLAUDE.local.md"}, ".gitignore"),
    ],
)
def test_the_diff_says_when_a_rule_may_not_load(config, project, present, wish, note):
    put(project, present)
    plan = plan_rules(config, [make_rule(config, RULE, project, **wish)])
    assert [note in said for edit in plan.edits for said in edit.notes] == [True]
    assert plan.rules[0].status == "applied"


@pytest.mark.parametrize(
    ("present", "wish"),
    [
        ({"AGENTS.md": "a" * 20_000, "../../.codex/AGENTS.md": "a" * 20_000}, {"agents": ["codex"]}),
        ({"../../.codex/AGENTS.md": "a" * 40_000}, {"agents": ["codex"], "scope": "user"}),
        ({"AGENTS.override.md": "\n"}, {"agents": ["codex"]}),
        ({}, {"agents": ["copilot"], "scope": "user"}),
        ({"CLAUDE.md": "- Do not edit the generated files.\n- Types are generated from the schema.\n"}, {}),
        ({"CLAUDE.md": "@docs/style.md\n\n- a\n", "docs/style.md": "- b\n"}, {"file": "docs/style.md"}),
    ],
)
def test_a_file_that_loads_gets_no_warning(config, project, present, wish):
    put(project, present)
    assert [edit.notes for edit in plan_rules(config, [make_rule(config, RULE, project, **wish)]).edits] == [()]


@pytest.mark.parametrize("mention", ["@AGENTS.md:", "@AGENTS.md.", "(@AGENTS.md)", "`@AGENTS.md`"])
def test_a_mention_that_is_no_import_does_not_count_as_one(config, project, mention):
    put(project, {"CLAUDE.md": f"- a\n- More is in {mention}\n", "AGENTS.md": "- b\n"})
    rule = make_rule(config, RULE, project, agents=("claude-code", "codex"))
    assert files_of(rule, project) == ["CLAUDE.md", "AGENTS.md"]


def test_codex_gets_the_rule_in_the_file_that_it_falls_back_to(config, project):
    put(
        project,
        {"TEAM.md": "- a\n", "../../.codex/config.toml": 'project_doc_fallback_filenames = ["X.md", "TEAM.md"]'},
    )
    assert files_of(make_rule(config, RULE, project, agents=["codex"]), project) == ["TEAM.md"]
    (edit,) = plan_rules(config, [make_rule(config, RULE, project, file="AGENTS.md")]).edits
    assert edit.after.startswith(b"Read `TEAM.md` first")
    assert "in place of TEAM.md" in edit.notes[0]


def test_a_broken_link_makes_no_file_of_an_odd_name(config, project):
    (project / "CLAUDE.md").symlink_to("AGENTS.md\n")
    plan = plan_rules(config, [make_rule(config, RULE, project)])
    assert plan.edits == ()
    assert "mend the link" in plan.blocked[0].reason


def test_what_an_agent_loads_at_the_start(config, home, project):
    put(home, {".claude/CLAUDE.md": "- a", "code/CLAUDE.md": "- b", "code/AGENTS.md": "- c"})
    rules = {".claude/rules/all.md": "- d", ".claude/rules/py.md": "---\npaths: '*.py'\n---\n- e"}
    put(project, {"CLAUDE.md": "@more.md\n\n- f", "more.md": "- g", "AGENTS.md": "- h", "api/CLAUDE.md": "- i"} | rules)

    def loaded(agent):
        return [os.path.relpath(file, project) for file in loaded_at_start(config, agent, project)]

    assert loaded("claude-code") == [
        "../../.claude/CLAUDE.md",
        "../CLAUDE.md",
        "CLAUDE.md",
        "more.md",
        ".claude/rules/all.md",
    ]
    assert loaded("codex") == ["AGENTS.md"]


def test_a_full_index_is_a_warning(config, project):
    put(auto_memory_folder(config, str(project)), {"MEMORY.md": "- a\n" * 200})
    _, index = plan_rules(config, [make_rule(config, RULE, project, kind="memory")]).edits
    assert "will not load" in index.notes[0]


def test_the_dialog_is_offered_existing_files_first_and_their_open_sections(config, project):
    put(project, {"AGENTS.md": "# A\n## B\n<!-- BEGIN X -->\n## C\n<!-- END X -->\n"})
    files = [Path(target.file) for target in candidate_files(config, str(project))]
    assert files[0] == project / "AGENTS.md"
    assert {project / "CLAUDE.local.md", config.places.claude / "CLAUDE.md"} <= set(files)
    assert sections_of(files[0]) == ["A", "B"]
