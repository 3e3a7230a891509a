"""Whether the words that end a branch are final advice, or send the reader to another guide without a link."""

import re
from dataclasses import dataclass

from nissist_kb.guides.words import FENCED, LINK, instructs, plain
from nissist_kernel.agents.lexicon import listed, wording

LONGEST = 45  # words; a longer sentence is a table or a list, run together
_SENTENCE = re.compile(r"(?<=[.!?;])\s+")


@dataclass(frozen=True)
class Pointer:
    words: str  # as plain text
    subject: str  # what the other guide would be about
    is_explicit: bool  # the words speak of a document
    inquires: bool  # they ask for something to be found out


def find_pointer(markdown: str) -> Pointer | None:
    """None for words that are advice in themselves: going elsewhere would pass over the act that they ask for."""
    if FENCED.search(markdown) or LINK.search(markdown) or "://" in markdown:
        return None
    words = wording("travelling").sub("go to", plain(markdown))
    said = [sentence for sentence in _SENTENCE.split(words) if not wording("not_for_now").search(sentence)]
    for position, sentence in enumerate(said):
        document, inquiry = wording("document").search(sentence), wording("inquiry").search(sentence)
        if found := document or inquiry:
            if len(sentence.split()) > LONGEST or _asks_for_an_act(
                " ".join([*said[:position], sentence[: found.start()]])
            ):
                return None
            return Pointer(words, _subject(said[: position + 1][-2:]), bool(document), bool(inquiry))
    if _asks_for_an_act(words) or wording("not_for_now").search(words):
        return None
    return None if wording("settling").search(words) else Pointer(words, _subject(said), False, False)


def _asks_for_an_act(words: str) -> bool:
    return instructs(words, "acting") or bool(wording("handing_over").search(words))


def _subject(sentences: list[str]) -> str:
    """The words that are left without those that only point."""
    pointing = listed("pointing") | listed("function") - {"not", "no", "down", "behind"}
    return " ".join(word for word in re.findall(r"\w[\w'-]*", " ".join(sentences)) if word.lower() not in pointing)
