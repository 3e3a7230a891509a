"""Find the branches in the prose after a step: each outcome, and all the words that belong to it."""

import re
import textwrap
from dataclasses import dataclass, replace

from nissist_kb.conditions.grids import decision_rows
from nissist_kb.conditions.openings import Opening, Strength, instructs, opening
from nissist_kb.conditions.parse import is_concrete, parse_outcomes
from nissist_kb.conditions.passage import Piece, masked, pieces
from nissist_kb.conditions.types import Branch, Condition
from nissist_kb.conditions.vocabulary import pattern

_NOTE = re.compile(r"<!--(.*?)-->", re.S)


@dataclass(frozen=True)
class Found:
    """A branch, and the offsets of its whole text in the passage."""

    branch: Branch
    start: int
    end: int
    problem: str = ""  # what is wrong with the author's `<!-- nissist: ... -->`, if anything


@dataclass(frozen=True)
class _Span:
    outcome: str
    start: int
    rest: int  # where the consequence starts
    end: int
    consequence: str | None = None  # if it is not simply the text from `rest` to `end`


def find_branches(passage: str, lead: str = "", code: str = "") -> tuple[Found, ...]:
    """The branches that depend on the step's result, in page order, with their conditions compiled."""
    prose = _NOTE.sub(lambda note: re.sub(r"[^\n]", " ", note[0]), passage)
    parts = pieces(prose)
    openings = _accepted(prose, parts, lead)
    spans = _spans(prose, parts, openings)
    if not spans:
        return ()
    before = [prose[p.start : p.end] for p in parts if p.end <= spans[0].start and p.kind == "sentence"]
    expected = _expected_side(prose, [p for p in parts if p.end <= spans[0].start], spans)
    question = "\n\n".join([lead[-400:], *before]).strip()
    spans = [expected, *spans] if expected else spans
    conditions = parse_outcomes([span.outcome for span in spans], question)
    if len(spans) == 1 and not _stands_alone(spans[0], conditions[0], f"{question} {code}"):
        return ()
    return tuple(
        Found(Branch(outcome=span.outcome, consequence=_words(prose, span), condition=condition), span.start, span.end)
        for span, condition in zip(spans, conditions, strict=True)
    )


def _words(prose: str, span: _Span) -> str:
    if span.consequence is not None:
        return span.consequence
    first, _, others = prose[span.rest : span.end].partition("\n")
    words = f"{first}\n{textwrap.dedent(others)}".strip().rstrip(";,")
    return words.replace("**", "", 1).strip() if masked(words).count("**") % 2 else words


def _stands_alone(span: _Span, condition: Condition | None, step: str) -> bool:
    """Whether an "if" with no siblings is about the result."""
    if condition is None:
        return False
    refers = pattern(r"\b(?:not|so|otherwise|else|see|shows?|find|found|returns?|output|results?|listed|appears?|there (?:is|are))\b|n.t\b")
    words = {word.lower() for word in re.findall(r"\w{4,}", span.outcome)}
    return is_concrete(span.outcome) or bool(refers.search(span.outcome)) or len(words & set(re.findall(r"\w+", step.lower()))) > 1


def _accepted(prose: str, parts: list[Piece], lead: str) -> dict[int, Opening]:
    """The sentences that open a branch, by position. Layout decides the doubtful ones."""
    texts = [prose[part.start : part.end] for part in parts]
    found = {at: o for at, part in enumerate(parts) if part.kind in ("sentence", "heading") and (o := opening(texts[at]))}
    for at in [at for at in found if _only_leads_up(at, found, parts, texts)]:
        del found[at]
    accepted = {at: o for at, o in found.items() if o.strength > Strength.FAINT}
    for at, faint in found.items():
        if at not in accepted and _is_parallel(at, found, parts, texts, lead):
            accepted[at] = replace(faint, outcome="Otherwise") if faint.form == "that case" else faint
    accepted = _outermost(dict(sorted(accepted.items())), parts, texts)
    explicit = any(o.strength == Strength.SURE or o.form == "if" for o in accepted.values())
    advises = accepted and instructs(" ".join(texts[min(accepted) :]))
    tabled = any(part.kind == "table" for part in parts)
    if not explicit and len(accepted) < 2 and (not advises or tabled or any(o.form in ("is", "pause") or not texts[at][o.rest :].strip() for at, o in accepted.items())):
        return {}
    return accepted


def _only_leads_up(at: int, found: dict[int, Opening], parts: list[Piece], texts: list[str]) -> bool:
    """Whether a sentence is the question or the expectation that the branches after it answer."""
    this, following = found[at], found.get(at + 1)
    if this.form in ("if", "otherwise", "arrow", "trailing"):
        return False
    answered = following and pattern(r"(?:if (?:so|not|yes|no|(?:it|they|there) \w+(?:n.t| not)?)|yes|no)").fullmatch(following.outcome)
    first = not any(before < at and found[before].strength > Strength.FAINT for before in found)
    empty = not texts[at][this.rest :].strip(" *_")
    if empty and (answered or at + 1 == len(parts) or parts[at + 1].kind == "table"):
        return True
    if empty and following and (following.strength > Strength.FAINT or parts[at + 1].opens == "item"):
        return parts[at + 1].opens != "" or following.form in ("if", "arrow")
    expects = pattern(r"\b(?:should|must|ha(?:s|ve) to|ought to|expect\w*|supposed to)\b")
    rest = masked(texts[at])[len(this.outcome) :]
    return first and bool(expects.search(this.outcome) or (this.form == "is" and pattern(r"\W*(?:should|must|ha(?:s|ve) to)\b").match(rest)))


def _is_parallel(at: int, found: dict[int, Opening], parts: list[Piece], texts: list[str], lead: str) -> bool:
    """Whether a doubtful opening is laid out like its siblings, or answers the one before it."""
    this, part = found[at], parts[at]
    if this.form == "that case":
        return at - 1 in found and found[at - 1].outcome.lower().startswith("unless")
    if pattern(r"yes|no|nope|yep").fullmatch(this.outcome):
        return True
    peers = [(parts[other], o) for other, o in found.items() if other != at and o.form != "that case"]
    if part.opens == "item" or part.kind == "heading":
        alike = [o for peer, o in peers if (peer.opens, peer.depth, peer.kind) == (part.opens, part.depth, part.kind)]
        if this.form == "fragment":
            continued = at + 1 < len(parts) and (parts[at + 1].opens != "item" or parts[at + 1].depth > part.depth)
            return continued and any(o.form == "fragment" or o.strength > Strength.FAINT for o in alike) and (is_concrete(this.outcome) or any(is_concrete(o.outcome) for o in alike))
        return any(o.strength > Strength.FAINT or o.form == this.form == "label" for o in alike)
    if this.form == "fragment":
        bold = texts[at].startswith("**") and any(o.form == "fragment" and p.opens for p, o in peers)
        return bool(part.opens) and bold and is_concrete(this.outcome)
    alike = [o for peer, o in peers if o.form == this.form and (o.strength > Strength.FAINT or (peer.opens and part.opens))]
    continues = pattern(r"(?:this|that|these|those|it|they|you|we|there|the)\b").match(this.outcome)
    return bool(alike) and not continues and this.form not in ("is", "pause", "trailing") and len(this.outcome.split()) <= 6


def _outermost(accepted: dict[int, Opening], parts: list[Piece], texts: list[str]) -> dict[int, Opening]:
    """Drop the openings that lie inside another branch's consequence."""
    heads = [at for at in accepted if parts[at].opens == "item"]
    kept: dict[int, Opening] = {}
    for at, this in accepted.items():
        last = max(kept, default=None)
        if last is None:
            kept[at] = this
            continue
        part, owner = parts[at], parts[last]
        in_item = owner.opens == "item" and all(p.depth > owner.depth or (p.depth == owner.depth and p.opens != "item") for p in parts[last + 1 : at + 1])
        listed = sum(parts[head].depth == owner.depth for head in heads) > 1
        closes = this.form == "otherwise" and last == heads[-1] if heads else False
        said = (texts[last][kept[last].rest :] + " ".join(texts[last + 1 : at])).strip(" *_")
        under_colon = part.depth > owner.depth and owner.opens != "item" and this.strength < Strength.SURE
        explains = this.form not in ("if", "otherwise", "arrow") and part.opens in ("", "line") and not said
        repeats = at == last + 1 and not kept[last].rest and pattern(r"if (?:so|(?:you|there) (?:see|find|are|is) (?:any|one|them|that|this|it))").fullmatch(this.outcome)
        if not ((in_item and listed and not closes) or under_colon or explains or repeats):
            kept[at] = this
    return kept


def _spans(prose: str, parts: list[Piece], openings: dict[int, Opening]) -> list[_Span]:
    spans: list[_Span] = []
    tables = {at: decision_rows(prose[p.start : p.end]) for at, p in enumerate(parts) if p.kind == "table"}
    starts = sorted([*openings, *(at for at, rows in tables.items() if rows)])
    for at, following in zip(starts, [*starts[1:], len(parts)], strict=False):
        part = parts[at]
        if at in openings:
            end = _last_piece(prose, parts, at, following, openings[at])
            spans.append(_Span(openings[at].outcome, part.margin, part.start + openings[at].rest, parts[end].end))
        else:
            spans += [_Span(r.outcome, part.start + r.start, 0, part.start + r.end, r.consequence) for r in tables[at]]
    return [span for span in spans if _words(prose, span).strip(" .*_")]


def _last_piece(prose: str, parts: list[Piece], at: int, following: int, this: Opening) -> int:
    """The last piece that belongs to the branch which opens at this one."""
    owner, last = parts[at], at
    titled = not prose[owner.start + this.rest : owner.end].strip(" *_") and owner.opens != "item"
    for index in range(at + 1, following):
        part = parts[index]
        said = prose[owner.start + this.rest : parts[last].end].strip(" *_")
        if part.kind == "heading":
            break
        if owner.depth:
            outside = part.depth < owner.depth or (part.depth == owner.depth and part.opens == "item")
            if outside and not (part.kind == "fence" and index == last + 1) and not (said.endswith(":") and part.opens != "item"):
                break
        elif part.opens == "paragraph" and part.kind == "sentence" and not part.depth and following == len(parts):
            if instructs(said) and not said.endswith(":") and not titled:
                break
        last = index
    return last


def _expected_side(prose: str, before: list[Piece], spans: list[_Span]) -> _Span | None:
    """The branch that an expectation makes when the guide says what to do if it is met."""
    agrees = pattern(r"(?:if|when) (?:so|yes|(?:it|they|there|you|that) (?:is|are|do|does|did)(?: so)?)|yes")
    if any(agrees.fullmatch(span.outcome) for span in spans):
        return None
    for at, part in reversed(list(enumerate(before))):
        text = masked(prose[part.start : part.end])
        if part.kind != "sentence" or not pattern(r"\b(?:should|must|ha(?:s|ve) to|expect\w*|(?:you|we) want|ought to)\b").search(text):
            continue
        link = pattern(r"(?:[,;]|\s[-—–])\s(?:in which case|then|so|and then|which|meaning|(?=<imperative>\s))|\s(?:->|→|=>)").search(text)
        rest = part.start + link.end() if link else part.end
        end = before[-1].end
        outcome = " ".join(prose[part.start : part.start + link.start() if link else part.end].split()).rstrip(".;")
        said = link or pattern(r"\W*(?:in that case|then|that means|this means|good|great)\b").match(prose, rest)
        if at >= len(before) - 3 and (said or instructs(prose[rest:end])) and prose[rest:end].strip() and is_concrete(outcome):
            return _Span(outcome, part.margin, rest, end)
    return None
