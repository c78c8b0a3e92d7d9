"""What the classroom's tests have in common."""

import json
import re
from contextlib import contextmanager

from tests.clients import create_run, new_key
from tests.files import EXAMPLE_FILES

TENNIS = (EXAMPLE_FILES / "play-tennis.csv").read_bytes()


def private_run(client, dataset="play-tennis", **settings):
    return create_run(client, dataset, **{"algorithm": "id3"} | settings)


def shared_run(client, dataset="play-tennis", **settings):
    return client.post(f"/api/runs/{private_run(client, dataset, **settings)['id']}/share").raise_for_status().json()


def vote(server, api, attribute, key=None, **more):
    with server.client(key or new_key()) as voter:
        return voter.post(f"{api}/question/vote", json={"attribute": attribute, **more})


@contextmanager
def following(client, path):
    """The stream's events, as pairs of name and data."""

    def events(lines):
        name = None
        for line in lines:
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)

    with client.stream("GET", path, timeout=30) as reply:
        assert reply.raise_for_status().headers["content-type"].startswith("text/event-stream")
        yield events(reply.iter_lines())


def until(events, holds):
    """Followers may skip states, so a test waits for the one that it expects."""
    for _, (name, data) in zip(range(50), events, strict=False):
        if name != "withdrawn" and holds(data):
            return data
    raise AssertionError("The stream never showed it")


def scene_of(client, run):
    """What a phone shows that opens the run's live view now."""
    return client.get(f"/runs/{run['id']}/live").raise_for_status().text


def class_run(client, run):
    """The id of the run that this run's join code now leads to."""
    return client.get(f"/api/join/{run['join_code']}").raise_for_status().json()["id"]


def run_in(reply):
    """The id of the run that a reply redirects to."""
    return re.search(r"/runs/(\w+)", reply.headers.get("location") or reply.headers["hx-redirect"])[1]


def text_of(html, element_id):
    inside = re.search(rf'<(\w+) id="{element_id}"[^>]*>(.*?)</\1>', html, re.DOTALL)[2]
    return " ".join(re.sub("<[^>]*>", " ", inside).split())
