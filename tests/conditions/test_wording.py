"""Stock phrases of runbooks, each against a result that it is true of and one that it is not."""

import pytest

PODS = "Name,Status | a,Running | b,{}"
FLAGS = "Name,Available,Degraded | a,True,{}"


@pytest.mark.parametrize(
    ("outcome", "fits", "does_not"),
    [
        ("the above command shows a nonzero ExitCode", "Name,ExitCode | a,5", "Name,ExitCode | a,0"),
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
    ],
)
def test_a_phrase_is_read_both_ways(bench, outcome, fits, does_not):
    passage = f"If {outcome}, restart it. Otherwise close the ticket."
    assert [bench.decide(passage, result).taken for result in (fits, does_not)] == [0, 1]
