"""A question for a model: a template, and the type of its reply."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import ConfigDict

from nissist_kb.frozen import Frozen

if TYPE_CHECKING:
    from jinja2 import Environment

LONGEST_REQUEST = 60_000  # characters
SHARED = Path(__file__).with_name("prompts")
_DIVIDER = "\n=====\n"  # in a template, between the instructions and the material
_CONTROL_HOSTS = ("ash", "elm", "fir", "oak", "yew")


class Reply(Frozen):
    """Give every field no default: strict structured output needs them all."""

    model_config = ConfigDict(extra="forbid")


class Controlled(Reply):
    """A reply that counts only if it also answers a question whose answer is known.

    Quotations and reordering catch a careless model. They do not catch a server that picks a real cell and the same
    wrong choice twice, or a model too weak for the job. Neither can work out a number that the request does not hold.
    """

    control: int


R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Request:
    instructions: str
    material: str
    control: int | None  # the answer to the control question

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.instructions}\0{self.material}".encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Prompt(Generic[R]):
    template: Path
    reply: type[R]

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = _untitled(self.reply.model_json_schema())
        return schema

    def request(self, context: Mapping[str, object], mask: Callable[[str], str]) -> Request:
        """All that is sent. The same context always gives the same request, so replies can be kept and replayed."""
        instructions, _, source = self.template.read_text(encoding="utf-8").partition(_DIVIDER)
        template = _environment().from_string(source)
        material = mask(template.render(context, data=lambda text, limit=2000: fenced(clipped(mask(text), limit))))
        material = clipped(material.strip(), LONGEST_REQUEST)
        answer = None
        if issubclass(self.reply, Controlled):
            rows, answer = _control(material)
            material += "\n\n" + render("control.md", rows=rows)
        closing = render("closing.md", schema=json.dumps(self.schema(), separators=(",", ":")))
        return Request(f"{instructions.strip()}\n\n{closing}", material, answer)

    def parse(self, text: str) -> R:
        """Raises ValueError. Some models put their thinking or a code fence around the object."""
        text = text.rpartition("</think>")[2]
        return self.reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [{len(text) - limit} more characters are left out]"


def fenced(text: str) -> str:
    """In a fence that the text cannot close."""
    fence = "~" * max([4, *(len(run) + 1 for run in re.findall(r"~+", text))])
    return f"{fence}\n{text.strip()}\n{fence}"


def _control(material: str) -> tuple[list[tuple[str, str, int]], int]:
    seed = hashlib.sha256(material.encode(errors="replace")).digest()
    down = sorted(range(len(_CONTROL_HOSTS)), key=lambda n: seed[n])[:2]
    # Each count is under 100 and their sum is over it, so no number of the table is the answer.
    rows = [(host, "down" if n in down else "up", 51 + seed[8 + n] % 49) for n, host in enumerate(_CONTROL_HOSTS)]
    return rows, sum(rows[n][2] for n in down)


def render(name: str, **context: object) -> str:
    """One of this package's own templates."""
    return _environment().get_template(name).render(context).strip()


def _untitled(schema: Any) -> Any:
    """Without the class names and docstrings, which are for programmers."""
    if not isinstance(schema, dict):
        return schema
    notes = {key for key in ("title", "description") if isinstance(schema.get(key), str)}
    return {key: _untitled(value) for key, value in schema.items() if key not in notes}


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    # Prompts are plain text, so nothing is escaped.
    return Environment(loader=FileSystemLoader(SHARED), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
