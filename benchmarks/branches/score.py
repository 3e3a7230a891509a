"""Score the splitter and the matcher on single decisions, in process.

    python benchmarks/branches/score.py [-v] [--only GLOB] CASES.jsonl...

A case is right if the branch taken has all of `say` and none of `never_say`, or if it asks where it has to.
It is wrong if any other branch is taken. Where no branch is found, Nissist asks.
"""

import argparse
import io
import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import pandas as pd

from nissist_kb.conditions.split import find_branches
from nissist_kb.nodes import Action, Link, Node, Source
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.evaluate import match


def plain(text):
    return " ".join(re.sub(r"[`*]", "", text).lower().split())


def play(case):
    """The verdict, the step and the decision."""
    code = case.get("command", "Result")
    found = find_branches(case["after"], case["lead"], code)
    node = Node(
        id=case["id"],
        intent=case["title"],
        action=Action(code=code, text=case["lead"]),
        linker=tuple(Link(**dict(each.branch)) for each in found),
        source=Source(folder="", path="case.md", line=1),
        runbook="case",
    )
    if "csv" in case:
        result = Result(tables=(pd.read_csv(io.StringIO(case["csv"]), keep_default_na=False, na_values=[""]),))
    else:
        result = Result(text=case["stdout"])
    decision = match(node, result, datetime.fromisoformat(case["now"]), code)
    if decision.taken is None:
        return ("right" if case["expect"] == "question" else "asked"), node, decision
    advice = plain(node.branches[decision.taken].consequence)
    said = all(plain(s) in advice for s in case["say"]) and not any(plain(s) in advice for s in case["never_say"])
    return ("right" if said and case["expect"] == "conclusion" else "wrong"), node, decision


def explain(verdict, case, node, decision):
    print(f"\n## {verdict} {case['id']}, wanted {case['say'] or case['why']} | {case['lead']}\n{case['after']}")
    print("  >>", " ; ".join(re.sub("  +", "  ", case.get("csv") or case["stdout"]).splitlines()[:9])[:420])
    for at, (branch, judgement) in enumerate(zip(node.branches, decision.judgements, strict=True)):
        print(f"  {'*' if at == decision.taken else '-'} [{branch.outcome}] {judgement.holds}: {judgement.evidence}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each miss")
    parser.add_argument("--only", default="*", help="a glob over the cases' ids")
    args = parser.parse_args()
    for file in args.files:
        counts = Counter()
        for case in (json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()):
            if not Path(case["id"]).match(args.only):
                continue
            verdict, node, decision = play(case)
            counts.update([verdict, case["expect"], f"{case['expect']} {verdict}"])
            if args.verbose and verdict != "right":
                explain(verdict, case, node, decision)
        total = counts["conclusion"] + counts["question"]
        figures = {
            "file": file.name,
            "cases": total,
            "decidable": round(counts["conclusion right"] / max(counts["conclusion"], 1), 3),
            "undecidable": round(counts["question right"] / max(counts["question"], 1), 3),
            "wrong": round(counts["wrong"] / max(total, 1), 3),
        }
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
