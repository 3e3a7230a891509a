"""How likely it is that a runbook which search found is about a text at all.

The evidence means the same among three guides as among thousands.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nissist_kb.search.words import TROUBLE, alike, spaced, split, term, terms
from nissist_kernel.agents.lexicon import is_coined, is_misspelt, is_ordinary, listed, wording
from nissist_kernel.agents.names import read_name
from nissist_kernel.agents.tokens import codes, prefix

if TYPE_CHECKING:
    from nissist_kb.knowledge import Hit, KnowledgeBase
    from nissist_kb.nodes import Node, Runbook
    from nissist_kb.search.index import Evidence

NAME_AND_SYMPTOM, OWN_WORDS, ITS_SUBJECT = 2.0, 2.0, 1.5  # what each adds to the log-odds
NAME_ALONE, ANOTHER_SYSTEM, REQUEST = -2.5, -2.0, -7.0
OPENING = 200  # characters
# Not that of a tracker, which a number follows, nor of whoever reports it.
_PROPER = re.compile(r"(?<![Ff]rom )(?<![Cc]ustomer )(?<! at )\b[A-Z][a-z]+(?![a-z]|\W{1,2}\d)")
_NAMED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b")
_QUOTED = re.compile(r"[\"“`]([^\"”`\n]{10,80})[\"”`]")
SYMPTOMS = (TROUBLE | alike(TROUBLE)) - set(terms("not no over cross reach much many"))


def with_odds(kb: KnowledgeBase, text: str, hits: Sequence[Hit]) -> list[tuple[Hit, float]]:
    """Each hit with the log-odds that its runbook is about the text, best first."""
    query = kb.index.read(text)
    evidence = kb.index.evidence(query, [hit.node.id for hit in hits]) if hits else []
    wishes = sum(bool(wording(name).search(text)) for name in ("request", "all_well"))
    wishes *= not wording("complaint").search(text)
    proper = set(filter(is_coined, _PROPER.findall(text)))
    ranked = []
    for hit, each in zip(hits, evidence, strict=True):
        runbook = kb.runbook(hit.node.runbook)
        odds = _log_odds(each, hit.score - bool(hit.named_by)) + REQUEST * wishes
        odds += _weight_of_its_name(kb, query.text, runbook) + OWN_WORDS * has_its_own_words(text, runbook)
        odds += ITS_SUBJECT * (gives_its_subject(text, hit.node) or _is_in_trouble(text, proper, runbook))
        ranked.append((hit, odds + ANOTHER_SYSTEM * _is_about_another(proper, runbook)))
    return sorted(ranked, key=lambda pair: -pair[1])


def has_its_own_words(text: str, runbook: Runbook) -> bool:
    """Whether the text quotes a message that the runbook has, or has a name that begins as its examples do."""
    written = runbook.text.lower()
    starts = {start for code in codes(text) if len(start := prefix(code)) > 1 and not is_ordinary(start)}
    is_quoted = any(message.lower() in written for message in _QUOTED.findall(text))
    return is_quoted or any(re.search(rf"(?<![\w-]){start}-(?:[\w-]*\d|xx|nn|<)", written) for start in starts)


def gives_its_subject(text: str, entry: Node) -> bool:
    """Whether the text names the thing that the first check needs, if that is not one that most guides need."""
    names = (read_name(hole.name) for hole in entry.action.parameters if hole.kind == "text")
    nouns = {name.bare.head for name in names if not name.generic} - listed("kubernetes") - listed("numerous")
    return any(re.search(rf"\b{re.escape(noun)}(?:[ _]?(?:id|name))?[:= ]+\w", text, re.I) for noun in nouns)


def names_its_system(text: str, runbook: Runbook) -> bool:
    """Whether both have a word with a capital in mid-sentence, which makes a name of an ordinary word."""
    return not set(_NAMED.findall(text)).isdisjoint(_NAMED.findall(runbook.text[:OPENING]))


def _is_in_trouble(text: str, proper: set[str], runbook: Runbook) -> bool:
    """Whether the text has some trouble with the system that the runbook opens with."""
    return any(name in runbook.text[:OPENING] for name in proper) and not SYMPTOMS.isdisjoint(terms(text))


def _is_about_another(proper: set[str], runbook: Runbook) -> bool:
    """Whether the text has made-up names, and the runbook knows none of them."""
    written = f"{runbook.title} {runbook.source.path} {runbook.text}".lower()
    return not any(name.lower() in written for name in proper) and not all(map(is_misspelt, proper))


def _weight_of_its_name(kb: KnowledgeBase, text: str, runbook: Runbook) -> float:
    """What it says that the text has the system's own name from the title.

    With the title's trouble, or some trouble somewhere, chatter around them says nothing against the guide. With
    nothing else of the title, the name makes the guide look likelier than it is: a system has more than one fault.
    """
    said = set(terms(text))
    title = split(spaced(" ".join([runbook.title, *runbook.names[:1]])).lower())
    names = {word for word in title if term(word) in said and kb.index.is_rare(term(word)) and is_coined(word)}
    symptoms = [word for word in title if word not in names and (word.endswith("ing") or term(word) in SYMPTOMS)]
    similar = said | alike(said)
    is_its_trouble = any({term(word), term(word.removeprefix("re"))} & similar for word in symptoms)
    is_located = said & SYMPTOMS and any(not code.isupper() for code in codes(text))
    if names and (is_its_trouble or is_located):
        return NAME_AND_SYMPTOM
    is_alone = similar.isdisjoint(terms(" ".join(word for word in title if word not in names)))
    return NAME_ALONE if names and is_alone and not wording("complaint").search(text) else 0.0


def _log_odds(evidence: Evidence, score: float) -> float:
    """A logistic fit on model-labelled incidents, each with its guide and with that guide left out."""
    if evidence.meaning is None:
        return 8.2 * evidence.explained + 4.7 * evidence.title + 3.6 * math.log1p(evidence.matches) - 11.4
    return 9.5 * evidence.meaning + 1.0 * evidence.explained + 1.9 * evidence.title + 18.0 * score - 9.6
