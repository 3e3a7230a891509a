"""What looks like a next step or an outcome, and is an alternative, an example or a remark."""

import pytest

CHECK = "# The pump stalls\n\n## Diagnosis\n\n```bash\nkubectl logs deploy/pump\n```\n\n"


def fence(code, label="bash"):
    return f"```{label}\n{code}\n```\n\n"


def test_another_way_to_make_a_change_is_offered_and_does_not_follow_it(read):
    guide = read(
        f"{CHECK}## Mitigation\n\nRestart it:\n\n{fence('kubectl rollout restart deploy/pump')}"
        f"Alternatively, delete its pods:\n\n{fence('kubectl delete pod -l app=pump')}"
        f"Then watch it:\n\n{fence('kubectl get pods')}"
    )
    assert guide.after("rollout restart") == guide.after("delete pod") == "kubectl get pods"
    assert guide.menu["Alternatively, delete its pods"] == "kubectl delete pod -l app=pump"


def test_an_example_of_a_command_is_not_run_after_it(read):
    guide = read(
        f"{CHECK}## Mitigation\n\nDelete the pod:\n\n{fence('kubectl delete pod <pod>')}"
        f"For example:\n\n{fence('kubectl delete pod pump-0')}"
    )
    assert (guide.after("<pod>"), len(guide.menu)) == (None, 1)


def test_numbered_fixes_that_each_have_their_own_case_are_a_menu(read):
    guide = read(
        f"{CHECK}## Mitigation\n\n1. If the well is dry, order a tanker.\n"
        f"2. Restart the valve in case it is stuck:\n\n{fence('kubectl delete pod valve')}"
        f"3. One can also restart the pump if it hums:\n\n{fence('kubectl delete pod pump')}"
    )
    assert (len(guide.menu), guide.after("pod valve")) == (3, None)


def test_many_loose_remedies_are_a_menu(read):
    remedies = ["Replace the seal", "Raise the float", "Clear the inlet", "Reset the relay", "Drain the tank"]
    guide = read(f"{CHECK}## Resolution\n\n" + "".join(f"- {remedy}\n" for remedy in remedies))
    assert list(guide.menu) == remedies


def test_labelled_causes_are_a_menu_whatever_verb_their_fix_has(read):
    guide = read(
        f"{CHECK}## Mitigation\n\n* **Cause**: A dry well\n  * **Mitigation**: Order a tanker.\n"
        "* **Cause**: A loose belt\n  * **Mitigation**: Twiddle the screw.\n"
        "* **Cause**: Frost\n  * **Mitigation**: Verify the heater.\n"
    )
    assert list(guide.menu) == ["A dry well", "A loose belt", "Frost"]


@pytest.mark.parametrize(
    "remark",
    [
        fence("10.0.0.7 4411 stalled", "output")
        + "In this example line:\n\n- `10.0.0.7` is the pump.\n- `4411` is its port.\n\n",
        "| Sign | Action |\n| --- | --- |\n| `dry` | Order a tanker |\n| `frost` | Start the heater |\n\n"
        '!!! tip "By model"\n    - **Mark One**: Stalls are expected at dawn.\n    - **Mark Two**: It is rare.\n\n',
    ],
)
def test_notes_on_an_example_and_tips_are_no_outcomes(read, remark):
    guide = read(f"{CHECK}{remark}If the log says `dry`, order a tanker.\n")
    assert all("dry" in link.outcome or "frost" in link.outcome for link in guide.entry.branches)
    assert guide.entry.branches


def test_a_log_line_below_a_prompt_is_output(read):
    guide = read("# The pump stalls\n\n" + fence('$ kubectl logs deploy/pump\nlevel=error ... msg="dry"', "console"))
    assert guide.codes == ["kubectl logs deploy/pump"]


@pytest.mark.parametrize(
    ("code", "language"), [('az vm list -g "<group>"', "bash"), ("az vm list -g $g", "powershell")]
)
def test_a_client_that_needs_nothing_of_powershell_runs_without_it(read, code, language):
    assert read("# The pump stalls\n\n" + fence(code, "powershell")).entry.action.language == language


def test_a_warning_that_only_introduces_a_list_stays_with_it(read):
    guide = read(
        f"{CHECK}## Mitigation\n\n### Step 1: Restart it\n\n{fence('kubectl delete pod pump')}"
        "## Notes on the tank\n\n**Important**: Depending on the tank:\n\n- Steel ones rust.\n"
    )
    assert guide.step("delete pod").warnings == ()


def test_output_that_a_comment_announces_is_no_command(read):
    guide = read("# The pump stalls\n\n" + fence("nslookup pump\n#Gives this output:\nServer: well\nName: pump"))
    assert guide.codes == ["nslookup pump"]


def test_a_line_that_only_says_or_makes_a_choice(read):
    guide = read(f"{CHECK}## Mitigation\n\nStop it:\n\n" + fence("kubectl delete pod a\nor\nkubectl delete pod b"))
    assert guide.targets("Stop it") == ["kubectl delete pod a", "kubectl delete pod b"]


def test_what_the_reader_may_wish_to_do_is_offered_and_does_not_follow(read):
    guide = read(
        f"{CHECK}## Mitigation\n\n1. Stop it:\n\n{fence('kubectl delete pod pump')}"
        f"2. Clear it:\n\n{fence('kubectl delete pvc pump')}"
        f"### Going back\n\nStart it:\n\n{fence('kubectl apply -f new.yaml')}"
        f"Optionally, bring the old pump back:\n\n{fence('kubectl apply -f old.yaml')}"
    )
    assert guide.after("new.yaml") is None
    assert "kubectl apply -f old.yaml" in guide.menu.values()


def test_a_bare_validate_after_the_fix_is_no_check_before_it(read):
    guide = read(f"{CHECK}## Mitigate\n\n{fence('kubectl delete pod pump')}## Validate\n\n{fence('kubectl get pods')}")
    assert (guide.after("logs"), guide.after("delete")) == (None, "kubectl get pods")


def test_a_heading_that_only_begins_like_an_order_is_no_fix(read):
    guide = read("# The pump stalls\n\n" + fence("kubectl get pods") + "## Email sent\n\nOccurs once a day.\n")
    assert not guide.menu


def test_a_check_in_a_sentence_is_not_lost_to_the_fenced_fix_of_its_outcome(read):
    guide = read(
        f"# The tank is full\n\nRun `df -h /tank`. If Use% is over 90, delete old files:\n\n{fence('tankctl prune')}"
        "Otherwise the alert is stale, close it.\n"
    )
    assert guide.targets("df -h") == ["tankctl prune", None]
