from support.kusto_server import KustoServer

import nissist_kernel
from nissist_kernel import demo


def test_the_sample_incident_goes_the_same_way_through_the_real_client(tmp_path, monkeypatch):
    demo.lay_out(tmp_path / "sample")
    monkeypatch.chdir(tmp_path / "sample")
    embedded = nissist_kernel.run(demo.INCIDENT)
    with KustoServer(tmp_path / "sample/telemetry") as server:
        remote = nissist_kernel.run(demo.INCIDENT, cluster=server.url, database="ops")
    queries = [step.code for step in remote.steps if step.ran and step.language == "kusto"]
    assert len(queries) > 1
    assert [sent.code for sent in server.received if not sent.code.startswith(".")] == queries
    assert (remote.status, remote.advice) == (embedded.status, embedded.advice)
    assert remote.status == "approval"
