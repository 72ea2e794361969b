import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.scoring.made_up import HEBREW, HEBREW_AFTER_A_NAME, MARKUP, full_findings
from tfpivot.scoring.report import write_report

WIDTHS = (320, 1200)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The report allows no script, so a page around it takes the measurements.
MEASURE = """
const edge = (node, index) => {
  const range = node.ownerDocument.createRange();
  range.setStart(node, index);
  range.setEnd(node, index + 1);
  return range.getBoundingClientRect().left;
};
const measure = ({contentDocument: page}) => {
  const all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(details => details.open = true);
  return {
    overflowing: all("html, .card, dd").filter(e => e.scrollWidth > e.clientWidth)
      .map(e => e.outerHTML.slice(0, 80)),
    scripts: page.scripts.length,
    links: all("[src], [href]").map(e => e.getAttribute("src") ?? e.getAttribute("href")),
    photoWidths: all("img").map(image => image.naturalWidth),
    sentences: Object.fromEntries(all("dd").map(e => [e.textContent, {
      language: e.lang,
      direction: getComputedStyle(e).direction,
      first: edge(e.firstChild, 0),
      last: edge(e.firstChild, e.firstChild.length - 1),
    }])),
  };
};
onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  const seen = Object.fromEntries(frames.map(frame => [frame.width, measure(frame)]));
  document.body.textContent = JSON.stringify(seen);
};
"""


def measured_in_browser(path, folder):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    report = html.escape(path.read_text(encoding="utf-8"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{report}"></iframe>' for width in WIDTHS)
    page = folder / "frames.html"
    page.write_text(f'<meta charset="utf-8"><script>{MEASURE}</script>{frames}', encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={folder / 'profile'}"
    command = [chromium, *FLAGS, *as_root, profile, "--dump-dom", page.as_uri()]
    dumped = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300)
    measured = json.loads(html.unescape(re.search("<body>(.*)</body>", dumped.stdout)[1]))
    return {int(width): measurements for width, measurements in measured.items()}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    write_report(folder / "report.html", full_findings(folder))
    return measured_in_browser(folder / "report.html", folder)


@pytest.mark.parametrize("run", os.environ.get("TFPIVOT_RUNS", "").split(os.pathsep))
def test_the_report_of_a_real_run(run, tmp_path):
    if not run:
        pytest.skip("needs finished runs, named in TFPIVOT_RUNS")
    for page in measured_in_browser(Path(run, "report.html"), tmp_path).values():
        assert page["overflowing"] == [] and page["scripts"] == 0
        assert all(link.startswith(("#", "data:")) for link in page["links"])
        assert sum(bool(sentence["language"]) for sentence in page["sentences"].values()) > 20
        for text, sentence in page["sentences"].items():
            hebrew, latin = (bool(re.search(letters, text)) for letters in ("[א-ת]", "[a-z]"))
            if hebrew != latin:
                assert sentence["direction"] == ("rtl" if hebrew else "ltr"), text


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_overflows(seen, width):
    assert seen[width]["overflowing"] == []


def test_markup_in_a_caption_stays_text(seen):
    assert MARKUP in seen[1200]["sentences"]
    assert seen[1200]["scripts"] == 0


def test_the_page_needs_no_other_file(seen):
    assert all(link.startswith(("#", "data:")) for link in seen[1200]["links"])
    assert seen[1200]["photoWidths"] == [144]


def test_hebrew_runs_from_right_to_left(seen):
    sentences = seen[1200]["sentences"]
    for text in (HEBREW, HEBREW_AFTER_A_NAME):
        assert sentences[text]["language"] == "he"
        assert sentences[text]["first"] > sentences[text]["last"]
    english = sentences["A dog runs in the garden."]
    assert english["language"] == "en"
    assert english["first"] < english["last"]
