"""The page of `cbsum serve`, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cbsum_tf.cli.demo_corpus import generate_pairs

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
PAIR = next(generate_pairs(1, seed=5))
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, server):
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        addresses, errors = [], []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert all(address.startswith(server.url) for address in addresses) and not errors


def summarise(page, article):
    page.get_by_label("Article").fill(article)
    page.get_by_role("button").click()


def test_pointing_at_a_word_shows_its_source(page):
    summarise(page, PAIR["article"])
    expect(page.locator("#summary")).to_have_text(PAIR["summary"])
    expect(page.locator("#limits")).to_be_hidden()
    page.locator("#summary span").first.hover()
    expect(page.locator("#source .chosen")).to_have_text(PAIR["summary"].split()[0])


def test_markup_stays_text_and_truncation_shows(page):
    markup = "<img src=x onerror=alert(1)></p><script>oops()</script>"
    page.get_by_label("Most tokens").fill("2")
    summarise(page, f"{markup} {'x' * 200} {PAIR['article'] * 3}")
    expect(page.locator("#source")).to_contain_text(markup)
    expect(page.locator("#summary span")).to_have_count(2)
    expect(page.locator("#limits")).to_contain_text("first 60 tokens. The length limit cut")
    assert page.locator("main img, main script").count() == 0


def test_errors_are_shown(page):
    summarise(page, "?!")
    expect(page.get_by_role("alert")).to_have_text("No summary: empty article.")
    page.route("**/*:predict", lambda route: route.fulfill(status=503, json={"error": "<b>full"}))
    summarise(page, "Ahoy")
    expect(page.get_by_role("alert")).to_have_text("No summary: <b>full.")
    page.route("**/*:predict", lambda route: route.abort())
    summarise(page, "Ahoy")
    expect(page.get_by_role("alert")).to_have_text("No summary: the server cannot be reached.")
