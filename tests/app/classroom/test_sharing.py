import html
import random
import re

import pytest

from app.errors import Unavailable
from app.runs import viewers
from tests.app.classroom.room import TENNIS, following, private_run, shared_run, until
from tests.clients import new_key, upload


def test_a_run_is_private_until_shared_and_after_withdrawal(client, stranger):
    run = private_run(client)
    api = f"/api/runs/{run['id']}"
    assert (run["shared"], run["join_code"], stranger.get(api).status_code) == (False, None, 404)

    shared = client.post(f"{api}/share").json()
    code = shared["join_code"]
    assert (shared["shared"], shared["revision"]) == (True, 0)
    assert re.fullmatch(r"\w{3}-\w{3}-\w{3}", code)
    assert client.post(f"{api}/share").json()["join_code"] == code
    assert stranger.get(api).json() == shared
    assert stranger.get(f"/api/join/{code.lower().replace('-', ' ')}").json()["id"] == run["id"]

    assert client.delete(f"{api}/share").json()["shared"] is False
    assert stranger.get(api).status_code == 404
    assert client.post(f"{api}/share").json()["join_code"] != code
    assert stranger.get(f"/api/join/{code}").status_code == 404


def test_wrong_codes_never_lock_out_the_class(run, stranger):
    private_run(stranger)  # which has no code for an empty one to match
    for typed in ("-", "\0", "é", "%", "' OR 1", run["join_code"][:-1], *(f"AAA-{n:06}" for n in range(100))):
        assert stranger.get("/join", params={"code": typed}).status_code == 404
    assert stranger.get("/join", params={"code": run["join_code"]}).headers["location"] == f"/runs/{run['id']}/live"


def test_a_fork_starts_at_any_step_and_goes_its_own_way(client, live, api):
    client.post(f"{api}/finish")
    with live.client() as student:
        reply = student.post(f"{api}/fork", json={"step": 1})
        assert student.post(f"{api}/fork", json={"step": 99}).status_code == 404
        assert student.post(f"{api}/fork", json={"revision": 0}).status_code == 409
    fork = reply.json()
    assert (reply.status_code, fork["step"], fork["nodes"], fork["shared"]) == (201, 1, 4, False)
    own = f"/api/runs/{fork['id']}"
    assert client.get(own).status_code == 404
    with live.client(fork["owner_key"]) as student:
        student.post(f"{own}/finish")
        assert student.get(f"{own}/tree").json() == client.get(f"{api}/tree").json()
        assert student.post(f"{own}/nodes/0/prune").json()["nodes"] == 1
    assert client.get(api).json()["nodes"] == 8


def test_a_fork_keeps_every_feature_after_the_data_set_is_deleted(client, live, stranger):
    dataset, held_out = upload(client, TENNIS)["id"], upload(client, TENNIS)["id"]
    run = shared_run(client, dataset, validation_dataset=held_out)
    other = {"dataset": dataset, "validation_dataset": held_out, "algorithm": "cart"}
    with live.client(new_key()) as student:
        assert student.post("/api/runs", json=other).status_code == 404  # viewing is not enough
        fork = student.post(f"/api/runs/{run['id']}/fork").json()
        path = f"/runs/{fork['id']}"
        assert student.delete(f"/api/datasets/{dataset}").status_code == 404
        assert student.patch(f"/api/datasets/{dataset}", json={"name": "Mine"}).status_code == 404
        for deleted in (dataset, held_out):
            client.delete(f"/api/datasets/{deleted}").raise_for_status()

        assert student.post(f"/api{path}/finish").json()["metrics"]["validation"]["accuracy"] == 1
        assert student.post(f"/api{path}/compare", json={"variants": [{}, {"algorithm": "c45"}]}).status_code == 200
        for view in ("/export/sql", "/export/python", "/save", "/rows"):
            assert student.get(f"/api{path}{view}").status_code == 200, view
        for view in ("", "/settings", "/data", "/export", "/solution"):
            assert student.get(path + view).status_code == 200, view
        second = student.post("/api/runs", json=other).raise_for_status().json()

        for outsider in (stranger, client):
            assert outsider.get(f"/api/datasets/{dataset}").status_code == 404
            assert outsider.post("/api/runs", json=other).status_code == 404
        student.delete(f"/api{path}")
        student.delete(f"/api/runs/{second['id']}")
        assert student.post("/api/runs", json=other).status_code == 404


@pytest.mark.parametrize("ending", ["/share", ""])
def test_followers_see_steps_and_undoing_then_the_end(client, stranger, api, ending):
    with following(stranger, f"{api}/events") as events:
        assert next(events) == ("run", {"run": client.get(api).json(), "question": None})
        client.post(f"{api}/step")
        assert next(events)[1]["run"]["step"] == 1
        client.post(f"{api}/undo")
        assert next(events)[1]["run"]["step"] == 0
        client.delete(api + ending)
        assert list(events) == [("withdrawn", {})]


def test_the_live_view_is_pushed_with_names_as_text(client, stranger):
    run = shared_run(client, csv=b"<i>a</i>,y\n" + b"<b>p</b>,yes\nq,no\n" * 3)
    with following(stranger, f"/runs/{run['id']}/live/events") as events:
        client.post(f"/api/runs/{run['id']}/question")
        ballot = until(events, lambda scene: 'id="ballot"' in scene)
        client.post(f"/api/runs/{run['id']}/step")
        grown = until(events, lambda scene: "Step 1" in scene)
    for scene in (ballot, grown):
        assert "&lt;i&gt;a" in scene
        assert "<i>a" not in scene
        assert "<b>p" not in scene


@pytest.mark.parametrize("embed", ["embed", "embed/live"])
def test_only_the_embedded_view_may_be_framed_and_it_ignores_cookies(client, live, run, key, embed):
    path = f"/runs/{run['id']}"
    client.post(f"/api{path}/finish")
    with live.client(cookies={"treestep_key": key}) as owner:
        embedded = owner.get(f"{path}/{embed}?step=1")
        assert "frame-ancestors" not in embedded.headers["content-security-policy"]
        assert "set-cookie" not in embedded.headers
        assert 'method="post"' not in embedded.text.replace('<form id="use" method="post"', "")  # which has no button
        assert "<b>Step 1</b>" in embedded.text
        for other in (path, f"{path}/live", f"{path}/fork"):
            assert owner.get(other).headers["content-security-policy"].endswith("frame-ancestors 'none'")
        client.delete(f"/api{path}/share")
        assert owner.get(f"{path}/{embed}").status_code == 404


def test_nothing_on_the_lecturers_screen_holds_the_key(client, run, api, key):
    client.post(f"{api}/question")
    for view in ("?present=1", "/share"):
        text = client.get(f"/runs/{run['id']}{view}").raise_for_status().text
        assert run["join_code"] in text
        assert key not in text


def test_the_dialog_gives_a_reachable_address_or_a_hint(client, run):
    path = f"/runs/{run['id']}/share"
    local = client.get(path).text
    assert "--host 0.0.0.0" in local
    assert 'class="qr"' not in local
    proxied = html.unescape(client.get(path, headers={"host": "trees.example", "x-forwarded-proto": "https"}).text)
    assert f'value="https://trees.example/runs/{run["id"]}"' in proxied
    assert 'class="qr"' in proxied


def test_viewers_start_no_heavy_job(client, live, stranger):
    rng = random.Random(1)
    rows = "".join(f"{rng.random():.3f},{rng.random():.3f},{rng.choice('ab')}\n" for _ in range(20_000))
    run = shared_run(client, csv=f"p,q,y\n{rows}".encode(), algorithm="cart", max_depth=2)
    api, forest = f"/api/runs/{run['id']}", {"trees": 30}
    refused = stranger.post(f"{api}/forest", json=forest)
    assert (refused.status_code, "Fork it" in refused.json()["detail"]) == (403, True)
    assert stranger.get(f"{api}/nodes/0").status_code == 200
    fork = stranger.post(f"{api}/fork").json()
    assert stranger.post(f"/api/runs/{fork['id']}/forest", json=forest).status_code == 200  # on the same connection


def test_viewers_of_large_runs_share_a_budget():
    budget = viewers.ViewerBudget()
    budget.charge(2 * viewers.BURST_CELLS)
    with pytest.raises(Unavailable):
        budget.charge(1_000_000)
    budget.charge(1000)  # a class's small run is never held up


def test_links_from_a_previewed_pruning_name_a_step_that_the_run_has(client):
    run_id = shared_run(client, "iris", algorithm="cart")["id"]
    step = client.post(f"/api/runs/{run_id}/finish").json()["step"]
    path = f"/runs/{run_id}"
    assert f'?step={step}&amp;path_tree=1"' in client.get(f"{path}/share?path_tree=1").text
    assert f'value="{step}"' in client.get(f"{path}/fork?path_tree=1").text
    client.post(f"/api{path}/nodes/0/prune")
    earlier = client.get(f"{path}?step={step}&path_tree=1").text
    assert f"This is step {step} of {step + 1}." in earlier
    assert f"{path}/rewind/{step}?" in earlier


def test_the_live_view_says_when_its_score_is_that_of_the_rules(client):
    run_id = shared_run(client, "iris", algorithm="c45", pruning="none")["id"]
    client.post(f"/api/runs/{run_id}/finish")
    assert "of the rules" not in client.get(f"/runs/{run_id}/live").text
    client.post(f"/api/runs/{run_id}/prune", json={"method": "rules"})
    assert "% of the rules" in client.get(f"/runs/{run_id}/live").text
