"""Find where an outcome stops: at a mark, at the start of a new clause, or at the sentence's own verb."""

import re

from nissist_kb.conditions.cues import is_concrete, is_order
from nissist_kb.conditions.lexer import Token
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.vocabulary import is_state, kind, pattern

_UNFINISHED = ("that", "than", "what", "of", "as", "which", "when", "where", "if", "the")
_FINISHED_OPS = ("equal", "differ", "identical", "higher", "lower", "the same")


def end_of_condition(sentence: str, text: str, start: int) -> tuple[int, int]:
    """Where the clause at `start` ends, and where what follows it begins. `text` is the sentence, masked."""
    marks = (mark for mark in pattern("<pause>").finditer(text, start) if not _is_inside(mark, sentence, text))
    end, rest = next((mark.span() for mark in marks), (len(text), len(text)))
    # A hurried writer leaves out the comma, so look for a new subject or an order after a complete test.
    unmarked = end == len(text) or text[end] == ";"
    gaps = pattern(r"\s(?=<new_phrase>|(?:just )?<imperative>\s)" if unmarked else r"\s(?=<new_phrase>)")
    for gap in gaps.finditer(text, start + 1, end):
        if _is_complete(tokenize(sentence[start : gap.start()]), text[gap.end() : end]):
            return gap.span()
    guess = pattern("<last_resort>").search(text, start + 4) if end == len(text) else None
    return guess.span() if guess else (end, rest)


def _is_inside(mark: re.Match[str], sentence: str, text: str) -> bool:
    """Whether the condition goes on after this colon or comma."""
    at, sign = mark.end(), mark[0].strip(" *_\n")
    if sign == ":":
        return bool(pattern(r"[`\"]\S*\s*(?:,|then|or\b)").match(text, at))
    stop = pattern(r",\s|\sthen\b|<label_mark>").search(text, at)
    if sign != "," or not stop or pattern(r"[*_]*(?:<imperative>\s(?!is\b|are\b)|<new_subject>)").match(text, at):
        return False
    listed = pattern("<list_item>").match(text, at) and is_concrete(sentence[at : stop.start()])
    return bool(listed or pattern("<more_condition>").match(sentence, at))


def _is_complete(tokens: list[Token], following: str) -> bool:
    """Whether the tokens make a whole test, given the words that would start its consequence."""
    if len(tokens) < 2 or pattern("<part_of_test>").match(following):
        return False
    last, tags = tokens[-1], {token.tag for token in tokens}
    subject = pattern("<new_subject>").match(following)
    if pattern("(?:that|this) <explains>").match(following):
        return True
    trails_off = last.tag in ("word", "filler", "degree", "preposition") and last.text not in _UNFINISHED
    if "number" in tags and trails_off and pattern(r"(?:you|we|someone|somebody|(?:it|that).s)\b").match(following):
        return True
    if not subject and len(following.split()) < 3:
        return False
    if last.text == "that" and "op" in tokens[-2].tag:
        return not pattern(r"an?\b").match(following)  # "beyond that the vendor has stopped"
    if last.tag == "op":
        return last.text in _FINISHED_OPS or (
            last.text.startswith("match") and bool(subject) and following[:3] != "its"
        )
    if last.tag == "literal" and pattern(r"(?:it|you|we|that|this|there)\b").match(following):
        return True
    if (tokens[-2].tag == "verb" or tokens[-2].text == "its") and pattern("that.?s|it.s").match(following):
        return True  # "if its heic thats the hang"
    return _ends_a_test(tokens) or _precedes_an_order(tokens, following)


def _ends_a_test(tokens: list[Token]) -> bool:
    last = tokens[-1]
    valued = last.tag in ("literal", "shape", "level", "post_op", "bound") or last.value == "capital"
    counted = (last.tag == "number" and last.value != "fraction") or last.text in ("none", "nothing", "rows")
    said = any(token.tag in ("verb", "op", "soft_op", "shape", "quantifier") for token in tokens)
    return said and (valued or counted or is_state(last.text))


def _precedes_an_order(tokens: list[Token], following: str) -> bool:
    """As in "... is false for either port continue with the fix"."""
    valued = any(token.tag in ("literal", "number") or is_state(token.text) for token in tokens)
    ordered = is_order(following) and pattern(r"\w+ (?:with|the|to|an?)\b").match(following)
    return bool(valued and ordered and tokens[-1].tag in ("word", "hint") and any(t.tag == "verb" for t in tokens))


def is_verdict_verb(verb: re.Match[str], before: str, after: str, labelled: bool) -> bool:
    """Whether a verb leads to a verdict ("is a leak"), and is not part of the test ("is `Failed`", "are above 5")."""
    if pattern("<inner_clause>").search(before) and not pattern("<than_that>").search(before):
        return False
    if verb["guess"] and tokenize(verb["guess"])[0].tag != "word":
        return False
    tokens = [t for t in tokenize(after[:60]) if t.tag not in ("filler", "negation", "degree") and t.text != "be"]
    short_label = labelled and len(f"{before} {after}".split()) < 8
    if not tokens or (short_label and not verb["means"] and not is_concrete(before)):
        return False
    first, subject = tokens[0], tokenize(before)
    if any(token.tag == "number" and token.text != "one" for token in tokens[: 2 if "op" in first.tag else 1]):
        return False
    modal = pattern("(?:will|would|can|may|might|won.t)$").search(verb[0])
    if verb["means"] or modal or after.startswith(" the ") or _is_tested(subject, labelled and len(tokens) < 3):
        return True
    # "Fine" is a verdict on a number, and a test in a label such as "Disk is fine: ...".
    as_label = labelled and len(tokens) == 1 and not any(token.tag in ("number", "literal") for token in subject)
    stated = is_state(first.text) and (first.text not in kind("verdicts") or as_label)
    tests = first.tag in ("literal", "number", "op", "shape", "level", "bound", "range", "capacity")
    return not (tests or stated or first.value == "capital")


def _is_tested(subject: list[Token], in_label: bool) -> bool:
    """Whether the subject already holds a whole test. "More than two", in "More than two are down:", does not."""
    if any(token.unit for token in subject):
        return True
    counts = in_label and bool(subject) and subject[0].tag in ("op", "soft_op", "number")
    return not counts and any(token.tag in ("op", "soft_op", "post_op", "shape", "time") for token in subject)
