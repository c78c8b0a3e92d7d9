"""Every route of the app, as a stranger and as a viewer. A new route is tried without being listed here."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from app.main import create_app
from tests.app.classroom.room import TENNIS, private_run, shared_run
from tests.clients import HTMX, new_key

ROUTES = [
    (route.name, method, route.path)
    for route in iter_route_contexts(create_app().routes)
    for method in getattr(route, "methods", None) or ()
    if method != "HEAD"
]
NAMING = re.compile("{(run_id|dataset_id|item)}")
OF_A_RUN = [route for route in ROUTES if "{run_id}" in route[2]]

SECRET = "Humidity"  # a column, which any sight of the run or its data would be likely to give away
GAINS = re.compile(r"0\.24[67]|0\.15[12]|0\.048|0\.029")  # at PlayTennis's root

# What a route needs in order to get as far as asking who is calling. One that lacks an entry fails with a 422.
PATH = {"node": 0, "step": 0, "index": 0, "format": "python", "key": "rows", "collection": "runs", "verb": "rename"}
PATHS = {"start_study": {"key": "cross-validation"}}
FILE = {"files": {"file": ("rows.csv", TENNIS)}}
BODIES = {
    **{name: {"json": {"method": "pessimistic"}} for name in ("prune", "prune_step")},
    **{name: {"json": {"attribute": "Outlook"}} for name in ("split_node", "try_split", "cast_vote")},
    **{name: {"json": {"name": "Mine"}} for name in ("rename_run", "rename_dataset")},
    **dict.fromkeys(("score_file", "score_upload"), FILE),
    "rewind": {"json": {"step": 0}},
    "predict": {"json": {"rows": [{"Outlook": "Sunny"}]}},
    "compare": {"json": {"variants": [{}, {"algorithm": "c45"}]}},
    "keep_path_tree": {"json": {"tree": 0}},
    **{name: {"data": {"cell": "text"}} for name in ("save_edits", "rerun_edited")},
    "vote_here": {"data": {"attribute": 0, "question": "any"}},
    "rename_mine": {"data": {"name": "Mine"}},
    "choose_address": {"data": {"address": "127.0.0.1"}},
}

# All that is open to a viewer during a vote, besides voting.
OUTLINE = {
    "get_run",
    "get_tree",
    "get_question",
    "follow_run",
    "workbench",
    "live_page",
    "live_events",
    "embedded_page",
    "embedded_live_page",
}
VOTING = {"cast_vote", "vote_here"}
# What a viewer may post to. None of it changes the run.
HARMLESS = {
    "predict",
    "try_split",
    "cross_validate",
    "trace_learning_curve",
    "bootstrap_trees",
    "grow_forest",
    "compare",
}
HARMLESS |= {
    "score_file",
    "score_upload",
    "fork_run",
    "take_fork",
    "rerun_edited",
    "start_study",
    "start_forest",
    "start_fair_score",
    *VOTING,
}


def attempt(client, route, run, query=""):
    """The status and the text; of a stream, its first event."""
    name, method, pattern = route
    values = PATH | {"run_id": run["id"], "item": run["id"], "dataset_id": run["settings"]["dataset"]}
    values |= PATHS.get(name, {})
    path = re.sub(r"{(\w+)(:\w+)?}", lambda part: str(values.get(part[1], 0)), pattern)
    body = BODIES.get(name, {"json": {}} if method != "GET" and path.startswith("/api") else {})
    with client.stream(method, path if path.startswith("/api") else path + query, **body) as reply:
        if reply.headers.get("content-type", "").startswith("text/event-stream"):
            return reply.status_code, next(line for line in reply.iter_lines() if line.startswith("data:"))
        return reply.status_code, reply.read().decode(errors="replace")


def state(client, run):
    api = f"/api/runs/{run['id']}"
    return [client.get(path).text for path in (api, f"{api}/tree", "/api/datasets", "/api/runs")]


@pytest.fixture(params=["without a key", "with a key"])
def other(request, live):
    with live.client(new_key() if request.param == "with a key" else None) as client:
        yield client


def test_a_stranger_finds_nothing(client, other):
    run = private_run(client, csv=TENNIS)
    before = state(client, run)
    found = {route: attempt(other, route, run) for route in ROUTES if NAMING.search(route[2])}
    assert len(found) > 80
    assert not {route[0]: status for route, (status, text) in found.items() if status != 404 or SECRET in text}
    for route in ROUTES:
        if route not in found:
            status, text = attempt(other, route, run)
            assert status < 500, route
            assert run["id"] not in text, route
            assert run["settings"]["dataset"] not in text, route
    assert state(client, run) == before


@pytest.mark.parametrize("settings", [{}, {"ensemble": "forest", "trees": 2}], ids=["tree", "forest"])
def test_a_viewer_reads_and_changes_nothing(client, other, settings):
    run = shared_run(client, csv=TENNIS, **settings)
    client.post(f"/api/runs/{run['id']}/step")
    before = state(client, run)
    assert {attempt(other, route, run)[0] for route in ROUTES if "{dataset_id}" in route[2]} == {404}
    found = {route: attempt(other, route, run)[0] for route in ROUTES if NAMING.search(route[2])}
    assert max(found.values()) < 500
    changes = [route for route in OF_A_RUN if route[1] != "GET" and route[0] not in HARMLESS]
    assert not {route: found[route] for route in changes if found[route] != 403}
    assert all(found[route] == 200 for route in OF_A_RUN if route[0] in ("get_node", "export_run", "workbench"))
    assert state(client, run) == before


@pytest.mark.parametrize("query", ["", "?node=0&node_show=1&node_reveal=1&node_attribute=0&step=0&tab=studies"])
def test_during_a_vote_a_viewer_gets_only_the_outline(client, other, query):
    run = shared_run(client, csv=TENNIS)
    client.post(f"/api/runs/{run['id']}/question")
    before = state(client, run)
    assert GAINS.search(client.get(f"/runs/{run['id']}?node=0&node_reveal=1").text)  # the pattern can find them
    found = {route: attempt(other, route, run, query) for route in OF_A_RUN}
    assert {route[0] for route, (status, _) in found.items() if status != 403} == OUTLINE | VOTING
    assert not [route for route, (status, text) in found.items() if status >= 500 or GAINS.search(text)]
    assert other.get(f"/runs/{run['id']}{query}", headers=HTMX).status_code == 403
    assert other.post("/api/runs", json={"dataset": run["settings"]["dataset"]}).status_code == 404
    assert other.get("/api/runs").json()["runs"] == []
    assert state(client, run) == before


@pytest.mark.parametrize("query", ["", "?member=0", "?member=1&node=0&node_reveal=1&node_between=start&step=5"])
def test_during_a_vote_no_member_gives_the_answer_away(client, stranger, query):
    whole = list(range(1, 15))  # so each tree has PlayTennis's own gains
    run = shared_run(client, csv=TENNIS, ensemble="bagging", samples=[whole, whole])
    api = f"/api/runs/{run['id']}"
    client.post(f"{api}/step", json={"unit": "tree"})
    client.post(f"{api}/step")
    assert client.post(f"{api}/question").json()["member"] == 1
    assert GAINS.search(client.get(f"/runs/{run['id']}?member=0&node=0").text)
    found = {route: attempt(stranger, route, run, query) for route in OF_A_RUN}
    assert {route[0] for route, (status, _) in found.items() if status != 403} == OUTLINE | VOTING
    assert not [route for route, (status, text) in found.items() if status >= 500 or GAINS.search(text)]
    for member in 0, 1:
        assert stranger.get(f"{api}/nodes/0?member={member}").status_code == 403
        assert not GAINS.search(stranger.get(f"{api}/tree?member={member}").raise_for_status().text)
