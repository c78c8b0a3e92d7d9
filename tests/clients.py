"""Data sets and runs made on a live server, through an httpx client."""

import secrets

HTMX = {"hx-request": "true"}


def new_key():
    return secrets.token_urlsafe(32)


def ok(reply, status=200):
    assert reply.status_code == status, reply.text
    return reply.json()


def upload(client, content, filename="table.csv"):
    """The new data set."""
    return ok(client.post("/api/datasets", files={"file": (filename, content)}), 201)


def create_run(client, dataset="play-tennis", csv=None, **settings):
    """The new run, on a data set or else on an upload of `csv`."""
    if csv is not None:
        dataset = upload(client, csv)["id"]
    return ok(client.post("/api/runs", json={"dataset": dataset} | settings), 201)


def run_page(client, dataset="play-tennis", steps=0, finish=False, **settings):
    """The path of a new run's page. Its path in the API is the same, under /api."""
    path = f"/runs/{create_run(client, dataset, **settings)['id']}"
    if steps:
        ok(client.post(f"/api{path}/step", json={"count": steps}))
    if finish:
        ok(client.post(f"/api{path}/finish"))
    return path


def finished(client, dataset="play-tennis", **settings):
    """A new run's path in the API, and the run once it is finished."""
    url = f"/api{run_page(client, dataset, **settings)}"
    return url, ok(client.post(f"{url}/finish"))
