import json
import math

import pytest
from numpy.testing import assert_array_equal

from app.datasets.reading import FileTable, csv_options, read_table, to_csv
from app.errors import Refusal
from tests.app.datasets.helpers import assert_same_columns, one_column, pitfall, read, spelled
from tests.files import PITFALLS, ROOT

NAN = math.nan
MIXED = """when;size;zip;windy;grade;y
16.03.2024;1,5;00501;TRUE;3;Yes
17.03.2024;NA;0501;FALSE;10;yes
;1.200,25;00501;NA;3,0;No
18.03.2024;2;;TRUE;7;Yes
"""


def test_new_cells_are_read_as_the_file_was():
    table = read(MIXED)
    assert_array_equal(
        table.column("size").encode([1.234, "1,5", " 2.5 ", "1.200", "NA", None]), [1.234, 1.5, 2.5, 1200, NAN, NAN]
    )
    assert_array_equal(table.column("y").encode([" YES", "no", "maybe", "", "?", NAN]), [0, 1, -1, NAN, NAN, NAN])
    assert_array_equal(table.column("windy").encode([True, False, "true", "NA", 1]), [0, 1, 0, NAN, -1])
    assert_array_equal(table.column("grade", "nominal").encode([3, 10.0, "7.0", 4]), [0, 1, 2, -1])
    assert_array_equal(table.column("grade", "ordinal").encode([3, 10, 7, 4]), [0, 2, 1, NAN])
    assert_array_equal(table.column("zip").encode(["0501", "501", 501]), [1, -1, -1])
    assert_array_equal(table.column("when").encode(["16.03.2024", "2024-03-17"]), [19798, 19799])
    assert_array_equal(one_column([0, 1]).column("v", "nominal").encode([True, False]), [1, 0])
    assert_array_equal(one_column(["1,5", "1,234"]).column("v").encode(["1.234", "1,234"]), [1.234, 1.234])
    assert table.column("size").encode([]).shape == table.column("y").encode([]).shape == (0,)


@pytest.mark.parametrize(("name", "cell"), [("size", "big"), ("when", "soon"), ("when", 3), ("size", "\ud800")])
def test_a_new_cell_that_is_no_number_is_refused(name, cell):
    with pytest.raises(Refusal, match=f"“{name}” needs a"):
        read(MIXED).column(name).encode([cell])


def test_ordinal_orders():
    table = one_column(["mid", "high", "", "low"])
    assert table.column("v", "ordinal").labels == ("mid", "high", "low")
    column = table.column("v", "ordinal", ["Low", "mid", "unused", "high"])
    assert column.labels == ("low", "mid", "high")
    assert_array_equal(column.values, [1, 2, NAN, 0])
    assert one_column(["mid", "low"], orders={"v": ["low", "mid"]}).column("v").labels == ("low", "mid")
    with pytest.raises(Refusal, match="leaves out “mid”"):
        table.column("v", "ordinal", ["low", "high"])


def test_columns_are_cached_and_read_only():
    table = read(MIXED)
    assert table.column("grade", "nominal") is table.column("grade", "nominal")
    with pytest.raises(ValueError, match="read-only"):
        table.column("size").values[0] = 0


def test_a_second_table_is_encoded_in_the_first_one_s_terms():
    first = read(MIXED)
    second = read("Y,size,grade,windy,when\nNO,1.5,7,maybe,2024-03-16\nyes,n/a,4,n/a,\n")
    assert_array_equal(second.encoded(first.column("y")).values, [1, 0])
    assert_array_equal(second.encoded(first.column("size")).values, [1.5, NAN])
    assert_array_equal(second.encoded(first.column("grade", "nominal")).values, [2, -1])
    assert_array_equal(second.encoded(first.column("windy")).values, [-1, NAN])
    assert_array_equal(second.encoded(first.column("when")).values, [19798, NAN])
    with pytest.raises(Refusal, match="no column named “zip”"):
        second.encoded(first.column("zip"))
    with pytest.raises(Refusal, match="not “big” in row 3"):
        read("size,y\n1,p\nbig,q\n").encoded(first.column("size"))


def test_a_closing_full_stop_and_lost_zeros_still_match():
    assert_array_equal(
        one_column([">30K.", "<=30K.", "low"]).encoded(one_column(["<=30K", ">30K", "low."]).column("v")).values,
        [1, 0, 2],
    )
    assert_array_equal(one_column([502, 501]).encoded(one_column(["00501", "00502"]).column("v")).values, [1, 0])


def test_a_value_as_a_cell_reads_back():
    column = one_column(["1,234", "1.200,5"]).column("v")
    assert column.encode([column.as_cell(1.234), column.as_cell(1234)]).tolist() == [1.234, 1234]


def test_the_first_table_settles_the_second_one_s_doubts():
    assert_array_equal(read("n,cover\nNA,NA\n1,Full\n").encoded(pitfall(8).column("cover")).values, [1, 3])
    american = one_column(["01/31/2024", "02/01/2024"]).column("v")
    assert american.spell(one_column(["03/04/2024"]).encoded(american).values[0]) == "2024-03-04"
    iso = one_column(["2024-01-31"]).column("v")
    assert iso.spell(one_column(["03/04/2024"], date_order="mdy").encoded(iso).values[0]) == "2024-03-04"
    with pytest.raises(Refusal, match="needs a date such as"):
        one_column(["03/04/2024"]).encoded(iso)
    with pytest.raises(Refusal, match="is in “g” here"):
        one_column(["5 g", "6 g"]).encoded(one_column(["5 kg", "6 kg"]).column("v"))


def test_cells_come_from_any_tile_in_the_order_asked():
    rows = [[f"{row % 97}.{column}" for column in range(35)] for row in range(9000)]
    rows[8500][33] = "NA"
    table = read("\n".join(map(",".join, [[f"c{i}" for i in range(35)], *rows])))
    assert spelled(table, "c34", "nominal") == [row[34] for row in rows]
    rows[8500][33] = None
    assert table.cells([8500, 3, 8191, 3]) == [rows[8500], rows[3], rows[8191], rows[3]]
    assert table.cells([]) == []
    assert 9000 * 35 * 8 < table.nbytes < 2 * 9000 * 35 * 8
    with pytest.raises(Refusal, match="no row at index 9000"):
        table.cells([9000])


@pytest.mark.parametrize("path", sorted(PITFALLS.glob("*.csv")), ids=lambda path: path.stem)
def test_a_table_survives_storage_and_csv(path):
    table = read(path.read_bytes())
    stored = FileTable.from_bytes(table.to_bytes())
    assert_same_columns(stored, table)
    assert (stored.about, stored.cells([0, 2])) == (table.about, table.cells([0, 2]))
    assert_same_columns(read_table(to_csv(table), "t.csv", csv_options(table)), table)
    json.dumps(table.about.model_dump(), allow_nan=False)


def test_a_table_stored_in_version_1_keeps_its_columns():
    """The file is never written again: if this fails, stored runs would change."""
    table = FileTable.from_bytes((ROOT / "tests" / "data" / "mixed.v1.table").read_bytes())
    assert spelled(table, "when") == ["2024-03-16", "2024-03-17", "?", "2024-03-18"]
    assert_array_equal(table.column("size").values, [1.5, NAN, 1200.25, 2])
    assert_array_equal(table.column("y").values, [0, 0, 1, 0])
    assert table.column("zip").labels == ("00501", "0501")
    assert table.column("grade", "nominal").labels == ("3", "10", "7")
    assert table.column("grade", "ordinal").labels == ("3", "7", "10")
    assert table.cells([1]) == [["17.03.2024", None, "0501", "FALSE", "10", "yes"]]


def test_damaged_or_newer_storage_is_refused():
    data = read(MIXED).to_bytes()
    for damaged in (b"", data[:10], data[:-1], data + b"x", data[:-9] + b"x" + data[-8:]):
        with pytest.raises(Refusal, match="damaged"):
            FileTable.from_bytes(damaged)
    with pytest.raises(Refusal, match="newer"):
        FileTable.from_bytes(data[:7] + b"\x02" + data[8:])


def test_editing():
    table = read("Report\n" + MIXED)
    content = to_csv(
        table, {(0, "size"): "9,5", (1, "y"): 'a "b",\nc'}, [["", "4", "0501", None, "1", "No"]], removed=[2]
    )
    edited = read_table(content, "t.csv", csv_options(table))
    assert spelled(edited, "size") == ["9.5", "?", "2", "4"]
    assert spelled(edited, "y") == ["Yes", 'a "b",\nc', "Yes", "No"]
    assert table.cells([0])[0][1] == "1,5"
    for edits, added in [({(9, "y"): "x"}, []), ({(0, "nope"): "x"}, []), ({}, [["short"]])]:
        with pytest.raises(Refusal):
            to_csv(table, edits, added)
