"""The steps in one part of a guide: each piece of code, the words before and after it, and its branches."""

import re
from dataclasses import dataclass

from nissist_kb.conditions.types import Branch
from nissist_kb.guides.branches import branch_to, find_outcomes, inline_steps
from nissist_kb.guides.code import Snippet, effect_after, inline_commands, orders_a_change
from nissist_kb.guides.drafts import Draft, Edge, Part, onward_from
from nissist_kb.guides.explanations import name_words
from nissist_kb.guides.outline import Block, Outline
from nissist_kb.guides.page import MAX_PASSAGE, check_nesting, check_steps
from nissist_kb.guides.parameters import only_assigns
from nissist_kb.guides.references import prescribes
from nissist_kb.guides.sections import DIAGNOSING
from nissist_kb.guides.shell import only_leaves, split_commands
from nissist_kb.guides.signs import find_signs
from nissist_kb.guides.words import (
    CODE_SPAN,
    FENCED,
    content_words,
    instructs,
    is_conditional,
    pattern,
    plain,
    sentence_spans,
)

_SEQUEL = re.compile(r"\W*(?:then|and|after|once|when (?:it|they|that)|verify|confirm|wait|finally)\b", re.I)
_OTHERWISE = re.compile(r"\W*(?:otherwise|else|if not)\b", re.I)
_NO_OUTCOME = re.compile(r"\W*(?:(?:if you\s+)?(?:want|wish|prefer|would like)\b|(?-i:could|may|might) be\b)", re.I)
_ON_FILTERING = re.compile(r"\W*if (?:the problem|the issue|it) is (?:specific|related) to\b[^.]*\bfilter", re.I)
_SAMPLE_LABEL = re.compile(r"(?:example|sample|expected)\b[^.\n]{0,40}$|^output:?$", re.I)
_LOOKS_ELSEWHERE = re.compile(r"\b(?:run|open|ask|call|browse|visit|log ?in|portal|dashboard|console)\b|\]\(", re.I)
_CLAUSE_NUMBER = re.compile(r"^\d\.\d{1,2} (?=[A-Z][a-z])", re.M)  # as a formal procedure numbers its sentences
_LONGEST_OPENING = 240

Span = tuple[int, int]


@dataclass(frozen=True)
class _Outcome:
    """A branch, and its place in the page."""

    branch: Branch
    start: int
    end: int


class StepReader:
    """Reads one part. `drafts` gathers every step, including those that belong to a branch."""

    def __init__(self, outline: Outline, part: Part) -> None:
        self.outline = outline
        self.part = part
        self.drafts: list[Draft] = []
        self.hidden: list[Span] = []  # shown in fields of their own, so left out of the prose
        self.codes: list[Block] = []
        self.depth = 0  # of branches within branches

    def read(self, unread: Draft | None = None) -> list[Draft]:
        """`unread` is the check just before the part, if nothing has said what its results mean."""
        part = self.part
        if part.heading.is_hypothesis or part.heading.kind in DIAGNOSING:
            part.supports, part.weakens, self.hidden = find_signs(self.outline, part.start, part.end)
        for block in self.outline.codes(part.start, part.end):
            language, code = block.snippet.language, block.snippet.code
            if only_assigns(language, code) or only_leaves(code) or (language == "kusto" and code.startswith("|")):
                self.drafts.append(Draft(part, block.start, language=language, code=code))
            else:
                self.codes.append(block)
        if unread and self.is_reading_of(unread):
            return self._read_outcomes(unread)
        self.codes = self.codes or self._inline_codes()
        if part.cell:
            part.steps = inline_steps(part.cell, part, part.start) or [Draft(part, part.start, part.cell)]
            self.drafts += part.steps
        part.steps += self._run(part.start, part.end) if self.codes or part.cell else self._manual()
        return self.drafts

    def is_reading_of(self, check: Draft, strictly: bool = False) -> bool:
        """Whether the part only says what a check's results mean. `strictly` takes no title's word for that."""
        start = self.part.start
        end = next((code.start for code in self.outline.codes(start, self.part.end)), self.part.end)
        found = self._outcomes(start, self._passage_end(_nothing_at(start, check), self.part.end), check.text, "")
        told = [each for each in found if _is_a_test(each.branch) and _says_what_next(each.branch)]
        if len(told) < 2 or len(told) <= len(found) / 2 or found[0].start > end:
            return False
        opening = self._prose(start, found[0].start)
        if len(opening) > _LONGEST_OPENING or instructs(opening, "acting") or _LOOKS_ELSEWHERE.search(opening):
            return False
        title = "" if self.part.is_item else self.part.heading.title
        shared = sum(_speaks_of(each.branch.outcome, check.code or "") or _is_otherwise(each) for each in found)
        is_announced = not (title or opening) or pattern("deciding").search(f"{title} {opening}") is not None
        return 2 * shared > len(found) or (is_announced and not strictly)

    def _read_outcomes(self, check: Draft) -> list[Draft]:
        reading, example = check.reading, check.example
        end = self._read_passage([check], _nothing_at(self.part.start, check), self.part.end)
        check.reading, check.passage = (f"{reading}\n\n{words}".strip() for words in (check.reading, check.passage))
        check.example = example
        self.part.steps += self._run(end, self.part.end)
        return self.drafts

    def _inline_codes(self) -> list[Block]:
        """Commands that running text gives as orders, each as a block at the end of its sentence."""
        codes: dict[str, Block] = {}
        paragraphs = self.outline.between(self.part.start, self.part.end, "paragraph")
        for paragraph in paragraphs if self.part.heading.section == "flow" else ():
            text = self.outline.text[paragraph.start : paragraph.end]
            if "`" not in text or any(start <= paragraph.start < end for start, end in self.hidden):
                continue
            commands = inline_commands(text, is_advice=CODE_SPAN.fullmatch(text.strip(" .\n")) is not None)
            check_steps(len(codes) + len(commands))
            spans = sentence_spans(text) if commands else []
            for command_start, command_end, snippet in commands:
                start, end = next(span for span in spans if span[1] >= command_end)
                if _is_ordered(text[start:command_start], text[command_end:end]):
                    offset = paragraph.start + len(text[:end].rstrip())
                    codes.setdefault(snippet.code, Block("code", offset, offset, paragraph.depth, snippet=snippet))
        return list(codes.values())

    def _manual(self) -> list[Draft]:
        start, end = self.part.start, self.part.end
        first = next(iter(self.outline.between(start, end)), None)
        step = Draft(
            self.part, first.start if first else start, self._prose(start, end), warnings=self._warnings(start, end)
        )
        if not step.text and not step.warnings and not self.part.supports:
            return []
        self.drafts.append(step)
        return [step]

    def _run(self, start: int, end: int, lead: str | None = None) -> list[Draft]:
        """The steps of a stretch, in order and chained."""
        steps: list[Draft] = []
        while codes := self._codes_in(start, end):
            code = codes[0]
            self.codes.remove(code)
            commands = self._commands(code, self._prose(start, code.start) if lead is None else lead)
            commands[0].warnings = self._warnings(start, code.start)
            start, lead = self._read_passage(commands, code, end), None
            steps += commands
        return steps

    def _codes_in(self, start: int, end: int) -> list[Block]:
        return [code for code in self.codes if start <= code.start and code.end <= end]

    def _commands(self, code: Block, lead: str) -> list[Draft]:
        steps: list[Draft] = []
        start = code.start - (code.start == code.end)
        commands = split_commands(code.snippet)
        check_steps(len(self.drafts) + len(commands))
        for comment, command in commands:
            if len(commands) > 1:
                start = max(start, self.outline.text.find(command.split("\n")[0], start + bool(steps), code.end))
            text = f"{lead}\n\n{comment}".strip()
            does = effect_after(text, code.snippet.language, command)
            is_fix = does == "changes" or (not does and orders_a_change(text or self.part.heading.title))
            steps.append(
                Draft(
                    self.part,
                    start,
                    text,
                    code.snippet.language,
                    command,
                    comment,
                    block=code.start,
                    prompt=code.snippet.prompt,
                    is_fix=is_fix,
                )
            )
        self.drafts += steps
        return steps

    def _read_passage(self, commands: list[Draft], code: Block, end: int) -> int:
        """Give the words after some code to its commands, and return where the next step's words start."""
        stop = self._passage_end(code, end)
        found = self._outcomes(code.end, stop, commands[0].text, code.snippet.code)
        in_a_fix = commands[0].part.heading.kind == "mitigation" and commands[-1].language != "kusto"
        if in_a_fix or all(command.is_fix for command in commands):
            # What follows a step of a fix is a remark, unless it is plainly an "if".
            found = [outcome for outcome in found if is_conditional(outcome.branch.outcome)]
        edges: list[Edge] = []
        taken: list[Span] = []
        position = code.end
        inner: Draft | None = None  # a check that opens a later paragraph, whose other outcomes are then its own
        for outcome, following in zip(found, [*found[1:], None], strict=False):
            if outcome.start < position and taken[-1:] != [(outcome.start, position)]:
                continue
            if self._codes_in(position, outcome.start - 1):
                break  # a step of its own comes first, and the later outcomes are its
            limit = max(following.start, outcome.end) if following else end
            position = self._territory_end(outcome, code, limit)
            opens_paragraph = "\n\n" in self.outline.text[taken[-1][1] - 2 : outcome.start + 1] if taken else False
            edge = self._edge(outcome, position)
            edge.opens_paragraph = opens_paragraph and not self._item_around(outcome.start, code.end)
            is_apart = self._item_around(outcome.start, code.end) or _is_otherwise(outcome)
            if opens_paragraph or is_apart:
                inner = _inline_check(edge) if opens_paragraph and not is_apart else None
            (inner.branches if inner and not opens_paragraph else edges).append(edge)
            taken.append((outcome.start, position))
        upcoming = self._codes_in(position, end)
        reading_end = self._lead_start(position, upcoming[0]) if upcoming else end
        step = _spoken_of(commands, edges)
        step.branches = edges + _taken_back(edges)
        step.example, samples = self._example(code, reading_end, taken)
        step.reading = self._prose(code.end, reading_end, taken + samples)
        step.passage = self._prose(code.end, reading_end, samples) if edges else step.reading
        commands[0].warnings += self._warnings(code.end, reading_end, taken)
        for other in commands[1:]:
            other.warnings = list(commands[0].warnings)
        return reading_end

    def _passage_end(self, code: Block, end: int) -> int:
        """Outcomes run on past a fix, but those after a new check are that check's."""
        own = self._item_around(code.start, self.part.start) if code.depth else None
        beside = self._codes_in(own.end, end) if own and not own.number else []
        if own and any(later.depth == code.depth and self._checks(later) for later in beside):
            is_an_outcome = is_conditional(plain(self.outline.text[own.end : beside[0].start]))
            end = end if is_an_outcome else own.end  # a list of checks, each with its own outcomes
        for later in self._codes_in(code.end, end):
            item = self._item_around(later.start, code.end) if later.depth > code.depth else None
            is_nested = item is not None and not self._is_read_after(item, later, code, end)
            if self._checks(later) and not is_nested and not _OTHERWISE.match(self.outline.text, later.end, end):
                return later.end
        return end

    def _is_read_after(self, item: Block, inner: Block, outer: Block, end: int) -> bool:
        """Whether the items after one that holds a check are that check's outcomes, and not more of the same list."""
        following = self.outline.text[max(item.end, inner.end) : end].strip().partition("\n")[0].partition(",")[0]
        is_last = _OTHERWISE.match(plain(self.outline.text[item.start : inner.start]))
        is_about_it = _speaks_of(following, inner.snippet.code) and not _speaks_of(following, outer.snippet.code)
        said = plain(self.outline.text[item.start : item.end])
        looks_on = instructs(said, "finding") and self.part.heading.kind not in DIAGNOSING
        is_outside = inner.start >= item.end and (said.endswith(":") or looks_on)
        return bool(following) and (is_outside or bool(item.number and (is_last or is_about_it)))

    def _checks(self, code: Block) -> bool:
        lead = self.outline.text[max(self.part.start, code.start - 400) : code.start]
        return effect_after(lead, code.snippet.language, code.snippet.code) == "reads"

    def _outcomes(self, start: int, end: int, lead: str, code: str) -> list[_Outcome]:
        excerpt = self.outline.excerpt(start, self._within_reach(start, end))
        outcomes = []
        aside = self.hidden + [(block.start, block.end) for block in self.outline.between(start, end, "warning")]
        text = _CLAUSE_NUMBER.sub(lambda number: "-".ljust(len(number[0])), excerpt.text)
        for found in find_outcomes(text, lead or self.part.heading.title, code) if text.strip() else ():
            first, last = excerpt.origin(found.start), excerpt.origin(found.end)
            if not any(hidden_start <= first < hidden_end for hidden_start, hidden_end in aside):
                outcomes.append(_Outcome(found.branch, first, last))
        return [outcome for outcome in outcomes if not self._is_remark(outcome, start, code)]

    def _is_remark(self, outcome: _Outcome, since: int, code: str) -> bool:
        """A wish, a list of values, advice on the code's own parts and a tip on the guide's example are no outcomes."""
        text, said = self.outline.text, outcome.branch.outcome
        name = said.strip("`")
        is_a_hole = f"{{{name}}}" in code or f"<{name}>" in code or (name[:1] in "${<" and name in code)
        if is_a_hole or _ON_FILTERING.match(text, outcome.start, outcome.end):
            return True
        if _NO_OUTCOME.match(text, outcome.start) or _NO_OUTCOME.match(said):
            return True
        is_boxed = text[text.rfind("\n", 0, outcome.start + 1) + 1 :].lstrip().startswith(">")
        is_about_sample = is_boxed and bool(self.outline.between(since, outcome.start, "table"))
        return is_about_sample and not is_conditional(said)

    def _within_reach(self, start: int, end: int) -> int:
        """The end of a passage, cut short between two blocks if its prose is longer than anyone's list of outcomes."""
        length = 0
        for block in self.outline.between(start, min(end, start + 10 * MAX_PASSAGE), "paragraph", "table", "code"):
            length += min(block.end - block.start, 400) if block.kind == "code" else block.end - block.start
            if length > MAX_PASSAGE:
                return block.start
        return end

    def _territory_end(self, outcome: _Outcome, code: Block, limit: int) -> int:
        """Where a branch ends, with its code and the remarks on that code."""
        item = self._item_around(outcome.start, code.end)
        inner = self._codes_in(outcome.start, outcome.end + 2)[-1:]
        if item and not (inner and self._checks(inner[0]) and self._is_read_after(item, inner[0], code, limit)):
            limit = min(limit, max(item.end, outcome.end))
        end, last = outcome.end, None
        for later in self.codes:
            if not outcome.start < later.start <= limit or later.end > limit + 1:
                continue
            lead = self.outline.text[end : later.start]
            is_sequel = last is not None and (self._checks(last) or _SEQUEL.match(plain(lead)))
            if lead.strip(" \n>:") and self._checks(later) and not is_sequel and not item:
                return self._lead_start(end, later) if last else end
            end, last = max(end, later.end), later
        return max(end, limit) if last else end

    def _item_around(self, offset: int, since: int) -> Block | None:
        items = self.outline.between(since, offset + 1, "item")
        return next((item for item in reversed(items) if item.end > offset), None)

    def _lead_start(self, since: int, code: Block) -> int:
        if item := self._item_around(code.start, since):
            return item.start
        blocks = self.outline.between(since, code.start)
        if blocks and blocks[-1].depth > code.depth and blocks[-1].text.endswith(":"):
            return blocks[-1].start  # an item whose code was not indented
        start = code.start
        for block in reversed(blocks):
            if block.kind not in ("paragraph", "warning", "heading") or block.depth > code.depth:
                break
            if block.kind == "paragraph" and self.outline.between(start, code.start, "paragraph"):
                break
            start = block.start
        return start if blocks else since

    def _edge(self, outcome: _Outcome, end: int) -> Edge:
        """A branch, with its code as steps of its own whose words are that branch's alone."""
        branch = outcome.branch
        if self._codes_in(outcome.start + 1, end):
            words = FENCED.split(branch.consequence)[0].rstrip("> \n").strip()
            branch = branch.model_copy(update={"consequence": words})
            self.depth += 1
            check_nesting(self.depth)
            steps = self._run(outcome.start + 1, end, words or branch.outcome)
            self.depth -= 1
        else:
            steps = inline_steps(branch.consequence, self.part, outcome.start)
            self.drafts += steps
        return branch_to(branch, steps)

    def _example(self, code: Block, end: int, taken: list[Span]) -> tuple[str, list[Span]]:
        """The sample output that follows some code, and where it and its label lie."""
        if code.snippet.output:
            return code.snippet.output, []
        blocks = self.outline.between(code.end, min([end, *(start for start, _ in taken)]))
        for previous, block in zip([None, *blocks], blocks, strict=False):
            label = previous if previous and _SAMPLE_LABEL.search(plain(previous.text)) else None
            if (block.kind == "code" and not block.is_code and (label or not previous)) or (
                block.kind == "table" and label
            ):
                start = label.start if label and len(label.text) < 60 else block.start
                return block.snippet.output or self.outline.prose(block.start, block.end), [(start, block.end)]
        return "", []

    def _prose(self, start: int, end: int, without: list[Span] | None = None) -> str:
        hidden = [span for span in self.hidden if start <= span[0] < end]
        return self.outline.prose(start, end, hidden + (without or []))

    def _warnings(self, start: int, end: int, without: list[Span] | None = None) -> list[str]:
        blocks = self.outline.between(start, end, "warning")
        return [self.outline.warning(b) for b in blocks if not any(a <= b.start < z for a, z in without or [])]


def _speaks_of(words: str, code: str) -> bool:
    return bool(content_words(words) & content_words(f"{code} {' '.join(name_words(code))}"))


def _is_otherwise(outcome: _Outcome) -> bool:
    return _OTHERWISE.match(outcome.branch.outcome) is not None


def _is_a_test(branch: Branch) -> bool:
    """Whether an outcome is more than a label, such as "Where to look"."""
    claims = branch.condition.claims if branch.condition else ()
    tests = any(claim.measures or claim.quantifier or any(t.kind == "literal" for t in claim.own) for claim in claims)
    return tests or is_conditional(branch.outcome) or pattern("finding").search(branch.outcome) is not None


def _says_what_next(branch: Branch) -> bool:
    said = branch.consequence
    return prescribes(said) or instructs(said) or bool(FENCED.search(said)) or said.endswith(":")


def _nothing_at(offset: int, check: Draft) -> Block:
    """A check's code as if it ended here."""
    return Block("code", offset, offset, snippet=Snippet(check.language, check.code or ""))


def _taken_back(edges: list[Edge]) -> list[Edge]:
    """A lone branch holds a check, whose outcomes fill a paragraph. Later paragraphs hold the branch's siblings."""
    inner = onward_from(edges[0].target)[-1].branches if len(edges) == 1 and edges[0].is_own else []
    first = next((index for index, edge in enumerate(inner) if edge.opens_paragraph), 0)
    taken = inner[first:] if first > 1 else []
    del inner[len(inner) - len(taken) :]
    return taken


def _inline_check(edge: Edge) -> Draft | None:
    step = edge.target if edge.is_own else None
    is_inline = step is not None and f"`{step.code}`" in step.text
    return step if step and is_inline and not (step.is_fix or step.branches or step.onward) else None


def _is_ordered(before: str, after: str) -> bool:
    """Whether a command between these words is to be run, and not merely mentioned."""
    stands_alone = not re.search(r"\w", plain(before.rsplit("\n", 1)[-1]) + after)
    is_mentioned = re.search(r"\b(?:by|of|in|from|that|when|once|after)\W*$", before, re.I) or before.count(
        "("
    ) > before.count(")")
    return stands_alone or (
        not is_mentioned and (instructs(before) or re.search(r"(?::|\brun|\brunning)\W*$", before) is not None)
    )


def _spoken_of(commands: list[Draft], edges: list[Edge]) -> Draft:
    """Which of a block's commands its outcomes are about: the one that they name, or else the last that reads."""
    if len(commands) == 1:
        return commands[0]
    said = content_words(" ".join(edge.branch.outcome for edge in edges))
    own = [content_words(f"{command.label} {command.code}") for command in commands]
    shared = frozenset.intersection(*own)
    scores = [
        (not command.is_fix, len((words - shared) & said), n)
        for n, (command, words) in enumerate(zip(commands, own, strict=True))
    ]
    return commands[max(scores)[2]]
