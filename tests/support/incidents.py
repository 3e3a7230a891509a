"""Incidents played on the real loop and engines, and left as notebooks."""

from contextlib import closing, contextmanager

from support.team import NOW
from typer.testing import CliRunner

from nissist_kernel.engines.registry import Engines
from nissist_kernel.frontends.cli import app
from nissist_kernel.frontends.headless import autopilot, write_notebook
from nissist_kernel.frontends.knowledge import refreshed
from nissist_kernel.loop import commands as do
from nissist_kernel.safety.approval import Grant
from nissist_kernel.session import Session
from nissist_kernel.settings import load_settings

DISK = """
# A disk is filling up

## Step 1: Find the fullest disk

```kusto
Disks | where Site == "<site>" | project Host, Owner, UsedPct
```

If any host has UsedPct above 90, go to step 2. Otherwise close the alert as stale.

## Step 2: Free some space

```bash
diskctl prune <host>
```
"""
FULL = "a disk is filling up in site lyon"


def set_up_disks(team, used=97, others=1):
    team.guide(DISK)
    rows = (f"lyon,web-{n},owner-ada,40" for n in range(others))
    team.table("Disks", "Site,Host,Owner,UsedPct", *rows, f"lyon,db-2,owner-bob,{used}")
    team.tool("diskctl", "echo pruned 41 files of owner-bob")


@contextmanager
def incident(text=FULL, guide=None, out="incident.ipynb"):
    """Yields the session where autopilot stopped, and then saves its notebook."""
    settings, namespace = load_settings(), {}
    with closing(Engines(settings, namespace)) as engines:
        session = Session(settings, refreshed(settings), engines, namespace)
        session.user = "kim"
        autopilot(session, do.Report(text, guide), NOW, None)
        yield session
    write_notebook(session.record, settings.data.parent / out)


def approve(session):
    session.cell = session.record.pending.id
    assert session.run(Grant.of(session.record.pending, session.user))


def nissist(*arguments):
    """A NissistError is raised, for the test to look at."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
