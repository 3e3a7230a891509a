import os
from pathlib import Path

import pytest
from support.incidents import nissist
from support.jupyter import chromium, find_chromium

SAMPLE = Path(__file__).parents[1] / "fixtures" / "format-1.ipynb"


@pytest.mark.browser
def test_the_page_stands_alone_in_light_and_dark_and_on_a_phone(tmp_path):
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    file, fetched, backgrounds = tmp_path / "report.html", set(), set()
    nissist("report", SAMPLE, "--out", file)
    with chromium() as browser:
        for scheme in ("light", "dark"):
            page = browser.new_page(color_scheme=scheme, viewport={"width": 390, "height": 800})
            page.on("request", lambda request: fetched.add(request.url))
            page.goto(file.as_uri())
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
            assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (fetched, len(backgrounds)) == ({file.as_uri()}, 2)
