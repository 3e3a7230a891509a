"""A team's folder for a test: guides, telemetry and stand-in tools."""

import os
import shutil
import textwrap
from datetime import UTC, datetime

import nissist_kernel

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
FILTERS = ("bash", "sh", "env", "cat", "grep", "sleep", "head", "touch")


class Team:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        for name in ("guides", "data", "bin"):
            (folder / name).mkdir()
        for tool in FILTERS:
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        self.settings()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATH", os.fspath(folder / "bin"))

    def settings(self, more=""):
        (self.folder / "nissist.toml").write_text(
            f'guides = ["guides"]\ndata = "data"\nnow = {NOW.isoformat()}\n{more}'
        )

    def guide(self, text, name="guide.md"):
        (self.folder / "guides" / name).write_text(textwrap.dedent(text).lstrip(), encoding="utf-8")

    def table(self, name, *lines):
        (self.folder / "data" / f"{name}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")

    def tool(self, name, script="echo ok"):
        """A stand-in that also logs each call."""
        path = self.folder / "bin" / name
        path.write_text(f'#!/bin/sh\necho "{name} $*" >> "{self.folder}/calls"\n{textwrap.dedent(script)}\n')
        path.chmod(0o755)

    @property
    def calls(self):
        log = self.folder / "calls"
        return log.read_text().splitlines() if log.exists() else []

    def run(self, incident, **options):
        return nissist_kernel.run(incident, **options)
