"""Conditions that an author writes beside a branch, as `<!-- nissist: max(LagSeconds) >= 30 -->`."""

import re
from dataclasses import dataclass

from nissist_kb.conditions.notation import read_condition
from nissist_kb.conditions.openings import Opening, Openings, opening
from nissist_kb.conditions.passage import Piece
from nissist_kb.errors import NissistError

_COMMENT = re.compile(r"<!--(?:\s*nissist:(?P<condition>.*?)|.*?)-->", re.S | re.I)


@dataclass(frozen=True)
class Note:
    text: str
    start: int
    end: int
    heads: bool  # it starts a line that leads into more text, so it is for what follows

    @property
    def problem(self) -> str:
        """What is wrong with the condition, if anything."""
        try:
            read_condition(self.text)
        except NissistError as error:
            return str(error)
        return ""

    def beside(self, spans: list[tuple[int, int]]) -> int:
        """Which of the spans it is for."""
        earlier = [at for at, (start, _) in enumerate(spans) if start <= self.start]
        later = [at for at, (_, end) in enumerate(spans) if end > self.end]
        return later[0] if later and (self.heads or not earlier) else earlier[-1] if earlier else 0


def take_notes(passage: str) -> tuple[str, list[Note]]:
    """The passage with all its comments blanked out, and the notes that were among them."""
    prose = _COMMENT.sub(lambda comment: re.sub(r"[^\r\n]", " ", comment[0]), passage)
    notes = []
    for comment in _COMMENT.finditer(passage):
        if comment["condition"] is not None:
            above, _, before = prose[: comment.start()].rpartition("\n")
            closes = above.rpartition("\n")[2].strip() and not re.match(r" *\r?\n? *\S", prose[comment.end() :])
            heads = not before.strip(" -*>|") and not closes
            notes.append(Note(comment["condition"].strip(), *comment.span(), heads))
    return prose, notes


def noted_openings(pieces: list[Piece], notes: list[Note], openings: Openings) -> Openings:
    """A note makes a branch of its paragraph, if that is not one already."""
    added = {}
    for note in notes if pieces else ():
        at = note.beside([(piece.margin, piece.end) for piece in pieces])
        first = max((before for before in range(at + 1) if pieces[before].opens), default=0)
        if pieces[at].kind == "sentence" and not any(place in openings for place in range(first, at + 1)):
            text = pieces[first].text
            found = opening(text)
            whole = Opening(" ".join(text.split()), 0, "if")
            added[first] = found if found and found.form != "fragment" else whole
    return dict(sorted((added | openings).items()))
