"""Takes the manual's screenshots by following docs/tour.md on a running server.

    TREESTEP_PUBLIC_URL=https://trees.example.edu treestep &
    python -m docs.pictures.remake http://127.0.0.1:8000

It needs the test tools, Chromium and Pillow.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from tests.browsing import open_run, settle
from tests.files import ROOT

GAP = 16


def new_page(browser: Browser, width: int = 1280, height: int = 720) -> Page:
    return browser.new_page(base_url=sys.argv[1], viewport={"width": width, "height": height})


def press(page: Page, *names: str) -> None:
    for name in names:
        page.get_by_text(name, exact=True).filter(visible=True).first.click()
        settle(page)


def save(name: str, *pages: Page) -> None:
    """The pages side by side, in 256 colours, which makes the file a third of the size."""
    shots = []
    for page in pages:
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)  # pictures are drawn again once their frames are measured
        shots.append(Image.open(io.BytesIO(page.screenshot())))
    sheet = Image.new("RGB", (sum(shot.width + GAP for shot in shots) - GAP, shots[0].height), "gray")
    for place, shot in enumerate(shots):
        sheet.paste(shot, (sum(earlier.width + GAP for earlier in shots[:place]), 0))
    sheet.quantize(method=Image.Quantize.MAXCOVERAGE).save(Path(__file__).parent / f"{name}.png", optimize=True)


def untidy_penguins() -> bytes:
    """As a European spreadsheet would export them, with a title and an identifier."""
    header, *rows = (ROOT / "app/datasets/examples/penguins.csv").read_text("utf-8").splitlines()
    lines = ["Field notes", "", f"id,{header}", *(f"P{number},{row}" for number, row in enumerate(rows, 1))]
    return "\n".join(lines).replace(",", ";").replace(".", ",").encode()


def main(browser: Browser) -> None:
    page = new_page(browser, 1440, 820)
    run = open_run(page, "penguins")
    page.request.post(f"{run}/step", data={"count": 11})
    page.goto(f"{page.url}?node=1")
    save("workbench", page)

    page = new_page(browser)
    page.goto("/")
    press(page, "Step through a first tree", "Step")
    save("step", page)

    page.goto("/")
    press(page, "Noisy harvest", "Finish", "Prune", "Reduced error", "Finish")
    save("pruning", page)

    page.goto("/")
    file = {"name": "field-notes.csv", "mimeType": "text/csv", "buffer": untidy_penguins()}
    page.set_input_files("#upload [type=file]", file)
    page.wait_for_url("**/data/*")
    save("preview", page)

    page = new_page(browser, 1100)
    open_run(page, "play-tennis", algorithm="id3")
    press(page, "Share")
    page.click("#start_sharing")
    code = page.inner_text("#join-code")
    page.keyboard.press("Escape")
    press(page, "Present", "Ask the room")
    phone = new_page(browser, 360)
    phone.goto(f"/join?code={code}")
    phone.get_by_role("button", name="Outlook").click()
    save("class", page, phone)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        main(playwright.chromium.launch(executable_path=shutil.which("chromium")))
