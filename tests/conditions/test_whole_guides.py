"""Wordings that were met in whole guides."""

import pytest

from nissist_kernel.engines.result import Result


@pytest.mark.parametrize(
    ("passage", "result", "wrong"),
    [
        (
            "If it looks scary to you, wake the team. Otherwise close the alert.",
            Result(text="NAME   DEPTH\nmail   5200\n"),
            1,
        ),
        (
            "A clock skew above 500 ms outranks the rest: evict it. With the clock in order but more than 90 percent "
            "of slots used, sweep the leases. If neither is true, page the secondary.",
            "Member,SlotsUsedPct,ClockSkewMs | a3,97,40",
            2,
        ),
    ],
)
def test_otherwise_needs_siblings_that_were_understood(bench, passage, result, wrong):
    assert bench.decide(passage, result).taken != wrong


def test_a_column_that_only_explains_is_no_part_of_the_condition(bench):
    passage = (
        "| EgressPct | Reading | Do this |\n|---|---|---|\n"
        "| above 90 | Links are full | Shift traffic |\n| 90 or less | Origin is slow | Page the origin team |"
    )
    assert bench.decide(passage, "EgressPct | 97").taken == 0


def test_a_reported_message_keeps_its_not(bench):
    passage = "If it says the cache is full, flush it. If instead it says it could not get a licence, renew the key."
    assert bench.decide(passage, Result(text='level=error msg="could not get a licence" title=t1\n')).taken == 1


@pytest.mark.parametrize(
    ("passage", "result", "taken"),
    [
        ("If a row comes back, use it. If there is none, order one.", "Name | a", 0),
        ("If a row comes back, use it. If there is none, order one.", "Name", 1),
        (
            "Complaints that the cache is full are cured by `wren flush`. If it says the disk is slow, move it.",
            Result(text="level=warn the cache is full\n"),
            0,
        ),
        (
            "| Program | State | Do |\n|---|---|---|\n| stocktake | active | Wait for it to end |\n"
            "| anything else | active | Kill the session now |",
            "Program,State | repricer,active",
            1,
        ),
    ],
)
def test_the_branch_is_taken(bench, passage, result, taken):
    assert bench.decide(passage, result).taken == taken


def test_a_state_that_no_branch_names_fits_none(bench):
    passage = "**Queued** means it is waiting: wait. **Settled** means it is paid: close it."
    assert [judgement.holds for judgement in bench.decide(passage, "Id,State | 1,Held").judgements] == [False, False]
