import pytest

import nissist_kb
from nissist_kb.search.embedding import default_embedder

GUIDES = {
    "mail/backlog.md": """# Postbox: outbound mail is backing up

Use this when `PostboxQueueAge` fires, or when receipts and password reset mails arrive late.

## Look at the queue

```kusto
MailQueue | where Pool == "<pool>" | summarize max(Depth) by bin(Timestamp, 10m)
```

## Find the deferring server

```kusto
Deferrals | summarize count() by Server, Reply
```

A reply of "421 4.7.28 unusual rate of unsolicited messages" comes from a provider that throttles us.
""",
    "db/replica-lag.md": """# When a Cellar read replica lags

Applications notice replica lag as stale reads: a customer saves something and the next page does not show it.

## Measure the lag

```kusto
ReplicaStatus | where Shard == "<shard>" | summarize max(LagSeconds) by Replica
```

## Find the blocking query

```kusto
Sessions | where Blocking | project Query, Duration
```
""",
    "network/On%2DCall-Handbook.md": """# Backbone packet loss

Traffic between clusters crosses the regional backbone, and shows retransmits when it loses packets.

## List recent maintenance

```kusto
Maintenance | where Region == "<region>"
```

## Is a backbone gateway dropping packets?

```kusto
GatewayCounters | where Region == "<region>" | summarize sum(Dropped) by Gateway
```

## FAQ

### How do I get access to the gateways?

Request the operator role. It expires after eight hours.

## Terminology

- **Optic**: the transceiver in a gateway's port.
""",
}


@pytest.fixture
def write(tmp_path):
    def write(files, folder="guides"):
        for path, text in files.items():
            (tmp_path / folder / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / path).write_text(text, encoding="utf-8")
        return tmp_path / folder

    return write


@pytest.fixture
def guides(write):
    return write(GUIDES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "kb"


@pytest.fixture
def minilm():
    return default_embedder() or pytest.skip("the embedding model cannot be downloaded")


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setenv("NISSIST_EMBEDDING", "off")


@pytest.fixture(params=["minilm", "no_model"])
def either_search(request):
    """Runs a test with the embedding model, and again with keywords alone."""
    request.getfixturevalue(request.param)


@pytest.fixture
def kb(either_search, guides, out):
    return nissist_kb.build([guides], out)
