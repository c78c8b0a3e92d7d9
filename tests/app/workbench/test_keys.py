"""Moving a key to another browser."""

import re

import httpx
import pytest

from app.errors import TooLarge
from app.storage import Store
from app.storage.datasets import NewDataset
from app.web.caller import COOKIE
from tests.clients import create_run, new_key, ok

CSV = "x,y\n1,a\n2,b\n3,a\n"


@pytest.fixture
def browsers(client):
    """Two that hold their keys in cookies, each with a run on a table of its own."""
    with httpx.Client(base_url=client.base_url) as first, httpx.Client(base_url=client.base_url) as second:
        yield [(each, create_run(each, csv=CSV)["id"]) for each in (first, second)]


def key_of(browser):
    reply = browser.get("/mine/key")
    assert reply.headers["cache-control"] == "no-store"
    return re.search(r"<code>(.{43})</code>", reply.text)[1]


def runs_of(browser):
    return {run["id"] for run in ok(browser.get("/api/runs"))["runs"]}


def test_both_browsers_get_everything_when_keys_are_merged(browsers):
    (first, one), (second, other) = browsers
    key = key_of(first)
    assert key not in first.get("/mine").text
    reply = second.post("/mine/key/enter", data={"key": f" {key}\n", "own": "merge"})
    assert (reply.status_code, reply.headers["location"]) == (303, "/mine")
    assert runs_of(first) == runs_of(second) == {one, other}
    ok(first.post(f"/api/runs/{other}/step"))
    ok(first.post(f"/api/datasets/{ok(first.get(f'/api/runs/{other}'))['settings']['dataset']}/reread", json={}), 201)


def test_what_a_browser_has_is_left_only_by_choice_and_its_old_key_still_opens_it(browsers):
    (first, one), (second, other) = browsers
    old = key_of(second)
    assert second.post("/mine/key/enter", data={"key": key_of(first)}).status_code == 422
    assert runs_of(second) == {other}
    second.post("/mine/key/enter", data={"key": key_of(first), "own": "leave"})
    assert runs_of(first) == runs_of(second) == {one}
    second.post("/mine/key/enter", data={"key": old, "own": "leave"})
    assert runs_of(second) == {other}


@pytest.mark.parametrize("key", ["", "too-short-for-a-key", "A" * 43, new_key()], ids=range(4))
def test_a_wrong_key_changes_nothing_and_is_not_repeated(browsers, key):
    (browser, run), _ = browsers
    reply = browser.post("/mine/key/enter", data={"key": key, "own": "merge"})
    assert reply.status_code == 422
    assert not key or key not in reply.text
    assert runs_of(browser) == {run}


@pytest.mark.parametrize("headers", [{"sec-fetch-site": "same-site"}, {"origin": "https://other.example"}])
def test_another_site_cannot_change_a_browsers_key(browsers, headers):
    (first, _), (second, other) = browsers
    form = {"key": key_of(first), "own": "merge", "kept": "true"}
    for action in ("enter", "replace", "forget"):
        assert second.post(f"/mine/key/{action}", data=form, headers=headers).status_code == 403
        assert "set-cookie" not in second.get(f"/mine/key/{action}", params=form).headers
    assert runs_of(second) == {other}


def test_a_key_can_be_replaced_and_forgotten(browsers):
    (browser, run), _ = browsers
    old = {"authorization": f"Bearer {key_of(browser)}"}
    browser.post("/mine/key/replace")
    assert runs_of(browser) == {run}
    assert browser.get(f"/api/runs/{run}", headers=old).status_code == 404
    key = key_of(browser)
    assert browser.post("/mine/key/forget").status_code == 422
    browser.post("/mine/key/forget", data={"kept": "true"})
    assert COOKIE not in browser.cookies
    browser.post("/mine/key/enter", data={"key": key})
    assert runs_of(browser) == {run}


def test_keys_that_would_pass_the_quota_together_stay_apart(tmp_path):
    store = Store(f"sqlite:///{tmp_path / 'keys.db'}", max_owner_bytes=1500)
    for owner in "ab":
        store.datasets.add(NewDataset(owner, "table", {}, "table.csv", bytes(500), bytes(500)))
    with pytest.raises(TooLarge):
        store.owners.hand_over("a", "b")
    assert store.owners.belongings("a") == store.owners.belongings("b") == (1, 0, 0, 0)
    store.close()
