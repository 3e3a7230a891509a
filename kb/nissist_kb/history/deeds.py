"""A fix that is told in words, in a report that gives no command for it."""

from collections.abc import Sequence
from enum import IntEnum

from nissist_kb.guides.words import instructs, plain
from nissist_kb.history.attempts import following_texts, lead_up, outcome
from nissist_kb.history.cues import cue, says
from nissist_kb.history.incidents import Attempt
from nissist_kb.history.sentences import Sentence, asks, without_code
from nissist_kb.nodes import Action

REACH = 4  # sentences


class _Plainness(IntEnum):
    NONE = 0
    FOLLOWED_BY_RECOVERY = 1
    TOLD_WITH_RECOVERY = 2
    UNDER_RESOLUTION = 3
    CREDITED = 4
    PRESCRIBED = 5


def find_deed(sentences: Sequence[Sentence]) -> Attempt | None:
    """The sentence that is most plainly the fix and, of equals, the last."""
    rank, at = max(((_plainness(sentences, at), at) for at in range(len(sentences))), default=(_Plainness.NONE, 0))
    is_unaided = any(says("unaided", sentence.text) for sentence in sentences if sentence.kind in ("symptom", "fix"))
    if rank <= (_Plainness.UNDER_RESOLUTION if is_unaided else _Plainness.NONE):
        return None
    first = at
    # An order may take several sentences.
    while rank == _Plainness.PRESCRIBED and first and _goes_before(sentences, first):
        first -= 1
    return Attempt(
        action=Action(text=" ".join(sentence.text for sentence in sentences[first : at + 1])),
        verdict="advised" if rank == _Plainness.PRESCRIBED else "worked",
        line=sentences[first].line,
        lead=lead_up(sentences, first),
    )


def _goes_before(sentences: Sequence[Sentence], at: int) -> bool:
    earlier, later = sentences[at - 1], sentences[at]
    is_together = earlier.passage is later.passage and (earlier.block == later.block or later.kind == "fix")
    return is_together and _plainness(sentences, at - 1) == _Plainness.PRESCRIBED


def _plainness(sentences: Sequence[Sentence], at: int) -> _Plainness:
    sentence = sentences[at]
    text = without_code(sentence.text)
    is_vague = cue("pronoun").match(text) and not says("credit", text)
    is_deed = says("deed", text)
    is_conditional = any(cue("whenever").match(plain(each)) for each in lead_up(sentences, at).split("\n")[-2:])
    is_conditional = is_conditional or says("for_every", text)
    is_general = says("supersedes", text) or says("instead", text) or says("no_more", text) or is_conditional
    is_rule = (sentence.kind == "fix" or is_general) and _orders(sentence.text) and not says("besides", text)
    if not (is_deed or is_rule) or is_vague or sentence.kind in ("plans", "failed") or asks(text) or sentence.commands:
        return _Plainness.NONE
    told = outcome(["" if is_rule else text, *following_texts(sentences, at, at + REACH)], Action(text=text))
    if told == "failed" or any(says(name, text) for name in ("doubt", "failure", "blame")):
        return _Plainness.NONE
    if is_rule:
        return _Plainness.PRESCRIBED
    if says("credit", text) or (sentence.kind == "symptom" and says("success", text)):
        return _Plainness.CREDITED
    if sentence.kind == "fix":
        return _Plainness.UNDER_RESOLUTION
    if told != "worked" or sentence.kind in ("cause", "lessons"):
        return _Plainness.NONE
    return _Plainness.TOLD_WITH_RECOVERY if says("success", text) else _Plainness.FOLLOWED_BY_RECOVERY


def _orders(text: str) -> bool:
    is_order = instructs(text, "acting") or says("requests", text)
    is_order = is_order or bool((cue("whenever").match(text) or says("for_every", text)) and says("then_do", text))
    return is_order and not says("done", text) and not says("closing", text)
