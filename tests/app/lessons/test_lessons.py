"""Every stage of every lesson: its claims hold, and it sets the workbench as it says."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from app.features import TABS
from app.lessons.content import LESSONS
from app.lessons.staging import staged, texts
from engine.tree.listing import nodes_of
from tests.clients import new_key, ok

STAGES = [(name, number + 1) for name, lesson in LESSONS.items() for number in range(len(lesson.stages))]
VIEWS = {tab.label: tab.key for tabs in TABS.values() for tab in tabs}


@pytest.mark.parametrize(("name", "number"), STAGES)
def test_what_a_stage_claims_is_true(name, number):
    shown = staged(name, number)
    stage = shown.stage
    assert [check for check in stage.checks if not texts.compile_expression(check)(**shown.facts.names)] == []
    typed = re.sub(r"{{.*?}}|C4\.5|ID3|1 − Σ", "", f"{stage.text} {stage.question}", flags=re.DOTALL)
    checked = re.findall(r"\d+(?:\.\d+)?", " ".join(stage.checks))
    assert [figure for figure in re.findall(r"\d+(?:\.\d+)?", typed) if figure not in checked] == []
    assert bool(stage.question) == (number < len(shown.lesson.stages)), "a question leads to each next stage"
    if stage.arrow:
        before = shown.previous
        assert before.stage.run == stage.run
        assert before.is_model(shown.model.at(before.model.step))


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_forwards_and_backwards(client, name):
    lesson, runs = client.get(f"/api/lessons/{name}").json(), {}
    numbers = [stage["number"] for stage in lesson["stages"]]
    for number in numbers + numbers[-2::-1]:
        shown, entered = staged(name, number), client.post(f"/api/lessons/{name}/stages/{number}").json()
        run = entered["run"]["id"]
        assert entered["stage"] == lesson["stages"][number - 1]
        assert entered["run"]["step"] == shown.model.step
        assert runs.setdefault(shown.stage.run, run) == run
        assert client.get(f"/api/runs/{run}/tree").json() == nodes_of(shown.model.member())

        page = html.unescape(client.get(entered["page"]).raise_for_status().text)
        assert shown.text in page
        assert shown.question in page
        query = dict(parse_qsl(urlsplit(entered["page"]).query))
        for tab in filter(None, map(query.get, ("tab", "beside"))):
            assert f'id="tab-{tab}"' in page
            client.get(f"/runs/{run}/tabs/{tab}", params=query).raise_for_status()
        if topic := query.get("node_topic"):
            assert re.search(f'id="topic-{topic}"[^>]*aria-expanded="true"', page)
        assert_it_shows_what_it_names(shown, page)


def assert_it_shows_what_it_names(shown, page):
    words, rest = f"{shown.text} {shown.question}", page[page.index('id="drive"') :]
    assert f'id="{shown.stage.look}"' in rest
    assert 'id="lesson-changed"' not in page
    assert 'id="lesson-moved"' not in page
    views = re.findall(r"(\w+) view\b", words) + [name for name in re.findall("“(.*?)”", words) if name in VIEWS]
    assert [name for name in views if f'id="tab-{VIEWS[name]}"' not in rest] == []
    for quoted, plain in re.findall(r"[Pp]ress (?:“(.*?)”|(\w+))", words):
        [control] = re.findall(rf"<(?:a|button) ([^>]*)>\s*{re.escape(quoted or plain)}\s*<", page)
        assert "disabled" not in control.replace('aria-disabled="false"', "")
    arrow = re.search('id="score-change">(.*?)</summary>', page, re.DOTALL)[1]
    assert bool(re.search("[▲▼±]", arrow)) == shown.stage.arrow


@pytest.mark.parametrize(
    ("stage", "colour", "arrow"),
    [("cart/stages/5", "good", "▼"), ("pruning/stages/2", "bad", "▼"), ("pruning/stages/4", "good", "▲")],
)
def test_the_arrow_goes_the_way_that_the_text_says(client, stage, colour, arrow):
    page = client.get(ok(client.post(f"/api/lessons/{stage}"))["page"]).text
    assert re.search(rf'id="score-change">\s*<b class="{colour}"><span[^>]*>{arrow}', page)


def test_practise_starts_at_the_root_that_the_lesson_taught(client):
    sending = [(name, number) for name, number in STAGES if "Practise" in staged(name, number).text]
    assert sending == [("entropy", 7)]
    client.post("/api/lessons/entropy/stages/6")
    run = f"/api/runs/{ok(client.post('/api/lessons/entropy/stages/7'))['run']['id']}"
    asked = ok(client.get(f"{run}/practice"))
    assert asked["node"] == 0
    [outlook] = [value for value, text in asked["questions"][-1]["options"].items() if "Outlook" in text]
    marks = ok(client.post(f"{run}/practice/check", json={"answers": {"choice": outlook}}))["marks"]
    assert marks["choice"]["right"]


@pytest.mark.parametrize("name", LESSONS)
def test_an_old_address_shows_the_stage_that_the_run_is_at_and_changes_nothing(client, name):
    entered = {}
    for number in range(1, len(LESSONS[name].stages) + 1):
        now = ok(client.post(f"/api/lessons/{name}/stages/{number}"))
        run = now["run"]["id"]
        if old := entered.get(run):
            page = html.unescape(client.get(old["page"]).text)
            assert now["stage"]["text"] in page
            assert old["stage"]["text"] not in page
            assert f"data-unasked>Go to stage {old['stage']['number']}<" in page
            assert ok(client.get(f"/api/runs/{run}")) == now["run"]
        entered[run] = now


@pytest.mark.parametrize("presses", [["step"], ["step", "undo"], ["share"]])
def test_an_old_address_asks_before_it_takes_work_or_moves_a_class(client, presses):
    old = ok(client.post("/api/lessons/entropy/stages/1"))
    client.post("/api/lessons/entropy/stages/3")
    for press in presses:
        ok(client.post(f"/api/runs/{old['run']['id']}/{press}"))
    page = client.get(old["page"]).text
    assert "Go to stage 1" in page
    assert "data-unasked" not in page
    assert ('id="lesson-changed"' in page) == (presses == ["step"])


def test_nonsense_for_a_stage_is_passed_over(client):
    run = ok(client.post("/api/lessons/stumps/stages/2"))["run"]["id"]
    for stage in "", "0", "99", "x", "5":  # the fifth is on another table
        page = client.get(f"/runs/{run}?lesson=stumps&stage={stage}").raise_for_status().text
        assert 'data-stage="stumps/2"' in page
        assert 'id="lesson-moved"' not in page


def test_a_stage_puts_a_strayed_tree_right_and_undo_brings_it_back(client):
    run = f"/api/runs/{client.post('/api/lessons/entropy/stages/1').json()['run']['id']}"
    client.post(f"{run}/nodes/0/split", json={"attribute": "Wind"})
    client.post(f"{run}/finish")
    strayed = client.get(f"{run}/tree").json()
    client.post("/api/lessons/entropy/stages/3")
    assert client.get(f"{run}/tree").json() == nodes_of(staged("entropy", 3).model)
    client.post(f"{run}/undo")
    client.post(f"{run}/undo")
    assert client.get(f"{run}/tree").json() == strayed


def test_lessons_are_listed_and_need_no_key(stranger):
    home, listed = html.unescape(stranger.get("/").text), stranger.get("/api/lessons").json()["lessons"]
    assert [lesson["id"] for lesson in listed[8:]] == ["choosing", "forests", "boosting"]
    assert all(lesson["summary"] in home for lesson in listed)
    assert stranger.post("/api/lessons/stumps/stages/2").json()["owner_key"]


def test_no_such_lesson_or_stage(client):
    for path in "nothing/stages/1", "entropy/stages/0", "entropy/stages/99":
        assert client.post(f"/api/lessons/{path}").status_code == 404
    run = client.post("/api/runs", json={"dataset": "iris"}).json()["id"]
    for query in "lesson=nothing", "lesson=entropy&stage=99", "lesson=entropy&stage=2":
        assert 'id="lesson"' not in client.get(f"/runs/{run}?{query}").raise_for_status().text


def test_a_lesson_sets_only_the_run_that_it_made(client, live):
    def entered(caller, number):
        return ok(caller.post(f"/api/lessons/entropy/stages/{number}"))["run"]

    lecturers = entered(client, 1)
    ok(client.post(f"/api/runs/{lecturers['id']}/share"))
    with live.client(new_key()) as student:
        for caller in (student, client):
            fork = ok(caller.post(f"/api/runs/{lecturers['id']}/fork"), 201)
            namesake = ok(caller.post("/api/runs", json=lecturers["settings"]), 201)
            others = [f"/api/runs/{run['id']}" for run in (fork, namesake)]
            for other in others:
                ok(caller.patch(other, json={"name": lecturers["name"]}))
                ok(caller.post(f"{other}/nodes/0/split", json={"attribute": "Wind"}))
            before = [ok(caller.get(other)) for other in others]
            own = entered(caller, 2)["id"]
            ok(caller.patch(f"/api/runs/{own}", json={"name": "Renamed"}))
            assert entered(caller, 3)["id"] == own
            assert [ok(caller.get(other)) for other in others] == before
    assert own == lecturers["id"]
