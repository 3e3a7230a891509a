import pytest


def test_headings_are_sorted_into_the_five_sections_with_terms_and_answers(read):
    guide = read("""
        # Lag

        ## Background

        Replicas trail.

        ## Glossary

        - **LSN**: a position in the log.

        | Term | Meaning |
        |--|--|
        | WAL | the log |

        ## FAQ

        **Is lag data loss?**

        No.

        Q: Can I ignore it? A: For a minute.

        ## Look at the lag

        ```kusto
        Lag | count
        ```

        ## References

        None.
    """)
    sections = guide.runbook.sections
    assert [sections[name][0] for name in ("background", "terminology", "faq", "flow", "appendix")] == [
        "Background",
        "Glossary",
        "FAQ",
        "Look at the lag",
        "References",
    ]
    answers = {(n.type, n.intent): n.action.text for n in guide.guide.nodes if n.type in ("faq", "term")}
    assert answers[("term", "LSN")] == "a position in the log."
    assert answers[("term", "WAL")] == "the log"
    assert answers[("faq", "Is lag data loss?")] == "No."
    assert answers[("faq", "Can I ignore it?")] == "For a minute."


@pytest.mark.parametrize(
    "page",
    [
        "# Mail\n\n## MailQueueStuck\n\n{0}\n\n## MailRelayDown\n\n{1}",
        "# Mail\n\n## Alerts\n\n### Queue stuck\n\n{0}\n\n### Relay down\n\n{1}",
        "# Mail\n\n## The queue is stuck\n\n{0}\n\n## The relay is down\n\n{1}",
        "# Mail handbook\n\n## Queue stuck\n\n{0}\n\n## Relay down\n\n{1}",
        "# About\n\nMail.\n\n# Queue stuck\n\n{0}\n\n# Relay down\n\n{1}",
        "# Mail\n\n## Stuck\n\n### Diagnosis\n\n{0}\n\n### Fix\n\nWait.\n\n"
        "## Down\n\n### Diagnosis\n\n{1}\n\n### Fix\n\nWait.",
    ],
)
def test_a_page_may_hold_many_runbooks_that_do_not_run_into_one_another(read, page):
    guide = read(page.format("```kusto\nQueue | count\n```", "```kusto\nRelay | count\n```"))
    entries = [guide.by_id[runbook.entry] for runbook in guide.guide.runbooks]
    assert [entry.action.code for entry in entries if entry.action.code] == ["Queue | count", "Relay | count"]
    assert guide.after("Queue |") is None
    assert "Relay |" not in guide.guide.runbooks[-2].text
    assert guide.guide.anchors[""] == guide.step("Queue |").id


def test_sections_written_as_top_headings_are_one_runbook_named_by_its_file(read):
    guide = read(
        "# Symptoms\n\nIt fails.\n\n# Issue Validation\n\nCheck it.\n\n# Mitigation\n\nRetry.", "Update-fails.md"
    )
    assert [runbook.title for runbook in guide.guide.runbooks] == ["Update fails"]
    assert (guide.entry.action.text, guide.menu) == ("Check it.", {"Mitigation": "Retry."})


def test_a_page_of_prose_is_one_manual_step_that_shows_all_of_it(read):
    guide = read("# Logs\n\n## Summary\n\nVerbose.\n\n## What it holds\n\nErrors, mostly.")
    assert guide.steps == [guide.entry]
    assert "Verbose." in guide.entry.action.text
    assert "Errors, mostly." in guide.entry.action.text


def test_a_page_that_is_only_a_title_still_has_a_step(read):
    assert read("# Disk full").entry.action.text == "Disk full"


def test_only_a_name_that_the_page_calls_an_alert_is_one(read):
    guide = read("# Slow\n\nWhen `QueryTooSlow` fires, the alert may be about `AppTraces`.")
    assert guide.runbook.names == ("QueryTooSlow",)


def test_the_cluster_and_database_that_a_guide_names_are_kept(read):
    runbook = read("# A\n\nUse https://mail.kusto.example.com, database `Post`.").runbook
    assert (runbook.clusters, runbook.database) == (("https://mail.kusto.example.com",), "Post")


def test_ids_survive_edits_elsewhere(read):
    step = "## {}. Depth\n\n```kusto\nDepths | count\n```\n"
    before = read("# Queue\n\n" + step.format(1)).step("Depths")
    after = read("# Stuck queue\n\n## 1. Age\n\n```kusto\nAges | count\n```\n\n" + step.format(2)).step("Depths")
    assert (before.id, before.source.line, after.source.line) == (after.id, 5, 11)


def test_anchors_are_found_however_they_are_written(read):
    code = "```kusto\n{} | count\n```"
    guide = read(f'# T\n\n## Look {{#one}}\n\n{code.format("A")}\n\n<a name="two"></a>\n## Look\n\n{code.format("B")}')
    leads_to = {
        name: guide.by_id[guide.guide.anchors[name]].action.code[0] for name in ("one", "look", "two", "look-1")
    }
    assert leads_to == {"one": "A", "look": "A", "two": "B", "look-1": "B"}


def test_a_page_of_runbooks_asks_which_one_applies(read):
    guide = read("# Mail\n\n## MailQueueStuck\n\nDrain it.\n\n## MailRelayDown\n\nRestart it.")
    assert guide.targets("Mail") == ["Drain it.", "Restart it."]
