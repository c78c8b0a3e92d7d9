"""Whatever is done to a file, the reader gives a usable table or a refusal."""

import io
import json
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from app.datasets.reading import FileTable, ReadLimits, ReadOptions, csv_options, read_table, to_csv
from app.datasets.reading.new_rows import read_new_rows
from app.datasets.reading.spreadsheets import as_csv, in_own_form
from app.errors import Refusal
from tests.app.datasets.helpers import ARFF, workbook
from tests.files import EXAMPLE_FILES, PITFALLS

PIECES = [
    *(bytes([byte]) for byte in b",;\t|\n\r\"'\\ \0\xff{}%?-.(*"),
    *(
        word.encode()
        for word in ["NA", "inf", "1e999", "9" * 30, "1,234", "01/02/03", "9999-12-31 23:59", "é", "²", "٣", "$"]
    ),
    *[b"\nTotal,", b"sep=;\n", b"\xef\xbb\xbf", b"\n```\n", b" kg", b"\n\n", b"00"],
    *[b"K", b"<", b">", b")", b"-999", b"8:30", b"\nAverage,", b"  ", b"unknown", b"1.10"],
]
TEXTS = [
    *(path.read_bytes()[:400] for path in sorted([*PITFALLS.glob("*.csv"), *EXAMPLE_FILES.glob("*.csv")])),
    *[ARFF.encode(), b"when;size;y\n16.03.2024;1,5;a\n01.02.2024 10:30;1.200,5 ;b\n;NA;a\n"] * 6,
    *[
        b'at,sum,low,ticks,y\n8:30,$ (1.5K),<0.1,"1,2",a\n9:15,$ -,0.4,2,b\n7:00,$ 2M,1.5,1,a\n6:10,$ 3,2.5,"1,3",b\n',
        b"a\tb\ty\ncontinuous\td\td\n\tmeta\tclass\n1\tp\tx\n2\tq\tx\n3\tp\tz\n4\tq\tz\n10\t\t\n",
        b"day,off,y\n" + b"".join(b"2024-%02d-0%d,1%d%%,a\n2%d/01/2024,,b\n" % ((n,) * 4) for n in range(1, 6)),
    ]
    * 4,
]


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at, how = rng.randrange(len(content) + 1), rng.randrange(20)
        if how == 0:
            del content[at:]
        elif how < 4:
            content[at:at] = content[rng.randrange(len(content) + 1) :][: rng.randrange(60)]
        else:
            content[at : at + rng.randrange(4)] = rng.choice([b"", *PIECES])
    return bytes(content)


def damaged_workbook(rng):
    content = workbook(Data=[["a", "b", "y"], [1.5, True, "p"], [2, None, "q"]])
    if rng.random() < 0.3:
        return damaged(rng, content)
    with zipfile.ZipFile(io.BytesIO(content)) as whole, zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, damaged(rng, whole.read(name)) if "sheet1" in name else whole.read(name))
    return file.getvalue()


def use(table):
    table = FileTable.from_bytes(table.to_bytes())
    json.dumps(table.about.model_dump(), allow_nan=False)
    assert len(table.cells([table.about.rows - 1])[0]) == len(table.names)
    for info in table.about.columns[:3]:
        for kind in ("numeric", "ordinal") if info.can_be_numeric else ("nominal",):
            column = table.column(info.name, kind)
            assert np.isnan(column.values).sum() == info.missing
            np.testing.assert_array_equal(table.encoded(column).values, column.values)
            assert column.spell(column.values[0])
    with suppress(Refusal):
        read_table(to_csv(table), "again.csv", csv_options(table))


def score(content, table):
    """Its own file, as rows to score."""
    columns = [table.column(info.name) for info in table.about.columns[:2]]
    with suppress(Refusal):
        rows = read_new_rows(content, "damaged", ReadOptions(), ReadLimits(), columns)
        assert rows.notes.is_not_null().sum() >= len(rows.row_numbers) - len(rows.usable)
        added = [rows.notes.alias("note")]
        assert as_csv(rows, added).content
        assert in_own_form(rows, added, content, "damaged", ReadLimits()).content


def attempt(content, options):
    try:
        table = read_table(content, "damaged", options)
    except Refusal as refusal:
        assert str(refusal).endswith((".", "?"))  # noqa: PT017
        return None
    use(table)
    score(content, table)
    return table


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files(seed):
    rng, read = random.Random(seed), 0
    for _ in range(60):
        content = damaged_workbook(rng) if rng.random() < 0.15 else damaged(rng, rng.choice(TEXTS))
        if table := attempt(content, ReadOptions()):
            read += 1
            if mends := [fix for finding in table.about.findings for fix in finding.mends]:
                attempt(content, table.about.options.merged(rng.choice(mends).change))
    assert 10 < read < 60
