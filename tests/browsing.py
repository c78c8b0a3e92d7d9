"""Driving the workbench in a browser."""

from playwright.sync_api import expect

from tests.files import ROOT

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = "serious", "critical"

# The texts of the page's pictures that are too small to read, or stick out of their frame.
MISFITS = """() => [...document.querySelectorAll("[data-frame] text")].filter((text) => {
    const [own, room] = [text, text.closest("[data-frame]")].map((element) => element.getBoundingClientRect());
    const { a, b } = text.getScreenCTM();
    const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    const out = Math.max(room.left - own.left, own.right - room.right, room.top - own.top, own.bottom - room.bottom);
    return own.width && (size < 10.99 || out > 1);
}).map((text) => text.textContent)"""

expect.set_options(timeout=15_000)


def open_run(page, dataset, csv=None, finish=False, **settings):
    """Show a new run on an example, or on CSV text. Returns its path in the API."""
    if csv:
        file = {"name": f"{dataset}.csv", "mimeType": "text/csv", "buffer": csv.encode()}
        dataset = page.request.post("/api/datasets", multipart={"file": file}).json()["id"]
    run = page.request.post("/api/runs", data={"dataset": dataset} | settings).json()
    if finish:
        assert page.request.post(f"/api/runs/{run['id']}/finish").ok
    page.goto(f"/runs/{run['id']}")
    return f"/api/runs/{run['id']}"


def expect_step(page, step):
    expect(page.locator("#moment-now")).to_have_text(f"{step:,}")


def settle(page):
    """Until no request is under way, and nothing is moving."""
    page.wait_for_timeout(150)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.evaluate("Promise.allSettled(document.getAnimations().map((animation) => animation.finished)).then(() => 0)")


def violations(page, only_serious=True):
    """What axe-core finds."""
    settle(page)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false}).then((all) => all.violations)")
    return [
        (one["id"], [node["html"][:200] for node in one["nodes"][:3]])
        for one in found
        if one["impact"] in SERIOUS or not only_serious
    ]


def assert_accessible(*pages, only_serious=False):
    for page in pages:
        found = violations(page, only_serious)
        assert not found, found
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "The page scrolls sideways"
