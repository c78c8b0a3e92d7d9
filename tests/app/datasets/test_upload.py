"""Options typed for one file in the upload form, in Chromium."""

import pytest
from playwright.sync_api import expect

GOOD = "a,b\n" + "".join(f"{n * n},{'xy'[n % 2]}\n" for n in range(300))


def as_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


@pytest.mark.parametrize("how", ["chosen", "pasted"])
def test_options_for_a_refused_file_are_not_applied_to_the_next(page, how):
    page.goto("/")
    page.set_input_files("#file", as_file("bad.csv", "a,b\n1,x\n2,y\n3,x,too,many\n4,y\n"))
    expect(page.locator("#upload .problem")).to_contain_text("Row 4 has 4 cells")
    page.fill("#read-drop", "4")
    page.select_option("#read-separator", "semicolon")
    if how == "chosen":
        page.set_input_files("#file", as_file("good.csv", GOOD))
    else:
        page.fill("#pasted", GOOD)
        page.click("#use-pasted")
    expect(page.locator("#preview")).to_contain_text("300 rows, 2 columns")


def test_options_typed_first_hold_for_that_file_alone(page):
    page.goto("/")
    page.click("#upload summary")
    page.fill("#read-drop", "4")
    page.fill("#read-encoding", "cp1254")
    page.set_input_files("#file", as_file("good.csv", GOOD))
    expect(page.locator("#preview")).to_contain_text("Row 4 was left out, as asked")
    page.go_back()
    page.set_input_files("#file", as_file("other.csv", GOOD))
    expect(page.locator("#preview")).to_contain_text("300 rows, 2 columns")
