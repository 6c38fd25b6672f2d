"""From a chore that is asked for in several sessions to a SKILL.md that agents accept."""

import skills_ref

from support.cli import run, run_json
from support.models import routine, stand_in
from support.scanning import tell_often

CHORE = "Tag the release, build the wheels, draft the notes"


def test_a_routine_is_written_under_its_name_with_its_steps_apart_from_its_description(config, project, tmp_path):
    tell_often(config, project, routine(CHORE), 3)
    run("scan", "--distiller", "command", "--command", stand_in(tmp_path))
    (proposal,) = run_json("list")
    assert (proposal["kind"], proposal["name"]) == ("skill", "tag-the-release")
    assert f"tag-the-release: {CHORE}  (" in run("list")
    run("accept", proposal["id"])
    run("apply", "--yes")
    run("export", "--to", tmp_path / "staged")
    for folder in (project / ".claude/skills/tag-the-release", tmp_path / "staged/skill-candidates/tag-the-release"):
        assert skills_ref.validate(folder) == [] and skills_ref.read_properties(folder).description == CHORE
        assert "1. Tag the release\n2. build the wheels\n3. draft the notes\n" in (folder / "SKILL.md").read_text()
