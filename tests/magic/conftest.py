import pytest
from support.front_end import FrontEnd

GUIDE = """
# The mail queue is backing up

## Step 1: How deep is the queue?

```bash
kubectl get configmap queue-depth -n <namespace>
```

If DEPTH is above 1000, go to step 2. Otherwise close the alert as noise.

## Step 2: Add workers

```bash
mailctl scale --namespace <namespace> --workers 8
```
"""


@pytest.fixture
def open_notebook(team):
    """Opens a notebook on a real kernel, in a folder with one small guide."""
    team.guide(GUIDE)
    team.tool("kubectl", "printf 'NAME   DEPTH\\nmail   5200\\n'")
    team.tool("mailctl")
    (team.folder / "nissist.toml").write_text('guides = ["guides"]\n')  # no data, so no kernel starts its engine
    opened = []

    def open_(name="incident.ipynb"):
        opened.append(FrontEnd(team.folder / name))
        return opened[-1]

    yield open_
    for front_end in opened:
        front_end.kill()


@pytest.fixture
def notebook(open_notebook):
    return open_notebook()
