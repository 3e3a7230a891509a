"""Each kind of fault that walking real guides showed in the reader, on a guide of our own."""

import pytest


def fence(code, language="bash"):
    return f"\n```{language}\n{code}\n```\n\n"


def page(*pieces):
    return "# The sorter is jammed\n\n" + "".join(pieces)


def test_exec_with_no_command_opens_a_session(read):
    guide = read(
        page("Get in:", fence("kubectl exec -c belt -n yard $(cat pod)"), "Check it:", fence("beltctl status"))
    )
    assert "kubectl exec" in guide.step("beltctl").action.place


def test_exec_with_a_command_opens_none(read):
    guide = read(page("Look:", fence("kubectl exec -n yard belt-0 -- ls"), "Check it:", fence("beltctl status")))
    assert guide.step("beltctl").action.place == ""


def test_an_excerpt_below_a_command_is_not_run(read):
    guide = read(page("Set the speed:", fence("kubectl edit cm belt\n...\nspeed: 3\n...")))
    assert guide.codes == ["kubectl edit cm belt"]
    assert "speed: 3" in guide.entry.example


def test_leaving_a_session_is_no_step_but_ends_it(read):
    guide = read(page("Log in:", fence("ssh belt-1"), "Leave:", fence("exit\nexit"), "Check:", fence("df -h")))
    assert guide.codes == ["ssh belt-1", "df -h"]
    assert guide.step("df -h").action.place == ""


@pytest.mark.parametrize(
    "fixes",
    [
        "Use one of these:" + fence("systemctl restart belt\nsystemctl reboot"),
        "Restart the service or the whole machine." + fence("systemctl restart belt") + fence("systemctl reboot"),
    ],
)
def test_alternative_changes_are_a_choice_and_no_chain(read, fixes):
    guide = read(page("## Diagnosis\n\nCheck it:", fence("systemctl status belt"), "## Mitigation\n\n", fixes))
    choice = guide.by_id[guide.runbook.mitigations[0].target]
    assert [guide.to(link) for link in choice.branches] == ["systemctl restart belt", "systemctl reboot"]
    assert guide.after("restart belt") is None


def test_changes_in_one_block_otherwise_follow_one_another(read):
    guide = read(page("Restart it:", fence("systemctl stop belt\nsystemctl start belt")))
    assert guide.after("stop belt") == "systemctl start belt"


def test_steps_to_run_in_parallel_do_not_jump_past_one_another(read):
    steps = (
        f"## Step {n}: Belt {n}\n{fence(f'beltctl show {n}')}If it says `jam`, note it. Else go to step 4.\n\n"
        for n in (1, 2, 3)
    )
    guide = read(page("Run steps 1-3 in parallel.\n\n", *steps, "## Step 4: Check the log\n", fence("beltctl log")))
    assert guide.step("show 1").sibling
    assert (guide.targets("show 1"), guide.after("show 1")) == ([None, None], "beltctl show 2")
    assert guide.targets("show 3")[-1] == "beltctl log"


def test_a_page_that_calls_itself_a_checklist_goes_on_after_a_finding_but_not_past_its_set_up(read):
    guide = read(
        page(
            "Use this checklist first.\n\n## 1) Check the yard\n",
            fence("az extension add --name yard\naz vm list"),
            "If there are no rows, look at the billing.\n\n## 2) Check the disks\n",
            fence("az disk list"),
        )
    )
    assert [(step.role, step.sibling) for step in guide.steps] == [("check", False), ("check", True), ("check", True)]


def test_a_list_that_a_condition_introduces_is_offered_whole(read):
    guide = read(
        page(
            "## Check the belts\n",
            fence("kubectl get pods"),
            "## Night mode\n\nIf needed, you can turn night mode off:\n\n",
            "1. Apply the file.\n\n   ```bash\n   kubectl apply -f day.yaml\n   ```\n\n",
            "2. Restart it.\n\n   ```bash\n   kubectl rollout restart deploy/belt\n   ```\n",
        )
    )
    assert guide.after("get pods") is None
    assert guide.menu == {"Night mode": "kubectl apply -f day.yaml"}
    assert guide.after("apply") == "kubectl rollout restart deploy/belt"


def test_the_only_fix_under_a_heading_is_known_by_it(read):
    fixes = "## Mitigation\n\n### Oil\n\nWhen the belt squeaks, oil it.\n\n### Spares\n\nIf it is torn, replace it.\n"
    guide = read(page("## Diagnosis\n", fence("beltctl status"), fixes))
    assert {fix.title: fix.outcome for fix in guide.runbook.mitigations} == {
        "Oil": "When the belt squeaks",
        "Spares": "If it is torn",
    }


@pytest.mark.parametrize(
    "after",
    [
        "Depending on the hour it\ncould be `idle`, `busy` or `off`. If you\nwant to see more you can ask the yard.",
        "If the problem is specific to one belt, filter by it. If it is related to a gate, filter by that.",
        "- `belt`: from the alert\n- `gate`: from the alert (required)",
        "Example output:\n\n| Belts |\n|---|\n| 2 |\n\n> Only two belts means at most two parcels can move at once."
        " Bursty `/bulk` traffic will quickly fill them.",
    ],
)
def test_a_remark_is_no_branch(read, after):
    assert read(page("Check it:", fence("beltctl status {belt} {gate}"), after)).entry.branches == ()


@pytest.mark.parametrize(
    ("words", "intents"),
    [
        ("## Check the speed\n\n### Check with CLI\n" + fence("beltctl show"), ["Check the speed"]),
        ("Step 4: Check the speed." + fence("beltctl show"), ["Check the speed"]),
        ("- Check the log via `kubectl logs $POD`.", ["Check the log"]),
        ("One gate is to blame. Disable it:" + fence("gatectl off 3"), ["One gate is to blame. Disable it"]),
        (
            "## Diagnosis\n\n1. Check the belts.\n2. Check the gates.\n" + fence("az belt list -g 'a b'\naz gate list"),
            ["Diagnosis (az belt list)", "Diagnosis (az gate list)"],
        ),
    ],
)
def test_a_step_is_named_for_what_it_does(read, words, intents):
    assert [step.intent for step in read(page(words)).steps] == intents


@pytest.mark.parametrize(
    ("lead", "language", "code", "found"),
    [
        ("Look:", "bash", "kubectl logs -n yard belt-x7k2m", [("pod", "belt-x7k2m", "pod")]),
        ("Look:", "bash", "kubectl logs -n yard-x7k2m belt-0", []),
        ("Look:", "bash", "beltctl show <pod> <region>", [("pod", "", ""), ("region", "", "")]),
        ("Look:", "bash", "az resource list --api-version 2021-04-01", []),
        ("For example:", "kusto", 'Jams | where queue == "north" and Kind == "torn"', [("queue", "north", "queue")]),
        ("Look:", "kusto", 'Jams | where queue == "north"', []),
    ],
)
def test_samples_are_told_from_constants(read, lead, language, code, found):
    parameters = read(page(lead, fence(code, language))).entry.action.parameters
    assert [(each.name, each.example, each.column) for each in parameters] == found


def test_headings_that_count_up_are_numbered_steps_even_with_no_punctuation(read):
    guide = read(
        page(
            "### 1 belts\n",
            fence("beltctl show"),
            "* a belt at 0/1 → 3\n* all ready → 2\n\n### 2 gates\n",
            fence("gatectl show"),
            "### 3 its log\n",
            fence("beltctl log"),
        )
    )
    assert guide.targets("beltctl show") == ["beltctl log", "gatectl show"]


def test_layout_tags_and_link_definitions_are_not_shown(read):
    guide = read(page("Check the belt<br>and `<br>` in [the map][m].\n\n[m]:\n    https://yard.example/map\n"))
    assert guide.entry.action.text == "Check the belt and `<br>` in [the map](https://yard.example/map)."


def test_an_item_about_the_output_is_the_reading_of_the_command(read):
    guide = read(page("1. Get the log.", fence("beltctl logs"), "2. In the output, look for repeats.\n"))
    assert [step.reading for step in guide.steps] == ["In the output, look for repeats."]


def test_pasted_json_is_no_part_of_the_command(read):
    assert read(page(fence('beltctl show -o json\n\n[{"speed": 3}]'))).codes == ["beltctl show -o json"]


def test_words_that_end_in_a_place_name_it(read):
    guide = read(page("Change the address on the affected node:", fence("ip addr flush dev eth0")))
    assert guide.entry.action.place == "on the affected node"


def test_a_change_after_a_comment_that_says_or_is_an_alternative(read):
    guide = read(page(fence("systemctl restart belt\n# Or the whole machine\nsystemctl reboot")))
    assert [guide.to(link) for link in guide.entry.branches] == ["systemctl restart belt", "systemctl reboot"]


def test_usage_examples_are_no_further_steps(read):
    guide = read(page("## Command", fence("beltctl show <belt>"), "## Usage examples", fence("beltctl show b-1")))
    assert guide.codes == ["beltctl show <belt>"]


def test_a_run_of_orders_comes_before_the_command_of_a_later_item(read):
    orders = "1. Stop the feed.\n2. Clear the belt.\n3. Reset the guard.\n"
    orders += "4. Start it:\n\n   ```sh\n   beltctl start <key>\n   ```"
    guide = read(page("## Fix\n\n", orders))
    assert (guide.entry.action.text, guide.after("Reset the guard")) == ("Stop the feed.", "beltctl start <key>")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("You can view the belt's faults by running:", ""),
        ("Then view the belt's faults with the following command:", ""),
        ("", "| Command | Why |\n|-|-|\n| `beltctl logs` | View the belt's faults. |"),
    ],
)
def test_a_step_is_named_by_what_it_is_for(read, before, after):
    assert read(page("## Diagnosis\n\n", before, fence("beltctl logs"), after)).entry.intent == "View the belt's faults"


def test_a_diagnosis_that_only_describes_is_no_step(read):
    guide = read(
        page("## Diagnosis\n\nThe alert names the belt.\n\n## Mitigation\n\nReset it:", fence("beltctl reset"))
    )
    assert guide.entry.action.code == "beltctl reset"


def test_a_fix_before_the_first_if_is_on_the_menu(read):
    fixes = "You should preferably move the load.\n\nIf you are sure of the motor, raise the limit."
    assert len(read(page("## Diagnosis", fence("beltctl show"), "## Mitigation\n\n", fixes)).menu) == 2


def test_causes_with_their_fixes_below_them_are_a_menu(read):
    fixes = "- A worn roller.\n  - Replace the roller.\n- A loose guard.\n  - Tighten it.\n"
    guide = read(page("## Diagnosis", fence("beltctl show"), fence("beltctl logs"), "## Mitigation\n\n", fixes))
    assert list(guide.menu) == ["A worn roller", "A loose guard"]


def test_decision_points_after_a_run_of_steps_are_a_menu(read):
    steps = (f"## Step {n}: Belt {n}{fence(f'beltctl show {n}')}It should run.\n\n" for n in (1, 2))
    guide = read(page(*steps, "## Decision points\n\n- **Wear**: replace it.\n- **Dirt**: wait for the cleaner.\n"))
    assert (list(guide.menu), guide.targets("show 2")) == (["Wear", "Dirt"], [])


@pytest.mark.parametrize("opening", ["## Troubleshoot {}\n\n", "## The {}\n\n**Symptom:** it squeaks.\n\n"])
def test_sections_that_each_set_out_a_problem_are_runbooks(read, opening):
    guide = read(page(*(opening.format(part) + fence(f"beltctl show {part}") for part in ("motor", "roller"))))
    assert len(guide.guide.runbooks) == 3
