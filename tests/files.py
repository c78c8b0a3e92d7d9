"""Where the tests' tables are."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE_FILES = ROOT / "app" / "datasets" / "examples"
PITFALLS = ROOT / "tests" / "data" / "pitfalls"


def pitfall_file(number):
    [path] = PITFALLS.glob(f"{number:02}-*.csv")
    return path
