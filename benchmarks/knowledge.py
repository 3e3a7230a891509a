"""Time building and searching a folder of guides, beside LlamaIndex + FAISS + fastembed on the same folder.

    uv venv ../peers
    uv pip install --python ../peers --link-mode copy \\
        llama-index-core llama-index-vector-stores-faiss llama-index-embeddings-fastembed fastembed faiss-cpu
    python benchmarks/knowledge.py GUIDES --peer-python ../peers/bin/python --queries queries.jsonl --scale 10

`--rows` picks among build, first, warm and rebuild. With `--work DIR`, what was built is kept there, and a later run
without the row `build` uses it again.

Every measurement is a new process, with the models downloaded and the bytecode compiled.
The guides are copied, never edited in place.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from knowledge_sides import retitled

SIDES = Path(__file__).with_name("knowledge_sides.py")
REPEATS = 5
ROWS = ("build", "first", "warm", "rebuild")
QUERIES = [
    "Pod checkout-7d9f8 in namespace shop keeps restarting and is in CrashLoopBackOff on cluster west-2.",
    "The disk of node worker-3 is 94% full and will run out of space within four hours.",
    "Requests to the API time out for some customers since the last deployment, and the error rate is 12%.",
    "certificate about to expire",
    "The database replica is more than five minutes behind its primary.",
]


@dataclass(frozen=True)
class Side:
    """Nissist or the baseline, with its own Python and its own folder to build in."""

    name: str
    python: str
    out: Path

    def run(self, task: str, argument: object) -> dict[str, float]:
        """What the task reports, and `process`: the seconds from starting Python until it has ended."""
        start, before = time.perf_counter(), os.times()
        command = [self.python, str(SIDES), self.name, task, str(self.out), str(argument)]
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.out.with_name("bytecode"))}
        printed = subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | bytecode
        ).stdout
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        return {"process": time.perf_counter() - start, "cpu": cpu} | json.loads(printed.splitlines()[-1])


def measure(side: Side, guides: Path, queries: Path, rows: list[str]) -> dict[str, float]:
    figures = {}
    if "build" in rows or not side.out.exists():
        side.run("download", "")
        warm_up = side.out.with_name("warm-up")
        warm_up.mkdir(exist_ok=True)
        (warm_up / "a.md").write_text("# Warm up\n\n```bash\nuptime\n```\n\nIf the load is above 4, wait.\n")
        side.run("build", warm_up)
        build = side.run("build", guides)
        figures["full build, s"], figures["full build, CPU s"] = build["process"], build["cpu"]
        figures["memory to build, MB"] = build["megabytes"]
    if "warm" in rows:
        warm = side.run("warm", queries)
        figures["warm search, ms"], figures["memory to serve, MB"] = warm["milliseconds"], warm["megabytes"]
    if "first" in rows:
        firsts = (side.run("first", QUERIES[0])["process"] for _ in range(REPEATS))
        figures["new process to first result, s"] = statistics.median(firsts)
    return figures


def measure_rebuilds(side: Side, guides: Path) -> dict[str, float]:
    """Edit the title and the text of the guide of median size, so that it is both read and embedded again."""
    by_size = sorted(guides.rglob("*.md"), key=lambda path: path.stat().st_size)
    guide, edited = by_size[len(by_size) // 2], []
    side.run("build", guides)
    for number in range(REPEATS):
        guide.write_bytes(retitled(guide.read_bytes(), b"v%d" % number) + b"\nThen tell the team.\n")
        edited.append(side.run("build", guides)["process"])
    return {
        "rebuild after editing one guide, s": statistics.median(edited),
        "the same in a running kernel, s": side.run("edit", json.dumps([str(guides), str(guide)]))["seconds"],
        "rebuild with no change, s": statistics.median(side.run("build", guides)["process"] for _ in range(REPEATS)),
    }


def multiply(guides: Path, into: Path, times: int) -> None:
    """Copies that differ in their titles and in one long word in eight, since equal texts are embedded only once."""
    for number in range(times):
        mark = b"q" + bytes([ord("a") + number % 26])

        def vary(word: re.Match[bytes], mark: bytes = mark) -> bytes:
            return word[0] if zlib.crc32(word[0]) % 8 else word[0] + mark

        copy = Path(shutil.copytree(guides, into / f"team-{number}"))
        for path in copy.rglob("*.md") if number else ():
            path.write_bytes(retitled(re.sub(rb"(?<= )[a-z]{5,}(?= )", vary, path.read_bytes()), mark))


def show(header: list[str], rows: list[list[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    sys.stdout.flush()


def compare(header: list[str], first: dict[str, float], second: dict[str, float]) -> None:
    rows = [[what, first[what], second[what], second[what] / first[what]] for what in first if what in second]
    show(["", *header], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("guides", type=Path)
    parser.add_argument("--peer-python", help="a Python that has the baseline's packages; without it, Nissist alone")
    parser.add_argument("--queries", type=Path, help='JSON Lines with a "query" on each line')
    parser.add_argument("--scale", type=int, help="also measure Nissist on this many times the guides")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--work", type=Path, help="a folder to keep the builds in")
    args = parser.parse_args()
    lines = args.queries.read_text(encoding="utf-8").splitlines() if args.queries else []
    with tempfile.TemporaryDirectory() as name:
        scratch = (args.work or Path(name)).resolve()
        guides, queries = scratch / "guides", scratch / "queries.json"
        if not guides.exists():
            shutil.copytree(args.guides, guides)
        queries.write_text(json.dumps([json.loads(line)["query"] for line in lines if line.strip()] or QUERIES * 20))

        nissist = Side("nissist", sys.executable, scratch / "nissist")
        ours = measure(nissist, guides, queries, args.rows)
        if args.peer_python:
            theirs = measure(Side("baseline", args.peer_python, scratch / "baseline"), guides, queries, args.rows)
            compare(["Nissist", "Baseline", "Baseline / Nissist"], ours, theirs)
        elif ours:
            show(["", "Nissist"], [list(row) for row in ours.items()])
        if "rebuild" in args.rows:
            rebuilds, full = measure_rebuilds(nissist, guides).items(), ours.get("full build, s")
            show(["", "Nissist", "Full build / this"], [[what, s, full / s if full else ""] for what, s in rebuilds])
        if args.scale:
            many = scratch / f"guides-{args.scale}"
            if not many.exists():
                multiply(args.guides, many, args.scale)
            large = measure(
                Side("nissist", sys.executable, scratch / f"nissist-{args.scale}"), many, queries, args.rows
            )
            compare(["The guides", f"{args.scale} times the guides", "Growth"], ours, large)


if __name__ == "__main__":
    main()
