"""No request waits for compilation: after warming up, no route needs a kernel or a signature that is not loaded."""

import asyncio
import re
import subprocess
import sys

import httpx
from numba.core.dispatcher import Dispatcher

from app.config import Config
from app.main import create_app
from tests.files import ROOT

RUNS = [
    {"dataset": "golf-unknown", "algorithm": "c45", "validation": 0.3},
    {
        "dataset": "iris",
        "algorithm": "id3",
        "numeric": "equal_width",
        "class_weight": "balanced",
        "order": "best_first",
    },
    {"dataset": "penguins", "convention": "rpart", "max_depth": 2},
    {"dataset": "penguins", "metric": "log_loss", "max_depth": 2},
    {"dataset": "penguins", "algorithm": "chaid", "exhaustive": True},
    {"dataset": "penguin-mass", "criterion": "absolute_error", "missing": "fractional", "max_depth": 2},
    {"dataset": "hours-played", "algorithm": "id3", "alpha_split": 0.5, "validation": 0.3},
    {"dataset": "hours-played", "ensemble": "forest", "trees": 3},
    {"dataset": "golf-unknown", "ensemble": "adaboost", "trees": 3},
    {"dataset": "contact-lenses", "ensemble": "gradient_boosting", "trees": 2},
]
METHODS = ["reduced_error", "cost_complexity", "rules", "auto", "pessimistic", "tidy"]
NOT_CALLED = re.compile(r"\{(?!run_id|node)|/events$|/undo$|/redo$|/prune$")


def signatures():
    return {
        f"{name}.{value.__name__}{signature}"
        for name, module in sys.modules.copy().items()
        if name.startswith(("engine.", "app."))
        for value in vars(module).values()
        if isinstance(value, Dispatcher) and value.__module__ == name
        for signature in value.signatures
    }


async def newly_loaded(database_url):
    app = create_app(Config(database_url=database_url, preload=True))
    routes = [
        (method, path)
        for path, operations in app.openapi()["paths"].items()
        for method in operations
        if "{run_id}" in path and method in ("get", "post") and not NOT_CALLED.search(path)
    ]
    async with (
        app.router.lifespan_context(app),
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client,
    ):
        warm, answered = signatures(), 0
        for settings in RUNS:
            run = (await client.post("/api/runs", json=settings)).json()["id"]
            await client.post(f"/api/runs/{run}/finish")
            for page in (f"/runs/{run}", f"/runs/{run}?node=0"):
                (await client.get(page)).raise_for_status()
            for method, path in sorted(routes):
                reply = await client.request(
                    method, path.format(run_id=run, node=0), json={} if method == "post" else None
                )
                assert reply.status_code < 500, path
                answered += reply.is_success
            saved = {"file": (await client.get(f"/api/runs/{run}/save")).content}
            (await client.post("/api/runs/open", files=saved)).raise_for_status()
            for method in METHODS:
                await client.post(f"/api/runs/{run}/prune", json={"method": method})
                await client.post(f"/api/runs/{run}/predict", json={"rows": [{}]})
        large = "a,b,c,d,e,f,g,y\n" + "".join(f"{row % 97}," * 7 + f"{row % 3 / 2}\n" for row in range(3000))
        dataset = (await client.post("/api/datasets", files={"file": ("large.csv", large)})).json()["id"]
        run = (
            await client.post("/api/runs", json={"dataset": dataset, "validation": 0, "columns": {"y": "numeric"}})
        ).json()["id"]
        (await client.post(f"/api/runs/{run}/finish")).raise_for_status()
        assert answered > 15 * len(RUNS)
        return sorted(signatures() - warm)


def test_warming_up_loads_every_kernel(tmp_path):
    """In a process of its own, since other tests load kernels too."""
    command = [sys.executable, "-m", "tests.app.runs.test_warming", f"sqlite:///{tmp_path / 'warm.db'}"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (result.stdout, result.returncode) == ("[]\n", 0), result.stderr


if __name__ == "__main__":
    print(asyncio.run(newly_loaded(sys.argv[1])))
