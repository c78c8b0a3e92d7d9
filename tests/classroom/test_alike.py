from tests.classroom.room import new_key

HTMX = {"hx-request": "true"}


def test_a_shared_rendering_equals_each_forks_own(live, api):
    """A parameter that starts with `_` is no part of the place, and has the page rendered afresh."""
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
