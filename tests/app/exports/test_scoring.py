"""A scored file has every row of the file that was sent, with its cells as they were."""

import csv
import io
import json

import pytest

from tests.app.exports.running import csv_rows
from tests.clients import finished, ok
from tests.files import EXAMPLE_FILES

LOADS = "depot,load,vehicle\n" + "".join(
    f"{'east' if n % 2 else 'west'},{100 + 40 * n}.5,{'lorry' if n > 9 else 'van'}\n" for n in range(20)
)


def european(text):
    return text.replace(",", ";").replace(".", ",")


def send(client, run, content, to="csv", **options):
    files, data = {"file": ("new.csv", content)}, {"options": json.dumps(options)}
    return client.post(f"{run}/score", params={"format": to}, files=files, data=data)


def text_of(reply):
    assert reply.status_code == 200, reply.text
    return reply.content.decode("utf-8-sig")


def score(client, run, content, **options):
    return csv_rows(text_of(send(client, run, content, **options)))


def column(rows, name="prediction"):
    return [row[name] for row in rows]


@pytest.fixture
def loads(client):
    return finished(client, csv=LOADS)[0]


def test_columns_are_matched_by_name(client):
    run, _ = finished(client, dataset="play-tennis", algorithm="id3")
    rows = score(client, run, "wind;Who;humidity;OUT_LOOK\nWeak;ann;High;sunny\nStrong;bob;High;Fog\n")
    assert ",".join(rows[0]) == "wind,Who,humidity,OUT_LOOK,prediction,P(No),P(Yes),leaf,leaf_rule,note"
    assert [rows[0][name] for name in ("Who", "prediction", "P(No)", "leaf_rule", "note")] == [
        *("ann", "No", "1.0", "Outlook is Sunny and Humidity is High", "")
    ]
    assert (rows[1]["prediction"], float(rows[1]["P(Yes)"]), rows[1]["leaf_rule"]) == ("Yes", 9 / 14, "All rows")
    assert rows[1]["note"].startswith("No training row at node 0 had this “Outlook”")
    refused = send(client, run, "Outlook,Windy\nSunny,Weak\nRain,Weak")
    assert "The model needs “Humidity”, “Wind”" in ok(refused, 422)["detail"]


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "c45"},
        {"target": "body_mass_g"},
        {"target": "sex", "missing": "fractional", "class_weight": "balanced", "cutoff": 0.3, "max_depth": 3},
    ],
)
def test_scoring_agrees_with_predicting(client, settings):
    run, _ = finished(client, dataset="penguins", **settings)
    text = (EXAMPLE_FILES / "penguins.csv").read_text()
    wanted = client.post(f"{run}/predict", json={"rows": csv_rows(text)}).json()["predictions"]
    for row, found in zip(score(client, run, text), wanted, strict=True):
        assert type(found["prediction"])(row["prediction"]) == found["prediction"]
        shares = found["probabilities"] or {}
        assert {label: float(row[f"P({label})"]) for label in shares} == shares
        assert (int(row["leaf"]), row["note"]) == (found["path"][-1], (found["notes"] or [""])[0])


@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize(
    ("line", "is_scored", "note"),
    [
        ("Corner Shop,,", True, "“load” is missing"),
        ("Corner Shop", True, "“load” is missing"),
        ("unknown,unknown,unknown", True, "“load” is missing"),
        ("?,-,--", True, "“load” is missing"),
        (",,", False, "The row is empty."),
        ("Mall,heavy,east", False, "“load” needs a number, not “heavy”"),
        ("Mall,1,5,east", False, "has 4 cells, but the table has 3 columns"),
        ("who,load,depot", False, "repeats the header"),
    ],
)
def test_every_row_comes_back_in_its_place(client, loads, line, is_scored, note, at):
    lines = ["Big Mall,120,east", "Old Mall,800,west", "New Mall,130,west", "Top Mall,810,east"]
    lines.insert(at, line)
    rows = score(client, loads, "\n".join(["who,load,depot", *lines, "", ""]))
    assert column(rows, "who") == [line.split(",")[0] for line in lines]
    odd = rows.pop(at)
    assert (bool(odd["prediction"]), bool(odd["P(van)"]), note in odd["note"]) == (is_scored, is_scored, True)
    assert (column(rows), column(rows, "note")) == (["van", "lorry"] * 2, [""] * 4)


def test_rows_that_are_not_data_come_back_unscored(client, loads):
    text = "Loads, May\n\ndepot,load\n,kg\neast,120\nwest,800\neast,130\nwest,810\nTotal,1860\nSource: the gate\n"
    rows = score(client, loads, text, drop_rows=[6])
    assert column(rows) == ["", "van", "", "van", "lorry", "", ""]
    assert [note.split()[-1] for note in column(rows, "note") if note] == ["units.", "asked.", "totals.", "note."]
    assert text_of(send(client, loads, text, "same")).startswith("Loads, May\n,\ndepot,load,prediction,")


def test_one_word_among_many_numbers_is_not_scored_as_missing(client, loads):
    rows = score(client, loads, "load,n\n" + "".join(f"{100 + n},{n}\n" for n in range(30)) + "about 900,1\n")
    assert (column(rows), "about 900" in rows[-1]["note"]) == (["van"] * 30 + [""], True)


def test_a_file_with_nothing_to_score_still_comes_back(client, loads):
    assert column(score(client, loads, "depot,load\neast,heavy\nwest,light\n")) == ["", ""]
    assert all(column(score(client, loads, "depot,load\n?,?\n?,\n")))
    assert "no rows of data" in ok(send(client, loads, "depot,load\n"), 422)["detail"]


def test_a_single_column_keeps_its_commas_spaces_and_gaps(client, loads):
    assert column(score(client, loads, "load\n120,5\n\n800\n\n")) == ["van", "", "lorry"]
    assert text_of(send(client, loads, "load\n120,5\n", "same")).split("\n")[1].startswith("120,5;van;1,0;")
    run, _ = finished(client, csv="home town,y\nNew York,a\nRome,b\n")
    assert column(score(client, run, "home town\nNew York\nRome\nNew York\n")) == ["a", "b", "a"]


def test_the_tree_s_date_order_settles_a_doubt(client):
    run, _ = finished(client, csv="sold on,y\n01/20/2024,a\n01/25/2024,a\n03/20/2024,b\n03/25/2024,b\n")
    assert column(score(client, run, "sold on\n01/05/2024\n05/01/2024\n")) == ["a", "b"]
    assert column(score(client, run, "sold on,paid\n01/05/2024,20/05/2024\n")) == ["b"]


def test_a_file_without_a_header_like_the_training_file(client):
    run, _ = finished(client, csv="red,1,a\nblue,1,b\n" * 4)
    assert column(score(client, run, "red,1\nblue,1\n")) == column(score(client, run, "red,x\nblue,y\n")) == ["a", "b"]


def test_a_tree_that_tests_nothing(client):
    assert column(score(client, finished(client, csv="x,y\n1,a\n2,a\n")[0], "who\nfirst\nsecond\n")) == ["a", "a"]


@pytest.mark.parametrize("separator", ";\t|")
def test_the_file_s_own_separator_and_decimal_mark(client, loads, separator):
    reply = send(client, loads, "depot;load\n east ;120,5\nwest;1.800,25\neast;\n".replace(";", separator), "same")
    assert reply.headers["content-disposition"].endswith(".tsv" if separator == "\t" else ".csv")
    rows = csv_rows(text_of(reply), delimiter=separator)
    assert [(row["depot"], row["load"], row["prediction"], row["P(van)"]) for row in rows[:2]] == [
        (" east ", "120,5", "van", "1,0"),
        ("west", "1.800,25", "lorry", "0,0"),
    ]


@pytest.mark.parametrize("to", ["csv", "same"])
def test_points_for_thousands_that_training_never_showed(client, to):
    run, _ = finished(client, csv=european(LOADS))
    scored = send(client, run, "depot;load\neast;2.900\neast;310\nwest;1.050\n", to)
    again = score(client, run, scored.content)
    assert column(again) == column(again, "prediction_") == ["lorry", "van", "lorry"]
    assert column(score(client, run, "depot,load\neast,303.712\nwest,800.125\n")) == ["van", "lorry"]
    assert (
        ok(client.post(f"{run}/predict", json={"rows": [{"load": "2.900"}]}))["predictions"][0]["prediction"] == "lorry"
    )


def test_a_doubt_is_told_in_its_rows_unless_an_option_settles_it(client, loads):
    text = "depot;load\neast;2.900\neast;310\n"
    rows = score(client, loads, text.replace("2.900", "2,900"))
    assert (column(rows), "it marks thousands" in rows[0]["note"], rows[1]["note"]) == (
        ["lorry", "van"],
        True,
        "",
    )
    rows = score(client, loads, text, decimal=",")
    assert (column(rows), column(rows, "note")) == (["lorry", "van"], ["", ""])


def test_the_training_file_says_what_a_cell_means(client):
    run, _ = finished(client, csv="v,y\n90K,a\n125K,a\n1.2M,b\n3M,b\n")
    assert column(score(client, run, "v\n2 M\n4 M\n")) == ["b", "b"]
    run, _ = finished(client, csv="v,y\n270 K,a\n280 K,a\n310 K,b\n320 K,b\n")
    assert column(score(client, run, "v\n275K\n315K\n")) == ["a", "b"]
    run, _ = finished(client, csv="v,y\n-1500,a\n-700,a\n10,b\n20,b\n30,b\n")
    rows = score(client, run, "v\n-999\n1\n2\n3\n")
    assert (rows[0]["prediction"], rows[0]["note"]) == ("a", "")
    assert "missing" in score(client, run, "v\n-9999\n1\n2\n3\n")[0]["note"]


def test_points_for_thousands_after_training_on_whole_numbers(client):
    run, _ = finished(client, csv=european(LOADS.replace(".5", "")))
    once = send(client, run, "depot;load\neast;1.200\nwest;310\n").content
    again = score(client, run, once)
    assert column(again) == column(again, "prediction_") == ["lorry", "van"]
    assert "it marks thousands" in again[0]["note"]


def test_shares_for_a_tree_of_bare_percentages_are_remarked_on(client):
    run, _ = finished(client, csv="v,y\n4,a\n20,a\n50,b\n80,b\n")
    assert all("per cent" in note for note in column(score(client, run, "v\n0.05\n0.9\n0.6\n"), "note"))
    assert column(score(client, run, "v\n3.5\n90\n"), "note") == ["", ""]


def test_a_limit_that_training_never_had(client):
    run, _ = finished(client, csv="v,y\n<0.05,a\n0.2,a\n1.5,b\n7.5,b\n>100,b\n")
    assert column(score(client, run, "v\n<0.01\n>200\n")) == ["a", "b"]


def test_r_s_row_names_get_a_place_in_the_header(client, loads):
    rows = score(client, loads, '"depot" "load"\n"1" "east" 120\n"2" "west" 800\n')
    assert [(row[""], row["load"], row["prediction"]) for row in rows] == [("1", "120", "van"), ("2", "800", "lorry")]


def test_rows_without_a_prediction_are_counted_and_stay_so(client, loads):
    once = send(client, loads, "depot,load\neast,120\n,\nwest,800\neast,130\nwest,810\nTotal,1860\n")
    again = score(client, loads, once.content)
    assert column(again) == column(again, "prediction_") == ["van", "", "lorry", "van", "lorry", ""]
    assert once.headers["treestep-unscored-rows"] == "2"


AMOUNTS = ["-$250.00", "-1,200.50", "+5%", "-3.5e-4", "- 7 kg", "-1.2M", "-12,50 €", "-", "--", " -4", "-inf", "+1:30"]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-1+cmd", "-2+3", "-A1", " =1", "\t1", "-1 A1", "＝1", "-$B$2"]


@pytest.mark.parametrize("to", ["csv", "same"])
def test_formulas_are_guarded_and_amounts_are_not(client, loads, to):
    csv.writer(file := io.StringIO()).writerows([["=x", "load"], *([cell, 120] for cell in AMOUNTS + FORMULAS)])
    rows = csv_rows(text_of(send(client, loads, file.getvalue(), to)))
    assert column(rows, "'=x") == AMOUNTS + [f"'{cell}" for cell in FORMULAS]


def test_a_scored_file_scores_again_the_same(client):
    text = "balance,=plan,y\n" + "-$250.00,=a,=owes\n-$9.50,@b,late\n$80.00,=a,fine\n$90.00,@b,-good-\n" * 2
    run, _ = finished(client, csv=text)
    once = send(client, run, text, "same").content
    twice = score(client, run, once)
    assert column(twice, "balance")[:2] == ["-$250.00", "-$9.50"]
    assert column(twice) == column(twice, "prediction_") == ["'=owes", "late", "fine", "'-good-"] * 2
    assert set(column(twice, "note_")) == {""}


def test_arff_and_lined_up_text(client, loads):
    arff = "@relation r\n@attribute load real\n@attribute w {a}\n@data\n120,a\n?,?\n800,a,\n"
    assert column(csv_rows(text_of(send(client, loads, arff, "same"))), "load") == ["120", "?", "800"]
    lined_up = text_of(send(client, loads, "depot load\neast 120\nwest 800\n", "same"))
    assert column(csv_rows(lined_up, delimiter="\t")) == ["van", "lorry"]
