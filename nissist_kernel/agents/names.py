"""What a name means, whatever its spelling: `<pod-name>`, `$POD` and `podName` are all the pod."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache

from nissist_kernel.agents.lexicon import listed, section

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[^\W\d_]+")
_ASIDE = re.compile(r"\(.*|[ _-](?:from|in|found|identified|shown|named|that|which|e\.g)[ _.-].*", re.I)
_OF = re.compile(r"(?:the[ _-])?(name|id|ip)[ _-]of[ _-](.+)", re.I)
_FORMS = ("name", "id")


class Fit(IntEnum):
    """How surely a known name stands for a wanted one."""

    NONE = 0
    HINT = 1  # worth offering, never to be used unasked
    LOOSE = 2
    EXACT = 3


@dataclass(frozen=True)
class Name:
    words: tuple[str, ...]  # canonical, without filler
    form: str = ""  # "name" or "id", if the spelling says which

    @property
    def head(self) -> str:
        return self.words[-1] if self.words else ""

    @property
    def generic(self) -> bool:
        """It could be the name of anything."""
        return listed("generic").issuperset(self.words) and (self.words, self.form) != (("resource",), "id")

    @property
    def points(self) -> bool:
        """It asks for the one that a check singled out, as `<failing host>` does."""
        return not listed("pointers").isdisjoint(self.words[:-1])

    @property
    def contrasts(self) -> bool:
        """It is one of several of its kind, as `<previous version>` is."""
        return not listed("contrast").isdisjoint(self.words[:-1])

    @property
    def bare(self) -> Name:
        """Without the word that only says how it is written down: the site of `siteHost`."""
        return Name(self.words[:-1]) if len(self.words) > 1 and self.head in listed("carriers") else self

    @property
    def qualifiers(self) -> frozenset[str]:
        """The words that say which one of its kind it is: "osd" in `<osd pod>`."""
        return frozenset(self.bare.words[:-1]) - listed("pointers") - listed("generic")

    @property
    def is_particular(self) -> bool:
        """It is a certain one of a kind that systems have many of, so just any pod or host will not do."""
        return bool(self.qualifiers) and self.head in listed("kubernetes") | listed("numerous")

    def __str__(self) -> str:
        return " ".join(self.words).replace("resourcegroup", "resource group") or self.form or "value"


@lru_cache(maxsize=8192)
def read_name(spelling: str) -> Name:
    spelling = _ASIDE.sub("", spelling.strip(" <>{}$`-")).replace("'s ", " ")
    spelling = re.sub(r"(?i)^(?:k8s|kube(?:rnetes)?)[ _-]", "", spelling)
    if turned := _OF.fullmatch(spelling):
        spelling = f"{turned[2]} {turned[1]}"
    words = _joined([part for word in _WORD.findall(spelling) for part in _unglued(word.lower())])
    words = [word for word in words if word not in listed("filler")] or words[-1:]
    if len(words) > 1 and re.fullmatch(r"[xn]+", words[-1]):
        words.pop()  # <coredns-pod-x>
    form = words[-1] if words and words[-1] in _FORMS else ""
    return Name(tuple(word for word in words if word not in _FORMS), form)


def canonical(word: str) -> str:
    """One lower-case word in the singular, under its usual spelling."""
    if word not in _synonyms() and len(word) > 3:
        word = re.sub(r"(?<=ss)es$|(?<=x)es$|(?<![sui])s$", "", re.sub(r"ies$", "y", word))
    return _synonyms().get(word, word)


def spellings(word: str) -> list[str]:
    """The ways in which a canonical word may be written, longest first."""
    return sorted({word, *section("synonyms").get(word, "").split()}, key=lambda found: (-len(found), found))


def kin(name: Name) -> list[Name]:
    """What else people call the same thing: a host is a server, and a tenant a customer."""
    return [] if name.contrasts else [Name((word,)) for word in section("kin").get(name.head, "").split()]


def fit(wanted: Name, known: Name) -> Fit:
    """Whether a value that goes by the known name may fill the wanted one."""
    if wanted.generic or known.generic:
        return Fit.HINT if known.generic and known.form and wanted.form in ("", known.form) else Fit.NONE
    found = max(_fit(wanted.words, known.words), min(Fit.LOOSE, _fit_bare(wanted, known)))
    if wanted.form and known.form and wanted.form != known.form:
        return min(found, Fit.HINT)
    # Of the columns Host and HostId, `<host>` is the first and `<host-id>` the second.
    return min(found, Fit.LOOSE) if (wanted.form == "id") != (known.form == "id") else found


def _fit(wanted: tuple[str, ...], known: tuple[str, ...]) -> Fit:
    if "".join(wanted) == "".join(known):
        return Fit.EXACT
    short, long = sorted((wanted, known), key=len)
    if short in (("source",), ("target",)) and long[:1] == short and long[-1] in listed("parties"):
        return Fit.LOOSE
    if wanted[-1] != known[-1]:
        return Fit.NONE
    extra = set(wanted) ^ set(known)
    if extra <= listed("pointers"):
        return Fit.LOOSE
    # An account may be the billing account, but not the storage account; and an alert's pod is not the OSD pod.
    nested = set(short) < set(long) and extra.isdisjoint(listed("contrast"))
    return Fit.LOOSE if nested and (short == wanted or not Name(wanted).is_particular) else Fit.HINT


def _fit_bare(wanted: Name, known: Name) -> Fit:
    pairs = ((wanted.bare.words, known.words), (wanted.words, known.bare.words))
    return max(_fit(*pair) for pair in pairs)


def _joined(words: list[str]) -> list[str]:
    """Make one word of "resource group" and "persistent volume claim"."""
    joined = []
    while words:
        size = next((n for n in (3, 2) if len(words) >= n and canonical("".join(words[:n])) in _synonyms()), 1)
        joined.append(canonical("".join(words[:size])))
        words = words[size:]
    return joined


def _unglued(word: str) -> list[str]:
    """Split PODNAME, CONTROLLERPOD and mynamespace."""
    if canonical(word) not in _synonyms() and canonical(word) not in listed("things"):
        for size in range(2, len(word) - 1):
            first, rest = word[:size], word[size:]
            is_thing = canonical(first) in listed("things")
            if (rest in _FORMS and is_thing) or (rest == "pod" and size > 3):
                return [first, rest]
            opens = is_thing or first in ("my", "your") or first in listed("contrast")
            if opens and canonical((parts := _unglued(rest))[0]) in listed("things"):
                return [first, *parts]
    return [word]


@cache
def _synonyms() -> dict[str, str]:
    return {other: word for word in section("synonyms") for other in spellings(word)}
