"""Write the generated examples again: python -m app.datasets.examples.generate"""

from collections.abc import Iterator
from math import cos, pi, sin
from pathlib import Path
from random import Random

SEED = 1
FLIPPED = 1 / 6
SCATTER = 0.25


def noisy(random: Random) -> Iterator[str]:
    """A harvest is good when it is warm and wet enough. Wind and altitude have no part in it."""
    yield "rainfall,temperature,wind,altitude,harvest"
    for _ in range(600):
        rainfall, temperature = round(random.uniform(0, 100), 1), round(random.uniform(5, 35), 1)
        wind, altitude = round(random.uniform(0, 40), 1), round(random.uniform(0, 900))
        good = (rainfall > 30 and temperature > 14) != (random.random() < FLIPPED)
        yield f"{rainfall},{temperature},{wind},{altitude},{'good' if good else 'poor'}"


def imbalanced(random: Random) -> Iterator[str]:
    """Fraud is likely only online, abroad and at night at once, so it is a minority on each side of any split."""
    yield "card,channel,place,time,fraud"
    for _ in range(400):
        card = "credit" if random.random() < 0.5 else "debit"
        channel = "online" if random.random() < 0.5 else "shop"
        place = "abroad" if random.random() < 0.4 else "home"
        time = "night" if random.random() < 0.5 else "day"
        risk = 0.9 if (channel, place, time) == ("online", "abroad", "night") else 0.01
        yield f"{card},{channel},{place},{time},{'yes' if random.random() < risk else 'no'}"


def moons(random: Random) -> Iterator[str]:
    """Two half circles that hook into each other, so that no straight cut parts them."""
    yield "x,y,moon"
    for row in range(600):
        angle = random.uniform(0, pi)
        x, y, moon = (1 - cos(angle), 0.5 - sin(angle), "lower") if row % 2 else (cos(angle), sin(angle), "upper")
        yield f"{random.gauss(x, SCATTER):z.2f},{random.gauss(y, SCATTER):z.2f},{moon}"


def generated() -> dict[str, str]:
    return {f"{rows.__name__}.csv": "\n".join(rows(Random(SEED))) + "\n" for rows in (noisy, imbalanced, moons)}


if __name__ == "__main__":
    for name, text in generated().items():
        Path(__file__).with_name(name).write_text(text, "utf-8", newline="\n")
