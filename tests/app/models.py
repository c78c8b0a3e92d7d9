"""Models on tables that the app has read, without a server or a database."""

import engine
from app.config import Config
from app.datasets.examples import EXAMPLES
from app.datasets.reading import read_table
from app.runs.settings import RunSettings
from tests.engine.models import random_table
from tests.files import pitfall_file


def planted(source, config=None, **settings):
    """An undecided root on a bundled example, a pitfall's number or CSV text. Trains on every row unless told."""
    if isinstance(source, int):
        source = pitfall_file(source).read_text("utf-8")
    table = EXAMPLES[source].table() if source in EXAMPLES else read_table(source.encode(), "table.csv")
    asked = RunSettings(**{"dataset": "", "validation": 0} | settings)
    return engine.planted(asked, table, limits=(config or Config()).engine_limits)


def grown(source, **settings):
    return planted(source, **settings).stepped()


def planted_at_random(seed, rows=60, classes=3, gaps=0.15, **settings):
    text, kinds = random_table(seed, rows, classes, gaps)
    return planted(text, columns=kinds, **settings)
