import pytest

GUIDE = """
# Stowell backups are stale

```kusto
Backups | where Vault == "<vault>" | project State, Note
```

If State is `failed`, start a backup by hand. If it is `running`, leave it to finish.
"""


@pytest.mark.parametrize(
    ("lesson", "vault", "advice"),
    [
        ("When the note is `quota exceeded`, prune the old snapshots.", "v-1", "prune the old snapshots"),
        ("When the note is `quota exceeded`, prune the old snapshots.", "v-2", "start a backup by hand"),
        ("For vault v-2 only, page the archive team.", "v-2", "page the archive team"),
        ("For vault v-2 only, page the archive team.", "v-1", "start a backup by hand"),
    ],
)
def test_a_lesson_about_one_case_of_a_branch_leaves_the_other_cases_to_the_guide(team, lesson, vault, advice):
    team.guide(GUIDE)
    team.table("Backups", "Vault,State,Note", "v-1,failed,quota exceeded", "v-2,failed,agent lost")
    (team.folder / "history").mkdir()
    (team.folder / "history/INC-1.md").write_text(
        f"# Stowell backups stale\n\nThe State in Backups was `failed`.\n\n## Resolution\n\n{lesson}\n"
    )
    team.settings('history = ["history"]\n')
    assert advice in team.run(f"Stowell backups are stale for vault {vault}").advice
