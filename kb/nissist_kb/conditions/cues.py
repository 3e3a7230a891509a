"""Signs that some words describe a result, or give an order."""

from functools import lru_cache

from nissist_kb.conditions.passage import masked
from nissist_kb.conditions.tokens import Token, tokenize
from nissist_kb.conditions.vocabulary import concepts, is_state, pattern

_TESTS = ("bound", "op", "soft_op", "post_op", "shape", "capacity", "factor", "time")


def instructs(text: str) -> bool:
    """Whether the text tells the reader to do something."""
    lead_in = r"(?:^|[.,;:!?>→—–-]\s|\b(?:so|and|then|to|should|can|must|just|please)\s)[\s*_]*"
    text = masked(text)
    if pattern(rf"{lead_in}<imperative>\b").search(text):
        return True
    # A verb that is not listed gives itself away by its object: "alter it", "swing the traffic".
    guesses = pattern(r"(?:^|[.,;:]\s)([a-z]{3,}+)(?<!ing)(?<!ed)(?<!s) (?:it|them|the|an?|your)\b").findall(text)
    return any(_tokens(word)[0].tag == "word" and not pattern("<connective>").fullmatch(word) for word in guesses)


def is_concrete(words: str) -> bool:
    """Whether there is something that a result could be checked for: a name, number, count, state or shape."""
    return any(_is_test(token) or _is_value(token) for token in _tokens(words))


def likeness(words: str) -> int:
    """How much like an outcome some words are, with no "if" to say so: 2 for a test, 1 for a bare value, else 0."""
    tokens = _tokens(words)
    plain = sum(token.tag == "word" and not _is_value(token) and not concepts(token.text) for token in tokens)
    if not tokens or plain > 5 or is_order(words):
        return 0
    if pattern(r"just|only|simply|(?:the|an?) `[^`]+` (?:field|label|column|value|setting|flag|command|parameter)").fullmatch(words):
        return 0
    if pattern(r"\W*(?:good|right|well|great|fine|ok|okay|perfect|lovely|nice|bad luck|sorry)\W*").fullmatch(words) and words[0].isupper() and words[-1].islower():
        return 0  # an exclamation
    quantity = any(token.tag == "number" and (token.unit or token is tokens[0] or not plain) for token in tokens)
    counted = any(token.tag in ("quantifier", "exact") and token.value != "only" for token in tokens[:4])
    stated = any(token.tag == "verb" for token in tokens) and _is_value(tokens[-1])
    if quantity or counted or any(token.tag in _TESTS and token.tag != "soft_op" for token in tokens):
        return 2 if plain <= (4 if quantity else 3) else 1 if quantity else 0
    if len(tokens) == 1 and tokens[0].tag == "soft_op":
        return 2
    if any(token.tag == "soft_op" and after.tag in ("number", "pronoun") for token, after in zip(tokens, tokens[1:], strict=False)):
        return 2
    if (stated or any(token.value == "blank" for token in tokens)) and plain <= 2:
        return 2
    return int(plain <= (1 if tokens[0].text == "the" else 3) and any(_is_value(token) or _is_test(token) for token in tokens))


def goes_on(words: str, strictly: bool = False) -> bool:
    """Whether the words start as a sentence does that only adds to the one before: "That means", "Either way"."""
    if not pattern(r"\W*<connective>\b").match(words):
        return False
    if pattern(r"\W*(?:those (?!are|were|will|can|need|have|should)\w+ed|you (?:see|get)|there(?: is|.s| are) no|they(?: are|.re) all)\b").match(words):
        return False
    # A preposition may also start an outcome: "in both zones", "under the limit".
    placed = strictly or pattern(r"\W*(?:in|on|with|under|at|from|while|once|first|before|after|by|as|just \w+|well \w+)\b").match(words)
    return not (placed and likeness(words) == 2)


def is_order(words: str) -> bool:
    """Whether the words start with a verb of instruction that is not a noun here, as it is in "Restart count over 5"."""
    if not pattern(r"\W*<imperative>\s+\S").match(words):
        return False
    tokens = _tokens(words)
    if len(tokens) < 2 or tokens[0].tag not in ("word", "verb", "filler"):
        return False
    if is_state(tokens[0].text) and tokens[1].text == "for" and any(token.tag == "number" for token in tokens[2:5]):
        return False  # "Open for five minutes"
    follows = tokens[1].tag in ("article", "pronoun", "filler", "literal", "quantifier") or tokens[1].text in ("to", "with", "for", "on")
    measured = any(token.tag in ("number", "verb", "level", "shape", "bound") or (at < 2 and _is_value(token)) for at, token in enumerate(tokens[1:5]))
    return follows or not measured


@lru_cache(maxsize=256)
def _tokens(words: str) -> list[Token]:
    return tokenize(words[:300])


def _is_test(token: Token) -> bool:
    return token.tag in (*_TESTS, "number", "level", "quantifier", "exact") or token.value == "row"


def _is_value(token: Token) -> bool:
    shouted = token.text.isupper() and len(token.text) > 4
    return token.tag in ("literal", "number") or (token.tag == "word" and (is_state(token.text) or shouted))
