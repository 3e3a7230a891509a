"""Account for each word of a claim: as a column, as a value, as something the step is about, or as left over."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from nissist_kb.conditions.types import Term
from nissist_kb.conditions.vocabulary import concepts, contrasts, is_state, kind, name_parts, root, states, stem
from nissist_kernel.matching.columns import Column, Mask
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.values import containing_rows, equal_rows, health, substring_rows, word_rows
from nissist_kernel.matching.verdict import CannotTell

_TRUTH_WORDS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True, eq=False)
class Value:
    """A term that stands for a value, and the rows that have it."""

    term: Term
    rows: Mask
    column: Column | None = None  # None: the value is nowhere in the result
    exact: bool = True  # the whole of a cell, or a quoted name, and not just a word within one
    unknown: Mask | None = None  # rows of which it cannot be said


@dataclass
class Binding:
    sheet: Sheet
    step: Step
    terms: tuple[Term, ...]
    own: dict[Column, float] = field(default_factory=lambda: defaultdict(float))  # how well the claim names each column
    hinted: dict[Column, float] = field(default_factory=lambda: defaultdict(float))  # and its hints and siblings do
    values: list[Value] = field(default_factory=list)
    left: list[Term] = field(default_factory=list)

    def score(self, column: Column) -> float:
        return self.own.get(column, 0) + self.hinted.get(column, 0)

    def best(self, columns: list[Column]) -> list[Column]:
        """Those of the columns that are named best, if any is named at all."""
        top = max((self.score(column) for column in columns), default=0)
        return [column for column in columns if top and self.score(column) > top - 0.04]

    def contradicts(self, column: Column) -> bool:
        """Whether the claim is about the opposite, or the neighbour, of what the column holds."""
        said = [t for t in self.terms if not t.inherited and t not in [value.term for value in self.values]]
        if not any(t.kind != "hint" for t in said):
            said += [t for t in self.terms if t.kind != "hint" or t.text == "left"]
        meant = {c for t in said for part in name_parts(t.text) if t.kind != "hint" or part in ("average", "avg", "mean", "median", "left", "hit", "hits") for c in concepts(part)}
        return any(meant & line and column.concepts & line and not meant & column.concepts & line for line in contrasts())

    @property
    def unknown(self) -> list[Term]:
        """The words left over that the step does not explain either."""
        return [term for term in self.left if not self.step.mentions(term.text) and not _is_thing(term.text)]


def bind(terms: tuple[Term, ...], sheet: Sheet, step: Step, measuring: bool = False) -> Binding:
    """`measuring` says that the claim tests a quantity, so a word that names one is not a value."""
    binding = Binding(sheet, step, terms)
    own = _with_placeholders([term for term in terms if not term.inherited], step, sheet)
    for term in dict.fromkeys(terms):
        if term.inherited or term.kind == "hint":
            for column in sheet.columns:
                binding.hinted[column] += naming(term.text, column) * (0.2 if term.inherited else 0.45)
    own = [term for term in own if term.kind != "hint"]
    spoken_for = _name_columns(own, binding, measuring)
    for term in _phrases([term for term in own if term not in spoken_for], binding):
        if found := _value(term, binding):
            binding.values.append(found)
        elif not any(naming(term.text, column) for column in sheet.columns):
            binding.left.append(term)
        else:
            _credit(term, binding)
    return binding


def naming(text: str, column: Column) -> float:
    """How well a word or name fits a column's name, from 0 to 2."""
    parts = name_parts(text)
    if "".join(parts) == column.key or (len(parts) == 1 and column.stems == {stem(text)}):
        return 2.0 if len(parts) > 1 else 1.3
    if len(parts) > 1 and ("".join(name_parts(text.rpartition(".")[2])) == column.key or (column.is_label and parts[-1] == column.key)):
        return 1.3  # Stats.downloaded_items, EventId
    if len(parts) != 1:
        fits = [naming(part, column) for part in parts if part != "s"]
        return sum(fits) / len(fits) if fits and all(fits) else 0.0
    word = parts[0]
    spare = 0.05 * min(len(column.parts) - 1, 4)  # of two names that fit, the shorter says less that was not asked for
    if stem(word) in column.stems:
        return 1.1 - spare
    short = any(len(part) > 2 and word.startswith(part) and not concepts(part) and len(word) > len(part) + 1 for part in column.parts)
    if short or (len(word) > 4 and root(word) in map(root, column.parts)) or (len(word) > 2 and len(column.parts) == 1 and _is_half_of(word, column.key)) or (len(word) > 5 and word in column.key):
        return 0.9 - spare
    if concepts(word) & column.concepts:
        return 0.8 - spare
    return 0.5 if stem(word) in column.block or (column.key == "total" and "request" in concepts(word)) or ("total" in column.parts and word == "limit") else 0.0


def _is_half_of(word: str, key: str) -> bool:
    """Whether a run-together name such as MAXPODS starts or ends with the word, or with its short form."""
    halves = [key[:3], key[3:]] if key[:3] in ("max", "min") else []
    return any(stem(half) == stem(word) or concepts(half) & concepts(word) for half in halves if half)


def _is_thing(word: str) -> bool:
    """Whether a word is a common name for whatever the rows are."""
    return bool(concepts(word) & kind("things"))


def _credit(term: Term, binding: Binding) -> None:
    for column in binding.sheet.columns:
        if fit := naming(term.text, column):
            binding.own[column] += fit


def _with_placeholders(terms: list[Term], step: Step, sheet: Sheet) -> list[Term]:
    """Put in the value of a placeholder that the terms name, as `<host>` or as "the new version"."""
    for name, value in step.filled.items():
        parts = [stem(part) for part in name_parts(name)]
        for at, term in enumerate(terms):
            run = terms[at : at + len(parts)]
            if re.match(r"[<{$]", term.text) and [stem(part) for part in name_parts(term.text)] == parts:
                terms[at] = term.model_copy(update={"text": value})
            elif len(parts) > 1 and [stem(t.text) for t in run] == parts and _anywhere(value, sheet):
                terms[at : at + len(parts)] = [term.model_copy(update={"text": value, "kind": "literal"})]
                break
    return terms


def _anywhere(text: str, sheet: Sheet) -> bool:
    return any(equal_rows(column, text).any() for column in sheet.columns if column.is_text)


def _name_columns(terms: list[Term], binding: Binding, measuring: bool) -> list[Term]:
    """Credit the terms that are plainly column names, and return them."""
    columns = binding.sheet.columns if binding.sheet.kind != "lines" else ()
    taken = []
    for term in terms:
        if term.kind == "column":
            exact = [column for column in columns if column.name.lower() == term.text.lower()]
            if not exact:
                raise CannotTell(f"the result has no {term.text}")
            binding.own.update(dict.fromkeys(exact, 10.0))
            taken.append(term)
            continue
        if any(other.kind == "column" for other in terms):
            continue
        named = [column for column in columns if naming(term.text, column) >= (0.85 if term.kind == "word" else 1.3)]
        measured = measuring and any(naming(term.text, column) and column.is_measure for column in columns)
        flag = any(column.truths is not None for column in named) and not measuring and term.kind != "value"
        stated = any(t.text.lower() in _TRUTH_WORDS or re.fullmatch(r"\d+/\d+", t.text) for t in terms)
        state = not measuring and term.role == "predicate" and is_state(term.text) and stem(term.text) not in states("any_bad") and any(health(c) for c in columns if c.truths is None)
        is_cell = term.kind == "value" or (state and not flag) or (not measured and term.role != "counted" and _is_cell(term, binding.sheet))
        if (measured and not is_cell) or (named and not is_cell and (not flag or stated)):
            _credit(term, binding)
            taken.append(term)
    return taken


def _is_cell(term: Term, sheet: Sheet) -> bool:
    texts = [column for column in sheet.columns if column.is_text and not column.is_varied]
    if term.kind == "literal" and any(naming(term.text, column) >= 1.3 for column in sheet.columns):
        return term.role == "predicate" and any(equal_rows(column, term.text).any() for column in texts)
    return any(word_rows(column, term.text, whole=True).any() for column in texts)


def _phrases(terms: list[Term], binding: Binding) -> list[Term]:
    """Join neighbouring words that are one value in the result, as "timed out" or "crash loop" may be."""
    joined: list[Term] = []
    for term in terms:
        last = joined[-1] if joined else None
        if last and not term.alternative and last.role == term.role and "value" not in (last.kind, term.kind):
            phrase = f"{last.text} {term.text}"
            if any(c.is_text and not c.is_varied and containing_rows(c, phrase).any() for c in binding.sheet.columns):
                joined[-1] = last.model_copy(update={"text": phrase, "kind": "literal"})
                continue
        joined.append(term)
    return joined


def _value(term: Term, binding: Binding) -> Value | None:
    sheet = binding.sheet
    if (max(binding.own.values(), default=0) < 10 or term.text in ("true", "false")) and (flag := _flag(term, binding)):
        return flag
    texts = sorted((column for column in sheet.columns if column.is_text), key=lambda column: -binding.score(column))
    if any("status" in column.concepts and "baseline" not in column.concepts for column in texts):
        texts = [column for column in texts if binding.own.get(column) or not {"status", "baseline"} <= column.concepts]  # PrevState
    named = [column for column in texts if binding.own.get(column, 0) >= 1.3 or binding.own.get(column, 0) >= 0.85 and sheet.kind == "fields"]
    if exact := [column for column, fit in binding.own.items() if fit >= 10]:
        rows = equal_rows(exact[0], term.text) if term.kind == "value" else substring_rows(exact[0], term.text)
        return Value(term, rows, exact[0], unknown=exact[0].codes < 0)
    if sheet.kind == "fields" or term.kind == "value":
        texts = binding.best(named or texts) or ([] if sheet.kind == "fields" and term.kind != "value" else texts)
    elif named and term.role == "predicate" and (named[0].concepts & {"status", "reason"} or any(t.kind == "literal" and naming(t.text, named[0]) >= 1.3 for t in binding.terms)):
        texts = [column for column in texts if column in named or _is_prose(column)]
    if term.kind == "value":
        return next((Value(term, rows, c) for c in texts if (rows := equal_rows(c, term.text)).any()), Value(term, ~sheet.everything, texts[0] if texts and named else None))
    return _literal_value(term, texts, binding) if term.kind == "literal" else _word_value(term, texts, binding)


def _is_prose(column: Column) -> bool:
    return any(text.count(" ") > 1 for text in column.texts[:20])


def _literal_value(term: Term, texts: list[Column], binding: Binding) -> Value | None:
    for find in (equal_rows, containing_rows):
        for column in texts:
            if (rows := find(column, term.text)).any():
                if find is equal_rows and not column.is_varied and not is_state(term.text):
                    rows = rows | containing_rows(column, term.text) if _is_prose(column) else rows
                return Value(term, rows, column)
    if term.text.islower() and term.text.isalpha() and not is_state(term.text) and binding.sheet.kind == "table" and term.role != "subject":
        for column in (column for column in texts if not column.is_varied):
            if (rows := column.rows_with([term.text in text.lower() and f"un{term.text}" not in text.lower() for text in column.texts])).any():
                return Value(term, rows, column)  # `bot` in Googlebot
    if any(naming(term.text, column) for column in binding.sheet.columns) and term.role in ("subject", "counted"):
        return None
    if term.text.isalpha() and is_state(term.text) and stem(term.text) in states("any_good") | states("any_bad"):
        if found := next((Value(term, rows, c) for c in texts if (rows := word_rows(c, term.text, whole=True)).any()), None):
            return found
    return Value(term, ~binding.sheet.everything)


def _word_value(term: Term, texts: list[Column], binding: Binding) -> Value | None:
    word = stem(term.text)
    graded = [(column, found) for column in texts if is_state(term.text) and (found := health(column))]
    graded.sort(key=lambda pair: (not word_rows(pair[0], term.text, whole=True).any(), -binding.score(pair[0]), "status" not in pair[0].concepts, -int((pair[1][0] | pair[1][1]).sum())))
    if graded and word in states("any_good") | states("any_bad"):
        column, (good, bad) = graded[0]
        same = word_rows(column, term.text, whole=True)
        if word in states("any_good"):
            return Value(term, same if same.any() else good, column, unknown=None if same.any() else ~good & ~bad)
        if word != "fail" or not same.any() or term.text.lower() != "failed":
            return Value(term, bad | same, column, unknown=None if word in ("fail", "failur", "error") else ~good & ~bad & ~same)
    for column in texts:
        if (rows := word_rows(column, term.text, whole=True)).any():
            return Value(term, rows, column)
    if not any(naming(term.text, column) for column in binding.sheet.columns) or is_state(term.text) or binding.sheet.kind == "lines":
        for column in texts:
            qualified = is_state(term.text) and word not in states("bad") and all(len(name_parts(text)) <= 2 for text in column.texts[:30])
            if not qualified and (rows := word_rows(column, term.text, whole=False)).any():  # half_open is not open
                return Value(term, rows, column, exact=False)
    if graded and ("status" in graded[0][0].concepts or binding.score(graded[0][0]) or len(texts) <= 3):
        return Value(term, ~binding.sheet.everything, graded[0][0])
    return None


def _flag(term: Term, binding: Binding) -> Value | None:
    """A term as the name of a true-or-false column ("healthy", "unhealthy"), or as the truth of one."""
    flags = [column for column in binding.sheet.columns if column.truths is not None]
    word = term.text.lower()
    if word in _TRUTH_WORDS:
        chosen, wanted = binding.best(flags) or (flags if len(flags) == 1 and not binding.own else []), _TRUTH_WORDS[word]
    elif term.kind == "value" or any(c.is_text and c.truths is None and not c.is_varied and equal_rows(c, word).any() for c in binding.sheet.columns if binding.sheet.kind != "fields"):
        return None
    else:
        fits = {column: naming(term.text, column) for column in flags}
        root = re.sub(r"^(un|not|non|dis|in)(?=\w{4})", "", word)
        wanted = any(fit >= 0.85 for fit in fits.values())
        fits = fits if wanted else {column: naming(root, column) for column in flags if root != word}
        siblings = [t for t in binding.terms if not t.inherited and t.kind != "hint"]
        chosen = [column for column, fit in fits.items() if fit >= 0.85]
        cover = {column: sum(naming(t.text, column) for t in siblings) for column in chosen}
        chosen = [column for column in chosen if cover[column] >= max(cover.values()) - 0.2]
        graded = [column for column in flags if stem(column.parts[-1]) in states("good") | states("bad")]
        general = stem(word) in states("any_good") | states("any_bad") | {stem(state) for state in ("lost", "dead", "offline", "stopped", "disabled", "off")}
        if not chosen and general and len(graded) == 1 and not any(health(c) for c in binding.sheet.columns if c.truths is None):
            chosen, wanted = graded, (stem(word) in states("good")) == (stem(graded[0].parts[-1]) in states("good"))
    if not chosen:
        return None
    rows = np.any([column.truths if wanted else ~column.truths & ~column.blank for column in chosen if column.truths is not None], axis=0)
    unknown = np.all([column.blank | equal_rows(column, "unknown") for column in chosen], axis=0)
    return Value(term, rows & ~unknown, chosen[0], unknown=unknown)
