import pytest


@pytest.mark.parametrize(
    ("words", "status"),
    [("Restart the job:", "question"), ("Stop the scheduler. Delete the stale lock file. Restart the job:", "manual")],
)
def test_a_fix_that_lacks_a_value_is_a_question_unless_a_person_has_work_to_do_first(team, words, status):
    team.guide(f"# Jobs are stuck\n\n## Mitigation\n\n{words}\n\n```bash\njobctl restart <job>\n```")
    record = team.run("stuck", guide="guide.md")
    assert (record.status, record.pending.code) == (status, "jobctl restart <job>")
