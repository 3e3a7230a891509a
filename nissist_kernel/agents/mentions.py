"""Find a value in the sentences of a report: "in cluster alder-05", "the payments namespace", "A can't reach B"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from nissist_kernel.agents.lexicon import is_ordinary, listed
from nissist_kernel.agents.names import Fit, Name, canonical, fit, spellings
from nissist_kernel.agents.reports import URL

TOKEN = r"\w(?:[\w.:/@+-]{0,250}\w)?"

_MOST_MENTIONS = 40
_START = r"(?<![\w./@-])"
_VALUE = rf"""(?:"(?P<a>[^"\n]+)"|`(?P<b>[^`\n]+)`|“(?P<c>[^”\n]+)”|'(?P<d>[^'\n]+)'(?!\w)|#?(?P<bare>{TOKEN}))"""
_LINK = r"(?P<link> ?[:=] ?| \(| (?:is|was|should be)(?: actually| really| now)? | (?:is )?(?:named|called) | )"
_MORE = re.compile(rf"(?:,? and|,? or|,| &) ({TOKEN})")
_DENIED = re.compile(r"\b(?:not|except|unlike|than|instead of|besides|excluding)(?: in| on| for)?(?: the)? $", re.I)
_CLEARED = re.compile(
    r"[\"'`”]?(?: \w+)? (?:is|are|looks?|seems?|works?|was|remains?)(?: still| all| totally)? "
    r"(?:fine|ok|okay|healthy|normal|good|unaffected|not affected)\b",
    re.I,
)
_MEASURE = re.compile(
    r"\dxx|[45]\d\ds|p\d\d+|\d+(?:st|nd|rd|th)|\d\d?:\d\d.*|\d{4}-\d\d-\d\d.*|\d+/\d+|i/o|e\.g|i\.e|k8s"
)
_POD = re.compile(r".*-(?:\d+|[b-df-hj-np-tv-z\d]{5}|(?=[a-z]*\d)[a-z\d]{5})")
_HOST = r"(?:[a-z\d][a-z\d-]{0,62}\.){1,8}(?:com|net|org|io|dev|cloud|app|co|uk|de|fr|eu|internal|local|example|test)"
_LOOKS = {
    "hosts": re.compile(rf"(?<![\w.@-]){_HOST}(?![\w-]|\.\w)", re.I),
    "addresses": URL,
}
_IP = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")

_CANNOT = r"(?:can.?t|can ?not|could ?n.?o?t|(?:is |are )?(?:unable|not able|fail\w*) to|can no longer|won.?t|isn.?t)"
_REACH = r"(?:reach\w*|call\w*|hit|access|resolve|\w+ (?:through )?(?:to|with))"
_PARTY = r"(?:the |our )?(?:service )?`?(?P<{}>[A-Za-z][\w.-]{{0,80}}\w)`?(?: service| api| app| pods)?"
_CALLS = [
    re.compile(_START + wording.format(a=_PARTY.format("source"), b=_PARTY.format("target")), re.I)
    for wording in (
        f"{{a}} {_CANNOT} {_REACH} {{b}}",
        f"{{b}} (?:{_CANNOT} be reached|(?:is )?(?:unreachable|not reachable)) (?:from|by) {{a}}",
        "{a} (?:has |is |keeps )?(?:lost|los\\w+|has no) (?:its |the )?\\w+ (?:to|with) {b}",
        "{a} (?:is |keeps )?(?:tim\\w+ out|fail\\w+|gets? \\w+) (?:when |while )?(?:calling|\\w+ing to|reaching) {b}",
        "from {a} to {b}",
        "to {b} from {a}",
        "{a} to {b} (?:connect\\w+|link|calls?|traffic|requests?|path)",
        "{a}(?:'s)? (?:connect\\w+|link|calls?|traffic|requests?) to {b}",
        "{a} ?(?:->|→|=>) ?{b}",
    )
]


@dataclass(frozen=True)
class Mention:
    value: str
    fit: Fit
    words: str  # as the report has it


def mentions(text: str, name: Name, examples: tuple[str, ...], guide: str) -> list[Mention]:
    """What the text may be giving for this name. `guide` is its guide's prose, in lower case."""
    if name.generic:
        return []
    found = chain(
        _after_noun(text, name, guide),
        _before_noun(text, name, guide),
        _in_call(text, name),
        _by_look(text, name, examples),
    )
    return [mention for mention in islice(found, _MOST_MENTIONS) if not is_denied(text, mention.value)]


def is_denied(text: str, value: str) -> bool:
    """Whether the text names it only to rule it out: "not in cluster a", "b is fine"."""
    places = list(re.finditer(rf"{_START}{re.escape(value)}(?![\w-])", text))[:20]
    return bool(places) and all(_ruled_out(text, *place.span()) for place in places)


def codes(text: str) -> list[str]:
    """The identifiers in the text that are not introduced as some other thing."""
    found = (
        match[0]
        for match in re.finditer(rf"(?<![\w./@=-]){TOKEN}", URL.sub("", text))
        if is_code(match[0]) and not _is_thing(_word_before(match.string, match.start()))
    )
    return list(dict.fromkeys(found))


def is_code(token: str) -> bool:
    """Whether it looks like an identifier, and not like a word, a number or a measurement."""
    parts = re.split(r"[-/]", token.lower())
    amount = re.fullmatch(r"[\d.,]+-?([a-z]*)", token.lower())
    if _MEASURE.fullmatch(token.lower()) or (amount and (not amount[1] or _counts(amount[1]))):
        return bool(_IP.fullmatch(token))
    if re.search(r"[\d_.@]", token):
        return True
    everyday = parts[0] in listed("prefixes") or parts[-1] in listed("suffixes") or "/" in token
    return len(parts) > 1 and not (everyday and all(is_ordinary(part) or len(part) < 6 for part in parts))


def skeleton(value: str) -> str:
    """What txn-3 and bulk-12 have in common."""
    return re.sub(r"[^\W_]+", lambda run: "9" if re.search(r"\d", run[0]) else "A" if run[0].isupper() else "a", value)


def _after_noun(text: str, name: Name, guide: str) -> Iterator[Mention]:
    for found in re.finditer(rf"{_START}{_noun(name)}(?P<s>s)?(?P<form>[ _-]?(?:name|id))?{_LINK}{_VALUE}", text, re.I):
        value = next(filter(None, found.group("a", "b", "c", "d", "bare")))
        if found["bare"] and name.head in listed("kubernetes"):
            value = value.split("/")[-1]
        sure = _announced(found, value, name, guide) if found["bare"] else Fit.EXACT
        if " " in value and found["link"].strip() in ("is", "was"):
            sure = Fit.HINT
        sure = min(sure, _qualified(text, found.start(), name, value))
        if sure:
            yield Mention(value, sure, found[0])
            position = found.end()
            while (more := _MORE.match(text, position)) and _belongs_with(more[1], value, bool(found["s"])):
                yield Mention(more[1], sure, text[found.start() : more.end()])
                position = more.end()
    if name.words == ("namespace",):
        for found in re.finditer(r"\b(\w+)(?: for)? ([a-z][a-z\d-]+)/[a-z][\w-]+|(?<!\S)-n ([a-z][\w-]+)", text):
            if found[3] or (canonical(found[1].lower()) in listed("kubernetes") and not _is_thing(found[2])):
                yield Mention(found[2] or found[3], Fit.LOOSE, found[0])


def _announced(found: re.Match[str], value: str, name: Name, guide: str) -> Fit:
    """How surely an unquoted word after the noun is its name, and not the rest of the sentence."""
    text, link = found.string, found["link"].strip()
    following = re.match(r" ?(%|[\w']*)", text[found.end() : found.end() + 40].lower())
    after = following[1] if following else ""
    if value.isdigit():
        numbered = name.bare.head in listed("numbered") or name.form == "id" or found["form"] or len(value) > 3
        return Fit.NONE if _counts(after) or link in ("is", "was") else Fit.EXACT if numbered else Fit.HINT
    if is_code(value):
        return Fit.HINT if link and link != ":" and value.endswith(("ed", "ing")) else Fit.EXACT
    if not value.isalpha() or value.lower() in listed("function") | listed("blanks"):
        return Fit.NONE
    before = _word_before(text, found.start())
    closed = not after or after in listed("verbs") | listed("prepositions")
    if link.endswith(("named", "called")) or (link in (":", "=") and not after):
        return Fit.EXACT
    if is_ordinary(value):
        # "in namespace monitoring" is a name; "in cluster mode" is not.
        set_off = before in ("in", "on", "for") and not link and closed and not found["s"]
        if set_off and name.head in ("namespace", "environment") and not re.search(r"(ed|tion|quota)$", value):
            return Fit.EXACT
        return Fit.HINT if set_off else Fit.NONE
    loosely = before in listed("determiners") or link in ("is", "was", "(") or found["s"] or name.head == "pod"
    return Fit.HINT if loosely and not found["form"] and not _is_proper(value, guide, closed) else Fit.EXACT


def _is_proper(value: str, guide: str, closed: bool) -> bool:
    return closed and value.istitle() and value.lower() in guide


def _before_noun(text: str, name: Name, guide: str) -> Iterator[Mention]:
    for found in re.finditer(rf"{_START}{_VALUE} {_noun(name, whole=True)}(?![\w-])(?: ({TOKEN}))?", text, re.I):
        value = next(filter(None, found.group("a", "b", "c", "d", "bare")))
        before, after = _word_before(text, found.start()), found.groups()[-1] or ""
        if is_code(after) or _is_thing(before) or (found["bare"] and _is_thing(after)):
            continue
        if not found["bare"] or is_code(value):
            # "the checkout-api pod" names an app, whose pods have longer names.
            sure = name.head != "pod" or _POD.fullmatch(value)
        elif value.isalpha() and not is_ordinary(value):
            placed = before == "the" or before in listed("prepositions") or name.head in listed("parties")
            product = value.lower() in guide and name.head not in ("namespace", "service")
            sure = placed and not product and name.head not in listed("coded")
        else:
            continue
        yield Mention(value, Fit.LOOSE if sure else Fit.HINT, found[0].removesuffix(f" {after}"))


def _in_call(text: str, name: Name) -> Iterator[Mention]:
    role, *rest = name.words
    if role in ("source", "target") and listed("parties").issuperset(rest):
        for found in (found for wording in _CALLS for found in wording.finditer(text)):
            parties = found["source"], found["target"]
            if not is_ordinary(found[role]) and not any(party.lower() in listed("function") for party in parties):
                yield Mention(found[role], Fit.LOOSE, found[0])


def _by_look(text: str, name: Name, examples: tuple[str, ...]) -> Iterator[Mention]:
    if name.contrasts:
        return
    looks = [look for kind, look in _LOOKS.items() if name.head in listed(kind)] + [_IP] * (name.head == "ip")
    for look in looks:
        sure = Fit.LOOSE if len(name.bare.words) == 1 else Fit.HINT
        searched = text if look is URL else re.sub(r"https?://\S*(?:wiki|runbook|grafana|docs|alert)\S*", "", text)
        yield from (Mention(found[0], sure, found[0]) for found in look.finditer(searched))
    prefixes = {*spellings(name.bare.head), *(prefix(example) for example in examples)} - {"", "my", "your"}
    if len(name.words) > 1:
        prefixes.add("".join(word[0] for word in name.words))
    shapes = {skeleton(example) for example in examples if re.search(r"\d", example)} - {"9"}
    for code in codes(text):
        own = prefix(code) in prefixes and (re.search(r"\d", code) or prefix(code) != name.bare.head)
        if own or code in examples or skeleton(code) in shapes:
            yield Mention(code, Fit.LOOSE if len(name.bare.words) == 1 or examples or own else Fit.HINT, code)


def _noun(name: Name, whole: bool = False) -> str:
    """A pattern for the name's last word, or for all of them."""
    words = name.bare.words if whole else name.bare.words[-1:]
    if whole:
        words = tuple(word for word in words if word not in listed("pointers")) or words
    choices = ("|".join(" ?".join(map(re.escape, found)) for found in spellings(word)) for word in words)
    carrier = f"(?:[ _-]?{name.head})?" if name.bare != name else ""
    return "[ _-]".join(f"(?:{choice})" for choice in choices) + carrier


def _qualified(text: str, start: int, name: Name, value: str) -> Fit:
    """Whether the word before the noun makes it the wanted thing: "source cluster", "resource group"."""
    before = canonical(_word_before(text, start))
    wanted = set(name.bare.words[:-1]) - listed("pointers")
    if before + name.bare.head in ("resourcegroup", "volumeclaim") and name.head != "pvc":
        return Fit.NONE
    if wanted:
        said = before in wanted or any(word in value.lower() for word in wanted)
        return Fit.EXACT if said else fit(name.bare, Name((name.bare.head,)))
    return Fit.HINT if before in listed("contrast") - {"new", "test", "staging", "primary"} else Fit.EXACT


def _belongs_with(token: str, first: str, plural: bool) -> bool:
    if is_code(first):
        return is_code(token) and (plural or skeleton(token) == skeleton(first))
    return token.isdigit() if first.isdigit() else not is_code(token) and not is_ordinary(token)


def _ruled_out(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 60) : start].rstrip("\"'`“")
    if _is_thing(noun := _word_before(text, start)):
        before = before[: -len(noun) - 1]
    return bool(_DENIED.search(before) or _CLEARED.match(text, end))


def _word_before(text: str, position: int) -> str:
    found = re.search(r"([\w']+):? [\"'`]?$", text[max(0, position - 40) : position])
    return found[1].lower() if found else ""


def _is_thing(word: str) -> bool:
    return canonical(word.lower()) in listed("things")


def _counts(word: str) -> bool:
    """Whether a number before this word is an amount."""
    return word in listed("units") or _is_thing(word) or (word.endswith("s") and word not in listed("verbs"))


def prefix(code: str) -> str:
    found = re.match(r"([A-Za-z]+)(?:[-_]|\d)", code)
    return found[1].lower() if found else ""
