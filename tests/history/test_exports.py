import datetime
import json

import pytest

from nissist_kb import NissistError
from nissist_kb.history.files import read_history

TITLE, FIX = "Ledger export hangs", "ledgerctl lease release --cluster fir-02"
STORY = "Tried `ledgerctl export restart`, no change."
DAY = datetime.date(2026, 3, 14)
CODE_BLOCK = {"type": "codeBlock", "content": [{"type": "text", "text": FIX}]}
RICH_TEXT = {"type": "doc", "content": [{"type": "paragraph", "content": [{"text": "Fixed with:"}]}, CODE_BLOCK]}
EXPORTS = {
    "plain.csv": f'Title,Created,Comments,Resolution\n{TITLE},2026-03-14,"{STORY}",Ran `{FIX}`\n',
    "excel.csv": f"sep=;\r\nClosed;;\r\n\r\nTITLE ;OPENED AT;Close notes\r\n{TITLE};14.03.2026;Ran `{FIX}`\r\n;;\r\n",
    "jira.csv": f'Summary,Created,Comment,Comment\n{TITLE},14/Mar/26 9:12 AM,"{STORY}",'
    f"14/Mar/26 9:40 AM;u1;{{{{{FIX}}}}} fixed it\n",
    "row-a-comment.tsv": f"Id\tTitle\tDate\tText\n7\t{TITLE}\t3/14/2026\t{STORY}\n"
    f"7\t{TITLE}\t3/14/2026\t`{FIX}` fixed it\n",
    "servicenow.json": json.dumps(
        {"result": [{"short_description": TITLE, "opened_at": "2026-03-14 09:12:00", "close_notes": f"Ran {FIX}"}]}
    ),
    "jira.json": json.dumps(
        {
            "issues": [
                {
                    "fields": {
                        "summary": TITLE,
                        "created": "2026-03-14T09:12:00.000+0000",
                        "comment": {"comments": [{"body": RICH_TEXT}]},
                    }
                }
            ]
        }
    ),
    "devops.json": json.dumps(
        {
            "value": [
                {
                    "fields": {
                        "System.Title": TITLE,
                        "System.CreatedDate": "2026-03-14",
                        "System.History": f"<p>Fixed by <code>{FIX}</code></p>",
                    }
                }
            ]
        }
    ),
    "slack.jsonl": "\n".join(
        json.dumps({"user": user, "ts": "1773479520.000200", "text": text})
        for user, text in (("pager", TITLE), ("kim", f"ran ```{FIX}```"), ("lee", "that fixed it"))
    ),
}


def read(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return read_history(folder, name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_incident(tmp_path, name, encoding):
    (incident,) = read(tmp_path, name, EXPORTS[name], encoding)
    assert (incident.title.endswith(TITLE), incident.date, incident.fix) == (True, DAY, FIX)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "Title,Created\nDisk full,01/02/2026\n", "day or the month first"),
        ("a.csv", "Cpu,Memory\n1,2\n", "No row names the columns of a ticket"),
        ("a.csv", "Title,Resolution\nDisk full,pruned, then restarted\n", "Line 2 has more cells"),
        ("a.json", '{"cpu": 3}', "no tickets or messages"),
        ("a.ipynb", "{}", "not a notebook"),
        ("a.ipynb", '{"cells": [{"metadata": {"nissist": {"format": 9, "events": []}}}]}', "newer Nissist"),
        ("a.xlsx", "PK", "not a format that Nissist reads"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(NissistError, match=f"{name}: .*{message}"):
        read(tmp_path, name, text)
