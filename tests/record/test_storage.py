import os

import pytest

from nissist_kb import NissistError
from nissist_kernel.record import events as ev
from nissist_kernel.record.journal import Journal
from nissist_kernel.record.stored import merge, read_stored

NOTES = [ev.Noted(n=n, text=f"note {n}\u2028é\n") for n in range(3)]


def test_a_line_cut_short_by_a_kill_loses_nothing_else(tmp_path):
    journal = Journal(tmp_path, "abc")
    journal.append(NOTES[:1])
    journal.append(NOTES[1:2])
    journal.path.write_bytes(journal.path.read_bytes()[:-9])
    reopened = Journal(tmp_path, "abc")
    assert reopened.read() == NOTES[:1]
    reopened.append(NOTES[2:])
    assert Journal(tmp_path, "abc").read() == [NOTES[0], NOTES[2]]


def test_a_second_kernel_must_catch_up_before_it_writes(tmp_path):
    first, second = Journal(tmp_path, "abc"), Journal(tmp_path, "abc")
    first.append(NOTES[:1])
    with pytest.raises(NissistError, match="--resume"):
        second.append(NOTES[1:2])


def test_a_journal_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NissistError, match="Set `journal`"):
        Journal(tmp_path / "file", "abc").append(NOTES)


def test_copies_merge_in_order_without_repeats():
    assert merge(NOTES[1:], NOTES[:2]) == NOTES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"format": 2}, "newer Nissist"),
        ({"format": 1, "incident": "../../x", "events": []}, "damaged at 'incident'"),
        ({"format": 1, "incident": "abc", "events": [{"kind": "grant"}]}, "damaged at 'events.0'"),
        ("text", "damaged"),
    ],
)
def test_stored_data_is_checked(data, message):
    with pytest.raises(NissistError, match=message):
        read_stored(data)


def test_an_incident_opens_under_a_user_id_that_has_no_name(team, monkeypatch):
    for name in ("JUPYTERHUB_USER", "LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 1_000_650_000)
    team.guide("# Jobs are stuck\n\nPage the batch team.")
    assert team.run("jobs are stuck", guide="guide.md").events[0].by == "unknown"
