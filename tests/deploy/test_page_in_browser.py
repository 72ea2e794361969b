import json
import shutil

import pytest

from tfpivot.text.flags import EXPLANATIONS

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect

MARKUP = '<script>alert(1)</script><img src="x" onerror="alert(2)">'
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser_context():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_context(viewport={"width": 320, "height": 640})
        browser.close()


@pytest.fixture
def page(browser_context, community_server):
    """At a phone's width. Whatever a test does, the page stays whole and asks no other site."""
    page, faults, requests = browser_context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(community_server.page_url)
    expect(page.get_by_label("English", exact=True)).to_be_focused()
    yield page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert all(url.startswith(community_server.page_url) for url in requests)
    assert faults == []
    page.close()


def test_translating_copying_and_correcting_by_keyboard(page, corrections):
    expect(page.locator("#quality")).to_contain_text("On 1,500 sentences")
    expect(page.locator("#quality")).to_contain_text("chrF 41.3")
    page.keyboard.insert_text(f"Come in. Are you well?\n\n{MARKUP}")
    expect(page.locator("#translation p")).to_have_text(
        ["COME IN. ARE YOU WELL?", "", MARKUP.upper()]
    )
    expect(page.locator("mark")).to_have_text("ARE YOU WELL?")
    expect(page.locator("#notes li")).to_have_text([EXPLANATIONS["unsure"], EXPLANATIONS["length"]])

    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_label("Are you well?")).to_be_focused()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text("מה שלומך?")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("Saved")
    assert json.loads(corrections.read_bytes()) == {"en": "Are you well?", "he": "מה שלומך?"}

    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("Copied.")
    page.locator("#source").clear()
    page.keyboard.press("ControlOrMeta+V")
    expect(page.locator("#source")).to_have_value(f"COME IN. מה שלומך?\n\n{MARKUP.upper()}")


def test_hebrew_runs_from_the_right_even_after_a_latin_name(page):
    page.keyboard.insert_text("Dana גרה כאן.")
    expect(page.locator("#translation p")).to_have_css("direction", "rtl")
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_label("Hebrew", exact=True)).to_have_css("direction", "rtl")
    expect(page.locator("#translation p")).to_have_text("dana גרה כאן.")
    expect(page.locator("#translation p")).to_have_css("direction", "ltr")
    expect(page.locator("#quality")).to_contain_text("has not been measured")


def downloaded(page):
    with page.expect_download() as waiting:
        page.locator("#download").click()
    return waiting.value.path().read_text("utf-8")


def test_dropped_and_chosen_documents_come_back_as_drafts(page):
    dropped = page.evaluate_handle(
        """name => {
          const transfer = new DataTransfer();
          transfer.items.add(new File(["Café open.\\n\\nWho is there?\\n"], name));
          return transfer;
        }""",
        f"{MARKUP}.txt",
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator("#download")).to_have_text(f"Download {MARKUP}.he.txt")
    expect(page.locator("#remarks")).to_contain_text(f"Who is there?{EXPLANATIONS['unsure']}")
    assert downloaded(page) == "CAFé OPEN.\n\nWHO IS THERE?\n"

    def choose(name, content):
        with page.expect_file_chooser() as waiting:
            page.get_by_role("button", name="Choose a file").press("Enter")
        waiting.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    choose("<script>.pdf", b"%PDF")
    expect(page.locator("#draft-status.error")).to_contain_text("<script>.pdf")
    expect(page.locator("#download")).to_be_hidden()

    choose("signs.csv", b"id,English\n1,Way out\n")
    page.get_by_label("Translate the column").fill("English")
    page.get_by_label("into the column").fill("Hebrew")
    page.keyboard.press("Enter")
    assert downloaded(page).splitlines() == ["id,English,Hebrew", "1,Way out,WAY OUT"]
