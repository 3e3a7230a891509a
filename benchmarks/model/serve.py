"""Run a command against a stand-in for a model, on loopback.

    python benchmarks/model/serve.py --replay FOLDER nissist drill DRILLS
    python benchmarks/model/serve.py --nonsense plausible nissist drill DRILLS

With --replay, a request is answered from FOLDER/answers/NAME.json. One that has no answer yet fails, and is written to
FOLDER/requests/NAME.md for a model elsewhere to answer.
An answer can lead to a further request, so repeat until none is new.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from support import nonsense
from support.model_server import ModelServer, Status


def name_of(call):
    return f"{call.prompt}-{hashlib.sha256(json.dumps(call.body['messages']).encode()).hexdigest()[:10]}"


def replay(folder, unanswered, call):
    answer = folder / "answers" / f"{name_of(call)}.json"
    if answer.is_file():
        return answer.read_text(encoding="utf-8")
    unanswered.add(name_of(call))
    text = "\n\n".join(f"===== {message['role']} =====\n{message['content']}" for message in call.body["messages"])
    (folder / "requests").mkdir(parents=True, exist_ok=True)
    (folder / "requests" / f"{name_of(call)}.md").write_text(text + "\n", encoding="utf-8")
    return Status(503)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--replay", type=Path, metavar="FOLDER")
    source.add_argument("--nonsense", choices=["arbitrary", "plausible"])
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args, unanswered = parser.parse_args(), set()
    reply = partial(replay, args.replay, unanswered) if args.replay else getattr(nonsense, args.nonsense)
    with ModelServer({"*": reply}) as server:
        settings = {"NISSIST_MODEL__URL": server.url, "NISSIST_MODEL__NAME": "stand-in"}
        status = subprocess.run(args.command, env=os.environ | settings, check=False).returncode
    print(json.dumps({"calls": Counter(server.prompts), "unanswered": len(unanswered)}), file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
