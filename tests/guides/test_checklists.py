import pytest

ALERT = """
    # BrokerDiskFull

    ## Meaning

    A broker's disk is nearly full.

    ### Disable this alert

    ```bash
    kubectl edit prometheusrule brokers
    ```

    ## Diagnosis

    Start with the pods.

    ### 1. Pods

    ```bash
    # List them
    kubectl get pods -n brokers
    kubectl describe pod <pod> -n brokers
    ```

    ### 2. Logs

    ```console
    $ kubectl logs <pod> -n brokers
    no space left on device
    ```

    - If you see `no space left`, the disk is the cause.
    - If you see `quota exceeded`, the quota is the cause.

    ## Mitigation

{fixes}

    ## See also

    Nothing.
"""


def alert(fixes="Grow the volume."):
    return ALERT.replace("{fixes}", "\n".join(f"    {line}" for line in fixes.split("\n")))


def test_an_incident_starts_at_the_first_check_with_the_lead_in_as_its_text(read):
    guide = read(alert())
    assert guide.entry.action.code == "kubectl get pods -n brokers"
    assert "Start with the pods." in guide.entry.action.text
    assert (guide.runbook.names, guide.runbook.summary) == (("BrokerDiskFull",), "A broker's disk is nearly full.")


def test_code_outside_the_flow_is_kept_as_a_note(read):
    (note,) = [node for node in read(alert()).guide.nodes if "prometheusrule" in (node.action.code or "")]
    assert note.type == "note"


def test_checks_are_chained_siblings_that_stop_before_the_fixes(read):
    guide = read(alert())
    checks = [step for step in guide.steps if step.role == "check"]
    assert [step.sibling for step in checks] == [True, True, True]
    assert [guide.to(step.onward) for step in checks] == [checks[1].action.code, checks[2].action.code, None]


def test_what_a_result_means_is_its_reading_and_not_a_verdict(read):
    logs = read(alert()).step("logs")
    assert logs.branches == ()
    assert "If you see `quota exceeded`, the quota is the cause." in logs.reading
    assert logs.example == "no space left on device"


@pytest.mark.parametrize(
    ("fixes", "menu"),
    [
        ("Grow the volume.", {"Mitigation": "Grow the volume."}),
        (
            "It depends.\n\n### If it is full\n\nGrow it.\n\n### Raise the quota\n\n```bash\nquotactl set 9\n```",
            {"If it is full": "Grow it.", "Raise the quota": "quotactl set 9"},
        ),
        (
            "- If it is full, grow it.\n- If not, run:\n\n  ```bash\n  quotactl set 9\n  ```",
            {"If it is full": "If it is full, grow it.", "If not": "quotactl set 9"},
        ),
        (
            "| Finding | Fix |\n|--|--|\n| Disk is full | Grow it |\n| Over quota | Run `quotactl set 9` |",
            {"Disk is full": "Grow it", "Over quota": "quotactl set 9"},
        ),
        (
            "### Step 1: Stop\n\n```bash\nbrokerctl stop\n```\n\n### Step 2: Start\n\n```bash\nbrokerctl start\n```",
            {"Mitigation": "brokerctl stop"},
        ),
    ],
)
def test_the_fixes_are_a_menu(read, fixes, menu):
    assert read(alert(fixes)).menu == menu


def test_one_fix_never_goes_on_into_the_next(read):
    guide = read(alert("### Stop\n\n```bash\nbrokerctl stop\n```\n\n### Grow\n\n```bash\nbrokerctl grow\n```"))
    assert guide.after("brokerctl stop") is None


def test_a_branch_to_the_whole_menu_lets_the_engineer_choose(read):
    text = alert("### Stop\n\nStop it.\n\n### Grow\n\nGrow it.")
    guide = read(text.replace("the disk is the cause", "go to [Mitigation](#mitigation)"))
    assert guide.targets("Mitigation") == ["Stop it.", "Grow it."]


def test_a_listing_does_not_bring_a_restart_with_it(read):
    guide = read(alert().replace("kubectl describe pod", "kubectl delete pod"))
    assert guide.after("get pods") == "kubectl logs <pod> -n brokers"
    assert "kubectl delete pod <pod> -n brokers" in guide.menu.values()


@pytest.mark.parametrize(
    "signs",
    [
        "- **Signals that support**\n    - Errors rise with load.\n- **Signals that weaken**\n    - Errors at night.",
        "**Proves if**: Errors rise with load.\n\n**Disproves if**: Errors at night.\n\n**Tests**",
        "#### Supporting signs\n\n- Errors rise with load.\n\n#### Weakening signs\n\n- Errors at night.\n\n#### Query",
    ],
)
def test_a_hypothesis_keeps_its_signs(read, signs):
    query = "```kusto\nRequests | count\n```"
    guide = read(f"# 5xx\n\n## Hypotheses\n\n### H1: Load\n\n{signs}\n\n{query}\n\n### H2: DNS\n\nCheck the resolver.")
    step = guide.entry
    assert (step.hypothesis, step.supports) == ("H1: Load", ("Errors rise with load.",))
    assert (step.weakens, step.sibling) == (("Errors at night.",), True)
    assert "Errors" not in step.action.text
    assert guide.after("Requests") == "Check the resolver."


def test_a_procedure_is_not_a_checklist(read):
    guide = read("# Drain\n\n```bash\nkubectl get nodes\nkubectl drain n1\nkubectl get pods\n```")
    assert [step.sibling for step in guide.steps] == [False, False, False]
    assert guide.after("drain") == "kubectl get pods"


def test_a_numbered_item_with_unindented_code_keeps_its_words(read):
    guide = read("# A\n\n1. List pods:\n```bash\noc get pods\n```\n2. Check nodes:\n```bash\noc get nodes\n```\n")
    assert [step.action.text for step in guide.steps] == ["List pods:", "Check nodes:"]


def test_a_remark_among_numbered_steps_is_no_manual_step(read):
    guide = read("""
        # Pods

        1. Open a terminal.
        2. List them:

           ```bash
           kubectl get pods
           ```

        3. Note the restarts.
        4. Page the owner.
    """)
    assert [step.action.code or step.action.text for step in guide.steps] == ["kubectl get pods", "Page the owner."]
    assert guide.entry.reading == "Note the restarts."


def test_warnings_stay_with_their_step(read):
    guide = read("""
        # Reset

        > [!WARNING]
        > This drops sessions.

        ```bash
        brokerctl reset
        ```

        !!! danger "Twice"
            A second reset loses data.

        Never purge the queue.
    """)
    assert len(guide.entry.warnings) == 3
    assert guide.entry.warnings[0] == "**Warning:** This drops sessions."
    assert "loses data" in guide.entry.warnings[1]


def test_a_fix_named_by_its_topic_states_no_condition(read):
    menu = read(
        alert("### Node failures\n\nReplace it.\n\n### The pod is not running\n\nStart it.")
    ).runbook.mitigations
    assert [link.condition is not None for link in menu] == [False, True]


def test_each_of_several_mitigation_sections_goes_with_its_own_problem(read):
    problem = "### {0}\n\n```kusto\n{0} | count\n```\n\nIf Count is over 0, follow the mitigation below.\n\n"
    problem += "Look closely.\n\n#### Mitigation\n\nMend {0}.\n\n"
    guide = read("# Denied\n\n## Diagnosis\n\n" + problem.format("Keys") + problem.format("Roles"))
    assert guide.menu == {"Keys": "Mend Keys.", "Roles": "Mend Roles."}
    assert guide.targets("Roles |") == ["Mend Roles."]


@pytest.mark.parametrize("lead", ["As a last resort:", "Option B: start over.", "If you must, start over:"])
def test_a_fix_that_is_only_offered_is_not_the_next_step(read, lead):
    guide = read(
        f"# A\n\n## 1. Look\n\n```bash\noc get pods\n```\n\n## 2. Pods\n\n{lead}\n\n```bash\noc delete pods\n```"
    )
    assert (guide.after("get pods"), list(guide.menu.values())) == (None, ["oc delete pods"])


def test_being_told_to_start_looking_is_no_verdict(read):
    assert read(alert().replace("the disk is the cause", "start examining the disk")).step("logs").branches == ()
