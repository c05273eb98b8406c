"""Takes the README's picture of the page, with the bundled model. It needs Chromium."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))

from tests.servers import cbsum_serve  # noqa: E402

with cbsum_serve() as server, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 690})
    page.goto(server.url)
    page.get_by_role("button", name="Try the sample").click()
    page.locator("#summary li").last.locator("span").nth(1).hover()
    page.screenshot(path=DOCS / "page.png")
