import hashlib

import pytest

OWNER = "/api/probe/owner"


def test_a_key_is_minted_once_and_only_when_something_is_made(stranger, live):
    looked = stranger.get(OWNER)
    assert (looked.json(), looked.headers.get("set-cookie")) == (None, None)
    made = stranger.post(OWNER).json()
    assert made["owner"] == hashlib.sha256(made["owner_key"].encode()).hexdigest()
    assert stranger.post(OWNER).json() == {"owner": made["owner"], "owner_key": None}
    with live.client(made["owner_key"]) as script:
        assert script.get(OWNER).json() == made["owner"]
        assert "set-cookie" not in script.post(OWNER).headers


def test_the_cookie_follows_any_reply_and_is_secure_only_on_https(stranger):
    cookie = stranger.post("/probe/redirect").headers["set-cookie"]
    assert cookie.endswith("; Path=/; HttpOnly; SameSite=Lax")
    assert stranger.post(OWNER, headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"] == f"{cookie}; Secure"


def test_a_guessable_key_owns_nothing_and_does_not_fall_back_on_the_cookie(stranger):
    stranger.post(OWNER)
    for token in "Bearer secret", "bearer":
        assert stranger.get(OWNER, headers={"Authorization": token}).json() is None


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Authorization": "Basic YTpi"}, 403),
        ({"Origin": "http://trees.example", "Host": "trees.example"}, 200),
        ({"Origin": "http://trees.example:81", "Host": "trees.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_our_own_pages_and_scripts_may_change_things(stranger, client, headers, status):
    assert stranger.post(OWNER, headers=headers).status_code == status
    assert stranger.get(OWNER, headers=headers).status_code == 200
    if "Authorization" not in headers:
        assert client.post(OWNER, headers=headers).status_code == 200


def test_a_browser_is_refused_a_form_of_another_site(page, live):
    for site, expected in (live.url, "owner_key"), (live.url.replace("127.0.0.1", "localhost"), "another site"):
        page.goto(f"{site}/probe/form?action={live.url}{OWNER}")
        with page.expect_response(f"{live.url}{OWNER}") as reply:
            page.click("button")
        assert expected in reply.value.text()
