from tests.clients import HTMX, new_key


def test_a_shared_rendering_equals_each_forks_own(live, api):
    """A parameter that starts with `_` is no part of the view, and has the page rendered afresh."""
    histories = [
        ["step"],
        ["step", "undo", "redo"],
        ["step", "step", "undo"],
        ["nodes/0/split"],
        ["finish", "undo"],
        [],
    ]
    for number, history in enumerate(histories * 2):
        with live.client(new_key()) as student:
            path = f"/runs/{student.post(f'{api}/fork').json()['id']}"
            if number % 5 == 4:
                student.patch(f"/api{path}", json={"name": f"Mine {number}"}).raise_for_status()
            for action in history:
                body = {"attribute": "Wind"} if "split" in action else {}
                student.post(f"/api{path}/{action}", json=body).raise_for_status()
            for view in ("?node=0", "?node=1", "/tabs/rows?node=0", "/tabs/leaves?node=0"):
                shared, own = (student.get(path + view + more, headers=HTMX) for more in ("", "&_afresh=1"))
                assert (shared.status_code, shared.text) == (200, own.text)


def test_forks_that_share_their_steps_stay_apart(client, live, api):
    with live.client(new_key()) as student:
        one, two, three = (f"/api/runs/{student.post(f'{api}/fork').json()['id']}" for _ in range(3))
        student.post(f"{three}/nodes/0/split", json={"attribute": "Wind"})
        together = [[student.post(f"{fork}/step").json()["steps"][0] for fork in (one, two)] for _ in range(3)]
        student.post(f"{one}/nodes/0/prune")
        assert [student.get(fork).json()["nodes"] for fork in (one, two, three)] == [1, 6, 3]
    assert together == [[step, step] for step in client.post(f"{api}/step", json={"count": 3}).json()["steps"]]
