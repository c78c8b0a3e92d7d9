"""A lesson with a class, from the join code to Stop sharing, on each database, with lost replies and a restart."""

import re
from contextlib import ExitStack

import httpx

from tests.app.classroom.room import class_run, following, run_in, scene_of, text_of, until
from tests.clients import HTMX, ok


def losing_the_reply(phone, path, data):
    """The server acts, but the browser hears nothing, not even a cookie. So the student presses again."""
    cookies = httpx.Cookies(phone.cookies)
    phone.post(path, data=data, headers=HTMX)
    phone.cookies = cookies
    return phone.post(path, data=data, headers=HTMX).raise_for_status()


def test_a_lesson_with_a_class(start_server, database_url, key):
    server = start_server(database_url=database_url)
    with ExitStack() as stack:
        lecturer, late, *phones = (stack.enter_context(server.client(its)) for its in (key, None, None, None))

        def stage(number, shown):
            reply = lecturer.post(f"/lessons/gain-ratio/{number}?present=1", data={"shown": shown})
            lecturer.get(reply.headers["location"]).raise_for_status()
            return run_in(reply)

        first = stage(1, "")
        run = ok(lecturer.post(f"/api/runs/{first}/share"))
        for phone in phones:
            phone.get(f"/join?code={run['join_code']}", follow_redirects=True).raise_for_status()
        with following(phones[0], f"/runs/{first}/live/events") as scenes:
            second = stage(3, stage(2, first))
            assert second != first
            until(scenes, lambda scene: f"/runs/{second}/fork" in scene)
            page, api = f"/runs/{second}", f"/api/runs/{second}"
            ok(lecturer.post(f"{api}/rewind", json={"step": 0}))
            question = ok(lecturer.post(f"{api}/question"), 201)["id"]
            until(scenes, lambda scene: 'id="ballot"' in scene)
        for phone in phones:
            losing_the_reply(phone, f"{page}/vote", {"attribute": 1, "question": question})

        server.kill()
        server.start()
        assert sum(ok(lecturer.get(f"{api}/question"))["votes"].values()) == 2
        assert 'id="ballot"' in late.get(f"/join?code={run['join_code']}", follow_redirects=True).text
        lecturer.post(f"{page}/question/apply?present=1", headers=HTMX).raise_for_status()
        assert late.get(f"{api}/export/python").status_code == 403

        with following(lecturer, f"{page}/hand-ins/events") as arrivals:
            for number, phone in enumerate(phones):
                fork = f"/runs/{run_in(phone.post(f'{page}/fork'))}"
                phone.post(f"{fork}/{('step', 'finish')[number]}")
                assert "You handed in" in losing_the_reply(phone, f"{fork}/hand-in", {"name": f"Team {number}"}).text
            until(arrivals, lambda state: state.startswith("2 "))
        shown = lecturer.get(f"{page}?present=1&tab=forks").text
        assert text_of(shown, "forks-count") == "2 forks handed in"
        projected = lecturer.post(re.search('action="([^"]*/project[^"]*)"', shown)[1].replace("&amp;", "&"))
        assert "(handed in)" in text_of(scene_of(phones[0], run), "run-name")
        shown = lecturer.get(projected.headers["location"]).text
        lecturer.post(re.search('id="projected"[^>]* action="([^"]*)"', shown)[1].replace("&amp;", "&"))
        assert class_run(late, run) == second

        with following(phones[0], f"/runs/{first}/live/events") as scenes:
            assert stage(2, second) == first == class_run(late, run)
            lecturer.post(f"/runs/{first}/withdraw")
            assert list(scenes)[-1][0] == "withdrawn"
        assert {late.get(f"/api/runs/{each}").status_code for each in (first, second, run_in(projected))} == {404}
    assert "ERROR" not in server.log
