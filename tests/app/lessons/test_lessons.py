"""Every stage of every lesson: its claims hold, and it sets the workbench as it says."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from app.lessons.content import LESSONS
from app.lessons.staging import staged, texts
from engine.tree.listing import nodes_of
from tests.clients import new_key, ok

STAGES = [(name, number + 1) for name, lesson in LESSONS.items() for number in range(len(lesson.stages))]


@pytest.mark.parametrize(("name", "number"), STAGES)
def test_what_a_stage_claims_is_true(name, number):
    shown = staged(name, number)
    stage = shown.stage
    assert [check for check in stage.checks if not texts.compile_expression(check)(**shown.facts.names)] == []
    typed = re.sub(r"{{.*?}}|C4\.5|ID3|1 − Σ", "", f"{stage.text} {stage.question}", flags=re.DOTALL)
    checked = re.findall(r"\d+(?:\.\d+)?", " ".join(stage.checks))
    assert [figure for figure in re.findall(r"\d+(?:\.\d+)?", typed) if figure not in checked] == []
    assert bool(stage.question) == (number < len(shown.lesson.stages)), "a question leads to each next stage"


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
