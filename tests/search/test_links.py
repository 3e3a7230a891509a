import pytest

import nissist_kb
from nissist_kb import NissistError
from nissist_kb.nodes import Link

HANDBOOK = "network/On%2DCall-Handbook.md"
PAGE = "# A page\n\n```bash\nuptime\n```\n"


@pytest.fixture
def kb(no_model, guides, write, out):
    write({"mail/overview.md": PAGE, "db/overview.md": PAGE, "dns/README.md": PAGE})
    return nissist_kb.build([guides, write({"cache.md": PAGE}, "other")], out)


def follow(kb, href):
    return kb.follow(kb.entry("mail/backlog.md"), Link(outcome="", href=href))


@pytest.mark.parametrize(
    ("href", "path"),
    [
        ("db/replica-lag.md", "db/replica-lag.md"),
        ("DB/Replica-Lag.MD", "db/replica-lag.md"),
        ("db/replica-lag", "db/replica-lag.md"),
        ("db/replica-lag/", "db/replica-lag.md"),
        ("db/replica-lag.html", "db/replica-lag.md"),
        ("mail/Replica Lag", "db/replica-lag.md"),
        ("db/replica-lag.md#no-such-heading", "db/replica-lag.md"),
        ("/network/On%252DCall%20Handbook", HANDBOOK),
        ("network/On-Call-Handbook", HANDBOOK),
        ("dns/", "dns/README.md"),
        ("db/overview.md", "db/overview.md"),
        ("../other/cache.md", "cache.md"),
    ],
)
def test_a_link_is_followed_however_it_is_spelled(kb, href, path):
    assert follow(kb, href) == kb.entry(path)
    assert kb.entry(path).source.path == path


@pytest.mark.parametrize(
    "anchor", ["is-a-backbone-gateway-dropping-packets%3F", "Is_a_backbone_gateway_dropping_packets"]
)
def test_an_anchor_leads_to_its_step(kb, anchor):
    assert "GatewayCounters" in follow(kb, f"{HANDBOOK}#{anchor}").action.code


@pytest.mark.parametrize("href", ["missing.md", "overview.md", "queue/overview.md", "queue/replica-lag.md"])
def test_a_dead_or_ambiguous_link_leads_nowhere(kb, href):
    assert follow(kb, href) is None


@pytest.mark.parametrize(("path", "message"), [("missing.md", "no guide"), ("overview.md", "More than one")])
def test_a_guide_that_cannot_be_told_is_an_error(kb, path, message):
    with pytest.raises(NissistError, match=message):
        kb.entry(path)


def test_an_unknown_id_is_an_error(kb):
    with pytest.raises(NissistError, match="not in the knowledge base"):
        kb.node("gone")
