"""The page, in headless Chromium."""

import contextlib
import re
import shutil

import pytest
from helpers import links, noise, scene
from playwright.sync_api import expect, sync_playwright

from pixhound.bench.http import TOKEN, serving


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-quic"]
        )


@contextlib.contextmanager
def opened(browser, photos, query=""):
    """Fails on any script error, and on any request to another site."""
    with serving(photos.path) as (port, _), browser.new_page() as page:
        faults = []
        page.on("pageerror", faults.append)
        page.on("request", lambda request: f"127.0.0.1:{port}" in request.url or faults.append(request.url))
        page.request.get(f"http://127.0.0.1:{port}/?token={TOKEN}")
        page.goto(f"http://127.0.0.1:{port}/{query}")
        expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
        yield page
        assert faults == []


@pytest.fixture
def page(browser, photos):
    with opened(browser, photos) as page:
        yield page


def expect_first(page, pattern):
    expect(page.locator(".card .name").first).to_have_text(re.compile(pattern))


def card(page, name):
    return page.locator(".card", has_text=name)


def test_words_suggestions_errors_and_back(page):
    page.keyboard.type("/sunse")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_first(page, "sunset")
    page.fill("#text", "zunset")
    page.keyboard.press("Enter")
    expect(page.locator("#status.error")).to_contain_text("did you mean")
    page.go_back()
    page.reload()
    expect_first(page, "sunset")
    expect(page.locator("#text")).to_have_value("sunset")


def test_painting_and_filters(page):
    for colour, regions in (("blue", ["top-left", "top-right"]), ("green", ["bottom-left"])):
        page.click(f"#brushes [title={colour}]")
        for region in regions:
            page.locator(f"#canvas [data-region={region}]").press("Enter")
    expect_first(page, "meadow")
    page.select_option("[name=orientation]", "portrait")
    expect(page.locator("#status.empty")).to_contain_text("No photos match")


def test_examples_picked_and_from_the_grid(page, scenes):
    page.set_input_files("#file", scene(scenes, "desert-03"))
    expect_first(page, "desert-03")
    card(page, "snow-01").locator(".like").click()
    expect_first(page, "snow-0[2-6]")


def test_marks_refine_undo_and_are_remembered(page, photos, scenes):
    card(page, "forest-03").locator(".good").click()
    expect(page.locator(".card .name").nth(1)).to_contain_text("forest")
    page.click("#undo")
    expect_first(page, "coast-01")
    card(page, "snow-02").locator(".open").press("g")
    page.fill("#remember input", "skiday")
    page.click("#remember button")
    expect(page.locator(".card").first).to_contain_text("feedback")
    assert links(photos, scene(scenes, "snow-02")) == {"skiday": (1, "feedback")}


def test_markup_stays_text_and_a_tag_survives_a_restart(browser, photos, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    photos.index(noise(tmp_path / f"{markup}.png", 1))
    with opened(browser, photos) as page:
        card(page, markup).locator(".open").click()
        page.fill("#detail input", "<b>bold</b>")
        page.keyboard.press("Enter")
        expect(page.locator("#detail .chips")).to_contain_text("<b>bold</b>")
        expect(page.locator("#detail h1")).to_have_text(f"{markup}.png")
        assert page.locator("img[src=x], b").count() == 0
    with opened(browser, photos, "?tag=<b>bold</b>") as page:
        expect(page.locator(".card .name")).to_have_text([f"{markup}.png"])


def test_scrolling_duplicates_and_a_phone(browser, photos, scenes, tmp_path):
    photos.index(shutil.copytree(scenes, tmp_path / "copy"))
    with opened(browser, photos) as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.locator("#more").scroll_into_view_if_needed()
        expect(page.locator(".card")).to_have_count(72)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.click("#view-duplicates")
        expect(page.locator("#status")).to_contain_text("36 groups", timeout=30_000)
        expect(page.locator(".group").first).to_contain_text("identical · spare")


def test_duplicates_says_when_photos_were_not_compared(browser, indexed, library, tmp_path):
    shutil.copy(scene(library, "snow-01"), library / "copy.jpg")
    indexed.index()
    library.rename(tmp_path / "unplugged")
    with opened(browser, indexed, "?view=duplicates") as page:
        expect(page.locator("#status")).to_contain_text("offline")
        expect(page.locator("#status")).not_to_contain_text("No copies found")
