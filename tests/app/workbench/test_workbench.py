"""The workbench in Chromium."""

import re
from importlib.resources import files

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browsing import expect_step, open_run, settle, violations
from tests.clients import upload


def in_view(page, selector):
    inner, outer = (page.locator(one).bounding_box() for one in (selector, "#tree"))
    sides = (("x", "width"), ("y", "height"))
    return all(outer[at] <= inner[at] <= outer[at] + outer[size] - inner[size] for at, size in sides)


def title_size(page):
    """In pixels on the screen."""
    settle(page)
    title = page.locator("#tree .chosen > text").first
    return title.evaluate("text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a")


def test_upload_step_finish_prune_and_undo(page, live):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/")
    page.set_input_files("#file", {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("empty")
    page.set_input_files("#file", files("app.datasets.examples") / "penguins.csv")
    page.select_option("#target", label="species")
    expect(page.locator("#preview tr.chosen")).to_contain_text("species")
    page.click("#start")

    nodes, score = page.get_by_role("treeitem"), page.locator("#score-now")
    expect(nodes).to_have_count(1)
    page.click("#step")
    expect(nodes).to_have_count(3)
    page.click("#finish")
    expect(page.locator("#step")).to_be_disabled()
    settle(page)  # a forced click does not wait for the tree to stop moving
    page.click("#n1 .box", force=True)
    expect(page).to_have_url(re.compile("node=1"))
    before, foretold = score.inner_text(), page.inner_text("#score-then")
    assert foretold != before

    page.get_by_role("button", name="Prune here").click()
    expect(score).to_have_text(foretold)
    expect(page.locator("#tree .node.ghost")).to_have_count(2)
    page.click("#back")
    expect(score).to_have_text(before)
    page.click("#redo")
    page.get_by_role("button", name="Restore").click()
    expect(page.locator("#tree .node.ghost")).to_have_count(0)
    assert all(url.startswith(live.url) for url in requested)


@pytest.mark.parametrize(
    ("dataset", "algorithm", "root"),
    [
        ("play-tennis", "id3", "Outlook"),
        ("golf-unknown", "c45", "Outlook"),
        ("penguin-mass", "cart", "flipper_length_mm"),
        ("titanic", "chaid", "sex"),
        ("iris", "stump", "petal"),
    ],
)
def test_each_algorithm_steps(page, dataset, algorithm, root):
    open_run(page, dataset, algorithm=algorithm)
    page.click("#step")
    expect(page.locator("#announcer")).to_contain_text(re.compile(f"Step 1. Split .* on {root}", re.IGNORECASE))
    expect(page.locator("#n0")).to_contain_text(root, ignore_case=True)


def test_a_burst_of_keys_and_clicks_loses_nothing(new_page):
    page = new_page(reduced_motion="reduce")
    run, refused = open_run(page, "noisy"), []
    page.on("response", lambda response: response.ok or refused.append(response.status))
    page.evaluate("""() => {
        const key = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        for (let i = 0; i < 3; i++) key("ArrowLeft");
        for (let i = 0; i < 8; i++) key("ArrowRight");
        document.getElementById("group-model").click();
        for (let i = 0; i < 6; i++) document.getElementById("step").click();
        for (let i = 0; i < 2; i++) key("ArrowLeft");
    }""")
    expect(page.locator("#workbench")).to_have_attribute("data-revision", "16", timeout=60_000)  # 17 round trips
    expect_step(page, 12)
    expect(page.locator("#tab-outline")).to_be_visible()
    assert (page.request.get(run).json()["step"], refused) == (12, [])


def test_play_runs_to_the_end(page):
    open_run(page, "iris", algorithm="stump")
    page.click("#play")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "true")
    expect_step(page, 3)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_a_chosen_pruner_is_what_the_toolbar_drives(page):
    run = open_run(page, "noisy", finish=True)
    grown = page.request.get(run).json()
    page.click("#methods summary")
    page.get_by_role("link", name="Reduced error").click()
    page.keyboard.press("ArrowRight")
    expect_step(page, grown["step"] + 1)
    page.click("#play")
    expect(page.locator("#pruning")).to_contain_text("nothing is left to cut")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    assert (
        page.request.get(run).json()["metrics"]["validation"]["accuracy"] > grown["metrics"]["validation"]["accuracy"]
    )


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 800)])
def test_a_finished_large_tree_and_its_score_can_be_read(new_page, width, height):
    page = new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
    open_run(page, "noisy")
    page.click("#finish")
    expect(page.locator("#score-change")).to_contain_text("▲")
    expect(page.locator("#score summary").get_by_text("baseline")).to_be_visible()
    settle(page)
    assert page.locator("#n0 > text").first.bounding_box()["height"] >= 10
    assert page.locator("#candidates thead").bounding_box()["height"] < 30  # no heading wraps


@pytest.mark.parametrize(
    ("dataset", "algorithm"),
    [("play-tennis", "id3"), ("contact-lenses", "id3"), ("penguins", "cart"), ("noisy", "cart")],
)
def test_titles_are_legible_in_the_workbench_and_in_present(new_page, dataset, algorithm):
    page = new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
    open_run(page, dataset, algorithm=algorithm, finish=True)
    assert title_size(page) >= 11
    page.click("#present")
    expect(page.locator("#presenting")).to_be_visible()
    assert title_size(page) >= 16
    assert in_view(page, "#tree .tree")


def test_a_finished_large_tree_opens_at_its_root_and_a_growing_one_at_its_step(page):
    run = open_run(page, "noisy")
    page.request.post(f"{run}/step", data={"count": 30})
    page.reload()
    expect(page.locator("#decision")).to_contain_text("Step 30 ·")
    page.request.post(f"{run}/finish")
    page.reload()
    expect(page.locator("#n0")).to_have_attribute("aria-selected", "true")


def test_the_rules_score_is_beside_the_trees_while_they_are_pruned(page):
    open_run(page, "noisy", finish=True)
    page.goto(f"{page.url}?method=rules")
    tree, banner = page.inner_text("#score-now"), page.locator("#rules-score")
    expect(banner).to_have_text(
        f"Validation accuracy: rules {tree}, tree {tree}. The tree predicts until a condition is dropped."
    )
    page.click("#finish")
    expect(banner).not_to_contain_text(f"rules {tree}")
    expect(banner).to_contain_text(f"tree {tree}")


def test_a_lecturer_overfits_and_prunes_without_leaving_present(page):
    open_run(page, "noisy")
    page.click("#present")
    page.click("#finish")
    expect(page.locator("#curve-validation")).to_be_visible()
    page.click("#methods summary")
    page.get_by_role("link", name="Reduced error").click()
    expect(page.locator("#pruning")).to_contain_text("Press Next")
    page.keyboard.press("PageDown")
    expect(page.locator("#headline")).to_contain_text("Prune the split")
    assert violations(page) == []


def test_presenting_shows_the_arithmetic_and_the_class_names_whole(page):
    open_run(page, "play-tennis", algorithm="id3")
    page.click("#step")
    page.click("#present")
    expect(page.locator("#presenting")).to_be_visible()
    expect(page.locator("#decision .equation").last).to_be_in_viewport(ratio=1)
    open_run(page, "penguins")
    page.click("#present")
    expect(page.locator("#presenting")).to_be_visible()
    assert page.locator(".legend .clip").evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")


def test_on_a_phone_only_the_toolbar_stays_in_view(new_page):
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto("/")
    page.get_by_role("button", name="Entropy and ID3").click()
    page.locator("#node-actions").scroll_into_view_if_needed()
    expect(page.locator("#step")).to_be_in_viewport()
    expect(page.locator(".lesson")).not_to_be_in_viewport()


def test_settings_start_a_new_run_from_a_fork_of_anothers_upload(page, client):
    dataset = upload(client, "a,y\nu,p\nv,q\nu,p\n")["id"]
    run = f"/api/runs/{client.post('/api/runs', json={'dataset': dataset}).json()['id']}"
    client.post(f"{run}/share").raise_for_status()
    page.goto(f"/runs/{page.request.post(f'{run}/fork').json()['id']}")
    page.click("#settings")
    page.select_option("#set-algorithm", "id3")
    expect(page.locator("#set-numeric")).to_be_visible()
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("#masthead")).to_contain_text("ID3")


def test_reload_and_the_browsers_back_keep_the_place(page):
    open_run(page, "play-tennis", algorithm="id3", finish=True)
    settle(page)  # a forced click does not wait for the tree to stop moving
    page.click("#n1 .box", force=True)
    settle(page)
    page.click("#n3 .box", force=True)
    expect(page.locator("#n3")).to_have_attribute("aria-selected", "true")
    page.reload()
    expect(page.locator("#n3")).to_have_attribute("aria-selected", "true")
    page.go_back()
    expect(page.locator("#n1")).to_have_attribute("aria-selected", "true")


def test_the_timeline_revisits_a_step_and_growth_continues_from_it(page):
    open_run(page, "play-tennis", algorithm="id3", finish=True)
    page.locator("#moment").fill("1")
    expect(page.get_by_role("treeitem")).to_have_count(4)
    page.click("#step")
    expect(page.locator("#moment")).to_have_value("2")
    page.click("#continue")
    expect(page.locator("#moment")).to_have_attribute("max", "2")
    page.click("#back")
    expect_step(page, 8)


def test_settings_follow_the_algorithm_and_a_refusal_keeps_what_was_typed(page):
    old = open_run(page, "penguins")
    page.click("#settings")
    page.select_option("#set-criterion", "entropy")
    page.select_option("#set-algorithm", "id3")
    expect(page.locator("#set-numeric")).to_be_visible()
    expect(page.locator("#set-criterion option:checked")).to_have_text("Information gain")
    page.select_option("#set-algorithm", "chaid")
    expect(page.locator("#set-max_depth")).to_have_attribute("placeholder", "3")
    page.fill("#set-alpha_merge", "7")
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Level for merging should be")
    expect(page.locator("#set-alpha_merge")).to_have_value("7")
    assert violations(page) == []
    page.fill("#set-alpha_merge", "0.1")
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("#masthead")).to_contain_text("CHAID")
    assert page.request.get(page.url.replace("/runs/", "/api/runs/")).json()["settings"]["alpha_merge"] == 0.1
    assert page.request.get(old).json()["settings"]["algorithm"] == "cart"


def test_a_long_job_shows_progress_and_stop_changes_nothing(page):
    random = np.random.default_rng(0)
    lines = (",".join(f"{value:.4f}" for value in row) for row in random.random((40_000, 8)))
    run = open_run(page, "large", "\n".join(["a,b,c,d,e,f,g,y", *lines]), criterion="absolute_error", pruning="auto")
    page.click("#finish")
    page.locator("#progress").get_by_role("button", name="Stop").click()
    expect(page.locator("#progress")).to_be_hidden()
    page.click("#step")
    expect_step(page, 1)
    assert page.request.get(run).json()["revision"] == 1


def test_a_stopped_ensemble_keeps_its_complete_trees(page):
    run = open_run(page, "noisy", ensemble="forest", trees=5000)
    page.click("#finish")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"Growing tree [\d,]{2,} of"))
    page.locator("#progress").get_by_role("button", name="Stop").click()
    expect(page.locator("#best-round")).to_be_visible()
    kept = page.request.get(f"{run}/members").json()
    assert 9 <= kept["total"] < 5000
    page.click("#back")
    expect_step(page, 0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_axe_finds_nothing_serious_and_nothing_overflows(new_page, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    page.goto("/")
    assert violations(page) == []
    page.request.post(f"{open_run(page, 'penguins', finish=True)}/nodes/1/prune")
    for place in ("tab=leaves&method=reduced_error", "tab=outline&step=2"):
        page.goto(f"{page.url.partition('?')[0]}?{place}")
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
