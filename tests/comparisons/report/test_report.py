import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from exactzoo.comparisons import Verdict, check_sampler, load_results
from exactzoo.comparisons.report import summaries
from exactzoo.comparisons.report.baseline import compare
from exactzoo.comparisons.report.page import page
from exactzoo.comparisons.results.file import Results

STORED = Path(__file__).parents[1] / "results_format_1.json"
HOSTILE = '<img src=x onerror="window.hit=1"> | $a$ \x01'


@pytest.fixture
def run():
    return load_results(STORED)


def test_the_stored_example_opens_whole(run):
    assert {result.verdict for result in run.results} == set(Verdict)
    stored = json.loads(STORED.read_text())["results"]
    added = {"cause": None, "slip": None, "weights": {}, "evidence": {}, "unused": []}
    added |= {"unchecked": []}
    assert [result.to_dict() for result in run.results] == [record | added for record in stored]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-200], "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
        (lambda text: "[1]", "not a results file"),
        (lambda text: text.replace('"verdict": "fail"', '"verdict": "fine"'), "damaged at result"),
        (lambda text: text.replace('"contours"', '"lost"'), "damaged"),
    ],
)
def test_damaged_files(cli, tmp_path, change, message):
    (tmp_path / "a.json").write_text(change(STORED.read_text()))
    code, printed = cli("report", "a.json", "--html", "a.html")
    assert (code, message in printed, (tmp_path / "a.html").exists()) == (2, True, False)


def test_a_baseline_shows_real_changes_and_not_noise(run):
    def rated(factor):
        rates = {
            k: v * factor for k, v in passed.efficiency.items() if k.startswith("ess_per") and v
        }
        return [replace(passed, efficiency=passed.efficiency | rates)]

    passed = next(result for result in run.results if result)
    assert compare([passed], rated(0.9)) == []
    assert compare([passed], rated(0.3))[0].regression
    assert not compare([passed], rated(3))[0].regression
    undecided = replace(passed, verdict=Verdict.INCONCLUSIVE)
    assert compare([passed], [undecided])[0].regression
    assert compare([], [undecided])[0].regression
    assert not compare([undecided], [passed])[0].regression
    assert compare(*([check_sampler("dice", "exact", seed=seed)] for seed in (1, 2))) == []


def test_only_a_regression_sets_the_exit_code(cli, run):
    Results([replace(result, verdict=Verdict.PASS) for result in run.results]).save("better.json")
    assert cli("report", STORED, "--baseline", STORED)[0] == 0
    code, printed = cli("report", STORED, "--baseline", "better.json", "--markdown", "a.md")
    assert (code, "pass became fail" in printed) == (1, True)


def test_junit_and_markdown_keep_text_as_text(run):
    run.results[0] = replace(run.results[0], sampler=HOSTILE)
    suite = ElementTree.fromstring(summaries.junit(run.results).encode())[0]
    assert {t.get("type") for t in suite.iter("failure")} == {"fail", "inconclusive"}
    assert int(suite.get("tests")) == len(run.results)
    html = MarkdownIt("commonmark").enable("table").render(summaries.markdown(run, None))
    assert "<table>" in html
    assert "<img" not in html


def test_plots_from_python(run):
    failed = next(result for result in run.results if result.verdict == "fail")
    titles = " ".join(axes.get_title() for axes in failed.plot().axes)
    assert all(word in titles for word in ("Density", "ECDF", "contours", "Predictive", "Error"))
    assert failed.findings[0].variable in titles


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_a_browser(run, tmp_path, width):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not chromium:
        pytest.skip("no Chromium on the PATH")
    run.results.append(replace(run.results[0], sampler=HOSTILE, message=HOSTILE))
    (tmp_path / "a.html").write_text(page(run), encoding="utf-8")
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        tab = driver.chromium.launch(executable_path=chromium, args=flags).new_page(
            viewport={"width": width, "height": 800}
        )
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto((tmp_path / "a.html").as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.locator(".grid td a").count() == len(run.results)
        tab.locator(".grid td.fail a").first.click()
        assert "FAIL" in tab.locator("section:target h3").inner_text()
        assert tab.locator("section:target svg").first.bounding_box()["width"] > 250
        assert tab.evaluate("window.hit") is None
        assert len(requests) == 1
