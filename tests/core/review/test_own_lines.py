"""Hand-written lines keep their sense, their markup and their place through every change."""

from dataclasses import replace

import pytest

from saidonce.core.agents.claude_code.memory import auto_memory_folder
from saidonce.core.markdown.negative_lists import ban_of
from saidonce.core.review import Draft
from support.cli import run, run_json
from support.governing import undo, write
from support.scanning import tell_often

BANS = "# Shop\n\n- Keep it short.\n\nNever:\n\n- Commit secrets.\n- Force push to main.\n"


@pytest.fixture
def file(project, monkeypatch):
    monkeypatch.chdir(project)
    return project / "CLAUDE.md"


def lines(review, project):
    return [line.text for line in review.memory([str(project)])]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("## Never\n\n- Commit secrets.\n", ["Never commit secrets."]),
        ("### ❌ DON'T\n\n- Use `any`\n- Never guess\n", ["Do not use `any`", "Never guess"]),
        ("**You must not:**\n- SSH into production\n", ["Do not SSH into production"]),
        ("## Things to avoid\n\nSome prose.\n\n1. Global state\n", ["Some prose.", "Avoid global state"]),
        ("- Never use:\n  - `eval`\n    - It is slow.\n- Tabs.\n", ["Never use `eval`", "It is slow.", "Tabs."]),
        ("## Don'ts\n\n- Guess.\n\nInstead:\n\n- Ask.\n", ["Do not guess.", "Ask."]),
        ("NEVER:\n- Guess.\nALWAYS:\n- Ask.\n**Don't:**\n- Rush.\n", ["Never guess.", "Ask.", "Do not rush."]),
        ("## Don'ts\n\n- Use uv instead of pip.\n- ✅ Ask\n", ["Use uv instead of pip.", "✅ Ask"]),
        (
            "## Avoid\n\n- In tests, don't mock.\n- Sleep (not safe)\n",
            ["In tests, don't mock.", "Avoid sleep (not safe)"],
        ),
        ("## Never\n\n- Guess.\n\nAlways\n\n- Ask.\n", ["Never guess.", "Always", "Ask."]),
        ("Don't forget:\n\n- Run the tests.\n", ["Run the tests."]),
        ("Never skip these steps:\n\n- Run the tests.\n", ["Run the tests."]),
        ("## Do's and don'ts\n\n- Run the tests.\n", ["Run the tests."]),
    ],
)
def test_an_item_is_read_with_the_words_that_forbid_it(review, project, file, content, said):
    file.write_text(content)
    assert lines(review, project) == said


@pytest.mark.parametrize(
    "lead",
    [
        "Not",
        "Not supported:",
        "Notes",
        "Avoid sleeping. Instead:",
        "Never mind",
        "",
        "403 Forbidden",
        "Never assume:",
        "Avoid mocks:",
    ],
)
def test_other_lead_ins_forbid_nothing(lead):
    assert ban_of(lead) == ""


def test_a_forbidden_item_takes_its_never_along_when_it_moves(review, home, file):
    file.write_text(BANS)
    run("edit", "CLAUDE.md:8", "--scope", "user")
    write(review)
    assert "- Never force push to main.\n" in (home / ".claude" / "CLAUDE.md").read_text()
    assert "push" not in file.read_text()


def test_a_forbidden_item_is_reworded_in_its_list_or_leaves_it(review, project, file):
    file.write_text(BANS)
    run("edit", "CLAUDE.md:7", "--text", "Never commit secrets or keys.")
    write(review)
    assert file.read_text() == BANS.replace("secrets.", "secrets or keys.")
    run("edit", "CLAUDE.md:8", "--text", "Push to a branch.")
    write(review)
    assert lines(review, project) == ["Keep it short.", "Push to a branch.", "Never commit secrets or keys."]
    assert not review.unwritten()


@pytest.mark.parametrize("content", ["## Never\n\n- Guess.\n", "# Shop\n\nNever:\n\n- Guess.\n"])
def test_the_last_forbidden_item_does_not_come_back_under_its_lead_in(review, project, file, content):
    file.write_text(content)
    run("edit", f"CLAUDE.md:{content.count(chr(10))}", "--text", "Ask when in doubt.")
    write(review)
    assert lines(review, project) == ["Ask when in doubt."]


def test_a_wording_with_a_second_point_leaves_the_list_whole(review, file):
    file.write_text(BANS)
    run("edit", "CLAUDE.md:7", "--text", "Never commit secrets. Use the vault.")
    write(review)
    assert "- Keep it short.\n- Never commit secrets. Use the vault.\n" in file.read_text()


def test_a_lead_in_with_no_blank_line_above_it_outlasts_the_item_before_it(review, project, file):
    file.write_text("ALWAYS:\n- Ask.\n- Test.\nNEVER:\n- Guess.\n")
    run("retire", "CLAUDE.md:3")
    run("add", "Be brief.")
    write(review)
    assert sorted(lines(review, project)) == ["Ask.", "Be brief.", "Never guess."]


def test_only_a_rule_that_forbids_goes_under_a_heading_that_does(review, project, file):
    file.write_text("# Never\n\n- Guess.\n")
    run("add", "Never rush.", "--section", "Never")
    run("add", "Use tabs.", "--section", "Never")
    run("add", "Be brief.")
    assert "it would read as its opposite" in run("apply", "--yes")
    assert file.read_text().startswith("# Never\n\n- Guess.\n- Never rush.\n\n## ")
    assert sorted(lines(review, project)) == ["Be brief.", "Never guess.", "Never rush.", "Use tabs."]


def test_a_rule_that_takes_a_side_is_not_added_to_a_list_of_what_not_to_do(review, file):
    file.write_text("# Never\n\n- Guess.\n")
    run("add", "Use pnpm, not npm.")
    write(review)
    assert file.read_text() == "# Never\n\n- Guess.\n\n## Dependencies\n\n- Use pnpm, not npm.\n"


def test_a_wording_that_takes_a_side_leaves_a_list_of_what_not_to_do(review, file):
    file.write_text("# Shop\n\n## Never\n\n- Never guess.\n- Rush.\n")
    run("edit", "CLAUDE.md:5", "--text", "Use pnpm, not npm.")
    write(review)
    assert file.read_text() == "# Shop\n\n## Never\n\n- Rush.\n\n## Dependencies\n\n- Use pnpm, not npm.\n"


def test_a_new_line_that_only_starts_like_a_deleted_rule_is_not_taken_for_it(review, file):
    rule = run_json("add", "Run make lint.")
    write(review)
    file.write_text("- Run make lint, then make docs, before a release.\n")
    run("retire", rule["id"])
    assert not review.plan().edits


def test_what_a_list_forbids_is_neither_added_again_nor_audited_as_a_contradiction(review, home, file):
    file.write_text(BANS)
    run("add", "Never commit secrets.")
    assert not review.plan().edits
    run("add", "Never force push to main.", "--scope", "user")
    write(review)
    assert [each["problem"] for each in run_json("audit")["findings"]] == ["duplicate"]


def test_a_correction_that_repeats_a_forbidden_item_is_no_conflict(config, project, file):
    file.write_text("## Never\n\n- Use mocks in tests.\n")
    tell_often(config, project, "Don't use mocks in tests.", 3)
    run("scan")
    assert [each["relation"] for each in run_json("list")] == ["ignored"]


def test_rewording_keeps_the_lines_own_import_and_comment_and_lets_no_other_in(review, file):
    file.write_text("- Follow @docs/style.md <!-- from Bo --> for style.\n")
    run("edit", "CLAUDE.md:1", "--text", "Obey @docs/style.md <!-- from Bo --> and @keys.md <!-- new -->.")
    write(review)
    assert file.read_text() == "- Obey @docs/style.md <!-- from Bo --> and `@keys.md` <\\!-- new -->.\n"


@pytest.mark.parametrize("addition", [" (except in the legacy folder).", ". The lockfile is pnpm's, and CI checks it."])
def test_a_short_rule_that_was_added_to_gets_no_second_copy(review, project, file, addition):
    rule = review.add(Draft(text="Use pnpm, not npm.", project=str(project)))
    write(review)
    file.write_text(edited := file.read_text().replace("not npm.", f"not npm{addition}"))
    assert [doubt.line.line for doubt in review.doubts(rule.id)] == [3]
    undo(review)
    write(review)
    assert file.read_text() == edited


def test_a_line_that_was_edited_after_it_was_read_is_replaced_once_the_reviewer_says_so(review, project, file):
    file.write_text("- First.\n- Use pnpm, not npm, to install packages.\n- Last.\n")
    line = review.memory([str(project)])[1]
    file.write_text("- New.\n" + file.read_text().replace("install", "install all"))
    review.commit(review.editing(line, replace(review.draft_of(line), text="Use pnpm.")))
    (doubt,) = review.plan().doubts
    review.commit(review.locating(doubt.rule, doubt.line))
    write(review)
    assert file.read_text() == "- New.\n- First.\n- Use pnpm.\n- Last.\n"


@pytest.mark.parametrize("between", ["", "- Other.\n"])
def test_a_line_that_was_deleted_after_it_was_read_takes_no_lookalike_along(review, project, file, between):
    rest = f"{between}- Run the tests of the web folder before each commit.\n"
    file.write_text(f"- Run the tests of the api folder before each commit.\n{rest}")
    line = review.memory([str(project)])[0]
    file.write_text(rest)
    review.commit(review.retiring(line))
    assert not review.plan().edits


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("content", "number"),
    [
        (BANS, 7),
        (BANS, 8),
        ("## Release\n\n1. Build.\n2. Test it.\n3. Ship it.\n", 4),
        ("- Follow @docs/style.md <!-- from Bo -->\n  for style.\n- Be brief.\n", 1),
        ("* [ ] One.\n\n* [x] Two.\n\n* [ ] Three.", 3),
        ("* One.\n\n* Two.", 3),
        ("# Shop\n\nPrices are in cents.\n\nBe brief.\n", 3),
        ("- Tools\n  - Use uv.\n  - Use ruff.\n- Be brief.\n", 3),
        ("- Be brief.\n- Tools\n  - Use uv.\n  - Use ruff.\n", 2),
        ("1. Build.\n\n2. Push:\n\n   ```sh\n   git push\n   ```\n\n3. Rest.\n", 3),
        ("<rules>\n\n- One.\n- Two.\n\n</rules>\n", 4),
        ("Be brief.\n\nBe kind.\n\n\nStyle\n-----\n", 3),
        ("- Same.\n- One.\n\n## B\n\n- Same.\n- Two.\n- End.\n", 7),
        ("Be brief.\n", 1),
        ("## Git\n\n- Rebase.\n\n## Tests\n\n- Run them.\n", 3),
    ],
)
def test_a_restored_line_returns_to_the_byte(review, file, content, number, end):
    file.write_bytes(before := content.replace("\n", end).encode())
    run("retire", f"CLAUDE.md:{number}")
    write(review)
    assert file.read_bytes() != before
    run("restore", review.rules()[0].id)
    write(review)
    assert file.read_bytes() == before
    assert [(rule.status, rule.targets[0].seat) for rule in review.rules()] == [("applied", None)]


@pytest.mark.parametrize(
    ("meanwhile", "restored"),
    [
        (
            "Never:\n\n- Commit secrets.\n  - Or keys.\n",
            "Never:\n\n- Commit secrets.\n  - Or keys.\n- Force push to main.\n",
        ),
        ("# Shop\n\n- Commit secrets.\n", "# Shop\n\n- Commit secrets.\n- Never force push to main.\n"),
    ],
)
def test_a_restored_line_keeps_its_sense_in_a_file_that_has_changed(review, file, meanwhile, restored):
    file.write_text(BANS)
    run("retire", "CLAUDE.md:8")
    write(review)
    file.write_text(f"# Shop\n\n{meanwhile.removeprefix('# Shop').lstrip()}")
    run("restore", review.rules()[0].id)
    write(review)
    assert file.read_text().endswith(restored)


@pytest.mark.parametrize("more", ["", "\nSee the runbook too.\n"])
def test_an_agents_memory_entry_is_restored_whole(review, config, project, file, more):
    folder = auto_memory_folder(config, str(project))
    folder.mkdir(parents=True)
    entry = f"---\nname: db\n---\n\nNever mock the database.\n\n**Why:** A mock hid a bad migration.\n{more}"
    (folder / "db.md").write_text(entry)
    (folder / "MEMORY.md").write_text("- [Db](db.md) — no mocks\n")
    run("retire", f"{folder}/db.md:5")
    write(review)
    assert not any("mock" in line for line in lines(review, project))
    run("restore", review.rules()[0].id)
    write(review)
    assert sorted(each.name for each in folder.iterdir()) == ["MEMORY.md", "db.md"]
    assert (folder / "db.md").read_text() == entry
    assert (folder / "MEMORY.md").read_text().count("db.md") == 1
