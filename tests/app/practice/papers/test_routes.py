"""Who gets the variants, and which they are."""

import html
import re

import pytest

from tests.app.practice.homework.course import assign
from tests.app.practice.papers.moodle import imported
from tests.browsing import assert_accessible
from tests.clients import ok

FORMATS = ("moodle", "latex")


def cells(question):
    return [html.unescape(cell) for cell in re.findall("<td[^>]*>(.*?)</td>", question.text)]


def test_an_assignment_has_the_same_variants_every_time_and_in_both_formats(client, stranger):
    path, other = (assign(client, size="small") for _ in range(2))
    reply = client.get(f"{path}/export/moodle?variants=3")
    assert 'filename="Week-3.xml"' in reply.headers["content-disposition"]
    questions = imported(reply.text)[1]
    assert imported(client.get(f"{path}/export/moodle?variants=2").text)[1] == questions[:2]

    papers = client.get(f"{path}/export/latex?variants=3").text.split(r"\sheet{Paper")[1:]
    for paper, question in zip(papers, questions, strict=True):
        assert f"1 & {' & '.join(cells(question)[:4])}" in paper

    elsewhere = imported(client.get(f"{other}/export/moodle?variants=1").text)[1]
    own = ok(stranger.post(f"{path}/attempts", json={"student": "variant 0"}), 201)["table"]["rows"]
    tables = [*map(cells, questions + elsewhere), [cell for row in own for cell in row]]
    assert len(set(map(tuple, tables))) == 5
    assert len(set(map(len, tables))) == 1


@pytest.mark.parametrize("name", FORMATS)
def test_only_the_lecturer_gets_them_even_after_the_release(client, stranger, name):
    path = assign(client, size="small")
    ok(stranger.post(f"{path}/attempts", json={"student": "1"}), 201)
    assert stranger.get(f"{path}/export/{name}").status_code == 403
    ok(client.post(f"{path}/release"))
    assert stranger.get(f"{path}/export/{name}").status_code == 403
    assert client.get(f"/api/assignments/none/export/{name}").status_code == 404


def test_an_open_exercise_is_followed_by_the_next_numbers(stranger):
    questions = imported(stranger.get("/api/exercises/export/moodle?seed=999999&size=small&variants=2").text)[1]
    for seed, question in zip((999999, 0), questions, strict=True):
        rows = ok(stranger.get(f"/api/exercises?seed={seed}&size=small"))["rows"]
        assert cells(question) == [cell for row in rows for cell in row]


def test_nonsense_is_refused(client):
    for path in (f"{assign(client)}/export/%s?", "/api/exercises/export/%s?seed=1&"):
        for name, variants in (("latex", 0), ("moodle", 201), ("latex", "many")):
            assert client.get(f"{path % name}variants={variants}").status_code == 422
        assert client.get(path % "pdf").status_code == 404


def test_the_pages_download_both_files(page):
    made = page.request.post("/api/assignments", data={"title": "Week 3", "size": "small"}).json()
    for address, opener in (
        (f"/assignments/{made['id']}", None),
        ("/exercises?seed=1&size=small", "#exercise-exports summary"),
    ):
        page.goto(address)
        if opener:
            page.click(opener)
        assert_accessible(page)
        page.fill("#variants", "2")
        for name, start in (("latex", r"\sheet{Paper"), ("moodle", '<question type="cloze">')):
            with page.expect_download() as download:
                page.click(f"#export-{name}")
            assert download.value.path().read_text("utf-8").count(start) == 2
