"""Reading again, editing, listing, renaming and deleting, through the API."""

from tests.clients import finished, run_page, upload

STRAY = "size,y\n" + "".join(f"{n}.5,{'ab'[n > 9]}\n" for n in range(20)) + "about 4,a\n"


def own(client):
    return [dataset["id"] for dataset in client.get("/api/datasets").json()["datasets"] if not dataset["credit"]]


def test_a_mend_makes_a_new_data_set_in_the_old_one_s_place(client):
    old = upload(client, STRAY)
    client.patch(f"/api/datasets/{old['id']}", json={"name": " Sizes\n"})
    new = client.post(f"/api/datasets/{old['id']}/reread", json={"change": old["findings"][0]["mends"][0]["change"]})
    assert (new.status_code, new.json()["name"], new.json()["columns"][0]["kind"]) == (201, "Sizes", "numeric")
    assert own(client) == [new.json()["id"]]


def test_a_version_stays_if_it_is_used_wanted_or_cannot_be_replaced(client):
    kept, used = (upload(client, STRAY.replace("about ", ""))["id"] for _ in range(2))
    run, _ = finished(client, dataset=used)
    refused = client.post(f"/api/datasets/{kept}/reread", json={"options": {"target": "nope"}})
    assert "no column named “nope”" in refused.json()["detail"]
    client.post(f"/api/datasets/{kept}/reread", json={"options": {"target": "size"}, "keep": True})
    client.post(f"/api/datasets/{used}/reread", json={"options": {"target": "size"}})
    assert (len(own(client)), client.get(run).status_code) == (4, 200)


def test_a_bundled_data_set_is_read_again_or_edited_as_a_copy(client):
    again = client.post("/api/datasets/iris/reread", json={"change": {"drop_rows": [2]}}).json()
    edit = {"cells": [{"row": 0, "column": "Wind", "text": None}], "removed": [1, 2]}
    edit["added"] = [
        ["D15", "Fog", "Hot", "High", "Weak", "No"][-len(client.get("/api/datasets/play-tennis").json()["columns"]) :]
    ]
    edited = client.post("/api/datasets/play-tennis/edit", json=edit).json()
    columns = {column["name"]: column for column in edited["columns"]}
    assert (again["rows"], edited["rows"], columns["Wind"]["missing"], columns["Outlook"]["distinct"]) == (
        149,
        13,
        1,
        4,
    )
    assert client.get("/api/datasets/iris").json()["rows"] == 150


def test_a_bad_edit_is_refused(client):
    for edit, cause in (
        ('{"cells": [{"row": 99, "column": "Wind", "text": "x"}]}', "no row at index 99"),
        ('{"cells": [{"row": 0, "column": "Wnd", "text": "x"}]}', "Did you mean “Wind”"),
        ('{"cells": [{"row": 0, "column": "Wind", "text": "\\u0000"}]}', "no text"),
        ('{"added": [["x"]]}', "A new row has 1 cell"),
        (f'{{"removed": {list(range(14))}}}', "no rows of data"),
    ):
        reply = client.post(
            "/api/datasets/play-tennis/edit", content=edit, headers={"content-type": "application/json"}
        )
        assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    assert own(client) == []


def test_leaks_are_reported_for_any_target(client):
    data = upload(
        client, "refund,left,noise\n" + "".join(f"{'yn'[n % 2]},{'pq'[n % 2]},{'abc'[n % 3]}\n" for n in range(300))
    )
    assert client.get(f"/api/datasets/{data['id']}/leaks").json() == {"target": "noise", "leaks": []}
    assert client.get(f"/api/datasets/{data['id']}/leaks?target=left").json()["leaks"] == ["refund"]
    again = client.post(f"/api/datasets/{data['id']}/reread", json={"change": {"target": "left"}}).json()
    assert [finding["column"] for finding in again["findings"] if finding["code"] == "leak"] == ["refund"]


def test_only_the_owner_lists_renames_and_reads(client, stranger):
    run, data = finished(client, dataset="iris")[0], f"/api/datasets/{upload(client, STRAY)['id']}"
    assert client.patch(run, json={"name": "Flowers"}).json()["name"] == "Flowers"
    assert client.patch(run, json={"name": " \n"}).status_code == 422
    assert [(found["name"], found["algorithm"]) for found in client.get("/api/runs").json()["runs"]] == [
        ("Flowers", "cart")
    ]
    assert stranger.get("/api/runs").json() == {"runs": []}
    replies = [
        *(stranger.patch(path, json={"name": "x"}) for path in (run, data)),
        *(stranger.post(f"{data}/{action}", json={}) for action in ("reread", "edit")),
        *(stranger.get(path) for path in (f"{data}/leaks", data.replace("/api/datasets", "/data"))),
        stranger.post(f"{run}/score", files={"file": ("new.csv", STRAY)}),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert client.patch("/api/datasets/iris", json={"name": "x"}).status_code == 403


def test_an_edit_that_does_not_fit_the_run_leaves_nothing(client):
    run = run_page(client, csv="x,y\n1.5,a\n2.5,b\n", finish=True)
    reply = client.post(f"{run}/data", data={"cell": ["1.5", "a", "two", "b"]})
    assert (reply.status_code, "two" in reply.text, len(own(client))) == (422, True, 1)
