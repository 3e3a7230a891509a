"""One live incident in a notebook: turns runs of its cells into moves, and leaves the next cell and its buttons."""

from collections.abc import Callable
from dataclasses import replace

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.magic.cell import Cell
from nissist_kernel.frontends.magic.presses import command_for, flies_on, is_flying
from nissist_kernel.frontends.magic.prompt import Order, Prompt, new_token
from nissist_kernel.frontends.magic.screen import Screen, show, tell
from nissist_kernel.frontends.views.panel import panel_for, teachable
from nissist_kernel.frontends.views.steps import errands_card, step_card
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.board import lacking
from nissist_kernel.loop.errands import stretch
from nissist_kernel.record import events as ev
from nissist_kernel.record.notebook import step_header, step_source
from nissist_kernel.record.record import StepRecord
from nissist_kernel.safety.approval import Grant, runs_unasked
from nissist_kernel.session import Session
from nissist_widgets.panel import Press

RUN, AUTO = Press("run"), Press("auto")


class Desk:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.prompt: Prompt | None = None
        self.armed = ""  # the step whose card this kernel has shown, so that Shift+Enter may run it
        self.written: dict[str, str | None] = {}  # the code that each step's cell holds, as far as we know
        self.stale: set[str | None] = set()  # earlier versions of the pending step, which its cell may still hold
        self.replaying = False
        self.flying = False  # whether autopilot picks up again after an answer
        self._armed_in = ""  # the front end's id of that step's cell, once known, since a cell can be copied
        self._relay: Order | None = None  # for the cell that the bridge runs next

    def disarm(self) -> None:
        """A finished cell ran again. That may be Run All, so the pending cell must only show its card."""
        self.armed, self._relay, self.replaying, self.flying = "", None, True, False
        if self.prompt and self.prompt.take():
            self.withdraw()

    def withdraw(self) -> None:
        if self.prompt:
            self.prompt.close()
        self.prompt = None

    def act(self, cell: Cell, work: Callable[[], object], spends_token: bool = False) -> None:
        """Do some work in this cell, draw what came of it, and offer what comes next."""
        session, head = self.session, self.session.record.head
        screen = Screen(cell.key, cell.text, session.kb)
        session.cell, session.on_print = cell.key, screen.stream
        session.on_start = lambda: screen.draw(session.record, live=True)
        problem, self.replaying = "", False
        try:
            work()
        except NissistError as error:
            problem, spends_token = str(error), False
        except KeyboardInterrupt:
            self._relay, self.flying = None, False
        finally:
            session.cell, session.on_print = "", None
        screen.draw(session.record)
        for connection in {
            s.connection for s in session.record.steps if s.language == "kusto" and s.ran and s.succeeded
        }:
            session.schemas.fetch_later(connection)
        if problem:
            tell(problem, "bad")
        if spends_token or not self.prompt or self.prompt.host.key == cell.key or session.record.head is not head:
            self.offer(cell)

    def owns(self, cell: Cell, code: str) -> bool:
        """Whether running this step's cell is a move: it is pending, or its question is met with an edit."""
        record = self.session.record
        if not record.steps or record.steps[-1].id != cell.key:
            return False
        step = record.steps[-1]
        retried = isinstance(record.head, ev.Asked) and step.ran and self._is_edit(step, code)
        return record.pending is not None or retried

    def run_step_cell(self, cell: Cell, code: str) -> None:
        order = (self.prompt.take() if self.prompt else None) or self._relay
        armed = self.armed == cell.key and self._armed_in in ("", cell.id)
        self.armed, self._relay = "", None
        self.withdraw()
        self.act(cell, lambda: self._enter(cell, code, order, armed))

    def pass_to_its_cell(self, cell: Cell, order: Order) -> bool:
        """Have the bridge run a typed Run in the step's own cell, where an edit that has not been run yet shows."""
        step = self.session.record.pending
        if not (step and cell.bridged and order.press.flag in ("run", "auto") and self.prompt):
            return False
        if self.prompt.host.key != step.id:
            return False
        self.withdraw()
        self._relay = order
        cell.then_run(step_header(step))
        return True

    def carry_out(self, cell: Cell, order: Order) -> None:
        session, press, before = self.session, order.press, self.session.record
        self.flying = is_flying(self.flying, press, before.pending)
        if press.flag == "teach":
            if (step := teachable(before)) is None:
                raise NissistError("There is no answer of yours to keep. Teaching follows a branch that you chose.")
            session.teach(step, press.text)
        elif press.flag == "cell":
            self.written.pop(before.pending.id if before.pending else "", None)
        elif press.flag not in ("set", "run", "auto", "hold"):
            session.do(command_for(press, before, session.world))
        elif press.flag != "hold":
            self._fill_and_run(cell, order)
        if self.flying and flies_on(press, before, session.record):
            self._fly(cell, "")

    def offer(self, cell: Cell, arm: bool = True) -> None:
        """Leave the pending step's cell, and the buttons, in place of any earlier ones."""
        self.withdraw()
        record, step = self.session.record, self.session.record.pending
        is_own, is_new = bool(step and step.id == cell.key), bool(step and step.id not in self.written)
        if step and (is_new or (is_own and self.written[step.id] != step.code)):
            (cell.rewrite if is_own else cell.insert_below)(step_source(step))
            self.written[step.id], self.stale = step.code, set()
            if cell.bridged:
                self.armed = ""
                cell.then_run(step_header(step))
                return
        self._relay = None
        world, is_astray = self.session.world, bool(step) and not (is_own or is_new)
        if (panel := panel_for(record, world, new_token(), self.flying, is_astray)) is None:
            return
        self.armed = record.steps[-1].id if arm and record.steps else ""
        self._armed_in = cell.id if is_own else ""
        previews = [show(step_card(record, step, not is_new, self.session.kb))] if step and not is_own else []
        previews += [show(errands_card(together))] if len(together := stretch(record, world)) > 1 else []
        hint = f"Now run {'the cell below' if is_new else 'this cell again'} (Shift+Enter)."
        self.prompt = Prompt(panel, cell, Grant.of(step, self.session.user) if step else None, hint, previews)

    def _enter(self, cell: Cell, code: str, order: Order | None, armed: bool) -> None:
        step = self.session.record.steps[-1]
        if self._is_edit(step, code):
            self.written[step.id], self.stale = code, set()
            self.session.do(do.Edit(code))
            if order and order.grant and not runs_unasked(step):
                raise NissistError("The code changed after you approved it, so nothing ran. Read it and approve again.")
        elif step.code and code != step.code:
            self.written[step.id] = code
            return  # The step was changed from another cell. This one is rewritten before anything runs.
        else:
            self.written[step.id] = step.code
        if order or armed:
            self.carry_out(cell, order or Order(RUN))

    def _fill_and_run(self, cell: Cell, order: Order) -> None:
        session, press = self.session, order.press
        if session.record.pending is None and not (press.values and lacking(session.record)):
            waits = "Give a value that the checks lack" if lacking(session.record) else "No step is waiting to run"
            raise NissistError(f"{waits}. Type %nissist to see where the incident stands.")
        is_on_the_board = session.record.pending is None
        if press.values:
            session.do(do.Fill(press.values))
        elif press.flag == "set":
            raise NissistError("Nothing was filled in. Give each value, or skip the step.")
        step = session.record.steps[-1]
        if press.flag == "set":
            return
        if is_on_the_board:
            self._fly(cell, "")
        elif step.id == cell.key and self.written[step.id] != step.code:
            self._relay = Order(replace(press, values={}))  # The cell must hold the code before that runs.
        elif press.flag == "run":
            session.run(order.grant)
            if order.grant and not press.values and (now := session.record.pending) and _retargeted(order.grant, now):
                raise NissistError(
                    "The target changed after you approved it, so nothing ran. Read it and approve again."
                )
        else:
            self._fly(cell, step.id)

    def _fly(self, cell: Cell, own: str) -> None:
        """With the bridge, each step runs in a cell of its own, and this cell runs only the step `own`."""
        while step := self.session.record.pending:
            if cell.bridged and step.id != own:
                self._relay = Order(AUTO)
                return
            if not self.session.fly():
                return

    def _is_edit(self, step: StepRecord, code: str) -> bool:
        return step.code is not None and bool(code) and code not in {step.code, self.written.get(step.id), *self.stale}


def _retargeted(grant: Grant, step: StepRecord) -> bool:
    return grant.step == step.id and not step.started and not grant.covers(step)
