"""Check one claim against a result: bind its words, narrow the rows, and hand it to the right kind of test."""

from dataclasses import replace

from nissist_kb.conditions.types import Bound, Claim, Term
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, name_parts, states, stem
from nissist_kernel.matching.bind import Binding, Value, bind, naming
from nissist_kernel.matching.changes import check_change
from nissist_kernel.matching.columns import Mask
from nissist_kernel.matching.presence import check_blank, check_count, check_empty, check_fraction, check_presence, check_values, matching_rows
from nissist_kernel.matching.quantify import enough, quantify
from nissist_kernel.matching.relations import check_dominance, check_relation
from nissist_kernel.matching.rows import latest_rows, leading_rows
from nissist_kernel.matching.shapes import check_distinct, check_spread, check_trend
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.thresholds import as_bounds, check_bounds, check_level, window_test
from nissist_kernel.matching.values import equal_rows
from nissist_kernel.matching.verdict import CannotTell, Verdict


def check_claim(claim: Claim, views: list[Sheet], step: Step) -> Verdict:
    """The verdict of the first view that can speak to the claim. Lines of text are the last resort."""
    verdicts = []
    for sheet in views:
        try:
            verdict = check_on(claim, sheet, step)
        except CannotTell as doubt:
            verdict = doubt.verdict
        verdict = verdict if sheet.kind == "table" else replace(verdict, rows=None)
        if verdict.holds is not None and not verdict.loose:
            return verdict
        verdicts.append(verdict)
    return min(verdicts, key=lambda verdict: (verdict.holds is None and verdict.unread, verdict.holds is False))


def check_on(claim: Claim, sheet: Sheet, step: Step) -> Verdict:
    if not sheet.size:
        return check_empty(claim, bind(claim.terms if sheet.columns else (), sheet, step))
    if not claim.terms and claim.tally and not claim.bounds and sheet.kind in ("fields", "inner"):
        raise CannotTell("the output is not a table", unread=True)
    claim = claim if claim.exact else _reread(claim, sheet)
    if not claim.exact and (fraction := check_fraction(claim, sheet, step)):
        return fraction
    if not claim.exact and claim.tally and claim.bounds and not claim.tally[0].unit and (sheet.size == 1 and claim.tally[0].value > 1 or _counts_a_measure(claim, sheet) and any(t.role == "counted" and t.kind != "hint" for t in claim.terms) and any(t.role == "subject" and not t.inherited for t in claim.terms)):
        return _of_two_measures(claim, sheet, step)
    measuring = bool(claim.bounds or claim.relation or claim.shape or claim.level in ("high", "low"))
    if claim.relation and claim.relation.other and claim.tally and sheet.size == 1 and claim.tally[0].value > 1:
        claim = as_bounds(claim)  # "ahead of the sink by over 1,000 entries"
    counted = bool(claim.tally) and not claim.exact and not measuring and _counts_a_measure(claim, sheet)
    claim = as_bounds(claim) if counted else claim
    binding = bind(claim.terms, sheet, step, measuring or counted)
    if sheet.kind in ("fields", "inner") and not (binding.own or any(value.column for value in binding.values) or (binding.values and any(fit >= 0.7 for fit in binding.hinted.values())) or (measuring and binding.best(list(sheet.columns))) or (measuring and len(sheet.columns) == 1)):
        raise CannotTell("the output does not name that", unread=True)
    scope = sheet.everything
    for condition in claim.where:
        found = check_on(condition.model_copy(update={"quantifier": "any"}), sheet, step)
        if found.holds is None:
            return found
        scope = scope & (found.rows if found.rows is not None else found.holds)
    if claim.window:
        timely = window_test(claim.window, binding)
        if not (measuring or counted or binding.values or any(c.is_measure and binding.own.get(c) and not c.unit for c in sheet.columns)):
            binding.left = [term for term in binding.left if stem(term.text) not in states("good")]
            _account(binding, anchored=True)
            rows = leading_rows("latest", binding, scope) if claim.aggregate == "latest" else scope
            return quantify(claim, timely, rows)
        if timely.unknown.any():
            raise CannotTell("some rows have no time")
        scope = scope & timely.passes
    if claim.last:
        scope = latest_rows(claim.last, sheet, scope)
    if not scope.any():
        return _of_no_rows(claim)
    if not (measuring or counted):
        if claim.exact and not binding.values and not claim.level and (claim.terms or claim.tally):
            return check_count(claim, binding, scope)
        if not binding.values and (dominance := check_dominance(claim, binding, scope)):
            return dominance
        if claim.level == "blank":
            return check_blank(claim, binding, scope)
        keys = binding.best([c for c in sheet.columns if c.is_text and binding.own.get(c, 0) > 1 and all(c is not v.column for v in binding.values)])
        if claim.aggregate == "distinct" and keys and binding.values and (scope := scope & matching_rows(binding.values)).any():
            return check_distinct(claim, keys[-1], binding, scope)
        return check_values(claim, binding, scope) if binding.values else check_presence(claim, binding, scope)
    return _measure(claim, binding, scope, counted)


def _of_two_measures(claim: Claim, sheet: Sheet, step: Step) -> Verdict:
    """ "Above 10% on at least 100 requests" holds two columns against two numbers."""
    counted = tuple(term for term in claim.terms if term.role == "counted" and not term.inherited)
    rest = tuple(term for term in claim.terms if term not in counted)
    first = check_on(claim.model_copy(update={"terms": rest, "tally": ()}), sheet, step)
    if not first.holds:
        return first
    second = check_on(Claim(terms=counted, bounds=claim.tally), sheet, step)
    if second.evidence == first.evidence:
        raise CannotTell("the result does not have a column for each of the two numbers")
    return replace(second, evidence=f"{first.evidence} and {second.evidence}", tests=first.tests | second.tests, edge=None)


def _measure(claim: Claim, binding: Binding, scope: Mask, counted: bool) -> Verdict:
    """The values that the claim names only say which rows to measure."""
    if claim.change:
        binding.left = [term for term in binding.left if not concepts(term.text) & {"baseline", "current"}]
        binding.values = [value for value in binding.values if not any(concepts(part) & {"baseline", "current"} for part in name_parts(value.term.text))]
    if claim.shape == "concentrated" and (places := [value for value in binding.values if value.term.role == "scope" and value.rows.any() and not value.rows.all()]):
        binding.values = places  # "concentrated in CoreDNS" says that most are there
        return check_values(claim.model_copy(update={"shape": "", "quantifier": "most", "tally": ()}), binding, scope)
    filters = [value for value in binding.values if _narrows(value, binding)]
    binding.left += [value.term for value in binding.values if value not in filters and not value.rows.any()]
    _account(binding, anchored=bool(binding.own))
    if filters:
        scope = scope & matching_rows(filters)
    if not scope.any():
        missing = " ".join(value.term.text for value in filters)
        if claim.quantifier in ("any", "none") or any(is_state(v.term.text) or v.term.role == "predicate" for v in filters):
            return Verdict(claim.quantifier == "none", f"no row has {missing}")
        return Verdict(None, f"the result has no {missing}", unread=True)
    if claim.shape in ("even", "concentrated"):
        return check_spread(claim, binding, scope)
    if claim.per and not claim.change and binding.sheet.size > 1 and not any(column.concepts & {"percent"} or "per" in column.parts or column.concepts & {"request", "error", "restart", "count", "message"} for column in binding.sheet.columns):
        raise CannotTell("it is not clear whether the result shows a rate or a running total", unread=True)
    if counted and binding.sheet.size == 1 and claim.quantifier in ("several", "many", "few", "most"):
        raise CannotTell("the guide gives no number for that", unread=True)
    if claim.change and (claim.bounds or claim.tally):
        return check_change(claim if claim.bounds else as_bounds(claim), binding, scope)
    verdicts = []
    if claim.bounds:
        verdicts.append(check_bounds(claim.model_copy(update={"quantifier": "all"}) if claim.shape == "flat" else claim, binding, scope, counted))
    elif claim.relation:
        verdicts.append(check_relation(claim, claim.relation, binding, scope))
    elif claim.shape:
        verdicts.append(check_trend(claim, binding, scope))
    else:
        verdicts.append(check_level(claim, binding, scope))
    if claim.bounds and claim.shape not in ("", "flat") and verdicts[0].holds:
        return check_trend(claim, binding, scope)
    return verdicts[0]


def _narrows(value: Value, binding: Binding) -> bool:
    """Whether a value is a real restriction, and not a word of the subject that the result does not spell out."""
    if value.term.text.isupper() and len(value.term.text) < 5 and not value.rows.any() and not is_state(value.term.text):
        return False  # an abbreviation, such as PID
    if value.rows.any():
        return value.exact or binding.sheet.kind != "lines"
    return not binding.step.mentions(value.term.text) and (value.term.kind != "word" or not concepts(value.term.text))


def _account(binding: Binding, anchored: bool) -> None:
    """Refuse a claim with words that could change its meaning and that nothing explains."""
    unknown = binding.unknown
    weighty = [t for t in unknown if (t.role == "scope" and stem(t.text) not in states("any_good")) or (t.kind == "literal" and not (t.text.isupper() and len(t.text) < 5)) or stem(t.text) in states("bad") or (anchored and concepts(t.text) & kind("measures") - {"used", "request", "latency"})]
    if weighty or len(unknown) > (4 if anchored else 2):
        words = " ".join(term.text for term in weighty or unknown)
        raise CannotTell(f"nothing in the result stands for “{words}”", unread=True)


def _of_no_rows(claim: Claim) -> Verdict:
    if claim.tally:
        return Verdict(enough("", claim.tally, 0, 0)[0], "no row is in that range")
    if claim.quantifier in ("any", "none") or not (claim.bounds or claim.shape or claim.relation or claim.quantifier or claim.tally):
        return Verdict((claim.quantifier == "none") != (claim.negated and not claim.quantifier), "no row is in that range")
    return Verdict(None, "no row is in that range")


def _counts_a_measure(claim: Claim, sheet: Sheet) -> bool:
    """Whether "more than 5 restarts" is a threshold on a column, where "more than 5 pods" counts rows."""
    own = [term for term in claim.terms if not term.inherited]
    nouns = [term for term in own if term.role == "counted" and term.kind != "hint"]
    measures = [c for c in sheet.columns if c.is_measure and not (sheet.size > 1 and c.truths is not None)]
    if any((column.is_text or column.truths is not None and sheet.size > 1) and naming(term.text, column) >= 0.85 for term in nouns[-1:] for column in sheet.columns):
        return False
    if sheet.size == 1 and len(measures) > 1 and any(term.text in kind("gaps") for term in own):
        return True
    if claim.tally[0].unit:
        texts = bind(tuple(own), sheet, Step()).values
        return not any(value.column for value in texts) and not any(term.kind == "literal" for term in own) and bool(measures)
    if not nouns and not any(term.text.rstrip("s") in ("row", "result", "line", "record", "entrie") for term in own):
        nouns = [term for term in claim.terms if term.role != "predicate" or term.kind != "literal"] if not any(t.role == "predicate" for t in own) or claim.quantifier else []
    elif sheet.size == 1:
        nouns += [term for term in own if term.role == "predicate"]
    return any(naming(term.text, column) for term in nouns for column in measures)


def _reread(claim: Claim, sheet: Sheet) -> Claim:
    """In text that has no numbers to measure, "is 137" asks for 137 as a value."""
    if sheet.kind == "lines" and sheet.columns[0].numbers is not None:
        return claim
    if claim.bounds and not claim.tally and not claim.quantifier and sheet.size > 1 and not any(bound.unit or bound.value > sheet.size for bound in claim.bounds):
        own = [term for term in claim.terms if not term.inherited]
        if not any(naming(term.text, c) for term in own for c in sheet.columns if c.numbers is not None and c.truths is None):
            if any(term.text in ("count", "number", "rows", "row") for term in own) or not any(c.is_measure and c.truths is None for c in sheet.columns):
                bounds = claim.bounds if not claim.either else (Bound(op=">=", value=claim.bounds[0].value), Bound(op="<=", value=claim.bounds[-1].value))
                return claim.model_copy(update={"tally": bounds, "bounds": (), "either": False})  # "the row count is 3"
    if (relation := claim.relation) and relation.op in ("==", "!=", ">=") and relation.factor == 1:
        named = [term for term in relation.other if term.kind == "literal" or is_state(term.text)]
        if named and not any(naming(term.text, column) for term in named for column in sheet.columns if column.truths is None) and not any(t.kind == "literal" and equal_rows(c, t.text).any() for t in claim.terms for c in sheet.columns if c.is_text and sheet.size > 1):
            values = tuple(term.model_copy(update={"role": "predicate"}) for term in relation.other)  # "equals `Ready`"
            return claim.model_copy(update={"relation": None, "terms": claim.terms + values, "negated": claim.negated != (relation.op == "!=")})
    said = [term.text.lower() for term in claim.terms if not term.inherited and term.kind != "hint"]
    if said in (["up"], ["down"]) and not claim.bounds and sheet.clock and not any(c.is_text or c.truths is not None for c in sheet.columns):
        return claim.model_copy(update={"terms": (), "shape": "rising" if said == ["up"] else "falling"})
    exact = claim.bounds and all(bound.op == "==" and not bound.unit for bound in claim.bounds)
    named = any(naming(t.text, c) for t in claim.terms if not t.inherited for c in sheet.columns if c.numbers is not None)
    coded = exact and any(c.is_label and c.parts[-1] in ("code", "status") for c in sheet.columns) and all(100 <= b.value < 600 for b in claim.bounds)
    if not exact or (not (coded and claim.quantifier in ("most", "nearly_all", "all")) and (named or (any(column.numbers is not None for column in sheet.columns) and not _only_in_text(claim.bounds, sheet)))):
        return claim
    if sheet.kind == "lines" and min(bound.value for bound in claim.bounds) < 10:
        return claim
    numbers = tuple(Term(text=f"{b.value:.15g}", kind="literal", role="predicate", alternative=at > 0) for at, b in enumerate(claim.bounds))
    return claim.model_copy(update={"bounds": (), "either": False, "terms": claim.terms + numbers})


def _only_in_text(bounds: tuple[Bound, ...], sheet: Sheet) -> bool:
    coded = all(bound.value >= 100 for bound in bounds) and not any(column.is_label for column in sheet.columns)
    return coded and any(column.is_text and column.concepts & {"error", "status", "message", "reason"} for column in sheet.columns)
