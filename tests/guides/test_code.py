import pytest

from nissist_kb.guides.code import Snippet, inline_commands, read_block
from nissist_kb.guides.shell import OWN_TERMINAL, split_commands


@pytest.mark.parametrize(
    ("label", "content", "language", "code"),
    [
        ("", "Jobs\n| where Ok == 1", "kusto", "Jobs\n| where Ok == 1"),
        ("KQL", "Jobs", "kusto", "Jobs"),
        ("", "kubectl get pods", "bash", "kubectl get pods"),
        ("", "Get-ClusterNode", "powershell", "Get-ClusterNode"),
        ("", "SELECT a FROM b", "sql", "SELECT a FROM b"),
        ("console", "(db_used_bytes / db_quota_bytes) * 100", "promql", "(db_used_bytes / db_quota_bytes) * 100"),
        ("console", "$ oc get pods \\\n  -A\nNAME  READY\nweb  1/1", "bash", "oc get pods \\\n  -A"),
        ("", "PS C:\\> Get-Disk\nNumber Size", "powershell", "Get-Disk"),
        ("console", "# systemctl status web\nActive: failed", "bash", "systemctl status web"),
        ("bash", "$ cat <<EOF\nline\nEOF\nline", "bash", "cat <<EOF\nline\nEOF"),
        ("bash", "oc get pods\nNAME   READY\nweb    1/1", "bash", "oc get pods"),
        ("powershell", "[pscustomobject]@{ A = 1 }", "powershell", "[pscustomobject]@{ A = 1 }"),
        ("powershell", "Name Size\n---- ----\nC    9", "", ""),
        ("console", "spec:\n  workers: 4", "", ""),
        ("bash", "E0219 01:25:20.8 writer.go:226] failed", "", ""),
        ("", "no space left on device", "", ""),
        ("", '{"a": 1}', "", ""),
        ("yaml", "kubectl get pods", "", ""),
        ("output", "kubectl get pods", "", ""),
    ],
)
def test_code_is_told_from_prompts_output_and_configuration(label, content, language, code):
    snippet = read_block(label, content)
    assert (snippet.language, snippet.code) == (language, code)


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Run `mailer queue reload`.", ["mailer queue reload"]),
        ("cap it, `mailer limit --to 8` and move on", ["mailer limit --to 8"]),
        ("Do not run `kubectl delete pod web`.", []),
        ("It fails with `schema version mismatch`.", []),
        ("Raise `merge.max_mbps` in the `search` pool.", []),
        ("The log shows `no space left on device`.", []),
    ],
)
def test_only_a_code_span_that_is_to_be_run_is_a_command(text, commands):
    assert [snippet.code for _, _, snippet in inline_commands(text)] == commands


@pytest.mark.parametrize(
    "block",
    [
        "> ```bash\n> kubectl get pods\n> ```",
        "- a\n  - b\n\n    ~~~\n    kubectl get pods\n    ~~~",
        "Run:\n\n    kubectl get pods",
        "Run:\n\n    ```bash\n    kubectl get pods\n    ```",
        "<details><summary>Pods</summary>\n```bash\nkubectl get pods\n```\n</details>",
        '=== "Linux"\n\n    ```bash\n    kubectl get pods\n    ```',
        "<pre>\nkubectl get pods\n</pre>",
        "Check them with `kubectl get pods`.",
        "<!--\n```bash\nkubectl get nodes\n```\n-->\n```bash\nkubectl get pods\n```",
    ],
)
def test_code_is_found_wherever_it_is_written(read, block):
    assert read(f"# Pods\n\n{block}\n").codes == ["kubectl get pods"]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("oc get pods -n <name space>\n# then\noc logs \\\n  <pod>", 2),
        ("POD=$(oc get pods -o name)\noc logs $POD", 1),
        ("cd /var/log\nls", 1),
        ("for p in a b; do\n  oc logs $p\ndone\noc get pods", 1),
        ("oc apply -f - <<EOF\nkind: Pod\nEOF\noc get pods", 1),
        ("oc get pods |\n  grep web", 1),
    ],
)
def test_only_independent_commands_are_split(code, count):
    assert len(split_commands(Snippet("bash", code))) == count


@pytest.mark.parametrize(
    "opener",
    ["ssh core@<node>", "oc rsh -n etcd etcd-0", "oc debug node/<node>", "kubectl exec -it web -- /bin/sh"],
)
def test_commands_after_a_session_opens_run_there(read, opener):
    guide = read(f"# A\n\n```bash\n{opener}\n```\n\nThen:\n\n```bash\ndf -h\nkubectl get pods\nexit\nuptime\n```")
    there = f"in the session opened by `{opener}`"
    assert [step.action.place for step in guide.steps] == [OWN_TERMINAL, there, "", there, ""]


@pytest.mark.parametrize(
    ("lead", "code", "place"),
    [
        ("Run this on each node:", "df -h", "on each node"),
        ("SSH into the affected host and look:", "df -h", "on the affected host"),
        ("List the pods on each node:", "kubectl get pods", ""),
        ("Look:", "sh-5.1# df -h", "where the prompt is `sh-5.1#`"),
        ("Look:", "ssh web-1 df -h", ""),
    ],
)
def test_a_step_knows_where_it_is_meant_to_run(read, lead, code, place):
    assert read(f"# A\n\n{lead}\n\n```bash\n{code}\n```").entry.action.place == place
