"""Cells that do not mean what they seem to."""

import math
from datetime import date, timedelta

import pytest
from numpy.testing import assert_array_equal

from app.datasets.reading import FileTable, csv_options, read_table, to_csv
from tests.app.datasets.helpers import assert_same_columns, finding, kinds, one_column, read, spelled

NAN = math.nan
DEPTHS = [40 + 13 * n for n in range(12)]


def values(cells, **options):
    table = one_column(cells, **options)
    assert_same_columns(read_table(to_csv(table), "", csv_options(table)), table)
    column = FileTable.from_bytes(table.to_bytes()).column("v")
    assert column.kind == "numeric"
    assert_array_equal(column.encode([str(cell) for cell in cells]), column.values)
    return column.values


def codes(table):
    return [found.code for found in table.about.findings]


def after(cells, code, which=0):
    return one_column(cells, **finding(one_column(cells), code).mends[which].change)


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["125K", "1.2M", "950", "-3k"], [125e3, 1.2e6, 950, -3e3]),
        (["125K", "70K", "1,200K"], [125e3, 70e3, 1.2e6]),
        (["900M", "1.5B", "2bn"], [9e8, 1.5e9, 2e9]),
        (["£1.2m", "£350k", "£80"], [1.2e6, 35e4, 80]),
        (["1,5K", "2,25M", "10"], [1500, 2.25e6, 10]),
        (["125 K", "1.2 M"], [125e3, 1.2e6]),
        (["300 K", "273 K"], [300, 273]),
        (["5m", "12m"], [5, 12]),
        (["$ 4,900", "$ -", "$ (1,200)", "$ (950)"], [4900, 0, -1200, -950]),
        (["$4,900.50", "$-", "($12.25)", "-$3.00"], [4900.5, 0, -12.25, -3]),
        (["1.200,50 €", "-   €", "(3,25 €)", "-7,00 €"], [1200.5, 0, -3.25, -7]),
        (["4,900.5", "-", "(950)", "12"], [4900.5, 0, -950, 12]),
        (["4.5", "-", "12"], [4.5, NAN, 12]),
        (["12.50-", "7.25", "1,200.00-"], [-12.5, 7.25, -1200]),
        (["08:30", "17:15", "0:00"], [8.5, 17.25, 0]),
        (["8:30 AM", "12:00 a.m.", "12:30\u202fPM", "5:15pm"], [8.5, 0, 12.5, 17.25]),
        (["1:30:00", "26:00:36"], [1.5, 26.01]),
        (["<0.1", "0.1", "2.5", "7", ">90", "≤ 0.2"], [0.099, 0.1, 2.5, 7, 90.01, 0.2]),
        (["< 0,5 mg", "0,7 mg", "2,5 mg", "7 mg"], [0.499, 0.7, 2.5, 7]),
        ([*DEPTHS, -999, "-999.0"], [*DEPTHS, NAN, NAN]),
        ([*DEPTHS, -99, -98, -999.25], [*DEPTHS, NAN, NAN, NAN]),
        (["8h30", "17:15 Uhr"], [8.5, 17.25]),
        ([-20, 5, 12, 30, -99.9], [-20, 5, 12, 30, NAN]),
        ([-1500, -999, 20, 800], [-1500, -999, 20, 800]),
        ([-999, -700, 20, 800], [-999, -700, 20, 800]),
        ([*DEPTHS, "unknown"], [*DEPTHS, NAN]),
        ([*DEPTHS, "deep"], [*DEPTHS, NAN]),
        ([1, 2, "Not recorded", 2, "refused"], [1, 2, NAN, 2, NAN]),
        (["1.5", "1.50", "2.05", "1.9", "1.10"], [1.5, 1.5, 2.05, 1.9, 1.1]),
        (["1,5", "2,5", "3", "1"], [1.5, 2.5, 3, 1]),
        (["1,3", "2,7", "3,3", "1", "2"], [1.3, 2.7, 3.3, 1, 2]),
    ],
)
def test_values(cells, wanted):
    assert_array_equal(values(cells), wanted)


@pytest.mark.parametrize(
    ("cells", "code", "words"),
    [
        (["125K", "70K"], "abbreviated", "“125K” (row 2) was read as 125,000"),
        (["5.5", "-", "(950)"], "accounts", "a dash as 0"),
        (["<0.1", "0.4", "2.5", "7"], "bounds", "“<0.1” as “0.099”"),
        ([*DEPTHS, -999], "missing_code", "“-999”"),
        ([1, 2, 3, 5, 99, 99], "missing_code", "may be a code"),
        ([*DEPTHS, "deep"], "strays", "“deep” in row 14"),
        ([*DEPTHS[:6], 50, -1, -1], "missing_code", "“-1” (2 cells)"),
        (["250.1", "250.10", "401.9", "401.90"], "codes", "“250.1”, “250.10”"),
        (["59:30", "1:02:10"], "times", "“59:30”"),
        ([45001 + 7 * n for n in range(12)], "serial_dates", "45001 would be 2023-03-16"),
    ],
)
def test_what_was_done_is_said(cells, code, words):
    assert words in finding(one_column(cells), code).message


def test_and_can_be_undone():
    assert spelled(after([*DEPTHS, -999], "missing_code"), "v")[-1] == "-999"
    assert spelled(after([1, 2, 3, 5, 99, 99], "missing_code"), "v")[-1] == "?"
    assert codes(after([1, 2, 3, 5, 99, 99], "missing_code", 1)) == []
    assert spelled(after(["5.5", "-", "(950)"], "accounts"), "v") == ["5.5", "?", "-950"]
    assert spelled(after(["<0.1", "0.4", "2.5", "7"], "bounds"), "v")[0] == "?"
    assert spelled(after([*DEPTHS, "deep"], "strays", 1), "v")[-1] == "deep"
    assert spelled(after(["5K", "10K"], "abbreviated"), "v") == ["5K", "10K"]


def test_many_words_among_numbers_leave_the_column_out():
    cells = [*DEPTHS, "deep", "dry", "icy", "shut"]
    assert (
        kinds(read("v,w,y\n" + "".join(f"{cell},{n % 2},{n % 3}\n" for n, cell in enumerate(cells))))["v"] == "ignore"
    )
    assert after(cells, "strays").info("v").missing == 4


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.2", "1.10", "1.11", "2.1"],
        ["3.8", "3.9", "3.10", "3.11"],
        ["1", "2", "3", "4", "1,2", "1,3", "2,4"],
        ["1", "2", "1,2", "1,2,3", "3", *(f"{n},{n + 1}" for n in range(2, 15)), "2,5,7"],
        ["1", "2", "1,10", "2,11", "3,4"],
        ["1,1", "1,2", "1,10", "2,1"],
        ["1:10", "1:20", "1:50"],
        ["1", "2", "3", ">3"],
    ],
)
def test_labels_that_look_like_numbers(cells):
    table = one_column(cells * 3)
    assert (table.column("v").labels, table.info("v").distinct, kinds(table)["v"]) == (
        tuple(cells),
        len(cells),
        "nominal",
    )
    assert table.column("v").encode(cells).tolist() == list(range(len(cells)))
    assert_same_columns(read_table(to_csv(table), "", csv_options(table)), table)


def test_a_column_made_nominal_counts_its_spellings():
    assert one_column(["1.5", "1.50", "2.75"], kinds={"v": "nominal"}).info("v").distinct == 3


def test_ticked_options_do_not_make_the_file_one_of_decimal_commas():
    cells = ["1", "2", "3", '"1,2"', '"1,3"']
    table = read("v,w,y\n" + "".join(f"{cell},1.25{n},p\n" for n, cell in enumerate(cells)))
    assert (table.column("w").values[1], finding(table, "answers").level) == (1.251, "check")


def test_between_semicolons_they_are_numbers_until_told_otherwise():
    table = read("v;y\n1;p\n2;q\n3;p\n1,2;q\n1,3;p\n")
    assert (kinds(table)["v"], finding(table, "answers").level) == ("numeric", "check")
    assert_same_columns(read_table(to_csv(table), "", csv_options(table)), table)


def test_times_are_shown_as_times():
    table = one_column([f"{6 + n}:{5 * n:02}" for n in range(12)])
    assert [table.column("v").spell(value) for value in (8.5, 8.5125, 26)] == ["08:30", "08:30:45", "26:00"]
    assert table.info("v").distribution[0].label == "06:00 to 07:11"


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y"])
def test_dates_that_a_spreadsheet_half_converted(form):
    dates = [date(2023, 1, 2) + timedelta(11 * n) for n in range(20)]
    cells = [f"{day:%Y-%d-%m}" if day.day <= 12 else day.strftime(form) for day in dates]
    table = one_column(cells)
    assert spelled(table, "v") == list(map(str, dates))
    assert_same_columns(read_table(to_csv(table), "", csv_options(table)), table)
    assert spelled(after(cells, "swapped"), "v")[0] == "2023-02-01"
    assert spelled(one_column(cells[:4]), "v")[0] == "2023-02-01"
    assert spelled(after(cells[:4], "swapped"), "v")[0] == "2023-01-02"


def test_dates_in_two_styles_are_left_alone():
    dates = [date(2023, 1, 2) + timedelta(11 * n) for n in range(20)]
    table = one_column([str(day) if n % 2 else f"{day:%d/%m/%Y}" for n, day in enumerate(dates)])
    assert (spelled(table, "v"), codes(table)) == (list(map(str, dates)), [])


def test_a_run_of_days_that_goes_on_as_text_is_left_alone():
    table = one_column([*(f"2022-03-{day:02}" for day in range(1, 13)), "13/03/2022", "14/03/2022"])
    assert (spelled(table, "v")[0], codes(table)) == ("2022-03-01", [])


def test_what_is_left_of_merged_cells_can_be_filled_down():
    cells = ["north", "", "", "south", "", "east", "", ""]
    assert spelled(one_column(cells), "v")[1] == "?"
    table = FileTable.from_bytes(after(cells, "merged").to_bytes())
    assert spelled(table, "v") == table.text("v").to_list() == ["north"] * 3 + ["south"] * 2 + ["east"] * 3
