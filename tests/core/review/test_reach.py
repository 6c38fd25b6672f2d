"""An accepted rule reaches each agent, project and package that needed it, and touches nothing else."""

from dataclasses import replace

import pytest

from saidonce.core.config import load_config
from saidonce.core.memory.inventory import read_memory
from saidonce.core.model import Critique, Proposal, Turn, Wordings
from saidonce.core.proposals.queue import save
from saidonce.core.review import Review
from support.cli import run, run_json
from support.governing import undo, write
from support.memory import tree

RULE = "Format with ruff, not black."
OLD = "Format with black rather than ruff."


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def told(project, agent="claude-code", folder="", text="use ruff"):
    turn = Turn(id=f"{project}{agent}{folder}", text=text, project=str(project), agent=agent, folder=folder)
    return Critique.of(turn, "use ruff")


def proposed(review, *evidence, about="", text=RULE, name="p", **fields):
    """The proposal as it is stored. With `about`, it replaces the line that holds those words."""
    if about:
        line = next(each for each in review.memory([evidence[0].project]) if about in each.text)
        fields = {"action": "replace", "relation": "conflicts", "subjects": (line,)} | fields
    wordings = Wordings(text, text, text)
    save(review.store, Proposal(id=name, wordings=wordings, evidence=evidence, project=evidence[0].project, **fields))
    return review.store.proposals.get(name)


def holders(review, proposal, root):
    review.accept(proposal)
    write(review)
    return sorted(name for name, content in tree(root).items() if content and RULE.encode() in content)


@pytest.mark.parametrize(
    ("present", "agents", "expected"),
    [
        ({"CLAUDE.md": "- a\n"}, ["codex"], ["AGENTS.md"]),
        ({}, ["claude-code", "codex", "cursor", "copilot"], ["AGENTS.md"]),
        ({"CLAUDE.md": "- a\n"}, ["claude-code", "codex"], ["AGENTS.md", "CLAUDE.md"]),
        ({"CLAUDE.md": "- a\n"}, ["claude-code", "copilot"], ["CLAUDE.md"]),
        ({"CLAUDE.md": "@AGENTS.md\n\n- a\n", "AGENTS.md": "- b\n"}, ["claude-code", "cursor"], ["AGENTS.md"]),
        ({}, ["gemini", "codex"], ["AGENTS.md", "GEMINI.md"]),
        ({"CLAUDE.md": "- a\n"}, ["claude-code", "opencode", "pi", "vscode"], ["CLAUDE.md"]),
        ({}, ["cursor"], [".cursor/rules/project.mdc"]),
        ({}, ["a judge"], ["CLAUDE.md"]),
    ],
)
def test_a_rule_goes_to_the_fewest_files_that_its_agents_load(review, project, present, agents, expected):
    put(project, present)
    assert holders(review, proposed(review, *(told(project, each) for each in agents)), project) == expected


@pytest.mark.parametrize("in_use", [True, False])
def test_a_new_file_leads_opencode_to_the_one_that_it_hides(review, home, project, in_use):
    put(home, {"code/shop/CLAUDE.md": "- a\n"} | ({".config/opencode/opencode.json": "{}"} if in_use else {}))
    holders(review, proposed(review, told(project, "codex")), project)
    assert (project / "AGENTS.md").read_text().startswith("Read `CLAUDE.md` first") == in_use
    review.commit(review.retiring(review.line(review.rules()[0].id)))
    write(review)
    assert not (project / "AGENTS.md").exists()


def test_a_personal_rule_goes_to_the_files_of_the_agents_that_were_told(review, home, project):
    assert holders(review, proposed(review, told(project, "codex"), scope="user"), home) == [".codex/AGENTS.md"]


def test_an_agent_with_no_personal_file_gets_the_rule_in_each_project(review, home, project):
    put(home, {"blog/.git/HEAD": ""})
    proposal = proposed(review, told(project, "cursor"), told(home / "blog", "cursor"), scope="user")
    assert holders(review, proposal, home) == [f"{each}/.cursor/rules/project.mdc" for each in ("blog", "code/shop")]
    assert review.draft(proposed(review, told("", "cursor"), name="q")).agents == ("claude-code",)


def test_an_agents_setting_wins_even_if_it_is_the_default(config, store, project):
    put(config.places.state, {"config.toml": 'agents = ["claude-code"]\n'})
    review = Review(load_config(config.places), store)
    assert holders(review, proposed(review, told(project, "codex")), project) == ["CLAUDE.md"]


def test_a_line_that_an_agent_never_loaded_is_given_to_it(review, project):
    put(project, {"CLAUDE.md": f"- {RULE}\n"})
    proposal = proposed(review, told(project, "codex"), about=RULE, relation="ignored")
    assert holders(review, proposal, project) == ["AGENTS.md", "CLAUDE.md"]


@pytest.mark.parametrize("text", ["no, in this repo, use ruff", "use ruff for our project", "в этом проекте use ruff"])
def test_this_repo_is_a_rule_of_each_project_in_which_it_was_said(review, home, project, text):
    put(home, {"blog/.git/HEAD": ""})
    before = tree(home)
    proposal = proposed(review, told(project, text=text), told(home / "blog"), told("/absent"), scope="user")
    assert proposal.scope == "project"
    assert holders(review, proposal, home) == ["blog/CLAUDE.md", "code/shop/CLAUDE.md"]
    undo(review)
    undo(review)
    assert (tree(home), review.rules()) == (before, [])


def test_deleted_sibling_worktrees_suggest_their_repository(review, project):
    proposal = proposed(review, told(f"{project}-a"), told(f"{project}-b"), scope="user")
    assert (proposal.scope, proposal.project) == ("project", str(project))


def test_another_project_gets_the_sentence_that_it_needed_and_no_more(review, home, project):
    paragraph = f"It is a shop. {RULE} Ask first."
    put(project, {"CLAUDE.md": f"{paragraph}\n"})
    put(home, {"blog/CLAUDE.md": "- a\n"})
    (line,) = review.memory([str(project)])
    fields = {"action": "replace", "relation": "ignored", "subjects": (line,), "text": f"IMPORTANT: {paragraph}"}
    holders(review, proposed(review, told(home / "blog"), **fields), home)
    assert (project / "CLAUDE.md").read_text() == f"{paragraph}\n"
    assert (home / "blog/CLAUDE.md").read_text() == f"- a\n- {RULE}\n"


def test_a_reviewer_who_narrows_a_personal_rule_gets_one_project(review, home, project):
    put(home, {"blog/.git/HEAD": ""})
    proposal = proposed(review, told(project), told(home / "blog"), scope="user")
    review.accept(proposal, replace(review.draft(proposal), scope="project"))
    assert [rule.project for rule in review.rules()] == [str(project)]


def test_clones_get_one_project_rule_which_both_are_served(review, home, project, monkeypatch):
    for root in (project, home / "again"):
        put(root, {".git/config": '[remote "origin"]\n\turl = https://example.org/shop\n'})
    proposal = proposed(review, told(project), told(home / "again"), scope="user")
    assert holders(review, proposal, home) == ["code/shop/CLAUDE.md"]
    monkeypatch.chdir(home / "again")
    assert RULE in run("recall", "ruff")


@pytest.mark.parametrize(
    ("folder", "expected"), [("web/src", "web/CLAUDE.md"), ("", "CLAUDE.md"), ("api", "api/CLAUDE.md")]
)
def test_a_packages_line_is_replaced_only_from_within_it(review, project, folder, expected):
    put(project, {"web/CLAUDE.md": "- a\n", "api/CLAUDE.md": f"- {OLD}\n"})
    assert holders(review, proposed(review, told(project, folder=folder), about=OLD), project) == [expected]
    assert (OLD in (project / "api/CLAUDE.md").read_text()) == (folder != "api")


@pytest.mark.parametrize(
    ("before", "retired"),
    [
        ("It is a shop, e.g. for `a. b`. {} Ask first.\n", "It is a shop, e.g. for `a. b`. Ask first.\n"),
        ("- {} Ask\r\n  first.\r\n  - Always.\r\n", "- Ask\r\n  first.\r\n  - Always.\r\n"),
        ("> It is a shop.\n> {}\n", "> It is a shop.\n"),
        ("<rules>\n- It is a shop! {}\n</rules>\n", "<rules>\n- It is a shop!\n</rules>\n"),
    ],
)
@pytest.mark.parametrize("old", [OLD, OLD.replace("black ", "black\n  ")])
def test_a_replacement_touches_its_own_sentence_only(review, project, before, retired, old):
    file = project / "CLAUDE.md"
    file.write_bytes(before.format(old).encode())
    review.accept(proposed(review, told(project), about=OLD))
    write(review)
    assert file.read_bytes() == before.format(RULE).encode()
    (line,) = (each for each in review.memory() if each.rule)
    assert line.text == RULE
    assert all(RULE not in each.text for each in review.memory() if each != line)
    review.commit(review.retiring(line))
    write(review)
    assert file.read_bytes() == retired.encode()


def test_two_sentences_of_one_paragraph_are_replaced_in_one_write(review, project):
    put(project, {"CLAUDE.md": f"{OLD} It is a shop. Test with nose.\n"})
    first = proposed(review, told(project), about=OLD)
    second = proposed(review, replace(told(project), quote="no nose"), about=OLD, text="Test with pytest", name="q")
    review.accept(first)
    review.accept(second)
    write(review)
    assert (project / "CLAUDE.md").read_text() == f"{RULE} It is a shop. Test with pytest.\n"


def test_a_wording_that_holds_the_other_sentences_does_not_repeat_them(review, project):
    put(project, {"CLAUDE.md": f"It is a shop. {OLD} Ask first.\n"})
    review.accept(proposed(review, told(project), about=OLD, text=f"It is a shop. {RULE} Ask first."))
    write(review)
    assert (project / "CLAUDE.md").read_text() == f"It is a shop. {RULE} Ask first.\n"


@pytest.mark.parametrize("shape", ["| A | B |\n|---|---|\n| Style | {} |\n", "## {}\n", "<rule>{}</rule>\n"])
def test_a_cell_or_a_heading_is_reworded_in_place(config, review, project, shape):
    put(project, {"CLAUDE.md": shape.format(OLD)})
    (line,) = read_memory(config, [str(project)], [], labels=True)
    review.accept(proposed(review, told(project), action="replace", relation="conflicts", subjects=(line,)))
    write(review)
    assert (project / "CLAUDE.md").read_text() == shape.format(RULE)
    assert [each.text for each in review.memory() if each.rule] == [RULE]


def test_commands_work_on_a_worktrees_own_file(review, home, project, monkeypatch):
    put(project, {"CLAUDE.md": "- Be brief.\n"})
    assert holders(review, proposed(review, told(project)), project) == ["CLAUDE.md"]
    put(home / "fix", {".git": f"gitdir: {project}/.git/worktrees/fix", "CLAUDE.md": f"- {RULE}\n- Be kind.\n- a\n"})
    monkeypatch.chdir(home / "fix")
    assert run_json("why", "CLAUDE.md:1")["id"] == review.rules()[0].id
    run("retire", "CLAUDE.md:2")
    run("retire", "CLAUDE.md:1")
    write(review)
    assert [(root / "CLAUDE.md").read_text() for root in (project, home / "fix")] == ["- Be brief.\n", "- a\n"]
    assert {rule.project for rule in review.rules()} == {str(project)}
    assert "main checkout" in run("add", "Be exact.")


@pytest.mark.parametrize(
    "text", ["Use tabs\n{}\nTests are in\nVitest\n", "- shop  \n  {}\n  **Deploys** need a ticket\n"]
)
def test_a_replacement_keeps_the_lines_around_it_that_have_no_full_stop(review, project, text):
    put(project, {"CLAUDE.md": text.format(OLD.rstrip("."))})
    holders(review, proposed(review, told(project), about="black"), project)
    assert (project / "CLAUDE.md").read_text() == text.format(RULE)


def test_a_folder_without_git_and_its_subfolders_are_one_project(review, home):
    put(home, {"site/src/a.py": "", "blog/a.py": ""})
    nested = proposed(review, told(home / "site/src"), told(home / "site"), scope="user")
    assert (nested.scope, nested.project) == ("project", str(home / "site"))
    for other in (home, home / "blog"):
        assert proposed(review, told(home / "site"), told(other), scope="user").scope == "user"
