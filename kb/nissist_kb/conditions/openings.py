"""Read one sentence as the opening of a branch: an outcome, and then or before it the start of its consequence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from nissist_kb.conditions.cues import goes_on, instructs, is_concrete, is_order, likeness
from nissist_kb.conditions.endings import end_of_condition, is_verdict_verb
from nissist_kb.conditions.passage import masked
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.vocabulary import pattern

_LONGEST_OUTCOME = 24  # words


class Strength(IntEnum):
    """How surely a sentence opens a branch."""

    FAINT = 1  # only if the sentences around it say so
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Opening:
    outcome: str
    rest: int  # where the consequence starts; 0 when the whole sentence is needed to make sense of it
    strength: Strength
    form: str  # "if", "otherwise", "arrow", "label", "question", "pause", "means", "is", ..., or a preposition

    @property
    def explicit(self) -> bool:
        return self.form in ("if", "otherwise", "arrow")

    @property
    def length(self) -> int:
        return len(self.outcome.split())


@dataclass(frozen=True)
class _Sentence:
    words: str
    text: str  # the same, masked
    start: int  # past any caption or emphasis

    def cut(self, end: int, rest: int, strength: Strength, form: str, start: int | None = None) -> Opening:
        outcome = re.sub(r"\n\s*>", " ", self.words[self.start if start is None else start : end]).replace("**", "")
        return Opening(" ".join(outcome.split()).strip(" ,;:.*_"), rest, strength, form)

    def begins(self, template: str) -> re.Match[str] | None:
        return pattern(template).match(self.text, self.start)


def opening(words: str) -> Opening | None:
    """The likeliest reading, or None if the sentence is an order or its "if" is not about a result."""
    if pattern("<json_line>").fullmatch(words):
        return None
    text = masked(words)
    run_up = pattern("<run_up>").match(text)
    sentence = _Sentence(words, text, run_up.end() if run_up else 0)
    for form in (_otherwise, _conditional, _verdict_first, _bold, _stated, _fragment):
        if found := form(sentence):
            conditional = found.form in ("if", "trailing", "once", "for", "while", "where")
            unrelated = conditional and pattern("<unrelated>").search(masked(found.outcome))
            return None if not found.outcome or unrelated or pattern("<setting_out>").match(found.outcome) else found
    return None


def _otherwise(sentence: _Sentence) -> Opening | None:
    found = sentence.begins("<plain_otherwise>")
    if found and (nested := pattern(r"\s*(if)\b").match(sentence.text, found.end())):
        return _conditional(_Sentence(sentence.words, sentence.text, nested.start(1)))
    if found := found or sentence.begins("<worded_otherwise>"):
        length = len(pattern(r"(?:<label_mark>|[,\s]|then)+$").sub("", found[0]))
        length += len("then") + 1 if found[0].lower().startswith("until then") else 0
        return sentence.cut(sentence.start + length, found.end(), Strength.SURE, "otherwise")
    if (found := sentence.begins("<otherwise_as_subject>")) and " " in found[1]:
        return sentence.cut(found.end(1), 0, Strength.SURE, "otherwise")
    if found := sentence.begins("<in_that_case>"):
        return sentence.cut(found.end(), found.end(), Strength.FAINT, "that case")
    return None


def _conditional(sentence: _Sentence) -> Opening | None:
    """ "If ...", and more doubtfully "With ...", "For ..." or "Above ..."."""
    if marker := sentence.begins(r"<conditional>\b"):
        end, rest = end_of_condition(sentence.words, sentence.text, marker.end())
        return sentence.cut(end, rest, Strength.SURE if marker[0].lower() == "if" else Strength.LIKELY, "if")
    if not (marker := sentence.begins(r"<circumstantial>\b")):
        return None
    end, rest = end_of_condition(sentence.words, sentence.text, sentence.start)
    outcome, other = sentence.words[sentence.start : end], _leading(sentence)
    if rest >= len(sentence.text) or (other and other.strength > Strength.FAINT and len(other.outcome) <= len(outcome)):
        return other
    fits = likeness(outcome) or pattern("<reply>").fullmatch(outcome)
    likely = fits and not goes_on(outcome, strictly=True) and not sentence.begins("<stock_phrase>")
    return sentence.cut(end, rest, Strength.LIKELY if likely else Strength.FAINT, marker[0].lower())


def _verdict_first(sentence: _Sentence) -> Opening | None:
    """ "Unhealthy: the value shrinks with every sample."."""
    label = sentence.begins("<verdict_label>")
    if not label or likeness(said := sentence.words[label.end() :]) < 2 or instructs(said):
        return None
    return sentence.cut(len(sentence.text), 0, Strength.LIKELY, "label", start=label.end())


def _bold(sentence: _Sentence) -> Opening | None:
    return _fragment(sentence) if re.fullmatch(r"\*\*[^*]+\*\*\.?", sentence.text) else None


def _stated(sentence: _Sentence) -> Opening | None:
    """The outcome may come first with no "if", or last with one."""
    found = [each for each in (_leading(sentence), _trailing(sentence)) if each]
    return max(found, key=lambda each: (each.strength, likeness(each.outcome)), default=None)


def _leading(sentence: _Sentence) -> Opening | None:
    """ "No rows: ...", "Over 80% -> ...", "A flat line means ...", "Two or more is ..."."""
    arrow = pattern(r"\s*<arrow>\s*").search(sentence.text, sentence.start)
    ordered = not arrow and is_order(sentence.words[sentence.start : sentence.start + 60])
    if ordered or sentence.begins("<order_with_object>|<aside>[*_]*:"):
        return None
    cuts = sorted(_leading_cuts(sentence), key=lambda found: (-found.strength, len(found.outcome)))
    if arrow and arrow.start() > sentence.start:
        # An arrow far into a sentence may be part of the consequence, as in a path through menus.
        earlier = cuts and cuts[0].strength > Strength.FAINT and cuts[0].form in ("means", "label")
        if not earlier or len(cuts[0].outcome) >= arrow.start() - sentence.start - 12:
            return sentence.cut(arrow.start(), arrow.end(), Strength.SURE, "arrow")
    return next((found for found in cuts if found.length <= _LONGEST_OUTCOME), None)


def _leading_cuts(sentence: _Sentence) -> Iterator[Opening]:
    """Every place where a leading outcome could end: at a label's mark, at a pause, or at the sentence's verb."""
    words, text, start = sentence.words, sentence.text, sentence.start

    def cut(end: int, rest: int, form: str, needed: int) -> Opening:
        answer = end - start > 4 and pattern("[*_]*<answer>[*_]*").fullmatch(text, start, end)
        likely = answer or (likeness(words[start:end]) >= needed and not goes_on(words[start:end]))
        return sentence.cut(end, rest, Strength.LIKELY if likely else Strength.FAINT, form)

    if cure := pattern("<cured_by>").search(text, start + 1):
        yield sentence.cut(cure.start(), 0, Strength.LIKELY, "means")
    label = pattern("<label_or_equals>").search(text, start + 1)
    limit = label.start() if label else len(text)
    if label and not pattern("<no_outcome>").fullmatch(text, start, limit):
        yield cut(limit, label.end(), "question" if "?" in label[0] else "label", 1)
    joins = (found.span() for found in pattern("<and_then>").finditer(text, start, limit))
    for end, rest in [end_of_condition(words, text, start), *joins]:
        still_the_label = label and likeness(words[rest:limit]) and not instructs(words[rest:limit])
        if end < limit and text[end] != ";" and not still_the_label:
            yield cut(end, rest, "pause", 1 if end - start < 16 else 2)
    for verb in pattern("<main_verb>").finditer(text, start + 1, limit):
        before = words[start : verb.start()]
        if is_verdict_verb(verb, before, words[verb.end() : limit], labelled=bool(label)):
            doubtful = re.fullmatch(r"\w+ \d+", before) or (not verb["means"] and len(before.split()) > 5)
            yield cut(verb.start(), 0, "means" if verb["means"] else "is", 2 if doubtful else 1)


def _trailing(sentence: _Sentence) -> Opening | None:
    """ "Restart it if any pod is Pending."."""
    marker = pattern("<trailing_if>").search(sentence.text, sentence.start)
    if not marker:
        return None
    stop = pattern("<trailing_end>").search(sentence.text, marker.end())
    end = stop.start() if stop else len(sentence.text)
    clause, word = sentence.words[marker.end() : end], marker["word"].lower()
    ordered = instructs(sentence.words[sentence.start : marker.start()].removeprefix("Only "))
    if pattern("<answer>|so|not").fullmatch(clause):
        return sentence.cut(end, 0, Strength.SURE, "trailing", start=marker.start("word"))
    if not is_concrete(clause) and not ordered:
        return None
    if word == "unless" and sentence.begins(r"\W*(?:do not|don.?t|never)\b"):
        return sentence.cut(end, 0, Strength.SURE, "trailing", start=marker.end())  # the two denials cancel
    likely = (ordered or "when" not in word) and likeness(clause)
    return sentence.cut(end, 0, Strength.LIKELY if likely else Strength.FAINT, "trailing", start=marker.start("word"))


def _fragment(sentence: _Sentence) -> Opening | None:
    """A whole sentence as the outcome, with its consequence in the next: "No rows. Close the ticket."."""
    words, end = sentence.words[sentence.start :], len(sentence.text)
    if (
        len(words.split()) > _LONGEST_OUTCOME
        or is_order(words)
        or pattern(r"(?:<caption>|<aside>)\W*").fullmatch(words)
    ):
        return None
    tags = [token.tag for token in tokenize(words)]
    if len(tags) > 3 and "op" in tags[0] and tags[1] == "number" and re.search(r"\s(the|an?|it)\s", sentence.text):
        return sentence.cut(end, 0, Strength.LIKELY, "is")  # "Above 3% swing to the backup."
    return sentence.cut(end, end, Strength.FAINT, "fragment")
