"""The typed forms of the magic. Each is a flag, so free text is never a command."""

import difflib
import re
import shlex
from dataclasses import dataclass

from nissist_kb.errors import NissistError
from nissist_widgets.panel import ACCOUNTS, Press

# Those that run or decide something quote the token on the card.
WITH_TOKEN = {
    "run": "[NAME=VALUE ...]: run the step, approving it if it needs that",
    "auto": "[NAME=VALUE ...]: run read-only steps until a person is needed",
    "set": "NAME=VALUE ...: fill in or change values",
    "draft": ": have the language model draft a query for a manual step",
    "accept": ": take a model's draft or correction into the step's cell, to approve there",
    "skip": "[N]: skip the step, taking its branch N",
    "done": "[at=TIME] [WHAT HAPPENED]: you did the step; with %%nissist, the body is its output",
    "onward": "[at=TIME] [WHAT HAPPENED]: you did it, and the steps listed under it; then as --auto",
    "finish": "[at=TIME] [WHAT HAPPENED]: you did the whole fix (on a menu, fix N); close as mitigated",
    "hold": ": turn autopilot off",
    "cell": ": put the pending step's cell back, if it was deleted",
    "choose": "N: answer the question",
    "goto": "N: take another step, branch or guide",
    "back": ": go back one step",
    "recheck": ": see whether the fault has cleared",
    "teach": "CONDITION: keep your last answer as a rule",
    "mark": "STEP|LETTER confirmed|ruled-out: judge a check or an entry on the board",
    "clock": "TIME|now: move the incident's clock",
    "connection": "NAME: run Kusto steps on this connection",
}
WITHOUT_TOKEN = {
    "new": "TEXT: open a separate incident",
    "note": "TEXT: add a note to the record",
    "ask": "QUESTION: have the language model answer from the guides and the record",
    "kql": "QUERY: run your own read-only query on the incident's connection",
    "resume": "[INCIDENT]: carry on after a restart or a handover",
    "resolve": "[TOKEN] mitigated|escalated|false-alarm [TEXT]: close the incident with a summary",
    "reopen": "[INCIDENT]: carry on with an incident that was closed",
    "step": "ID: a step's cell, which Nissist writes",
    "help": ": this list",
}
TOKEN = re.compile(r"[A-Za-z\d]{4}")
FLAG = re.compile(r"--([a-z]+)(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Typed:
    press: Press  # its flag is empty for free text
    token: str = ""


def parse(line: str, body: str) -> Typed:
    found = FLAG.fullmatch("--help" if line.strip().lower() in ("help", "?", "-h") else line.strip())
    if found is None:
        return Typed(Press("", line.strip(), body))
    flag, text = found[1], found[2] or ""
    if flag in WITHOUT_TOKEN and not (flag == "resolve" and TOKEN.fullmatch(first_word(text)[0])):
        return Typed(Press(flag, text, body))
    if flag not in WITH_TOKEN | WITHOUT_TOKEN:
        close = difflib.get_close_matches(flag, [*WITH_TOKEN, *WITHOUT_TOKEN], 1)
        raise NissistError(
            f"There is no --{flag}. " + (f"Did you mean --{close[0]}?" if close else "See %nissist --help.")
        )
    token, text = first_word(text)
    if not token:
        raise NissistError(f"--{flag} needs the token under the card, as in: %nissist --{flag} 7KQ2")
    if flag in ("run", "auto", "set"):
        return Typed(Press(flag, values=_values(text)), token.upper())
    when = ""
    if flag in ACCOUNTS and text.startswith("at="):
        when, text = first_word(text.removeprefix("at="))
    return Typed(Press(flag, text, body, when=when), token.upper())


def first_word(text: str) -> tuple[str, str]:
    first, rest = [*text.split(None, 1), "", ""][:2]
    return first, rest


def forms() -> str:
    described = [(f"--{flag} TOKEN", help_) for flag, help_ in WITH_TOKEN.items()]
    described += [(f"--{flag}", help_) for flag, help_ in WITHOUT_TOKEN.items()]
    split = ((f"{flag} {help_.partition(': ')[0]}".strip(), help_.partition(": ")[2]) for flag, help_ in described)
    return "\n".join(f"%nissist {form}\n    {meaning}" for form, meaning in split)


def _values(text: str) -> dict[str, str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    try:
        pairs = [word.partition("=") for word in words]
    except ValueError as error:
        raise NissistError(f'{error}. Quote a value that has spaces or an apostrophe: name="it\'s here"') from error
    if bad := next((name for name, sign, _ in pairs if not sign), None):
        raise NissistError(f'{bad!r} is not NAME=VALUE. Quote anything that has spaces: "pod name=web 1"')
    return {name: value for name, _, value in pairs}
