import pytest

FORK = """
    # Queue is stuck

    ## Step 1: Depth

    ```kusto
    Depths | count
    ```

    If Count is over 5, {words}

    If Count is 5 or less, close the alert.

    ## Step 2: Busy producers

    ```kusto
    Producers | count
    ```

    ## Step 3: Stalled consumers

    ```kusto
    Consumers | count
    ```
"""


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("go to step 3.", "Consumers | count"),
        ("skip to 3).", "Consumers | count"),
        ("follow [this](#step-3-stalled-consumers).", "Consumers | count"),
        ('see "Stalled consumers".', "Consumers | count"),
        ("go to Stalled consumers.", "Consumers | count"),
        ("look for stalled consumers.", "Consumers | count"),
        ("go to 3.", "Consumers | count"),
        ("next step", "Producers | count"),
        ("carry on.", "Producers | count"),
        ("continue with the next step.", "Producers | count"),
        ("see below.", "Producers | count"),
        ("page the owner. Retries continue for a day.", None),
        ("page the owner and do not go to step 3.", None),
        ("page the owner. For more details see [this](#step-3-stalled-consumers).", None),
        ("follow [step 3](https://example.com/other) of the vendor's page.", None),
    ],
)
def test_a_branch_leads_where_its_words_point(read, words, target):
    assert read(FORK.format(words=words)).targets("Depths") == [target, None]


def test_a_link_to_another_file_is_relative_to_the_folder_and_hands_on_values(read):
    guide = read(FORK.format(words="follow [it](../b/Roll%20back.md#Do-It) with `cart` as the service."), "a/g.md")
    link = guide.step("Depths").branches[0]
    assert (link.href, link.values) == ("b/Roll back.md#do-it", {"service": "cart"})


def test_something_to_find_out_that_the_page_lacks_is_an_intent(read):
    only_the_fork = FORK.partition("## Step 2")[0]
    link = read(only_the_fork.format(words="find out whether the disk is full.")).step("Depths").branches[0]
    assert (link.target, link.intent) == (None, "find out whether the disk is full")


def test_an_act_on_the_way_to_a_step_is_not_skipped(read):
    guide = read(FORK.format(words="restart the broker, then go to step 3."))
    assert guide.targets("Depths")[0] == "restart the broker, then go to step 3."
    assert guide.after("restart the broker") == "Consumers | count"


def test_the_page_does_not_go_on_into_a_step_that_an_outcome_leads_to(read):
    assert read(FORK.format(words="go to step 2.")).after("Depths") is None


def test_one_outcomes_steps_do_not_run_on_into_its_siblings(read):
    guide = read(FORK.format(words="go to step 2.").replace("close the alert", "go to step 3"))
    assert guide.after("Producers") is None


def test_a_step_that_can_be_skipped_goes_on_to_where_the_skip_lands(read):
    guide = read(FORK.format(words="skip to step 3."))
    assert (guide.after("Depths"), guide.after("Producers")) == ("Producers | count", "Consumers | count")


def test_a_branchs_code_is_its_own_step_with_only_its_own_words(read):
    guide = read("""
        # Cache

        ```kusto
        Hits | count
        ```

        If Count is 0, the cache is cold. Warm it:

        ```bash
        cachectl warm --all
        ```

        Warming takes ten minutes.

        Otherwise grow it with `cachectl grow --by 2`.
    """)
    assert guide.targets("Hits") == ["cachectl warm --all", "cachectl grow --by 2"]
    warm = guide.step("warm")
    assert warm.action.text == "the cache is cold. Warm it:"
    assert (warm.role, warm.onward) == ("mitigation", None)
    assert "ten minutes" in warm.reading


def test_outcomes_after_a_second_check_belong_to_that_check(read):
    guide = read("""
        # Lag

        ```kusto
        Lag | count
        ```

        If Count is 0, close the alert. If Count is over 0, find the waits:

        ```kusto
        Waits | top 1 by Ms
        ```

        If Kind is `Lock`, end the session. Otherwise page the owner.
    """)
    assert guide.targets("Lag") == [None, "Waits | top 1 by Ms"]
    assert [link.outcome for link in guide.step("Waits").branches] == ["If Kind is `Lock`", "Otherwise"]


def test_no_outcome_holding_never_leads_into_a_change(read):
    guide = read("""
        # Pods

        1. Look.

           ```bash
           kubectl get pods
           ```

           If STATUS is `Pending`, add a node.

        2. Start over.

           ```bash
           kubectl delete pods --all
           ```
    """)
    assert guide.after("get pods") is None
    assert list(guide.menu.values()) == ["kubectl delete pods --all"]


def test_closing_words_override_page_order(read):
    guide = read(FORK.format(words="carry on.").replace("    ## Step 3", "    Then go to step 1.\n\n    ## Step 3"))
    assert guide.after("Producers") == "Depths | count"


def test_a_prose_target_is_a_manual_step_with_its_own_choice(read):
    guide = read("""
        # Hooks

        ```kusto
        Calls | count
        ```

        If Count is over 9, see below. Otherwise close the ticket.

        **About limits**

        Only you can say. If you think they can wait, lower the rate. If you think they cannot, page their manager.
    """)
    manual = guide.step("Only you")
    assert guide.step("Calls").branches[0].target == manual.id
    assert [link.consequence for link in manual.branches] == ["lower the rate.", "page their manager."]


CHART = """
    # Origin load

    ```mermaid
    flowchart TD
        S([Alert fires]) --> A[Hit ratio]
        A --> B{HitPct below 70?}
        B -- no --> Z[Tell the customer]
        B -->|yes| C["Shield"]
    ```

    ## Shield

    ```bash
    cdnctl shield enable
    ```

    ## Hit ratio

    ```kusto
    Hits | summarize HitPct = avg(Hit)
    ```
"""


def test_a_chart_that_names_the_headings_gives_the_flow(read):
    guide = read(CHART)
    assert guide.entry == guide.step("Hits")
    assert guide.targets("Hits") == ["Tell the customer", "cdnctl shield enable"]
    assert all(link.condition for link in guide.entry.branches)
    assert guide.after("shield") is None


def test_a_chart_that_names_none_of_the_steps_is_only_a_picture(read):
    guide = read(CHART.replace("## Shield", "## One").replace("## Hit ratio", "## Two"))
    assert not any(step.branches for step in guide.steps)


def test_a_chart_alone_becomes_questions(read):
    guide = read(CHART.split("## Shield")[0])
    assert guide.targets("Hit ratio") == ["Tell the customer", "Shield"]


def test_a_chart_may_name_steps_by_number(read):
    chart = "```mermaid\ngraph TD\nA[Step 1: rate] -->|over 5| B[Step 2]\nA -->|5 or less| C[Close]\n```"
    steps = "## Step 1: Measure\n```kusto\nRate\n```\n## Step 2: List\n```kusto\nUps\n```"
    assert read(f"# DNS\n\n{chart}\n\n{steps}").targets("Rate") == ["Ups", "Close"]


def test_steps_may_be_lettered_and_fixes_labelled(read):
    text = FORK.format(words="go to section C.").replace("close the alert", "apply Fix 1")
    text = text.replace("Step 3:", "C.").replace("Step 2:", "Fix 1:")
    assert read(text).targets("Depths") == ["Consumers | count", "Producers | count"]


@pytest.mark.parametrize(
    ("words", "href", "intent"),
    [
        ("hand over to the DNS page (dns/caa.md).", "dns/caa.md", None),
        ('use the "Broken account" runbook.', None, "Broken account"),
        ("follow the runbook for expired certificates.", None, "expired certificates"),
    ],
)
def test_another_guide_may_be_named_without_a_link(read, words, href, intent):
    link = read(FORK.format(words=words)).step("Depths").branches[0]
    assert (link.href, link.intent) == (href, intent)


def test_headings_that_open_with_if_are_the_outcomes_of_the_check_above(read):
    guide = read("""
        # Slow writes

        ```kusto
        Disks | summarize Ms = max(Ms)
        ```

        ### If Ms is over 50

        Take it out:

        ```bash
        stor evict sda
        ```

        ### If Ms is under 5

        ```kusto
        Network | count
        ```

        ### Otherwise

        Close the alert.
    """)
    assert guide.targets("Disks") == ["stor evict sda", "Network | count", None]
    assert guide.entry.branches[2].consequence == "Close the alert."
    assert [guide.after(words) for words in ("Disks", "evict", "Network")] == [None, None, None]
    assert guide.menu == {}


@pytest.mark.parametrize(
    "heading", ["#### Disproving check", "**Interpretation**", "### What to do", "## Step 2: Judge"]
)
def test_outcomes_under_a_heading_of_their_own_belong_to_the_query_above(read, heading):
    guide = read(f"# Lag\n\n```kusto\nLag | count\n```\n\n{heading}\nIf Count is 0, close it. Otherwise page us.")
    assert [link.consequence for link in guide.entry.branches] == ["close it.", "page us."]


def test_a_chart_of_hypotheses_does_not_put_them_in_order(read):
    text = CHART.replace("Hit ratio", "H1: Cold").replace("Shield", "H2: Purged").replace("shield enable", "list")
    assert [step.sibling for step in read(text).steps] == [True, True]


@pytest.mark.parametrize(
    ("order", "language", "code", "role"),
    [
        ("Disable it:", "python", "gates.shut('north')", "mitigation"),
        ("This is the cure:", "python", "gates.shut('north')", "mitigation"),
        ("Shut it:", "bash", "gatectl shut north", "mitigation"),
        ("Look at its log:", "bash", "kubectl logs north", "check"),
    ],
)
def test_an_otherwise_after_a_branchs_code_belongs_to_the_check(read, order, language, code, role):
    guide = read(f"""
        # A gate is jammed

        ```python
        print("share=0.9")
        ```

        If share is 0.8 or more, one gate is to blame. {order}

        ```{language}
        {code}
        ```

        Otherwise the gates are not the cause. Hand the incident to the yard team.
        """)
    assert guide.targets("share=") == [code, None]
    assert (guide.step(code).role, guide.step(code).branches) == (role, ())
