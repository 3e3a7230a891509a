"""Two seats for the engineer of walk.py: straight at a session, or at JupyterLab in Chromium."""

import json
import os
import sys
from contextlib import closing
from pathlib import Path

import nbformat

from nissist_kernel.engines.registry import Engines
from nissist_kernel.frontends.knowledge import refreshed
from nissist_kernel.frontends.magic.presses import command_for, flies_on, is_flying
from nissist_kernel.frontends.views import story
from nissist_kernel.frontends.views.panel import panel_for
from nissist_kernel.frontends.views.steps import errands_card
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.errands import stretch
from nissist_kernel.record.journal import Journal
from nissist_kernel.record.record import Record
from nissist_kernel.safety.approval import Grant
from nissist_kernel.session import Session
from nissist_kernel.settings import load_settings
from nissist_widgets.render import as_text

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


class Seat:
    def __init__(self):
        self.log = []

    def press(self, label, values):
        cards = [card for card in story(self.record)[-2:-1] if card.kicker == "Findings"] + story(self.record)[-1:]
        self.log.append("\n".join([*map(as_text, cards), self.errands(), f">>> {label} {values or ''}"]))
        self.click(label, values)

    def finish(self, _picture):
        """Each card that was answered, with its answer, and the last card."""
        log, self.log = self.log, []
        return [*log, as_text(story(self.record)[-1])]


class Direct(Seat):
    def __init__(self, stack, folder, lay_out, _theme):
        super().__init__()
        lay_out()
        os.chdir(folder)
        os.environ["PATH"] = str(folder / "bin")
        self.settings = load_settings()
        self.kb = refreshed(self.settings)
        self.engines = stack.enter_context(closing(Engines(self.settings, {})))

    @property
    def record(self):
        return self.session.record

    def begin(self, incident):
        self.session = Session(self.settings, self.kb, self.engines, {})
        self.session.open(do.Report(incident))
        self.flying = False

    def labels(self):
        return list(self._presses())

    def inputs(self):
        return [field.name for field in panel_for(self.record, self.session.world, "").inputs]

    def errands(self):
        together = stretch(self.record, self.session.world)
        return as_text(errands_card(together)) if together[1:] else ""

    def _presses(self):
        rows = panel_for(self.record, self.session.world, "").rows
        return {button.label: button.press for _, row in rows for button in row}

    def click(self, label, values):
        """What the magic's desk does, without cells."""
        session, press, before = self.session, self._presses()[label], self.record
        self.flying = is_flying(self.flying, press, before.pending)
        if values and press.flag != "skip":
            session.do(do.Fill(values))
        if press.flag == "run":
            session.run(Grant.of(self.record.pending, session.user))
        elif press.flag not in ("set", "auto"):
            session.do(command_for(press, self.record, session.world))
        if press.flag == "auto" or (self.flying and flies_on(press, before, self.record)):
            while session.fly():
                pass


class Browser(Seat):
    """One server and one kernel. The notebook is emptied between walks."""

    def __init__(self, stack, folder, lay_out, theme):
        from support.jupyter import Tab, chromium, demo_server

        super().__init__()
        self.journal = folder / ".nissist" / "journal"
        browser = stack.enter_context(chromium())
        folder.parents[1].mkdir(exist_ok=True)
        server = stack.enter_context(demo_server(folder.parents[1]))
        lay_out()
        path = f"import os\nos.environ['PATH'] = {str(folder / 'bin')!r}"
        cells = [f"{path}\nos.environ['PATH']"]
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
        notebook.metadata["kernelspec"] = {"name": "nissist", "display_name": "Nissist", "language": "python"}
        nbformat.write(notebook, folder / "walk.ipynb")
        self.tab = Tab(browser, server, folder / "walk.ipynb", theme=theme, height=1500)
        self.tab.shift_enter(self.tab.cells.first)
        assert "bin" in self.tab.cells.first.locator(".jp-OutputArea").inner_text(), "PATH was not replaced"
        self.controls = self.tab.page.locator(".nissist-controls").last

    @property
    def record(self):
        newest = max(self.journal.glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
        return Record.of(Journal(self.journal, newest.stem).read())

    def begin(self, incident):
        self.pictures = []
        self.tab.panel("const model = panel.model.sharedModel; model.deleteCellRange(1, model.cells.length)")
        cell = {"cell_type": "code", "source": f"%%nissist --new\n{incident}", "metadata": {"trusted": True}}
        self.tab.panel(f"panel.model.sharedModel.addCell({json.dumps(cell)})")
        self.tab.shift_enter(self.tab.cells.last)

    def labels(self):
        self.controls.wait_for()
        return [text.strip() for text in self.controls.get_by_role("button").all_inner_texts()]

    def errands(self):
        return "".join(self.tab.page.locator(".nissist-card", has_text="also by hand").all_inner_texts())

    def inputs(self):
        boxes = self.controls.locator(".widget-hbox:has(input[list], input[type=password]) > .widget-html")
        return [text.strip() for text in boxes.all_inner_texts()]

    def click(self, label, values):
        for position, name in enumerate(self.inputs()):
            box = self.controls.locator("input[list], input[type=password]").nth(position)
            box.fill(values.get(name, ""))
            box.press("Tab")
        self.pictures.append(self.tab.page.screenshot())
        self.tab.click(label)

    def finish(self, picture):
        for number, png in enumerate([*self.pictures, self.tab.page.screenshot()], 1):
            Path(f"{picture}.{number}.png").write_bytes(png)
        return super().finish(picture)
