"""The evaluation routes, on a live server."""

import pytest

from tests.clients import finished, upload


@pytest.mark.parametrize("dataset", ["penguins", "penguin-mass", "play-tennis"])
def test_every_route_answers_and_changes_nothing(client, dataset):
    url, run = finished(client, dataset=dataset, max_depth=3)
    metric = run["metrics"]["validation"]
    assert metric["interval"][0] <= metric.get("accuracy", metric.get("rmse")) <= metric["interval"][1]
    assert client.get(f"{url}/{'residuals' if 'rmse' in metric else 'confusion'}").json()["n"] == metric["n"]
    assert sum(one["impurity"] for one in client.get(f"{url}/importance").json()["attributes"]) == pytest.approx(1)
    assert client.get(f"{url}/rows", params={"part": "validation"}).json()["total"] == metric["n"]
    regions = client.get(f"{url}/regions").json()
    assert len(regions["predictions"][0]) == len(regions["x"]["edges"]) - 1
    assert len(client.post(f"{url}/cross-validation").json()["folds"]) == 10
    assert client.post(f"{url}/learning-curve", json={"folds": 2}).json()["folds"] == 2
    assert len(client.post(f"{url}/bootstrap").json()["trees"]) == 6
    assert client.post(f"{url}/forest", json={"trees": 5}).json()["single_tree"] == metric
    body = {"variants": [{}, {"max_depth": 1}], "step": 1, "trees": True}
    comparison = client.post(f"{url}/compare", json=body).json()
    assert comparison["variants"][0]["tree"] == comparison["variants"][1]["tree"]
    assert [one["action"] for one in comparison["first_difference"]["decisions"]] == ["split", "leaf"]
    assert client.get(url).json() == run


def test_a_validation_file_may_have_other_columns_and_classes(client):
    train, held = upload(client, "a,y\nu,p\nu,p\nv,q\nv,q\n")["id"], upload(client, "Y,A\np,u\nnew,v\nq,w\nq,v\n")["id"]
    url, _ = finished(client, dataset=train, validation_dataset=held)
    confusion = client.get(f"{url}/confusion").json()
    assert (confusion["labels"], confusion["matrix"][2]) == (["p", "q", None], [0, 1, 0])
    assert client.get(f"{url}/rows?part=validation&wrong=true").json()["rows"][0]["cells"] == ["v", "new"]
    assert [point[2] for point in client.get(f"{url}/regions?part=validation").json()["points"]] == ["p", "q"]
    assert client.post(f"{url}/cross-validation").json()["metric"]["n"] == 4


def test_bad_requests_are_refused(client, stranger):
    url, _ = finished(client, dataset="iris")
    for reply, status, words in (
        (client.get(f"{url}/rows?node=999"), 404, "no node 999"),
        (client.get(f"{url}/rows?actual=rose"), 422, "no class"),
        (client.get(f"{url}/regions?x=height"), 422, "height"),
        (client.get(f"{url}/importance?part=test"), 422, "no test rows"),
        (client.post(f"{url}/forest", json={"attributes_per_node": 9}), 422, "the run has 4"),
        (client.post(f"{url}/compare", json={"variants": [{}, {"seed": 1}]}), 422, "seed"),
        (stranger.post(f"{url}/cross-validation"), 404, "no such run"),
    ):
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
