import re

import pytest
from playwright.sync_api import expect

from tests.browsing import violations
from tests.clients import run_page


@pytest.fixture
def visit(new_page, key, client):
    def open_run(dataset, steps=0, query="", viewport=(1440, 900), scheme="light", **settings):
        page = new_page(
            extra_http_headers={"Authorization": f"Bearer {key}"},
            viewport=dict(zip(("width", "height"), viewport, strict=True)),
            color_scheme=scheme,
            permissions=["clipboard-read"],
        )
        page.goto(run_page(client, dataset, steps, **settings) + query)
        return page

    return open_run


def check_access(page, part="#decision"):
    assert not violations(page)
    assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth")


@pytest.mark.parametrize(
    ("data", "settings", "headline", "topic", "words"),
    [
        ("play-tennis", {"algorithm": "id3"}, "Split on Outlook", "Each branch", "S₂: Overcast"),
        (
            "golf-unknown",
            {"algorithm": "c45", "scheme": "dark"},
            "Split on Outlook",
            "Missing values",
            "fractional weights",
        ),
        ("penguins", {"algorithm": "cart", "viewport": (390, 800)}, "Split on flipper", "Missing values", "Agreement"),
        (
            "titanic",
            {"algorithm": "chaid", "viewport": (1280, 720)},
            "Split on Sex",
            "Observed and expected",
            "Expected",
        ),
        ("temperature", {"algorithm": "stump"}, "Split on Temperature at 54", "As a half-space", "v = 1 and b = −54"),
        ("hours-played", {"algorithm": "id3"}, "Split on Outlook", "The node's spread", "39.786"),
    ],
)
def test_each_algorithm_explains_its_step(visit, data, settings, headline, topic, words):
    page = visit(data, **settings)
    expect(page.locator("#headline")).to_have_text("Not decided yet")
    page.click("#step")
    expect(page.locator("#headline")).to_contain_text(headline)
    expect(page.locator("#decision .equation").first).to_be_visible()
    page.get_by_role("link", name=topic).click()
    expect(page.locator("#topic")).to_contain_text(words)
    check_access(page)


def test_a_cut_is_dragged_typed_and_applied(visit):
    page = visit("loan-default", 1)
    page.get_by_role("link", name="AnnualIncome", exact=True).click()
    handle, chart = page.locator("#thresholds .dot"), page.locator("#thresholds")
    handle.hover()
    page.mouse.down()
    box = chart.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 5, box["y"] + 50, steps=4)
    expect(chart).to_contain_text("172.5 → 0.020")
    page.mouse.up()
    expect(page.locator("#trial")).to_contain_text("its Gini gain is 0.020")
    chart.press("ArrowLeft")
    expect(page.locator("#trial")).to_contain_text("its Gini gain is 0.045")
    page.fill("#cut", "80")
    page.press("#cut", "Enter")
    expect(page.locator("#trial")).to_contain_text("its Gini gain is 0.077")
    check_access(page)
    page.click("#apply")
    expect(page.locator("#headline")).to_have_text("Split on AnnualIncome at 80")
    expect(page.locator("#sentence")).to_contain_text("chosen by hand")
    expect(page.locator("#cut")).to_have_value("")


def test_values_are_regrouped(visit, client):
    page = visit("play-tennis", 1, algorithm="id3")
    page.get_by_role("link", name="Regroup the values").click()
    page.get_by_role("radiogroup", name="Branch of Rain").get_by_role("radio", name="1").check()
    expect(page.locator("#trial")).to_contain_text("its information gain is 0.226")
    check_access(page)
    page.click("#apply")
    expect(page.locator("#sentence")).to_contain_text("chosen by hand")
    nodes = client.get("/api" + re.search(r"/runs/\w+", page.url)[0] + "/tree").json()["nodes"]
    assert [node["test"]["values"] for node in nodes[1:]] == [["Sunny", "Rain"], ["Overcast"]]


def test_the_other_side_of_a_tie_or_any_candidate_can_be_taken(visit):
    page = visit("loan-default", 1)
    page.get_by_role("button", name="Take AnnualIncome instead").click()
    expect(page.locator("#headline")).to_have_text("Split on AnnualIncome at 97.5")
    page.get_by_role("button", name="Use HomeOwner").click()
    expect(page.locator("#headline")).to_have_text("Split on HomeOwner")


def test_the_finer_step_follows_the_button_and_the_arrow_keys(visit):
    page = visit("play-tennis", algorithm="id3")
    headline, revision = page.locator("#headline"), page.locator("#workbench").get_attribute("data-revision")
    page.check("#fine")
    page.click("#step")
    expect(headline).to_have_text("The node's entropy")
    for key, title in [("Right", "Outlook"), ("Right", "Temperature"), ("Left", "Outlook")]:
        page.keyboard.press(f"Arrow{key}")
        expect(headline).to_have_text(title)
    expect(page.locator("#candidates tbody tr")).to_have_count(1)
    check_access(page)
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(headline).to_have_text("Wind")
    expect(page.locator("#workbench")).to_have_attribute("data-revision", revision)
    page.click("#step")
    expect(headline).to_have_text("Split on Outlook")
    page.click("#step")
    expect(page.locator("#decision")).to_contain_text("Undecided · Outlook is Sunny · 5 rows")


def test_terms_are_defined_and_formulas_copied_to_the_places_chosen(visit):
    page = visit("play-tennis", 1, algorithm="id3")
    page.get_by_role("button", name="entropy", exact=True).click()
    expect(page.locator("#term-entropy")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    page.select_option("#places", "5")
    expect(page.locator("#sentence")).to_contain_text("0.24675")
    page.click("#copy-latex")
    expect(page.locator("#copy-latex")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert r"\frac{9}{14}\log_2 \frac{9}{14} = 0.94029" in copied
    page.get_by_role("link", name="Worked solution").click()
    expect(page.locator("article")).to_contain_text("0.24675")
    check_access(page, "main")


def is_on_screen(page, part):
    """All of it, and with nothing over it."""
    return page.locator(part).evaluate(
        """part => {
            const box = part.getBoundingClientRect();
            const seen = (y) => part.contains(document.elementFromPoint(box.x + box.width / 2, y));
            return seen(box.top + 2) && seen(box.bottom - 2);
        }"""
    )


@pytest.mark.parametrize("query", ["", "?present=1"])
@pytest.mark.parametrize(
    ("dataset", "algorithm"), [("play-tennis", "id3"), ("restaurant", "id3"), ("loan-default", "cart"), ("golf", "c45")]
)
def test_a_textbooks_sentence_candidates_and_arithmetic_fit_at_720p(visit, dataset, algorithm, query):
    page = visit(dataset, 1, query, (1280, 720), algorithm=algorithm)
    page.evaluate("document.fonts.ready")
    assert all(is_on_screen(page, part) for part in ("#sentence", "#candidates", "[aria-labelledby=arithmetic]"))


@pytest.mark.parametrize("viewport", [(1280, 720), (390, 800)])
def test_how_much_worse_a_tried_split_is_stays_on_screen(visit, viewport):
    page = visit("loan-default", 1, viewport=viewport)

    def says(words):
        expect(page.locator("#trial")).to_contain_text(words)
        assert is_on_screen(page, "#trial")
        assert is_on_screen(page, "#apply")

    page.click("#candidate-0")
    says("HomeOwner. It is 0.043 worse")
    page.click("#candidate-2")
    says("ties with the best")
    page.click("#topic-thresholds")
    page.click("#threshold-0")
    says("0.100 worse")
    page.click("#threshold-8")
    says("172.5")
    check_access(page)
    page.fill("#cut", "80")
    page.press("#cut", "Enter")
    says("0.043 worse")
    assert is_on_screen(page, "#thresholds")
    page.click("#apply")
    expect(page.locator("#sentence")).to_contain_text("0.043 worse")
    assert is_on_screen(page, "#sentence")
    expect(page.locator("#trial")).to_have_count(0)


def test_decimals_and_finer_steps_outlast_steps_a_reload_and_new_settings(visit):
    page = visit("play-tennis", algorithm="id3")
    page.select_option("#places", "5")
    page.check("#fine")
    page.click("#step")
    expect(page.locator("#headline")).to_have_text("The node's entropy")
    page.click("#finish")
    expect(page.locator("#headline")).to_have_text("Split on Outlook")
    page.select_option("#places", "4")  # the footer is still the one of the first page
    expect(page.locator("#sentence")).to_contain_text("0.2467:")
    page.reload()
    before = page.url.partition("?")[0]
    page.get_by_role("link", name="Settings").click()
    page.locator("#dialog .dialog-foot .primary").click()
    page.wait_for_url(lambda url: not url.startswith(before))
    expect(page.locator("#places")).to_have_value("4")
    expect(page.locator("#fine")).to_be_checked()
