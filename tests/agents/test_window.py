from datetime import UTC, datetime, timedelta

import pytest

from nissist_kernel.agents.window import misses_incident

NOW = datetime(2026, 6, 10, 12, 0, tzinfo=UTC)
STARTED = NOW - timedelta(minutes=40)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("kusto", "T | where t between (datetime(2025-04-04 11:22:45) .. datetime(2025-04-04 11:30))"),
        ("kusto", "T | where t between (datetime(2026-06-10 08:00) .. 1h)"),
        ("kusto", "T | where t > datetime(2025-01-01) and t <= todatetime('2025-01-02')"),
        ("kusto", "let a = datetime(2025-01-01); let b = a + 2h; T | where t between (a .. b)"),
        ("kusto", "T | where startofday(t) == datetime(2026-06-08)"),
        ("kusto", "T | where t > datetime(2026-07-01)"),
        ("kusto", "T // | where t > ago(1h)\n| where t < datetime(2026-06-10T11:00:00Z)"),
        ("bash", "az monitor metrics list --start-time 2025-01-01T00:00Z --end-time '2025-01-01T06:00Z'"),
        ("bash", 'journalctl --since "2025-01-01 10:00" --until "2025-01-01 11:00"'),
        ("sql", "SELECT * FROM t WHERE at BETWEEN '2025-01-01' AND '2025-01-02'"),
    ],
)
def test_a_window_that_cannot_hold_the_incident_is_explained(language, code):
    assert "empty result proves nothing" in misses_incident(language, code, NOW, STARTED)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("kusto", "T | take 5"),
        ("kusto", "T | where t > ago(5m)"),
        ("kusto", "T | where t > datetime(2025-01-01)"),
        ("kusto", "T | where t between (datetime(2026-06-10 10:20) .. datetime(2026-06-10 12:00))"),
        ("kusto", "T | where t between (datetime(2026-06-10 11:00) .. now())"),
        (
            "kusto",
            "T | where t >= datetime(2026-06-10) and t <= datetime(2026-06-10) + totimespan(24h) - totimespan(1ms)",
        ),
        ("kusto", "T | where t <= endofday(datetime(2026-06-10))"),
        ("kusto", "T | summarize Seen = max(t) by Host | where Seen < ago(1d)"),
        ("kusto", "T | where t between (ago(8d) .. ago(7d))"),
        ("kusto", "Certs | where Expires < now() + 30d"),
        ("kusto", "Certs | where Expires > now() + 30d"),
        ("kusto", "T | where t > ago(1h) // | where t < datetime(2025-01-01)"),
        ("kusto", "union (T | where t between (datetime(2025-01-01) .. 1d)), (T | where t > ago(1h))"),
        ("bash", "kubectl logs cart-0 --since=10m"),
        ("bash", "az rest --url 'https://example.com/x?api-version=2023-01-01'"),
    ],
)
def test_a_window_that_can_hold_it_or_none_at_all_passes(language, code):
    assert misses_incident(language, code, NOW, STARTED) == ""


@pytest.mark.parametrize(
    ("language", "code"), [("kusto", "let back = 30m; T | where t > ago(back)"), ("bash", "kubectl logs a --since=1h")]
)
def test_an_alert_from_last_week_is_not_cleared_by_the_last_hour(language, code):
    assert "Move the clock" in misses_incident(language, code, NOW, NOW - timedelta(days=7))
