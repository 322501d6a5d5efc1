import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

import slrkit
from made_up_runs import AWKWARD, noisy_scores, write_run
from slrkit.runs.answers import Answer
from slrkit.runs.report.findings import Findings


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def addresses(self):
        return [v for _, found in self.tags for k, v in found.items() if k in ("src", "href")]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    glosses = [*AWKWARD, *(f"gloss {n}" for n in range(2000 - len(AWKWARD)))]
    labels = np.arange(3000) % 2000
    streams = {"s": noisy_scores(labels, 2000, 3.5, np.random.default_rng(0))}
    failed = [("<script>a", "<img src=x>")]
    return write_run(tmp_path_factory.mktemp("large"), glosses, labels, streams, failed=failed)


def test_findings_rank_the_worst_first():
    rows = ["aa", "ab", "ab", "ba", "bb", "cc", "ca", "cc", "dd"]
    answers = [
        Answer(f"c{n}", gloss, "s" if n < 4 else None, guess, n / 10, 1 if gloss == guess else 2)
        for n, (gloss, guess) in enumerate(rows)
    ]
    found = Findings.of(answers)
    assert [(g.name, *g.tally, g.taken_for) for g in found.glosses] == [
        ("a", 3, 1 / 3, "b"), ("b", 2, 0.5, "a"), ("c", 3, 2 / 3, "a"), ("d", 1, 1, ""),
    ]  # fmt: skip
    assert [(g.name, *g.tally) for g in found.signers] == [("s", 4, 0.25)]
    assert found.bands == [0, 0, 2, 1, 0, 1]
    assert found.pairs == [("a", "b", 2, 1), ("c", "a", 1, 0)]
    assert [mistake.clip for mistake in found.mistakes] == ["c6", "c3", "c2"]


def test_users_text_stays_text_and_2000_glosses_stay_small(large):
    page = Page(large)
    assert {*AWKWARD, "<script>a", "<img src=x>", "gloss 1992"} <= set(page.texts)
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script"]
    assert (large / "report.html").stat().st_size < 1_000_000


def test_mistakes_are_skeletons_and_frames_come_only_on_request(toy_recipe, small_demo, tmp_path):
    plain = Page(slrkit.run(toy_recipe, data=small_demo, out=tmp_path).folder)
    hands = [found["d"] for _, found in plain.tags if found.get("class") == "right"]
    numbers = [int(number) for path in hands for number in re.findall(r"-?\d+", path)]
    assert hands and min(numbers) >= 0 and max(numbers) <= 240
    assert all(address.startswith("#") for address in plain.addresses())
    asked = Page(slrkit.run(toy_recipe, data=small_demo, out=tmp_path, pictures=True).folder)
    pictures = [address for address in asked.addresses() if not address.startswith("#")]
    assert len(pictures) == len(hands) and all(p.startswith("data:image/jpeg") for p in pictures)
    assert any("holds video frames" in text for text in asked.texts)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_it_loads_nothing_and_can_be_searched_and_sorted(large):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address := (large / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate("document.documentElement.scrollHeight") < 8000
        table = page.locator(".long").first
        table.locator("input").fill("<B>")
        assert table.locator("tr:not([hidden]) td:first-child").all_inner_texts() == ["<b>x</b>"]
        table.locator("input").fill("")
        table.locator("button", has_text="Top-1").click()
        assert "100.0%" in table.locator("tbody tr").first.inner_text()
        assert events == [address]
