"""Mermaid flowcharts, which give the order of a runbook's steps when their boxes name its headings."""

import re
from dataclasses import dataclass, field

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.types import Branch
from nissist_kb.guides.branches import both
from nissist_kb.guides.drafts import Draft, Edge, Flow, Part
from nissist_kb.guides.outline import Outline
from nissist_kb.guides.page import check_steps
from nissist_kb.guides.targets import Targets
from nissist_kb.guides.words import content_words, instructs, plain, split_number

_BOX = re.compile(r"\s*(\w+(?:-\w+)*)(?:([\[({>][\[({/\\]*)\s*(?:\"([^\"]*)\"|([^\])}]*))[/\\]?[\])}]+)?(?::::\w+)?\s*")
_ARROW = re.compile(
    r"(?:(?:--|==|-\.) *(?![->=.])(\"[^\"]*\"|[^\n]+?) *)??(?:-{2,}>|={2,}>|-?\.+->|-{3,})\s*(?:\|([^|]*)\|)?"
)
_LONGEST_STATEMENT = 1000
_NOT_AN_EDGE = re.compile(r"\s*(?:%%|(?:subgraph|end|style|classDef|class|click|linkStyle|direction)\b)")


@dataclass
class Box:
    label: str
    is_question: bool = False
    arrows: list[tuple[str, str]] = field(default_factory=list)  # the label, and the name of the box it points at


def parse_chart(source: str) -> dict[str, Box]:
    """The boxes of a flowchart by name, in order of appearance. Any other kind of diagram has none."""
    header = re.search(r"^\s*(?:flowchart|graph)\b[ \w]*", source, re.M)
    boxes: dict[str, Box] = {}
    for line in re.findall(r"(?:\"[^\"]*\"|\[[^\]\n]*\]|[^;\n])+", source[header.end() :]) if header else ():
        if not _NOT_AN_EDGE.match(line):
            _read_statement(" ".join(line.split())[:_LONGEST_STATEMENT], boxes)
    check_steps(len(boxes))
    return boxes


def _read_statement(line: str, boxes: dict[str, Box]) -> None:
    position, label = 0, ""
    sources: list[str] = []
    group: list[str] = []
    while found := _BOX.match(line, position):
        box = boxes.setdefault(found[1], Box(found[1]))
        if found[2]:
            box.label, box.is_question = _label(found[3] or found[4] or "") or found[1], found[2].startswith("{")
        for source in sources:
            boxes[source].arrows.append((label, found[1]))
        group.append(found[1])
        if line.startswith("&", found.end()):
            position = found.end() + 1
        elif arrow := _ARROW.match(line, found.end()):
            position, label, sources, group = arrow.end(), _label(arrow[1] or arrow[2] or ""), group, []
        else:
            return


def _label(text: str) -> str:
    return plain(text.strip().strip('"').replace("\\n", " "))


def follow_chart(flow: Flow, outline: Outline, targets: Targets) -> bool:
    """Link a runbook by its chart. A chart that does not name the runbook's own steps is only a picture."""
    for part in flow.parts:
        for block in outline.between(part.start, part.end, "chart") if part.heading.section == "flow" else ():
            boxes = parse_chart(block.text)
            steps = {name: step for name, box in boxes.items() if (step := _step_named(box, flow, targets))}
            runnable = {step.part for step in flow.spine if step.code}
            # Hypotheses are tested side by side, whatever order a picture gives them.
            covered = runnable & {step.part for step in steps.values() if not step.part.is_hypothesis}
            asks = any(len(box.arrows) > 1 for box in boxes.values())
            if asks and not _is_summary(boxes, steps) and (2 * len(covered) > len(runnable) or not runnable):
                _ChartLinker(flow, part, block.start, boxes, steps).link()
                return True
    return False


def _is_summary(boxes: dict[str, Box], steps: dict[str, Draft]) -> bool:
    """Whether the prose states every fork of the chart, with the numbers and commands that a label leaves out."""
    forks = [steps.get(name) for name, box in boxes.items() if len(box.arrows) > 1]
    return all(step and any(len(each.branches) > 1 for each in step.part.steps) for step in forks)


def _step_named(box: Box, flow: Flow, targets: Targets) -> Draft | None:
    number, name = split_number(box.label)
    if number and (step := targets.numbered(number, flow.parts[0], flow)):
        return step
    heading = targets.named(box.label, flow)
    if not heading and (said := content_words(name)):
        titles = {each: content_words(each.title) for each in flow.heading.walk() if each.level}
        # A diamond often repeats the words of the box before it, so it has to match in full.
        alike = [
            h
            for h, title in titles.items()
            if said == title or (len(said) > 1 and said < title and not box.is_question)
        ]
        heading = alike[0] if len(alike) == 1 else None
    return targets.start_of(heading) if heading and heading is not flow.heading else None


class _ChartLinker:
    def __init__(self, flow: Flow, part: Part, start: int, boxes: dict[str, Box], steps: dict[str, Draft]) -> None:
        self.flow, self.part, self.start, self.boxes, self.steps = flow, part, start, boxes, steps
        self.linked: set[str] = set()
        self.pending: list[str] = []

    def link(self) -> None:
        pointed_at = {name for box in self.boxes.values() for _, name in box.arrows}
        first = next((name for name in self.boxes if name not in pointed_at), next(iter(self.boxes)))
        # An opening box such as "Alert fires" is no step.
        if first not in self.steps and len(self.boxes[first].arrows) == 1 and not instructs(self.boxes[first].label):
            first = self.boxes[first].arrows[0][1]
        self.flow.entry = self._step(first)
        self.flow.spine = []  # the chart replaces page order
        for step in self.flow.drafts:
            step.sibling = False
            if step.onward and step.onward.target and step.onward.target.part.heading is not step.part.heading:
                step.onward = None
        while self.pending:
            self._link_box(self.pending.pop())

    def _step(self, name: str) -> Draft:
        if name not in self.steps:
            box = self.boxes[name]
            self.steps[name] = Draft(self.part, self.start, box.label, label=box.label, is_fix=not box.arrows)
            self.flow.drafts.append(self.steps[name])
        if name not in self.linked:
            self.linked.add(name)
            self.pending.append(name)
        return self.steps[name]

    def _link_box(self, name: str) -> None:
        box, step = self.boxes[name], self.steps[name]
        if step in step.part.steps:
            step = step.part.steps[-1]
        if (
            len(box.arrows) == 1
            and (after := box.arrows[0][1]) not in self.steps
            and self.boxes[after].is_question
            and not box.is_question
        ):
            box = self.boxes[after]  # a diamond asks about the box before it
        if len(box.arrows) == 1 and not (box.is_question and box.arrows[0][0]):
            step.onward = Edge.to(self._step(box.arrows[0][1]))
        elif box.arrows:
            step.onward, step.branches = None, []
            for branch, target in self._branches(box):
                further = self.boxes[target]
                asks_on = step.code and target not in self.steps and further.is_question and len(further.arrows) > 1
                sides = [(both(branch, side), end) for side, end in self._branches(further)] if asks_on else []
                step.branches += [Edge(side, self._step(end)) for side, end in sides or [(branch, target)]]

    def _branches(self, box: Box) -> list[tuple[Branch, str]]:
        """A box's arrows, each with the name of the box that it points at."""
        question = box.label if box.is_question else ""
        labels = [label or self.boxes[target].label for label, target in box.arrows]
        branches = []
        for label, (_, target), condition in zip(labels, box.arrows, parse_outcomes(labels, question), strict=True):
            outcome = f"{question}{' ' if question.endswith('?') else ': '}{label}" if question else label
            branches.append(
                (Branch(outcome=outcome, consequence=self.boxes[target].label, condition=condition), target)
            )
        return branches
