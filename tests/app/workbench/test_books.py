"""Following a book: through the API, in Settings, in Compare and from the Prune menu."""

import pytest
from playwright.sync_api import expect

from app.datasets.examples import EXAMPLES
from app.evaluation.compare import plan_of
from app.runs.settings import RunSettings
from app.workbench.settings_form import after_book, book_field, fields_of, settings_from, typed_from
from engine import BOOKS, PRUNERS, book_of
from tests.browsing import assert_accessible, open_run, settle
from tests.clients import finished, ok, run_page

OF_BOOKS = [example for example in EXAMPLES.values() if example.by_the_book]


@pytest.mark.parametrize("example", OF_BOOKS, ids=lambda example: example.id)
def test_a_books_run_is_saved_opened_forked_and_cross_validated(client, example):
    url, run = finished(client, example.id, **example.settings)
    assert run["settings"].items() >= example.settings.items()
    tree = ok(client.get(f"{url}/tree"))
    opened = ok(client.post("/api/runs/open", files={"file": ("run", client.get(f"{url}/save").content)}), 201)
    for copy in (opened, ok(client.post(f"{url}/fork"), 201)):
        assert copy["done"]
        assert ok(client.get(f"/api/runs/{copy['id']}/tree")) == tree
    assert ok(client.post(f"{url}/cross-validation", json={"folds": 2}))["caveat"] is None
    page = client.get(url.removeprefix("/api"), params={"node": 0, "node_review": 1}).text
    assert "made-up" not in page
    assert "<math" in page


def test_the_body_of_prune_takes_a_books_settings(client):
    url, _ = finished(client, "watermelon", algorithm="id3")
    body = {"method": "reduced_error", "prune_order": "bottom_up", "prune_ties": "keep"}
    [cut] = ok(client.post(f"{url}/prune/step", json=body))["steps"]
    assert (cut["attribute"], cut["reason"]) == ("Texture", "reduced_error")
    assert ok(client.post(f"{url}/prune", json=body))["leaves"] == 7
    assert client.post(f"{url}/prune", json=body | {"method": "chi_square"}).status_code == 422


def test_a_runs_own_settings_can_be_sent_back_with_another_method(client):
    settings = finished(client, "golf", algorithm="c45")[1]["settings"]
    assert finished(client, **settings | {"pruning": "description_length"})[1]["done"]


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_one_field_sets_each_book_in_place_of_the_last(algorithm):
    typed, shown = {"algorithm": algorithm}, ""
    for book in (*BOOKS, ""):
        fields = fields_of(after_book(typed | {"book": book}, {"book": shown}), False, {})
        typed, shown = {name: field.value for name, field in fields.items()}, book_field(fields, False).value
        settings = settings_from(typed, "x").in_force(False, 400, has_validation_table=True)
        assert shown == book == (book_of(dict(settings)) or "")
        assert book_field(fields_of(typed_from(settings, False, 400), False, {}), False).value == book
    assert settings == RunSettings(dataset="x", algorithm=algorithm).in_force(False, 400)


def test_only_the_books_that_apply_are_offered_and_none_of_their_settings_until_then():
    def offered(regression=False, **typed):
        field = book_field(fields_of(typed, regression, {}), regression)
        return field and [name for name, _ in field.options[1:]]

    assert offered() == list(BOOKS)
    assert offered(regression=True) == ["bottom_up", "no_validation_gain"]
    assert offered(algorithm="optimal") == list(BOOKS)[:-1]
    assert offered(ensemble="forest") is None
    assert not {name for book in BOOKS.values() for name in book} & fields_of({}, False, {}).keys() - {"pruning"}


def test_compare_offers_the_books(client):
    typed = {"recipe1": "own", "pruning1": "bottom_up", "recipe2": "own", "pruning2": "no_validation_gain"}
    variants = [variant.model_dump(exclude_unset=True) for variant in plan_of(typed).variants]
    url, _ = finished(client, "watermelon-stopped", algorithm="id3", validation_stop=True)
    sides = ok(client.post(f"{url}/compare", json={"variants": variants}))["variants"]
    assert [(side["leaves"], book_of(side["settings"])) for side in sides] == [
        (7, "bottom_up"),
        (3, "no_validation_gain"),
    ]
    page = client.post(
        f"{url.removeprefix('/api')}/studies/compare?tab=studies", data=typed, follow_redirects=True
    ).text
    assert "Information gain · Zhou’s post-pruning" in page


@pytest.mark.parametrize("way", [name for name in BOOKS if name in PRUNERS])
def test_a_way_that_does_not_apply_is_refused_on_the_page(client, way):
    path = run_page(client, "hours-played", finish=True)
    page = client.get(path, params={"method": way})
    assert page.status_code == 200
    assert "numeric target" in page.text or "needs validation rows" in page.text


def test_a_student_follows_a_book_from_the_menu_and_from_settings(new_page):
    page = new_page()
    open_run(page, "restaurant", finish=True, algorithm="id3")
    page.click("#methods > summary")
    page.click("#books > summary")
    assert_accessible(page)
    page.click("#books a:has-text('Quinlan')")
    expect(page.locator("#pruning")).to_contain_text("Quinlan’s standard error: 1 cut to go")
    page.click("#step")
    expect(page.locator("#headline")).to_have_text("Prune the split on Hun")
    page.get_by_role("link", name="Settings").click()
    page.select_option("#set-book", "chi_square")
    expect(page.locator("#set-alpha_prune")).to_be_visible()
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("#headline")).to_have_text("Not decided yet")
    settle(page)
    page.click("#finish")
    expect(page.locator("#score-now")).to_have_text("83.3%")
