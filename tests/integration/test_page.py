"""The served page and the `explain` file, in headless Chromium."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import cbsum_tf
from cbsum_tf.cli.demo_corpus import generate_pairs
from cbsum_tf.config.loading import load_config
from cbsum_tf.inference import row_options
from cbsum_tf.serving.page.render import option_limits
from tests.integration.test_stored_formats import unpack
from tests.servers import cbsum_serve
from tests.support import ROOT, write_rows

SAMPLE = (ROOT / "cbsum_tf/sample_article.txt").read_text(encoding="utf-8")
# Characters of two, three and four bytes come before most sentences.
WIDE = SAMPLE.replace("A lighthouse", "The “Phare d’Été” 🌊 lighthouse", 1)
PAIR = next(generate_pairs(1, seed=5))
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
# The marked word of the article: its text, its place, and whether it and its summary word show.
MARKED_WORD = """() => {
  const [word, source] = ["#summary", "#article"].map((pane) => document.querySelector(`${pane} .current`));
  if (!source) return null;
  const before = new Range();
  before.setStart(document.getElementById("article"), 0);
  before.setEndBefore(source);
  const shows = (element) => {
    const box = element.getClientRects()[0];
    return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === element;
  };
  return { text: source.textContent, place: before.toString().length, shows: shows(word) && shows(source) };
}"""  # noqa: E501
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def bundled():
    with cbsum_serve() as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens an address. No page may raise an error, reach elsewhere or scroll sideways."""
    visits = []

    def visit(address, device=DESKTOP):
        page, requests, errors = browser.new_context(**device).new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        visits.append((page, address, device["viewport"]["width"], requests, errors))
        return page

    yield visit
    for page, address, width, requests, errors in visits:
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.context.close()
        assert all(url.startswith(address) for url in requests) and not errors


def lines(page):
    expect(page.locator("#summary li").first).to_be_visible()
    return page.locator("#summary li").all_text_contents()


def send(page, text):
    if page.locator("#edit").is_visible():
        page.get_by_role("button", name="Change the text").click()
    page.get_by_role("textbox", name="Article").fill(text)
    page.get_by_role("button", name="Summarise").click()


def summarise(page, text):
    send(page, text)
    return lines(page)


def set_option(page, label, value):
    page.get_by_label(label).fill(str(value))
    page.get_by_label(label).blur()


def assert_words_mark_their_places(page, action, every=1):
    """In the faithful style, a summary's words lie in the article's marks, in the same order."""
    places = []
    for word in page.locator("#summary span").all()[::every]:
        getattr(word, action)()
        marked = page.evaluate(MARKED_WORD)
        assert marked["text"].lower() == word.text_content().lower() and marked["shows"]
        assert page.locator("#article mark.linked .current").count() == 1
        places.append(marked["place"])
    assert len(places) > 10 and places == sorted(set(places))


@pytest.mark.parametrize(("device", "action"), [(DESKTOP, "hover"), (PHONE, "tap")])
def test_each_word_marks_its_own_place_in_view(visit, bundled, device, action):
    page = visit(bundled.url, device)
    set_option(page, "Sentences", 20)  # all of them, which is more than `explain` traces
    assert len(summarise(page, WIDE)) > 8
    assert page.locator("#article p").all_text_contents() == WIDE.strip().split("\n\n")
    assert_words_mark_their_places(page, action, every=4)


def test_summary_and_source_lead_to_each_other_by_keyboard(visit, bundled):
    page = visit(bundled.url)
    first = summarise(page, WIDE)[0]
    page.locator("#copy").focus()
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#article .current")).to_have_text(
        page.locator("#summary span").nth(1).text_content()
    )
    page.keyboard.press("Enter")
    expect(page.locator("#article mark:focus")).to_have_text(first)
    page.keyboard.press("Enter")
    expect(page.locator("#summary li:focus")).to_have_text(first)


def test_the_controls_change_the_length_by_whole_sentences(visit, bundled):
    page = visit(bundled.url)
    page.get_by_role("button", name="Try the sample").click()
    usual = lines(page)
    assert "\n".join(usual) == cbsum_tf.Summarizer.load(bundled.url).summarize(SAMPLE)
    expect(page.locator("#notes")).to_be_hidden()
    page.get_by_label("One sentence more").click()
    assert len(lines(page)) == len(usual) + 1
    set_option(page, "Sentences", "")

    page.get_by_text("Advanced settings").click()
    expect(page.get_by_label("Beams")).to_be_disabled()
    set_option(page, "Most tokens 1 to 200", 20)
    shorter = lines(page)
    expect(page.locator("#notes")).to_be_hidden()
    set_option(page, "Most tokens", "")
    set_option(page, "Fewest tokens", 100)
    longer = lines(page)
    assert len("".join(shorter)) < len("".join(usual)) < len("".join(longer))
    assert all(line in SAMPLE and line.endswith(".") for line in shorter + longer)
    set_option(page, "Fewest tokens", 999)
    expect(page.get_by_role("alert")).to_contain_text("must be a whole number from 0 to 200")


def test_the_limits_shown_are_those_of_the_export():
    for overrides in ({}, {"decode.max_length": 300, "decode.beam_size": 12}):
        decode = load_config(overrides=overrides).decode
        assert option_limits(decode.as_dict()).items() >= row_options.limits(decode).items()


def test_pasted_html_is_read_as_text_and_never_run(visit, bundled):
    page = visit(bundled.url)
    plain = summarise(page, SAMPLE)
    paragraphs = SAMPLE.strip().split("\n\n")
    tagged = "".join(f'<p class="a">{text}</p>' for text in paragraphs)
    tagged = tagged.replace("lighthouse", "<b>lighthouse</b>").replace("£", "&pound;")
    harmful = "<img src=x onerror=oops()><script>oops()</script>"
    assert summarise(page, tagged + harmful) == plain
    assert page.locator("#article p").all_text_contents() == paragraphs
    summarise(page, SAMPLE + "\nThe sign said &lt;img src=x onerror=oops()&gt; in red.")
    expect(page.locator("#article")).to_contain_text("said <img src=x onerror=oops()> in red")
    assert page.locator("main :is(img, script, b)").count() == 0


def test_a_file_is_chosen_or_dropped_and_its_summary_copied(visit, bundled):
    page = visit(bundled.url)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    markdown = "# A <tower> moves\n\n".replace("<", r"\<") + SAMPLE.replace("70", "**70**")
    file = {"name": "news.md", "mimeType": "text/markdown", "buffer": markdown.encode()}
    page.locator("#file").set_input_files(file)
    summary = "\n".join(lines(page))
    assert "moved 70 metres" in summary
    expect(page.locator("#article-heading")).to_have_text("A <tower> moves")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == summary

    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("(data) => data.items.add(new File(['%PDF-1.4 torn'], 'torn.pdf'))")
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("torn.pdf: ")


def test_a_slow_server_shows_work_and_meets_a_time_limit(visit, bundled):
    page = visit(bundled.url)
    summarise(page, SAMPLE)
    page.clock.install()
    page.route("**/*:predict", lambda route: None)
    with page.expect_request("**/*:predict"):
        page.get_by_label("One sentence fewer").click()
    expect(page.get_by_role("status")).to_have_text("Summarising…")
    expect(page.locator("#summary li, #article mark")).to_have_count(0)
    expect(page.locator("#copy")).to_be_disabled()
    page.clock.fast_forward(60_000)
    expect(page.get_by_role("alert")).to_contain_text("no answer in 60 seconds")
    expect(page.get_by_role("status")).to_be_empty()


def test_the_text_lasts_through_a_reload_but_stays_in_its_tab(visit, bundled):
    page = visit(bundled.url)
    page.get_by_role("textbox", name="Article").fill("A draft")
    page.reload()
    expect(page.get_by_role("textbox", name="Article")).to_have_value("A draft")
    summary = summarise(page, WIDE)
    page.reload()
    assert lines(page) == summary
    other = page.context.new_page()
    other.goto(bundled.url)
    expect(other.get_by_role("textbox", name="Article")).to_be_empty()
    assert page.context.storage_state() == {"cookies": [], "origins": []}


def test_each_failure_is_said_in_plain_words(visit, bundled):
    page = visit(bundled.url, PHONE)
    alert = page.get_by_role("alert")
    german = "Der Leuchtturm wurde am Montag siebzig Meter ins Landesinnere verschoben. " * 5
    for text, message in [("?!", "has no words"), (german, "does not seem to be English")]:
        send(page, text)
        expect(alert).to_contain_text(message)
        expect(alert).to_be_in_viewport()
    large = {"name": "large.txt", "mimeType": "text/plain", "buffer": b"a" * (4 * 2**20 + 1)}
    page.locator("#file").set_input_files(large)
    expect(alert).to_contain_text("too large: the server takes up to 4,194,304 bytes")
    for reply, message in [
        ({"json": {"predictions": [{"status": "no sentences"}]}}, "has no full sentences"),
        ({"status": 413, "body": "<h1>From a proxy</h1>"}, "This is too large"),
        ({"status": 503, "json": {"error": "full"}}, "The server is busy"),
        ({"status": 400, "json": {"error": "<b>wrong"}}, "<b>wrong"),
    ]:
        page.route("**/*:predict", lambda route, _, reply=reply: route.fulfill(**reply))
        send(page, SAMPLE)
        expect(alert).to_contain_text(message)
    page.route("**/*:predict", lambda route: route.abort())
    send(page, SAMPLE)
    expect(alert).to_contain_text("cannot be reached")


def test_a_model_in_the_free_style_shows_what_it_copied(visit, server):
    page = visit(server.url)
    assert "\n".join(summarise(page, PAIR["article"])) == PAIR["summary"]
    expect(page.locator("#notes")).to_be_hidden()
    ship = PAIR["summary"].split()[0]
    page.get_by_text("Attention and copy gate").click()
    page.locator("#summary span").first.hover()
    expect(page.locator("#article mark.linked .current")).to_have_text(ship)
    reading = rf"“{ship}” has a gate of 0\.\d\d, and attends most to “{ship}”"
    expect(page.locator("#reading")).to_contain_text(re.compile(reading))
    page.locator("#summary .generated", has_text="reaches").hover()
    expect(page.locator("#article .current")).to_have_count(0)

    page.get_by_text("Advanced settings").click()
    expect(page.get_by_label("Beams")).to_be_enabled()
    set_option(page, "Most tokens", 2)
    expect(page.locator("#notes")).to_have_text("The limit on tokens cut the summary off.")


def test_an_export_of_format_1_gives_its_summary(visit, tmp_path):
    with cbsum_serve("--model", unpack("format-1.tar.xz", tmp_path) / "export") as server:
        page = visit(server.url)
        expected = cbsum_tf.Summarizer.load(server.url).summarize(PAIR["article"])
        assert "\n".join(summarise(page, PAIR["article"])) == expected
        expect(page.locator("#notes")).to_contain_text("Export the model again")
        expect(page.get_by_label("Sentences")).to_be_hidden()


def test_an_explain_file_has_the_documents_title_and_links_each_word(visit, call, tmp_path):
    file, output = tmp_path / "news.md", tmp_path / "page.html"
    file.write_text(f"# A \\</title> $tower moves\n\n{WIDE}", encoding="utf-8")
    status, summary, _ = call("explain", file, "--sentences=2", "--output", output)
    assert status == 0 and str(tmp_path) not in output.read_text(encoding="utf-8")
    page = visit(output.as_uri(), PHONE)
    assert lines(page) == summary.splitlines() and len(lines(page)) == 2
    assert page.title() == page.locator("h1").text_content() == "A </title> $tower moves"
    assert_words_mark_their_places(page, "tap", every=3)


def test_explain_returns_the_pages_figures_and_names_no_path(export, tmp_path):
    article = PAIR["article"] + " It said &lt;/script&gt;."
    file = write_rows(tmp_path / "in.jsonl", [{"text": article}, {"id": "<i>$x", "text": article}])
    output = tmp_path / "page.html"
    for row_id, title in [(None, "in.jsonl"), ("<i>$x", "&lt;i&gt;$x")]:
        figures = cbsum_tf.explain(file, export, output=output, row_id=row_id)
        page = output.read_text(encoding="utf-8")
        assert f"<title>{title}</title>" in page and str(tmp_path) not in page
        assert page.count("</script>") == 2
    assert "".join(figures["summary_tokens"]) == figures["summary"] == PAIR["summary"]
    np.testing.assert_allclose(np.sum(figures["attention"], 1), 1, atol=2e-3)
    # An unknown word can only be copied, and one that the article lacks only generated.
    assert figures["copied_share"][:2] == [1, 0] and figures["summary_sources"][1] == -1
    start, end = figures["source_spans"][figures["summary_sources"][0]]
    assert figures["text"].encode()[start:end].decode() == PAIR["summary"].split()[0]
