"""The exported Python takes rows as csv.DictReader and pandas give them."""

import csv
import io

import pandas as pd
import pytest

from engine.evaluation.predicting import predictions
from tests.app.exports.running import by_sql, exported, module, own_rows
from tests.app.models import grown
from tests.files import EXAMPLE_FILES

IRIS = (EXAMPLE_FILES / "iris.csv").read_text().split("\n", 1)[1]


def by_app(model):
    return [found.prediction for found in predictions(model, own_rows(model))]


def by_pandas(model, text, **options):
    frame, predict = pd.read_csv(io.StringIO(text), **options), module(model)["predict"]
    found = frame.apply(predict, axis=1).tolist()
    assert found == list(map(predict, frame.to_dict("records")))
    assert found == list(map(predict, frame.convert_dtypes().to_dict("records")))
    return found


@pytest.mark.parametrize(
    "header",
    [
        "a, b, c, d, kind",
        'a, "b", "c", "d", "kind"',
        "\ufeffa ,b\xa0,c  cm,d_cm ,kind",
        'a,b,"petal\nlength",d,kind',
        "a,b,,d,kind",
        "a,b,e\u0301,c\u0327,kind",
    ],
)
def test_names_that_the_reader_tidied(header):
    text = f"{header}\n{IRIS}"
    model = grown(text)
    assert len(set(by_app(model))) == 3
    assert list(map(module(model)["predict"], csv.DictReader(io.StringIO(text)))) == by_app(model)
    assert by_pandas(model, text) == by_app(model)


def test_pandas_names_for_repeated_or_absent_ones():
    text = f"a,a,a,b,kind\n{IRIS}"
    assert by_pandas(grown(text), text) == by_app(grown(text))
    assert by_pandas(grown(IRIS), IRIS, header=None) == by_app(grown(IRIS))


def test_names_in_another_case_and_named_tuples():
    model = grown(f"a,b,Petal Length,PetalWidth,kind\n{IRIS}")
    frame = pd.read_csv(io.StringIO(f"A,B,petal_length,petal_width,kind\n{IRIS}"))
    assert list(map(module(model)["predict"], frame.itertuples())) == by_app(model)


@pytest.mark.parametrize("row", [{}, {"Outlook;Humidity;Wind": "Sunny;High;Weak"}, {"Temperature": "Hot", None: []}])
def test_a_row_with_none_of_the_tested_columns_raises(row):
    with pytest.raises(ValueError, match="none of the columns"):
        module(grown("play-tennis", algorithm="id3"))["predict"](row)


@pytest.mark.parametrize(
    "labels",
    [
        ["TRUE", "FALSE", ""],
        ["true", "false"],
        ["1", "2", "3", ""],
        ["00501", "00502", "10001", ""],
        ["None", "Basic", "Full"],
        ["NA", "EU", "AS"],
        ["1.50", "2.00", "1e3"],
    ],
)
def test_labels_that_pandas_respells(labels):
    text = "v,w,y\n" + "".join(f"{label},1,y{at}\n" for at, label in enumerate(labels)) * 2
    model = grown(text, algorithm="id3", missing="own_branch", columns={"v": "nominal"})
    assert by_pandas(model, text) == [f"y{at}" for at in range(len(labels))] * 2


@pytest.mark.parametrize("labels", [["None", "", "Full"], ["1.1", "1.10", "1.2"]])
def test_labels_that_pandas_confuses_raise_only_where_it_matters(labels):
    def text(classes):
        return "v,w,y\n" + "".join(f"{label},1,{y}\n" for label, y in zip(labels, classes, strict=True)) * 2

    together, apart = (grown(text(y), missing="own_branch", columns={"v": "nominal"}) for y in ("aab", "abb"))
    assert by_pandas(together, text("aab")) == list("aab") * 2
    with pytest.raises(ValueError, match="keep_default_na=False"):
        by_pandas(apart, text("abb"))
    assert by_pandas(apart, text("abb"), dtype=str, keep_default_na=False) == list("abb") * 2


def test_thousands_that_pandas_takes_for_decimals_raise():
    text = "price;size;y\n950;1,5;a\n1.200;1,5;a\n2.640;1,5;b\n"
    with pytest.raises(ValueError, match="points for thousands"):
        by_pandas(grown(text), text, sep=";")
    assert by_pandas(grown(text), text, sep=";", thousands=".", decimal=",") == list("aab")


def test_a_frame_s_gaps_dates_and_times():
    text = (EXAMPLE_FILES / "penguins.csv").read_text()
    assert by_pandas(grown(text), text) == by_app(grown(text))
    text = "day,took,y\n2024-01-01,0:30:00,a\n2024-02-01,0:30:00,b\n2024-01-01,26:10:00,c\n,,a\n"
    converters = {"day": pd.to_datetime, "took": pd.to_timedelta}
    assert by_pandas(grown(text), text, converters=converters) == by_app(grown(text))


@pytest.mark.parametrize(
    ("cells", "mean"),
    [(["2022-10-20", "2022-10-21"], "2022-10-20 12:00"), (["08:00", "08:01"], "08:00:30")],
)
def test_a_date_or_time_target_comes_out_as_one(cells, mean):
    text, rows = f"x,y\n1,{cells[0]}\n5,{cells[1]}\n", [{"x": "1"}, {"x": "5"}]
    for model, wanted in ((grown(text), cells), (grown(text, max_depth=0), [mean] * 2)):
        assert list(map(module(model)["predict"], rows)) == by_sql(exported(model, "sql"), ["x"], rows) == wanted
    assert all(cells[0] in exported(grown(text), name) for name in ("rules", "text", "dot", "svg", "markdown"))
