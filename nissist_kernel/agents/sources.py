"""Everything in memory that may be the value of a parameter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Literal

from nissist_kernel.agents.lexicon import listed
from nissist_kernel.agents.mentions import Mention, mentions
from nissist_kernel.agents.names import Fit, Name, fit, kin, read_name, spellings
from nissist_kernel.agents.reports import read_report
from nissist_kernel.agents.tokens import codes, is_code, is_denied, prefix, skeleton

if TYPE_CHECKING:
    from nissist_kb.nodes import Parameter
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.record.values import Fact

Source = Literal["answer", "branch", "result", "incident", "prose", "setting", "variable"]

_PROSE_READ = 6_000  # characters of a report
_GUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|/subscriptions/.+", re.I)
_SHOWN = r"(?:looks? like|e\.g\.,?|for example,?|such as|like|example:)\s+((?:`?[\w.-]+`?(?:,| or|, or) )*`?[\w.-]*\w)"
_ADDS = re.compile(r"\b(?:also|too|as well|another)\b", re.I)


@dataclass(frozen=True)
class Wanted:
    """A parameter, and the names under which its value may be known."""

    parameter: Parameter
    name: Name
    aliases: tuple[Name, ...]  # from the column that it is compared with, and from its description
    examples: tuple[str, ...]
    guide: str  # the guide's prose
    by_guid: bool  # the code wants an Azure id, for which a name will not do

    @property
    def label(self) -> str:
        """What to ask for. A bare `<name>` is told from the next step's by what it is the name of."""
        spelled = self.parameter.name
        return spelled if self.name == read_name(spelled) else f"{self.name} {spelled}"


@dataclass(frozen=True)
class Lead:
    values: tuple[str, ...]
    fit: Fit
    source: Source
    origin: str  # for the card
    order: int = 0  # the step or the report that it came from


def wanted(parameter: Parameter, code: str, guide: str) -> Wanted:
    name, column = read_name(parameter.name), read_name(parameter.column)
    described = (read_name(phrase) for phrase in _described(parameter))
    others = [other for other in (column, *described) if not other.generic and len(other.words) <= 3]
    if name.generic and others:
        name = Name(others[0].words, name.form)
    # The column Version says nothing about which version `<previous version>` is.
    apart = name.contrasts or name.head in ("dependency", *listed("kubernetes"))
    aliases = tuple(other for other in others if other != name and not (apart and other.head in ("service", name.head)))
    by_guid = name.form == "id" and name.head in listed("opaque") and bool(re.search(r"\baz |-Az", code))
    return Wanted(parameter, name, aliases, _examples(parameter, name, guide), guide, by_guid)


def leads(want: Wanted, memory: Memory) -> list[Lead]:
    """Oldest first within each source."""
    found = [*(_from_fact(want, fact, memory) for fact in memory.facts), *_from_prose(want, memory)]
    for key, value in memory.settings.items():
        if _is_same(want, key):
            found.append(Lead((value,), Fit.EXACT, "setting", f"the setting {key}"))
    return [_checked(want, lead) for lead in (*found, *_from_variables(want, memory)) if lead.fit and lead.values]


def _described(parameter: Parameter) -> list[str]:
    """The noun phrase of "Replace `<x>` with the ProxyHost from step 2"."""
    lead_in = rf"{re.escape(parameter.name)}\W{{0,3}}(?: variable| placeholder)?(?: with| is| by|:| [-–—])"
    phrase = r"((?:(?!(?:to|for|with|you|where|whose|on|and|or|that)\b)[\w'-]+ ?){1,7})"
    return re.findall(rf"{lead_in} {phrase}", parameter.description, re.I)[:1]


def _examples(parameter: Parameter, name: Name, guide: str) -> tuple[str, ...]:
    """The guide's samples, and what it shows in a sentence such as "pool names look like `txn-3`"."""
    nouns = "|".join(map(re.escape, spellings(name.bare.head)))
    shown = re.findall(_SHOWN, parameter.description, re.I)
    if not name.generic:
        shown += re.findall(rf"\b(?:{nouns})s?(?: (?:name|id)s?)?,? \(?(?:it |they |which )?{_SHOWN}", guide, re.I)
    samples = (parameter.example, *(code for words in shown for code in codes(words)))
    return tuple(sample for sample in samples if sample)


def _is_same(want: Wanted, spelling: str) -> bool:
    if want.name.generic:
        return spelling == want.parameter.name
    return fit(want.name, read_name(spelling)) == Fit.EXACT


def _from_fact(want: Wanted, fact: Fact, memory: Memory) -> Lead:
    if fact.origin == "answer":
        return Lead(fact.values, _answer_fit(want, fact), "answer", "your answer", fact.step)
    if fact.origin != "incident":
        origin = f"{fact.name} from step {fact.step}"
        return Lead(fact.values, _fit(want, fact), fact.origin, origin, fact.step)
    reports = [read_report(text).labels for text in memory.reports]
    order = max((n for n, labels in enumerate(reports) if labels.get(fact.name) == fact.values), default=0)
    sure = _fit(want, fact)
    if any(_is_sentence(value, want.name, read_name(fact.name)) for value in fact.values):
        sure = Fit.NONE
    return Lead(fact.values, sure, "incident", f"the incident's {fact.name}", order)


def _answer_fit(want: Wanted, fact: Fact) -> Fit:
    """An answer is final for the same thing in any spelling, and only a suggestion for something like it."""
    known = read_name(fact.name)
    if fact.name == want.label:
        return Fit.EXACT
    sure = _fit(want, fact)
    is_same = any(known.bare.words == name.bare.words for name in (want.name, *want.aliases))
    return Fit.EXACT if sure >= Fit.LOOSE and is_same else sure


def _fit(want: Wanted, fact: Fact) -> Fit:
    known, spelled = read_name(fact.name), read_name(want.parameter.name)
    sure = max([fit(want.name, known), *(min(Fit.LOOSE, fit(alias, known)) for alias in want.aliases)])
    if known.generic and spelled.generic and known.form == spelled.form != "":
        # An alert about a custom resource calls it "name" or "resource_name"; one about a pod says "pod".
        sure = Fit.LOOSE if fact.origin == "incident" and want.name.head not in listed("things") else Fit.HINT
    if sure < Fit.LOOSE and len(fact.values) == 1 and _value_tells(want, known, fact.values[0]):
        sure = Fit.LOOSE
    if want.by_guid and known.form != "id" and not all(map(_GUID.fullmatch, fact.values)):
        return min(sure, Fit.HINT)
    return sure


def _value_tells(want: Wanted, known: Name, value: str) -> bool:
    """Whether the value makes up for a name that does not quite fit: a pod called osd-3 is an `<osd pod>`."""
    if want.name.contrasts or not is_code(value):
        return False
    if known.generic:
        return bool(prefix(value)) and prefix(value) in map(prefix, want.examples)
    qualifiers = want.name.words[:-1]
    is_qualified = known.words == (want.name.head,) and all(word in value.lower() for word in qualifiers)
    return (is_qualified and bool(qualifiers)) or Name(known.words) in kin(want.name)


def _is_sentence(value: str, name: Name, known: Name) -> bool:
    """The line "Host: db-3 is out of disk" has the look of a label, but what follows the colon is not a host."""
    words = value.lower().split()
    if len(words) < 2 or (known.form == "name" and not known.generic):
        return False
    is_one_word = name.head in listed("kubernetes") or known.generic or is_code(words[0]) or is_code(words[-1])
    return is_one_word or not (listed("verbs") | listed("things")).isdisjoint(set(words) - {"and"})


def _from_prose(want: Wanted, memory: Memory) -> Iterator[Lead]:
    earlier: set[str] = set()
    for order, text in enumerate(memory.reports):
        report = read_report(text)
        phrases = (f"{key}: {value}" for key, values in report.labels.items() for value in values if " " in value)
        prose = "\n".join([*report.lines, *phrases])[:_PROSE_READ].replace("’", "'")
        labels = {value: read_name(key) for key, values in report.labels.items() for value in values}
        found = [*_mentioned(want, prose, labels), *_corrections(prose, earlier)]
        sure = {mention.value for mention in found if mention.fit >= Fit.LOOSE}
        kept = sorted(earlier - sure) if _ADDS.search(prose) else []
        for mention in found:
            origin = f"the incident's words “{mention.words}”" if mention.words else ""
            yield Lead((*kept, mention.value), mention.fit, "prose", origin, order)
        sure |= {value for value, name in labels.items() if fit(want.name, name) >= Fit.LOOSE}
        earlier = sure or earlier


def _mentioned(want: Wanted, prose: str, labels: dict[str, Name]) -> Iterator[Mention]:
    """`labels` holds the values that the report itself has named, whose look says nothing more."""
    guide = want.guide.lower()
    for name in (want.name, *want.aliases):
        for mention in mentions(prose, name, want.examples, guide):
            if mention.words != mention.value or mention.value not in labels:
                yield mention if name is want.name else replace(mention, fit=min(mention.fit, Fit.LOOSE))
    for name in kin(want.name):
        for mention in mentions(prose, name, (), guide):
            is_sure = mention.fit == Fit.EXACT and is_code(mention.value)
            yield replace(mention, fit=Fit.LOOSE if is_sure else Fit.HINT)
    yield from (Mention(code, Fit.HINT, "") for code in codes(prose)[:3] if code not in labels)


def _corrections(prose: str, earlier: set[str]) -> Iterator[Mention]:
    """A later "sorry, alder-07, not alder-05" gives a cluster without saying the word."""
    for code in codes(prose) if earlier else ():
        like = [old for old in earlier if skeleton(old) == skeleton(code) and old != code]
        if any(prefix(old) == prefix(code) or is_denied(prose, old) for old in like) and not is_denied(prose, code):
            yield Mention(code, Fit.LOOSE, code)


def _from_variables(want: Wanted, memory: Memory) -> Iterator[Lead]:
    for key, value in list(memory.variables.items()):
        is_scalar = isinstance(value, str | Real) and not isinstance(value, bool)
        # IPython keeps its history in names that begin with an underscore.
        if is_scalar and (key == want.parameter.name or not key.startswith("_")) and _is_same(want, key):
            sure = Fit.HINT if want.name.generic or len(key) < 2 else Fit.EXACT
            if 0 < len(str(value)) <= _PROSE_READ:
                yield Lead((str(value),), sure, "variable", f"the notebook's variable {key}")


def _checked(want: Wanted, lead: Lead) -> Lead:
    """Where the guide's sample is a GUID, a name will not do."""
    needs_guid = _GUID.fullmatch(want.parameter.example) or (want.by_guid and lead.source == "prose")
    if needs_guid and lead.source != "answer" and not all(map(_GUID.fullmatch, lead.values)):
        return replace(lead, fit=Fit.HINT)
    return lead
