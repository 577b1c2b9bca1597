"""The page in a real browser."""

import re
import shutil

import pytest
from analysis.simulation import SIX_TOOLS, eight, trials, write

from analysis import reading
from tollgate_analysis.finish import finish

REASON = "rule <script>alert(1)</script> " + "x" * 300


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the Python package playwright")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as running:
        yield running


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    found = trials(eight(), SIX_TOOLS, detail=True)
    found = reading.changed(
        found, {"config": "b3", "workload": "fio", "trial": 2}, valid=False, reason=REASON
    )
    finish(path := write(tmp_path_factory.mktemp("page") / "run", found))
    return (path / "report.html").as_uri()


@pytest.mark.parametrize("width", [360, 1440])
def test_the_page_is_silent_self_contained_and_fits(browser, address, width):
    page = browser.new_page(viewport={"width": width, "height": 900})
    messages, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: messages.append(message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert messages == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth && image.width)")
    assert len(widths) > 20
    assert min(widths) >= 320  # at this size a figure's text keeps its 7 points
    assert REASON in page.inner_text("#invalid")


def test_the_first_screen_answers_the_question(browser, address):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(address)
    places = [page.locator(part).first.bounding_box() for part in (".lead", ".warning", "#cost", "article")]
    lead, warning, figure, card = places
    assert lead["y"] < warning["y"] < min(figure["y"], card["y"])
    assert card["y"] + card["height"] <= 900
    assert page.inner_text(".lead").startswith("b2 suricata keeps ")
    cards = page.locator("article").all_inner_texts()
    assert [card[:2] for card in cards] == ["b2", "b3", "b4", "b6", "b7", "b8"]
    assert ["emulated" in card for card in cards] == [False] * 2 + [True] * 4
    for text in ("proven", "29 of 30 trials valid", "990 blocking", "Markers were stopped.", "40% worse"):
        assert text in cards[1]
    assert re.search(
        r"9\.\d\d Gbit/s\s+security saturated\s+1\d\.\d Gbit/s\s+0\.\d{3}.*?\+\d+ .\d+ ms/GB", cards[1], re.S
    )
    assert page.locator("#claims tbody tr:visible").count() < page.locator("#claims tbody tr").count() / 2
