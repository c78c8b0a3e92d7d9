"""Exports, scoring and saving through the API."""

import csv
import io
import json
import struct
from xml.etree import ElementTree

import pydot
import pytest

from app.exports import FORMATS, picture
from engine.jobs import Job, Stopped
from tests.app.exports.running import assert_agree, exported, own_rows
from tests.app.exports.test_scoring import score
from tests.app.models import grown, planted, planted_at_random
from tests.clients import finished, upload

LABELS = [
    'say "hi"',
    "<script>alert(1)</script>",
    "=1+1",
    "back\\slash\\",
    "two\nlines",
    "it's &amp; --",
    "{{ 7*7 }}",
    "'''\"\"\"",
]
NAME, TARGET = "@x\"'<b>\\\n*/", "-y</title>"


def as_csv(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


ODD = as_csv([[NAME, TARGET], *zip(LABELS, reversed(LABELS), strict=True)])


def dot_label(item):
    return (
        item.get("label")[1:-1]
        .replace("\\\\", "\0")
        .replace("\\n", "\n")
        .replace('\\"', '"')
        .replace("\0", "\\")
        .replace("&amp;", "&")
    )


def test_every_format_is_a_download(client, stranger):
    run, _ = finished(client, upload(client, ODD, 'r"é/sumé<b>.csv')["id"], algorithm="id3")
    client.patch(run, json={"name": 'Résumé "1"\r\nX-Y: <b>/../z'})
    for name, described in FORMATS.items():
        reply = client.get(f"{run}/export/{name}")
        assert reply.headers["content-type"].startswith(described.media_type)
        assert reply.headers["content-disposition"] == (
            f'attachment; filename="R_sum_-1-X-Y-b-z{described.suffix}"; '
            f"filename*=UTF-8''R%C3%A9sum%C3%A9-1-X-Y-b-z{described.suffix}"
        )
    assert "Use one of svg, png" in client.get(f"{run}/export/gif").json()["detail"]
    assert {stranger.get(f"{run}/{path}").status_code for path in ("export/sql", "save")} == {404}
    assert "All rows → " in client.get(f"{run}/export/text?step=0").text


@pytest.mark.parametrize("name", FORMATS)
def test_any_tree_can_be_written(name):
    for model in (planted("iris"), grown(14), grown(5), grown("hours-played"), grown("golf-unknown", algorithm="c45")):
        assert len(exported(model, name)) > 20


def test_a_deep_tree_is_written_flat():
    model = grown(18, columns={planted(18).task.table.names[0]: "numeric"})
    assert len(json.loads(exported(model, "json"))["nodes"]) == 2399
    assert max(map(len, exported(model, "text").splitlines())) < 250
    assert max(map(len, exported(model, "rules").splitlines()[2:])) < 100
    assert exported(model, "dot").count(" -> ") == 2398
    assert ElementTree.fromstring(exported(model, "svg")) is not None


@pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")  # pydot's own
def test_odd_labels_stay_text():
    model = grown(ODD, algorithm="id3")
    assert assert_agree(model, own_rows(model)) == LABELS[::-1]

    [graph] = pydot.graph_from_dot_data(exported(model, "dot"))
    assert [dot_label(edge) for edge in graph.get_edges()] == LABELS
    assert dot_label(graph.get_node("0")[0]).startswith(model.task.attributes[0].name)

    drawn = ElementTree.fromstring(exported(model, "svg"))
    assert {element.tag.partition("}")[2] for element in drawn.iter()} == {"svg", "title", "g", "rect", "path", "text"}
    assert all(label in "".join(drawn.itertext()) for label in LABELS)

    assert [node["test"]["values"] for node in json.loads(exported(model, "json"))["nodes"][1:]] == [
        [x] for x in LABELS
    ]
    assert len(exported(model, "text").splitlines()) == 3 + len(LABELS)
    assert len(exported(model, "rules").splitlines()) == 2 + len(LABELS)


def test_control_characters_leave_the_svg_well_formed():
    model = grown("x,y\n" + "abc,p\nd,q\n" * 200 + "a\x0bb\uffff,r\n", algorithm="id3")
    assert ElementTree.fromstring(exported(model, "svg")) is not None


def test_the_outline_and_the_rules_of_play_tennis():
    model = grown("play-tennis", algorithm="id3")
    assert exported(model, "text").splitlines()[3:6] == [
        "Outlook is Sunny (5 rows: No 3; Yes 2)",
        "|   Humidity is High → No (3 rows: No 3)",
        "|   Humidity is Normal → Yes (2 rows: Yes 2)",
    ]
    assert "1. If Outlook is Sunny and Humidity is High, then PlayTennis is No." in exported(model, "rules")


def test_a_printed_threshold_still_separates_its_neighbours():
    assert all("0.00013" in exported(grown(6), name) for name in ("text", "rules", "dot", "svg"))


def test_json_is_strict_and_says_how_to_route():
    root = json.loads(exported(grown(5), "json"), parse_constant=pytest.fail)["nodes"][0]
    assert root["routing"]["tests"][0] == {
        "attribute": "ratio",
        "routes": [{"up_to": 2, "child": 1}, {"up_to": None, "child": 2}],
    }


def test_png_has_its_text_without_the_machine_s_fonts(monkeypatch, tmp_path):
    model = grown("iris")
    lettered = exported(model, "png")
    monkeypatch.setattr("app.exports.rasterise.FONTS", tmp_path)
    assert len(lettered) > 1.3 * len(exported(model, "png"))


def test_a_picture_s_bands_are_solid_and_as_pale_as_the_page_s():
    bands = ElementTree.fromstring(exported(grown("play-tennis"), "svg")).find(".//*[@class='bands']")
    assert "opacity" not in bands.attrib
    assert {path.get("stroke") for path in bands.iterfind(".//{*}path")} == {"#f0c361", "#61a8cf"}


def test_pictures_of_a_huge_tree_are_bounded():
    model = planted_at_random(8, rows=3000, classes=0, gaps=0).stepped()
    assert exported(model, "svg").count('class="node') <= picture.MOST_SVG_NODES < model.nodes
    width, height = struct.unpack(">II", exported(model, "png")[16:24])
    assert max(width, height) <= picture.LONGEST_SIDE + 1
    assert width * height <= 1.01 * picture.MOST_PIXELS


def test_a_scored_file_is_safe_in_a_spreadsheet(client):
    rows = score(client, finished(client, csv=ODD, algorithm="id3")[0], ODD)
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in (*row, *row.values()))
    assert [row["prediction"] for row in rows] == [label.replace("=", "'=") for label in reversed(LABELS)]


def test_a_saved_run_opens_under_another_key(client, stranger):
    run, _ = finished(client, csv=ODD, algorithm="id3")
    saved = client.get(f"{run}/save")
    assert 'filename="table.treestep"' in saved.headers["content-disposition"]
    opened = stranger.post("/api/runs/open", files={"file": ("any", saved.content)})
    assert (opened.status_code, "owner_key" in opened.json()) == (201, True)
    assert stranger.get(f"/api/runs/{opened.json()['id']}/tree").json() == client.get(f"{run}/tree").json()
    assert "not a saved run" in client.post("/api/runs/open", files={"file": ("any", ODD)}).json()["detail"]


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"svg", "text", "rules", "dot"}))  # small, or streamed
def test_an_export_stops_when_nobody_waits_for_it(name):
    job = Job()
    job.stopped = True
    with pytest.raises(Stopped):
        FORMATS[name].write(grown("iris"), "A tree", job)
