import pytest


@pytest.fixture
def start(client):
    """`start(data, steps, **settings)` gives a run's page. `data` is an example's id or CSV text; -1 steps finishes."""

    def run(data, steps=1, **settings):
        if "\n" in data:
            data = (
                client.post("/api/datasets", files={"file": ("table.csv", data.encode())})
                .raise_for_status()
                .json()["id"]
            )
        run_id = client.post("/api/runs", json={"dataset": data} | settings).raise_for_status().json()["id"]
        if steps:
            route, body = ("finish", {}) if steps < 0 else ("step", {"count": steps})
            client.post(f"/api/runs/{run_id}/{route}", json=body).raise_for_status()
        return f"/runs/{run_id}"

    return run
