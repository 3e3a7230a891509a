"""What each step is for, as one line that tells it from the others."""

import re
from collections import Counter

from nissist_kb.guides.code import SHELLS
from nissist_kb.guides.drafts import Draft, Flow
from nissist_kb.guides.sections import Heading
from nissist_kb.guides.words import (
    FENCED,
    LIST_MARKER,
    first_word,
    is_instruction,
    pattern,
    plain,
    sentences,
    shorten,
    split_number,
)

_CHART_TITLE = re.compile(r"\| *render\b.*\btitle *= *['\"]([^'\"]+)")
_OPENER = re.compile(
    r"^(?:(?:and|so|then|now|next|first),? (?!that )|you (?:can|should|may|need to|must) (?:also )?"
    r"|(?:run|use) the following (?:\w+ ){1,2}to )+(?=\w+ \w+ )",
    re.I,
)
_TAIL = re.compile(
    r",? (?:as follows|like (?:so|this)|by (?:running|using)|(?:by running|by using|with|using|via|run|use) "
    r"(?:the following|this|the below)(?: \w+){0,2}|using the [\w -]+ command)$",
    re.I,
)
_LEANS_ON_THE_LAST = re.compile(r"\w+(?: \w+)? (?:it|them|that|this)(?: \w+)?", re.I)


def name_of(flow: Flow, draft: Draft) -> str:
    return draft.part.heading.title or flow.heading.title


def intents(flow: Flow) -> dict[Draft, str]:
    """Steps that would share a name are told apart by their code."""
    said = {draft: _intent(flow, draft) for draft in flow.drafts}
    uses = Counter(said.values())
    return {
        draft: f"{shorten(words, 90)} ({gist})" if uses[words] > 1 and (gist := _gist(draft)) else words
        for draft, words in said.items()
    }


def _intent(flow: Flow, draft: Draft) -> str:
    """The heading if it is about this step alone, or else the step's own words."""
    if draft.type in ("faq", "term"):
        return draft.label
    if not draft.text and (chart := _CHART_TITLE.search(draft.code or "")):
        return shorten(chart[1])
    part, title = draft.part, name_of(flow, draft)
    opens_heading = part.steps[:1] == [draft] and not part.is_item and not part.outcome and not draft.label
    is_specific = part.heading.level and not part.heading.named and not (draft.code and _says_nothing(title))
    if opens_heading and (
        is_specific or draft.type == "note" or (not draft.code and (part.is_hypothesis or not part.heading.level))
    ):
        return title
    if draft.code and opens_heading and _says_nothing(title) and (topic := _topic(flow, part.heading)):
        return topic
    if words := _own_words(draft) or _explained(draft):
        return shorten(words)
    comment = re.match(r"(?:#|//) *(\w+ .*)", draft.code or "")
    return shorten(comment[1]) if comment else _topic(flow, part.heading) or title


def _own_words(draft: Draft) -> str:
    text = FENCED.sub("", draft.label or draft.text)
    paragraphs = [words for words in text.split("\n\n") if not _says_nothing(plain(words).rstrip(":"))]
    ends_in_a_list = draft.code and len(LIST_MARKER.findall("".join(paragraphs[-1:]))) > 1
    if not draft.label and (draft.is_for_a_list or ends_in_a_list):
        return ""
    written = [split_number(plain(sentence))[1].rstrip(":. ").removeprefix(". ") for sentence in sentences(text)]
    said = [sentence for sentence in written if " " in sentence and not _says_nothing(sentence)]
    if draft.code and not draft.part.is_item:
        said.reverse()  # the sentence nearest the code
    orders = (sentence for sentence in said if is_instruction(sentence) and first_word(sentence) != "see")
    words = next(orders, said[0] if said else "")
    if _LEANS_ON_THE_LAST.fullmatch(words) and (at := written.index(words)):
        words = f"{written[at - 1]}. {words}"
    if draft.code:
        before = words.removesuffix(plain(draft.code))
        words = lead[1] if (lead := re.fullmatch(r"(.*)(?: via| with| using| by running|[:,]| →) ", before)) else words
        words = _TAIL.sub("", _OPENER.sub("", words)) or words
    first = words.partition(" ")[0]
    return words[0].upper() + words[1:] if first.isalpha() and f"`{first}`" not in text else words


def _explained(draft: Draft) -> str:
    """What a table of commands, below their block, says of this one."""
    code = " ".join((draft.code or "").replace("\\\n", " ").split())
    readings = " ".join(step.reading for step in draft.part.steps if step.block == draft.block)
    row = re.search(rf"\| *`{re.escape(code)}` *\| *([^|]+)\|", readings) if code and f"`{code}`" in readings else None
    return plain(row[1]).rstrip(".") if row else ""


def _says_nothing(words: str) -> bool:
    return pattern("says_nothing").fullmatch(words) is not None


def _topic(flow: Flow, heading: Heading) -> str:
    """The title of this heading, or of the nearest above it, that says what the step is about."""
    around = [each for each in flow.heading.walk() if each.level and each.start <= heading.start < each.last]
    telling = (h.title for h in reversed(around) if (h.is_hypothesis or not h.named) and not _says_nothing(h.title))
    return next(telling, "")


def _gist(draft: Draft) -> str:
    """A command less its options, or a query's chart title or table."""
    code = re.sub(r"^\s*(?:#|//|let ).*\n", "", draft.code or "", flags=re.M)
    if draft.language in SHELLS:
        bare = re.sub(r" --?[\w-]+(?:[ =]+(?:\"[^\"]*\"|'[^']*'|[^-\s]\S*))?|\\|\|.*", "", code, flags=re.S)
        return shorten(" ".join(bare.split()), 50)
    found = _CHART_TITLE.search(code) or re.match(r"\s*(\w+)\s*\|", code)
    return shorten(found[1], 70) if found else ""
