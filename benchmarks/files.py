"""Files in and out through the API, against polars' best time for reading the same file: python -m benchmarks.files"""

import io

import numpy as np
import polars as pl

from benchmarks import tables
from benchmarks.serving import new_run, served, timed, upload

ROWS, TRIES = 300_000, 3
TARGETS = {"Upload, and create a run": 10, "Score with the unpruned tree": 20, "Save": None, "Open the saved run": 15}


def export(rows):
    """As an analyst's: 6 columns of floats, 4 of whole numbers, 5 of categories, 2 of dates and a class, with gaps."""
    x, y = tables.classes(rows, 17)
    ranks = tables.categories(x, 1500).T
    columns = {f"amount {at}": (500 + 90 * x[:, at]).round(2 + at % 3) for at in range(6)}
    columns |= {f"count {at}": ranks[at] // (3 ** (at - 5)) for at in range(6, 10)}
    columns |= {f"group {at}": np.char.add("type ", (ranks[at] * (at - 7) // 1500).astype(str)) for at in range(10, 15)}
    columns |= {f"date {at}": np.datetime64("2021-01-01") + ranks[at] for at in range(15, 17)}
    frame, rng = pl.DataFrame(columns | {"churned": np.array(["no", "yes"])[y]}), np.random.default_rng(0)
    gappy = (frame[name].scatter(np.flatnonzero(rng.random(rows) < 0.04), None) for name in frame.columns[:-1:4])
    return frame.with_columns(gappy).write_csv().encode()


def round_trip(client, content):
    """The seconds of each job in TARGETS."""
    uploading, run = timed(lambda: "/api" + new_run(client, upload(client, content)))
    client.post(f"{run}/finish").raise_for_status()
    scoring, _ = timed(lambda: client.post(f"{run}/score", files={"file": ("table.csv", content)}).raise_for_status())
    saving, saved = timed(lambda: client.get(f"{run}/save").raise_for_status().content)
    opening, _ = timed(lambda: client.post("/api/runs/open", files={"file": ("run", saved)}).raise_for_status())
    return uploading, scoring, saving, opening


def best(content):
    with served() as (_, client):
        return list(map(min, zip(*(round_trip(client, content) for _ in range(TRIES)), strict=True)))


def main():
    print(f"| {ROWS:,} x 18 | Job | Time | Over polars | Target | Over a tenth of the rows |")
    print("| --- | --- | ---: | ---: | --- | ---: |")
    for name, make in (("Mixed", export), ("Numbers", lambda rows: tables.as_csv(*tables.classes(rows, 17)))):
        content = make(ROWS)
        polars = min(timed(pl.read_csv, io.BytesIO(content))[0] for _ in range(7))
        print(f"| {name}, {len(content) / 1e6:.0f} MB | polars reads it | {polars:.3f} s | | | |")
        for (job, target), large, small in zip(TARGETS.items(), best(content), best(make(ROWS // 10)), strict=True):
            verdict = f"{target}x{', **missed**' * (large > target * polars)}" if target else ""
            print(f"| | {job} | {large:.2f} s | {large / polars:.1f}x | {verdict} | {large / small:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
