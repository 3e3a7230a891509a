"""Choose the column that a claim measures, and put it in the claim's unit."""

import re
from dataclasses import dataclass

import numpy as np

from nissist_kb.conditions.tokens import version_number
from nissist_kb.conditions.types import Bound, Unit
from nissist_kb.conditions.vocabulary import concepts, contrasts, kind, name_parts, stem, units
from nissist_kernel.matching.bind import Binding, naming
from nissist_kernel.matching.columns import Column, Numbers, show_quantity
from nissist_kernel.matching.verdict import CannotTell

_SHARE_WORDS = {"ratio", "fraction", "frac", "share", "proportion"}


@dataclass(frozen=True, eq=False)
class Measure:
    """One reading of what a claim measures."""

    name: str
    values: Numbers
    column: Column
    unit: Unit = ""  # set when the values are no longer the column's own
    as_written: bool = False  # the column does not say its unit, so it is taken to be the guide's

    def show(self, value: float) -> str:
        return show_quantity(value, self.unit) if self.unit else self.column.show(value)

    def limit(self, bound: Bound) -> float:
        if self.as_written and bound.written is not None:
            return bound.written
        return bound.value if bound.unit or self.unit or (bound.value >= self.column.size > 1 and not self.column.unit) else bound.value * self.column.size

    @property
    def more_is_better(self) -> bool:
        return bool(self.column.concepts & kind("wanted")) and "error" not in self.column.concepts


def measures(binding: Binding, bound: Bound | None = None) -> list[Measure]:
    """Every reading that fits equally well. A column is never chosen just for being the only one left."""
    unit = bound.unit if bound else ""
    if exact_columns := [column for column, fit in binding.own.items() if fit >= 10 and unit != "version"]:
        return [_exactly(column, bound, binding) for column in exact_columns if column.is_measure or bound or len(exact_columns) == 1]
    if unit == "version":
        return _versions(binding)
    exact = bound is not None and bound.op in ("==", "!=") and not unit
    columns = [c for c in binding.sheet.columns if _holds_quantities(c, unit, exact or (bound is not None and not unit and binding.score(c) >= 0.8))]
    readings = {c: found for c in columns if not binding.contradicts(c) and (found := _readings(c, bound, binding))}
    named = [column for column in readings if _is_named(column, binding)]
    chosen = _best(named, binding, unit) if named else _implied(list(readings), binding, bound)
    for term in binding.left:
        measured = concepts(term.text) & kind("measures") if term.role != "predicate" or bound else frozenset()
        rival = any(c.concepts & kind("measures") - kind("generic") for c in chosen) and not named
        if measured and not named and (rival or not binding.step.mentions(term.text)) and not _is_implied_by_unit(measured, unit):
            raise CannotTell(f"no column of the result is about “{term.text}”", unread=True)
    if not chosen:
        words = " ".join(term.text for term in binding.terms if not term.inherited and term.kind != "hint")
        raise CannotTell(f"no column of the result clearly holds “{words}”" if words else "it is not clear which column is meant", unread=True)
    return [reading for column in chosen for reading in readings[column]]


def _exactly(column: Column, bound: Bound | None, binding: Binding) -> Measure:
    """A column that a taught condition names. Nothing is guessed about its unit."""
    unit = bound.unit if bound else ""
    if column.times is not None and unit == "seconds":
        return seconds_away(column, binding)
    if column.numbers is None:
        raise CannotTell(f"{column.name} does not hold numbers")
    if unit and unit != column.unit:
        raise CannotTell(f"{column.name} is not known to be in {unit}, so the condition should give no unit")
    return Measure(column.name, column.numbers, column)


def _versions(binding: Binding) -> list[Measure]:
    dotted = [c for c in binding.sheet.columns if not c.is_varied and c.times is None and c.texts and any(version_number(text) for text in c.texts[:20])]
    dotted = [c for c in dotted if c.numbers is None or "version" in c.concepts]
    dotted = binding.best(dotted) or [c for c in dotted if "version" in c.concepts or "image" in c.parts] or dotted
    if not dotted:
        raise CannotTell("the result shows no version")
    numbers = [np.array([version_number(text) or np.nan for text in c.texts] + [np.nan])[c.codes] for c in dotted]
    return [Measure(column.name, values, column, "version") for column, values in zip(dotted, numbers, strict=True)]


def _is_implied_by_unit(measured: frozenset[str], unit: Unit) -> bool:
    return unit == "seconds" and bool(measured & {"latency", "lag", "age", "request"})


def _holds_quantities(column: Column, unit: Unit, labels: bool) -> bool:
    if column.times is not None:
        return unit == "seconds"
    return column.is_measure or (labels and column.numbers is not None)


def _is_named(column: Column, binding: Binding) -> bool:
    """Whether the claim's own words name the column, by more than a word that fits any measure."""
    if binding.own.get(column, 0) >= 10:
        return True
    words = [term.text for term in binding.terms if not term.inherited and term.kind != "hint"]
    fitting = [word for word in words if naming(word, column)]
    telling = [word for word in fitting if not concepts(word) or concepts(word) - kind("generic")]
    lacking = [word for word in words if word not in fitting and concepts(word) & kind("measures") - {"request", "used"}]
    other = column.concepts & kind("measures") - kind("generic") - {c for word in fitting for c in concepts(word)}
    return column in binding.own and bool(fitting) and not (lacking and other and not telling) and not _is_another_measure(column, words)


def _is_another_measure(column: Column, words: list[str]) -> bool:
    """Whether the column counts the things that the claim measures: "request latency" is not Requests."""
    meant = {concept for word in words for concept in concepts(word)} & {"latency", "error", "lag", "timeout", "throttle"}
    return bool(meant) and not meant & column.concepts and column.concepts - kind("generic") == {"request"} and not column.unit


def _best(columns: list[Column], binding: Binding, unit: Unit) -> list[Column]:
    scores = {c: binding.score(c) + 0.5 * bool(unit and c.unit == unit) + 0.05 * _in_step(c, binding) for c in columns}
    return [column for column in columns if scores[column] > max(scores.values()) - 0.04]


def _in_step(column: Column, binding: Binding) -> float:
    """The share of the column's name that the step's prose uses."""
    prose = {stem(part) for part in name_parts(binding.step.text)}
    meant = {concept for word in prose for concept in concepts(word)}
    parts = [part for part in column.parts if part not in units()] or column.parts
    return sum(stem(part) in prose or bool(concepts(part) & meant) for part in parts) / max(len(parts), 1)


def _implied(columns: list[Column], binding: Binding, bound: Bound | None) -> list[Column]:
    """The columns that a claim can mean when its own words name none."""
    unit = bound.unit if bound else ""
    if len(binding.unknown) > (2 if unit else 1) or any(term.kind == "literal" for term in binding.unknown):
        return []
    columns = [column for column in columns if not is_another_time(column, binding) and not _is_another_thing(column, binding)]
    if unit:
        united = [column for column in columns if column.unit == unit]
        columns = united or columns
    if binding.sheet.kind == "fields":
        # Among many unrelated fields, one shared word means little.
        covered = [c for c in columns if 2 * sum(any(naming(t.text, Column(p, c.series)) for t in binding.terms) for p in c.parts) > len(c.parts)]
        return binding.best(covered) or (columns if len(binding.sheet.columns) == 1 else [])
    if len(columns) > 1 and re.search(r"\b(divid|subtract|multipl[yi])|\bminus\b", binding.step.text, re.I):
        return []  # the guide asks for a sum that no column holds
    if hinted := [column for column in columns if binding.score(column) or _in_step(column, binding) >= 0.5]:
        return _best(hinted, binding, unit)
    if bound and bound.op in ("==", "!=") and (labels := [column for column in columns if column.is_label]):
        return [column for column in labels if column.parts[-1] in ("code", "status")] or columns
    specific = any(column.concepts & kind("measures") - kind("generic") for column in columns)
    topical = binding.step.concepts & kind("measures") - kind("generic")
    if specific and topical and not any(column.concepts & topical for column in columns) and unit != "seconds":
        return []
    return [] if binding.unknown and (specific or len(columns) > 1) and not unit else columns


def _readings(column: Column, bound: Bound | None, binding: Binding) -> list[Measure]:
    """The column in the bound's unit: none if it cannot be, and two if its scale is in doubt."""
    if column.times is not None:
        return [seconds_away(column, binding)]
    assert column.numbers is not None
    signed = binding.own.get(column, 0) < 10 and "skew" in column.concepts and bound is not None and bound.value > 0  # a clock is off in either direction
    plain = Measure(column.name, np.abs(column.numbers) if signed else column.numbers, column)
    rated = any(term.text in ("rate", "ratio") and not term.inherited for term in binding.terms)
    if bound is None and rated and not column.unit and "percent" not in column.concepts:
        return _share_of_whole(column, binding) or [plain]
    if bound is None or not bound.unit or bound.unit == column.unit:
        return [plain]
    if bound.unit == "percent":
        return _percentages(column, plain, binding)
    if column.unit or not binding.score(column) and len([c for c in binding.sheet.columns if c.is_measure]) > 1:
        return []
    said = {units()[word] for word in name_parts(binding.step.text) if len(word) > 1 and word in units()}
    stated = re.search(r"\bin (\w+)|\((\w+)\)", " ".join(re.findall(r"\bin \w+|\(\w+\)", binding.step.text.lower())))
    sizes = [size for unit, size in said if unit == bound.unit and stated and re.search(rf"(\bin |\()({'|'.join(s for s, u in units().items() if u == (unit, size))})\b", binding.step.text.lower())]
    if binding.sheet.kind == "lines":
        sizes = sizes or list({units()[w][1] for w in name_parts(f"{binding.step.code}") if len(w) > 3 and units().get(w, ("",))[0] == bound.unit})
    if len(sizes) == 1 and not column.concepts & {"count", "message", "backlog", "request", "error"} and "per" not in column.parts:
        return [Measure(column.name, column.numbers * sizes[0], column, bound.unit)]
    timed = column.concepts & {"latency", "lag", "age", "p50", "p90", "p95", "p99", "skew"} or column.parts[-1:] in (["time"], ["wait"])
    typical = float(np.nanmax(np.abs(column.numbers))) if not np.isnan(column.numbers).all() else 0.0
    fits = bound.written is not None and typical <= 30 * bound.written
    return [Measure(column.name, column.numbers, column, as_written=True)] if fits and (timed or bound.unit != "seconds") and "count" not in column.concepts else []


def seconds_away(column: Column, binding: Binding) -> Measure:
    """A time as its age, or as the time left if it is a deadline."""
    assert column.times is not None
    said = {term.text for term in binding.terms if term.kind == "hint" and not term.inherited}
    if "until" in said or ("ago" not in said and (is_deadline(column) or (column.times > binding.step.now + 3600).all())):
        return Measure(f"the time left to {column.name}", column.times - binding.step.now, column, "seconds")
    return Measure(f"the age of {column.name}", binding.step.now - column.times, column, "seconds")


def _is_another_thing(column: Column, binding: Binding) -> bool:
    """Whether the claim and the column each say what they measure, and have no word in common."""
    said = [t for t in binding.left if t.role in ("subject", "counted") and not concepts(t.text) & kind("things")]
    own = [part for part in column.parts if part not in units() and len(part) > 2 and not part.isdigit() and part not in ("value", "output", "result", "time", "size", "val") and not (concepts(part) and concepts(part) <= kind("generic"))]
    related = binding.score(column) or any(binding.step.mentions(part) for part in own) or column.concepts & binding.step.concepts - kind("generic")
    return column.times is None and bool(said) and bool(own) and not related


def is_another_time(column: Column, binding: Binding) -> bool:
    """Whether the column is when one thing happened and the claim is about another: last used is not last rotated."""
    events = [term.text for term in binding.left if term.text.endswith("ed") and not concepts(term.text)]
    others = [part for part in column.parts if part.endswith("ed") and part not in ("generated", "created") and not binding.step.mentions(part)]
    return column.times is not None and bool(events) and bool(others) and not binding.own.get(column)


def is_deadline(column: Column) -> bool:
    return bool(column.concepts & {"expiry", "free"} or {"due", "deadline", "next"} & set(column.parts))


def _percentages(column: Column, plain: Measure, binding: Binding) -> list[Measure]:
    values = plain.values
    known = values[~np.isnan(values)]
    whole = bool((known == np.round(known)).all())
    rate = "percent" in column.concepts or "availability" in column.parts
    usage = bool(column.concepts & {"cpu", "memory", "disk", "used"} or all(concepts(part) & kind("generic") - {"count"} or part in ("value", "counter", "output") for part in column.parts))
    parts = _share_of_whole(column, binding)
    if column.unit or (parts and whole and not rate) or not (rate or (usage and (known <= 100).all()) or (not whole and (known <= 1).all())):
        return parts
    fraction = Measure(column.name, values * 100, column, "percent")
    prose = binding.step.text.lower()
    if (known > 1.5).any() or re.search(r"\b100(\.0*)? ?\*|\* ?100\b", binding.step.code):
        return [plain]
    if set(column.parts) & _SHARE_WORDS or re.search(r"fraction|ratio\b|\b0 (to|and) 1\b|0-1\b", prose) or plain.more_is_better:
        return [fraction]
    return [plain] if re.search(r"percent|%", prose) else [plain, fraction]


def _share_of_whole(column: Column, binding: Binding) -> list[Measure]:
    """A count or size as a percentage of its limit, of a total beside it, or of the sum of its own rows."""
    assert column.numbers is not None
    others = [c for c in binding.sheet.columns if c is not column and c.is_measure and c.unit == column.unit]
    wholes = [c for c in others if "limit" in c.concepts or "total" in c.parts]
    wholes = wholes or [c for c in others if c.concepts - kind("generic") == {"request"} or "attempts" in c.parts]
    wholes = [c for c in wholes if not binding.contradicts(c)]
    if not wholes and "limit" not in column.concepts and len(others) == 1 and (binding.own.get(column) or binding.score(column) > binding.score(others[0])):
        rest = others[0].numbers
        assert rest is not None
        if any(len((column.concepts ^ others[0].concepts) & line) == 2 for line in contrasts()):
            return [Measure(f"the share of {column.name}", 100 * column.numbers / np.where(column.numbers + rest, column.numbers + rest, np.nan), column, "percent")]
        wholes = others if (rest >= column.numbers).all() and not others[0].concepts & kind("measures") - {"request"} else []
    is_whole = "limit" in column.concepts or (bool(wholes) is False and "total" in column.parts and bool(others))
    with np.errstate(divide="ignore", invalid="ignore"):
        if wholes and not is_whole:
            return [Measure(f"{column.name} as a share of {c.name}", 100 * column.numbers / c.numbers, column, "percent") for c in binding.best(wholes) or wholes if c.numbers is not None]
        said = any(term.text in ("total", "share") for term in binding.terms)
        if said and binding.sheet.size > 1 and not is_whole:
            return [Measure(f"the share of {column.name}", 100 * column.numbers / np.nansum(column.numbers), column, "percent")]
    return []
