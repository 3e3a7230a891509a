"""Stock phrases of runbooks, each against a result that it is true of and one that it is not."""

import pytest

PODS = "Name,Status | a,Running | b,{}"
DAYS = "Day,ReadPct | 2026-03-08,{} | 2026-03-09,{}"
WINDOW = "Starts,Ends | 2026-03-10T10:00Z,2026-03-10T{}:00Z"
TIMES = "DeployedAt,FirstError | 2026-03-10T10:00Z,2026-03-10T{}:00Z"
USERS = "User,Downloads | a,22 | b,31 | c,{}"
RUNS = "Node,LastRun | a,2026-03-10T11:00Z | b,{}T11:30Z"
CONDITIONS = "controller,type,status | a,Degraded,False | b,Degraded,{}"
FLAGS = "Name,Available,Degraded | a,True,{}"


@pytest.mark.parametrize(
    ("outcome", "fits", "does_not"),
    [
        ("the above command shows a nonzero ExitCode", "Name,ExitCode | a,5", "Name,ExitCode | a,0"),
        ("any node reports <code>Stale</code>", "Node,State | a,Stale", "Node,State | a,Fresh"),
        ("the pod or its node is `Failed`", PODS.format("Failed"), PODS.format("Running")),
        ("any volume is protected", "Volume,ProtectionStatus | c,Off | d,On", "Volume,ProtectionStatus | c,Off"),
        ("a step has errors", "Step,ErrorDetail | a,quota spent | b,", "Step,ErrorDetail | a, | b,"),
        ("the `relay` logs show `disk quota hit`", "Message | disk quota hit", "Message | listening"),
        ("it binds to `127.0.0.1:<port>`", "Message | binds to 127.0.0.1:80", "Message | binds to 0.0.0.0:80"),
        ("it never leaves `queued`", "Phase | queued | queued", "Phase | queued | built"),
        ("the lag of partition 3 is over 100", "Partition,Lag | 3,500 | 4,0", "Partition,Lag | 3,5 | 4,900"),
        ("any node has not run for over 4 hours", RUNS.format("2026-03-08"), RUNS.format("2026-03-10")),
        ("there is more in stock than on order", "Stock,OnOrder | 9,2", "Stock,OnOrder | 2,9"),
        ("After is less than half of `RowsBefore`", "RowsBefore,After | 100,9", "RowsBefore,After | 100,90"),
        ("only `live` fails above 2%", "Mode,FailPct | live,9 | static,1", "Mode,FailPct | live,9 | static,8"),
        ("every lot is bad", "Lots,BadLots | 3,3", "Lots,BadLots | 3,1"),
        ("the difference is within 100 either way", "Difference | -40", "Difference | -4000"),
        ("the wait is within what is allowed", "WaitMs,AllowedMs | 5,60", "WaitMs,AllowedMs | 90,60"),
        ("the pin has a value", "Name,Pin | a,v4", "Name,Pin | a,<none>"),
        ("a controller is degraded", CONDITIONS.format("True"), CONDITIONS.format("False")),
        ("its tier is `release`", "Project,Tier | a,release", "Project,Tier | a,nightly"),
        ("the query below returns results", "Name | a", "Name"),
        ("in step 2 the Status was Stopped", "Status,Code | Stopped,5", "Status,Code | Running,2"),
        ("the status isn't listed as `Running`", PODS.format("Pending"), PODS.format("Running")),
        ("any ping fails", "Target,PingSucceeded | a,False | b,True", "Target,PingSucceeded | a,True"),
        ("port `443` or `80` is missing", "Port | 443", "Port | 443 | 80"),
        ("you see both `a-1` and `a-2`", "Name | a-1 | a-2", "Name | a-1"),
        ("they are expired", "Name,NotAfter | a,2026-01-01", "Name,NotAfter | a,2027-01-01"),
        ("the subnet has no NAT Gateway", "Subnet,NatGateway | a,", "Subnet,NatGateway | a,nat1"),
        ("a proxy is configured", "Name,Proxy | a,squid | b,squid", "Name,Proxy | a,<none> | b,<none>"),
        ("it is healthy", FLAGS.format("False"), FLAGS.format("True")),
        ("it is unhealthy", FLAGS.format("True"), FLAGS.format("False")),
        ("the count has not reached zero", "Count | 3", "Count | 0"),
        ("the version differs between nodes", "Node,Version | a,1.2.0 | b,1.3.0", "Node,Version | a,1.2.0 | b,1.2.0"),
        ("heartbeats are missing", "Computer,Heartbeats | a,0", "Computer,Heartbeats | a,60"),
        ("the most recent rate is over 97%", DAYS.format(50, 99), DAYS.format(99, 50)),
        ("the latest day is more than double the day before", DAYS.format(10, 30), DAYS.format(10, 15)),
        ("peak CPU is above 90%", "CpuPct | 95", "CpuPct | 50"),
        ("the signal is between -70 and -95", "SignalDbm | -83", "SignalDbm | -60"),
        ("the 1h burn rate is over 14", "BurnRate1h | 18", "BurnRate1h | 3"),
        ("CPU is under 100m", "Name,CPU(cores) | a,40m", "Name,CPU(cores) | a,340m"),
        ("it has waited 10+ minutes", "WaitMinutes | 17", "WaitMinutes | 3"),
        ("fewer than 16 addresses are left", "UsedIps,UsableIps | 1010,1019", "UsedIps,UsableIps | 900,1019"),
        ("the table is over 90% full", "Entries,MaxEntries | 99,100", "Entries,MaxEntries | 30,100"),
        ("all of them are silent", "Silent,Total | 4,4", "Silent,Total | 2,4"),
        ("some but not all are silent", "Silent,Total | 2,4", "Silent,Total | 4,4"),
        ("one replica is missing", "NAME,READY | a,5/6", "NAME,READY | a,6/6"),
        ("fewer are ready than wanted", "NAME,READY | a,1/2", "NAME,READY | a,2/2"),
        ("both are at zero", "Scans,Labels | 0,0", "Scans,Labels | 412,0"),
        ("it is `Error` with exit code 78", "Reason,ExitCode | Error,78", "Reason,ExitCode | Error,1"),
        ("space is above 90%", "SpaceUsedPct,InodesUsedPct | 97,22", "SpaceUsedPct,InodesUsedPct | 38,99"),
        ("both are running", "IoRunning,SqlRunning | Yes,Yes", "IoRunning,SqlRunning | Yes,No"),
        ("we are inside the window right now", WINDOW.format(13), WINDOW.format(11)),
        ("the first error came after the deploy", TIMES.format(11), TIMES.format("09")),
        ("any user is above ten times the median", USERS.format(900), USERS.format(90)),
        ("`b` is worse than `a` by more than 2%", "Arm,ErrorPct | a,6 | b,9", "Arm,ErrorPct | a,6 | b,6.8"),
        ("the address is in `10.40.0.0/16`", "Address | 10.40.2.1", "Address | 52.168.14.9"),
        ("they are all from one address", "Ip | 192.0.2.1 | 192.0.2.1", "Ip | 192.0.2.1 | 192.0.2.9"),
        ("there are over 1,000 keys from one channel", "Channel,Keys | a,2000", "Channel,Keys | a,20"),
        ("any partition has fewer than 2 replicas", "Partition,Replicas | 0,3 | 1,1", "Partition,Replicas | 0,3 | 1,2"),
        ("DKIM is pass", "Dkim,Spf | pass,fail", "Dkim,Spf | fail,pass"),
        ("it has not been seen for over 15 minutes", "LastSeen | 2026-03-10T11:00Z", "LastSeen | 2026-03-10T11:59Z"),
        ("it says `Column 'Id' does not exist here`", "Error | Column 'Age' does not exist here", "Error | Too slow"),
    ],
)
def test_a_phrase_is_read_both_ways(bench, outcome, fits, does_not):
    passage = f"If {outcome}, restart it. Otherwise close the ticket."
    assert [bench.decide(passage, result).taken for result in (fits, does_not)] == [0, 1]
