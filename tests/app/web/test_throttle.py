import asyncio
import secrets
from contextlib import ExitStack

import httpx
import pytest
from starlette.requests import Request

from app.web.budget import Budget
from app.web.throttle import OPEN_PER_TURN, address_of


def run_with(server, scenario):
    async def run():
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        async with asyncio.timeout(60), httpx.AsyncClient(base_url=server.url, limits=limits, timeout=60) as client:
            await scenario(client)

    asyncio.run(run())


def bearer(key=None):
    return {"Authorization": f"Bearer {key or secrets.token_urlsafe(32)}"}


@pytest.mark.parametrize("disguise", ["one key", "a new key each time"])
def test_a_greedy_client_waits_and_is_then_refused_while_others_are_served(start_probe, key, disguise):
    one_key = disguise == "one key"
    server = start_probe(**{"concurrency_per_key" if one_key else "concurrency_per_address": 2})
    other = bearer() if one_key else {"X-Forwarded-For": "192.0.2.1"}

    async def scenario(client):
        flood = [
            asyncio.create_task(client.get("/api/probe/wait", headers=bearer(key if one_key else None)))
            for _ in range(2 * OPEN_PER_TURN + 1)
        ]
        refused = await next(asyncio.as_completed(flood))
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
        assert (await client.get("/api/probe/gate?release=true", headers=other)).json() == 2
        assert [reply.status_code for reply in await asyncio.gather(*flood)].count(200) == 2 * OPEN_PER_TURN

    run_with(server, scenario)


def test_a_class_behind_one_address_is_not_held_back(live):
    async def student(client, headers):
        async with client.stream("GET", "/api/probe/events", headers=headers) as following:
            await everyone.wait()
            return following.status_code, (await client.post("/api/probe/owner", headers=headers)).status_code

    async def scenario(client):
        statuses = await asyncio.gather(*(student(client, bearer() if seat % 2 else {}) for seat in range(200)))
        assert set(statuses) == {(200, 200)}

    everyone = asyncio.Barrier(200)
    run_with(live, scenario)


def test_a_script_in_sequence_is_not_held_back_even_with_streams_open(client):
    with ExitStack() as streams:
        for _ in range(10):
            streams.enter_context(client.stream("GET", "/api/probe/events"))
        assert {client.post("/api/probe/owner").status_code for _ in range(500)} == {200}


def test_uploads_are_rationed_by_address(stranger):
    def upload(address):
        return stranger.post("/api/probe/upload", files={"file": bytes(900_000)}, headers={"X-Forwarded-For": address})

    assert [upload("192.0.2.2").status_code for _ in range(7)] == [200] * 6 + [429]
    assert upload("192.0.2.3").status_code == 200


def test_a_budget_is_restored_with_time():
    now = 1000
    budget = Budget(10, seconds=100, clock=lambda: now)
    budget.spend("a", 15)
    assert (budget.is_spent("a"), budget.is_spent("b")) == (True, False)
    now += 49
    assert budget.is_spent("a")
    now += 2
    assert not budget.is_spent("a")


def test_an_ipv6_network_is_one_address():
    hosts = "2001:db8::1", "2001:db8::2", "2001:db8:0:1::1", "::ffff:192.0.2.1", "192.0.2.1", "not:an:address"
    addresses = [address_of(Request({"type": "http", "client": (host, 0)})) for host in hosts]
    assert [addresses.index(address) for address in addresses] == [0, 0, 2, 3, 3, 5]
