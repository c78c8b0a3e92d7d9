"""From a file to a tree and out again, in Chromium."""

import csv
import io

import xlsxwriter
from playwright.sync_api import expect

from app.exports import FORMATS
from tests.app.exports.test_files import LABELS, ODD
from tests.browsing import assert_accessible

UNTIDY = "Sales, March\n\nticket;size;grade;site;sold\n" + "".join(
    f"T{n:03};{'about 4' if n == 7 else f'{n % 17},5'};{('mid', 'low', 'high')[n % 3]};north;{int(n % 17 > 8)}\n"
    for n in range(60)
)


def as_file(content, name="sales.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": content if isinstance(content, bytes) else content.encode()}


def upload(page, content, name="sales.csv"):
    page.goto("/")
    page.set_input_files("#file", as_file(content, name))
    page.wait_for_url("**/data/*")


def reread(page, act):
    """Returns the new data set."""
    before = page.url
    act()
    expect(page).not_to_have_url(before)
    return page.request.get(f"/api/datasets/{page.url.rpartition('/')[2]}").json()


def own(page):
    return [dataset for dataset in page.request.get("/api/datasets").json()["datasets"] if not dataset["credit"]]


def start(page):
    page.click("#start")
    page.wait_for_url("**/runs/*")
    return f"/api/runs/{page.url.rpartition('/')[2]}"


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_an_untidy_file_is_mended_and_started(page):
    upload(page, UNTIDY)
    rows = page.locator(".columns tbody tr")
    expect(rows.nth(0)).to_contain_text("Left out:")
    expect(rows.nth(3)).to_contain_text("Cannot split: every row has the same value")
    expect(page.locator(".findings li").first).to_contain_text("“about 4” in row 11")
    assert_accessible(page)

    page.select_option("#algorithm", "c45")
    data = reread(page, page.get_by_role("button", name="Leave out row 11").click)
    assert [data["rows"], data["columns"][1]["kind"], data["columns"][1]["missing"]] == [59, "numeric", 0]
    page.focus("#kind-2")
    reread(page, lambda: page.select_option("#kind-2", "ordinal"))
    expect(page.locator("dialog .ranking .clip")).to_have_text(["low", "mid", "high"])
    page.keyboard.press("Escape")
    expect(page.locator("#kind-2")).to_be_focused()
    page.click("#more-2")
    page.get_by_role("button", name="Reverse").click()
    page.get_by_label("Move low up").click()
    assert_accessible(page)
    assert reread(page, page.get_by_role("button", name="Apply").click)["options"]["orders"] == {
        "grade": ["high", "low", "mid"]
    }
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#more-2")).to_be_focused()
    page.click("#more-1")
    page.fill("#column-missing", "0,5")
    assert reread(page, page.get_by_role("button", name="Apply").click)["columns"][1]["missing"] == 4

    assert len(own(page)) == 1
    settings = page.request.get(start(page)).json()["settings"]
    assert (settings["algorithm"], settings["target"], settings["columns"]["ticket"]) == ("c45", "sold", "ignore")
    assert settings["orders"] == {"grade": ["high", "low", "mid"]}


def test_the_target_and_the_task_can_be_changed_and_a_leak_is_flagged(page):
    upload(
        page,
        "refund,hours,stars\n" + "".join(f"{'yn'[n % 5 > 1]},{n * 7 % 31}.5,{1 + (n % 5 > 1)}\n" for n in range(300)),
    )
    expect(page.locator(".columns tbody tr").first).to_contain_text("Likely leak")
    expect(page.locator("#task")).to_have_value("nominal")
    assert reread(page, lambda: page.select_option("#task", "numeric"))["columns"][2]["kind"] == "numeric"
    expect(page.locator("#algorithm option[value=c45]")).to_have_count(0)
    assert reread(page, lambda: page.select_option("#target", label="hours"))["target"] == "hours"
    expect(page.locator(".columns")).not_to_contain_text("Likely leak")


def test_a_refused_file_is_mended_without_choosing_it_again(page):
    page.goto("/")
    page.set_input_files("#file", as_file("a,b\n1,x\n2,y\n3,x,too,many\n4,y\n5,x\n"))
    expect(page.locator("#upload .problem")).to_contain_text("Row 4 has 4 cells")
    assert_accessible(page)
    page.fill("#read-drop", "4")
    page.click("#read-again")
    expect(page.locator("#preview")).to_contain_text("4 rows, 2 columns")

    page.click("#reading")
    page.fill("#read-header", "4")
    page.get_by_role("button", name="Read it again").click()
    expect(page.locator("dialog .problem")).to_contain_text("Row 4 is empty or left out")
    page.fill("#read-header", "0")
    assert reread(page, page.get_by_role("button", name="Read it again").click)["rows"] == 5


def test_a_workbook_is_dropped_and_its_sheet_chosen(page):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name in ("First", "<Second>"):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate([["size", name], [1.5, "a"], [2.5, "b"]]):
                sheet.write_row(row, 0, cells)
    page.goto("/")
    files = page.evaluate_handle(
        "bytes => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(bytes)], 'b.xlsx')); return d }",
        list(file.getvalue()),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    page.wait_for_url("**/data/*")
    assert reread(page, lambda: page.select_option("#sheet", label="<Second>"))["target"] == "<Second>"


def test_a_pasted_table_is_edited_on_a_phone(new_page):
    page = new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto("/")
    page.fill("#pasted", "Sky\tPlay\nSunny\tYes\nRain\tNo\nFog\tNo")
    page.click("#use-pasted")
    expect(page.locator("h1")).to_have_text("Pasted table")
    assert_accessible(page)
    page.click("#edit")
    page.get_by_label("Play, row 2").fill("Maybe")
    page.get_by_label("Remove row 3").check()
    for sky in ("Snow", "Hail"):
        page.get_by_role("button", name="Add a row").click()
        page.keyboard.type(sky)
    assert_accessible(page)
    page.click("#save-edits")
    expect(page.locator("main h1")).to_have_text("Pasted table (edited)")
    assert page.locator(".first-rows td").all_inner_texts() == [
        "Sunny",
        "Yes",
        "Rain",
        "Maybe",
        "Snow",
        "missing",
        "Hail",
        "missing",
    ]


def test_editing_a_bundled_table_from_a_run_changes_the_tree(page):
    page.goto("/data/play-tennis")
    page.select_option("#algorithm", "id3")
    old = start(page)
    page.request.post(f"{old}/finish")
    page.click("#to-data")
    page.click("#save-edits")
    expect(page.locator("dialog .problem")).to_contain_text("Nothing has changed")
    for row in (3, 7):
        page.get_by_label(f"PlayTennis, row {row}", exact=True).fill("No")
    before = page.url
    page.click("#save-edits")
    expect(page).not_to_have_url(before)
    new = f"/api/runs/{page.url.rpartition('/')[2]}"
    assert [page.request.get(f"{run}/tree").json()["nodes"][0]["attribute"] for run in (old, new)] == [
        "Outlook",
        "Humidity",
    ]
    runs = [page.request.get(run).json() for run in (old, new)]
    assert runs[1]["done"]
    assert runs[0]["settings"] | {"dataset": ""} == runs[1]["settings"] | {"dataset": ""}


def test_exporting_scoring_saving_and_opening(page, new_page):
    upload(page, ODD, "<img src=x>.csv")
    assert all(label.split("\n")[0] in page.inner_text("#preview") for label in LABELS[:6])
    run = start(page)
    page.request.post(f"{run}/finish")
    page.click("#to-export")
    expect(page.locator(".formats a[data-download]")).to_have_count(len(FORMATS) + 1)  # SQL is there twice
    assert_accessible(page)
    assert downloaded(page, lambda: page.click("#export-sql")) == (
        "img-src-x.sql",
        page.request.get(f"{run}/export/sql").body(),
    )

    page.set_input_files("#to-score", as_file("p,q\n1,2\n"))
    expect(page.locator("dialog .problem")).to_contain_text("The model needs")
    name, content = downloaded(page, lambda: page.set_input_files("#to-score", as_file(ODD, "new.csv")))
    assert (name, len(list(csv.reader(io.StringIO(content.decode("utf-8-sig")))))) == (
        "new-scored.csv",
        1 + len(LABELS),
    )

    downloaded(page, lambda: page.set_input_files("#to-score", as_file(ODD + ",\r\n", "new.csv")))
    expect(page.locator("dialog")).to_contain_text("1 row has no prediction")

    name, content = downloaded(page, lambda: page.click("#save-run"))
    other = new_page()
    other.goto("/")
    other.set_input_files("#file", as_file(content, name))
    other.wait_for_url("**/runs/*")
    assert (
        other.request.get(f"/api/runs/{other.url.rpartition('/')[2]}/tree").json()
        == page.request.get(f"{run}/tree").json()
    )


def test_my_data_and_runs_renames_and_deletes(page):
    upload(page, ODD)
    start(page)
    page.goto("/")
    page.get_by_role("link", name="My data and runs").click()
    page.get_by_role("link", name="Rename").first.click()
    page.fill("#new-name", "<b>Mine</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="<b>Mine</b>")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Delete").last.click()
    expect(page.locator("dialog")).to_contain_text("with your 1 run on it")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".empty")).to_have_count(2)


def test_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/")
    page.fill("#pasted", "a,b\n1,x\n2,y,z,z\n3,y\n4,x")
    page.click("#use-pasted")
    expect(page.locator("#pasted")).to_have_value("a,b\n1,x\n2,y,z,z\n3,y\n4,x")
    page.fill("#read-drop", "3")
    page.click("#read-again")
    page.select_option("#kind-0", "nominal")
    page.locator(".columns button").first.click()
    assert page.request.get(start(page)).json()["settings"]["columns"] == {"a": "nominal", "b": "nominal"}
