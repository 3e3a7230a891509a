import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nissist_kb
from nissist_kb.search import words
from nissist_kb.search.postings import Postings
from nissist_kb.search.query import read_query
from nissist_kernel.agents.selector import select

MAIL, REPLICA = "mail/backlog.md", "db/replica-lag.md"


def alert(name, meaning):
    return f"## {name}\n\n{meaning}\n\n```bash\nkubectl get pods -l alert={name}\n```\n\n"


def first(kb, text, **named):
    return kb.search(text, **named)[0].node.source.path


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("receipts are an hour late", MAIL),
        ("421 4.7.28 unusual rate of unsolicited messages", MAIL),
        ("postbx recipts", MAIL),
        ("REPLICAS LAGGING", REPLICA),
        ("CellarReplicaLagging", REPLICA),
        ("stale reads from 10.0.3.17:9100 since 2026-03-05T22:44:00Z", REPLICA),
    ],
)
def test_a_symptom_an_error_or_a_slip_finds_its_guide(kb, text, path):
    assert first(kb, text) == path


def test_meaning_finds_a_guide_that_shares_no_word(minilm, guides, out):
    assert first(nissist_kb.build([guides], out), "newsletter inbox delivery") == MAIL


def test_hits_are_best_first_one_a_runbook_and_at_its_start(kb):
    hits = kb.search("find the blocking query, the deferring server and the gateway dropping packets", k=10)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert sorted(hit.node.id for hit in hits) == sorted(runbook.entry for runbook in kb.runbooks)
    assert len(kb.search("mail replica gateway", k=2)) == 2


def test_an_empty_text_finds_nothing(kb):
    assert kb.search(" ") == []


def test_an_alert_name_goes_straight_to_its_guide(kb):
    assert first(kb, "PostboxQueueAge: the read replica lags and reads are stale") == MAIL
    assert first(kb, "the read replica lags", names=["postbox_queue_age"]) == MAIL


def test_a_product_name_is_not_taken_for_an_alert(either_search, guides, write, out):
    write({"CellarDB.md": "# CellarDB\n\nAn overview of our database.\n\n```bash\ncellar version\n```\n"})
    assert first(nissist_kb.build([guides], out), "CellarDB read replica lags, stale reads") == REPLICA


@pytest.mark.parametrize(
    "link",
    [
        "https://github.example/team/ops/blob/main/docs/mail/backlog.md",
        "https://runbooks.example/mail/backlog/",
        "https://runbooks.example/mail/Backlog.html?from=pager#look-at-the-queue",
        "https://devops.example/o/p/_wiki/wikis/w?pagePath=%2Fmail%2Fbacklog&pageId=7",
        "https://wiki.example/pages/12/Postbox%3A+outbound+mail+is+backing+up",
        "https://runbooks.example/all#postboxqueueage",
    ],
)
def test_a_runbook_link_goes_straight_to_its_guide(no_model, guides, out, link):
    hit = nissist_kb.build([guides], out).search(f"The read replica lags. See {link}.")[0]
    assert (hit.node, hit.named_by) == (nissist_kb.load(out).entry(MAIL), link)


def test_a_link_to_a_dashboard_names_no_guide(kb):
    assert first(kb, "The read replica lags https://grafana.example/d/7/backlog") == REPLICA


def test_each_runbook_of_a_page_is_found_on_its_own(either_search, write, out):
    alerts = {"DiskAlmostFull": "A disk is nearly full.", "DiskFull": "A disk is full.", "ClockSkew": "Time drifts."}
    page = "# Alerts\n\n" + "".join(alert(*each) for each in alerts.items())
    kb = nissist_kb.build([write({"ops/alerts.md": page})], out)
    asked = ["the disk is almost full", "the disk is full", "https://example.com/ops/alerts#clockskew"]
    assert [kb.runbook(kb.search(text)[0].node.runbook).title for text in asked] == list(alerts)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KubePodNotReady", "kubernetes pods aren't ready"),
        ("cert_expiry", "the certificates expired"),
        ("HTTPErrors", "http error"),
    ],
)
def test_spellings_of_one_thing_give_the_same_terms(one, other):
    assert words.terms(one) == words.terms(other)


def test_an_incidents_values_are_dropped_but_error_codes_stay():
    text = "web-7d9f on 10.0.3.17:9100 gives 503 and 0x80070005 for 12.5% since 2026-03-05T22:44Z"
    query = read_query(text, lambda word: True, [])
    assert words.split(query.text) == ["web", "7d9f", "on", "gives", "503", "and", "0x80070005", "for", "since"]
    assert query.gist == "gives 503"
    assert read_query("only the route in prod-eu/payments gives 503", bool, []).gist == "route gives 503"


def test_a_short_word_is_not_mended_into_another_word():
    assert read_query("floor conect", lambda word: False, ["connect", "flood"]).text == "floor connect"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(0, 5), max_size=8), min_size=1, max_size=6), st.sets(st.integers(0, 7)))
def test_postings_score_as_the_textbook_bm25(documents, asked):
    average = sum(map(len, documents)) / len(documents) or 1
    expected = [
        sum(n / (n + 2 * (0.25 + 0.75 * len(document) / average)) for t, n in Counter(document).items() if t in asked)
        for document in documents
    ]
    terms = np.array([term for document in documents for term in document], np.uint32)
    postings = Postings.of(terms, np.array(list(map(len, documents))))
    assert postings.scores(dict.fromkeys(asked, 1), len(documents)) == pytest.approx(expected, rel=2e-3)


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text() | st.sampled_from(["http://", "mail", "\ud800", "#", "?path=", "/", "%", "n't", " "])).map(
        "".join
    )
)
def test_any_text_can_be_searched_for(kb, text):
    assert all(math.isfinite(hit.score) for hit in kb.search(text, names=[text[:5]], links=[text]))
    assert select(kb, text).reason


def test_a_huge_text_is_searched_by_its_beginning(kb):
    assert first(kb, "the read replica lags " + "x-" * 2_000_000) == REPLICA


def test_slow_finds_a_guide_that_only_says_slowly(no_model, write, out):
    guides = write({"a.md": "# A service answers slowly\n\nWait.", "b.md": "# The disk is full\n\nPrune it."}, "two")
    hit = nissist_kb.build(guides, out).search("slow")[0]
    assert hit.node.source.path == "a.md"
