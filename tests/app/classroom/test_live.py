"""The cost of followers, counted on a stand-in for the store."""

import asyncio
from types import SimpleNamespace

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
