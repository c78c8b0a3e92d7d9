import codecs
import math
import re
from contextlib import ExitStack

import httpx
import pytest

from app.practice.exercises import TOPICS
from tests.app.practice.homework.course import assign, fix_secret, key_of, link_to, marks_of, start
from tests.clients import new_key, ok


@pytest.fixture
def student(live):
    """`student()` is a further client with a key of its own."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(live.client(new_key()))


def drop_reply(client, method, path, **body):
    """The server acts, and the client learns nothing: not even a cookie."""
    cookies = httpx.Cookies(client.cookies)
    assert client.request(method, path, **body).status_code < 400
    client.cookies = cookies


def in_nats(key):
    """The key, but for an entropy worked out with the natural logarithm."""
    return key | {"impurity": f"{float(key['impurity']) * math.log(2):.3f}"}


def test_from_the_link_to_the_marks_with_lost_replies_and_a_kill(start_server, database_url):
    server = start_server(database_url=database_url)
    with ExitStack() as stack:
        lecturer, ann, bob, cy, di = (stack.enter_context(server.client()) for _ in range(5))
        made = ok(lecturer.post("/api/assignments", json={"title": "Week 3"}), 201)
        assignment = fix_secret(server, f"/api/assignments/{made['id']}")

        assert "Week 3" in ann.get(made["url"]).text
        drop_reply(ann, "POST", made["url"], data={"student": "Ann Lee"})
        page = ann.post(made["url"], data={"student": " ann  LEE"}).headers["location"]
        anns, paper = start(ann, assignment, "Ann Lee")
        assert anns == f"/api{page}"
        (bobs, other), (cys, _), (dis, _) = (
            start(*each) for each in ((bob, assignment, "007"), (cy, assignment, "Cy"), (di, assignment, "Di"))
        )
        assert other["table"] != paper["table"]
        key, out_of = key_of(lecturer, anns), paper["out_of"]

        draft = {"answers": {"impurity": "0.5"}, "version": 2}
        drop_reply(ann, "PUT", f"{anns}/draft", json=draft)
        assert ann.put(f"{anns}/draft", json=draft).status_code == 204
        assert ann.put(f"{anns}/draft", json={"answers": {}, "version": 1}).status_code == 409
        assert cy.put(f"{cys}/draft", json={"answers": key_of(lecturer, cys)}).status_code == 204
        slipped = {"answers": in_nats(key_of(lecturer, bobs))}
        drop_reply(bob, "POST", f"{bobs}/answers", json=slipped)

        server.kill()
        server.start()

        assert ok(bob.post(f"{bobs}/answers", json=slipped)) == {"submitted": True}
        assert bob.post(f"{bobs}/answers", json={"answers": key_of(lecturer, bobs)}).status_code == 409
        assert start(ann, assignment, "Ann Lee")[1] == paper | draft
        assert ok(ann.post(f"{anns}/answers", json={"answers": key})) == {"submitted": True}
        assert ann.put(f"{anns}/draft", json={"answers": {}, "version": 3}).status_code == 409
        assert ok(di.post(f"{dis}/answers", json={"answers": {}})) == {"submitted": True}
        before = marks_of(lecturer, assignment)
        assert {name: int(row["mark"]) for name, row in before.items()} == {
            "007": out_of - 1,
            "Ann Lee": out_of,
            "Di": 0,
        }
        assert {int(row["out_of"]) for row in before.values()} == {out_of}
        assert ann.get(f"{anns}/key").status_code == 403

        drop_reply(lecturer, "POST", f"{assignment}/release")
        released = ok(lecturer.post(f"{assignment}/release"))
        assert released["released"]
        (slip,) = released["slips"]
        assert slip["students"] == 1
        assert slip["name"] in lecturer.get(assignment.removeprefix("/api")).text
        unfinished = {"student": "Cy", "mark": str(out_of), "out_of": str(out_of), "handed_in": ""}
        assert marks_of(lecturer, assignment) == before | {"Cy": unfinished}
        assert cy.post(f"{cys}/answers", json={"answers": {}}).status_code == 409
        assert cy.post(f"{assignment}/attempts", json={"student": "Late"}).status_code == 409
        assert "not handed in" in cy.get(cys.removeprefix("/api")).text
        assert key_of(ann, anns) == key
        assert ok(bob.post(f"{bobs}/answers", json=slipped))["marks"]["impurity"]["diagnosis"] == slip["diagnosis"]
        shown = bob.get(bobs.removeprefix("/api")).text
        assert "natural logarithm" in shown
        assert "Worked solution" in shown


@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_is_shown_and_its_key_gets_full_marks(live, client, student, topic):
    assignment, ann = fix_secret(live, assign(client, topic=topic, size="large", numeric=True)), student()
    attempt, paper = start(ann, assignment, "Ann")
    page = attempt.removeprefix("/api")
    shown = ann.get(page).text
    assert all(f'name="{question["key"]}"' in shown for question in paper["questions"])
    assert ("The tree that is given" in shown) == bool(paper["tree"])
    ann.post(f"{page}/hand-in", data=key_of(client, attempt))
    assert "Worked solution" not in ann.get(page).raise_for_status().text
    client.post(f"{assignment}/release")
    assert f"<b>{paper['out_of']}</b> out of {paper['out_of']}" in ann.get(page).text
    assert "Worked solution" in client.get(f"/assignments/new?topic={topic}").text


def test_a_name_moves_to_another_browser_only_with_its_code(client, student):
    assignment, phone, laptop = assign(client), student(), student()
    attempt, paper = start(phone, assignment, "Zoë Ng")
    phone.put(f"{attempt}/draft", json={"answers": {"impurity": "0.1234"}})
    for asked in (
        {"student": "ZOE\u0308\u200b ng"},
        {"student": "Zoë Ng", "code": "AAA"},
        {"student": "Zoe", "code": "A"},
    ):
        for reply in laptop.post(f"{assignment}/attempts", json=asked), laptop.post(link_to(assignment), data=asked):
            assert reply.status_code == 409
            assert not re.search(f"{paper['id']}|{paper['code']}|0.1234", reply.text)
    assert laptop.get(attempt).status_code == laptop.get(attempt.removeprefix("/api")).status_code == 404

    assert paper["code"] in client.get(f"{attempt.removeprefix('/api')}/marked").text
    assert start(laptop, assignment, "zoë ng", code=paper["code"].lower())[1]["answers"] == {"impurity": "0.1234"}
    assert phone.put(f"{attempt}/draft", json={"answers": {}}).status_code == 404

    assert laptop.delete(attempt).status_code == 403
    assert client.delete(attempt).status_code == 204
    afresh = start(phone, assignment, "Zoë Ng")[1]
    assert (afresh["table"], afresh["answers"]) == (paper["table"], {})
    assert start(phone, assign(client), "Zoë Ng")[1]["table"] != paper["table"]


def test_signing_out_leaves_nothing_on_a_shared_computer(client, stranger):
    assignment = assign(client)
    assert stranger.post(link_to(assignment), data={"student": "Ann Lee"}).status_code == 422  # it had no cookie
    attempt, paper = start(stranger, assignment, "Ann Lee")
    page = attempt.removeprefix("/api")
    assert all("Ann Lee" in stranger.get(path).text for path in (link_to(assignment), "/mine", page))
    stranger.post(f"{page}/sign-out")
    assert not any("Ann Lee" in stranger.get(path).text for path in (link_to(assignment), "/mine", page, attempt))
    assert stranger.post(f"{assignment}/attempts", json={"student": "Ann Lee"}).status_code == 409
    assert start(stranger, assignment, "Ann Lee", code=paper["code"])[0] == attempt


def test_forms_save_confirm_and_hand_in_without_a_script(client, student):
    assignment, ann = assign(client), student()
    attempt, paper = start(ann, assignment, "Ann")
    page, blanks = attempt.removeprefix("/api"), {question["key"]: "" for question in paper["questions"]}
    ann.post(f"{page}?version=1", data=blanks | {"impurity": "0.111"})
    stale = ann.post(f"{page}?version=1", data=blanks | {"impurity": "0.222"})
    assert stale.status_code == 409
    assert 'value="0.222"' in stale.text
    assert 'value="0.111"' in ann.get(page).text
    asked = ann.post(f"{page}?version=2&finish=true", data=blanks | {"impurity": "0.222"}, follow_redirects=True)
    assert f"{len(blanks) - 1} answers are blank" in asked.text
    for answer, status in ("0.222", 200), ("0.222", 200), ("0.333", 409):
        receipt = ann.post(f"{page}/hand-in", data={"impurity": answer}, follow_redirects=True)
        assert receipt.status_code == status
        assert "Handed in" in receipt.text
        assert "0.222" in receipt.text


def test_bad_input_is_refused_and_names_stay_text(client, student):
    assignment, ann = assign(client), student()
    for body in {}, {"title": " "}, {"title": "x" * 201}, {"title": "A", "seed": 1}, {"title": "A", "size": "vast"}:
        assert client.post("/api/assignments", json=body).status_code == 422
    for name in "", "\0\u200b", "x" * 201, None:
        assert ann.post(f"{assignment}/attempts", json={"student": name}).status_code == 422
    names = ["=SUM(A1)", "<b>Ann</b>", 'Lee, "Bo"', "\ufdfa" * 200, 12345]
    for name in names:
        attempt, _ = start(ann, assignment, name)
        for answers in {"nothing": "1"}, {"impurity": "1" * 101}, {"impurity": [1]}, None:
            assert ann.post(f"{attempt}/answers", json={"answers": answers}).status_code == 422
        assert ann.put(f"{attempt}/draft", json={"answers": {}, "version": 2**64}).status_code == 422
        ok(ann.post(f"{attempt}/answers", json={"answers": {"impurity": "<b>Ann</b>\0", "gain-0": 1e300}}))
        assert "<b>Ann" not in client.get(f"{attempt.removeprefix('/api')}/marked").raise_for_status().text
    assert set(marks_of(client, assignment)) == {"'=SUM(A1)", *map(str, names[1:])}
    page = assignment.removeprefix("/api")
    assert "<b>Ann" not in client.get(page).text
    assert client.get(f"{page}/marks").content == codecs.BOM_UTF8 + client.get(f"{assignment}/marks").content
    assert ann.get(f"{link_to(assignment)}?utm_source=lms&fbclid=1").status_code == 200
    assert ann.get("/homework/%00").status_code == ann.get("/attempts/%00").status_code == 404


def test_an_assignment_is_listed_moves_with_its_key_and_is_deleted(stranger, student):
    assignment, ann = assign(stranger), student()
    attempt, _ = start(ann, assignment, "Ann")
    page = assignment.removeprefix("/api")
    stranger.post("/mine/key/replace")
    assert page in stranger.get("/mine").text
    assert [each["started"] for each in ok(stranger.get("/api/assignments"))["assignments"]] == [1]
    assert "the work and marks of 1 student" in stranger.get(f"{page}/confirm/delete").text
    stranger.post(f"{page}/delete")
    assert {ann.get(path).status_code for path in (attempt, link_to(assignment))} == {404}


def test_the_api_gives_the_weights_that_adaboost_starts_from(client, student):
    [table] = start(student(), assign(client, topic="adaboost"), "Ann")[1]["shown"]
    assert table["head"][-1] == "Weight"
    assert sum(float(row[-1]) for row in table["rows"]) == pytest.approx(1, abs=0.01)
