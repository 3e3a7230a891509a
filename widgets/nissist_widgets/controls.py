"""The buttons and inputs under a card. They do no work: each hands its typed form to one callback."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from html import escape
from typing import Any

import ipywidgets as w

from nissist_widgets.panel import ACCOUNTS, Button, Input, Panel, Press


class Controls:
    def __init__(self, panel: Panel, on_press: Callable[[Press], None]) -> None:
        self._on_press = on_press
        self._made: list[w.Widget] = []
        self._alike = cache(self._make)  # The browser pays for each layout and style, so equal ones are shared.
        self._inputs = {field.name: self._input(field) for field in panel.inputs}
        self._status = self._make(w.HTML)
        rows = [self._row([self._label(name), box]) for name, box in self._inputs.items()]
        self._account = self._account_form() if panel.asks_account else None
        if self._account:
            rows += [self._account["body"], self._row([self._account[k] for k in ("text", "when", "screenshot")])]
        rows += [self._row([self._label(label)] * bool(label) + [*map(self._button, row)]) for label, row in panel.rows]
        if panel.detours:
            rows[-1].children += (self._detours(panel.detours),)
        rows += [self._row([*map(self._button, row), self._label(label)]) for label, row in panel.marks]
        if panel.lesson:
            rows.append(self._lesson(*panel.lesson))
        rows += [self._status, self._make(w.HTML, _typed_forms(panel))]
        self.widget = self._make(w.VBox, rows, layout={"max_width": "930px"}).add_class("nissist-controls")

    def say(self, text: str) -> None:
        self._status.value = f'<b role="status">{escape(text)}</b>'

    def send(self, message: dict[str, Any]) -> None:
        """A message for the bridge, which watches the kernel's output."""
        self.widget.send({"nissist": message})

    def close(self) -> None:
        for widget in self._made:
            widget.close()

    def _make(self, kind: type[w.Widget], *arguments: Any, **options: Any) -> Any:
        if issubclass(kind, w.DOMWidget):
            options["layout"] = self._alike(w.Layout, **options.get("layout", {}))
            options |= {"style": self._alike(kind.style.klass)} if hasattr(kind, "style") else {}
        self._made.append(kind(*arguments, **options))
        return self._made[-1]

    def _row(self, children: list[w.Widget]) -> Any:
        return self._make(w.HBox, children, layout={"flex_flow": "row wrap", "align_items": "center"})

    def _label(self, text: str) -> Any:
        return self._make(w.HTML, escape(text), layout={"min_width": "130px"})

    def _input(self, field: Input) -> Any:
        options = {"placeholder": field.hint, "layout": {"width": "420px"}, "tooltip": field.name}
        if field.secret:
            return self._make(w.Password, **options)
        return self._make(w.Combobox, options=field.candidates, **options)

    def _account_form(self) -> dict[str, Any]:
        return {
            "body": self._make(
                w.Textarea, placeholder="Paste the output here, if there is any", layout={"width": "99%"}
            ),
            "text": self._make(w.Text, placeholder="What happened, with any links", layout={"width": "420px"}),
            "when": self._make(w.Text, placeholder="When (UTC), if not just now", layout={"width": "200px"}),
            "screenshot": self._make(w.FileUpload, accept="image/*", description="Screenshot"),
        }

    def _button(self, button: Button) -> Any:
        layout = {"width": "auto", "max_width": "900px"}
        made = self._make(w.Button, description=button.label, button_style=button.style, layout=layout)
        made.on_click(lambda _: self._on_press(self._completed(button.press)))
        return made

    def _completed(self, press: Press) -> Press:
        """The press, with what has been typed into the form."""
        values = {name: box.value for name, box in self._inputs.items() if box.value}
        if press.flag not in ACCOUNTS or not self._account:
            return replace(press, values=values)
        form = {name: box.value for name, box in self._account.items()}
        files = form.pop("screenshot")
        return replace(press, screenshot=bytes(files[0].content) if files else None, **form)

    def _detours(self, labels: tuple[str, ...]) -> Any:
        options = [("Choose another step…", 0), *((label, n) for n, label in enumerate(labels, 1))]
        menu = self._make(w.Dropdown, options=options, layout={"width": "220px"}, tooltip="Choose another step")
        go = self._make(w.Button, description="Go", layout={"width": "auto", "display": "none"})
        # Arrow keys change a menu's value, so choosing is not yet going.
        menu.observe(lambda change: setattr(go.layout, "display", None if change["new"] else "none"), "value")
        go.on_click(lambda _: self._on_press(Press("goto", str(menu.value))))
        return self._make(w.HBox, [menu, go])

    def _lesson(self, label: str, condition: str) -> Any:
        box = self._make(w.Text, condition, layout={"width": "320px"}, tooltip="Condition")
        keep = self._make(w.Button, description="Keep this rule", layout={"width": "auto"})
        keep.on_click(lambda _: self._on_press(Press("teach", box.value)))
        return self._row([self._label(label), box, keep])


def _typed_forms(panel: Panel) -> str:
    return (
        '<details style="font-size:12px;line-height:1.6;opacity:.8">'
        f'<summary style="cursor:pointer">Or type it: token <code>{escape(panel.token)}</code></summary>'
        f'<pre style="line-height:1.6">{escape(panel.typed_forms())}</pre></details>'
    )
