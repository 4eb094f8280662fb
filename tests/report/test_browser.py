import shutil
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

import gia_dist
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


# What a reader would find cut off, too small, or written over something else.
FIND_FAULTS = """() => {
  const faults = [], width = document.documentElement.clientWidth;
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const boxes = node => { const r = new Range(); r.selectNodeContents(node); return r; };
  while (texts.nextNode()) {
    const node = texts.currentNode, box = boxes(node).getBoundingClientRect();
    if (!node.data.trim() || !box.width) continue;
    if (box.left < 0 || box.right > width) faults.push("cut off: " + node.data);
    const size = parseFloat(getComputedStyle(node.parentElement).fontSize);
    if (size < 11) faults.push("too small: " + node.data);
  }
  for (const label of document.querySelectorAll(".x-labels span + span")) {
    const [a, b] = [label.previousSibling, label].map(e => boxes(e).getBoundingClientRect());
    if (b.width && a.right > b.left) faults.push("overlaps: " + label.textContent);
  }
  return document.documentElement.scrollWidth > width ? [...faults, "scrolls"] : faults;
}"""
UNFOLD = "document.querySelectorAll('details').forEach(section => section.open = true)"


def find_faults(page):
    page.evaluate(UNFOLD)
    faults = []
    for media, width in (("screen", 1000), ("screen", 390), ("print", 718)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        faults += [(media, width, fault) for fault in page.evaluate(FIND_FAULTS)]
    return faults


def test_pages_load_alone_without_errors_and_fit_the_window(browser, tmp_path):
    page = browser.new_page()
    complaints, requests, urls = [], [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(str(complaint)))
    page.on("request", lambda request: requests.append(request.url))
    for number, example in enumerate([*examples.EVERY_KIND, *OTHER_VERDICTS]):
        result = examples.with_text(example(), examples.HOSTILE + "W" * 300)
        report.write(result, tmp_path / str(number))
        urls.append((tmp_path / str(number) / "report.html").as_uri())
        page.goto(urls[-1])
        verdict = page.inner_text("h1").partition(":")[0].lower()
        assert getattr(result, "verdict", None) in (None, verdict)
        assert [fault for fault in find_faults(page) if "overlaps" not in fault[2]] == []
    assert complaints == []
    assert requests == urls


@pytest.fixture(scope="module")
def play(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("runs")

    def play(game="slot", **options):
        path = folder / f"{len(list(folder.iterdir()))}.parquet"
        gia_dist.simulate(game, path, spins=60_000, client=client, **options)
        return path

    return play


def table(jackpot):
    return pd.DataFrame({"payout": [0, 1, 5, jackpot], "weight": [645, 250, 100, 5]})


def draw_wins(seed, spins):
    prizes = table(50)
    drawn = prizes.sample(spins, replace=True, weights="weight", random_state=seed)
    return pd.DataFrame({"stake": 1, "win": drawn.payout.to_numpy()})


REAL = {
    "same seed": lambda play: (play(seed=1), play(seed=1, fault="changed-prize"), {}),
    "exact tables": lambda play: (table(50), table(49), {}),
    "thesis layout": lambda play: (
        *(play(seed=seed, layout="thesis", fault=fault) for seed, fault in FAULTS),
        {},
    ),
    "intended change": lambda play: (
        *(play(seed=seed, fault=fault) for seed, fault in FAULTS),
        {"expect_rtp": "120%"},
    ),
    "outcome columns": lambda play: (
        *(
            play("volatile-slot", seed=1, fault=fault, log_outcomes=True)
            for fault in (None, "wrong-symbol")
        ),
        {},
    ),
    "looks": lambda play: (table(50), gia_dist.Simulator(draw_wins), {"min_spins": 200_000}),
}
FAULTS = [(1, None), (2, "pity-timer=4")]


@pytest.mark.parametrize("kind", REAL)
def test_real_results_read_on_a_phone_and_in_print(kind, browser, play, client):
    *runs, options = REAL[kind](play)
    page = browser.new_page()
    page.set_content(report.html(gia_dist.verify(*runs, client=client, **options)))
    assert find_faults(page) == []


def test_the_first_screen_has_the_advice_the_limits_and_the_main_plot(browser):
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.set_content(report.html(examples.verification()))
    tops = [page.locator(part).first.bounding_box()["y"] for part in ("h1", "section", ".plot")]
    assert tops == sorted(tops)
    assert tops[-1] + 190 < 844


def test_folded_sections_are_printed(browser):
    page = browser.new_page()
    page.set_content(report.html(examples.verification()))
    is_shown = "document.querySelector('dl').checkVisibility()"
    assert not page.evaluate(is_shown)
    page.emulate_media(media="print")
    assert page.evaluate(is_shown)


def test_a_catalogue_of_300_long_names_opens_with_those_that_block(browser):
    index = examples.catalogue()
    names = [f"Legend_of_the_Golden_Dragon_Megaways_94_v{number}_desktop" for number in range(300)]
    games = dict.fromkeys(names, index.games["same"]) | index.games
    page = browser.new_page()
    page.set_content(report.html(replace(index, games=games)))
    shown = page.locator("td:first-child:visible").all_inner_texts()
    assert shown == ["missing", "bugged", "small", "lucky"]
    assert find_faults(page) == []
