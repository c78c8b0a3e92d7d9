"""The Python library's calls, from a pandas frame, in milliseconds: python -m benchmarks.library"""

import io
import pickle
from itertools import islice

import pandas as pd

import engine
from benchmarks import tables
from benchmarks.serving import timed

ROWS, STEPS = (1000, 100_000, 1_000_000), 20


def stepping(decisions):
    """The seconds of one."""
    seconds, taken = timed(lambda: list(islice(decisions, STEPS)))
    return seconds / len(taken)


def measure(frame):
    starting, model = timed(engine.start, frame)
    yield "`start`", starting
    yield "A step of `grow`, near the root", stepping(model.grow())
    yield "`finish`", timed(model.finish)[0]
    yield "A step of `grow`, near the end", stepping(model.at(model.step - STEPS).grow())
    yield "`predict` every row", timed(model.predict, frame)[0]
    yield "`predict` one row", timed(model.predict, frame[:1])[0]
    yield '`metric("validation")`', timed(model.metric, "validation")[0]
    yield "`walk` every node", timed(lambda: [node.counts for node in model.walk()])[0]
    yield "Pickle and unpickle", timed(lambda: pickle.loads(pickle.dumps(model)))[0]
    yield 'A step of `prune("reduced_error")`', stepping(model.prune("reduced_error"))
    yield "A forest of 10, from `start`", timed(lambda: engine.start(frame, ensemble="forest", trees=10).finish())[0]


def main():
    frames = [pd.read_csv(io.BytesIO(tables.survey(rows))) for rows in ROWS]
    dict(measure(frames[0]))  # loads the kernels
    columns = [dict(measure(frame)) for frame in frames]
    print(f"| | {' | '.join(f'{rows:,}' for rows in ROWS)} |\n| --- {'| ---: ' * len(ROWS)}|")
    for call in columns[0]:
        print(f"| {call} | {' | '.join(f'{1000 * times[call]:,.1f}' for times in columns)} |")


if __name__ == "__main__":
    main()
