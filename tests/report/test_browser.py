import shutil
from functools import partial

import pytest

from gia_dist import report
from tests.report import examples

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OTHER_VERDICTS = [partial(examples.verification, v) for v in ("unchanged", "inconclusive")]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK)


def test_pages_load_alone_without_errors_and_fit_the_window(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1000, "height": 800})
    complaints, requests, urls = [], [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(str(complaint)))
    page.on("request", lambda request: requests.append(request.url))
    for number, example in enumerate([*examples.EVERY_KIND, *OTHER_VERDICTS]):
        result = examples.with_text(example(), examples.HOSTILE + "W" * 300)
        report.write(result, tmp_path / str(number))
        urls.append((tmp_path / str(number) / "report.html").as_uri())
        page.goto(urls[-1])
        heading = page.inner_text("h1")
        assert getattr(result, "verdict", None) in (None, heading.lower())
        assert page.evaluate("document.documentElement.scrollWidth") <= 1000, heading
    assert complaints == []
    assert requests == urls
