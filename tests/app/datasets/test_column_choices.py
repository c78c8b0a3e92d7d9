"""A column's new name, its order, and the weight."""

import gzip
import io

import polars as pl
import pytest

from app.datasets.reading import ReadOptions, csv_options, to_csv
from app.datasets.reading.orders import guess_order
from app.errors import Refusal
from tests.app.datasets.helpers import finding, kinds, mended, read, spelled
from tests.clients import create_run, finished, ok, upload

PEOPLE = "cust_id,ten_m,plan,y\n" + "".join(
    f"{100 + i},{i * 7 % 20},{'ab'[i % 2]},{'ny'[i * 7 % 20 > 9]}\n" for i in range(20)
)
NEW_NAMES = {"cust_id": "Customer", "ten_m": "Tenure", "y": "Churn"}
TALLY = "sex,class,Freq,lived\n" + "".join(
    f"{'mf'[i % 2]},{'ab'[i // 2 % 2]},{i + 1},{'ny'[i // 4]}\n" for i in range(8)
)


def reread(client, dataset, **change):
    return ok(client.post(f"/api/datasets/{dataset['id']}/reread", json={"change": change}), 201)


def test_a_new_name_changes_nothing_else_and_options_follow_it():
    table = read(PEOPLE, rename=NEW_NAMES, kinds={"ten_m": "ordinal"}, target="Churn")
    assert kinds(table) == {"Customer": "ignore", "Tenure": "ordinal", "plan": "nominal", "Churn": "nominal"}
    assert [table.column(name).source_name for name in table.names] == read(PEOPLE).names
    again = table.about.options.merged({"rename": {"Tenure": " In  months ", "y": "y"}})
    assert again == ReadOptions(
        rename={"cust_id": "Customer", "ten_m": "In months"}, kinds={"In months": "ordinal"}, target="y"
    )
    assert read(to_csv(table), **csv_options(table).model_dump()).about.columns == table.about.columns


@pytest.mark.parametrize(
    ("rename", "cause"),
    [
        ({"plan": " \u200b"}, "blank"),
        ({"plan": "x" * 101}, "at most 100"),
        ({"plan": "a\0b"}, "no text"),
        ({"plan": "Ten M"}, "belongs to the column “ten_m”"),
        ({"plan": "New", "y": "new"}, "belongs to the column “plan”"),
        ({"plan": "y", "y": "Churn"}, "which is renamed to “Churn”"),
        ({"nothing": "x"}, "“nothing”"),
    ],
)
def test_bad_names_are_refused(rename, cause):
    with pytest.raises(Refusal, match=cause):
        read(PEOPLE, rename=rename)


def test_a_new_name_holds_in_a_saved_run_and_other_files_may_have_either(client):
    dataset = reread(client, upload(client, gzip.compress(PEOPLE.encode()), "people.csv.gz"), rename=NEW_NAMES)
    assert dataset["name"] == "people"
    for text in (PEOPLE, PEOPLE.replace("ten_m", "tenure")):
        url, run = finished(client, dataset["id"], validation_dataset=upload(client, text)["id"])
        assert run["metrics"]["validation"]["accuracy"] == 1
        assert "Tenure" in client.get(f"{url}/export/rules").text
        assert client.get(f"{url}/rows", params={"part": "validation"}).status_code == 200
        opened = client.post("/data", files={"file": ("a.treestep", client.get(f"{url}/save").content)})
        scored = client.post(f"/api{opened.headers['location']}/score", files={"file": ("new.csv", text)})
        scored = pl.read_csv(scored.content)
        assert scored["prediction"].to_list() == scored["y"].to_list()
    found = ok(client.post(f"{url}/predict", json={"rows": [{"ten_m": 19}, {"Tenure": 19}, {"ten_m": 0}]}))
    assert [row["prediction"] for row in found["predictions"]] == ["y", "y", "n"]


def test_parquet_validates_and_when_scored_keeps_its_columns_and_types(client):
    pl.read_csv(PEOPLE.encode()).write_parquet(file := io.BytesIO())
    url, run = finished(client, csv=PEOPLE, validation_dataset=upload(client, file.getvalue())["id"])
    assert run["metrics"]["validation"]["n"] == 20
    frame = pl.DataFrame({"note": [b"\xff", None, b"a"], "ten_m": [19, None, 0], "tags": [[1], None, []]})
    frame.write_parquet(file := io.BytesIO())
    files = {"file": ("new.parquet", gzip.compress(file.getvalue()))}
    same = pl.read_parquet(client.post(f"{url}/score", params={"format": "same"}, files=files).content)
    plain = pl.read_csv(client.post(f"{url}/score", files=files).content)
    assert same[:, :3].equals(frame)
    assert same["prediction"].to_list()[::2] == plain["prediction"].to_list()[::2] == ["y", "n"]
    assert (same["P(y)"].dtype, same.columns[-1]) == (pl.Float64, "note_")


@pytest.mark.parametrize(
    "order",
    [
        "very low, Low, medium, HIGH, Very_High, other",
        "Strongly disagree, Disagree, Somewhat disagree, Neutral, Somewhat agree, Agree, Strongly agree",
        "Po, Fa, TA, Gd, Ex",
        "Cool, Mild, Hot",
        "XS, S, M, XL",
        "Jan, February, Dec",
        "under 5, 5-9, 10-19, 100+, unknown",
        "<$1,000, $1,000 to $9,999, $10k, >$10k",
        "-10 to -5, -5 to 0, 0.5 to 2",
        "A2, A10, B1",
        "A, B, C",
    ],
)
def test_the_guess_at_an_order(order):
    labels = order.split(", ")
    assert guess_order(labels[::-1]) == guess_order(sorted(labels)) == labels


def test_an_ordinal_column_without_an_order_says_so():
    text = "v,y\nmid,a\nhigh,b\nlow,a\n"
    table = read(text, kinds={"v": "ordinal"})
    for fix, labels in zip(finding(table, "order").mends, ("low mid high", "mid high low"), strict=True):
        options = table.about.options.merged({"orders": {"v": ["high", "low", "mid"]}}).merged(fix.change)
        assert read(text, **options.model_dump()).column("v").labels == tuple(labels.split())


def test_choosing_ordinal_leads_to_the_order_without_a_script(client):
    dataset = upload(client, "v,y\nmid,a\nhigh,b\nlow,a\n")
    asking = client.post(f"/data/{dataset['id']}/columns/0/kind", data={"kind": "ordinal"}).headers["location"]
    text = client.get(asking).text
    assert text.index("Place of low") < text.index("Place of mid") < text.index("Place of high")
    assert client.post(asking, data={"name": ""}).status_code == 422
    done = client.post(asking, data={"name": "Risk", "label": [0, 1, 2], "rank": [3, 2, 1]}).headers["location"]
    settings = create_run(client, done.rpartition("/")[2])["settings"]
    assert settings["orders"] == {"Risk": ["high", "mid", "low"]}


def measured(name, cells, other="x"):
    return f"{other},{name},y\n" + "".join(f"{i * 3.7},{cell},{'ab'[i % 2]}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("text", "level"),
    [
        (measured("count", [3, 1, 2]), "check"),
        (measured("SampleWeight", [0.5, 1, 2]), "check"),
        (measured("weight", [70.5, 81, 62]), "note"),
        (measured("weight", [70.5, 81, 62], other="height"), None),
        (measured("weight", ["70 kg", "81 kg", "62 kg"]), None),
        (measured("freq", [0.5, 1, 2]), None),
        (measured("n", [-1, 1, 2]), None),
    ],
    ids=range(7),
)
def test_a_weight_is_offered_and_never_assumed(text, level):
    table = read(text)
    assert kinds(table)[table.names[1]] == "numeric"
    assert [found.level for found in table.about.findings if found.code == "weight_offer"] == [level] * bool(level)
    assert not level or kinds(mended(text, "weight_offer", 1))[table.names[1]] == "weight"


def test_a_run_uses_the_weight_that_the_preview_offered(client):
    dataset = upload(client, TALLY)
    dataset = reread(client, dataset, **dataset["findings"][0]["mends"][1]["change"])
    assert dataset["notes"] == ["“Freq” is the weight, so the 8 rows count as 36 cases."]
    run = create_run(client, dataset["id"], validation=0, test=0)
    assert run["settings"]["columns"]["Freq"] == "weight"
    assert ok(client.get(f"/api/runs/{run['id']}/nodes/0"))["n"] == 36
    assert client.get(f"/runs/{run['id']}/settings").status_code == 200
    moved = client.post(f"/data/{dataset['id']}/target", data={"target": 2}).headers["location"]
    assert ok(client.get(moved.replace("/data/", "/api/datasets/")))["target"] == "Freq"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([1, -2, 3], "row 3 holds “-2”"),
        ([1, 2, "inf"], "row 4 holds “inf”"),
        (["two", 2, 3], "weight: row 2 holds “two”"),
        ([0, "", 0], "every row"),
        (["2024-01-01"] * 3, "dates"),
    ],
)
def test_bad_weights_are_named_with_their_row(cells, cause):
    with pytest.raises(Refusal, match=cause):
        read(measured("w", cells), kinds={"w": "weight"})


def test_there_is_one_weight_and_a_blank_one_is_named():
    table = read(measured("w", [1, "", 2]), kinds={"w": "weight"})
    assert finding(table, "no_weight").row == 3
    assert table.attributes("y", {"x": "weight"}) == {"x": "weight", "w": "ignore"}
    with pytest.raises(Refusal, match="row 3 holds"):
        read(measured("w", [1, -2, 3])).attributes("y", {"w": "weight"})
    with pytest.raises(Refusal, match="Only one"):
        read(measured("w", [1, 2, 3]), kinds={"w": "weight", "x": "weight"})
    with pytest.raises(Refusal, match="is the target"):
        read(measured("w", [1, 2, 3]), kinds={"w": "weight"}, target="w")


@pytest.mark.parametrize(
    "text",
    [
        "@relation r\n@attribute weight real\n@attribute y {a,b}\n@data\n5,a,{2}\n6,b\n{0 7}, {0.5}\n8,b\n",
        "x\tw\ty\nc\tc\td\n\tweight\tclass\n5\t2\ta\n6\t1\tb\n7\t0.5\ta\n8\t1\tb\n",
        "C#x,w#w,cD#y\n5,2,a\n6,1,b\n7,0.5,a\n8,1,b\n",
    ],
    ids=["arff", "orange", "flags"],
)
def test_a_files_own_weights_are_followed(text):
    table = read(text)
    [name] = [name for name, kind in kinds(table).items() if kind == "weight"]
    assert (table.about.target, spelled(table, name)) == ("y", ["2", "1", "0.5", "1"])
    assert kinds(read(to_csv(table), **csv_options(table).model_dump())) == kinds(table)
    assert kinds(read(text, kinds={table.names[0]: "weight"}))[name] == "ignore"
