"""The selector: which of the retrieved runbooks applies, if any.

Search always has a best hit. Whether that hit is any good is judged here, from evidence that means the same among
three guides as among thousands.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from nissist_kb.knowledge import Hit, KnowledgeBase
from nissist_kb.search.intents import Intent, Likeness, compare
from nissist_kb.search.words import ASKING, EVERYDAY, TROUBLE, alike, spaced, split, term, terms
from nissist_kernel.agents.lexicon import is_coined
from nissist_kernel.agents.pointers import find_pointer
from nissist_kernel.agents.tokens import codes

if TYPE_CHECKING:
    from nissist_kb.nodes import Link, Node
    from nissist_kb.search.index import Evidence

CANDIDATES = 5
UNRELATED, RELATED = -0.6, 0.2  # log-odds; between the two, the engineer is asked
NAME_AND_SYMPTOM, NEIGHBOUR = 3.5, 1.5  # what each adds to the log-odds
LIKELY, SURE, CLEAR_LEAD = 0.0, 1.5, 1.5  # log-odds, for the guide that another one describes
ODDS_TO_SCORE = 0.01  # lets the evidence settle a near tie
MARGIN = 0.02  # of score, within which two runbooks are close
NAMED_MARGIN = 0.1  # when both answer to the alert's name, their wording says little about which is meant
SAME_WORDS = 0.85
CLEAR_STEP, CLEAR_ANSWER = 0.62, 0.7
VERY_CLEAR_STEP = 0.8
STEP_MARGIN = 0.05
SETTING_CHARACTERS = 200
SPECIFIC = 3  # telling words in common; with fewer, as in "check the node's disk", it is advice and not a pointer
SYMPTOMS = (TROUBLE | alike(TROUBLE)) - set(terms("not no over cross reach much many"))


@dataclass(frozen=True)
class Selection:
    """With "chosen" the first hit is the one; with "close" the hits are the choices; with "none" the nearest misses."""

    verdict: Literal["chosen", "close", "none"]
    hits: tuple[Hit, ...]
    reason: str


NOWHERE = Selection("none", (), "No one guide clearly covers this step.")


def select(kb: KnowledgeBase, text: str, names: Sequence[str] = (), links: Sequence[str] = ()) -> Selection:
    """The runbook for an incident, given its text and any alert names and runbook links that came with it."""
    hits = kb.search(text, CANDIDATES, names=names, links=links)
    if named := [hit for hit in hits if hit.named_by]:
        close = _distinct(kb, [hit for hit in named if hit.score > named[0].score - NAMED_MARGIN])
        if len(close) > 1:
            return Selection("close", close, f"More than one guide answers to {named[0].named_by}.")
        return Selection("chosen", _distinct(kb, hits), f"It is the guide for {named[0].named_by}.")

    plausible = [(hit, odds) for hit, odds in _with_odds(kb, text, hits) if odds > UNRELATED]
    if not plausible:
        return Selection("none", tuple(hits), "No guide covers this.")
    standing = [(hit.score + ODDS_TO_SCORE * odds, odds, hit) for hit, odds in plausible]
    standing.sort(key=lambda each: -each[0])
    lead, odds, best = standing[0]
    close = _distinct(kb, [hit for score, _, hit in standing if score > lead - MARGIN])
    if len(close) > 1:
        return Selection("close", close, "More than one guide fits.")
    if odds < RELATED or plausible[0][0] is not hits[0]:
        return Selection("close", _distinct(kb, [best, hits[0]]), "No guide clearly fits, though some come near.")
    return Selection("chosen", _distinct(kb, [best, *hits]), "It fits the incident clearly better than any other.")


def related(kb: KnowledgeBase, text: str) -> tuple[Hit, ...]:
    """Every runbook that is likely to be about the incident, without the nearest misses."""
    return _distinct(kb, [hit for hit, odds in _with_odds(kb, text, kb.search(text, CANDIDATES)) if odds > RELATED])


def _with_odds(kb: KnowledgeBase, text: str, hits: Sequence[Hit]) -> list[tuple[Hit, float]]:
    query = kb.index.read(text)
    evidence = kb.index.evidence(query, [hit.node.id for hit in hits]) if hits else []
    return [
        (hit, log_odds(each) + NAME_AND_SYMPTOM * _has_name_and_symptom(kb, query.text, hit))
        for hit, each in zip(hits, evidence, strict=True)
    ]


def _has_name_and_symptom(kb: KnowledgeBase, text: str, hit: Hit) -> bool:
    """Whether the text has the system's own name from the title, with the title's trouble or some trouble somewhere.

    Chatter around the two then says nothing against the guide. The name alone is not enough: not every
    request about a system is the incident that its guide covers.
    """
    runbook, said = kb.runbook(hit.node.runbook), set(terms(text))
    title = split(spaced(" ".join([runbook.title, *runbook.names[:1]])).lower())
    names = {word for word in title if term(word) in said and kb.index.is_rare(term(word)) and is_coined(word)}
    symptoms = [word for word in title if word not in names and (word.endswith("ing") or term(word) in SYMPTOMS)]
    similar = said | alike(said)
    is_its_trouble = any({term(word), term(word.removeprefix("re"))} & similar for word in symptoms)
    is_located = said & SYMPTOMS and any(not code.isupper() for code in codes(text))
    return bool(names) and bool(is_its_trouble or is_located)


def log_odds(evidence: Evidence) -> float:
    """That a runbook is about the incident at all: a logistic fit on model-labelled incidents, in and out of scope."""
    matches = math.log1p(evidence.matches)
    if evidence.meaning is None:
        return 8.2 * evidence.explained + 4.7 * evidence.title + 3.6 * matches - 10.0
    return 7.3 * evidence.meaning + 7.1 * evidence.explained + 2.6 * evidence.title + 2.8 * matches - 10.4


def select_next(kb: KnowledgeBase, node: Node, link: Link) -> Selection:
    """The step or runbook, elsewhere, that a consequence describes without a link. With "none" it is a verdict."""
    if link.intent and (step := _described_step(kb, node, link.intent)).verdict == "chosen":
        return step
    pointer = None if link.href else find_pointer(link.consequence)
    hits = kb.search(pointer.subject, CANDIDATES + 1) if pointer and pointer.subject else []
    hits = [hit for hit in hits if hit.node.runbook != node.runbook and hit.node.action.code is not None]
    if not pointer or not hits:
        return NOWHERE
    is_sent = pointer.is_explicit or bool(link.intent)
    # A team's guide means that team's other guides.
    standing = {
        hit.node.id: odds + (NEIGHBOUR if hit.node.source.folder == node.source.folder else -NEIGHBOUR)
        for hit, odds in _with_odds(kb, pointer.subject, hits)
        if _title_words(kb, pointer.subject, hit) and (is_sent or _has_name_and_symptom(kb, pointer.subject, hit))
    }
    likely = [hit for hit in hits if standing.get(hit.node.id, -math.inf) > LIKELY]
    best = _distinct(kb, sorted(likely, key=lambda hit: -standing[hit.node.id]))
    if not best:
        return NOWHERE
    lead, *rest = (standing[hit.node.id] for hit in best)
    shared = _title_words(kb, pointer.subject, best[0])
    is_named = len(shared) > 1 or any(map(is_coined, shared))
    if is_named and lead > SURE and all(lead - odds > CLEAR_LEAD for odds in rest):
        return Selection("chosen", best, "It is the guide that the words describe.")
    is_worth_asking = pointer.is_explicit or (is_named and lead > SURE)
    return Selection("close", best, "Does it mean one of these guides?") if is_worth_asking else NOWHERE


def _title_words(kb: KnowledgeBase, text: str, hit: Hit) -> set[str]:
    """The telling words of a runbook's title that the text has, or has another word for."""
    said = set(terms(text))
    telling = (said | alike(said)) - EVERYDAY - ASKING
    return {word for word in split(spaced(kb.runbook(hit.node.runbook).title).lower()) if telling & {*terms(word)}}


def _described_step(kb: KnowledgeBase, node: Node, request: str) -> Selection:
    others = [hit.node.runbook for hit in kb.search(request, CANDIDATES) if hit.node.runbook != node.runbook]
    intents = [intent for runbook in others for intent in _ways_in(kb, runbook)]
    like = [each for each in compare(request, intents, kb.index, kb.embedder) if len(each.shared) >= SPECIFIC]
    hits = _distinct(kb, [Hit(kb.node(each.node), each.score) for each in like])
    if not hits or not _is_clear(kb, like[0]) or (hits[1:] and hits[1].score > hits[0].score - STEP_MARGIN):
        return NOWHERE
    return Selection("chosen", hits, "It does what the guide describes as the next step.")


def answer(kb: KnowledgeBase, question: str) -> Node | None:
    """The FAQ entry or term that answers a question."""
    intents = [Intent(node, intent) for node, intent in kb.index.answers.items()]
    like = compare(question, intents, kb.index, kb.embedder)
    return kb.node(like[0].node) if like and like[0].score >= CLEAR_ANSWER else None


def _is_clear(kb: KnowledgeBase, likeness: Likeness) -> bool:
    """With no word that points at a few guides, it takes more: many of them have a "check the pod's logs"."""
    if any(map(kb.index.is_rare, likeness.shared)):
        return likeness.score >= CLEAR_STEP
    return likeness.score >= VERY_CLEAR_STEP and len(likeness.shared - EVERYDAY) >= SPECIFIC - 1


def _ways_in(kb: KnowledgeBase, runbook_id: str) -> Iterator[Intent]:
    """Its start and its checks. A fix is no way in: it rests on the checks before it."""
    runbook = kb.runbook(runbook_id)
    setting = f"{runbook.title}. {runbook.summary[:SETTING_CHARACTERS]}"
    yield Intent(runbook.entry, runbook.title, setting)
    for node in map(kb.node, runbook.nodes):
        if node.type == "step" and node.role == "check" and node.action.code:
            yield Intent(node.id, node.intent, setting)


def _distinct(kb: KnowledgeBase, hits: Sequence[Hit]) -> tuple[Hit, ...]:
    """The first of each set of hits that are in one runbook, or in copies of one."""
    kept: list[Hit] = []
    for hit in hits:
        if not any(_say_the_same(kb, hit.node.runbook, other.node.runbook) for other in kept):
            kept.append(hit)
    return tuple(kept)


def _say_the_same(kb: KnowledgeBase, first: str, second: str) -> bool:
    """The same title, the same code and nearly the same words."""
    one, other = kb.runbook(first), kb.runbook(second)
    if terms(one.title) != terms(other.title):
        return False
    code, other_code = ([kb.node(id_).action.code for id_ in runbook.nodes] for runbook in (one, other))
    words, other_words = set(terms(one.text)), set(terms(other.text))
    return code == other_code and len(words & other_words) >= SAME_WORDS * len(words | other_words)
