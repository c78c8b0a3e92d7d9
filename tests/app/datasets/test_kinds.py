import math

import numpy as np
import pytest

from app.datasets.reading import FileTable, ReadLimits, likely_leaks, read_table
from app.errors import Refusal, TooLarge
from tests.app.datasets.helpers import finding, kinds, mended, one_column, pitfall, read, spelled
from tests.files import EXAMPLE_FILES, PITFALLS


@pytest.mark.parametrize("path", sorted(PITFALLS.glob("*.csv")), ids=lambda path: path.stem)
def test_every_pitfall_table_keeps_its_header_its_target_and_an_attribute(path):
    table = read(path.read_bytes())
    assert (table.about.header_row, table.about.target) == (1, table.names[-1])
    assert set(table.attributes(table.about.target, {}).values()) != {"ignore"}


def test_numbers_keep_every_digit():
    assert pitfall(1).column("ratio").values.tolist() == [1.00000001, 1.00000002, 1.00000003, 1.00000004]
    assert spelled(pitfall(2), "level") == ["0.3", "0.3", "0.30000000000000004", "0.30000000000000004"]
    assert spelled(pitfall(3), "day")[1:3] == ["20240316", "20240317"]
    assert pitfall(5).column("ratio").values.tolist()[:4] == [-math.inf, 1, 2, math.inf]


def test_lost_digits_are_said():
    found = finding(pitfall(3), "digits")
    assert (found.column, found.row) == ("nanos", 2)
    assert len(pitfall(3).column("nanos", "nominal").labels) == 4
    assert pitfall(3, kinds={"nanos": "nominal"}).info("nanos").cannot_split is None


def test_none_na_and_null_are_labels_until_told_otherwise():
    assert pitfall(8).column("cover").labels == ("None", "NA", "null", "Full")
    assert pitfall(8).info("cover").missing == 0
    assert finding(pitfall(8), "marker_kept").mends[0].change == {"missing_in": {"cover": ["NA", "null"]}}
    assert pitfall(8, missing=["NA", "null"]).column("cover").labels == ("None", "Full")


def test_none_stays_a_label_though_numbers_use_it():
    table = read("n,cover,y\n1,None,p\nNone,Full,q\n7,None,p\n")
    assert (table.info("n").missing, table.column("cover").labels) == (1, ("None", "Full"))


def test_a_number_can_mean_missing():
    table = one_column(["1", "-999", "-999.0", "5"], missing=["-999"])
    assert spelled(table, "v") == ["1", "?", "?", "5"]
    assert np.isnan(table.column("v").encode([-999, "-999.00"])).all()


def test_few_whole_numbers_are_classes():
    table = pitfall(10)
    assert table.column("grade").labels == ("2", "10", "7")
    assert kinds(table) == {"weight": "numeric", "grade": "nominal"}
    assert table.attributes("weight", {}) == {"grade": "numeric"}
    assert pitfall(10, kinds={"grade": "numeric"}).target_kind("grade") == "numeric"
    assert one_column([0, 1, "1.0", 0], target="v").column("v").labels == ("0", "1")
    assert one_column([0.5, 1, 0.5, 1]).target_kind("v") == "numeric"
    assert read((EXAMPLE_FILES / "hours-played.csv").read_bytes()).target_kind("HoursPlayed") == "numeric"


def test_leading_zeros_are_codes():
    assert kinds(pitfall(11))["postcode"] == "nominal"
    assert pitfall(11).column("postcode").labels[:2] == ("00501", "0501")
    assert pitfall(11).column("postcode", "numeric").values[0] == 501


def test_numbers_as_labels_keep_their_spelling():
    assert one_column(["1.10", "1.1", "1e3"]).column("v", "nominal").labels == ("1.10", "1.1", "1e3")
    assert one_column(["1.000", "1", "2,5"]).column("v", "nominal").labels == ("1.000", "1", "2,5")


def test_an_identifier_is_left_out_unless_given_a_kind():
    table = pitfall(12)
    assert table.attributes("late", {}) == {"ticket": "ignore", "channel": "nominal"}
    assert "identifier" in table.info("ticket").left_out
    assert table.attributes("late", {"ticket": "nominal"})["ticket"] == "nominal"
    assert table.attributes("late", {"channel": "ignore"})["ticket"] == "nominal"
    assert table.attributes("late", {"channel": "ignore", "ticket": "ignore"})["ticket"] == "ignore"
    with pytest.raises(Refusal, match="no column named “nope”"):
        table.attributes("late", {"nope": "ignore"})


def test_a_serial_column_that_is_the_only_attribute_is_used():
    assert kinds(pitfall(18))["n"] == "numeric"
    assert pitfall(18).about.notes == []


def test_constant_and_empty_columns_cannot_split():
    assert [column.name for column in pitfall(13).about.columns if column.cannot_split] == ["site", "version", "notes"]
    assert np.isnan(pitfall(13).column("notes", "numeric").values).all()
    assert pitfall(27).info("income").missing == 2


def test_rows_with_no_target_are_counted():
    assert "2 rows" in finding(read("x,y\n1,a\n5,\n2,?\n9,b\n"), "no_target").message


def test_case_and_spacing_make_one_category_spelled_the_commonest_way():
    text = "v,y\nyes,p\nYes,q\nYes,p\nnot  yet,q\nnot yet,p\nnot yet,p\n"
    assert read(text).column("v").labels == ("Yes", "not yet")
    assert mended(text, "case").column("v").labels == ("yes", "Yes", "not  yet", "not yet")


@pytest.mark.parametrize("labels", [("AA", "Aa", "aa"), ("AaBb", "aabb"), ("mW", "MW"), ("A", "a")])
def test_case_that_may_carry_meaning_is_asked_about(labels):
    text = "v,y\n" + "".join(f"{label},p\n" for label in labels)
    assert (read(text).column("v").labels, finding(read(text), "case").level) == (labels, "check")
    assert mended(text, "case").column("v").labels == labels[:1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "-1,000,000"], [1234.5, 12, -1e6]),
        (["1.234,5", "12", "0,25"], [1234.5, 12, 0.25]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["−3", "+4", ".5", "1E3"], [-3, 4, 0.5, 1000]),
        (["$1,200.50", "($3.25)", "-$7"], [1200.5, -3.25, -7]),
        (["5%", "0", "12.5 %"], [5, 0, 12.5]),
        (["Infinity", "-inf", "2"], [math.inf, -math.inf, 2]),
        (["0,123", "1,234"], [0.123, 1.234]),
    ],
)
def test_number_forms(cells, values):
    assert one_column(cells).column("v", "numeric").values.tolist() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["0-10", "10-30", ">60"],
        ["2", "4", "more"] * 9,
        ["$", "$$", "$$$"],
        ["5 kg", "300 g", "2 t"],
        ["1.2.10", "1.3.11"],
        ["(1)", "(2)", "(3)"],
        ["1B", "2B", "3B"],
        ["<=30K", ">30K"],
        ["+++", "++", "+"],
    ],
)
def test_labels_with_digits_stay_labels(cells):
    table = one_column(cells)
    assert (spelled(table, "v"), kinds(table)["v"], table.about.notes) == (cells, "nominal", [])


def test_a_power_is_not_read_as_its_digits():
    assert finding(one_column([1, 5, "10²", 7]), "strays").row == 4


def test_a_word_that_outnumbers_the_numbers_is_still_a_stray():
    table = one_column([i / 7 if i % 5 == 0 else "shut" for i in range(75)])
    assert "“shut”" in finding(table, "strays").mends[0].label


def test_a_label_for_every_second_row_is_used_but_named():
    labels = [a + b for a in "abcdefgh" for b in "stuvwxyz"]
    table = one_column(labels + labels[:40])
    assert (kinds(table)["v"], finding(table, "many_labels").column) == ("nominal", "v")


def test_a_bare_number_among_percentages_is_a_stray():
    assert finding(one_column(["5%", "10%", "0.5", "20%"]), "strays").row == 4


@pytest.mark.parametrize(
    ("text", "guess", "other"),
    [
        ("v;y\n1.234;p\n2.500;q\n", 1.234, 1234),
        ("v;y\n1.234;p\n580;q\n", 1234, 1.234),
        ("v;y\n1,234;p\n2,500;q\n", 1.234, 1234),
        ('v,y\n"1,234",p\n7,q\n', 1234, 1.234),
    ],
)
def test_an_ambiguous_number_is_named_and_mended(text, guess, other):
    assert (read(text).column("v").values[0], finding(read(text), "decimal").row) == (guess, 2)
    assert mended(text, "decimal").column("v").values[0] == other
    assert mended(text, "decimal", 1).about.notes == []


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("2024-03-16", "2024-03-16"),
        ("2024/3/16", "2024-03-16"),
        ("16/03/2024", "2024-03-16"),
        ("3/16/24", "2024-03-16"),
        ("06.03.2024", "2024-03-06"),
        ("16-Mar-99", "1999-03-16"),
        ("March 6, 2024", "2024-03-06"),
        ("1066-10-14", "1066-10-14"),
        ("2024-03-16T08:30:15.250Z", "2024-03-16 08:30:15.250"),
        ("2024-03-16 01:00:00+02:00", "2024-03-15 23:00"),
        ("3/16/2024 12:05 AM", "2024-03-16 00:05"),
        ("3/16/2024 1:05:09 PM", "2024-03-16 13:05:09"),
    ],
)
def test_dates(cell, shown):
    table = one_column(["1970-01-02", cell, cell, "NA"])
    column = table.column("v")
    assert (column.kind, column.is_date, column.values[0]) == ("numeric", True, 1)
    assert spelled(table, "v") == ["1970-01-02", shown, shown, "?"]
    assert column.encode([cell, shown]).tolist() == [column.values[1]] * 2
    assert [found.code for found in table.about.findings] == ["markers"]


def test_an_ambiguous_date_order_is_named_and_mended():
    text = "v,y\n01/01/2024,p\n01/02/2024,q\n"
    assert (spelled(read(text), "v")[1], finding(read(text), "date_order").row) == ("2024-02-01", 3)
    assert spelled(mended(text, "date_order"), "v")[1] == "2024-01-02"
    assert spelled(read("v,w,y\n01/02/2024,01/31/2024,p\n"), "v") == ["2024-01-02"]


def test_a_day_that_does_not_exist_is_a_stray():
    assert finding(one_column(["2023-02-26", "2023-02-27", "2023-02-28", "2023-02-29"]), "strays").row == 5


def test_numeric_is_refused_with_row_and_value():
    with pytest.raises(Refusal, match="row 4 holds “lots”"):
        one_column([1, 2, "lots", "few", "some", "few", "few"]).column("v", "numeric")
    with pytest.raises(Refusal, match="row 3 holds “x”"):
        one_column([1, "x", 3], kinds={"v": "numeric"})


@pytest.mark.parametrize("count", [4, 20])
def test_too_many_categories(count):
    content = b"v,w,y\n" + b"".join(b"%s,%d,p\n" % (b"ab" * n, n * n) for n in range(1, count + 1))
    table = FileTable.from_bytes(read_table(content, "t.csv", limits=ReadLimits(categories=3)).to_bytes())
    assert table.cells([1]) == [["abab", "4", "p"]]
    assert "limit is 3" in table.info("v").left_out
    for name in "vw":
        with pytest.raises(TooLarge, match=f"{count} categories"):
            table.column(name, "nominal")


def test_distributions_count_every_known_cell():
    table = read((EXAMPLE_FILES / "penguins.csv").read_bytes())
    for column in table.about.columns:
        assert sum(bar.count for bar in column.distribution) == 344 - column.missing
    assert table.info("body_mass_g").distribution[0].label == "2700 to 3060"
    assert table.info("island").distribution[0].model_dump() == {"label": "Biscoe", "count": 168}
    assert sum(bar.count for bar in one_column([-1e308, 1e308, "inf", *range(12)]).info("v").distribution) == 15


def test_leaks():
    assert likely_leaks(pitfall(17), "buy") == ["good", "perfect"]
    assert likely_leaks(pitfall(17), "buy", {"perfect": "ignore"}) == ["good"]
    assert likely_leaks(pitfall(18), "parity") == likely_leaks(pitfall(13), "fault") == []
    rng = np.random.default_rng(0)
    rows = [f"{x},{rng.random()},{3 * x + 1},{rng.random() if x > 0.7 else ''},{x > 0.7}" for x in rng.random(400)]
    table = read("\n".join(["score,noise,taxed,refund,left", *rows]))
    assert likely_leaks(table, "left") == ["score", "taxed", "refund"]
    assert likely_leaks(table, "taxed") == ["score"]
    assert [found.column for found in table.about.findings if found.code == "leak"] == ["score", "taxed", "refund"]
