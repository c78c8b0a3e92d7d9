"""With 1,000 classes, whatever is nodes or rows times classes is streamed or refused, under a cap on memory."""

import asyncio
import json
import random
import re
import resource
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from app.config import Config
from app.errors import TooLarge
from app.web.chunked import chunked, json_pieces
from engine.evaluation import predicting
from engine.growth import draft
from engine.growth.overrides import Override
from engine.growth.sparse import SparseRows
from engine.tree.listing import nodes_of
from tests.app.exports.running import exported
from tests.app.models import grown, planted, planted_at_random
from tests.clients import create_run, finished, ok, run_page
from tests.engine.models import decision

MB = 1_000_000
SETTINGS = {"target": "y", "validation": 0, "criterion": "entropy"}


def table(rows):
    draw = random.Random(0)
    return "x,y\n" + "".join(f"{draw.random():.9f},class {row % 1000}\n" for row in range(rows))


@contextmanager
def capped(server, more):
    """The server may take only so many more bytes."""
    if sys.platform != "linux":
        pytest.skip("only Linux limits another process's memory")
    pid = server.process.pid
    held = 1024 * int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    limits = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (held + more, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_DATA, limits)


def occurrences(client, text, method, url, **request):
    with client.stream(method, url, headers={"accept-encoding": "identity"}, **request) as reply:
        assert reply.status_code == 200
        return reply.read().count(text)


def test_large_replies_are_streamed(live, client, stranger):
    url, run = finished(client, csv=table(2500).encode(), **SETTINGS)
    ok(client.post(f"{url}/share"))
    with capped(live, 100 * MB):
        assert occurrences(stranger, b'"class 7"', "GET", f"{url}/tree") >= run["nodes"] > 4900
        assert occurrences(stranger, b'"probabilities"', "GET", f"{url}/export/json") == run["nodes"]
        for using in "tree", "rules":
            asked = {"rows": [{}] * 3000, "using": using}
            assert occurrences(stranger, b'"class 7":', "POST", f"{url}/predict", json=asked) == 3000
        refused = stranger.post(f"{url}/predict", json={"rows": [{}] * 3000 + [{"x": "tall"}]})
        assert (refused.status_code, "in row 3001" in refused.text) == (422, True)


def test_many_steps_are_streamed(live, client):
    url = f"/api{run_page(client, csv=table(2000).encode(), **SETTINGS)}"
    with capped(live, 200 * MB):
        assert occurrences(client, b'"candidates"', "POST", f"{url}/step", json={"count": 800}) == 800


def test_a_tree_that_is_too_large_is_refused_before_it_takes_its_room(live, client):
    run = create_run(client, csv=table(60_000).encode(), **SETTINGS)
    with capped(live, 600 * MB):  # the 100,000 nodes allowed would take 800
        refused = client.post(f"/api/runs/{run['id']}/finish")
    assert (refused.status_code, "limit of 100,000 nodes" in refused.text) == (413, True)


@pytest.mark.parametrize("order", ["breadth_first", "depth_first", "best_first"])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_tree_that_is_held_as_a_draft_is_the_same_tree(monkeypatch, order, classes):
    root = planted_at_random(1, rows=200, classes=classes, order=order)
    usual = root.stepped().tree
    monkeypatch.setattr(draft, "MANY_STATS", 20)
    for tree in root.stepped().tree, root.stepped(40).stepped().tree:
        assert tree.step == usual.step
        assert tree.agrees_with(usual)


def test_sparse_rows_come_back_bit_for_bit():
    dense = np.random.default_rng(0).choice([0.0, 0.0, 0.0, -0.0, 1.5, np.nan], (50, 3))
    sparse, rows = SparseRows(dense[:0]), np.array([49, 0, 7, 7, 20])
    for part in np.split(dense, [1, 20, 20]):
        sparse.extend(part)
    assert sparse.take(rows).tobytes() == dense[rows].tobytes()


def test_batches_predict_as_single_rows_do(monkeypatch):
    model = grown("golf-unknown", algorithm="c45")
    rows = [{"Outlook": "sunny"}, {}, {"Humidity": 70}, {"Outlook": "rain", "Humidity": 95}, {"Outlook": "fog"}]
    monkeypatch.setattr(predicting, "BATCH_FIGURES", 20)
    assert predicting.predictions(model, rows) == [predicting.predictions(model, [row])[0] for row in rows]
    with pytest.raises(TooLarge, match="fewer at a time"):
        predicting.predictions(planted("golf-unknown", Config(max_cells=9)), rows)


def test_what_cannot_be_streamed_is_sparse_or_refused():
    rows = "".join(f"kind {row % 1100},class {row % 1000}\n" for row in range(2200))
    model = planted(f"x,y\n{rows}", algorithm="id3", target="y", columns={"x": "nominal"}).stepped(1)
    assert {"class 0": 1, "class 100": 1} in [branch.counts for branch in decision(model).split.branches]
    with pytest.raises(TooLarge, match="too large to include"):
        nodes_of(grown(table(1200), **SETTINGS))


def test_json_in_pieces_is_json():
    fields = {"none": iter([]), 'a"b': iter([{"x": np.inf}, "é"]), "last": [1]}
    assert json.loads("".join(json_pieces(fields))) == {"none": [], 'a"b': [{"x": None}, "é"], "last": [1]}


def test_a_stream_stops_when_its_reader_hangs_up():
    made, messages = count(), asyncio.Queue()

    async def send(message):
        if message.get("body"):
            await messages.put({"type": "http.disconnect"})

    reply = chunked(("x" * MB for _ in zip(range(100), made, strict=False)), "text/plain")
    asyncio.run(reply({"type": "http"}, messages.get, send))
    assert next(made) < 5


@pytest.mark.parametrize("name", ["python", "sql"])
def test_code_that_repeats_too_many_probabilities_is_refused(name):
    rows = "".join(f"half {row % 2},kind {row},class {row // 2 % 1000}\n" for row in range(4000))
    columns = {"a": "nominal", "b": "nominal"}
    root = planted(f"a,b,y\n{rows}", algorithm="id3", target="y", missing="fractional", columns=columns)
    with pytest.raises(TooLarge, match="probabilities"):  # each of 4,000 empty leaves answers as its parent does
        exported(root.split_at(0, Override(attribute="a")).stepped(), name)
