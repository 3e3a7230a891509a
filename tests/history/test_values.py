import pytest

from nissist_kb.history.reports import read_report
from nissist_kb.history.values import Values
from nissist_kb.nodes import Source


@pytest.mark.parametrize(
    ("story", "code", "general"),
    [
        ("", "meshctl recycle --cluster birch-06 --workers 8", "meshctl recycle --cluster <cluster> --workers 8"),
        ("", "kubectl delete pod hub-7649b9bf8-d769g -n shop", "kubectl delete pod <pod> -n <namespace>"),
        ("", "kubectl rollout restart deploy/api -n kube-system", "kubectl rollout restart deploy/api -n kube-system"),
        ("Job bk-311 was running.", "harborctl backup pause bk-311", "harborctl backup pause <job>"),
        ("", "harborctl backup pause bk-311", "harborctl backup pause <name>"),
        ("In cluster fir-02.", "dnsctl flush edge-fir-02", "dnsctl flush edge-<cluster>"),
        ("On shard pay-07.", "dbctl reseed pay-07-r2", "dbctl reseed <name>"),
        ("From node n-11 to node n-12.", "vmctl move n-11 n-12", "vmctl move <node> <other node>"),
        ("The queue drain stalled.", "mailctl queue drain --for 2h", "mailctl queue drain --for 2h"),
        ("", "billctl route <invoice> --queue manual-tax", "billctl route <invoice> --queue manual-tax"),
        ("It was gift.lark.example.", "dnsctl propose lark.example", "dnsctl propose <name>"),
        ("", "kubectl apply -f fix-01.yaml", "kubectl apply -f fix-01.yaml"),
        ("", "kubectl set image deploy/api api=api:1.2.3", "kubectl set image deploy/api api=api:1.2.3"),
    ],
)
def test_an_incidents_own_values_become_parameters_and_settings_stay(story, code, general):
    lines = [(1, "# Outage"), (2, f"{story} Ran `{code}` and it recovered.")]
    incident = read_report(lines, Source(folder="", path="report.md", line=1))
    (fix,) = incident.fixes
    assert Values(incident).action(fix.action).code == general


@pytest.mark.parametrize("words", ["mapctl schema refresh --metro <metro>", "`mapctl schema refresh --metro <metro>`"])
def test_words_that_are_only_a_command_stay_whole(words):
    incident = read_report([(1, "# Outage")], Source(folder="", path="report.md", line=1))
    assert Values(incident).words(words) == words
