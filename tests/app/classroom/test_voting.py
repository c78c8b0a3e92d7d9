from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.classroom.room import following, private_run, until, vote
from tests.clients import new_key

ATTRIBUTES = ["Outlook", "Temperature", "Humidity", "Wind"]


def tally(client, api):
    return list(client.get(f"{api}/question").json()["votes"].values())


def test_a_key_has_one_vote_and_viewers_see_the_tally_only_with_the_answer(client, live, stranger, api):
    question = client.post(f"{api}/question").json()
    assert (question["node"], question["options"], question["revealed"]) == (0, ATTRIBUTES, False)
    for attribute in ("Wind", "Wind", "Outlook"):  # the first brings a cookie
        assert stranger.post(f"{api}/question/vote", json={"attribute": attribute}).json()["votes"] is None
    vote(live, api, "Humidity")
    assert tally(client, api) == [1, 0, 1, 0]
    assert stranger.get(f"{api}/question").json()["votes"] is None
    assert stranger.get(f"{api}/nodes/0").status_code == 403

    client.post(f"{api}/question/reveal")
    assert vote(live, api, "Wind").status_code == 409
    assert tally(stranger, api) == [1, 0, 1, 0]
    assert stranger.get(f"{api}/nodes/0").json()["candidates"][0]["gain"] == pytest.approx(0.2467, abs=1e-4)
    assert stranger.post(f"{api}/fork").status_code == 201


def test_the_tally_is_live_for_the_lecturer_alone(client, live, stranger, api):
    client.post(f"{api}/question")
    with following(client, f"{api}/events") as own, following(stranger, f"{api}/events") as others:
        assert next(others)[1]["question"]["votes"] is None
        vote(live, api, "Wind")
        until(own, lambda update: update["question"]["votes"]["Wind"] == 1)
        client.post(f"{api}/question/reveal")
        assert next(others)[1]["question"]["revealed"]  # the vote itself sent them nothing


def test_votes_cast_at_once_all_count(client, live, api):
    client.post(f"{api}/question")
    keys = [new_key() for _ in range(20)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: vote(live, api, ATTRIBUTES[n % 4], keys[n % 20]), range(40)))
    assert {reply.status_code for reply in replies} == {200}
    assert tally(client, api) == [5, 5, 5, 5]


@pytest.mark.parametrize(("choice", "reason"), [("Wind", "by_hand"), ("Outlook", "best")])
def test_applying_the_rooms_choice(client, live, api, choice, reason):
    client.post(f"{api}/question")
    assert client.post(f"{api}/question/apply").status_code == 409  # nobody has voted
    vote(live, api, choice)
    vote(live, api, "Humidity")
    assert client.post(f"{api}/question/apply").status_code == 409  # a tie
    assert client.post(f"{api}/question/apply", json={"attribute": "Temperature"}).status_code == 409
    vote(live, api, choice)
    assert client.post(f"{api}/question/apply").json()["step"] == 1
    root = client.get(f"{api}/nodes/0").json()
    assert (root["attribute"], root["reason"]) == (choice, reason)
    assert client.get(f"{api}/question").status_code == 404


def test_a_new_question_starts_afresh_and_passes_over_pure_nodes(client, live, api):
    old = client.post(f"{api}/question").json()
    vote(live, api, "Wind")
    client.post(f"{api}/step", json={"count": 2})  # the next node is Overcast, which is pure
    question = client.post(f"{api}/question").json()
    node = next(node for node in client.get(f"{api}/tree").json()["nodes"] if node["id"] == question["node"])
    assert node["test"]["values"] == ["Rain"]
    assert question["votes"] == {"Temperature": 0, "Humidity": 0, "Wind": 0}
    assert vote(live, api, "Wind", question=old["id"]).status_code == 409
    assert [vote(live, api, name).status_code for name in ("Outlook", "PlayTennis", "\0")] == [422] * 3


@pytest.mark.parametrize("ending", ["POST /step", "DELETE /question", "DELETE /share"])
def test_what_ends_a_question(client, stranger, api, ending):
    client.post(f"{api}/question")
    method, path = ending.split()
    client.request(method, api + path).raise_for_status()
    client.post(f"{api}/share")
    assert stranger.get(f"{api}/question").status_code == 404
    assert stranger.post(f"{api}/fork").status_code == 201


def test_questions_that_cannot_be_asked(client, api):
    assert client.post(f"/api/runs/{private_run(client)['id']}/question").status_code == 409
    assert client.post(f"{api}/question", json={"node": 5}).status_code == 404
    assert client.post(f"{api}/question", json={"revision": 5}).status_code == 409
    client.post(f"{api}/finish")
    assert client.post(f"{api}/question", json={"node": 0}).status_code == 422
    assert client.post(f"{api}/question").status_code == 409


def test_voting_needs_no_javascript(client, stranger, run, api):
    question = client.post(f"{api}/question").json()
    form = {"question": question["id"], "attribute": 3}
    assert "You voted for Wind" in stranger.post(f"/runs/{run['id']}/vote", data=form, follow_redirects=True).text
    assert stranger.post(f"/runs/{run['id']}/vote", data=form | {"attribute": 10**30}).status_code == 422
    assert tally(client, api) == [0, 0, 0, 1]
