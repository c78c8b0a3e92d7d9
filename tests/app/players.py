"""Reading and driving the player, in an embed or in a file."""

import html
import re

from playwright.sync_api import expect

SHOWN = ".step:visible"


def steps_in(page):
    """The text of each step that a page holds, by its number."""
    parts = re.split(r'<input id="at-(\d+)"[^>]*>', page.partition("</main>")[0])
    return {int(at): _text(part) for at, part in zip(parts[1::2], parts[2::2], strict=True)}


def opening_of(page):
    [step] = re.findall(r'<input id="at-(\d+)"[^>]* checked>', page)
    return int(step)


def expect_shown(player, step, headline=None):
    expect(player.locator(f"{SHOWN} .step-score b")).to_have_text(f"Step {step:,}")
    if headline:
        expect(player.locator(f"{SHOWN} h2")).to_have_text(headline)


def _text(part):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split())
