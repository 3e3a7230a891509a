"""The proofs for PowerShell, SQL and PromQL. The code here is classified as text, and never run."""

import pytest

from nissist_kernel.safety.proof import is_read_only

READS = {
    "powershell": [
        "# before any Repair-VirtualDisk\r\nGet-StorageJob",
        "get-service -Name 'Mail*' | ? Status -ne Running | ft Name,Status -AutoSize; Get-Date",
        r"Test-Path C:\Spool\held.txt",
        "Get-StoragePool -IsPrimordial $False |\n  Where-Object { $_.Size -gt 5 -and ($_.Name -like '*Stop-VM*') }",
    ],
    "sql": [
        "-- do not DROP it\nSELECT site, count(*) FROM jams WHERE kind IN ('DELETE', 'x') GROUP BY site;",
        'WITH j AS (SELECT "Belt", seen::date AS day FROM yard.jams) SELECT * FROM j JOIN belts b ON b.id = j."Belt"',
        "SELECT row_number() OVER (ORDER BY p95) FROM jams WHERE seen > now() - INTERVAL '1 hour'",
    ],
    "promql": ['sum(rate(jams_total{belt="north"}[5m]))'],
}
DOES_MORE = {
    "powershell": [
        "",
        "# nothing",
        "Get-Service |",
        "Get-Service | Stop-Service",
        "Get-Service; Restart-Computer",
        "Get-Service\rStop-Service a",
        "Get-Service (Stop-Service a)",
        'Get-Service "$(Stop-Service a)"',
        "Get-Service a#b; Stop-Service a",
        "Get-Service 'a\u2019; Stop-Service a; \u2018'",
        "Get-Service > services.txt",
        "Get-Service -ComputerName db-2",
        "Get-Service -Comp db-2",
        "Get-Process | Where-Object { $_.Kill() }",
        "Get-Process | Where-Object { $_.Priority = 1 }",
        "Get-Process | Where-Object { Stop-Service a }",
        "Get-Process | Select-Object { $_.Name }",
        "Get-ChildItem Env:",
        r"Get-Item \\db-2\share",
        r"Get-Content C:\notes.txt",
        "Get-Volume | Format-Volume",
    ],
    "sql": [
        "",
        "SELECT 1; SELECT 2",
        "SELECT 1 shutdown",
        "SELECT 1shutdown",
        "SELECT * INTO copy FROM jams",
        "SELECT * FROM jams FOR UPDATE",
        "WITH gone AS (DELETE FROM jams RETURNING *) SELECT * FROM gone",
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity",
        "SELECT yard.count(1)",
        "SELECT * FROM jams JOIN read_csv('a.csv') ON true",
        "SELECT * FROM 'a.csv'",
        "SELECT 1 /*! , sleep(9) */",
        "SELECT 1 --1, sleep(9)",
        r"SELECT 'a\', ', sleep(9) -- '",
        "SELECT password_hash FROM users",
    ],
    "promql": ["", "--help"],
}


@pytest.mark.parametrize(("language", "code"), [(k, code) for k, codes in READS.items() for code in codes])
def test_what_only_reads_is_proved(language, code):
    assert is_read_only(language, code)


@pytest.mark.parametrize(("language", "code"), [(k, code) for k, codes in DOES_MORE.items() for code in codes])
def test_what_may_do_more_is_not(language, code):
    assert not is_read_only(language, code)
