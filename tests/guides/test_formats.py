import io
import json
import time
import zipfile

import pytest

from nissist_kb.errors import NissistError
from nissist_kb.guides import find_guides, read_guide

CLEAN = """# Café queue is stuck

## Diagnosis

Look at the “depth”:

```kusto
Depths | where Pool == "<pool>"
```

If Depth is over 5, restart the broker.

## Mitigation

Add a consumer.
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \n").replace('"  \n', '"\n').encode(),
        CLEAN.replace("## ", "##\xa0").encode(),
        CLEAN.replace("```kusto", "``` Kusto").encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_how_a_file_is_saved_changes_nothing(read, saved):
    as_written = {"runbooks": {"__all__": {"markdown"}}}
    assert read(saved).guide.model_dump(exclude=as_written) == read(CLEAN).guide.model_dump(exclude=as_written)


def test_letter_case_changes_nothing(read, tmp_path):
    guide = read(CLEAN.replace("Diagnosis", "DIAGNOSIS").replace("Mitigation", "mitigation"), "QUEUE.MD")
    assert guide.menu == {"mitigation": "Add a consumer."}
    assert find_guides(tmp_path) == ["QUEUE.MD"]


def test_hidden_files_fragments_and_licences_are_not_guides(write, tmp_path):
    for name in ("a.md", "b/c.rst", ".git/d.md", "includes/e.md", "LICENSE.txt", "~$f.docx", "g.png"):
        write("x", name)
    assert find_guides(tmp_path) == ["a.md", "b/c.rst"]


def test_front_matter_names_the_guide_and_lines_still_count_from_the_top(read):
    guide = read("---\ntitle: Stuck: again\nalerts: [QueueOld]\n---\n[[_TOC_]]\n\n```kusto\nDepths\n```\n")
    assert (guide.runbook.title, guide.runbook.names, guide.entry.source.line) == ("Stuck: again", ("QueueOld",), 7)


def test_a_comment_for_nissist_is_kept_and_others_are_dropped(read):
    text = read("# A\n\nWait. <!-- old --> <!-- nissist: kept -->").entry.action.text
    assert ("old" in text, "<!-- nissist: kept -->" in text) == (False, True)


@pytest.mark.parametrize("include", ["[!INCLUDE [query](includes/q.md)]", '--8<-- "includes/q.md"'])
def test_includes_are_expanded_and_recorded(read, write, include):
    write("```kusto\nDepths\n```", "includes/q.md")
    guide = read(f"# A\n\n{include}")
    assert (guide.codes, guide.guide.includes, guide.entry.source.line) == (["Depths"], ("includes/q.md",), 3)


def test_an_include_never_leaves_the_folder(write, tmp_path):
    write("private words", "outside.md")
    write("# A\n\n[!INCLUDE [x](../outside.md)]", "wiki/a.md")
    assert "private" not in read_guide(tmp_path / "wiki", "a.md").model_dump_json()


def test_in_a_notebook_connection_and_filter_cells_are_no_steps(read):
    query = "let _t = tenant;\nlet _s = since;\nLogins | where (_t == '' or Tenant == _t) and ts > todatetime(_s)"
    code = [
        "%reload_ext Kqlmagic",
        "%kql azureDataExplorer://code;cluster='https://id.kusto.example.com';database='Auth'",
        'tenant = ""\nsince = "2021-11-01"\nimport configparser',
        f"%%kql\n{query}",
    ]
    cells = [{"cell_type": "markdown", "source": "# Logins"}]
    cells += [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in code]
    saved = json.dumps({"cells": cells}, indent=1)
    guide = read(saved, "logins.ipynb")
    assert guide.codes == [query]
    assert (guide.runbook.clusters, guide.runbook.database) == (("https://id.kusto.example.com",), "Auth")
    found = [(p.name, p.default, p.example, p.kind) for p in guide.entry.action.parameters]
    assert found == [("tenant", "", "", "text"), ("since", None, "2021-11-01", "time")]
    assert "let _t" in saved.split("\n")[guide.entry.source.line - 1]


def word_file(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def pdf_file(*lines):
    import matplotlib.figure

    figure, file = matplotlib.figure.Figure(), io.BytesIO()
    for row, line in enumerate(lines):
        figure.text(0.1, 0.9 - 0.15 * row, line)
    figure.savefig(file, format="pdf")
    return file.getvalue()


RST = """
Stuck
=====

Diagnosis
---------

#. List them:

   .. code-block:: console
      :linenos:

      $ kubectl get pods -n my_space

Mitigation
----------

Add a consumer.
"""
HTML = """<html><body><h1>Stuck</h1><h2>Diagnosis</h2><p>List them:</p>
<div class="code"><pre class="syntaxhighlighter-pre">kubectl get pods -n my_space</pre></div>
<h2>Mitigation</h2><p>Add a consumer.</p></body></html>"""
LINES = ["Stuck", "Diagnosis", "List them:", "kubectl get pods -n my_space", "Mitigation", "Add a consumer."]
STYLES = ["Heading1", "Heading2", "Normal", "Normal", "Heading2", "Normal"]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.rst", lambda: RST),
        ("a.html", lambda: HTML),
        (
            "a.txt",
            lambda: "Stuck\n\nDIAGNOSIS\nList them:\nkubectl get pods -n my_space\n\nMitigation:\nAdd a consumer.",
        ),
        ("a.docx", lambda: word_file(*zip(STYLES, LINES, strict=True))),
        ("a.pdf", lambda: pdf_file(*LINES)),
    ],
)
def test_every_format_gives_the_same_runbook(read, name, make):
    guide = read(make(), name)
    assert (guide.runbook.title, guide.codes) == ("Stuck", ["kubectl get pods -n my_space"])
    assert guide.entry.action.text == "List them:"
    assert list(guide.menu.values()) == ["Add a consumer."]


def test_paragraphs_that_open_with_a_step_number_are_numbered_steps(read):
    guide = read(
        "Stuck\n\nStep 1: Look.\n\n    Depths | count\n\nIf Count is 0, go to step 3.\n\n"
        "Step 2: Wait a minute.\n\nStep 3: Look again.\n\n    Ages | count\n",
        "a.txt",
    )
    assert guide.targets("Depths") == ["Ages | count"]


def test_restructured_text_reads_no_other_file(read, write):
    secret = write("private words", "private.txt")
    assert "private words" not in read(f"A\n=\n\n.. include:: {secret}\n", "a.rst").guide.model_dump_json()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.md", lambda: "word " * 500_000, "limit of 2 MB"),
        ("a.md", lambda: "a\n" * 30_000, "limit of 20,000 lines"),
        ("a.md", lambda: "a" * 30_000, "limit of 20,000 characters"),
        ("a.md", lambda: "## a\n" * 2_000, "limit of 1,500 headings"),
        ("a.md", lambda: ">" * 5_000 + " a", "limit of 20 deep"),
        ("a.md", lambda: "".join("  " * depth + "- a\n" for depth in range(200)), "limit of 20 deep"),
        ("a.md", lambda: "```bash\n" + "oc get pods\n" * 5_000, "limit of 1,500 headings"),
        ("a.md", lambda: "```kusto\nT\n```\nIf Count is 0, stop. If Count is 1, look:\n" * 99, "limit of 20 deep"),
        ("a.md", lambda: "[!INCLUDE [a](a.md)]", "cycle"),
        ("a.md", lambda: b"\x00\x01\x02\xff" * 99, "not text"),
        ("a.ipynb", lambda: "{", "not a valid notebook"),
        ("a.ipynb", lambda: "[" * 100_000, "not a valid notebook"),
        ("a.docx", lambda: b"not a zip", "not a readable .docx"),
        ("a.md", lambda: "\n", "no text"),
        ("a.png", lambda: "x", "not a format"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_quickly_with_the_cause(read, name, make, cause):
    start = time.process_time()
    with pytest.raises(NissistError, match=f"^{name}: .*{cause}"):
        read(make(), name)
    assert time.process_time() - start < 5


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(NissistError, match=r"gone\.md: It cannot be opened"):
        read_guide(tmp_path, "gone.md")


def test_an_unmarked_query_is_code_and_a_sentence_about_a_program_is_not(read):
    text = "Stuck\n\nkubectl is needed for this.\n\nDepths\n\n| where Pool == 'a'\n\n| count\n\nThen wait."
    assert read(text, "a.txt").codes == ["Depths\n| where Pool == 'a'\n| count"]


@pytest.mark.parametrize("words", ["Daë Börî-Geçdölî", "— 炊介横国", "Вуме 👨‍💻"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, words):
    assert words in read(CLEAN.replace("Café", words)).runbook.title


def test_a_root_prompt_in_a_pdf_is_no_heading(read):
    guide = read(pdf_file("Intrusion", "List the modules:", "# lsmod", "# crontab -l"), "a.pdf")
    assert (len(guide.guide.runbooks), guide.codes) == (1, ["lsmod", "crontab -l"])
