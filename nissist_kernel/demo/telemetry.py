"""Two sets of made-up telemetry for the sample incident, as CSV files."""

import csv
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

CLUSTERS = {"fir-01": "north", "fir-02": "north", "fir-03": "north", "oak-01": "south", "oak-02": "south"}
OUTAGE_MINUTES = 34
Row = tuple[object, ...]


def write_telemetry(folder: Path, now: datetime, regional: bool) -> None:
    """A firewall rule cuts off one cluster or, if `regional`, a DNS resolver fails its whole region."""
    chance = random.Random(0)
    minutes = [((now - timedelta(minutes=ago)).isoformat(), ago < OUTAGE_MINUTES) for ago in range(120, -1, -1)]
    tables = {
        "ConnectionProbes": _probes(minutes, chance, regional),
        "FirewallDenials": _denials(minutes, chance, regional),
        "ResolverStats": _lookups(minutes, chance, regional),
        "Certificates": iter([("Host", "DaysLeft"), ("shop.example.com", 61), ("api.example.com", 2)]),
        "RequestLatency": _latencies(minutes, chance),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def _probes(minutes: list[tuple[str, bool]], chance: random.Random, regional: bool) -> Iterator[Row]:
    yield "Timestamp", "Region", "Cluster", "Source", "Target", "Value"
    for time, outage in minutes:
        for cluster, region in CLUSTERS.items():
            down = outage and (region == "north" if regional else cluster == "fir-02")
            yield time, region, cluster, "Storefront", "Inventory", int(chance.random() < (0.08 if down else 0.98))


def _denials(minutes: list[tuple[str, bool]], chance: random.Random, regional: bool) -> Iterator[Row]:
    yield "Timestamp", "Cluster", "Target", "Rule", "Connections"
    for time, outage in minutes:
        for rule in ("deny-scanners", "deny-legacy-tls"):
            yield time, "fir-02", "Inventory", rule, chance.randint(0, 6)
        if outage and not regional:
            yield time, "fir-02", "Inventory", "deny-east-west", chance.randint(180, 260)


def _lookups(minutes: list[tuple[str, bool]], chance: random.Random, regional: bool) -> Iterator[Row]:
    yield "Timestamp", "Region", "Resolver", "Lookups", "Failed"
    for time, outage in minutes:
        for region, number in ((region, number) for region in ("north", "south") for number in (1, 2, 3)):
            sick = outage and regional and (region, number) == ("north", 2)
            lookups = chance.randint(9000, 11000)
            yield time, region, f"dns-{region}-{number}", lookups, int(lookups * (0.6 if sick else 0.004))


def _latencies(minutes: list[tuple[str, bool]], chance: random.Random) -> Iterator[Row]:
    yield "Timestamp", "Service", "Instance", "LatencyMs"
    for time, _ in minutes:
        yield from ((time, "Inventory", f"inventory-{number}", chance.randint(40, 90)) for number in (1, 2))
