"""Code that a model writes: a draft for a manual step, and the expert's correction of a plan. Both are only offered."""

from collections.abc import Sequence
from typing import Literal

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.prompt import Controlled, Prompt, Reply
from nissist_kb.masking import MASK, find_secrets
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.post_processor import Schema, faults, holes, nearest_tables
from nissist_kernel.record.events import Step, Suggestion

LONGEST_CODE, LONGEST_REASON = 6000, 300


class Draft(Controlled):
    reason: str
    language: Literal["kusto", "python"]
    code: str | None


class Review(Reply):
    """With no control question: an expert may be a small model that was tuned for this one job."""

    reason: str
    code: str | None


DRAFT = Prompt(PROMPTS / "drafter.md", Draft)
REVIEW = Prompt(PROMPTS / "expert.md", Review)


def draft_code(
    model: LanguageModel, step: Step, reports: Sequence[str], schema: Schema | None, columns: Sequence[str]
) -> Suggestion | None:
    """`columns` are those of the last result, which Python sees as `df`."""
    tables = nearest_tables(schema, f"{step.guide} {step.intent} {step.text} {step.reading}")
    reply = model.ask(DRAFT, step=step, reports=reports, tables=tables, columns=columns)
    if reply is None or not reply.code:
        return None
    return _vetted(model, Suggestion(language=reply.language, code=reply.code, reason=reply.reason), schema)


def review(expert: LanguageModel, step: Step, incident: str, schema: Schema | None) -> Suggestion | None:
    reply = expert.ask(REVIEW, **review_context(step, incident, schema))
    if reply is None or not reply.code or reply.code.split() == (step.code or "").split():
        return None
    return _vetted(expert, Suggestion(language=step.language, code=reply.code, reason=reply.reason), schema)


def review_context(step: Step, incident: str, schema: Schema | None) -> dict[str, object]:
    """The training set is made with this too, so that a tuned model meets the requests that it learned from."""
    return {"step": step, "incident": incident, "tables": nearest_tables(schema, step.code or "")}


def _vetted(model: LanguageModel, offered: Suggestion, schema: Schema | None) -> Suggestion | None:
    code = offered.code.strip()
    # A control character could hide part of the code from whoever approves it.
    is_legible = 0 < len(code) <= LONGEST_CODE and code.replace("\n", "").replace("\t", "").isprintable()
    if not is_legible or MASK in code or find_secrets(code):
        model.disbelieve("wrote code that is too long, or has a secret or hidden characters in it")
    elif faults(offered.language, code, schema) or holes(offered.language, code):
        model.disbelieve("wrote code that fails the static checks")
    else:
        return offered.model_copy(update={"code": code, "reason": offered.reason[:LONGEST_REASON]})
    return None
