import pytest

from saidonce.core.audit.run import check

PNPM, NPM = "- Use pnpm, not npm.\n", "- Use npm, not pnpm.\n"
ASK = "- Ask before deleting files.\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ASK + "- **Always** ask before deleting files\n", ["duplicate"]),
        (ASK * 3, ["duplicate"] * 2),
        (f"# Shop\n\n## Rules\n\n{ASK}\n## Reminders\n\n{ASK}", ["duplicate"]),
        (f"{ASK}\n## Backend\n\n{ASK}", ["duplicate"]),
        ("- Safety\n  - Ask first.\n  - Ask first.\n", ["duplicate"]),
        (PNPM + NPM, ["contradiction"]),
        ("## Git\n\n- Always squash commits.\n\n## Notes\n\n- Never squash commits.\n", ["contradiction"]),
        ("Never:\n\n- Squash commits.\n\n## Notes\n\n- Squash commits.\n", ["contradiction"]),
        ("- Add type hints to public functions.\n- Public functions must have type hints.\n", []),
        ("- Indent with tabs.\n- Indent with 2 spaces.\n", []),
        ("- Never bypass the query client.\n- Use the query client.\n", []),
        (f"## Frontend\n\n{PNPM}\n## Backend\n\n{NPM}", []),
        (f"{PNPM}\n## Legacy app\n\n{NPM}", []),
        (f"## Frontend\n\n{ASK}\n## Backend\n\n{ASK}", []),
        (f"**Fast mode**\n{ASK}\n**Safe mode**\n{ASK}", []),
        (f"Fast mode:\n{ASK}Safe mode:\n{ASK}", []),
        (f"The importer is strict.\n\n{ASK}\nThe exporter is not.\n\n{ASK}", []),
        (f"- Importer\n  {ASK}- Exporter\n  {ASK}", []),
        (f"<web>\n\n{PNPM}\n</web>\n\n<api>\n\n{NPM}\n</api>\n", []),
        (f"## A tool\n\n### Use\n\n{ASK}\n## Its rival\n\n### Use\n\n{ASK}", []),
        ("1. Run the tests.\n2. Rebase.\n3. Run the tests.\n", []),
    ],
)
def test_with_no_model_only_the_same_words_in_one_context_are_reported(config, project, text, expected):
    (project / "CLAUDE.md").write_text(text)
    assert [finding.problem for finding in check(config, str(project)).findings] == expected
