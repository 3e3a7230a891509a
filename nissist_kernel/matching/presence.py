"""Check claims that something is there: rows, a value, a message, or nothing at all."""

import re
from dataclasses import replace

import numpy as np

from nissist_kb.conditions.types import Bound, Claim, Quantifier, Term
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, pattern, states, stem
from nissist_kernel.matching.bind import Binding, Value, _is_prose, naming
from nissist_kernel.matching.columns import Column, Mask
from nissist_kernel.matching.quantify import RowTest, enough, quantify
from nissist_kernel.matching.rows import leading_rows, weights
from nissist_kernel.matching.shapes import check_distinct
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.thresholds import above_zero, check_bounds
from nissist_kernel.matching.verdict import CannotTell, Verdict


def matching_rows(values: list[Value]) -> Mask:
    """The rows that have all the values. Alternatives, and two whole values of one column, mean either."""
    groups: list[tuple[Value, Mask]] = []
    for value in values:
        last = groups[-1][0] if groups else None
        rival = last and last.column is value.column and last.exact and value.exact and not (groups[-1][1] & value.rows).any()
        if last and (value.term.alternative or (rival and value.column and value.column.name != "output")):
            groups[-1] = (value if value.column else last, groups[-1][1] | value.rows)
        else:
            groups.append((value, value.rows))
    return np.asarray(np.all([rows for _, rows in groups], axis=0))


def check_values(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    """Values in the subject say which rows are meant, if other values say what is true of them."""
    sheet = binding.sheet
    values = _telling(binding)
    if not values:
        return check_presence(claim, binding, scope)
    tested = [value for value in values if value.term.role == "predicate"] if sheet.kind != "lines" else []
    tested = tested or values
    about = [value for value in values if value not in tested]
    if about and claim.quantifier == "only":
        about, tested = tested, about  # "only replicas are down": whatever is down is a replica
        if not matching_rows(about).any():
            return Verdict(False, f"no row has {about[0].term.text}")
    if about and (not claim.quantifier and not claim.tally and sheet.size == 1 or claim.quantifier == "any") and any(v.column and v.column.truths is not None for v in about):
        about, tested = [], values
    if about:
        scope = scope & matching_rows(about)
        if not scope.any():
            raise CannotTell(f"the result has no {about[0].term.text}", unread=True)
    column = next((value.column for value in tested if value.column), None) or _likely_column(binding)
    loose = _unexplained(tested, binding, column)
    if sheet.kind == "fields" and column:
        scope = scope & (column.codes >= 0)
    if claim.aggregate not in ("", "sum", "avg", "distinct", "median") and (sheet.kind != "lines" or claim.aggregate in ("first", "latest")) and claim.quantifier in ("", "any") and not claim.tally:
        scope = leading_rows(claim.aggregate, binding, scope, column) if sheet.kind != "lines" else scope
    passes = matching_rows(tested)
    denied = claim.negated or claim.quantifier == "none"
    loose = loose or " ".join(term.text for term in binding.unknown if denied and term.role == "predicate" and not passes.any() and any(v.term.role == "scope" for v in tested))
    if loose and passes[scope].any():
        return Verdict(False, f"nothing in the result says “{loose}”", loose=True)
    unknown = np.any([value.unknown if value.unknown is not None else ~sheet.everything for value in tested], axis=0)
    if column and sheet.kind != "lines":
        unknown = unknown | (column.codes < 0 if column.concepts & {"status"} or column.blank[scope].all() else False)
    wanted = (" or " if any(value.term.alternative for value in tested) else " ").join(value.term.text for value in tested)
    test = RowTest(
        passes,
        unknown & ~passes,
        f"{column.name} {wanted}" if column and sheet.kind != "lines" and column.truths is None else f"“{wanted}”",
        _usual(tested, binding),
        weights(binding, column),
        f"{column.name} is {column.text(int(np.argmax(scope)))[:120]}" if column and sheet.kind != "lines" else "",
    )
    if sheet.kind == "lines" and claim.quantifier in ("all", "most", "nearly_all") and passes.any() and not passes.all():
        raise CannotTell(f"the output is not a table, so “{wanted}” cannot be counted", unread=True)
    verdict = quantify(claim, test, scope)
    if verdict.holds is None and column and not column.blank[scope].any() and unknown.any():
        return Verdict(None, f"it is not clear whether {column.text(int(np.argmax(unknown)))} counts as {wanted}", unread=True)
    verdict = replace(verdict, quoted=not denied and any(value.term.kind == "literal" and value.rows.any() for value in tested))
    if loose and verdict.holds is not None:
        return Verdict(False, verdict.evidence, loose=True) if not verdict.holds else Verdict(None, f"nothing in the result stands for “{loose}”", unread=True)
    return verdict


def _telling(binding: Binding) -> list[Value]:
    """The values that the claim tests. A word that every row has, or the step has, only says what the rows are."""
    values = binding.values
    incidental = [v for v in values if not v.exact and not is_state(v.term.text) and (binding.step.mentions(v.term.text) or concepts(v.term.text) & kind("things")) and (v.rows.all() or binding.sheet.kind == "lines" or any(o.exact for o in values) and v.term.role != "subject")]
    named = [v for v in values if not v.rows.any() and v.term.role != "predicate" and binding.sheet.kind == "table" and binding.step.mentions(v.term.text) and not is_state(v.term.text) and any(o.term.role == "predicate" for o in values)]
    strong = any(v.term.kind == "literal" for v in values)
    generic = [v for v in values if strong and v.term.kind == "word" and (stem(v.term.text) in ("error", "failur", "problem", "issu", "warn") or (not v.exact and binding.sheet.kind == "lines"))]
    return [value for value in values if value not in incidental + named + generic]


def _likely_column(binding: Binding) -> Column | None:
    """The column that a value which is nowhere to be found would have been in."""
    texts = [column for column in binding.sheet.columns if column.is_text]
    if not texts:
        raise CannotTell("the result has no text to look in", unread=True)
    telling = [column for column in texts if column.concepts & {"status", "reason", "error", "message"}]
    likely = binding.best([c for c in texts if not c.concepts & kind("things")]) or telling or texts
    return likely[0] if len(likely) == 1 or binding.score(likely[0]) else None


def _unexplained(tested: list[Value], binding: Binding, column: Column | None) -> str:
    """The words that the test of these values would ignore, and that may matter."""
    found = any(value.rows.any() for value in tested)
    exact = all(value.exact for value in tested)
    fields = [t for t in binding.terms if t.kind == "hint" and not t.inherited and t.role == "subject" and concepts(t.text) & {"status", "reason"}]
    if not found and binding.sheet.kind != "lines":
        subject = [t for t in binding.unknown if t.role == "subject"] + [t for t in fields if not any(naming(t.text, c) for c in binding.sheet.columns) and not any(c.is_text and c.concepts & {"error", "message", "status", "reason"} for c in binding.sheet.columns)]
        stateless = all(is_state(value.term.text) and not value.column for value in tested) and not any(c.is_text and any(is_state(text) for text in c.texts[:30]) or c.concepts & {"status", "reason", "error", "message"} for c in binding.sheet.columns)
        lost = [v.term for v in tested if v.term.role == "subject" and any(o.term.role == "predicate" for o in binding.values)]
        if (subject and not binding.own) or stateless or lost:
            return " ".join(term.text for term in subject + lost) or tested[0].term.text
    rivals = [t for t in binding.unknown if t.role == "subject" and all(stem(v.term.text) in states("any_bad") | states("any_good") for v in tested) and any(_is_prose(c) for c in binding.sheet.columns if c.is_text)]
    if rivals:
        return " ".join(term.text for term in rivals)  # "readiness failing" is not any failure
    unknown = [t for t in binding.left if not exact and not concepts(t.text) & kind("things")] if not exact and binding.unknown else binding.unknown
    quoted = any(value.term.kind == "literal" for value in tested)
    unknown = [t for t in unknown if not t.alternative and not (quoted and stem(t.text) in ("error", "failur", "warn", "exception"))]
    unsaid = all(value.term.role == "subject" for value in tested) and binding.sheet.kind != "lines"
    weighty = [t for t in unknown if not exact or (unsaid and t.role == "predicate" and (not found or tested[0].column is None or tested[0].column.truths is not None)) or is_state(t.text) or concepts(t.text) & kind("measures") - {"request", "error", "connection"} or (t.role == "scope" and binding.sheet.kind != "lines")]
    return " ".join(term.text for term in (weighty or (unknown if len(unknown) > 2 else [])))


def _usual(tested: list[Value], binding: Binding) -> Quantifier:
    """A good state is said of every row, and anything else of any row."""
    if binding.sheet.kind == "lines":
        return "any"
    column = tested[0].column
    good = all(stem(value.term.text) in states("good") for value in tested)
    if column and column.truths is not None:
        wanted = any(stem(part) in states("good") for part in column.parts)
        good = wanted == bool((tested[0].rows == column.truths).all())
    return "all" if good else "any"


def check_presence(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    """A claim that names no value is about a count in a column, or about the rows themselves."""
    sheet = binding.sheet
    claim = claim if claim.quantifier or claim.tally else claim.model_copy(update={"quantifier": "none" if claim.negated else "any", "negated": False})
    named = binding.best([column for column in sheet.columns if binding.own.get(column)])
    own = [term for term in binding.terms if not term.inherited and term.kind != "hint"]
    if sheet.kind == "lines" and own:
        return _absent(claim, own, binding)
    if any(column.is_measure for column in named):
        binding.left = [term for term in binding.left if stem(term.text) not in states("good")]
    if any(t.role == "predicate" or is_state(t.text) for t in binding.unknown) or len(binding.unknown) > (1 if named else 0):
        return _absent(claim, binding.unknown, binding)
    if stated := [t for t in own if is_state(t.text) and not any(c.is_measure and naming(t.text, c) for c in sheet.columns) and any("status" in c.concepts for c in sheet.columns) and claim.quantifier == "any" and len(own) == 1]:
        return _absent(claim, stated, binding)
    _demand_plain(claim, binding, own)
    counts = [column for column in sheet.columns if column.is_measure and binding.own.get(column) and not column.unit and (column.concepts - kind("things") or column.key.endswith("s") or not column.blank.all())]
    keys = [column for column in named if column.is_text]
    if keys and claim.quantifier == "not_all" and len(own) == 1:
        claim = claim.model_copy(update={"quantifier": "several"})  # "mixed versions"
    plural = claim.tally or claim.quantifier in ("several", "many", "few") or claim.aggregate == "distinct"
    if claim.aggregate == "distinct":
        keys = [c for c in sheet.columns if c.is_text and own and naming(own[-1].text, c)] or keys
    if claim.aggregate == "distinct" and keys and keys[0].blank[scope].any():
        return Verdict(False, f"{keys[0].name} is empty in some rows")
    if plural and keys and (claim.aggregate == "distinct" or not _is_plain_noun(keys[0], binding)):
        return check_distinct(claim, keys[0], binding, scope)
    lone = sheet.size == 1 and sum(column.is_measure for column in sheet.columns) == 1 and (len(sheet.columns) == 1 or (any("count" in c.concepts and c.is_measure for c in sheet.columns) and bool(own)))
    if counts or lone:
        if claim.tally or claim.quantifier in ("several", "many", "few"):
            return _count_in_column(claim, binding, scope, counts or [c for c in sheet.columns if c.is_measure])
        if sheet.size == 1 and claim.quantifier not in ("any", "none"):
            raise CannotTell("it is not clear what should be true of the count", unread=True)
        return replace(check_bounds(above_zero(claim), binding, scope), tests=frozenset(), edge=None)
    if any(column.is_measure and not column.blank.all() for column in named) and not keys:
        raise CannotTell(f"the guide does not say what {named[0].name} should be", unread=True)
    named = named or binding.best([column for column in sheet.columns if binding.score(column) >= 0.25 and column.is_text and column.blank[scope].all()])
    had = [c for c in sheet.columns if c.is_text and any(t.role == "predicate" and naming(t.text, c) for t in own) and any(t.role == "subject" for t in own)]
    named = had or named
    if named and (named[0].blank[scope].any() or sheet.kind == "fields" or had):
        filled = RowTest(~named[0].blank, ~sheet.everything, f"a value of {named[0].name}", "any")
        return quantify(claim, filled, scope)
    if claim.quantifier in ("all", "most", "nearly_all", "not_all", "only") or claim.negated or claim.aggregate == "top" or any(bound.unit for bound in claim.tally):
        raise CannotTell("it is not clear what should be true of the rows", unread=True)
    if own and not named and any(concepts(t.text) & kind("measures") for t in own) and any(c.is_measure and c.concepts & kind("measures") for c in sheet.columns) and not all(stem(t.text) in binding.step.stems for t in own):
        raise CannotTell(f"no column of the result is about “{own[-1].text}”", unread=True)
    if sheet.size == 1 and any(bound.value > 2 for bound in claim.tally) and any(c.is_measure for c in sheet.columns) and not any(stem(t.text) in kind("rows") for t in claim.terms if not t.inherited):
        raise CannotTell("it is not clear whether the number counts rows or is in a column", unread=True)
    count = int(scope.sum())
    holds, loose = enough(claim.quantifier, claim.tally, count, count)
    what = "line" if sheet.kind == "lines" else "row"
    reach = int(bool(claim.tally) or claim.quantifier == "several")
    return Verdict(holds, f"the result has {count:,} {what}{'s' * (count != 1)}", loose and claim.quantifier == "few" and count == 1, rows=scope, reach=reach)


def check_count(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    """The exact `rows > 2` and `distinct(Host) > 2`."""
    named = binding.best(list(binding.own))
    count = len(np.unique(named[0].codes[scope & (named[0].codes >= 0)])) if named else int(scope.sum())
    what = f"different values of {named[0].name}" if named else "row" if count == 1 else "rows"
    return Verdict(enough(claim.quantifier, claim.tally, count, count)[0], f"the result has {count:,} {what}", rows=scope)


def _demand_plain(claim: Claim, binding: Binding, own: list[Term]) -> None:
    """Nearly any result has rows, so only words that plainly ask for them may be read that way."""
    counted = pattern(r"\bhow many \w+ (?!(?:are|were) there)\w+ \w+|\bcount the \w+ ones").search(binding.step.text)
    if counted and not own and binding.sheet.size > 1 and any(c.is_text and len(c.texts) < binding.sheet.size for c in binding.sheet.columns):
        raise CannotTell("it is not clear which rows are to be counted", unread=True)
    if claim.aggregate not in ("", "distinct", "sum", "latest") or claim.vague:
        raise CannotTell("it is not clear what to look for", unread=True)
    hints = [t.text for t in claim.terms if t.kind == "hint" and not t.inherited and t.text in kind("measurements") and not any(naming(t.text, c) for c in binding.sheet.columns)]
    if hints or any(term.kind == "literal" and not any(naming(term.text, c) for c in binding.sheet.columns if c.is_measure) and binding.sheet.kind == "table" and term.role == "subject" and len(own) == 1 and not claim.tally and claim.quantifier == "any" and binding.sheet.size == 1 for term in own):
        raise CannotTell("it is not clear what to look for", unread=True)
    if unknown := [term for term in binding.unknown if term.role != "subject" or len(own) > 2 or not any(c.is_measure for c in binding.own)]:
        raise CannotTell(f"nothing in the result stands for “{unknown[0].text}”", unread=True)


def _is_plain_noun(column: Column, binding: Binding) -> bool:
    """Whether "three errors" counts rows, though a column is called Error, where "three hosts" counts hosts."""
    return bool(column.concepts & {"error", "message"}) and not any(t.text in ("distinct", "unique", "type", "types", "kinds", "code", "codes") for t in binding.terms if not t.inherited)


def _count_in_column(claim: Claim, binding: Binding, scope: Mask, columns: list[Column]) -> Verdict:
    column = (binding.best(columns) or columns)[0]
    assert column.numbers is not None
    values = column.numbers[scope]
    if np.isnan(values).any():
        raise CannotTell(f"{column.name} is null")
    if len(values) > 1 and any(term.role == "counted" and not naming(term.text, column) for term in claim.terms if not term.inherited):
        return check_bounds(above_zero(claim), binding, scope)
    total = float(values.sum())
    holds, loose = enough(claim.quantifier, claim.tally, total, total)
    return Verdict(holds, f"{column.name} {'is' if len(values) == 1 else 'adds up to'} {column.show(total)}", loose and total < 3)


def _absent(claim: Claim, words: list[Term], binding: Binding) -> Verdict:
    """Plain words that are nowhere in the result. That is a sure "no" only for a lone value of a known column."""
    said = " ".join(term.text for term in words)
    texts = [column for column in binding.sheet.columns if column.is_text]
    known = len(texts) == 1 or any(binding.score(column) >= 0.5 and not column.concepts & kind("things") for column in texts)
    trouble = all(stem(term.text) in states("bad") or stem(term.text) == "warn" for term in words) and binding.sheet.kind == "lines"
    valued = len(words) == 1 and words[0].role == "predicate" and known and (binding.sheet.kind == "table" or binding.sheet.size == 1) and all(len(text.split()) == 1 for text in (binding.best(texts) or texts)[0].texts[:20]) and not claim.tally
    own = [term for term in claim.terms if not term.inherited and term.kind != "hint"]
    valued = valued and own[-1] in words and all(term in words or any(naming(term.text, column) for column in texts) for term in own)
    quoted = len(words) == 1 and words[0].role == "predicate" and not claim.tally and any(binding.score(c) and c.concepts & {"message", "error", "reason"} for c in texts)
    if (trouble or valued or quoted) and claim.quantifier in ("any", "none"):
        return Verdict(claim.quantifier == "none", f"the result does not mention “{said}”")
    if claim.quantifier == "none" or claim.negated or not texts:
        raise CannotTell(f"nothing in the result stands for “{said}”", unread=True)
    return Verdict(False, f"the result does not mention “{said}”", loose=True)


def check_fraction(claim: Claim, sheet: Sheet, step: Step) -> Verdict | None:
    """ "All are ready", "none ready", "at least two ready", of a lone READY 2/3. None for any other claim."""
    column = next((c for c in sheet.columns if sheet.size == 1 and re.fullmatch(r"\d+/\d+", c.text(0))), None)
    if not column or not (claim.quantifier or claim.tally) or claim.bounds or claim.relation or claim.window or claim.level:
        return None
    own = [term.text for term in claim.terms if not term.inherited and term.kind != "hint"]
    if not all(naming(word, column) or concepts(word) & kind("things") or stem(word) in states("good") for word in own):
        return None
    if own and claim.quantifier in ("any", "none") and all(concepts(word) & kind("things") for word in own):
        return None  # "no pods" is about the rows
    part, whole = (int(half) for half in column.text(0).split("/"))
    holds, loose = enough(claim.quantifier, claim.tally, whole - part if claim.negated else part, whole)
    return Verdict(holds, f"{column.name} is {part}/{whole}", loose, tests=frozenset({column.name}), reach=int(claim.quantifier == "all"))


def check_blank(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    """ "The result is empty", "ENDPOINTS is blank", "`key` is missing"."""
    sheet = binding.sheet
    if binding.values and not binding.own:
        flipped = claim.model_copy(update={"level": "", "quantifier": "any" if claim.negated else "none", "negated": False})
        return check_values(flipped, binding, scope)
    named = binding.best([column for column in sheet.columns if binding.own.get(column) or any(naming(t.text, column) >= 1.3 for t in claim.terms if not t.inherited)])
    counts = [column for column in sheet.columns if column.is_measure and not column.unit]
    if len(counts) == 1 and (claim.quantifier or claim.tally) and not (named and named[0].blank[scope].any()) and all(c.concepts & kind("things") or c is sheet.columns[0] for c in named):
        return check_bounds(claim.model_copy(update={"bounds": (Bound(op="==", value=0),)}), binding, scope)  # "a silent broker"
    if named:
        scope = scope & (named[0].codes >= 0) if sheet.kind == "fields" else scope
        single = f"{named[0].name} is {named[0].text(int(np.argmax(scope))) or 'empty'}"
        return quantify(claim, RowTest(named[0].blank, ~sheet.everything, f"no {named[0].name}", "any", single=single), scope)
    if binding.unknown or claim.quantifier or claim.tally:
        raise CannotTell("it is not clear what would be missing", unread=True)
    return check_presence(claim.model_copy(update={"negated": not claim.negated, "level": ""}), binding, scope)


def check_empty(claim: Claim, binding: Binding) -> Verdict:
    """An empty result answers "are there any?", and says nothing about the value of a row that is not there."""
    evidence = "the result has no rows"
    own = [term for term in claim.terms if not term.inherited and term.kind != "hint"]
    about_count = not own and all(term.text in ("count", "row", "rows", "result", "results") for term in claim.terms if not term.inherited) and any(not t.inherited for t in claim.terms)
    if claim.bounds and about_count and not any(bound.unit for bound in claim.bounds):
        claim = claim.model_copy(update={"tally": claim.bounds, "bounds": ()})
    described = any(term.role == "subject" for term in own) and any(t.role == "predicate" and not binding.step.mentions(t.text) and (t.kind != "word" or is_state(t.text)) for t in own)
    named = any(term.kind in ("literal", "value") and not binding.step.mentions(term.text) for term in own)
    if claim.exact and claim.terms:
        counts = (claim.quantifier in ("any", "none") or bool(claim.tally)) and claim.aggregate in ("", "distinct")
        return Verdict(enough(claim.quantifier, claim.tally, 0, 0)[0] if counts else None, evidence)
    tested = claim.bounds or claim.relation or claim.shape or claim.level in ("high", "low") or claim.aggregate not in ("", "distinct", "latest")
    if claim.level == "blank" and not tested:
        return Verdict(not claim.negated, evidence, loose=named and not claim.negated)
    if tested or described or claim.quantifier in ("all", "most", "nearly_all", "not_all", "only"):
        return Verdict(False, evidence, loose=True)
    if claim.negated and (claim.quantifier or claim.tally or named or any(is_state(term.text) for term in own)):
        return Verdict(False, evidence, loose=True)
    holds, _ = enough(claim.quantifier or ("none" if claim.negated else "any"), claim.tally, 0, 0)
    doubtful = named or (not claim.quantifier and not claim.tally and any(is_state(term.text) and not binding.step.mentions(term.text) for term in own))
    verdict = Verdict(holds, evidence, tests=frozenset({"empty"}), reach=4 * (claim.quantifier == "none" and not own))
    return replace(verdict, loose=True) if doubtful else verdict
