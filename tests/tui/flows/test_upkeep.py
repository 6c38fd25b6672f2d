import json

from support.app import AGENTS_MD, RUN_TESTS, SMALL, running


async def test_export_stages_a_folder_and_a_shared_file_comes_back_by_import(world, home):
    async with running(world, SMALL) as user:
        await user.press("enter", "E", "enter", "enter")
        assert "Staged 1 rule" in user.words and (home / "distilled/INDEX.md").exists()
        await user.burst("E", *"colleague", "enter", "enter")
        shared = (home / "rules.json").read_text()
        assert [rule["text"] for rule in json.loads(shared)["rules"]] == [RUN_TESTS] and "refund" not in shared
        (home / "theirs.json").write_text(shared.replace(RUN_TESTS, "Prices are integer cents."))
        await user.palette("import")
        await user.burst(*"gone.json", "enter")
        assert "such file or directory" in user.words
        await user.palette("import")
        await user.burst(*"~/theirs.json", "enter")
        assert "Queued 1 proposal" in user.words
    assert "Prices are integer cents." in [entry.proposal.wordings.b for entry in world.review.queue()]


async def test_an_audit_shows_its_findings_and_queues_the_remedies(world):
    world.file.write_text(AGENTS_MD + "- Tag from main only.\n")
    async with running(world, SMALL) as user:
        await user.press("A")
        assert "1 finding" in user.words
        await user.press("enter")
        assert "1/5" in user.words
    assert world.verdicts() == []
