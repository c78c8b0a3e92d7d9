"""A table with a marker in everything that its run does not use, and a search for that marker."""

import io
import re
import zipfile

from sqlalchemy import select

from app.datasets.reading import FileTable
from app.storage import schema
from tests.app.classroom.room import TENNIS

MARKER = re.compile("secret|8675309", re.IGNORECASE)
FILENAME = "Secret file.csv"
USED = ["Outlook", "Temperature", "Humidity", "Wind", "PlayTennis"]
LEFT_OUT = {"Secret name": "ignore", "Secret pay": "ignore", "Secret grade": "ignore"}
OPTIONS = {"orders": {"Secret grade": ["secret low", "secret high"]}, "replace": {"Secret name": {"secret": "secret!"}}}


def marked_csv(columns=True):
    """Play tennis under a title and over a footnote. Unless told otherwise, a column to leave out is the last."""
    header, *rows = (line.split(",")[-len(USED) :] for line in TENNIS.decode().splitlines())
    if columns:
        header = ["Secret name", "Secret pay", *header, "Secret grade"]
        rows = [
            [f"secret person {n}", f"8675309{n:02}.5", *row, f"secret {'low' if n % 3 else 'high'}"]
            for n, row in enumerate(rows)
        ]
    return "\n".join(["Secret title", "", *map(",".join, [header, *rows]), "", "Source: a secret footnote\n"]).encode()


def unpacked(content):
    """As text, with the parts of an archive."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"\n".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")


def stored_text(store):
    """Every row of the database, and the cells of its tables, which are compressed."""
    with store.database.read() as connection:
        rows = [row for table in schema.metadata.sorted_tables for row in connection.execute(select(table))]
        ids = connection.scalars(select(schema.chunks.c.dataset).distinct()).all()
    cells = [column.to_list() for one in ids for column in FileTable.from_bytes(store.datasets.table(one)).texts()]
    return repr([[value for value in row if isinstance(value, str | bytes | dict)] for row in rows]) + repr(cells)
