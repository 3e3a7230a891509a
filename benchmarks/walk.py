"""Walk guides as an engineer would, log every card, and count the acts against doing the same from the page.

    python benchmarks/walk.py GUIDES benchmarks/walks.toml --out FOLDER [--browser [dark]] [--no-wrappers]

docs/walks.md states the policy and the rule for counting. Steps see only stand-ins and text filters on PATH.
"""

import argparse
import json
import re
import shlex
import shutil
import tomllib
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path

from walk_seats import Browser, Direct

from nissist_kernel.frontends.views import story
from nissist_kernel.loop.errands import batches
from nissist_kernel.loop.proposal import FOR_THE_WRAPPER
from nissist_kernel.record import events as ev
from nissist_kernel.safety.approval import runs_unasked
from nissist_kernel.settings.sources import read_file
from nissist_kernel.settings.trust import grant_trust
from nissist_widgets.render import as_text

FILTERS = ("bash", "sh", "env", "cat", "grep", "head", "tail", "sort", "wc")
MAX_MOVES = 40
BY_HAND = {"copy": 1, "paste": 1, "click": 1}  # into a terminal or a query editor, and run


def lay_out(folder, guides, plan):
    """A team's folder: the guides unedited, made-up tables, and stand-in tools."""
    for name in ("guides", "data", "bin"):
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
    for walk in plan["walk"]:
        (folder / "guides" / walk["guide"]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(guides / walk["guide"], folder / "guides" / walk["guide"])
    for name, columns in plan["tables"].items():
        rows = (json.dumps(row(columns, n, plan["now"])) for n in range(60))
        (folder / "data" / f"{name}.jsonl").write_text("\n".join(rows))
    for name in FILTERS:
        (folder / "bin" / name).symlink_to(shutil.which(name))
    for name, answers in plan["tools"].items():
        cases = "".join(f"*{shlex.quote(k)}*) printf '%s\\n' {shlex.quote(v.strip())};;\n" for k, v in answers.items())
        (folder / "bin" / name).write_text(f'#!/bin/sh\ncase "$*" in\n{cases}esac\n')
        (folder / "bin" / name).chmod(0o755)
    settings = folder / "nissist.toml"
    settings.write_text(f'guides = ["guides"]\ndata = "data"\nnow = {plan["now"].isoformat()}\n{plan["wrappers"]}')
    grant_trust(settings, read_file(settings))


def row(columns, n, now):
    """The row of n minutes ago. Each column goes round its values, and "time" is that moment."""
    moment = (now - timedelta(minutes=n + 1)).isoformat()
    return {name: moment if values == "time" else values[n % len(values)] for name, values in columns.items()}


def play(seat, walk, tools):
    """Returns the acts, and the names of the values that were asked for."""
    acts, asked = Counter(search=1), []
    seat.begin(walk["incident"])
    for _ in range(MAX_MOVES):
        record = seat.record
        if isinstance(record.head, ev.Concluded | ev.Resolved) or (not record.pending and pick(record, walk) is None):
            break
        label, values = move(seat, walk, tools)
        asked += values
        seat.press(label, values)
        acts.update(click=1, edit=len(values))
        if record.pending and record.pending.by_hand and not record.pending.missing and label != "Skip":
            done = [step for step in seat.record.steps[len(record.steps) - 1 :] if step.performed]
            for batch in batches(done):
                acts.update(BY_HAND if batch[0].code else {})
    return acts, asked


def move(seat, walk, tools):
    """The engineer's policy: the button to press, and the values to type first."""
    record, labels = seat.record, seat.labels()
    step, position = record.pending, pick(record, walk)
    values = {name: value for name in seat.inputs() if (value := given(walk, name))}

    def last(*starts):
        return next(label for label in reversed(labels) if label.startswith(starts))

    if step is None:
        is_for_a_value = values and re.match("It needs (?!approval)", record.choices[position].evidence)
        return (last("Fill in"), values) if is_for_a_value else (last(f"{position + 1}. ", f"Did {position + 1},"), {})
    if step.missing:
        return (last("Fill in"), values) if all(value.name in values for value in step.missing) else ("Skip", {})
    if step.by_hand:
        is_question = step.branches and not last("Done").startswith("Done with")
        return last(f"{position + 1}. " if is_question else "Done"), {}
    if not step.failed and (runs_unasked(step) or only_stand_ins(step, tools)):
        return last("Run" if runs_unasked(step) else "Approve and run"), values
    named = (n for words in walk.get("choose", ()) for n, b in enumerate(step.branches, 1) if words in b.label)
    return next((last(f"{n}. ") for n in named), "Skip"), {}


def given(walk, name):
    bare = re.sub(r"[\W_]", "", name.casefold())
    return next((value for key, value in walk.get("values", {}).items() if key in bare), "")


def pick(record, walk):
    """The walk's guide, a choice that the walk names, "None of these", or the first branch or fix. None ends it."""
    wanted = [*walk.get("choose", ()), "None of these"] if record.steps else [walk["guide"]]
    found = (n for words in wanted for n, c in enumerate(record.choices) if words in f"{c.label} {c.evidence}")
    return next(found, next((n for n, choice in enumerate(record.choices) if choice.index is not None), None))


def only_stand_ins(step, tools):
    if "wrapper" in step.clearance.details:
        return True
    code = re.sub(r"'[^']*'|\"[^\"$`]*\"|\\\n|^#.*\n", " ", step.code, flags=re.M).strip()
    programs = {command.split()[0] for command in code.split("|")}
    return step.language == "bash" and not re.search(r"[;&<>`$(\n]", code) and programs <= {*tools, "grep"}


def from_the_page(record, walk):
    """The acts that the same steps take with the page open beside a terminal."""
    steps = list({s.code: s for s in record.steps if s.code and (s.ran or s.performed)}.values())
    acts, is_notebook = Counter(search=1, click=1), walk["guide"].endswith(".ipynb")
    edits = set()
    for step in steps:
        acts.update({} if is_notebook else BY_HAND)
        for value in (value for value in step.values if value.description != FOR_THE_WRAPPER):
            is_set_once = is_notebook or value.name.isupper()  # a notebook's variable, or the shell's
            edits.add((value.name, None if is_set_once else step.id))
    return acts + Counter(edit=len(edits), click=is_notebook)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("guides", type=Path)
    parser.add_argument("plans", type=Path, nargs="+", help="a later one replaces what it names")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--browser", nargs="?", const="light", choices=["light", "dark"])
    parser.add_argument("--no-wrappers", action="store_true")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    plan = {key: value for path in options.plans for key, value in tomllib.loads(path.read_text()).items()}
    out = options.out.resolve()
    folder, guides = out / "root" / "team", options.guides.resolve()
    plan["wrappers"] *= not options.no_wrappers
    totals = Counter()
    with ExitStack() as stack:
        kind = Browser if options.browser else Direct
        seat = kind(stack, folder, partial(lay_out, folder, guides, plan), options.browser)
        for walk in (walk for walk in plan["walk"] if re.search(options.only, walk["guide"])):
            acts, asked = play(seat, walk, plan["tools"])
            record, name = seat.record, Path(walk["guide"]).stem
            (out / f"{name}.txt").write_text("\n\n".join(map(as_text, story(record))))
            (out / f"{name}.presses.txt").write_text("\n\n".join(seat.finish(out / name)))
            page, ran = from_the_page(record, walk), sum(step.ran for step in record.steps)
            handed = sum(bool(step.code and step.performed) for step in record.steps)
            totals.update(page=page.total(), nissist=acts.total(), closings=isinstance(record.head, ev.Resolved))
            twice = [name for name, times in Counter(asked).items() if times > 1]
            figures = (name, ran, handed, page.total(), acts.total(), record.status, *twice)
            print("|", " | ".join(map(str, figures)), "|", flush=True)
    print(dict(totals), f"{totals['nissist'] / totals['page']:.2f}")


if __name__ == "__main__":
    main()
