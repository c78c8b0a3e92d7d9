"""Two server processes on one database, of each kind."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx

from app.workers import GRACE_SECONDS
from tests.app.classroom.room import TENNIS, following, private_run, shared_run, until, vote

LONG = {"dataset": "noisy", "algorithm": "cart", "validation": 0}  # some hundreds of steps


def test_two_replicas(start_server, database_url, key):
    """One test, since each pair of servers takes seconds to start."""
    one, two = (server.wait() for server in [start_server(wait=False, database_url=database_url) for _ in range(2)])
    with one.client(key) as first, two.client(key) as second:
        a_lesson_spans_both(first, two)
        simultaneous_steps_each_count_once(first, second)
        killing_one_mid_step_loses_nothing(one, first, second)
        shutdown_ends_open_streams(two, second)
    assert "ERROR" not in one.log + two.log


def a_lesson_spans_both(lecturer, other):
    run = shared_run(lecturer, csv=TENNIS)
    api = f"/api/runs/{run['id']}"
    with (
        other.client() as student,
        following(student, f"/runs/{run['id']}/live/events") as scenes,
        following(lecturer, f"{api}/events") as own,
    ):
        assert student.get(f"/api/join/{run['join_code']}").json()["id"] == run["id"]
        lecturer.post(f"{api}/question")
        assert student.post(f"{api}/fork").status_code == 403  # at once, not after the next poll
        until(scenes, lambda scene: 'id="ballot"' in scene)
        with ThreadPoolExecutor(4) as pool:
            assert {reply.status_code for reply in pool.map(lambda _: vote(other, api, "Wind"), range(8))} == {200}
        until(own, lambda update: update["question"] and update["question"]["votes"]["Wind"] == 8)
        lecturer.post(f"{api}/question/apply")
        until(scenes, lambda scene: "Step 1" in scene and "Wind" in scene)
        assert student.post(f"{api}/fork").json()["nodes"] == 3
        lecturer.delete(f"{api}/share")
        assert list(scenes)[-1][0] == "withdrawn"


def assert_as_if_stepped_alone(client, api, steps):
    twin = f"/api/runs/{private_run(client, **LONG)['id']}"
    client.post(f"{twin}/step", json={"count": steps})
    assert client.get(f"{api}/tree").json() == client.get(f"{twin}/tree").json()


def simultaneous_steps_each_count_once(*clients):
    api = f"/api/runs/{private_run(clients[0], **LONG)['id']}"
    with ThreadPoolExecutor(8) as pool:
        free = list(pool.map(lambda n: clients[n % 2].post(f"{api}/step").json(), range(40)))
        bound = list(pool.map(lambda n: clients[n % 2].post(f"{api}/step", json={"revision": 40}), range(8)))
    assert sorted(reply["run"]["step"] for reply in free) == list(range(1, 41))
    assert sorted(reply.status_code for reply in bound) == [200] + [409] * 7
    assert_as_if_stepped_alone(clients[1], api, 41)


def killing_one_mid_step_loses_nothing(doomed, first, second):
    """Several runs are being stepped without a pause, so that the kill falls within a step of each."""
    apis = [f"/api/runs/{private_run(first, **LONG)['id']}" for _ in range(6)]
    acknowledged = dict.fromkeys(apis, 0)

    def step_until_killed(api):
        try:
            while first.post(f"{api}/step", json={"revision": acknowledged[api]}).raise_for_status().json()["steps"]:
                acknowledged[api] += 1
        except httpx.TransportError:
            return True

    with ThreadPoolExecutor(len(apis)) as pool:
        steppers = [pool.submit(step_until_killed, api) for api in apis]
        while min(acknowledged.values()) < 5 and not any(stepper.done() for stepper in steppers):
            time.sleep(0.005)
        doomed.kill()
        assert all(stepper.result() for stepper in steppers)
    for api, steps in acknowledged.items():
        # The unanswered request is sent again. It was either stored whole, or not at all.
        assert second.post(f"{api}/step", json={"revision": steps}).status_code in (200, 409)
        run = second.get(api).json()
        assert (run["step"], run["revision"]) == (steps + 1, steps + 1)
        assert_as_if_stepped_alone(second, api, steps + 1)


def shutdown_ends_open_streams(server, client):
    run = shared_run(client)
    paths = f"/api/runs/{run['id']}/events", f"/runs/{run['id']}/live/events", f"/runs/{run['id']}/question/events"
    with ExitStack() as stack:
        streams = [stack.enter_context(following(client, path)) for path in paths]
        assert [next(events)[0] for events in streams] == ["run", "scene", "tally"]
        server.process.terminate()
        assert [list(events) for events in streams] == [[], [], []]  # a proper end, and no word of a withdrawal
    server.process.wait(GRACE_SECONDS + 10)
