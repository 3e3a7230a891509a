"""Compile sibling outcomes together, since each leans on the others for what it leaves unsaid."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nissist_kb.conditions.clause import Draft
from nissist_kb.conditions.compound import Compound, copy_test, inherited, read_compound
from nissist_kb.conditions.cues import is_order
from nissist_kb.conditions.tokens import Names
from nissist_kb.conditions.types import Bound, Condition, Op, Term, Window
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, pattern, root, stem

OPPOSITE: dict[str, Op] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_UNKNOWN = Condition(kind="unknown")
_OTHERWISE = Condition(kind="otherwise")
_LONGEST = 400  # characters; anything longer is a paragraph and not an outcome


def parse_outcomes(outcomes: Sequence[str], question: str = "", names: Names | None = None) -> list[Condition | None]:
    """One condition for each outcome, or None where only a person can judge it.

    `question` is the prose that leads up to them. With `names`, a result's own words are not read as grammar.
    """
    compounds = [read_compound(outcome[:_LONGEST], names) for outcome in outcomes]
    setting = _Setting(question, names, answered=bool(outcomes) and _answer(outcomes[0], compounds[0]) is not None)
    stated = [at for at, outcome in enumerate(outcomes) if not _is_otherwise(outcome, compounds[at])]
    _name_labels([compounds[at] for at in stated])
    conditions: list[Condition] = []
    for at, (outcome, compound) in enumerate(zip(outcomes, compounds, strict=True)):
        earlier = [draft for other in reversed(stated) if other < at for draft in compounds[other].drafts]
        later = [draft for other in stated if other > at for draft in compounds[other].drafts]
        if len(outcome) > _LONGEST:
            conditions.append(_UNKNOWN)
        elif at == 0 and setting.expected and len(outcome) > 12 and outcome in " ".join(question.split()):
            conditions.append(setting.answer(yes=True))
        elif _is_otherwise(outcome, compound):
            alone = len(outcomes) == 1 or (at == 0 and setting.expected)
            conditions.append(setting.answer(yes=False) if alone else _OTHERWISE)
        elif (yes := _answer(outcome, compound)) is not None and (setting.expected or at):
            conditions.append(_answered(yes, outcome, setting, conditions))
        else:
            if at == 1 and _falls_short(outcome, compounds[0]):
                conditions.append(_OTHERWISE)
                continue
            if at == 1 and _is_exception(compound, compounds[0]):
                conditions.append(_negate(conditions[0]))
                continue
            for draft in compound.drafts:
                draft.marks |= set() if earlier else {"first"}
                _complete(draft, earlier + setting.drafts + later + setting.prose, setting)
            conditions.append(_condition(compound, earlier + later))
    return [
        None if condition.kind == "unknown" else condition.model_copy(update={"wording": outcome, "context": question})
        for outcome, condition in zip(outcomes, conditions, strict=True)
    ]


class _Setting:
    """What the prose before the branches says: what is expected or asked, and what to look at."""

    def __init__(self, prose: str, names: Names | None, answered: bool) -> None:
        sentences = [s.strip() for s in re.split(r"(?<=[.?!])\s+|\n\n", prose) if s.strip()][-4:]
        asking = [s for s in sentences if s.endswith("?") or pattern(r"\b<expectation>\b").search(s)]
        asking = [s for s in asking if not pattern(r"\W*(?:why|what|which|who|when|where|how)\b").match(s)]
        if not asking and answered and sentences and not is_order(sentences[-1]):
            asking = sentences[-1:]  # "It may be suspended. If so, ..."
        self.expected = read_compound(_expectation(asking[-1]), names) if asking else None
        self.asks = bool(asking) and asking[-1].endswith("?")
        read = [read_compound(sentence[:_LONGEST], names) for sentence in reversed(sentences[-2:])]
        self.prose = [draft for compound in read for draft in compound.drafts]
        self.drafts = self.expected.drafts if self.expected else []
        self.topic = inherited([term for compound in read[:2] for draft in compound.drafts for term in draft.terms + draft.other])
        spread = any(pattern(r"\b(?:each|every|per|first)\b").search(sentence) for sentence in sentences[-1:])
        picks = [d.aggregate for c in read[:2] for d in c.drafts if d.aggregate in ("top", "latest", "worst")]
        most = any(pattern(r"\bwith the (?:most|highest|largest|biggest)\b").search(s) for s in sentences[-2:])
        extremes = [d.aggregate for c in read[:1] for d in c.drafts if d.aggregate in ("max", "min")]
        picks = extremes if extremes and pattern(r"\b(?:which|whichever)\b").search(sentences[-1]) else picks
        self.aggregate = "top" if most else picks[0] if picks and not spread else ""

    def answer(self, yes: bool) -> Condition:
        if not self.expected:
            return _UNKNOWN
        expected = replace(self.expected, groups=[[replace(d, terms=list(d.terms)) for d in group] for group in self.expected.groups])
        for draft in expected.drafts:
            draft.terms += self.topic if not draft.nouns else []
            if not self.asks and not draft.counts and not draft.aggregate and (draft.bounds or draft.negated):
                draft.quantifier = "all"  # what "should be" so, should be so in every row
        condition = _condition(expected, [])
        return condition if yes else _negate(condition)


def _expectation(sentence: str) -> str:
    """The part of a sentence that says what is expected or asked."""
    sentence = pattern(r"^.*?\b(?:whether|(?:check|see|verify|confirm|ensure|make sure) (?:that|if))\b").sub("", sentence)
    sentence = pattern(r"^\W*expect\w*(?: \w+)?\W*:\W*?(?=[\w`])|\bor not\b").sub("", sentence)
    return pattern(r"(?:[,;]| -| —) (?:in which case|which|so|meaning|and if|because|since)\b.*").sub("", sentence)[:_LONGEST]


def _is_otherwise(outcome: str, compound: Compound) -> bool:
    if pattern(r"[\W_]*(?:<preamble>\b[, ]+)*<otherwise>[\W_]*").fullmatch(outcome):
        return True
    draft = compound.drafts[0]  # "any other reason", "for any other error, or none"
    plain = len(draft.nouns) <= 2 and not draft.tests and not draft.negated and not draft.tally
    return plain and bool(pattern(r"\b(?:any|all|every|some) other\b|^\W*(?:for |an)?other (?:\w+ )?\w+\W*$|^\W*(?:if |when |for )?(?:it.s |it \w+ )?(?:a different|another) ").search(outcome))


def _name_labels(compounds: list[Compound]) -> None:
    """A set of one-word outcomes is a list of values, quoted or not."""
    labels = [c.drafts[0] for c in compounds if len(c.drafts) == 1 and not c.drafts[0].marks and len(c.drafts[0].terms) == 1]
    labels = [draft for draft in labels if not (draft.tests or draft.counts or draft.aggregate)]
    for draft in labels if len(labels) > 1 else ():
        draft.terms = [draft.terms[0].model_copy(update={"kind": "literal"})]


def _falls_short(outcome: str, rule: Compound) -> bool:
    """ "Anything less", after an outcome that has no number to be less than."""
    numbered = any(draft.bounds or draft.tally or draft.op or draft.window for draft in rule.drafts)
    return not numbered and bool(pattern(r"\W*(?:if )?(?:anything |it.s |it is )?(?:less|fewer|short of that)(?: than that)?\W*").fullmatch(outcome))


def _is_exception(compound: Compound, rule: Compound) -> bool:
    """ "Even one that is not", after "every pod is Running and ready"."""
    draft = compound.drafts[0]
    bare = len(compound.drafts) == 1 and draft.negated and not draft.nouns and not draft.tests
    return bare and (draft.quantifier == "any" or "bare one" in draft.marks) and rule.drafts[0].quantifier == "all"


def _answer(outcome: str, compound: Compound) -> bool | None:
    """Whether the outcome is a bare yes ("if so", "if it does") or a bare no. None if it says more."""
    if word := pattern(r"[\W_]*(?:if |when )?(?:the answer is )?(yes|y|yep|no|n|nope)[\W_]*").fullmatch(outcome):
        return word[1][0] in "yY"
    draft = compound.drafts[0]
    if pattern(r"\W*(?:if|when) (?:either|both|that|this|so)(?: of (?:these|those|them))?(?: condition)?s? (?:holds?|appl(?:y|ies)|(?:is|are) (?:true|met|the case|what you (?:see|get)))").fullmatch(outcome):
        return True
    if len(compound.drafts) == 1 and draft.level == "blank" and not draft.nouns and pattern(r"\b(?:that|this) (?:line|message|text|entry) is (?:missing|absent)").search(outcome):
        return False
    if pattern(r"\W*(?:(?:only )?(?:if|when|where) )?<answer>\W*").fullmatch(outcome):
        return not pattern(r"\bnot\b|n.?t\b|differs").search(outcome)
    if len(compound.drafts) > 1 or draft.terms or draft.tests or draft.tally or "human" in draft.marks:
        return None
    if draft.quantifier and not (draft.quantifier == "none" and pattern(r"\b(?:not|n.t)\b").search(outcome)):
        return None
    return (not draft.negated and not draft.quantifier) != compound.negated


def _answered(yes: bool, outcome: str, setting: _Setting, before: list[Condition]) -> Condition:
    follows_statement = before and before[-1].kind != "unknown" and not setting.expected
    if follows_statement or (before and not setting.expected):
        return _negate(before[-1]) if len(before) == 1 else _OTHERWISE
    if before and not setting.asks and not yes:
        return _negate(before[-1]) if len(before) == 1 else setting.answer(yes=False)
    assert setting.expected
    first = setting.expected.drafts[0]
    # After "there should be no errors", "if there are" is the unexpected side; "if so" is not.
    echoes = not pattern(r"\b(?:so|yes|y|yep|no|nope|case|expected)\b|^\W*if not\W*$").search(outcome)
    denied = first.negated or first.quantifier == "none"
    return setting.answer(yes != (denied and echoes))


def _complete(draft: Draft, others: list[Draft], setting: _Setting) -> None:
    """Fill the slots that a draft leaves to its siblings, the nearest first."""
    if draft.op and "capacity" not in draft.marks and all(term.text in kind("thresholds") for term in draft.other) and draft.factor == 1:
        _borrow_quantity(draft, others)
    if draft.level in ("high", "low") and not draft.bounds:
        _borrow_meaning(draft, others)
    if _says_fine(draft):
        _deny_threshold(draft, others)
    if "same" in draft.marks and not draft.window:
        draft.window = next((other.window for other in others if other.window), None)
    if not draft.tests and not _names_a_value(draft) and (draft.counts or draft.negated or "other" in draft.marks):
        _borrow_test(draft, [other for other in others if not any(other is said for said in setting.prose)])
    counter = next((other for other in others if other.tally or other.bounds), None)
    if counter and counter.tally and not counter.bounds and draft.bounds and not (draft.nouns or draft.counts and "weak any" not in draft.marks or draft.bounds[0].unit):
        draft.tally, draft.bounds, draft.quantifier = draft.bounds, [], ""  # "2 to 5", after "just one tenant"
        _borrow_test(draft, [other for other in others if not any(other is said for said in setting.prose)])
    for bound_at, bound in enumerate(draft.bounds):
        model = next((b for other in others for b in other.bounds if b.unit and b.written == bound.written), None)
        if model and not bound.unit and bound.value:
            draft.bounds[bound_at] = model.model_copy(update={"op": bound.op})
    source = next((other for other in others if _subject(other)), None)
    if source:
        # A sibling's subject is this one's too, if it has none: "if it is higher" must account for "error rate".
        stated = any(source is other for other in setting.prose) or ("first" in draft.marks and not any(source is other for other in setting.drafts))
        same = not stated and (draft.tests or draft.tally or not _names_a_value(draft) or "pronoun" in draft.marks) and not any(term.role != "predicate" or draft.tests for term in draft.nouns) and "row" not in draft.marks
        borrowed = [t.model_copy(update={"role": "subject"}) if t.role == "predicate" else t for t in _subject(source)]
        if _names_a_value(draft) and not draft.tests and source.tests:
            borrowed = [term for term in borrowed if term.kind != "literal"]
        draft.terms += [term for term in (borrowed if same else inherited(borrowed)) if term not in draft.terms]
    kin = next((other for other in others if other.aggregate and other not in setting.prose), None)
    if not draft.aggregate and not draft.shapes and not draft.tally and draft.quantifier in ("", "any") and (not draft.quantifier or "weak any" in draft.marks or setting.aggregate == "top"):
        if kin and "auxiliary" in draft.marks and all(term.role == "subject" for term in draft.nouns) or kin and {stem(t.text) for t in draft.nouns if t.role == "subject" and t.kind == "word"} <= _stems(kin):
            draft.aggregate = kin.aggregate
        elif setting.aggregate:
            draft.aggregate = setting.aggregate  # type: ignore[assignment]
    draft.terms += [term for term in setting.topic if term not in draft.terms]


def _borrow_meaning(draft: Draft, others: list[Draft]) -> None:
    """Read "if CPU is high" by the number that a sibling gives for CPU."""
    source = next((other for other in others if len(other.bounds) == 1 and _shares_a_subject(draft, other)), None)
    if source and source.bounds[0].op not in ("==", "!=") and not source.negated:
        draft.negated ^= (">" in source.bounds[0].op) != (draft.level == "high")
        draft.bounds, draft.level = list(source.bounds), ""


def _says_fine(draft: Draft) -> bool:
    said = [term for term in draft.nouns if term.role == "predicate"]
    return not draft.tests and len(said) == 1 and said[0].kind == "word" and said[0].text in kind("fine")


def _deny_threshold(draft: Draft, others: list[Draft]) -> None:
    """Read "memory is fine" as the opposite of a sibling's "memory is over 90%"."""
    subject = [term for term in draft.nouns if term.role != "predicate"]
    tested = [other for other in others if other.bounds or other.level or other.op]
    source = next((other for other in tested if any(stem(term.text) in _stems(other) for term in subject)), None)
    if source and not source.negated:
        draft.terms = [term for term in source.terms if not term.inherited]
        negated = draft.negated
        copy_test(source, draft)
        draft.negated = not negated
    elif tested and not subject and not draft.negated:
        draft.marks.add("neither")


def _shares_a_subject(draft: Draft, other: Draft) -> bool:
    return any(stem(a.text) == stem(b.text) or concepts(a.text) & concepts(b.text) for a in draft.nouns for b in other.nouns)


def _stems(draft: Draft) -> set[str]:
    return {stem(term.text) for term in draft.terms if not term.inherited}


def _subject(draft: Draft) -> list[Term]:
    """The terms that say what a draft is about, as against the value that it tests for."""
    own = [term for term in draft.terms if not term.inherited]
    if draft.tests:
        return own
    valued = any(term.role == "predicate" for term in draft.nouns)
    named = [term for term in own if term.role != "predicate" or (term.kind == "hint" and not valued)]
    return [term for term in named if not is_state(term.text.removeprefix("un")) and (valued or term.kind != "literal")]


def _names_a_value(draft: Draft) -> bool:
    return any(term.kind == "literal" or term.role == "predicate" or is_state(term.text) for term in draft.nouns)


def _borrow_quantity(draft: Draft, others: list[Draft]) -> None:
    """Complete "if it is higher" or "anything less than that" with a sibling's number, window or other side."""
    for other in others:
        if other.bounds or (other.tally and other.tally[0].value > 1):
            known = other.bounds or other.tally
            edge = (max if draft.op in (">", ">=", "worse") else min)(known, key=lambda bound: bound.value)
            op = {"~": "==", "better": "<", "worse": ">", "outside": "!="}.get(draft.op, draft.op)
            if edge.unit == "seconds" and "said earlier" in draft.marks:
                op = ">"  # earlier is longer ago
            if edge.unit == "version" and draft.marks & {"said older", "said newer"}:
                op = "<" if op == ">" else ">"
            if op in ("==", "!=") and edge.op != "==":
                return
            borrowed = [Bound.model_validate(edge.model_dump() | {"op": edge.op if op == ">=" == edge.op + "=" else op})]
            if len(known) == 2 and draft.op == "<=":
                borrowed = list(known)  # "within that range"
            if other.bounds:
                draft.bounds = borrowed
                if other.change:
                    draft.change, draft.per, draft.shapes = True, other.per, list(other.shapes)
                if draft.nouns and all(stem(term.text) in _stems(other) for term in draft.nouns):
                    draft.terms += [term for term in other.nouns if stem(term.text) not in _stems(draft)]
            elif draft.tally:
                return
            else:
                draft.tally = borrowed
                draft.terms += [term for term in other.terms if term not in draft.terms and not term.inherited]
            draft.op, draft.other = "", []
            return
        if other.window and draft.op in (">", "<", "<=", "outside"):
            start, end = other.window.start, other.window.end
            beyond = Window(start=end) if end and not other.window.calendar else Window(end=start, calendar=other.window.calendar)
            draft.window = other.window if draft.op in ("<", "<=") else beyond
            draft.quantifier = draft.quantifier or ("" if draft.op in ("<", "<=") or draft.aggregate else "all")
            draft.op, draft.other = "", []
            return
        if other.op and other.other and not any(term.text in kind("thresholds") - {"limit"} for term in other.other):
            swapped = any(root(term.text) == root(far.text) for term in draft.nouns for far in other.other)
            draft.other, draft.factor = list(other.nouns if swapped else other.other), other.factor
            if other.tolerance:
                draft.op, draft.tolerance, draft.negated = "==", other.tolerance, True
            if not draft.nouns:
                draft.terms += [term for term in other.terms if not term.inherited]
            return


def _borrow_test(draft: Draft, others: list[Draft]) -> None:
    """Complete "if none is", "two or more" or "one in another state" with a sibling's test."""
    if "row" in draft.marks and "be" not in draft.marks:
        return
    if "be" in draft.marks and "auxiliary" not in draft.marks and not draft.nouns and not draft.tally:
        draft.marks.add("human")  # "any still going" has a verb of its own, and not a sibling's test
        return
    if "see" in draft.marks and draft.terms and (draft.nouns or "row" in draft.marks) and "pronoun" not in draft.marks:
        return
    candidates = [other for other in others if other.tests or other.nouns]
    kin = [other for other in candidates if _shares_a_subject(draft, other)]
    source = next(iter(kin or candidates), None)
    if not source or (source.level == "blank" and not (source.counts and "be" in draft.marks)):
        return
    if draft.tally and not source.counts and source.bounds and "be" not in draft.marks and "bare one" not in draft.marks:
        if not draft.nouns:
            draft.bounds, draft.tally = draft.tally, []  # "with 1 or more", after "if it is 0"
        return
    if draft.tally and source.tally and not source.tests and draft.nouns:
        return
    shared = all(stem(term.text) in _stems(source) or concepts(term.text) & {"host", "pod"} for term in draft.nouns)
    if draft.negated and kin and source.tally and not source.tests and not draft.counts:
        draft.bounds, draft.terms = list(source.tally), [term for term in source.terms if not term.inherited]
        return
    if not (shared or "be" in draft.marks or (kin and draft.negated and source.tests)) or (draft.nouns and source.shapes):
        return
    negated = draft.negated
    copy_test(source, draft)
    draft.negated = (source.negated and not negated) or (negated and not source.negated)
    draft.negated ^= "other" in draft.marks
    if source.counts and source.tally and source.quantifier:
        draft.tally = draft.tally or list(source.tally)
    own = {stem(term.text) for term in draft.terms}
    draft.terms += [term for term in source.terms if stem(term.text) not in own and not term.inherited]
    if "pair" in draft.marks and draft.quantifier == "none":
        draft.marks.add("neither")


def _condition(compound: Compound, siblings: list[Draft]) -> Condition:
    if any("neither" in draft.marks for draft in compound.drafts):
        return _OTHERWISE
    groups = [_join("and", [_leaf(draft, siblings) for draft in group]) for group in compound.groups]
    condition = _join("or", groups)
    return _negate(condition) if compound.negated else condition


def _leaf(draft: Draft, siblings: list[Draft]) -> Condition:
    if "human" in draft.marks or not (draft.tests or draft.counts or any(not t.inherited for t in draft.terms)):
        return _UNKNOWN
    draft = replace(draft)
    if "bare one" in draft.marks and "only" not in draft.marks and not draft.shapes:
        # "If one is Pending" means any, unless a sibling is about more than one.
        rivals = [other for other in siblings if other.tally or other.quantifier in ("all", "most", "several", "many")]
        values = {stem(term.text) for term in draft.nouns if term.role == "predicate"}
        if not any(other.bounds == draft.bounds and values <= _stems(other) for other in rivals):
            draft.tally, draft.quantifier = [], "any"
    claim = draft.claim()
    if "not all" in draft.marks:
        rest = Condition(claim=claim.model_copy(update={"quantifier": "not_all"}))
        return _join("and", [Condition(claim=claim), rest])
    return Condition(claim=claim)


def _join(how: str, parts: list[Condition]) -> Condition:
    parts = list(dict.fromkeys(parts))
    if len(parts) == 1 or all(part.kind == "unknown" for part in parts):
        return parts[0] if parts else _UNKNOWN
    return Condition(kind="and" if how == "and" else "or", parts=tuple(parts))


def _negate(condition: Condition) -> Condition:
    if condition.kind == "not":
        return condition.parts[0]
    return condition if condition.kind == "unknown" else Condition(kind="not", parts=(condition,))
