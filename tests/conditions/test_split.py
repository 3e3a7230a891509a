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
    "passage",
    [
        "If you want to keep the history, export it first.",
        "If the issue persists, contact support.",
        "Add a second node if needed.",
        "Check if the collector is running.",
        "The objective is 99%. The `scope` field tells you where it lives.",
        "| Command | Why it is used |\n|--|--|\n| `kubectl get pods` | Lists all the pods |",
        "| Host | Errors |\n|--|--|\n| a | 3 |",
        "```\nif [ $n -gt 3 ]; then echo many; fi\n```",
        "",
    ],
)
def test_prose_that_does_not_depend_on_the_result_makes_no_branch(passage):
    assert outcomes(passage) == []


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
