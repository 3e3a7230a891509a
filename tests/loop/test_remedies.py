import pytest

CHECK = """
# Image pulls fail

## Symptoms

The system log says `toomanyrequests`.

## Diagnosis

```kusto
Logs | where Message has "toomanyrequests" | project Message
```

## Mitigation

"""
TWO_STEPS = """
1. Point the app at the mirror.

   ```bash
   pullctl use mirror
   ```

2. Deploy it again.

   ```bash
   pullctl deploy
   ```
"""


def test_a_lone_fix_is_proposed_whole_when_the_check_finds_the_symptom(team):
    team.guide(CHECK + TWO_STEPS)
    team.table("Logs", "Message", "pull failed: toomanyrequests")
    record = team.run("image pulls fail")
    assert (record.status, record.steps[-1].code) == ("approval", "pullctl use mirror")
    assert "pullctl deploy" in record.advice


@pytest.mark.parametrize("message", ["pulled", "pull failed: unauthorized"])
def test_a_lone_fix_is_a_question_without_the_symptom(team, message):
    team.guide(CHECK + TWO_STEPS)
    team.table("Logs", "Message", message)
    assert team.run("image pulls fail").status == "question"


def test_autopilot_does_not_pass_over_the_manual_part_of_a_fix(team):
    team.guide(CHECK + "Raise the limit in the registry's console, and then look:\n\n```bash\nkubectl get pods\n```\n")
    team.table("Logs", "Message", "pull failed: toomanyrequests")
    team.tool("kubectl")
    record = team.run("image pulls fail")
    assert (record.status, team.calls) == ("manual", [])
    assert "Raise the limit" in record.advice


def test_a_command_that_hangs_on_a_judgement_is_a_question(team):
    team.guide(
        CHECK + "If the log says `toomanyrequests`, ask the owner whether speed matters more than cost. "
        "If it does, run `pullctl buy quota`; if it does not, run `pullctl slow down`.\n"
    )
    team.table("Logs", "Message", "pull failed: toomanyrequests")
    assert team.run("image pulls fail").status == "question"


def test_a_log_whose_lines_open_with_a_time_settles_a_menu_that_uses_initials(team):
    team.guide("""
        # A node will not drain

        ## Diagnosis

        ```bash
        kubectl logs drainer-0
        ```

        ## Mitigation

        ### If a PDB is causing the failure

        Relax the budget.

        ### If a webhook is causing the failure

        Remove the webhook.
        """)
    team.tool("kubectl", "echo '2026-03-10T11:50:00Z error: eviction would violate the PodDisruptionBudget ledger'")
    record = team.run("a node will not drain")
    assert record.status == "manual"
    assert "Relax the budget" in record.advice
