"""Stands in for a team's own tooling. It changes nothing but the sample telemetry beside it."""

from pathlib import Path

PROBES = Path(__file__).parent / "telemetry" / "ConnectionProbes.csv"


def disable_rule(rule: str, cluster: str) -> None:
    _restore_connections()
    print(f"Firewall rule {rule} is disabled in {cluster}.")


def drain_resolver(resolver: str) -> None:
    _restore_connections()
    print(f"Resolver {resolver} is out of service.")


def _restore_connections() -> None:
    PROBES.write_text(PROBES.read_text().replace(",0\n", ",1\n"))
