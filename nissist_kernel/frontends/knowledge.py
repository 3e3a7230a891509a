"""The knowledge base that the settings describe, brought up to date."""

import nissist_kb
from nissist_kb import KnowledgeBase, NissistError
from nissist_kb.build import Progress
from nissist_kernel.settings import Settings


def refreshed(settings: Settings, progress: Progress | None = None) -> KnowledgeBase:
    """Built from the configured folders or, if there are none, from those of the last `nissist build`."""
    if settings.guides:
        return nissist_kb.build(settings.guides, settings.kb, settings.history, progress)
    if not settings.kb.is_dir():
        ignored = " ".join(settings.notices)
        raise NissistError(
            f"No guides are set up. Run `nissist init FOLDER` with your guides' folder. {ignored}".strip()
        )
    kb = nissist_kb.load(settings.kb)
    try:
        return nissist_kb.build(kb.manifest.folders, settings.kb, kb.manifest.history, progress)
    except NissistError:
        return kb  # It was built elsewhere and copied here without its guides.
