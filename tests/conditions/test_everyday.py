"""Whole passages as teams write them, each with a result and the advice that it calls for."""

import pytest

from nissist_kernel.engines.result import Result

DESCRIBED = "Name: portal\nStatus:\n  Conditions:\n    Status: {}\n    Type: Ready\n"
BY_DEFAULT = "By default, restart the worker. If the backlog is over 500, page the owner."
BUT_FOR = "Restart the worker, except when the backlog is over 500: then page the owner."
THE_EXCEPTION = "Normally you just restart the worker. The exception is a backlog over 500, where you page the owner."
LISTED = "If `web-tls` is listed, restart the gateway. If it is missing from the list, issue the secret."
BY_BEARER = (
    "Loss of 2% or less is within contract: return the ticket. If it is over 2%, the bearer decides. "
    "For `fibre` see [Light](#light); for `cellular` see [Allowance](#allowance)."
)
BY_COIL = (
    "If it runs less than 20% of the time, call the fitter.\n\nIf it runs more than that, look at the coil. "
    "Below -15 it is iced: defrost it. At -15 or warmer it is overloaded, so take out a tray."
)
BY_PHASE = (
    "A batch in phase `Held` has not left, so remind the signer. A batch in phase `Queued` is ready and has not been "
    "picked up, so kick the sender."
)
BY_ENDING = (
    "An ending of `Refused` means that the password changed, so enter the new one.\n"
    "An ending of `CursorLost` is ours to repair, with `syncctl rewind`."
)
BY_SIDE = (
    "|Pattern|Action|\n|--|--|\n|NoRoute greater than NoLogin|Use the reserve|\n"
    "|NoLogin greater than NoRoute|Offer the key|\n|Equal|Phone the desk|"
)
BOTH = (
    "You want both: lag under 5 seconds and the thread running. Got both, promote it now. "
    "Missing either one, hand over to the DBA."
)
LIMITS = "less than 2 gb free -> trim the spool\ndisk fine but uplink below 500 -> send previews\nboth fine -> wake us"
ONE_LANE = (
    "If all lanes are over 75%, resolve the page.\n\n"
    "If only one lane is under 75%, clean that reader. With two or more under it, restart the gantry."
)
COMMONEST = (
    "Only the leading code matters. A few of each are normal.\n\n- `E1`: fix the records.\n- `E2`: sign it again."
)
THE_OTHERS = "If it is `audit`, defer it. Nothing else can be switched off, so for any other feature ask the registry."
HURRIED = "if its bigmail they want us slower, slow down\nanyone else => rotate the address\n\nNO, makes it worse"
FIRST_ROW = "If the first tenant submitted more than 10,000 runs, throttle it. If not, add workers."


def either(first, second):
    return f"If {first}, restart it. If {second}, page the owner."


@pytest.mark.parametrize(
    ("passage", "result", "advice"),
    [
        (BY_DEFAULT, "Backlog | 9", "restart the worker"),
        (BY_DEFAULT, "Backlog | 900", "page the owner"),
        (BUT_FOR, "Backlog | 900", "page the owner"),
        (THE_EXCEPTION, "Backlog | 900", "page the owner"),
        (THE_EXCEPTION, "Backlog | 9", "restart the worker"),
        (LISTED, "Name,Age | api-tls,2d", "issue the secret"),
        (LISTED, "Name,Age | web-tls,2d", "restart the gateway"),
        (BY_BEARER, "Bearer,LossPct | cellular,9", "Allowance"),
        (BY_BEARER, "Bearer,LossPct | fibre,9", "Light"),
        (BY_COIL, "CoilC,RunsPct | -23,90", "defrost it"),
        (BY_PHASE, "Batch,Phase | b1,Queued", "kick the sender"),
        (BY_ENDING, "Connector,Ending | c1,CursorLost", "syncctl rewind"),
        (BY_SIDE, "NoRoute,NoLogin | 1,8", "Offer the key"),
        (THE_OTHERS, "Feature | search", "ask the registry"),
        ("Use remedy 3 when Paying is true, and remedy 4 when it is false.", "Paying | false", "remedy 4"),
        ("READY `0/0` means it is off: start it.\n\nWith READY `2/2` all looks well, so wait.", "READY | 2/2", "wait"),
        (COMMONEST, "Code,Failures | E1,2 | E2,41", "sign it again"),
        (HURRIED, "provider,n | postino,30", "rotate"),
        (HURRIED, "provider,n | bigmail,30", "slow down"),
        (FIRST_ROW, "Tenant,Submitted | oak,14300 | elm,900", "throttle"),
        (BOTH, "LagSeconds,ThreadRunning | 0,false", "hand over"),
        (BOTH, "LagSeconds,ThreadRunning | 0,true", "promote"),
        (LIMITS, "box,disk_free_gb,uplink_kbps | b,61,140", "send previews"),
        (LIMITS, "box,disk_free_gb,uplink_kbps | b,61,900", "wake us"),
        (ONE_LANE, "Lane,Pct | a,30 | b,40 | c,90", "restart the gantry"),
        ("If Overdue is true, start one: `ovenctl defrost`. If not, order a heater.", "Overdue | true", "defrost"),
        ("Timeouts: call the network team. Denials: rotate the key.", "Message | read timed out", "network team"),
        ("There should be three. With fewer, start another. With more, stop one.", "Members | 4", "stop one"),
        ("Open means it gave up: use the cache. Closed is healthy, so look upstream.", "State | Closed", "upstream"),
    ],
)
def test_the_advice_is_that_of_the_case_at_hand(bench, passage, result, advice):
    taken = bench.decide(passage, result).taken
    assert taken is not None
    assert advice in bench.node(passage).branches[taken].consequence


@pytest.mark.parametrize(
    ("first", "second", "fits_first", "fits_second"),
    [
        ("Ready is True", "it is False", Result(text=DESCRIBED.format(True)), Result(text=DESCRIBED.format(False))),
        ("Mismatch is true", "it is false", "Zone,Home,Mismatch | a,b,true", "Zone,Home,Mismatch | a,a,false"),
        ("every disk has `Locked = Off`", "not", "Disk,Locked | a,Off | b,Off", "Disk,Locked | a,On | b,Off"),
        ("you see that any pod is not Running", "not", "Pod,Status | a,Running | b,Error", "Pod,Status | a,Running"),
        ("OldKey and NewKey differ", "they match", "OldKey,NewKey,Part | a,b,c", "OldKey,NewKey,Part | a,a,c"),
        ("only iOS exceeds 9", "only Web does", "IosFailed,WebFailed | 70,3", "IosFailed,WebFailed | 3,70"),
        ("the flag is enabled", "it is disabled", "Flag,State | x,on", "Flag,State | x,off"),
        ("the job is still running", "it has finished", "Job,State | a,Running", "Job,State | a,Completed"),
        ("the queue is empty", "there is a backlog", "Queue,Depth | x,0", "Queue,Depth | x,900"),
        ("the field is null", "it has a value", "Id,Owner | a,", "Id,Owner | a,kim"),
        ("no zone is over 8 degrees short", "one is", "Zone,ShortfallC | a,2 | b,3", "Zone,ShortfallC | a,2 | b,27"),
        ("anything is outstanding", "it is zero", "Invoiced,Outstanding | 90,40", "Invoiced,Outstanding | 90,0"),
        ("it is half of yesterday's or less", "it is not", "Today,Yesterday | 40,90", "Today,Yesterday | 200,90"),
        ("it has doubled since yesterday", "it is the same", "Today,Yesterday | 200,90", "Today,Yesterday | 90,90"),
        ("all five are up", "any are missing", "BrokersUp | 5", "BrokersUp | 4"),
        ("it is older than 5 minutes", "it is recent", "Seen | 2026-03-10T11:00Z", "Seen | 2026-03-10T11:59Z"),
        ("three or more hosts have errors", "it is one or two", *(f"Host,Errors | a,7 | b,4 | c,{n}" for n in (5, 0))),
        (
            "the new revision has over three times as many errors as the previous one",
            "not",
            "Revision,Errors | r10,412 | r9,38",
            "Revision,Errors | r10,38 | r9,412",
        ),
    ],
)
def test_each_of_two_outcomes_is_reached(bench, first, second, fits_first, fits_second):
    assert [bench.decide(either(first, second), result).taken for result in (fits_first, fits_second)] == [0, 1]


@pytest.mark.parametrize(
    ("passage", "result"),
    [
        ("Is `level` on debug? Set it to info. Otherwise rotate.", Result(text='level: warn\ndebugPort: "6060"\n')),
        ("All in one rack? Check the switch. Scattered across racks: roll back.", "Host,Timeouts | a,80 | b,95 | c,71"),
    ],
)
def test_what_the_result_does_not_show_is_not_taken_for_the_first_or_the_last_case(bench, passage, result):
    taken = bench.decide(passage, result).taken
    assert taken is None or bench.node(passage).branches[taken].outcome == "Otherwise"


def test_where_after_a_verb_of_finding_is_no_condition(bench):
    passage = "`Full` means too many parcels: book a van.\n\n`Lost` means some are astray. Part C finds where they are."
    assert [link.outcome for link in bench.node(passage).branches] == ["`Full`", "`Lost`"]


def test_the_reason_for_the_next_step_is_no_outcome(bench):
    assert not bench.node("Single days are noisy, so work out the week's ratio from that table:").branches


@pytest.mark.parametrize(
    ("lead", "passage", "rows"),
    [
        ("List the silent ones.", "If two are quiet, call. If none is, wait.", "Station | a | b | c"),
        ("There are two messages.", "The first means a bad record. The second means no server.", "Detail | bad record"),
        ("List the add-ons, for the LMA.", "No LMA row: install it. `Ready`: read its log.", "Name,State | ssh,Ready"),
        ("See if HealthChecks are enabled.", "If `HealthChecks` are enabled, wait. Otherwise reboot.", "Name | all"),
        ("List outages.", "Active on Storage or Queues: wait. No rows: roll back.", "Status,Service | Active,Maps"),
        (
            "Count the calls.",
            "If there are no calls, it depends on which object:\n\n- `Net`: read its events and otherwise call us",
            "Kind,Calls | Net,4",
        ),
    ],
)
def test_words_that_the_result_cannot_bear_out_decide_nothing(bench, lead, passage, rows):
    assert bench.decide(passage, rows, lead).taken is None


def test_a_bare_answer_is_the_value_of_the_field_that_the_step_reads(bench):
    passage = "If `limitReached` is `true`, raise the limit. Otherwise wait."
    assert bench.decide(passage, Result(text="true\n"), "Print `limitReached`.").taken == 0


def test_an_order_to_run_a_command_is_no_outcome(bench):
    assert not bench.node("Reap that app's sessions with `poolctl reap --app <app>` and tell its owners.").branches


def test_a_list_of_what_has_expired_needs_no_times(bench):
    passage = "If nothing has expired, extend the vault. Otherwise check for holds."
    assert bench.decide(passage, "SetId,SizeGiB | s1,670", "Find the largest expired set.").taken == 1


def test_a_column_that_is_named_for_a_state_counts_the_things_in_it(bench):
    passage = "If more than half of the drives are offline, call the vendor. Otherwise wait."
    assert [bench.decide(passage, f"Offline,Total | {n},8", "Count the drives.").taken for n in (5, 1)] == [0, 1]
