"""The server's background tasks, on a stand-in for the store: what followers cost, and what a fault does."""

import asyncio
from types import SimpleNamespace

import pytest

from app import main
from app.config import Config
from app.errors import Unavailable
from app.runs import live
from app.storage.runs import Mark


class Runs:
    def __init__(self):
        self.revision, self.polls, self.made, self.outage = 0, 0, 0, 0

    def marks(self, run_ids):
        self.polls += 1
        if self.outage:
            self.outage -= 1
            raise Unavailable
        return dict.fromkeys(run_ids, Mark(self.revision, 0, 0))

    def make(self):
        self.made += 1
        return b"%d" % self.revision


def test_200_followers_share_each_poll_and_each_rendering_and_outlast_an_outage(monkeypatch):
    monkeypatch.setattr(live, "RETRY_SECONDS", 0.01)
    runs = Runs()

    async def lecture():
        hub = live.Live(SimpleNamespace(runs=runs))
        followers = [hub.follow(live.Feed("run", "view", False, runs.make)) for _ in range(200)]
        for runs.revision, runs.outage in ((0, 0), (1, 0), (2, 3)):
            assert set(await asyncio.gather(*map(anext, followers))) == {b"%d" % runs.revision}
        for follower in followers:
            await follower.aclose()
        await asyncio.sleep(2 * live.POLL_SECONDS)
        polls = runs.polls
        await asyncio.sleep(2 * live.POLL_SECONDS)
        assert runs.polls == polls  # nobody is left to poll for

    asyncio.run(lecture())
    assert runs.made == 3
    assert runs.polls < 50


def failing(work, times):
    faults = [ValueError("a user's secret")] * times

    def attempt(*arguments):
        if faults:
            raise faults.pop()
        return work(*arguments)

    return attempt


@pytest.mark.parametrize("faulty", ["marks", "make"])
def test_followers_outlast_any_fault_which_is_logged_once_without_its_message(monkeypatch, caplog, faulty):
    monkeypatch.setattr(live, "RETRY_SECONDS", 0)
    monkeypatch.setattr(live, "POLL_SECONDS", 0.001)
    runs = Runs()
    setattr(runs, faulty, failing(getattr(runs, faulty), 3))

    async def lecture():
        follower = live.Live(SimpleNamespace(runs=runs)).follow(live.Feed("run", "view", False, runs.make))
        for runs.revision in (0, 1):
            assert await anext(follower) == b"%d" % runs.revision
        await follower.aclose()

    asyncio.run(lecture())
    assert (len(caplog.records), "ValueError" in caplog.text, "secret" in caplog.text) == (1, True, False)


def test_sweeping_outlasts_any_fault(monkeypatch):
    monkeypatch.setattr(main, "SWEEP_SECONDS", 0)

    async def serve():
        swept, loop = asyncio.Event(), asyncio.get_running_loop()
        sweep = failing(lambda _: loop.call_soon_threadsafe(swept.set), 2)
        sweeper = asyncio.create_task(main.keep_sweeping(SimpleNamespace(config=Config(), sweep=sweep)))
        await asyncio.wait([sweeper, asyncio.create_task(swept.wait())], return_when=asyncio.FIRST_COMPLETED)
        assert not sweeper.done()

    asyncio.run(serve())
