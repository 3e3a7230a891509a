"""Whatever a file holds, reading it gives a sound guide or a clear refusal."""

from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nissist_kb.guides.charts import parse_chart
from nissist_kb.guides.code import Snippet, read_block
from nissist_kb.guides.parameters import find_parameters
from nissist_kb.guides.shell import split_commands
from nissist_kb.lint import draw

seeded = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))

PIECES = [
    *("# Title", "# Other", "## Diagnosis", "## Mitigation", "## FAQ", "## Glossary", "## Alerts", "## Step 2: Look"),
    *(
        "### If it is full",
        "### H1: Load",
        "### DiskIsFull",
        "**Bold**",
        "**Proves if**: it is",
        "## Verification",
        "#",
    ),
    *("```kusto\nT | where a == '<a>'\n```", "```bash\noc get pods\noc delete pod $P\n```", "```", "    oc get pods"),
    *("1. Check it:", "2. Run `oc get nodes`.", "   ```bash\n   A=1\n   ```", "- If Count is 0, go to step 2.", "- "),
    *(
        "If Count is over 5, see below.",
        "Otherwise run `oc delete pod x`, then continue.",
        "`Full` => [fix](#mitigation)",
    ),
    *("| Seen | Fix |\n|--|--|\n| a | Run `oc get x` |", "> [!WARNING]\n> Careful", "!!! note", "<!--", "-->", "Why?"),
    *("```mermaid\ngraph TD\nA[Look] --> B{Full?}\nB -->|yes| C[Diagnosis]\nB -->|no| A\n```", "Step 1: Wait.", "---"),
]
pages = st.lists(st.tuples(st.sampled_from(PIECES) | st.text(max_size=8), st.sampled_from(["\n", "\n\n"])), max_size=25)
code = st.lists(
    st.sampled_from([*"<>{}$'\"\\#|;= \n", "a", "B_NAME", "let ", "oc ", "{{", "}}", "é", "$ ", "xxx"])
).map("".join)


@seeded
@given(pages)
def test_any_page_gives_a_guide_whose_links_and_lines_are_real(read, pieces):
    text = ("".join(piece + gap for piece, gap in pieces) + "End").replace("\0", "").replace("\r", "")
    guide = read(text.encode()).guide
    nodes = {node.id: node for node in guide.nodes}
    assert len(nodes) == len(guide.nodes)
    assert sorted(name for runbook in guide.runbooks for name in runbook.nodes) == sorted(nodes)
    assert set(guide.anchors.values()) <= set(nodes)
    for runbook in guide.runbooks:
        assert runbook.entry in runbook.nodes
        assert all(link.target in nodes and link.outcome for link in runbook.mitigations)
    for node in guide.nodes:
        assert node.intent.strip()
        assert 1 <= node.source.line <= text.count("\n") + 1
        assert all(link.target is None or link.target in nodes for link in node.linker)
        assert all(link.target or link.href for link in node.linker if not link.outcome)
    assert draw(guide)


@seeded
@pytest.mark.parametrize("language", ["bash", "kusto", "python", "powershell"])
@given(code)
def test_parameters_lie_inside_the_code_and_never_overlap(language, text):
    spans = sorted(span for parameter in find_parameters(language, text) for span in parameter.spans)
    assert all(0 <= start <= end <= len(text) for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


@seeded
@given(st.sampled_from(["", "bash", "console", "kusto", "powershell"]), code)
def test_code_is_kept_word_for_word(label, text):
    assert all(line.strip() in text for line in read_block(label, text).code.split("\n"))


@seeded
@given(code)
def test_splitting_a_block_loses_no_command(text):
    kept = "\n".join(command for _, command in split_commands(Snippet("bash", text)))
    assert all(line.strip() in kept for line in text.split("\n") if not line.strip().startswith("#"))


@seeded
@given(
    st.lists(st.tuples(st.sampled_from("ABCD"), st.sampled_from(["yes", "no", "over 5"]), st.sampled_from("ABCD"))),
    st.data(),
)
def test_a_charts_arrows_are_read_in_every_spelling(arrows, data):
    spellings = st.sampled_from(
        ["{0} -- {1} --> {2}", "{0}-->|{1}|{2}[Box]", '{0}{{Q?}} -. "{1}" .-> {2}', "{0} ==>|{1}| {2};"]
    )
    boxes = parse_chart("graph LR\n" + "\n".join(data.draw(spellings).format(*arrow) for arrow in arrows))
    assert sorted((name, *arrow) for name, box in boxes.items() for arrow in box.arrows) == sorted(arrows)
