from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nissist_widgets import cards as c
from nissist_widgets.markup import code_block, escape, plain, to_html
from nissist_widgets.render import as_html, as_text

hostile = st.text(st.sampled_from("<>&\"'`*_[]()!#|~\\$ aé/=:\n"), min_size=1, max_size=30)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def card_of(text):
    blocks = (
        c.Notice(text),
        c.Code(text, text),
        c.Pairs((c.Pair(text, text, text),)),
        c.Grid((text,), ((text,),), (False,), text),
        c.Items((c.Item(text, "x", text),), text),
        c.Trail((text,), text, (text,)),
        c.Folded(text, (c.Notice(text),)),
    )
    return c.Card(text, text, blocks, badge=text, footer=text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(hostile)
@example("</div><script>alert(1)</script>")
def test_any_string_stays_text_on_a_card(text):
    page = Page(as_html(card_of(text)))
    assert page.tags == Page(as_html(card_of("x"))).tags
    assert page.text.count(text) >= 20


@settings(derandomize=True, max_examples=200, deadline=None)
@given(hostile.map(lambda text: " ".join(f"a {text} z".split())))
def test_escaped_text_and_code_survive_markdown(text):
    assert Page(to_html(escape(text))).text.strip() == plain(escape(text)) == plain(code_block(text)) == text


@pytest.mark.parametrize(
    "markdown", ["<img src=x onerror=y>", "[go](javascript:alert(1))", "![pixel](https://example.com/p.png)"]
)
def test_a_guide_can_neither_script_nor_fetch(markdown):
    html = to_html(markdown)
    assert "<img" not in html
    assert 'href="javascript' not in html


def test_a_card_uses_nothing_that_an_untrusted_notebook_loses():
    plot = c.Plot("line", (c.Line("$cost$ ^_", (0, 60, 120), (1, 5, 2)),), time=True)
    html = as_html(c.Card("k", "t", (plot, *card_of("x").blocks)))
    assert 'src="data:image/png;base64,iVBOR' in html
    assert not any(lost in html for lost in ("<style", "<svg", "var("))


def test_plain_text_tells_the_same_story():
    grid = c.Grid(("Host", "Load"), (("db-1", "97"), ("db-22", None)))
    card = c.Card("Step 1", "Look", (c.Prose("**Why** not"), c.Folded("more", (grid,))), badge="Ran", footer="a.md:3")
    assert as_text(card) == "== Step 1: Look [Ran]\nWhy not\nmore:\n    Host   Load\n    db-1   97\n    db-22\na.md:3"
