"""Driving the workbench in a browser."""

from pathlib import Path

from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"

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


def violations(page):
    """What axe-core finds serious or critical."""
    settle(page)
    page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (v["id"], [node["html"][:200] for node in v["nodes"][:3]])
        for v in found
        if v["impact"] in ("serious", "critical")
    ]
