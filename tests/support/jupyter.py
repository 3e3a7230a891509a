"""A real Jupyter server on loopback, started by `nissist demo`, and a notebook open in Chromium."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

TOKEN = "test"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 90_000
USER_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


@contextmanager
def demo_server(scratch):
    """Yields the server's address and its root folder."""
    root = scratch / "root"
    for name, values in USER_SETTINGS.items():
        path = scratch / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        *("--no-browser", "--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={TOKEN}"),
        *("--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"),
        "--JupyterNotebookApp.expose_app_in_browser=True",
        f"--NotebookNotary.data_dir={scratch}",
    ]
    folders = {"JUPYTERLAB_SETTINGS_DIR": "settings", "JUPYTERLAB_WORKSPACES_DIR": "workspaces"}
    environment = os.environ | {name: str(scratch / folder) for name, folder in folders.items()}
    command = [Path(sys.executable).with_name("nissist"), "demo", "--dir", root, "--", *options]
    with (scratch / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
    try:
        yield _when_up(f"http://127.0.0.1:{port}", server, scratch / "server.log"), root
    finally:
        server.terminate()
        server.wait(60)


def _when_up(url, server, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        assert server.poll() is None, log.read_text()
        with suppress(OSError), direct.open(f"{url}/api", timeout=5):
            return url
        time.sleep(0.2)
    raise TimeoutError(log.read_text())


class Tab:
    def __init__(self, browser, server, notebook, app="lab", bridge=True, theme="light", height=1000):
        url, root = server
        self.notebook = notebook
        self.page = browser.new_context(viewport={"width": 1180, "height": height}, color_scheme=theme).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        if not bridge:
            self.page.route("**/nissist-bridge/**", lambda route: route.abort())
        prefix = f"lab/workspaces/{os.urandom(4).hex()}/tree" if app == "lab" else "notebooks"
        self.page.goto(f"{url}/{prefix}/{notebook.relative_to(root).as_posix()}?token={TOKEN}")
        self.cells = self.page.locator(".jp-Notebook .jp-CodeCell")
        self.settle()

    def command(self, name):
        self.page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => null)", name)

    def panel(self, expression):
        return self.page.evaluate(
            f"async () => {{ const panel = window.jupyterapp.shell.currentWidget; {expression} }}"
        )

    def settle(self):
        """Wait until the kernel has been idle for a moment."""
        self.page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                const busy = [...document.querySelectorAll(".jp-InputPrompt")].some(p => p.textContent.includes("*"));
                if (kernel?.status !== "idle" || busy || !window.idleSince) window.idleSince = Date.now();
                return Date.now() - window.idleSince > 500 && delete window.idleSince;
            }""",
            polling=25,
        )

    def shift_enter(self, cell):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Shift+Enter")
        self.settle()

    def cell(self, text):
        return self.cells.filter(has=self.page.locator(".cm-content", has_text=text))

    def step(self, number):
        return self.cells.filter(has=self.page.locator(".cm-line", has_text=re.compile(rf"--step \w+-{number}$")))

    def button(self, label):
        return self.page.locator(".nissist-controls").get_by_role("button", name=label, exact=True)

    def click(self, label):
        self.button(label).click()
        self.settle()

    def sees(self, text):
        expect(self.page.locator(".jp-OutputArea-output", has_text=text).last).to_be_visible(timeout=PATIENCE)

    def save(self):
        self.panel("await panel.context.save()")
        return nbformat.read(self.notebook, 4)

    def restart(self):
        self.panel("await panel.sessionContext.restartKernel()")
        self.settle()

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.settle()

    def close(self):
        self.panel("await panel.sessionContext.shutdown()")
        self.page.context.close()
