"""What spares the engineer a copy or a click: wrappers, by-hand steps taken together, and forms on the board."""

import pytest

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.magic.presses import command_for
from nissist_kernel.frontends.views import story
from nissist_kernel.frontends.views.panel import panel_for
from nissist_kernel.frontends.views.steps import errands_card
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.errands import stretch
from nissist_kernel.record import events as ev
from nissist_kernel.safety.approval import Grant
from nissist_kernel.settings.sources import read_file
from nissist_kernel.settings.trust import grant_trust
from nissist_widgets.cards import Code
from nissist_widgets.render import as_text

KILN = """
# The kiln is cold

## Diagnosis

Log in to the kiln's controller:

```bash
ssh kiln-host
```

See how full the disk is:

```bash
df -h
```

See how long it has been up:

```bash
uptime
```

## Mitigation

1. Look at the burner:

   ```bash
   systemctl status burner
   ```

2. Look at the fan:

   ```bash
   systemctl status fan
   ```

3. Light it again:

   ```bash
   systemctl restart burner
   ```
"""
COLD = "the kiln is cold, host=kiln-7"
SSH = "place = 'ssh'\nrun = 'hop \"$HOST\" {command}'"


def wrap(team, wrapper, more=""):
    team.settings(f"[[wrappers]]\n{wrapper}\nproof = true\n{more}")
    grant_trust(team.folder / "nissist.toml", read_file(team.folder / "nissist.toml"))
    team.tool("hop")


def buttons(session):
    return {b.label: b.press for _, row in panel_for(session.record, session.world, "T").rows for b in row}


def press(session, label):
    session.do(command_for(buttons(session)[label], session.record, session.world))


def fly(session):
    while session.fly():
        pass


def test_a_wrapper_stands_in_for_the_guides_own_ssh(team, start):
    team.guide(KILN)
    wrap(team, SSH, "[values]\nhost = 'kiln-1'")
    record = start("the kiln is cold").record
    assert sorted(team.calls[:2]) == ["hop kiln-1 df -h", "hop kiln-1 uptime"]
    assert [step.code for step in record.steps[:2]] == ["df -h", "uptime"]


def test_a_host_that_only_the_alert_names_is_approved_once_and_again_after_a_resume(team, start):
    team.guide(KILN)
    wrap(team, SSH)
    session = start(COLD)
    assert (team.calls, session.record.status) == ([], "approval")
    assert "HOST=kiln-7" in session.record.pending.clearance.target
    session.run(Grant.of(session.record.pending, "kim"))
    fly(session)
    assert team.calls[:2] == ["hop kiln-7 df -h", "hop kiln-7 uptime"]
    session.do(do.GoTo(session.record.steps[0].node))
    session.do(do.Resume())
    assert not session.run()


@pytest.mark.parametrize("incident", ["the kiln is cold", "the kiln is cold, host=-oProxyCommand"])
def test_a_wrappers_value_that_is_unknown_or_would_be_an_option_is_asked_for(team, start, incident):
    team.guide(KILN)
    wrap(team, SSH)
    assert [value.name for value in start(incident).record.pending.missing] == ["HOST"]


def test_a_check_for_every_node_does_not_run_unasked_on_one(team, start):
    team.guide("# The kiln is cold\n\nRun this on each node:\n\n```bash\nuptime\n```\n")
    wrap(team, "place = 'node'\nrun = 'hop \"$HOST\" {command}'", "[values]\nhost = 'kiln-1'")
    assert "may reach only one" in start("the kiln is cold").record.pending.clearance.risk
    assert team.calls == []


@pytest.mark.parametrize(
    ("language", "reads", "changes"),
    [("sql", "SELECT Heat FROM kilns", "DELETE FROM kilns"), ("powershell", "Get-Service kiln", "Stop-Service kiln")],
)
def test_another_language_goes_through_its_wrapper_and_is_branched_on(team, start, language, reads, changes):
    team.guide(
        f"# The kiln is cold\n\n## Step 1: Read the heat\n\n```{language}\n{reads}\n```\n\n"
        f"If Heat is below 500, go to step 2. Otherwise close the alert.\n\n## Step 2: Stop it\n\n"
        f"```{language}\n{changes}\n```\n"
    )
    wrap(team, f"language = '{language}'\nrun = 'hop {{command}}'")
    team.tool("hop", r"printf 'Heat\n----\n20\n'")
    record = start("the kiln is cold").record
    assert (team.calls, record.status, record.pending.code) == ([f"hop {reads}"], "approval", changes)


def test_by_hand_steps_are_copied_together_but_never_with_a_change(team, start):
    team.guide(KILN)
    session = start(COLD)

    def copies():
        card = errands_card(stretch(session.record, session.world))
        return [block.text for block in card.blocks if isinstance(block, Code)]

    assert copies() == ["df -h\nuptime"]
    press(session, "Done with all 3, and run all read-only steps")
    assert [bool(step.performed) for step in session.record.steps] == [True] * 3
    session.do(do.Choose(0))
    assert copies() == ["systemctl status burner\nsystemctl status fan", "systemctl restart burner"]
    press(session, "Done with all 3, and close as mitigated")
    assert (session.record.head.resolution, session.record.steps[-1].number) == ("mitigated", 6)


def test_a_fix_with_more_to_it_is_not_closed_from_its_first_step(team, start):
    team.guide(KILN)
    with pytest.raises(NissistError, match="more to it"):
        start(COLD).do(do.Done(with_the_rest=True, closes=True))


OVEN = """
# The oven is slow

## Possible causes

| Cause | Sign |
| --- | --- |
| A worn door seal | a warm kitchen |
| A clogged flue | soot |

## Diagnosis

```bash
kubectl get pods
kubectl logs job/<oven>
kubectl port-forward svc/oven 8080
```

## Mitigation

- If the seal of the door is worn, replace the seal.
- If the flue is clogged, sweep the flue.
"""


@pytest.fixture
def oven(team, start):
    team.guide(OVEN)
    team.tool("kubectl", "echo all quiet")
    return start("the oven is slow")


def test_the_board_takes_the_value_that_a_check_lacked(oven, team):
    assert [field.name for field in panel_for(oven.record, oven.world, "T").inputs] == ["oven"]
    oven.do(do.Fill({"oven": "left"}))
    fly(oven)
    assert team.calls == ["kubectl get pods", "kubectl logs job/left"]
    assert not panel_for(oven.record, oven.world, "T").inputs


def test_a_check_that_the_engineer_came_back_for_is_not_set_aside_again(oven):
    oven.do(do.GoTo(oven.record.steps[2].node))
    fly(oven)
    assert "terminal" in oven.record.pending.clearance.handover


def test_a_cause_in_prose_is_marked_and_ranks_the_fixes(oven):
    oven.do(do.Mark("B", "confirmed"))
    oven.do(do.Mark("A", "ruled-out"))
    board = as_text(story(oven.record)[-2])
    assert "✓ B: A clogged flue" in board
    assert "✗ A: A worn door seal" in board
    assert "flue" in oven.record.choices[0].label
    with pytest.raises(NissistError, match="no entry C"):
        oven.do(do.Mark("C", "confirmed"))


def test_a_fix_in_words_is_recorded_from_the_menu_and_a_closing_can_be_undone(oven):
    press(oven, "Did 2, close as mitigated")
    assert isinstance(oven.record.head, ev.Resolved)
    assert "sweep the flue" in oven.record.steps[-1].text.lower()
    oven.do(do.Reopen())
    assert oven.record.status == "done"
    assert "Close as escalated" in buttons(oven)
    with pytest.raises(NissistError, match="not closed"):
        oven.do(do.Reopen())


def test_a_fixs_values_are_in_one_form(team, start):
    team.guide(KILN.replace("status burner", "status <burner>").replace("status fan", "status <fan>"))
    session = start(COLD)
    session.do(do.Done(with_the_rest=True))
    session.do(do.Choose(0))
    assert [field.name for field in panel_for(session.record, session.world, "T").inputs] == ["burner", "fan"]


def test_skipping_a_step_and_naming_its_branch_is_one_press(team, start):
    team.guide(
        "# The oven is slow\n\n```bash\novenctl probe\n```\n\nIf it says `hot`, wait. If it says `cold`, call Ada."
    )
    team.tool("ovenctl")
    session = start("the oven is slow")
    press(session, next(label for label in buttons(session) if label.startswith("2. ")))
    assert (team.calls, "call ada" in session.record.advice.lower()) == ([], True)


def test_findings_are_laid_out_before_a_person_is_asked_to_weigh_them(team, start):
    team.guide("""
        # The oven is slow

        ## Step 1: Collect the details

        Collect the details of the alert. Then start steps 2 through 3 in parallel.

        ## Step 2: Check the pods

        ```bash
        kubectl get pods
        ```

        If it says `down`, page the yard. Otherwise, proceed to Step 4.

        ## Step 3: Check the nodes

        ```bash
        kubectl get nodes
        ```

        Proceed to Step 4.

        ## Step 4: Final analysis

        Consolidate the findings of steps 2 and 3 into an action plan:

        1. Check if a rollback is needed
        2. Identify the failing nodes
        """)
    team.tool("kubectl", "echo all quiet")
    session = start("the oven is slow")
    session.do(do.Done())
    fly(session)
    *_, board, last = story(session.record)
    assert (board.title, last.badge) == ("3 checks, side by side", "By hand")
    assert as_text(board).count("all quiet") == 2


def test_a_value_that_the_guide_says_to_replace_is_not_run_as_it_stands(team, start):
    code = "OVENS=(left right)  # Replace with your ovens\novenctl cool"
    team.guide(f"# The oven is slow\n\n```bash\n{code}\n```\n")
    team.tool("ovenctl")
    session = start("the oven is slow", approve=lambda _: True)
    assert (team.calls, "`OVENS=(left right)`" in session.record.advice) == ([], True)
    session.do(do.Edit(code.replace("left right", "top")))
    assert session.record.status == "approval"


def test_a_warning_at_the_foot_of_a_fix_is_shown_before_its_command(team, start):
    team.guide(f"{KILN}\n4. Restart the timer on the panel.\n\n> **Warning**: This shuts off the gas for a minute.\n")
    session = start(COLD)
    session.do(do.Done(with_the_rest=True))
    session.do(do.Choose(0))
    assert "shuts off the gas" in "".join(session.record.pending.warnings)


def test_a_check_in_words_does_not_hold_up_the_read_only_one_after_it(team, start):
    team.guide(
        "# The oven is slow\n\n## Step 1\n\nCheck the usage over time.\n\n## Step 2\n\n"
        "```bash\nkubectl get pods\n```\n\n"
        "If it says `quiet`, go to step 3. Otherwise page the yard.\n\n## Step 3\n\nRestart the oven.\n"
    )
    team.tool("kubectl", "echo all quiet")
    assert start("the oven is slow").record.advice.endswith("Restart the oven.")
