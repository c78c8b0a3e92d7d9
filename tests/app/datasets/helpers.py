import io

import numpy as np
import xlsxwriter

from app.datasets.reading import ReadOptions, read_table
from tests.files import pitfall_file

ARFF = r"""% A comment
@RELATION 'made up'

@attribute 'the sky' {clear, 'it\'s, wet', NA}
@attribute heat REAL
@attribute size{3,2,1}
@attribute seen date "MM/dd/yyyy"
@attribute y {Yes,yes} % two classes
@DATA
'it\'s, wet', 1.5, 1, "01/02/2024", Yes
NA,?,2,03/04/2024,yes
% another
?	1.234	3	?	Yes
{2 1}
"""


def workbook(**sheets):
    """An .xlsx file. A tuple is a formula and its result."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(
                tuple, lambda to, row, column, cell, *_: to.write_formula(row, column, cell[0], None, cell[1])
            )
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return file.getvalue()


def read(content, **options):
    return read_table(content.encode() if isinstance(content, str) else content, "table.csv", ReadOptions(**options))


def pitfall(number, **options):
    return read(pitfall_file(number).read_bytes(), **options)


def one_column(cells, name="v", **options):
    """A table of these cells and a target."""
    return read(f"{name}\ty\n" + "".join(f"{cell}\t{'ab'[i % 2]}\n" for i, cell in enumerate(cells)), **options)


def spelled(table, name, kind=None):
    column = table.column(name, kind)
    return [column.spell(value) for value in column.values]


def kinds(table):
    return {column.name: column.kind for column in table.about.columns}


def finding(table, code):
    [found] = [found for found in table.about.findings if found.code == code]
    return found


def mended(content, code, which=0):
    """The file read again after a click on one of a finding's mends."""
    table = read(content)
    return read(content, **table.about.options.merged(finding(table, code).mends[which].change).model_dump())


def assert_same_columns(table, clean, names=True):
    """Everything that a tree is grown from."""
    assert table.about.rows == clean.about.rows
    assert table.position(table.about.target) == clean.position(clean.about.target)
    assert table.names == clean.names or not names
    for ours, theirs in zip(table.about.columns, clean.about.columns, strict=True):
        assert ours.kind == theirs.kind
        assert table.column(ours.name).labels == clean.column(theirs.name).labels
        np.testing.assert_array_equal(table.column(ours.name).values, clean.column(theirs.name).values)
