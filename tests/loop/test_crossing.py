import pytest

from nissist_kernel.loop import commands as do

BROKER = """
# Quarrowen is refusing leases

Quarrowen is the lease broker. A ring that has lost a member turns clients away.

```kusto
Refusals | where Ring == "<ring>" | project Member
```

If any member is listed, evict it with `quarrow evict <member>`. Otherwise hand the ticket back.
"""


@pytest.fixture
def sorter(team):
    """Writes a guide whose branch ends in the given words, beside the broker's guide."""
    team.guide(BROKER, "broker.md")
    team.table("Refusals", "Ring,Member", "ring-oak,q-1", "ring-ash,q-2")
    team.tool("kubectl", "echo 'INFO joined ring ring-ash'; echo 'FATAL lease refused by ring ring-oak'")

    def write(words):
        team.guide(f'# The sorter restarts\n\n```sh\nkubectl logs sorter-0\n```\n\nIf it says "lease refused", {words}')
        return team

    return write


@pytest.mark.parametrize(
    "words",
    [
        "it is not us. Platform has a page on Quarrowen refusing leases, follow that one.",
        "the broker team keep a runbook about leases being refused; work through that.",
        "treat it as Quarrowen refusing leases.",
    ],
)
def test_a_guide_that_is_only_described_is_entered_with_the_value_from_the_log_line(sorter, words):
    record = sorter(words).run("the sorter restarts", guide="guide.md")
    assert record.status == "approval"
    assert "quarrow evict q-1" in record.advice


@pytest.mark.parametrize(
    "words",
    [
        "page the Quarrowen team, since it is refusing leases.",
        "tell the owner. Do not follow the Quarrowen refusing leases runbook.",
        "follow the payroll export runbook.",
        "wait ten minutes, and then follow the runbook for Quarrowen refusing leases.",
    ],
)
def test_final_advice_stays_final(sorter, words):
    record = sorter(words).run("the sorter restarts", guide="guide.md")
    assert (record.status, len(record.steps)) == ("done", 1)


def test_two_guides_that_fit_the_description_are_a_question_and_the_words_can_stand(sorter, start):
    team = sorter("follow the runbook for refused leases on the lease broker.")
    team.guide(BROKER.replace("Quarrowen", "Tindlemar").replace("Refusals", "Denials"), "other.md")
    session = start("the sorter restarts")
    assert (session.record.status, len(session.record.choices)) == ("question", 3)
    session.do(do.Choose(2))
    assert session.record.status == "done"
    assert "follow the runbook" in session.record.advice


def test_a_heading_with_a_label_of_the_authors_own_is_followed(team):
    team.guide("""
        # A payment is missing

        ## Probe 1: the payment

        ```kusto
        Payments | project Status
        ```

        If Status is `Declined`, tell the customer. If Status is `Settled`, do probe 2.

        ## Probe 2: the meter

        ```kusto
        Meters | count
        ```
        """)
    team.table("Payments", "Status", "Settled")
    team.table("Meters", "Id", "m-1")
    assert [step.ran for step in team.run("a payment is missing", guide="guide.md").steps] == [True, True]
