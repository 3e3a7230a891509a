"""Find where the outcome stops and its consequence starts, in one sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from nissist_kb.conditions.cues import goes_on, instructs, is_concrete, is_order, likeness
from nissist_kb.conditions.passage import ARROW, masked
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.vocabulary import is_state, kind, pattern


class Strength(IntEnum):
    """How surely a sentence opens a branch."""

    FAINT = 1  # only among siblings that are laid out in the same way
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Opening:
    outcome: str
    rest: int  # where the consequence starts; 0 when the whole sentence is needed to make sense of it
    strength: Strength
    form: str


_LABEL = rf"[*_]*\s*(?:{ARROW}|:(?=[*_]*(?:\s|$))|\s[-–—]{{1,2}}\s|—|\?(?=[*_]*(?:\s|$))|…|\.\.\.)[*_]*\s*"
_CLAUSE_START = r"(?:you|we|it|its|that.?s|(?:that|this) (?:is|means|indicates|suggests|confirms)|there.?s|there is|they|someone|somebody|something|please)\b"
_LONGEST_OUTCOME = 24  # words


def opening(sentence: str) -> Opening | None:
    if re.match(r'"[\w.-]+": ', sentence) and re.search(r'[{\[,"\d]\s*$', sentence):
        return None  # a line of JSON
    text = masked(sentence)
    skipped = pattern(r"[^\w`\"“<>≥≤=~$.{'-]*(?:[*_]*(?:[A-Z]\w+(?: \w+)?\]\s|so: |tl;?dr:? |(?:case|scenario|option|outcome) \w{1,2} [-–—] |[^:,`\n]{3,50}:[*_]*\s+(?=(?-i:If|In case)\b)|<caption>[*_]*:[*_]*\s+(?=\S)|<preamble>,?\s+(?=[*_]*(?:if|when|otherwise|should|unless|for|with|an?|any\w*|no)\b)))*[*_]*").match(text)
    start = skipped.end() if skipped else 0
    for form in (_otherwise, _conditional, _verdict_first, _bold, _stated, _fragment):
        if found := form(sentence, text, start):
            unrelated = found.form in ("if", "trailing", "once", "for", "while", "where") and pattern("<unrelated>").search(masked(found.outcome))
            return None if unrelated or not found.outcome else found
    return None


def _cut(sentence: str, start: int, end: int, rest: int, strength: Strength, form: str) -> Opening:
    outcome = " ".join(re.sub(r"\n\s*>", " ", sentence[start:end]).replace("**", "").split())
    return Opening(outcome.strip(" ,;:.*_"), rest, strength, form)


def _otherwise(sentence: str, text: str, start: int) -> Opening | None:
    plain = pattern(r"(?:otherwise|or else|else|failing that|in (?:all|any|every) other cases?|if (?:not|so)(?=,|\s+(?:then|<imperative>|you|we|it|the)\b))\b[*_]*[,:]?\s*(?:then\b)?")
    found = plain.match(text, start)
    if found and pattern(r"\s*if\b").match(text, found.end()):
        return _conditional(sentence, text, text.lower().index("if", found.end()))
    found = found or pattern(rf"<otherwise>(?:{_LABEL}|,|\s+(?=(?:just )?<imperative>\b|and\b|{_CLAUSE_START}))").match(text, start)
    if found:
        end = start + len(re.sub(rf"(?:{_LABEL}|[,\s]|then)+$", "", found[0]))
        return _cut(sentence, start, end, found.end(), Strength.SURE, "otherwise")
    if found := pattern(r"(<otherwise>)\s+(?:<hedge>\s)*(?:<means>|<copula>)\b").match(text, start):
        if len(found[1].split()) > 1:
            return _cut(sentence, start, found.end(1), 0, Strength.SURE, "otherwise")
    if found := pattern(r"in (?:that|this|which|either|those|these|both)(?: of (?:those|these))? cases?\b,?").match(text, start):
        return _cut(sentence, start, found.end(), found.end(), Strength.FAINT, "that case")
    return None


def _conditional(sentence: str, text: str, start: int) -> Opening | None:
    sure = pattern(r"<conditional>\b").match(text, start)
    marker = sure or pattern(r"<circumstantial>\b").match(text, start)
    if not marker:
        return None
    end, rest = _end_of_condition(sentence, text, marker.end() if sure else start)
    if sure:
        return _cut(sentence, start, end, rest, Strength.SURE if marker[0].lower() == "if" else Strength.LIKELY, "if")
    other = _labelled(sentence, text, start)
    if rest >= len(text) or (other and other.strength > Strength.FAINT and len(other.outcome) <= end - start):
        return other
    concrete = (likeness(sentence[start:end]) or pattern(r"\s*<answer>").fullmatch(text, marker.end(), end)) and not goes_on(sentence[start:end], strictly=True) and not pattern(r"\w+ (?:more (?:info|detail)|example|instance|most cases|this|that|such|some|each|now|the record)").match(text, start)
    return _cut(sentence, start, end, rest, Strength.LIKELY if concrete else Strength.FAINT, marker[0].lower())


def _end_of_condition(sentence: str, text: str, start: int) -> tuple[int, int]:
    """Where the clause after "if" ends, and where what follows it starts."""
    end, rest = len(text), len(text)
    for mark in pattern(rf",?\s+then\b,?\s*|{_LABEL}|[*_]*,[*_]*\s+|;").finditer(text, start):
        listed = mark[0].strip() == ":" and pattern(r"[`\"]\S*\s*(?:,|then|or\b)").match(text, mark.end())
        if not listed and not (mark[0].strip(" *_\n") == "," and _goes_on(sentence, text, mark.end())):
            end, rest = mark.span()
            break
    # With no comma, the consequence starts at a new subject or an order that follows a complete test.
    starters = rf"\s(?={_CLAUSE_START}|(?:the|an?|your|our|nothing|this|that)\s" + (r"|(?:just )?<imperative>\s)" if end == len(text) or text[end] == ";" else ")")
    for gap in pattern(starters).finditer(text, start + 1, end):
        if _is_complete(sentence[start : gap.start()], text[gap.end() : end]):
            return gap.start(), gap.end()
    if end == len(text) and (last := pattern(rf"(?<!\bif)(?<!that)(?<!and)(?<!but)(?<!\bor)\s(?={_CLAUSE_START}|<imperative>\s+(?:the|an?|it|to|`))").search(text, start + 4)):
        return last.start(), last.end()
    return end, rest


def _goes_on(sentence: str, text: str, at: int) -> bool:
    """Whether the words after a comma are still part of the condition."""
    stop = pattern(rf",\s|\sthen\b|{_LABEL}").search(text, at)
    if not stop or pattern(rf"[*_]*(?:<imperative>\s(?!(?:is|are)\b)|{_CLAUSE_START})").match(text, at):
        return False
    linked = pattern(r"(?:and|or|but|nor|e\.?.?g|i\.?.?e|ex|ix|such as|like|for example|for instance|say|especially|with|not|however|even|though|as in|meaning|whether)\b")
    listed = pattern(r"[*_]*(?:[`\"]\S+|[\w-]+)[*_]*(?:,|\s(?:or|and)\s\S+,)").match(text, at)
    return bool(linked.match(text, at) or (listed and is_concrete(sentence[at : stop.start()])))


def _is_complete(condition: str, following: str) -> bool:
    tokens = tokenize(condition)
    if len(tokens) < 2 or pattern(r"(?:the (?:whole|entire|last|past|same|time|limit)|this|that)\b(?! is|.?s\b)").match(following):
        return False
    last = tokens[-1]
    measured = any(token.tag == "number" for token in tokens) and last.tag in ("word", "hint", "filler", "degree", "preposition") and last.text not in ("that", "than", "what", "of", "as", "which", "when", "where", "if", "the")
    if pattern(r"(?:that|this) (?:means|indicates|suggests|confirms)").match(following):
        return True
    if measured and pattern(r"(?:you|we|someone|somebody)\b|(?:it|that).s\b").match(following) and last.tag != "hint":
        return True
    if not pattern(_CLAUSE_START).match(following) and len(following.split()) < 3:
        return False
    if last.text == "that" and "op" in tokens[-2].tag:
        return not pattern(r"an?\b").match(following)  # "beyond that the vendor has stopped"
    if pattern(r"an? (?:second|minute|hour|day|week|month)\b").match(following):
        return False
    if last.tag == "op":
        return last.text in ("equal", "differ", "identical", "higher", "lower", "the same") or bool(pattern(_CLAUSE_START + "(?<!its)").match(following) and last.text in ("match", "matches"))
    said = any(token.tag in ("verb", "op", "soft_op", "shape", "quantifier") for token in tokens)
    closing = last.tag in ("literal", "shape", "level", "post_op", "bound") or last.value == "capital" or is_state(last.text)
    closing = closing or (last.tag == "number" and last.value != "fraction") or last.text in ("none", "nothing", "rows")
    if last.tag == "literal" and pattern(r"(?:it|you|we|that|this|there)\b").match(following):
        return True
    if any(token.tag in ("literal", "number") or is_state(token.text) for token in tokens) and any(token.tag == "verb" for token in tokens) and is_order(following) and pattern(r"\w+ (?:with|the|to|an?)\b").match(following) and last.tag in ("word", "hint"):
        return True  # "...is false for either port continue with the fix"
    named = tokens[-2].text == "its" or tokens[-2].tag == "verb"
    return (said and closing and tokens[0].tag != "" and any(t.tag != "literal" for t in tokens)) or (named and bool(pattern(r"that.?s|it.s").match(following)))


def _verdict_first(sentence: str, text: str, start: int) -> Opening | None:
    """ "Unhealthy: the value shrinks with every sample."."""
    label = pattern(r"(?:(?:un)?healthy|(?:ab)?normal)[*_]*:[*_]*\s+").match(text, start)
    if label and likeness(sentence[label.end() :]) == 2 and not instructs(sentence[label.end() :]):
        return _cut(sentence, label.end(), len(text), 0, Strength.LIKELY, "label")
    return None


def _stated(sentence: str, text: str, start: int) -> Opening | None:
    """The outcome may come first with no "if", or last with one."""
    found = [each for each in (_labelled(sentence, text, start), _trailing(sentence, text, start)) if each]
    return max(found, key=lambda each: (each.strength, likeness(each.outcome)), default=None)


def _labelled(sentence: str, text: str, start: int) -> Opening | None:
    """ "No rows: ...", "Over 80% -> ...", "A flat line means ...", "Two or more is ..."."""
    arrow = pattern(rf"\s*{ARROW}\s*").search(text, start)
    ordered = pattern(r"<imperative>\s+(?:the|an?|it|to|your|with|for|at|`|\[)").match(text, start)
    if ordered or (is_order(sentence[start : start + 60]) and not arrow) or pattern(r"<aside>[*_]*:").match(text, start):
        return None
    candidates = sorted(_label_cuts(sentence, text, start), key=lambda found: (-found.strength, len(found.outcome)))
    if arrow and arrow.start() > start and not (candidates and candidates[0].strength > Strength.FAINT and candidates[0].form in ("means", "label") and len(candidates[0].outcome) < arrow.start() - start - 12):
        return _cut(sentence, start, arrow.start(), arrow.end(), Strength.SURE, "arrow")
    return next((found for found in candidates if len(found.outcome.split()) <= _LONGEST_OUTCOME), None)


def _label_cuts(sentence: str, text: str, start: int) -> Iterator[Opening]:
    """Every place where a leading outcome could end: at a label's mark, at a pause, or at the sentence's verb."""

    def cut(end: int, rest: int, form: str, needed: int) -> Opening:
        answer = pattern(r"[*_]*<answer>[*_]*").fullmatch(text, start, end) and end - start > 4
        likely = likeness(sentence[start:end]) >= needed and not goes_on(sentence[start:end])
        return _cut(sentence, start, end, rest, Strength.LIKELY if answer or likely else Strength.FAINT, form)

    label = pattern(rf"{_LABEL}|\s=\s(?=\D)(?!.*(?:{ARROW}|:\s))(?!`|true|false)").search(text, start + 1)
    limit = label.start() if label else len(text)
    if label and not pattern(r"(?:<caption>|<aside>|expect\w*(?: \w+)?)[*_]*").fullmatch(text, start, limit):
        yield cut(limit, label.end(), "question" if "?" in label[0] else "label", 1)
    joined = pattern(rf",?\s(?:and|so)\s(?=(?:then\s)?(?:<imperative>\s|{_CLAUSE_START}|(?:the|this|that)\s\S+(?:\s\S+)?\s(?:is|are|has|will|would|can)\b))")
    for end, rest in [_end_of_condition(sentence, text, start), *(found.span() for found in joined.finditer(text, start, limit))]:
        between = sentence[rest:limit]
        if end < limit and text[end] != ";" and not (label and likeness(between) and not instructs(between)):
            yield cut(end, rest, "pause", 1 if end - start < 16 else 2)
    for verb in pattern(r",?\s(?:<hedge>\s)*(?:(?P<means><means>)|<copula>|(?P<guess>[a-z]{3,}[^su\W]s)(?=\s(?:the|an?|you|us|it|only|every\w+|them\w*|nothing|your|our)\b))\b(?!\s(?:where|whether|which)\b(?! (?:you|we)\b))").finditer(text, start + 1, limit):
        before = sentence[start : verb.start()]
        relative = pattern(r"\b(?:that|which|who|they|it|there|you|to|and|or|but|not)$").search(before) and not pattern(r"\b(?:than|of|above|below|over|under|beyond|past|predates|after) (?:that|it)$").search(before)
        if relative or (verb["guess"] and tokenize(verb["guess"])[0].tag != "word"):
            continue
        if not _is_predicate(before, verb[0], sentence[verb.end() : limit], bool(verb["means"]), bool(label)):
            weak = pattern(r"\w+ \d+$").match(before) or (not verb["means"] and len(before.split()) > 5)
            yield cut(verb.start(), 0, "means" if verb["means"] else "is", 2 if weak else 1)


def _is_predicate(before: str, verb: str, after: str, means: bool, labelled: bool) -> bool:
    """Whether the words after a verb are a test ("is `Failed`", "are above 5") and not a verdict ("is a leak")."""
    tokens = [t for t in tokenize(after[:60]) if t.tag not in ("filler", "negation", "degree") and t.text != "be"]
    if not tokens or (labelled and not means and not is_concrete(before) and len(f"{before} {after}".split()) < 8):
        return True
    first = tokens[0]
    measured = any(token.tag == "number" and token.text != "one" for token in tokens[: 2 if "op" in first.tag else 1])
    said = tokenize(before)
    tested = any(token.tag in ("op", "soft_op", "post_op", "shape", "time") or token.unit for token in said)
    tested = tested and not (said[0].tag in ("op", "soft_op", "number") and not any(token.unit for token in said) and labelled and len(tokens) < 3)
    if means or tested or pattern(r"(?:will|would|can|may|might|won.t)$").search(verb) or pattern(r"\s*the\b").match(after):
        return measured
    stated = is_state(first.text) and (first.text not in kind("verdicts") or (labelled and len(tokens) == 1 and not any(token.tag in ("number", "literal") for token in said)))
    tests = first.tag in ("literal", "number", "op", "shape", "level", "bound", "range", "capacity")
    return measured or tests or stated or first.value == "capital"


def _trailing(sentence: str, text: str, start: int) -> Opening | None:
    """ "Restart it if any pod is Pending."."""
    marker = pattern(r"(?<!check)(?<!\bsee)(?<!\bas)(?<!even)(?<!determine)(?<!verify)(?<!confirm)(?<!\bout),?\s[*_]*(?P<word>(?:only )?(?:if|when|unless|provided|as long as|so long as|whenever|once(?= (?:it|the|they))|where(?= (?:it|the \w+) (?:is|are))))\s").search(text, start)
    if not marker:
        return None
    stop = pattern(rf"[;.]$|,\s(?!(?:and|or|but)\b)|\s(?:because|since|so)\s|{_LABEL}").search(text, marker.end())
    end = stop.start() if stop else len(text)
    if pattern(r"<answer>|so|not").fullmatch(text, marker.end(), end):
        return _cut(sentence, marker.start("word"), end, 0, Strength.SURE, "trailing")
    if not is_concrete(sentence[marker.end() : end]) and not instructs(sentence[: marker.start()]):
        return None
    if marker["word"].lower() == "unless" and pattern(r"\W*(?:do not|don.?t|never)\b").match(text, start):
        return _cut(sentence, marker.end(), end, 0, Strength.SURE, "trailing")  # "Don't ... unless" is "only if"
    ordered = instructs(sentence[start : marker.start()].removeprefix("Only ")) or "when" not in marker["word"].lower()
    return _cut(sentence, marker.start("word"), end, 0, Strength.LIKELY if ordered and likeness(sentence[marker.end() : end]) else Strength.FAINT, "trailing")


def _fragment(sentence: str, text: str, start: int) -> Opening | None:
    """A whole sentence as the outcome, with its consequence in the next: "No rows. Close the ticket."."""
    if len(text[start:].split()) > _LONGEST_OUTCOME or is_order(sentence[start:]) or pattern(r"(?:<caption>|<aside>)\W*").fullmatch(text, start):
        return None
    tokens = tokenize(sentence[start:])
    if len(tokens) > 3 and "op" in tokens[0].tag and tokens[1].tag == "number" and pattern(r"\s(?:the|an?|it)\s").search(text, start):
        return _cut(sentence, start, len(text), 0, Strength.LIKELY, "is")  # "Above 3% swing to the backup."
    return _cut(sentence, start, len(text), len(text), Strength.FAINT, "fragment")


def _bold(sentence: str, text: str, start: int) -> Opening | None:
    return _fragment(sentence, text, start) if re.fullmatch(r"\*\*[^*]+\*\*\.?", text) else None
