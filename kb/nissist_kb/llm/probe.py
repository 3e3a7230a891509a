"""The smallest real request, to see whether a model is set up."""

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply


class Ready(Reply):
    ready: bool


class Able(Ready, Controlled):
    pass


def problem_with(model: LanguageModel, *, controlled: bool) -> str:
    """The notice that an incident would get, or "" if it answers."""
    model.ask(Prompt(SHARED / "probe.md", Able if controlled else Ready))
    return model.take_notice()
