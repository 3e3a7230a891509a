"""Decide, from how a passage is laid out, which of its sentences open a branch.

A sibling that is missed lends its order to the branch before it, and a false one cuts that branch short. So the
rules come in pairs: some admit a doubtful opening, and some turn down a likely one.
"""

import re
from dataclasses import replace
from itertools import takewhile

from nissist_kb.conditions.cues import goes_on, instructs, is_concrete, is_order, likeness
from nissist_kb.conditions.openings import Opening, Strength, opening
from nissist_kb.conditions.passage import Piece, masked
from nissist_kb.conditions.vocabulary import pattern

Openings = dict[int, Opening]  # by the position of the piece

_NEAR = 4  # pieces


def branch_openings(prose: str, pieces: list[Piece]) -> Openings:
    return _Layout(prose, pieces).read()


class _Layout:
    def __init__(self, prose: str, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.texts = [prose[piece.start : piece.end] for piece in pieces]
        worded = (at for at, piece in enumerate(pieces) if piece.kind in ("sentence", "heading"))
        self.found = {at: this for at in worded if (this := opening(self.texts[at]))}
        self.found = {at: this for at, this in self.found.items() if not self._leads_up(at, this)}

    def read(self) -> Openings:
        taken = {
            at: this for at, this in self.found.items() if self._is_likely(at, this) or self._is_parallel(at, this)
        }
        taken |= self._with_own_order(taken)
        for at, this in self.found.items():
            if at not in taken and at - 1 in taken and _closes_a_run(this, taken[at - 1]):
                taken[at] = this
        taken = self._outermost(self._flattened(dict(sorted(taken.items()))))
        if len(taken) == 1 and not self._suffices_alone(*next(iter(taken.items()))):
            return {}
        return {
            at: replace(this, outcome="Otherwise") if this.form == "that case" else this for at, this in taken.items()
        }

    def _rest(self, at: int, this: Opening, until: int = 0) -> str:
        """The consequence within the sentence, or up to a later piece."""
        return " ".join([self.texts[at][this.rest :], *self.texts[at + 1 : until]]).strip(" *_")

    def _leads_up(self, at: int, this: Opening) -> bool:
        """Whether a sentence is the question or the expectation that the branches after it answer."""
        if this.explicit or this.form == "trailing" or pattern("<answer>").fullmatch(this.outcome):
            return False
        text, following = self.texts[at], self.found.get(at + 1)
        answered = bool(following and pattern("<reply>").fullmatch(following.outcome))
        first = not any(before < at and other.strength > Strength.FAINT for before, other in self.found.items())
        stated = this.form in ("is", "means", "fragment") or " should " in text
        if first and (
            pattern("<sets_the_test>").match(text)
            or (answered and stated and not instructs(text.partition(" should ")[0]))
        ):
            return True
        if not self._rest(at, this) and (heading := self._introduces(at, this, answered)) is not None:
            return heading
        expects = this.form == "is" and pattern("<should_be>").match(masked(text), len(this.outcome))
        return first and bool(expects or pattern("<should>").search(this.outcome))

    def _introduces(self, at: int, this: Opening, answered: bool) -> bool | None:
        """For an outcome with nothing after it: is the next piece a branch, or its consequence? None if unclear."""
        if answered or at + 1 == len(self.pieces) or self.pieces[at + 1].kind == "table":
            return True
        piece, following = self.pieces[at + 1], self.found.get(at + 1)
        if not following:
            return None
        nested = this.form == "fragment" and piece.depth > self.pieces[at].depth > 0
        weak = following.strength == Strength.FAINT
        weak = weak or (this.form == "question" and following.form != "if" and likeness(following.outcome) < 2)
        if nested or (weak and not piece.opens):
            return False
        if following.strength > Strength.FAINT or piece.opens == "item":
            return bool(piece.opens) or following.form in ("if", "arrow")
        return None

    def _is_likely(self, at: int, this: Opening) -> bool:
        """With no "if", a sentence that starts with "The" or is far from any other is only prose about the system."""
        if this.strength == Strength.FAINT or this.explicit:
            return this.strength > Strength.FAINT
        pointed = this.form == "question" or (this.form == "label" and likeness(this.outcome) == 2)
        numbered = re.search(r"(?<![\w`])\d", masked(this.outcome))
        if pattern("<description>").match(this.outcome) and not numbered and not pointed:
            return False
        near = (other for place, other in self.found.items() if 0 < abs(place - at) <= _NEAR)
        return at < _NEAR or any(other.strength > Strength.FAINT for other in near)

    def _is_parallel(self, at: int, this: Opening) -> bool:
        """Whether a doubtful opening is laid out like its siblings, or answers the one before it."""
        piece = self.pieces[at]
        if this.form == "that case":
            return at - 1 in self.found and self.found[at - 1].outcome.lower().startswith("unless")
        if pattern("yes|no|nope|yep").fullmatch(this.outcome):
            return True
        peers = {place: other for place, other in self.found.items() if place != at and other.form != "that case"}
        if piece.opens == "item" or piece.kind == "heading":
            level = (piece.opens, piece.depth, piece.kind)
            alike = {
                p: other
                for p, other in peers.items()
                if level == (self.pieces[p].opens, self.pieces[p].depth, self.pieces[p].kind)
            }
            return self._is_parallel_item(at, this, alike)
        same = {place: other for place, other in peers.items() if other.form == this.form}
        if this.form == "fragment":
            bold = self.texts[at].startswith("**") and bool(piece.opens) and at + 1 < len(self.pieces)
            company = any(self.pieces[place].opens and likeness(other.outcome) for place, other in same.items())
            return bold and company and (not self.pieces[at + 1].opens or likeness(this.outcome) > 0)
        twin = any(abs(place - at) == 1 and instructs(self._rest(place, other)) for place, other in same.items())
        if this.form in ("on", "for", "with", "where", "at") and twin and instructs(self._rest(at, this)):
            return True  # "On the primary, ... On a replica, ..."
        pronoun = pattern(r"(?:this|that|these|those|it|they|you|we|there|the)\b").match(this.outcome)
        strong = any(other.strength > Strength.FAINT for other in same.values())
        return strong and not pronoun and this.form not in ("is", "pause", "trailing") and this.length <= 6

    def _is_parallel_item(self, at: int, this: Opening, peers: Openings) -> bool:
        strong = [other for other in peers.values() if other.strength > Strength.FAINT]
        if this.form == "fragment":
            after = self.pieces[at + 1 : at + 2]
            continued = any(piece.opens != "item" or piece.depth > self.pieces[at].depth for piece in after)
            company = strong or any(other.form == "fragment" for other in peers.values())
            return continued and bool(company) and any(is_concrete(each.outcome) for each in (this, *peers.values()))
        if is_order(this.outcome):
            return False
        labels = bool(peers) and all(other.form == "label" and other.length <= 3 for other in peers.values())
        orders = sum(instructs(self._rest(place, other)) for place, other in peers.items())
        if this.form == "label" and labels and 2 * orders >= len(peers):
            return True
        return any(this.form != "is" or other.form in ("is", "means") for other in strong)

    def _with_own_order(self, taken: Openings) -> Openings:
        """Openings in words that no list has, known by their build: a short lead-in, a pause, and then an order."""
        added: Openings = {}
        for at, this in self.found.items():
            if at in taken or this.form == "that case" or is_order(this.outcome):
                continue
            concrete = is_concrete(this.outcome)
            if this.form == "trailing":
                fits = concrete
            else:
                fits = (
                    (concrete or this.length <= 12)
                    and not goes_on(this.outcome)
                    and self._orders(at, this, taken, added)
                )
            if fits:
                added[at] = this
        paired = any(later in added and not self.pieces[later].opens for at in added for later in (at + 1, at + 2))
        telling = sum(this.form in ("question", "label") or likeness(this.outcome) > 0 for this in added.values())
        return added if taken or telling > 1 or (paired and len(self.texts) <= 2 * _NEAR) else {}

    def _orders(self, at: int, this: Opening, taken: Openings, added: Openings) -> bool:
        """A branch usually gives one order. So a new one, after a branch that has its own, starts another."""
        concrete = is_concrete(this.outcome)
        within = instructs(self._rest(at, this) if this.rest else self.texts[at].replace(this.outcome, "", 1))
        runs_on = self._runs_on_to_an_order(at, taken)
        last = max((place for place in [*taken, *added] if place < at), default=None)
        if last is None:  # before the first branch, most sentences only introduce
            pointed = concrete or this.form == "question" or this.length < 5
            return (
                at < _NEAR and (within or (runs_on and pointed)) and (concrete or not this.outcome.startswith("The "))
            )
        finished = instructs(self._rest(last, (taken | added)[last], at)) or (concrete and last in added)
        close = all(piece.opens in ("", "line") for piece in self.pieces[last + 1 : at + 1])
        close = close or (concrete and self.pieces[at].opens == self.pieces[last].opens and at - last < _NEAR)
        return close and finished and (within or runs_on)

    def _runs_on_to_an_order(self, at: int, taken: Openings) -> bool:
        ahead = range(at + 1, min(at + 3, len(self.pieces)))
        run = takewhile(lambda later: later not in taken and self.pieces[later].opens in ("", "line"), ahead)
        plain = [
            later
            for later in run
            if not (this := self.found.get(later)) or goes_on(this.outcome) or this.form in ("fragment", "is")
        ]
        return at + 1 in plain and any(instructs(self.texts[later]) for later in plain)

    def _flattened(self, taken: Openings) -> Openings:
        """Join an outcome that has nothing but a list of outcomes under it to each of those."""
        joined = dict(taken)
        for at, parent in self.found.items():
            children = [later for later in self._below(at) if later in taken and self.pieces[later].opens == "item"]
            if len(children) < 2 or children[0] != at + 1 or self._rest(at, parent) or parent.form == "otherwise":
                continue
            stated = at in taken or (self.pieces[at].opens == "item" and likeness(parent.outcome))
            if stated and not instructs(parent.outcome):
                joined.pop(at, None)
                joined |= {child: _under(parent, joined[child]) for child in children if child in joined}
        return joined

    def _below(self, at: int) -> list[int]:
        depth = self.pieces[at].depth
        return list(takewhile(lambda later: self.pieces[later].depth > depth, range(at + 1, len(self.pieces))))

    def _outermost(self, taken: Openings) -> Openings:
        """Drop the openings that lie inside another branch's consequence."""
        items = [at for at in taken if self.pieces[at].opens == "item"]
        kept: Openings = {}
        for at, this in taken.items():
            last = max(kept, default=None)
            if last is None or not (
                self._is_within_item(at, this, last, items) or self._elaborates(at, this, last, kept[last])
            ):
                kept[at] = this
        return kept

    def _is_within_item(self, at: int, this: Opening, last: int, items: list[int]) -> bool:
        """In a list of branches each item is one branch, though an "otherwise" may close the last."""
        depth = self.pieces[last].depth
        if last not in items or (this.form == "otherwise" and last == items[-1]):
            return False
        inside = all(
            p.depth > depth or (p.depth == depth and p.opens != "item") for p in self.pieces[last + 1 : at + 1]
        )
        return inside and sum(self.pieces[item].depth == depth for item in items) > 1

    def _elaborates(self, at: int, this: Opening, last: int, owner: Opening) -> bool:
        piece = self.pieces[at]
        if at == last + 1 and not owner.rest and pattern("<restatement>").fullmatch(this.outcome):
            return True
        if this.explicit:
            return False
        listed_under = piece.depth > self.pieces[last].depth and self.pieces[last].opens != "item"
        if (listed_under and this.strength < Strength.SURE) or (
            piece.opens in ("", "line") and not self._rest(last, owner, at)
        ):
            return True
        # A guide that spells out its "if"s seldom drops one, so a plain sentence after one must be a short, clear test.
        plain = owner.form in ("if", "otherwise") and this.form in ("is", "means", "pause", "fragment", "label")
        return plain and (this.length > 9 or (this.outcome.startswith("The ") and not re.search(r"\d", this.outcome)))

    def _suffices_alone(self, at: int, this: Opening) -> bool:
        if this.strength == Strength.SURE or this.form == "if":
            return True
        clear = likeness(this.outcome) >= (1 if this.form in ("means", "trailing") else 2) and self._rest(at, this)
        tabled = any(piece.kind == "table" for piece in self.pieces)
        return bool(clear) and not tabled and instructs(" ".join(self.texts[at:]))


def _closes_a_run(this: Opening, before: Opening) -> bool:
    """The last of a run of labels may give only a verdict: "Guaranteed: the node itself is sick."."""
    alike = this.form in ("label", "question", "pause") and before.form in (this.form, "label")
    return (
        alike and this.length <= 3 and not goes_on(this.outcome) and (this.form != "pause" or is_concrete(this.outcome))
    )


def _under(parent: Opening, child: Opening) -> Opening:
    """An inner "otherwise" becomes the parent alone, which yields to its narrower siblings."""
    own = pattern(r"^(?:and )?(?:if|when) ").sub("", child.outcome)
    outcome = parent.outcome if child.form == "otherwise" else f"{parent.outcome} and {own}"
    return replace(child, outcome=outcome, form="if")
