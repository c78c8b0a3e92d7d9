"""A lecturer on a laptop and a student on a phone, in Chromium."""

from playwright.sync_api import expect

from tests.browsing import assert_accessible

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}

# While `dropping`, a draft reaches the server and its reply does not come back.
DROP_REPLIES = """() => {
    const real = fetch;
    window.dropping = true;
    window.fetch = (...asked) => real(...asked).then((reply) => (dropping ? Promise.reject(new TypeError()) : reply));
}"""


def test_homework_is_set_done_and_released(new_page):
    lecturer, phone = new_page(), new_page(**PHONE)
    lecturer.goto("/assignments/new")
    lecturer.get_by_label("Title").fill("Week 3")
    lecturer.select_option("#criterion", "gini")
    expect(lecturer.locator("#sample")).to_contain_text("Gini")
    assert_accessible(lecturer)
    lecturer.get_by_role("button", name="Make the assignment").click()

    phone.goto(lecturer.input_value("#student-link"))
    phone.get_by_label("Your name or student number").fill("Ann Lee")
    phone.keyboard.press("Enter")
    fields, state = phone.locator(".answer input"), phone.locator("#save-state")
    fields.first.fill("0.1")
    expect(state).to_have_text("Saved")
    behind = phone.context.new_page()
    behind.goto(phone.url)
    expect(behind.locator(".answer input").first).to_have_value("0.1")

    key = lecturer.request.get(phone.url.replace("/attempts/", "/api/attempts/") + "/key").json()["answers"]
    phone.evaluate(DROP_REPLIES)
    fields.first.fill("0.2")
    expect(state).to_contain_text("Not saved yet")
    fields.first.fill(right := key[fields.first.get_attribute("name")])
    phone.evaluate("dropping = false; dispatchEvent(new Event('online'))")
    expect(state).to_have_text("Saved")
    behind.locator(".answer input").first.fill("0.3")
    expect(behind.locator("#save-state")).to_contain_text("Newer answers")
    behind.close()

    fields.last.fill("9")
    expect(phone.locator(".node-rows")).to_be_in_viewport()
    assert_accessible(phone)
    fields.last.fill("0..8")
    phone.get_by_role("button", name="Hand in…").click()
    expect(phone.locator("#blanks li")).to_have_count(len(key) - 2)
    expect(phone.locator(".given b")).to_have_text([right, "0..8"])
    expect(phone.locator("#unreadable li")).to_have_count(1)
    phone.get_by_role("button", name="Hand in").click()
    expect(phone.locator("#receipt")).to_contain_text("Handed in")
    expect(phone.locator("#mark")).to_have_count(0)

    lecturer.reload()
    expect(lecturer.locator("#marks tbody")).to_contain_text("1 /")
    assert_accessible(lecturer)
    lecturer.get_by_role("link", name="Release the marks").click()
    lecturer.get_by_role("button", name="Close and release").click()
    expect(lecturer.get_by_text("Closed and released")).to_be_visible()
    phone.reload()
    expect(phone.locator("#mark")).to_contain_text("1 out of")
    expect(phone.get_by_role("heading", name="Worked solution")).to_be_visible()
    assert_accessible(phone)
