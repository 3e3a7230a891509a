"""The parts of `nissist build` and `nissist lint` that use a language model."""

from pathlib import Path

from nissist_kb import KnowledgeBase, NissistError
from nissist_kb.build import Progress
from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.enrich import enrich
from nissist_kb.llm.rewrite import rewrite
from nissist_kernel.frontends.cli.terminal import echo, warn
from nissist_kernel.models import NO_MODEL, model_for_building
from nissist_kernel.settings import Settings, load_settings
from nissist_kernel.wording import counted


def amend(kb: KnowledgeBase, settings: Settings, progress: Progress | None = None) -> str:
    """Have the model go over a knowledge base. Returns what to tell the user."""
    model = _model(settings, kb.path)
    found = enrich(kb, model, progress, settings.taught)
    runbooks, incidents = len(found.runbooks), len(found.incidents)
    amended = f"The language model amended {runbooks} of the runbooks and {incidents} of the past incidents."
    failure = f"\n{model.take_notice()} Run `nissist build` again for the rest." if model.usage.failed else ""
    return f"{amended} {_cost(model)}{failure}"


def rewrite_guides(chosen: dict[Path, list[str]], out: Path) -> bool:
    """Whether every one was written."""
    settings = load_settings()
    if any(out.resolve().is_relative_to(folder) for folder in settings.guides):
        raise NissistError(f"{out} is among your guides, so the rewrites would be used unreviewed. Give another --out.")
    model, is_whole = _model(settings, settings.kb), True
    for folder, paths in chosen.items():
        for path in paths:
            target = out / Path(path).with_suffix(".md")
            try:
                if target.exists():
                    raise NissistError(f"{target} exists already. Remove it, or give another --out.")
                _write(target, rewrite(model, folder, path))
                echo(f"{folder / path} is rewritten in {target}")
            except NissistError as error:
                is_whole = False
                warn(f"{folder / path} is not rewritten. {error}")
    echo(_cost(model))
    return is_whole


def _write(target: Path, text: str) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise NissistError(f"Cannot write {target}: {error.strerror}. Give another --out.") from error


def _model(settings: Settings, kb: Path) -> LanguageModel:
    if (model := model_for_building(settings, kb)) is None:
        raise NissistError(NO_MODEL)
    return model


def _cost(model: LanguageModel) -> str:
    usage = model.usage
    return f"{counted(usage.calls, 'request')}, {usage.tokens:,} tokens; {usage.cached:,} from the cache."
