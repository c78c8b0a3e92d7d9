"""Start-up, clicks, pruning, memory and growth with the rows: python -m benchmarks.scale"""

import os
import shutil
import subprocess
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from app.runs.compiling import COMMAND
from benchmarks import tables
from benchmarks.serving import megabytes, new_run, served, timed, upload

RUNS, PRESSES = 1000, 12
PRESS_TO_PAINT = """() => new Promise(done => {
  const start = performance.now();
  const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  document.addEventListener("treestep:shown", painted, { once: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
})"""


def report(what, figure, limit=None, unit=""):
    verdict = "" if limit is None else f"under {limit:,}{unit}{'' if figure < limit else ', **missed**'}"
    print(f"| {what} | {figure:,.{0 if figure >= 100 else 1 if figure >= 10 else 2}f}{unit} | {verdict} |", flush=True)


def first_step(server):
    """Seconds from the command until it listens, and until a visitor has gone from the home page to a first step."""
    listening = timed(server.start)[0]
    with server.client(follow_redirects=True) as client:

        def visit():
            client.get("/").raise_for_status()
            run = client.post("/examples/penguins").raise_for_status().url.path
            client.post(f"{run}/step", headers={"HX-Request": "true"}).raise_for_status()

        return listening, listening + timed(visit)[0]


def start_up():
    later, first = [], []
    with served(preload=True) as (server, _):  # which compiles, if need be
        server.settings["preload"] = False
        for _ in range(3):
            server.kill()
            later.append(first_step(server))
            server.kill()
            # Empty folders for the compiled kernels and templates.
            with TemporaryDirectory(ignore_cleanup_errors=True) as empty:
                with patch.dict(os.environ, NUMBA_CACHE_DIR=empty, TMPDIR=empty):
                    first.append(first_step(server)[1])
                server.kill()
    listening, stepped = map(median, zip(*later, strict=True))
    report("From the command to /healthz, after the first start", listening, 1.5, " s")
    report("From the command to a first step, after the first start", stepped, unit=" s")
    report("The same with nothing compiled, as a multiple of that", median(first) / stepped, 2, "x")
    with TemporaryDirectory() as empty:
        seconds, _ = timed(subprocess.run, COMMAND, env=os.environ | {"NUMBA_CACHE_DIR": empty}, check=True)
    report("Compiling every kernel", seconds, 38, " s")


def growth():
    """Each table in a server of its own, so that its peak memory is that table's."""
    first, finish = [], []
    for rows in (100_000, 1_000_000):
        content = tables.as_csv(*tables.classes(rows))
        with served() as (server, client):
            seconds, run = timed(lambda c=client, table=content: "/api" + new_run(c, upload(c, table), validation=0))
            first.append(seconds + timed(client.post, f"{run}/step")[0])
            client.post(f"{run}/undo")
            finish.append(timed(lambda c=client, r=run: c.post(f"{r}/finish").raise_for_status())[0])
            peak = megabytes(server, "VmHWM")
    report("100,000 x 20 CSV, from upload to first decision", first[0], 1.5, " s")
    report("The same for ten times the rows", first[1] / first[0], 13, "x")
    report("Finishing 1,000,000 x 20", finish[1], unit=" s")
    report("The same over finishing 100,000 x 20", finish[1] / finish[0], 13, "x")
    report("Peak memory of the process that read and grew it", peak, 1000, " MB")


def reduced_error():
    x, y = tables.classes(100_000, 10)
    gappy = tables.with_gaps(x[:45_000], 0.05), y[:45_000]
    with served() as (_, client):
        for rows, table, settings in (
            ("whole", (x, y), {}),
            ("fractional", gappy, {"missing": "fractional", "min_leaf": 2}),
        ):
            run = "/api" + new_run(client, upload(client, tables.as_csv(*table)), validation=0.3, test=0, **settings)
            nodes = client.post(f"{run}/finish").json()["nodes"]
            seconds, reply = timed(client.post, f"{run}/prune", json={"method": "reduced_error"})
            assert reply.json()["nodes"] < nodes
            report(f"Reduced-error pruning of {nodes:,} nodes, {rows} rows", seconds, 1, " s")


def many_runs():
    """No two are alike, and the cache is set to 100 MB so that they overflow it."""
    with served(cache_bytes="100MB") as (server, client):
        dataset = upload(client, tables.as_csv(*tables.classes(2000)))
        for seed in range(RUNS):
            client.post(
                f"{new_run(client, dataset, seed=seed)}/finish", headers={"hx-request": "true"}
            ).raise_for_status()
            if seed + 1 in (RUNS // 4, RUNS // 2, RUNS):
                report(
                    f"A process's memory after {seed + 1:,} runs, with a 100 MB cache",
                    megabytes(server, "VmRSS"),
                    unit=" MB",
                )


def clicks():
    with served() as (server, client), sync_playwright() as playwright:
        for dataset, algorithm, steps in (("play-tennis", "id3", 8), ("penguins", "cart", PRESSES)):
            run = new_run(client, dataset, algorithm=algorithm)
            times = [timed(client.post, f"{run}/step", headers={"hx-request": "true"})[0] for _ in range(steps)]
            report(f"A step's round trip through the page, {dataset}", 1000 * median(times), 15, " ms")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(
            base_url=server.url, extra_http_headers={"authorization": client.headers["authorization"]}
        )
        for name, dataset in (("penguins", "penguins"), ("1,000 x 20", upload(client, tables.survey(1000)))):
            page.goto(new_run(client, dataset, seed=1))
            times = []
            for _ in range(PRESSES):
                page.wait_for_timeout(600)
                times.append(page.evaluate(PRESS_TO_PAINT))
            report(f"From key press to paint in Chromium, {name}", median(times), 50, " ms")


def main():
    print("| What | Measured | Target |\n| --- | ---: | --- |")
    for part in (start_up, clicks, reduced_error, growth, many_runs):
        part()


if __name__ == "__main__":
    main()
