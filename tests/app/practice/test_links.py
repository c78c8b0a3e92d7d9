"""Mail, social sites and course pages add parameters of their own to a link."""

import httpx

from tests.clients import ok, run_page

ADDED = {"utm_source": "mail", "utm_campaign": "a&b", "fbclid": "IwAR0-x_y", "gclid": "", "anything[]": "1"}


def test_every_page_that_is_linked_to_opens_with_unknown_parameters(client, stranger):
    run = run_page(client, steps=1)
    code = ok(client.post(f"/api{run}/share"))["join_code"]
    assignment = ok(client.post("/api/assignments", json={"title": "Week 1"}), 201)
    public = ["/", "/docs", "/mine", "/exercises", "/exercises?seed=1", "/exercises/key?seed=1&topic=adaboost"]
    public += ["/join", f"/join?code={code}", "/assignments/new", httpx.URL(assignment["url"]).path]
    public += [run + page for page in ("", "/live", "/embed", "/embed/live", "/solution", "/fork", "/export")]
    own = [f"{run}/practise", f"{run}?lesson=entropy", f"/assignments/{assignment['id']}", "/data/iris"]
    for visitor, paths in (stranger, public), (client, own):
        replies = {path: visitor.get(httpx.URL(path).copy_merge_params(ADDED), follow_redirects=True) for path in paths}
        assert {path: reply.status_code for path, reply in replies.items()} == dict.fromkeys(paths, 200)
