"""The pictures that a guide shows beside a step. They are drawn from the guide's folder, and never stored."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from nissist_kb import KnowledgeBase, NissistError
from nissist_kernel.record.digest import small_png
from nissist_kernel.record.events import Step
from nissist_widgets.cards import Picture
from nissist_widgets.markup import image_sources

MAX_FIGURES, MAX_PIXELS, MAX_BYTES = 2, 720, 10_000_000


def figures_of(kb: KnowledgeBase | None, step: Step) -> tuple[Picture, ...]:
    if kb is None or step.node not in kb:
        return ()
    node = kb.node(step.node)
    folder = Path(node.source.folder)
    found = []
    for source in image_sources(f"{node.action.text}\n\n{node.reading}"):
        # A wiki's "/.attachments/x.png" counts from the top of the folder.
        base = folder if source.startswith("/") else (folder / node.source.path).parent
        with suppress(NissistError, OSError, ValueError):
            path = (base / unquote(source).lstrip("/")).resolve()
            if path.is_relative_to(folder) and path.stat().st_size < MAX_BYTES:
                found.append(_picture(path, path.stat().st_mtime_ns))
    return tuple(found[:MAX_FIGURES])


@lru_cache(maxsize=16)
def _picture(path: Path, _changed: int) -> Picture:
    return Picture(small_png(path.read_bytes(), MAX_PIXELS))
