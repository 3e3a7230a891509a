import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nissist_kb.conditions.split import find_branches


def outcomes(passage):
    return [found.branch.outcome for found in find_branches(passage)]


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("If lag is over 30 s, reseed it. Otherwise wait.", ["If lag is over 30 s", "Otherwise"]),
        ("If lag is over 30 s, reseed it, otherwise wait.", ["If lag is over 30 s", "otherwise"]),
        ("- `Draft` → publish it\n- `Live` => reload it", ["`Draft`", "`Live`"]),
        ("No rows: close it.\r\n\r\nThree or more: page the owner.", ["No rows", "Three or more"]),
        ("A flat line means all is well. A steady climb is a leak, so take a dump.", ["A flat line", "A steady climb"]),
        ('You have this fault if the output contains "denied".', ['if the output contains "denied"']),
        ("It returns `1` if the clock is in step, or `0` if it is not.", ["It returns `1`", "`0`"]),
        ("Depending on the result:\n\n- No rows: stop.\n- Over 5: page them.", ["No rows", "Over 5"]),
        ("If any is above 5, remove it. The other two can carry the load.", ["If any is above 5"]),
        ("Up to 1% is normal. If one is above 1%, drain it. If none is, stop.", ["If one is above 1%", "If none is"]),
        ("If it is 0, add one. If you add one, log it. If it is 3, stop.", ["If it is 0", "If it is 3"]),
        ("401 or 403\n\nRenew the token.\n\nAny 5xx\n\nUse the spare.", ["401 or 403", "Any 5xx"]),
        ("When A is over B it is losing. When it is not, stop.", ["When A is over B", "When it is not"]),
        ("Under 10, it is stuck. `sim reset <id>` frees it. Over 10, wait.", ["Under 10", "Over 10"]),
        ("Rank 1 is the main feed.\n\n- Over 5: kick it.\n- No rows: halt it.", ["Over 5", "No rows"]),
        ("People give up, so 80% or more is normal. Anything lower: page.", ["80% or more", "Anything lower"]),
        ("If it is slow, see [Is it warm?](#warm). If not, grow it.", ["If it is slow", "If not"]),
        (
            "If `Up` is `False`, mend it. A node that is fit for use shows `Up` of `True`.",
            ["If `Up` is `False`", "`Up` of `True`"],
        ),
        ("A hold should end when it lapses. If any is late, kick it. If not, wait.", ["If any is late", "If not"]),
        ("For `A`, add keys.\n\nFor `B`, wait. Ops renewed it a month ago, so ask them.", ["For `A`", "For `B`"]),
        ("if its acme their api is down, `x defer --all`\nanybody else => page us", ["if its acme", "anybody else"]),
        ("Restart it, unless it is running a backup.", ["unless it is running a backup"]),
        (
            "If it is under 5, check the locks. If it is over 20, stop. Otherwise wait.",
            ["If it is under 5", "If it is over 20", "Otherwise"],
        ),
        ("Restart it if any pod is `Pending`.", ["if any pod is `Pending`"]),
        ("Is it suspended? If so, resume it. If not, read its log.", ["If so", "If not"]),
        ("if its heic thats the hang, disable it\nanything else => add workers", ["if its heic", "anything else"]),
        ("**Stepped up.** Diff the config.\n\n**One spike.** Ignore it.", ["Stepped up", "One spike"]),
        ("!!! tip\n    If it is empty, stop.", ["If it is empty"]),
        ("> If there are no rows,\n> close the alert.", ["If there are no rows"]),
        ("Don't publish unless all rows are `Complete`.", ["all rows are `Complete`"]),
        (
            "| Used | Action |\n|--|--|\n| < 70% | Dismiss the alert |\n| 70% or more | Add a disk |",
            ["Used: < 70%", "Used: 70% or more"],
        ),
        (
            "- State is `Running`\n  - under 5 minutes: wait for it\n  - over 5 minutes: cancel it",
            ["State is `Running` and under 5 minutes", "State is `Running` and over 5 minutes"],
        ),
    ],
)
def test_finds_outcomes_however_they_are_laid_out(passage, expected):
    assert outcomes(passage) == expected


@pytest.mark.parametrize(
    ("sentence", "outcome"),
    [
        (
            "If the account is locked, disabled, or expired, enable it.",
            "If the account is locked, disabled, or expired",
        ),
        ("If lag is up, errors are flat, and load is low, wait.", "If lag is up, errors are flat, and load is low"),
        ("If, after filtering, no rows are left, close it.", "If, after filtering, no rows are left"),
        ("If it is over 24h old — or there is none — page them.", "If it is over 24h old — or there is none"),
        ("If Status is `Failed` look at the log.", "If Status is `Failed`"),
        ("If Status is Queued wait ten minutes.", "If Status is Queued"),
        ("If it has rows with `Level` set to `Error`, open one.", "If it has rows with `Level` set to `Error`"),
        ("If lag is over 5 minutes the replica is stale, so reseed it.", "If lag is over 5 minutes"),
        ("If it matches the port the app listens on, stop.", "If it matches the port the app listens on"),
        ("If you see the pod is Pending, add a node.", "If you see the pod is Pending"),
        ("Only if it is approved may you send it.", "if it is approved"),
        ("At 5 or below the whole run is short of capacity. Add nodes.", "At 5 or below"),
        ("Younger than 15 minutes, it is still warming up: give it time.", "Younger than 15 minutes"),
        ("Any more than 80 and you are at the cap; add a node.", "Any more than 80"),
        ("Under 10 pending and the owner has agreed: cut over.", "Under 10 pending and the owner has agreed"),
        ("`OutOfSync`, whatever the health: review the diff.", "`OutOfSync`"),
        ("Two or more approvals permit you to merge it.", "Two or more approvals"),
        ("Errors that began after the deploy point to it; roll it back.", "Errors that began after the deploy"),
        ("The reply says the mailbox is full: phone them.", "The reply says the mailbox is full"),
        ("With more than 20 retries the worker wastes its time. Restart it.", "With more than 20 retries"),
        ("A gap of less than 10 points says that all is well. Stop.", "A gap of less than 10 points"),
        ("Under Limits, if `gpu` is 0 the driver has failed.", "if `gpu` is 0 under Limits"),
        ("In the output, if `gpu` is 0 the driver has failed.", "if `gpu` is 0"),
        ("For `Premium`, if it is full, grow it.", "For `Premium` and it is full"),
        ("Rank 1 is stale: `feed promote B`, with the spare.", "Rank 1 is stale"),
        ("If it is refused, wait ten minutes, and then retry.", "If it is refused"),
        ("If it is slow, raise limit to 5, wait, and retry.", "If it is slow"),
        ("Shard the scheduler above 2 cores.", "above 2 cores"),
    ],
)
def test_an_outcome_has_just_its_own_words(sentence, outcome):
    assert outcomes(f"{sentence} Otherwise close the ticket.") == [outcome, "Otherwise"]


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("The top code decides what is next: 401 → step 3, 429 → step 4.", ["401", "429"]),
        ("Go to step 3 if it is zero, or to step 5 if it is 9.", ["if it is zero", "if it is 9"]),
        ("A count of 0 means it never ran, and a count of 2 means it ran twice.", ["A count of 0", "a count of 2"]),
        (
            "**If it is over 90%**\nDelete old logs.\n\n**If it is under**\nWait.",
            ["If it is over 90%", "If it is under"],
        ),
        ("- **Condition:** `Failures` > 9\n  **Action:** roll back.", ["`Failures` > 9"]),
        ("Normal: under 100. Warning: 100 to 999, add a consumer.", ["under 100", "100 to 999"]),
        ("- OK: close it.\n- Warning: open a ticket.\n- Critical: page them.", ["OK", "Warning", "Critical"]),
        ("Does it ping?\n\nNo:\n  - Check the cable.\n\nYes:\n  - If DNS fails, fix it.", ["No", "Yes"]),
        (
            "If `Phase` is:\n\n- `Lost`, restore it.\n- `Bound`, stop.",
            ["If `Phase` is `Lost`", "If `Phase` is `Bound`"],
        ),
        (
            "If any of these is true, roll back:\n\n- errors are over 5%\n- p99 is over 2 s\n\nOtherwise go on.",
            ["If errors are over 5% or p99 is over 2 s", "Otherwise"],
        ),
        ("If you see this error:\n\n```\nconnection refused\n```\n\nrestart it.", ["If you see `connection refused`"]),
        (
            "If it is `Degraded`, look at the lag. If it is over 30 s, reseed; otherwise wait. If it is `Up`, stop.",
            ["If it is `Degraded` and the lag is over 30 s", "If it is `Degraded`", "If it is `Up`"],
        ),
        (
            "If there is a spike, see whether it follows a deploy. If it does, roll back. If there is none, stop.",
            ["If there is a spike", "If there is none"],
        ),
        (
            "If it still fails after the restart, escalate. If it is up, stop.",
            ["If it still fails after the restart", "If it is up"],
        ),
    ],
)
def test_finds_outcomes_that_share_a_sentence_or_span_several(passage, expected):
    assert outcomes(passage) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("| Hit | Reading | Do this |\n|-|-|-|\n| < 70 | cold cache | Warm it up |", ["Hit: < 70"]),
        (
            "| Stage | Who | What |\n|-|-|-|\n| dns | Net | Add the zone |\n| db | DBA | Free a slot |",
            ["Stage: dns", "Stage: db"],
        ),
        ("| Action | When |\n|-|-|\n| Add a node | `Status` is `Pending` |", ["`Status` is `Pending`"]),
        ("| Exit code | Step |\n|-|-|\n| 137 | 3 |\n| 1 | 4 |", ["Exit code: 137", "Exit code: 1"]),
        ("| | Calm | Attack |\n|-|-|-|\n| Rate | < 5 | > 50 |\n| Action | Wait | Block |", ["Rate: < 5", "Rate: > 50"]),
        ("| Field | Description |\n|-|-|\n| IsUp | 0 means that it is down. |\n| At | The time. |", ["IsUp: 0"]),
        ("Sample output:\n\n| Path | Meaning |\n|-|-|\n| /a | Busy paths need filters |", []),
    ],
)
def test_a_tables_tests_are_known_by_what_its_columns_hold(table, expected):
    assert outcomes(table) == expected


@pytest.mark.parametrize(
    "further",
    ["Failing that, if hits are below 70, warm it.", "Otherwise, hits below 70: warm it.", "elif hits < 70: warm it."],
)
def test_an_else_if_is_a_test_that_yields_to_those_before_it(further):
    branches = [found.branch for found in find_branches(f"If load is over 90, shed it.\n{further}\nOtherwise wait.")]
    assert [branch.fallback for branch in branches] == [False, True, False]
    assert (branches[1].outcome[-2:], branches[1].consequence) == ("70", "warm it.")


@pytest.mark.parametrize(
    "passage",
    [
        "If you want to keep the history, export it first.",
        "If the issue persists, contact support.",
        "Add a second node if needed.",
        "Check if the collector is running.",
        "Call a lane *bad* when it refuses more than 15%.",
        "Ensure:\n- Default route exists\n- No policy blocks the range",
        "Where:\n- `BUCKET` is the bucket's name\n- `TENANT` is the tenant's id",
        "[Limit]: https://example.com/a\n[Budget]: https://example.com/b",
        "**2. Drain the node.**\n\n**3. Reboot the node.**",
        "The objective is 99%. The `scope` field tells you where it lives.",
        "| Command | Why it is used |\n|--|--|\n| `kubectl get pods` | Lists all the pods |",
        "| Host | Errors |\n|--|--|\n| a | 3 |",
        "```\nif [ $n -gt 3 ]; then echo many; fi\n```",
        "",
    ],
)
def test_prose_that_does_not_depend_on_the_result_makes_no_branch(passage):
    assert outcomes(passage) == []


def test_where_the_first_row_that_fits_is_to_be_taken_the_later_ones_yield():
    table = "| Finding | Action |\n|-|-|\n| Fuel below 5 | Refuel it |\n| Mode is `Eco` | Switch it |"
    assert [found.branch.fallback for found in find_branches(table)] == [False, False]
    assert [found.branch.fallback for found in find_branches(f"Use the first row that fits.\n\n{table}")] == [
        False,
        True,
    ]


def test_a_word_that_the_guide_defines_stands_for_its_test():
    bad, _ = find_branches("We call a lane bad when it is above 2%. If any lane is bad, close it. Otherwise wait.")
    assert bad.branch.outcome == "If any lane is bad"
    assert [(bound.op, bound.value) for bound in bad.branch.condition.claim.bounds] == [(">", 2)]


def test_a_consequence_has_all_its_own_words_and_none_of_its_siblings():
    passage = (
        "If the wait is `Disk`, the database is fine. The volume is running out of room. Work out how long is left.\n\n"
        "```bash\ndf -h\n```\n\nIf that does not help, call Storage.\n\n"
        "If the wait is `Lock`, end the session.\n\nNever restart the primary."
    )
    disk, lock = find_branches(passage)
    assert passage[disk.start : disk.end] == passage[: passage.index("\n\nIf the wait is `Lock`")]
    assert disk.branch.consequence.startswith("the database is fine.")
    assert lock.branch.consequence == "end the session."


def test_an_expectation_is_a_branch_when_the_guide_says_what_follows_from_it():
    met, missed = find_branches("Expected: a size of 3, in which case reboot the host. Anything else: rejoin it.")
    assert (met.branch.consequence, missed.branch.consequence) == ("reboot the host.", "rejoin it.")


def test_a_matter_of_judgement_is_a_branch_with_no_condition():
    found = find_branches("If you judge that they can wait, slow down. If you judge that they cannot, keep going.")
    assert [each.branch.condition for each in found] == [None, None]


WORDS = (
    'if If otherwise not no rows is over under 5 30% `X` " ( ) , . : ; ? → | - \n \n\n ``` and or than of a the '
    "restart mostly to twice <!-- --> nissist: should one"
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.one_of(st.lists(st.sampled_from(WORDS.split(" ")), max_size=30).map(" ".join), st.text(max_size=80)))
def test_any_text_gives_spans_that_lie_in_it_in_order(passage):
    found = find_branches(passage)
    assert all(0 <= each.start < each.end <= len(passage) and each.branch.outcome for each in found)
    assert [each.end for each in found] == sorted(each.end for each in found)
