"""Which rows are the header, which are data, and which are neither."""

import pytest

from app.datasets.reading import csv_options, read_table, to_csv
from app.errors import Refusal
from tests.app.datasets.helpers import assert_same_columns, finding, kinds, mended, read, spelled

HEADER = "shop,staff,area,busy\n"
ROWS = "Kiosk,2,10,no\nMall,9,80,yes\nStreet,4,30,no\nKiosk,1,12,no\nMall,8,95,yes\nStreet,6,43,yes\n"
CLEAN = HEADER + ROWS


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("units", ",people,m2,\n"),
        ("survey", "Shop,Staff,How large is it?,Is it busy?\n"),
        ("survey", "Kind,Head count,Floor,Crowd\n" + ",".join(['"{""ImportId"":""QID1""}"'] * 4) + "\n"),
        ("survey", "Response,Open-Ended Response,Open-Ended Response,Response\n"),
        ("types", "discrete,continuous,continuous,no yes\n"),
        ("types", "d,c,c,d\n"),
        ("survey", ",Open-Ended Response,Floor,Response\n"),
        ("total", "All shops,30,270,\n"),
        ("total", "Total,30,270,\n"),
    ],
)
def test_rows_under_the_header(code, lines):
    table = read(HEADER + lines + ROWS)
    assert_same_columns(table, read(CLEAN))
    assert {found.code for found in table.about.findings} == {code}


def test_questions_above_answers_that_are_all_words():
    table = read("Q1,Q2\nHow do you travel?,Would you pay?\n" + "Bus,Yes\nBike,No\nWalk,No\n" * 3)
    assert table.column("Q1").labels == ("Bus", "Bike", "Walk")


def test_a_survey_s_options_name_their_columns():
    table = read("Age,Own what?,,Buy?\nOpen-Ended Response,Car,Bike,Response\n" + "26,Car,Bike,no\n66,,Bike,yes\n" * 2)
    assert (table.names, table.about.rows) == (["Age", "Own what?", "Bike", "Buy?"], 4)


def test_orange_s_flags_in_the_header():
    table = read("mS#shop,cD#staff,C#area,busy\n" + ROWS)
    assert table.about.target == "staff"
    assert kinds(table) == {"shop": "ignore", "staff": "nominal", "area": "numeric", "busy": "nominal"}
    assert read("C#jobs,#rooms,y\n1,2,p\n").names == ["C#jobs", "#rooms", "y"]


def test_orange_s_types_and_roles_hold_and_outlive_an_edit():
    text = HEADER + "string,discrete,continuous,discrete\nmeta,class,,\n" + ROWS
    table = read(text.replace(",", "\t"))
    assert (table.about.rows, table.about.target) == (6, "staff")
    assert kinds(table) == {"shop": "ignore", "staff": "nominal", "area": "numeric", "busy": "nominal"}
    assert_same_columns(read_table(to_csv(table), "", csv_options(table)), table)
    assert kinds(read(text, kinds={"shop": "nominal"}, target="busy"))["shop"] == "nominal"


@pytest.mark.parametrize(
    "lines",
    [
        "Total,30,270,\nAverage,5,45,\n",
        "Total,30,270,-\nAverage,5.0,45.0,-\n",
        "Mean,5,45,?\n",
        "Min,1,10,-\nMax,9,95,-\nStd dev,3.2,35.6,-\n",
        "Mean,5,45,-\nSD,3.2,35.6,-\nN,6,6,6\n",
        "Total,30,270,all\nAvg.,5,45,all\n",
        "Grand Total,30,270,3\n",
        "Total (all shops),30,270,any\n",
        "All,30,270,any\n",
        ",30,270,\n",
        "Total,30,270,\n\nSource: the census\n* rounded\n",
        "Figures were taken in March\n",
    ],
)
def test_rows_at_the_foot(lines):
    assert_same_columns(read(CLEAN + lines), read(CLEAN))


def test_subtotals_among_the_rows():
    lines = ROWS.splitlines(keepends=True)
    text = "".join([HEADER, *lines[:3], "North Total,15,120,\n", *lines[3:], "South Total,15,150,\nTotal,30,270,\n"])
    assert_same_columns(read(text), read(CLEAN))
    assert mended(text, "total").about.rows == 9


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "Average,7,21,yes\n",
        CLEAN + "Total Foods,7,21,yes\n",
        CLEAN + "Corner Shop,,,\n",
        HEADER + "Stall,unknown,unknown,maybe\n" + ROWS,
        HEADER + "Stall,few,20,maybe\n" + ROWS,
    ],
)
def test_data_that_looks_like_something_else(text):
    assert read(text).about.rows == 7


def test_an_edited_table_loses_no_row():
    table = read(CLEAN)
    content = to_csv(table, added=[["Total", "30", "270", ""]])
    assert read_table(content, "", csv_options(table)).about.rows == 7


def test_rows_left_out_as_asked_are_named():
    assert (
        finding(read(CLEAN, drop_rows=[3, 5, 99]), "dropped").message == "Row 3, with 1 more, was left out, as asked."
    )


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("rows", ["age,ok\n31,yes\n45,no\n52,no\n", "colour,ok\n" + "red,yes\nblue,no\n" * 5])
@pytest.mark.parametrize(
    "title", ["Survey results, 2024", "Survey results,2024", "Survey results, Leeds, May", "Exported,2024-05-01"]
)
def test_a_title_with_commas_above_two_columns(title, rows, separator):
    table = read(f"{title}\n{rows.replace(',', separator)}")
    assert_same_columns(table, read(rows))
    assert [found.code for found in table.about.findings] == ["title"]


@pytest.mark.parametrize("title", ["Results, final\n", "Survey,Spring term\n\n", "Exported,2024-03-01\nUser,admin\n\n"])
def test_a_title_that_is_set_apart(title):
    rows = "age,ok\n31,yes\n45,no\n52,no\n60,yes\n"
    assert_same_columns(read(title + rows), read(rows))


@pytest.mark.parametrize(
    "text",
    [
        "Country name,2024\nPeru,5\nMali,6\nChad,9\nTogo,2\n",
        "Favourite colour, ok\ngreen,yes\nred,no\nred,yes\nblue,no\n",
        "Body mass,Height\nkg,cm\n60,170\n70,180\n80,175\n65,160\n",
    ],
)
def test_a_header_that_looks_like_a_title(text):
    assert read(text).about.header_row == 1


@pytest.mark.parametrize(
    "rows",
    [
        "blue,large,no\ngreen,medium,no\n",
        "blue,large,no\ngreen,medium,no\n" * 20,
        "blue,large,maybe\ngreen,medium,never\n",
    ],
)
def test_a_first_row_that_may_be_data_is_asked_about(rows):
    text = "red,small,yes\n" + rows
    assert (finding(read(text), "header").level, "“red”" in finding(read(text), "header").message) == ("check", True)
    assert spelled(mended(text, "header"), "column 1")[0] == "red"
    assert mended(text, "header", 1).about.header_row == 1
    assert "header" not in [found.code for found in mended(text, "header", 1).about.findings]


def test_a_first_row_that_often_recurs_is_data():
    table = read("red,small,yes\nblue,large,no\n" * 4)
    assert (table.about.rows, finding(table, "no_header").row) == (8, 1)


@pytest.mark.parametrize("header", ["colour,size,ok", "Colour,Size,Ok", "x1,x2,y"])
def test_a_plain_header_over_words_is_not(header):
    assert read(header + "\n" + "red,small,yes\nblue,large,no\n" * 4).about.findings == []


def test_a_pasted_header_with_more_words_than_the_rows_have_cells():
    text = "Outlook Wind Play Tennis\nSunny Weak No\nRain Weak Yes\nRain Strong No\n"
    table = read(text)
    assert (table.names, table.about.rows) == (["column 1", "column 2", "column 3"], 3)
    assert [fix.label for fix in finding(table, "header_words").mends][:2] == [
        "Outlook | Wind | Play Tennis",
        "Outlook | Wind Play | Tennis",
    ]
    assert_same_columns(mended(text, "header_words"), read(text.replace(" ", ",").replace("y,T", "y T")))
    assert mended(text, "header_words").about.findings == []
    with pytest.raises(Refusal, match="9 names were given"):
        read(text, names=list("abcdefghi"))


@pytest.mark.parametrize("header", ["Full name\n", "Name\n", "Guest\n", ""])
@pytest.mark.parametrize("middle", ["", "Of "])
def test_a_column_of_names_is_one_column(header, middle):
    words = ["Oak", "Elm", "Ash", "Fir", "Yew", "Bay", "Box", "Fig"]
    names = [f"{a} {middle * (a < b)}{b}" for a in words for b in words]
    with pytest.raises(Refusal, match="only one column"):
        read(header + "\n".join(names))


@pytest.mark.parametrize(
    "text", ["Name\nOak, Elm\nAsh, Fir\nYew, Bay\n", "verdict\n" + "not proven\nfound guilty\n" * 9]
)
def test_and_so_are_surnames_first_and_labels_of_two_words(text):
    with pytest.raises(Refusal, match="only one column"):
        read(text)


def test_the_space_can_be_chosen_for_words_that_never_repeat():
    text = "shape colour\nround red\nflat blue\nlong green\n"
    with pytest.raises(Refusal, match="choose the space"):
        read(text)
    assert read(text, separator=" ").names == ["shape", "colour"]


@pytest.mark.parametrize("line", ['{}   {}    {}\t"{} x"', "{}  {}   {}\t{} x", "{}\t{}{gap}{}\t{} x"])
def test_columns_lined_up_with_spaces_and_tabs(line):
    rows = [(n * 1.5, "?" if n == 2 else n * n, n % 2, "ab"[n % 2]) for n in range(6)]
    table = read("\n".join(line.format(*row, gap="\t" * (1 + row[2])) for row in rows))
    assert [spelled(table, name)[2] for name in table.names] == ["3", "?", "0", "a x"]


def test_tabs_keep_empty_cells_and_spaces():
    table = read("city\tn\ty\nNew York\t\tp\nOld  Town\t2\tq\nLyon\t3\tp\n")
    assert [spelled(table, name)[0] for name in table.names] == ["New York", "?", "p"]
