"""Find the branches in the prose after a step: each outcome, and all the words that belong to it."""

import re
import textwrap
from dataclasses import dataclass, replace
from itertools import takewhile

from nissist_kb.conditions.cues import goes_on, instructs, is_concrete, is_order, likeness
from nissist_kb.conditions.grids import decision_rows
from nissist_kb.conditions.notation import read_condition
from nissist_kb.conditions.openings import Opening, Strength, opening
from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.passage import Piece, masked, pieces
from nissist_kb.conditions.types import Branch, Condition
from nissist_kb.conditions.vocabulary import is_state, pattern
from nissist_kb.errors import NissistError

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
    notes = [note for note in _NOTE.finditer(passage) if note[1].strip().lower().startswith("nissist:")]
    openings = dict(sorted((_noted(prose, parts, notes, openings) | openings).items()))
    spans = _spans(prose, parts, openings)
    if not spans:
        return ()
    before = _lead_up(prose, [part for part in parts if part.end <= spans[0].start])
    expected = _expected_side(prose, [p for p in parts if p.end <= spans[0].start], spans)
    question = "\n\n".join([lead[-400:], *before]).strip()
    spans = [expected, *spans] if expected else spans
    conditions = parse_outcomes([span.outcome for span in spans], question)
    if len(spans) == 1 and not notes and not _stands_alone(spans[0], conditions[0], f"{question} {code}"):
        return ()
    found = [
        Found(Branch(outcome=span.outcome, consequence=_words(prose, span), condition=condition), span.start, span.end)
        for span, condition in zip(spans, conditions, strict=True)
    ]
    for note in notes:
        at = _beside(prose, note, [(each.start, each.end) for each in found])
        found[at] = _with_note(found[at], note)
    return tuple(found)


def _beside(prose: str, note: re.Match[str], spans: list[tuple[int, int]]) -> int:
    """The span that a note is in or ends the line of. A note that starts a line is for the span that comes next."""
    line = prose.rfind("\n", 0, note.start()) + 1
    starts_line = not prose[line : note.start()].strip(" -*>|")
    ends_block = not prose[note.end() :].lstrip(" ").removeprefix("\n").partition("\n")[0].strip() and prose[:line].rstrip(" ").endswith("\n") and not prose[:line].rstrip(" ").endswith("\n\n")
    earlier = [at for at, (start, _) in enumerate(spans) if start <= note.start()]
    later = [at for at, (_, end) in enumerate(spans) if end > note.end()]
    return later[0] if later and ((starts_line and not ends_block) or not earlier) else earlier[-1]


def _noted(prose: str, parts: list[Piece], notes: list[re.Match[str]], openings: dict[int, Opening]) -> dict[int, Opening]:
    """A note makes a branch of its line, if that is not one already."""
    added = {}
    for note in notes if parts else ():
        at = _beside(prose, note, [(part.margin, part.end) for part in parts])
        first = max(before for before in range(at + 1) if parts[before].opens)
        if parts[at].kind == "sentence" and not any(other in openings for other in range(first, at + 1)):
            text = prose[parts[first].start : parts[first].end]
            found = opening(text)
            added[first] = found if found and found.form != "fragment" else Opening(" ".join(text.split()), 0, Strength.SURE, "if")
    return added


def _with_note(found: Found, note: re.Match[str]) -> Found:
    try:
        condition, problem = read_condition(note[1].partition(":")[2].strip()), ""
    except NissistError as error:
        condition, problem = None, str(error)
    branch = found.branch.model_copy(update={"condition": condition})
    return Found(branch, min(found.start, note.start()), max(found.end, note.end()), problem)


def _lead_up(prose: str, parts: list[Piece]) -> list[str]:
    """The sentences before the branches. One line of sample output completes the "Expected:" that introduces it."""
    sentences: list[str] = []
    for part in parts:
        text = prose[part.start : part.end]
        lines = text.splitlines()
        if part.kind == "sentence":
            sentences.append(text)
        elif part.kind == "fence" and len(lines) == 3 and sentences and sentences[-1].rstrip("*").endswith(":"):
            sentences[-1] += f" `{lines[1].strip()}`"
    return sentences


def _words(prose: str, span: _Span) -> str:
    if span.consequence is not None:
        return span.consequence
    first, _, others = prose[span.rest : span.end].partition("\n")
    words = f"{first}\n{textwrap.dedent(others)}".strip().rstrip(";,")
    return words.replace("**", "", 1).strip() if masked(words).count("**") % 2 else words


def _stands_alone(span: _Span, condition: Condition | None, step: str) -> bool:
    """Whether an "if" with no siblings is about the result."""
    if condition is None:
        return bool(pattern(r"\W*<otherwise>\W*").fullmatch(span.outcome)) and span.start < 400
    refers = pattern(r"\b(?:so|otherwise|else|see|shows?|find|found|returns?|output|results?|listed|appears?|exists?|there (?:is|are))\b|(?:\bnot|n.t|\bis|\bare|\bdoes|\bdo)$")
    words = {word.lower() for word in re.findall(r"\w{4,}", span.outcome)}
    tested = any(claim.bounds or claim.tally or claim.shape or claim.level or claim.relation or claim.window or claim.aggregate == "top" or claim.quantifier in ("none", "all", "most") or any(not t.inherited and (t.kind == "literal" or is_state(t.text)) for t in claim.terms) for claim in condition.claims)
    return tested or bool(refers.search(span.outcome)) or len(words & set(re.findall(r"\w+", step.lower()))) > 1


def _accepted(prose: str, parts: list[Piece], lead: str) -> dict[int, Opening]:
    """The sentences that open a branch, by position. Layout decides the doubtful ones."""
    texts = [prose[part.start : part.end] for part in parts]
    found = {at: o for at, part in enumerate(parts) if part.kind in ("sentence", "heading") and (o := opening(texts[at]))}
    for at in [at for at in found if _only_leads_up(at, found, parts, texts)]:
        del found[at]
    accepted = {at: o for at, o in found.items() if o.strength > Strength.FAINT and not _describes(at, o, found, parts)}
    for at, faint in found.items():
        if at not in accepted and _is_parallel(at, found, parts, texts, lead):
            accepted[at] = replace(faint, outcome="Otherwise") if faint.form == "that case" else faint
    accepted |= _with_own_order(found, accepted, parts, texts)
    for at, this in found.items():
        # The last of a run of labels may give only a verdict: "Guaranteed: the node itself is sick."
        alike = at - 1 in accepted and accepted[at - 1].form in (this.form, "label") and this.form in ("label", "question", "pause")
        if at not in accepted and alike and len(this.outcome.split()) <= 3 and not goes_on(this.outcome) and (this.form != "pause" or is_concrete(this.outcome)):
            accepted[at] = this
    accepted = _nested(accepted, found, parts, texts)
    accepted = _outermost(dict(sorted(accepted.items())), parts, texts)
    explicit = any(o.strength == Strength.SURE or o.form == "if" for o in accepted.values())
    advises = accepted and instructs(" ".join(texts[min(accepted) :]))
    tabled = any(part.kind == "table" for part in parts)
    if not explicit and len(accepted) < 2 and (not advises or tabled or any(likeness(o.outcome) < (1 if o.form in ("means", "trailing") else 2) or not texts[at][o.rest :].strip() for at, o in accepted.items())):
        return {}
    return accepted


def _describes(at: int, this: Opening, found: dict[int, Opening], parts: list[Piece]) -> bool:
    """Whether a sentence with no "if" is only prose about the system: it starts with "The", or is far from any other."""
    if this.form in ("if", "otherwise", "arrow"):
        return False
    if pattern(r"(?:the|searching|as|once (?:the|you)|on one)\b").match(this.outcome) and not re.search(r"(?<![\w`])\d", masked(this.outcome)) and this.form != "question" and not (this.form == "label" and likeness(this.outcome) == 2):
        return True
    company = any(other != at and abs(other - at) <= 4 and o.strength > Strength.FAINT for other, o in found.items())
    return at > 3 and not company


def _with_own_order(found: dict[int, Opening], accepted: dict[int, Opening], parts: list[Piece], texts: list[str]) -> dict[int, Opening]:
    """Openings in words that no list has, known by their build: a short lead-in, a pause, and then an order.

    A branch usually gives one order. So such a sentence, after a branch that already has its order, starts another.
    """
    added: dict[int, Opening] = {}
    for at, this in found.items():
        trailing = this.form == "trailing"
        if at in accepted or this.form == "that case" or is_order(this.outcome) or (goes_on(this.outcome) and not trailing):
            continue
        concrete = is_concrete(this.outcome)
        said = texts[at][this.rest :] if this.rest else texts[at].replace(this.outcome, "", 1)
        run = takewhile(lambda later: later not in accepted and parts[later].opens in ("", "line"), range(at + 1, min(at + 3, len(parts))))
        led = [later for later in run if later not in found or goes_on(found[later].outcome) or found[later].form in ("fragment", "is")]
        runs_on = at + 1 in led and any(instructs(texts[later]) for later in led)
        last = max((other for other in [*accepted, *added] if other < at), default=None)
        if last is None:
            # Before the first branch, most sentences only introduce.
            ordered = at < 4 and (instructs(said) or (runs_on and (concrete or this.form == "question" or len(this.outcome.split()) < 5))) and (concrete or not this.outcome.startswith("The "))
        else:
            finished = instructs(" ".join([texts[last][(accepted | added)[last].rest :], *texts[last + 1 : at]]))
            close = all(part.opens in ("", "line") for part in parts[last + 1 : at + 1]) or (concrete and parts[at].opens == parts[last].opens and at - last <= 3)
            ordered = close and (finished or concrete and last in added) and (instructs(said) or runs_on)
        if (concrete and trailing) or (ordered and not trailing and (concrete or len(this.outcome.split()) <= 12)):
            added[at] = this
    paired = any({at + 1, at + 2} & added.keys() and not parts[max({at + 1, at + 2} & added.keys())].opens for at in added)
    telling = sum(o.form in ("question", "label") or bool(likeness(o.outcome)) for o in added.values())
    return added if accepted or telling > 1 or (paired and len(texts) <= 8) else {}


def _only_leads_up(at: int, found: dict[int, Opening], parts: list[Piece], texts: list[str]) -> bool:
    """Whether a sentence is the question or the expectation that the branches after it answer."""
    this, following = found[at], found.get(at + 1)
    if this.form in ("if", "otherwise", "arrow", "trailing"):
        return False
    answered = following and pattern(r"if (?:so|not)|(?:if )?<answer>").fullmatch(following.outcome)
    first = not any(before < at and found[before].strength > Strength.FAINT for before in found)
    if first and pattern(r".*\b(?:ha(?:s|ve) to|must|should|ought to) (?:match|agree|be equal)|.*\bis the (?:line|limit|threshold|cut-?off|standard|target|budget|bar|norm)\W*$").match(texts[at]):
        return True
    if first and answered and (this.form in ("is", "means", "fragment") or " should " in texts[at]) and not instructs(texts[at][: texts[at].find(" should ")]):
        return True
    empty = not texts[at][this.rest :].strip(" *_")
    if pattern("<answer>").fullmatch(this.outcome):
        return False
    if empty and (answered or at + 1 == len(parts) or parts[at + 1].kind == "table"):
        return True
    if empty and following and not parts[at + 1].opens and following.strength == Strength.FAINT:
        return False
    if empty and this.form == "fragment" and following and parts[at + 1].depth > parts[at].depth > 0:
        return False
    if empty and this.form == "question" and following and not parts[at + 1].opens and likeness(following.outcome) < 2 and following.form != "if":
        return False
    if empty and following and (following.strength > Strength.FAINT or parts[at + 1].opens == "item"):
        return parts[at + 1].opens != "" or following.form in ("if", "arrow")
    expects = pattern(r"\b(?:should|must|ha(?:s|ve) to|ought to|expect\w*|supposed to|(?:you|we) want)\b")
    rest = masked(texts[at])[len(this.outcome) :]
    return first and bool(expects.search(this.outcome) or (this.form == "is" and pattern(r"\W*(?:should|must|ha(?:s|ve) to)\b").match(rest) and not pattern(r", so <imperative>\b").search(rest) and not pattern(r"\W*(?:\w+ ){1,2}be \w+ed\b|\W*ha(?:s|ve) to go\b").match(rest)))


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
        labels = sum(o.form == "label" and len(o.outcome.split()) <= 3 for o in alike) == len(alike) > 0 and 2 * sum(instructs(texts[other][o.rest :]) for other, o in found.items() if o in alike) >= len(alike)
        strong = [o for o in alike if o.strength > Strength.FAINT]
        return not is_order(this.outcome) and ((labels and this.form == "label") or (bool(strong) and (this.form != "is" or any(o.form in ("is", "means") for o in strong))))
    if this.form == "fragment":
        bold = texts[at].startswith("**") and any(o.form == "fragment" and p.opens and likeness(o.outcome) for p, o in peers)
        return bool(part.opens) and bold and at + 1 < len(parts) and (not parts[at + 1].opens or likeness(this.outcome) > 0)
    alike = [o for peer, o in peers if o.form == this.form and o.strength > Strength.FAINT]
    twins = [other for other, o in found.items() if o.form == this.form and instructs(texts[other][o.rest :])]
    if this.form in ("on", "for", "with", "where", "at") and at in twins and {at - 1, at + 1} & set(twins):
        return True  # "On the primary, ... On a replica, ..."
    continues = pattern(r"(?:this|that|these|those|it|they|you|we|there|the)\b").match(this.outcome)
    return bool(alike) and not continues and this.form not in ("is", "pause", "trailing") and len(this.outcome.split()) <= 6


def _nested(accepted: dict[int, Opening], found: dict[int, Opening], parts: list[Piece], texts: list[str]) -> dict[int, Opening]:
    """Join an outcome that has nothing but a list of outcomes under it to each of those."""
    joined = dict(accepted)
    for at, parent in found.items():
        below = list(takewhile(lambda later, at=at: parts[later].depth > parts[at].depth, range(at + 1, len(parts))))  # type: ignore[misc]
        children = [later for later in below if later in accepted and parts[later].opens == "item"]
        stated = (at in accepted or (parts[at].opens == "item" and likeness(parent.outcome))) and not instructs(parent.outcome)
        if stated and len(children) > 1 and children[0] == at + 1 and not texts[at][parent.rest :].strip(" *_") and parent.form != "otherwise":
            joined.pop(at, None)
            for child in children:
                own = pattern(r"^(?:and )?(?:if|when) ").sub("", joined[child].outcome)
                rest = joined[child].form == "otherwise"  # the parent alone, which yields to its narrower siblings
                joined[child] = replace(joined[child], outcome=parent.outcome if rest else f"{parent.outcome} and {own}", form="if")
    return joined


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
        under_colon = part.depth > owner.depth and owner.opens != "item" and this.strength < Strength.SURE and this.form != "if"
        explains = this.form not in ("if", "otherwise", "arrow") and part.opens in ("", "line") and not said
        repeats = at == last + 1 and not kept[last].rest and pattern(r"if (?:so|(?:either|both|that|this) (?:holds?|is true|are true|applies)|(?:you|there) (?:see|find|are|is) (?:any|one|them|that|this|it))").fullmatch(this.outcome)
        # A guide that spells out its "if"s seldom drops one, so a plain sentence after one must be a short, clear test.
        spelt = kept[last].form in ("if", "otherwise") and this.form in ("is", "means", "pause", "fragment", "label")
        explains = explains or (spelt and (len(this.outcome.split()) > 9 or (this.outcome.startswith("The ") and not re.search(r"\d", this.outcome))))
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
    agrees = pattern(r"(?!.*(?:\bnot?\b|n.?t\b|nope|differs))(?:(?:if|when) )?(?:so|<answer>|(?:this|that) is what you see)")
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
