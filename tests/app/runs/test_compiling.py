"""A first start: kernels are interpreted while another process compiles them."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

from numba.extending import _Intrinsic

from app.datasets.examples import EXAMPLES
from app.runs import compiling
from engine import event_of, interpreting_kernels, start
from engine.interpreting import INTRINSICS
from tests.files import ROOT

# Beside the small examples with their own settings. A large table is cut short by its depth.
FURTHER = [
    ("penguins", {"convention": "rpart", "max_depth": 2, "pruning": "cost_complexity", "cp": 0.05}),
    ("penguins", {"algorithm": "chaid", "max_depth": 1}),
    ("penguin-mass", {"criterion": "absolute_error", "missing": "fractional", "max_depth": 1}),
    ("iris", {"ensemble": "forest", "trees": 2, "class_weight": "balanced"}),
    ("iris", {"algorithm": "c45", "pruning": "rules"}),
    ("iris", {"algorithm": "optimal", "max_depth": 2}),
]
SHARING = """
import sys, pathlib, engine
claims = pathlib.Path(sys.argv[1])
engine.share_compiling(claims)
print(engine.start({"x": [1, 2, 3], "y": ["a", "a", "b"]}).finish().predict({"x": [0, 9]}))
print(sorted(f"{each.__module__}.{each.__name__}" for each in engine.kernels._kernels() if each.signatures))
"""


def outcomes():
    small = [(name, example.settings) for name, example in EXAMPLES.items() if len(example.table()) < 50]
    for name, settings in small + FURTHER:
        model = start(EXAMPLES[name].table(), validation=0.3 * EXAMPLES[name].book_validates, **settings).finish()
        yield name, event_of(model), repr(model.metric("train"))
    screened = {name: [row * step % 101 for row in range(2000)] for step, name in enumerate("abcdefg", 1)}
    yield "screened", event_of(start(screened, validation=0, max_depth=1).finish())


def differences():
    with interpreting_kernels(wait=sys.exit):
        interpreted = list(outcomes())
    assert len(interpreted) > 25
    return [ours[0] for ours, theirs in zip(interpreted, outcomes(), strict=True) if ours != theirs]


def test_interpreted_kernels_store_the_same_bytes():
    """In a process of its own, since a kernel that is loaded is not interpreted."""
    result = subprocess.run(
        [sys.executable, "-m", "tests.app.runs.test_compiling"], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert (result.stdout, result.returncode) == ("[]\n", 0), result.stderr


def test_a_compiler_leaves_alone_the_kernels_that_its_partner_has_claimed(tmp_path):
    def run():
        command = [sys.executable, "-c", SHARING, tmp_path]
        lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
        return list(map(ast.literal_eval, lines))

    predicted, compiled = run()
    assert predicted == ["a", "b"]
    assert "engine.growth.search.attributes._search" in compiled
    assert run() == [predicted, []]


def test_every_intrinsic_can_be_interpreted():
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("engine.")]
    used = {value for module in modules for value in vars(module).values() if isinstance(value, _Intrinsic)}
    assert used == set(INTRINSICS)


def test_small_tables_are_served_while_a_large_one_waits_for_the_compiler(live, client, key, start_server, tmp_path):
    """`live` has had the kernels compiled, so the test can play the compiler's part."""
    table = "x,y\n" + "".join(f"{x},{'ab'[x % 7 > 2]}\n" for x in range(60_000))
    dataset = client.post("/api/datasets", files={"file": ("large.csv", table)}).json()["id"]
    large = client.post("/api/runs", json={"dataset": dataset, "max_depth": 1}).json()["id"]
    (flag := tmp_path / "compiling").touch()
    with (
        start_server(preload=False, compiling=flag, database_url=live.database_url).client(key) as first,
        first.stream("POST", f"/runs/{large}/finish", headers={"HX-Request": "true"}) as reply,
    ):
        lines = map(json.loads, reply.iter_lines())
        assert any(line["doing"].startswith("Preparing the numeric kernels") for line in lines)
        small = first.post("/api/runs", json={"dataset": "iris"}).json()["id"]
        first.post(f"/api/runs/{small}/step").raise_for_status()
        flag.unlink()
        assert list(lines)[-1]["status"] == 200


def test_the_server_goes_on_when_the_compiler_fails(monkeypatch, caplog):
    monkeypatch.setenv(compiling.FLAG, "")
    monkeypatch.setattr(compiling, "kernels_are_missing", lambda: True)
    monkeypatch.setattr(compiling, "COMMAND", [sys.executable, "-c", "exit(3)"])
    compiling.compile_kernels(wait=True)
    assert "ended with status 3" in caplog.text
    assert not Path(os.environ[compiling.FLAG]).exists()


if __name__ == "__main__":
    print(differences())
