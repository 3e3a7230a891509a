"""A notebook front end without a bridge, as VS Code is, over a real kernel."""

import os
import re
from dataclasses import dataclass, field

import nbformat
from jupyter_client import KernelManager
from nbformat import v4

WIDGET = "application/vnd.jupyter.widget-view+json"


@dataclass
class Cell:
    source: str
    id: str = field(default_factory=lambda: os.urandom(4).hex())
    metadata: dict = field(default_factory=dict)
    outputs: list = field(default_factory=list)

    def _all(self, kind):
        return "\n".join(o.get("data", {}).get(kind, o.get("text", "")) for o in self.outputs)

    @property
    def text(self):
        return self._all("text/plain")

    @property
    def html(self):
        return self._all("text/html")


class FrontEnd:
    def __init__(self, path):
        self.path, self.cells = path, []
        self._displays, self._widgets = {}, {}
        if path.exists():
            self.cells = [
                Cell(c.source, c.id, c.metadata, c.outputs)
                for c in nbformat.read(path, 4).cells
                if c.cell_type == "code"
            ]
        self.start()

    def start(self):
        self.kernel = KernelManager(kernel_name="nissist")
        self.kernel.start_kernel(cwd=self.path.parent, env=os.environ | {"JPY_SESSION_NAME": str(self.path)})
        self.client = self.kernel.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def kill(self):
        self.client.stop_channels()
        self.kernel.shutdown_kernel(now=True)

    def restart(self):
        self.kill()
        self.start()

    def type(self, source):
        self.cells.append(cell := Cell(source))
        return self.run(cell)

    def send(self, cell):
        cell.outputs = []
        content = {"code": cell.source, "silent": False, "store_history": True, "allow_stdin": False}
        return self._request("execute_request", content, cell.metadata | {"cellId": cell.id})

    def run(self, cell):
        return self.wait(cell, self.send(cell))

    def wait(self, cell, request):
        self._listen(request, cell)
        while (message := self.client.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != request:
            pass
        reply = message["content"]
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", []))
        for payload in reply.get("payload", []):
            assert payload["source"] == "set_next_input"
            if payload["replace"]:
                cell.source = payload["text"]
            else:
                self.cells.insert([c.id for c in self.cells].index(cell.id) + 1, Cell(payload["text"]))
        return cell

    def run_all(self):
        for cell in list(self.cells):
            self.run(cell)

    def save(self):
        cells = [v4.new_code_cell(c.source, id=c.id, metadata=c.metadata) for c in self.cells]
        for saved, cell in zip(cells, self.cells, strict=True):
            saved.outputs = [nbformat.from_dict(output) for output in cell.outputs]
        nbformat.write(v4.new_notebook(cells=cells), self.path)

    @property
    def last(self):
        return self.cells[-1]

    @property
    def token(self):
        offers = (o["data"]["text/plain"] for c in self.cells for o in c.outputs if WIDGET in o.get("data", {}))
        return re.search(r"%nissist --\w+ (\w{4})", list(offers)[-1])[1]

    @property
    def buttons(self):
        return [state["description"] for state in self._shown().values() if state["_model_name"] == "ButtonModel"]

    def click(self, label):
        self._tell(self._widget("description", label), {"method": "custom", "content": {"event": "click"}})

    def enter(self, name, value):
        self._tell(self._widget("tooltip", name), {"method": "update", "state": {"value": value}, "buffer_paths": []})

    def _widget(self, key, start):
        return next(comm for comm, state in self._shown().items() if (state.get(key) or "").startswith(start))

    def _shown(self):
        """The widgets that some output still holds, in the order they were made."""
        shown = [o["data"][WIDGET]["model_id"] for o in self._displays.values() if WIDGET in o.get("data", {})]
        for comm in shown:
            shown += [child.removeprefix("IPY_MODEL_") for child in self._widgets.get(comm, {}).get("children", ())]
        return {comm: state for comm, state in self._widgets.items() if comm in shown}

    def _tell(self, comm, data):
        self._listen(self._request("comm_msg", {"comm_id": comm, "data": data}, {}), Cell(""))

    def _request(self, kind, content, metadata):
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def _listen(self, request, cell):
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            kind, content = message["msg_type"], message["content"]
            display_id = content.get("transient", {}).get("display_id")
            if kind in ("display_data", "stream", "execute_result"):
                cell.outputs.append(v4.output_from_msg(message))
                self._displays[display_id] = cell.outputs[-1]
            elif kind == "update_display_data":
                self._displays[display_id].update(data=content["data"], metadata=content["metadata"])
            elif kind == "comm_open":
                self._widgets[content["comm_id"]] = content["data"]["state"]
            elif kind == "comm_close":
                self._widgets.pop(content["comm_id"], None)
            elif content.get("execution_state") == "idle" and message["parent_header"].get("msg_id") == request:
                return
