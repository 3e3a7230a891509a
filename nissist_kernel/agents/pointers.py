"""Whether the words that end a branch are final advice, or send the reader to another guide without a link."""

import re
from dataclasses import dataclass

from nissist_kb.guides.words import FENCED, LINK, instructs, plain
from nissist_kernel.agents.lexicon import listed

_DOCUMENT = "|".join(sorted(listed("documents")))
# "Page" and "doc" are a document only in some company: "page the owner" and "the status page" are not.
_POINTS = re.compile(
    rf"\b(?:(?<!to )(?:{_DOCUMENT})s?\b|(?:troubleshoot|debug|diagnose) (?:the|that|why)\b"
    r"|(?<!status )(?:page|doc|notes|article|steps|instructions) (?:on|about|for|covering|called|titled|that covers)\b"
    r"|(?:follow|open|see|use|try|read|through|to|with|in) (?:the|our|their) "
    r"(?:[\w'-]+ ){1,6}(?<!status )(?:page|doc|notes|steps)\b"
    r"|(?:treat|handle|work|troubleshoot|debug|diagnose|triage|investigate) (?:it|this|that) (?:as|like)\b)",
    re.I,
)
_NOT_FOR_NOW = re.compile(
    r"\b(?:not|never|don.?t|no need to) (?:\w+ )?(?:follow|use|open|run|go|start|bother)\b"
    r"|\bno (?:\w+ )?(?:runbook|guide)"
    r"|\bfor (?:more|further|details|background|reference|context)\b"
    r"|\b(?:this|the same) (?:runbook|guide|procedure|page)",
    re.I,
)
# These verbs change things too, but not with these words after them.
_TRAVELS = re.compile(
    r"\b(?:start|switch|move|hand|carry|pick)(?: it)? (?:to|with|at|from|again|over|on|there|up)\b", re.I
)
_SENTENCE = re.compile(r"(?<=[.!?;])\s+")


@dataclass(frozen=True)
class Pointer:
    subject: str  # what the other guide would be about
    is_explicit: bool  # the words speak of a document


def find_pointer(markdown: str) -> Pointer | None:
    """None for words that are advice in themselves: going elsewhere would pass over the act that they ask for."""
    if FENCED.search(markdown) or LINK.search(markdown) or "://" in markdown:
        return None
    words = _TRAVELS.sub("go to", plain(markdown))
    said = _SENTENCE.split(words)
    for position, sentence in enumerate(said):
        if (found := _POINTS.search(sentence)) and not _NOT_FOR_NOW.search(sentence):
            if instructs(" ".join([*said[:position], sentence[: found.start()]]), "acting"):
                return None
            return Pointer(_subject(said[: position + 1][-2:]), is_explicit=True)
    if instructs(words, "acting") or not instructs(words, "finding", "moving") or _NOT_FOR_NOW.search(words):
        return None
    return Pointer(_subject(said), is_explicit=False)


def _subject(sentences: list[str]) -> str:
    """The words that are left without those that only point."""
    pointing = listed("documents") | listed("pointing") | listed("function") - {"not", "no", "down", "behind"}
    pointing |= {f"{word}s" for word in listed("documents")}
    return " ".join(word for word in re.findall(r"\w[\w'-]*", " ".join(sentences)) if word.lower() not in pointing)
