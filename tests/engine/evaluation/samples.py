import numpy as np


def smooth(regression=False, rows=600, columns=4, seed=0):
    """CSV text with no ties, in numbers that scikit-learn's float32 holds exactly."""
    random = np.random.default_rng(seed)
    x = np.column_stack([random.choice(2**20, rows, replace=False) / 2**10 + 2**-11 for _ in range(columns)])
    signal = (x[:, 0] + 0.7 * x[:, 1 % columns] + 0.3 * x[:, 2 % columns]) / 300 + random.normal(size=rows) / 2
    y = signal.astype(str) if regression else np.array(["low", "mid", "high"])[np.digitize(signal, [3, 4])]
    lines = [",".join([*map(repr, row), label]) for row, label in zip(x.tolist(), y, strict=True)]
    return "\n".join([",".join([*(f"x{at}" for at in range(columns)), "y"]), *lines])


def arrays(model, part):
    data = model.task.parts[part]
    return data.attributes.T, data.target


def coin_tosses(count, seed=0):
    """Rows of three numbers, and a class that has nothing to do with them."""
    random = np.random.default_rng(seed)
    return [(*random.uniform(0, 100, 3).round(1), random.choice(["heads", "tails"])) for _ in range(count)]


def as_csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])
