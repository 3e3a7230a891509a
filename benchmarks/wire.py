"""500,000 rows of every Kusto type, from a loopback server to a DataFrame: Nissist beside the SDK with its helper.

python benchmarks/wire.py [--rows N] [--repeats N]
"""

import argparse
import gc
import json
import random
import statistics
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
from azure.kusto.data import KustoClient, KustoConnectionStringBuilder
from azure.kusto.data.helpers import dataframe_from_result_table

from nissist_kernel.engines.registry import Engines
from nissist_kernel.engines.result import Request
from nissist_kernel.settings import load_settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.kusto_server import KustoServer, Reply, frames, table

TYPES = ["datetime", "timespan", "string", "long", "int", "real", "bool", "guid", "decimal", "dynamic"]


def make_body(count: int) -> bytes:
    """Seeded rows, with one cell in fifty null."""
    chance, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)

    def row(number: int) -> list[object]:
        days = chance.choice(["", "", "", "1.", "12."])
        clock = f"{chance.randrange(24):02}:{chance.randrange(60):02}:{chance.randrange(60):02}"
        cells = [
            f"{start + timedelta(seconds=number):%Y-%m-%dT%H:%M:%S}.{chance.randrange(10**7):07}Z",
            f"{days}{clock}.{chance.randrange(10**7):07}",
            f"host-{chance.randrange(5000)}",
            chance.randrange(10**12),
            chance.randrange(600),
            chance.random() * 1000,
            chance.random() < 0.5,
            str(uuid.UUID(int=chance.getrandbits(128))),
            f"{chance.random() * 1000:.4f}",
            {"attempt": chance.randrange(5)},
        ]
        return [None if chance.random() < 0.02 else cell for cell in cells]

    response = frames(table({f"a_{name}": name for name in TYPES}, [row(number) for number in range(count)]))
    return json.dumps(response, separators=(",", ":")).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    body = make_body(args.rows)
    with KustoServer() as server, KustoClient(KustoConnectionStringBuilder.with_no_authentication(server.url)) as sdk:
        engines = Engines(load_settings(cluster=server.url, database="bench"), {})
        sides: dict[str, Callable[[], pd.DataFrame]] = {
            "sdk": lambda: dataframe_from_result_table(sdk.execute_query("bench", "T").primary_results[0]),
            "nissist": lambda: engines.run(Request("kusto", "T", True, datetime.now(UTC))).tables[0],
        }
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(args.repeats):
            for name, fetch in sides.items():
                server.script.append(Reply(body=body))
                gc.collect()
                start = time.perf_counter()
                shape = fetch().shape
                seconds[name].append(time.perf_counter() - start)
                assert shape == (args.rows, len(TYPES))
    medians = {f"{name}_s": round(statistics.median(times), 2) for name, times in seconds.items()}
    ratio = round(statistics.median(seconds["sdk"]) / statistics.median(seconds["nissist"]), 1)
    print(json.dumps({"rows": args.rows, "megabytes": round(len(body) / 1e6), **medians, "ratio": ratio}))


if __name__ == "__main__":
    main()
