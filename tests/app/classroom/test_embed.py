"""What the embed holds: the run's steps, then the algorithm's, and nothing that a stranger may not have."""

import re

import numpy as np
import pytest

from app.classroom import embed
from tests.app.classroom.room import shared_run
from tests.app.classroom.test_access import GAINS
from tests.app.players import opening_of, steps_in
from tests.clients import ok


def shared(client, *dataset, **settings):
    path = f"/runs/{shared_run(client, *dataset, **settings)['id']}"
    return f"{path}/embed", f"/api{path}"


def table(rows, columns):
    cells = np.random.default_rng(0).integers(0, 3, (rows, columns))
    return "\n".join([",".join(f"x{at}" for at in range(columns)), *(",".join(map(str, row)) for row in cells)])


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [
        ("play-tennis", {"pruning": "reduced_error"}),
        ("contact-lenses", {"algorithm": "c45"}),
        ("play-tennis", {"algorithm": "optimal", "max_depth": 2}),
        ("adaboost-ten-points", {"algorithm": "cart", "ensemble": "adaboost", "trees": 3}),
    ],
)
def test_a_run_at_its_root_holds_the_steps_that_finishing_it_takes(client, stranger, dataset, settings):
    page, api = shared(client, dataset, **settings)
    before, reply = ok(client.get(api)), stranger.get(page)
    assert (opening_of(reply.text), ok(client.get(api)), "set-cookie" in reply.headers) == (0, before, False)
    last = ok(client.post(f"{api}/finish"))["step"]
    finished = stranger.get(page).text
    assert (opening_of(finished), list(steps_in(finished))) == (last, list(range(last + 1)))
    assert steps_in(reply.text) == steps_in(finished)


def test_it_goes_on_from_a_split_by_hand_and_with_the_pruning_that_is_under_way(client, stranger):
    page, api = shared(client)
    ok(client.post(f"{api}/nodes/0/split", json={"attribute": "Temperature"}))
    steps = steps_in(stranger.get(page).text)
    assert "Split on Temperature This split was chosen by hand." in steps[1]
    assert len(steps) - 1 == ok(client.post(f"{api}/finish"))["step"]
    ok(client.post(f"{api}/prune/step", json={"method": "cost_complexity", "cp": 1}))
    steps = steps_in(stranger.get(page).text)
    ok(client.post(f"{api}/prune", json={"method": "cost_complexity", "cp": 1}))
    assert (len(steps) - 1, ok(client.get(api))["leaves"]) == (ok(client.get(api))["step"], 1)


def test_the_query_says_where_it_opens(client, stranger):
    page, api = shared(client, "adaboost-ten-points", algorithm="cart", ensemble="adaboost", trees=3)
    ok(client.post(f"{api}/step", json={"count": 7}))
    opening = {"": 7, "step=2": 2, "step=12": 12, "step=999": 14, "step=-1&member=x": 7, "member=99": 7}
    opening |= {"member=0": 4, "member=0&step=2": 2, "member=1&step=12": 9, "member=2": 14}
    assert {query: opening_of(stranger.get(f"{page}?{query}").text) for query in opening} == opening


def test_a_long_run_comes_in_pages_that_lead_to_each_other(client, stranger):
    page, _ = shared(client, "noisy", algorithm="cart")
    text = stranger.get(f"{page}?step=80").text
    first, *_, last = held = list(steps_in(text))
    assert held == list(range(first, last + 1))
    assert 60 < first < 70 < 100 < last < first + embed.LIMITS.steps
    assert re.findall(r'href="[^"]*/embed\?step=(\d+)"', text) == [str(first - 1), str(last + 1)]


def test_a_stranger_grows_nothing_on_a_large_table(client, stranger):
    page, api = shared(client, csv=table(26_000, 20), validation=0)
    ok(client.post(f"{api}/step", json={"count": 12}))
    steps = steps_in(stranger.get(f"{page}?step=500").text)
    assert list(steps) == list(range(3, 13))
    assert embed.NO_FURTHER in steps[12]
    assert [stranger.get(f"{page}/check?step={step}").text for step in (12, 13)] == ["", embed.NO_FURTHER]


def test_a_vote_leaves_only_the_tree_until_the_reveal(client, stranger):
    page, api = shared(client)
    assert GAINS.search(stranger.get(page).text)
    ok(client.post(f"{api}/question"), 201)
    for query in "", "?step=1":
        text = stranger.get(page + query).text
        assert (list(steps_in(text)), GAINS.search(text), "Vote in a new tab" in text) == ([0], None, True)
    assert "The room is voting" in stranger.get(f"{page}/check").text
    ok(client.post(f"{api}/question/reveal"))
    assert "Split on Outlook" in steps_in(stranger.get(page).text)[1]
    assert stranger.get(f"{page}/check").status_code == 204


def test_while_it_is_presented_a_new_frame_ends_at_the_projector(client, stranger):
    page, api = shared(client)
    path = api.removeprefix("/api")
    ok(client.post(f"{api}/finish"))
    for query, held, has_gains in ("step=0", [0], False), ("step=1", [0, 1], True), ("step=1&conceal=1", [1], False):
        client.get(f"{path}?present=1&{query}").raise_for_status()
        steps = steps_in(stranger.get(f"{page}?step=5").text)
        assert (list(steps), bool(GAINS.search(str(steps)))) == (held, has_gains)
        assert embed.PRESENTED in steps[held[-1]]
        assert [stranger.get(f"{page}/check{asked}").text for asked in ("", "?step=5")] == ["", embed.PRESENTED]
    client.post(f"{path}/present/exit")
    assert opening_of(stranger.get(f"{page}?step=5").text) == 5


@pytest.mark.parametrize(("host", "named"), [("trees.example.edu:8000", " http://trees.example.edu:8000"), ("a;b", "")])
def test_its_policy_names_its_own_server_for_a_sandboxed_frame(client, host, named):
    policy = client.get(shared(client)[0], headers={"host": host}).headers["content-security-policy"]
    assert (policy.partition(";")[0], "frame-ancestors" in policy) == (f"default-src 'self'{named}", False)


def test_only_the_configured_sites_may_frame_it_or_its_refusal(start_server, key):
    with start_server(frame_ancestors="https://courses.example.edu").client(key) as client:
        page, api = shared(client)
        replies = [client.get(page), client.get(f"{page}/live")]
        client.delete(f"{api}/share")
        replies.append(client.get(page))
    assert [reply.status_code for reply in replies] == [200, 200, 404]
    assert embed.NOT_SHARED in replies[-1].text
    for reply in replies:
        assert reply.headers["content-security-policy"].endswith("; frame-ancestors https://courses.example.edu")
