"""The rules of whose work goes next. Work is held at gates, so nothing here depends on how long anything takes."""

import asyncio
import contextvars
import json
import secrets
import threading
import time
from concurrent.futures import Future
from contextlib import asynccontextmanager

import httpx
import pytest
from fastapi import FastAPI, Request, Response

from app.config import Config
from app.errors import Forbidden, TooMany, Unavailable
from app.web import WhileConnected, jobs, lane, progress
from app.web.jobs import LARGE_CELLS, QUEUES, SMALL_CELLS, Level, RequestJob, current_job, giving_way
from app.web.queues import KEYS_TO_FILL, TURNS, Queue, Ticket
from app.web.shell import install_shell
from engine import Job, Stopped

PATIENCE = 30
SMALL, LARGE = QUEUES[Level.SMALL], QUEUES[Level.LARGE]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def in_thread(work):
    outcome = Future()

    def run():
        try:
            outcome.set_result(work())
        except Exception as fault:
            outcome.set_exception(fault)

    threading.Thread(target=run, daemon=True).start()
    return outcome


class Held:
    """A job that takes a turn, and keeps it until it is let go."""

    def __init__(self, client, cells):
        self.job, self.began, self.gate = RequestJob(client), threading.Event(), threading.Event()
        self.outcome = in_thread(lambda: self._work(cells))
        until(lambda: self.began.is_set() or self.job.ahead or self.outcome.done())

    def _work(self, cells):
        with self.job.turn(cells):
            self.began.set()
            self.gate.wait(PATIENCE)

    def end(self):
        self.job.stop()
        self.gate.set()
        self.outcome.exception(PATIENCE)


@pytest.fixture
def hold():
    held = []
    yield lambda client, cells: held.append(Held(client, cells)) or held[-1]
    for one in held:
        one.end()
    until(lambda: not any(queue.working or queue.waiting for queue in QUEUES.values()))


@pytest.fixture
def endless_pauses(monkeypatch):
    monkeypatch.setattr(jobs, "PAUSE_SECONDS", PATIENCE)
    monkeypatch.setattr(jobs, "FRESH_SECONDS", PATIENCE)


@pytest.fixture
def click():
    job = RequestJob()
    yield job
    job.stop()


def begin(job):
    contextvars.copy_context().run(job.begin)


def order_of_service(sizes):
    """Of jobs that arrive in this order while one turn is free and the other is taken for good."""
    queue = Queue("jobs", room=100)
    tickets = [Ticket(number, number, cells) for number, cells in enumerate([0, 0, *sizes], -2)]
    for ticket in tickets:
        queue.join(ticket, is_new=True)
    served = []
    while queue.waiting:
        queue.leave(queue.working[-1])
        served.append(queue.working[-1].client)
    return served


def test_turns_go_to_the_smallest_and_to_the_oldest_by_turns():
    assert order_of_service([5, 5, 5, 5]) == [0, 1, 2, 3]
    assert order_of_service([9, 9, 9, 9, 1])[0] == 4
    assert order_of_service([9, 1, 1, 1, 1])[1] == 0


def test_one_key_gets_one_turn_at_a_time(hold):
    first, second, others = hold("ann", LARGE_CELLS), hold("ann", LARGE_CELLS), hold("bob", LARGE_CELLS)
    assert (first.began.is_set(), second.began.is_set(), others.began.is_set()) == (True, False, True)
    first.end()
    assert second.began.wait(PATIENCE)


def test_small_work_waits_for_no_large_job_and_no_picture(hold):
    assert [hold(key, LARGE_CELLS).began.is_set() for key in "abc"] == [True, True, False]
    with RequestJob("a").turn_at(Level.PICTURE, 1), RequestJob("b").turn_at(Level.PICTURE, 1):
        assert [hold(key, LARGE_CELLS - 1).began.is_set() for key in "abc"] == [True, True, False]
        assert hold("a", SMALL_CELLS - 1).began.is_set()


def test_a_full_queue_refuses_at_once_and_one_key_cannot_fill_it(hold):
    share = LARGE.room // KEYS_TO_FILL
    for key in range(1, KEYS_TO_FILL + 1):
        assert not any(hold(key, LARGE_CELLS).outcome.done() for _ in range(share))
        with pytest.raises(TooMany, match=f"You have {share} large jobs"):
            hold(key, LARGE_CELLS).outcome.result()
    with pytest.raises(Unavailable, match=f"has {LARGE.room} large jobs"):
        hold("late", LARGE_CELLS).outcome.result()
    assert hold("late", SMALL_CELLS).began.is_set()


def test_stop_takes_a_waiting_job_out_of_its_queue(hold):
    *_, stopped, last = (hold(key, SMALL_CELLS) for key in "abcd")
    assert last.job.ahead == 3
    stopped.job.stop()
    assert isinstance(stopped.outcome.exception(PATIENCE), Stopped)
    assert (stopped.began.is_set(), last.job.ahead) == (False, 2)


def test_a_study_lets_others_in_between_its_trees_and_is_not_refused_midway(hold, monkeypatch):
    hold("ann", SMALL_CELLS)
    job = RequestJob("bob")
    with job.stage("Growing tree", 0, 2, 100):
        other = hold("cy", SMALL_CELLS)
        assert not other.began.is_set()
    assert other.began.wait(PATIENCE)

    def second_tree():
        with job.stage("Growing tree", 1, 2, 100):
            return job.progress.doing

    monkeypatch.setattr(SMALL, "room", TURNS)
    outcome = in_thread(second_tree)
    until(lambda: SMALL.waiting)
    other.end()
    assert outcome.result(PATIENCE) == "Growing tree 2 of 2"


def test_an_inner_turn_trades_the_outer_one_for_its_own():
    job = RequestJob()
    with job.stage("Fold", 0, 2, 100_000) as inner:
        with inner.turn(100_000, trees=10):
            assert (len(SMALL.working), len(LARGE.working)) == (0, 1)
        inner.report("Pruning")
        assert (len(SMALL.working), len(LARGE.working)) == (1, 0)
    assert not SMALL.working


def test_work_that_lasts_longer_than_it_said_moves_down(monkeypatch):
    job, used = RequestJob(), [0.0]
    monkeypatch.setattr(jobs.time, "thread_time", lambda: used[0])
    with job.turn(0):
        for seconds, working in (0, (0, 0)), (0.1, (1, 0)), (0.5, (1, 0)), (2, (0, 1)), (1000, (0, 1)):
            used[0] = seconds
            job.report("Growing")
            assert (len(SMALL.working), len(LARGE.working)) == working
    assert not LARGE.working


@pytest.mark.parametrize(
    ("cells", "trees", "allowed"),
    [(70, 500, True), (21_000, 500, True), (40_000, 10, True), (40_000, 30, False), (LARGE_CELLS, 1, False)],
)
def test_a_viewer_may_do_any_study_of_a_small_table_and_no_large_work(cells, trees, allowed):
    job = RequestJob()
    job.is_viewer = True

    def refusal(turn):
        try:
            with turn():
                return None
        except Forbidden as error:
            return error

    assert (refusal(lambda: job.stage("Growing tree", 0, trees, cells)) is None) == allowed
    assert (refusal(lambda: job.turn(cells, trees)) is None) == allowed


@pytest.mark.parametrize(("cells", "other"), [(SMALL_CELLS, "click"), (LARGE_CELLS, "click"), (LARGE_CELLS, "small")])
def test_a_job_pauses_until_smaller_work_is_done(endless_pauses, click, hold, cells, other):
    job = RequestJob()
    with job.turn(cells):
        if other == "click":
            begin(click)
            click.report("Growing")  # which does not pause
        end = click.stop if other == "click" else hold("ann", SMALL_CELLS).end
        reported = in_thread(job.give_way)
        until(lambda: job in jobs._pausing)
        end()
        reported.result(PATIENCE / 2)


def test_a_small_job_s_reply_does_not_pause_for_other_small_jobs(endless_pauses, hold):
    job = RequestJob()
    with job.turn(SMALL_CELLS):
        hold("ann", SMALL_CELLS)
    in_thread(job.give_way).result(PATIENCE / 2)


def test_a_long_loop_pauses_for_a_click_and_ends_on_stop(endless_pauses, click):
    job, taken = RequestJob(), []

    def loop():
        job.begin()
        job.step_aside()
        taken.extend(giving_way(range(3)))

    begin(click)
    looping = in_thread(loop)
    until(lambda: job in jobs._pausing)
    job.stop()
    click.stop()
    assert isinstance(looping.exception(PATIENCE), Stopped)
    assert taken == [0]


@pytest.mark.parametrize("limit", ["PAUSE_SECONDS", "FRESH_SECONDS"])
def test_neither_endless_clicks_nor_a_stuck_one_hold_a_job_for_good(endless_pauses, click, hold, monkeypatch, limit):
    monkeypatch.setattr(jobs, limit, 0)
    begin(click)
    assert hold("ann", LARGE_CELLS).began.wait(PATIENCE / 2)


class Site:
    """The real shell around routes whose work waits at a gate."""

    def __init__(self):
        self.app, self.gate = FastAPI(), threading.Event()
        install_shell(self.app, Config())

        @self.app.get("/api/job")
        async def waited(wait: WhileConnected, cells: int):
            return await wait(lambda job: self.work(job, cells))

        @self.app.get("/api/plain-job")
        def plain(cells: int):
            return self.work(current_job(), cells)

        @self.app.get("/job")
        async def followed(request: Request, cells: int):
            return await progress.with_progress(request, lambda job: Response(self.work(job, cells)))

        @self.app.get("/api/click")
        async def click(wait: WhileConnected):
            return await wait(lambda _: threading.get_ident())

        @self.app.get("/api/plain-click")
        def plain_click():
            return 1

    def work(self, job: Job, cells):
        with job.turn(cells):
            self.gate.wait(PATIENCE)
        return "done"

    @asynccontextmanager
    async def client(self):
        async with (
            asyncio.timeout(PATIENCE),
            httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://localhost") as client,
        ):
            yield client


def new_key():
    return {"authorization": f"Bearer {secrets.token_urlsafe(32)}"}


@pytest.mark.parametrize(("path", "has_key"), [("job", True), ("job", False), ("plain-job", True)])
def test_a_class_at_one_address_is_all_served_and_clicks_go_on_meanwhile(path, has_key):
    site = Site()

    async def scenario():
        async with site.client() as client:
            headers = (new_key() if has_key else {} for _ in range(200))
            url = f"/api/{path}?cells={SMALL_CELLS}"
            replies = asyncio.gather(*(client.get(url, headers=each) for each in headers))
            await asyncio.to_thread(until, lambda: len(SMALL.waiting) == 200 - TURNS)
            for url in "/api/click", "/api/plain-click":
                assert (await client.get(url, headers=new_key())).status_code == 200
            site.gate.set()
            assert {reply.status_code for reply in await replies} == {200}

    asyncio.run(scenario())


def test_a_page_hears_how_many_are_ahead_of_it(hold, monkeypatch):
    site, first = Site(), hold("ann", SMALL_CELLS)
    hold("bob", SMALL_CELLS)
    site.gate.set()
    monkeypatch.setattr(progress, "QUICK_SECONDS", 0.001)
    count = SMALL.ahead_of

    def count_and_move_on(ticket):
        ahead = count(ticket)
        first.gate.set()
        return ahead

    monkeypatch.setattr(SMALL, "ahead_of", count_and_move_on)

    async def scenario():
        async with site.client() as client:
            return await client.get(f"/job?cells={SMALL_CELLS}", headers={"hx-request": "true"})

    lines = [json.loads(line) for line in asyncio.run(scenario()).text.splitlines()]
    assert {"doing": "Waiting for its turn: 2 ahead", "share": None} in lines
    assert lines[-1]["body"] == "done"


def test_a_request_that_ends_takes_its_job_out_of_the_queue(hold):
    hold("ann", LARGE_CELLS), hold("bob", LARGE_CELLS)

    async def scenario():
        async with Site().client() as client:
            asking = asyncio.ensure_future(client.get(f"/api/job?cells={LARGE_CELLS}"))
            await asyncio.to_thread(until, lambda: LARGE.waiting)
            asking.cancel()
            await asyncio.to_thread(until, lambda: not LARGE.waiting)
            assert len(LARGE.working) == TURNS

    asyncio.run(scenario())


class Click:
    def __init__(self, of):
        self.lane = of

    def step_aside(self):
        self.lane.leave(self)


def test_clicks_go_in_order_on_one_thread(monkeypatch):
    monkeypatch.setattr(lane, "PATIENCE_SECONDS", PATIENCE)
    own, served = lane.Lane(), []
    for number in range(50):
        own.submit(Click(own), lambda number=number: served.append((number, threading.get_ident())))
    until(lambda: len(served) == 50)
    assert served == [(number, served[0][1]) for number in range(50)]


def test_a_stuck_click_is_left_behind():
    own, gate = lane.Lane(), threading.Event()
    own.submit(Click(own), lambda: gate.wait(PATIENCE))
    own.submit(Click(own), gate.set)
    assert gate.wait(PATIENCE / 2)
