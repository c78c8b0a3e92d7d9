"""What a run says of a validation file that flatters it, or that it cannot predict."""

import pytest

from app.datasets.examples import EXAMPLES
from tests.clients import create_run, finished, ok, upload
from tests.engine.evaluation.samples import as_csv, coin_tosses

HEADER, ROWS = "a,b,c,coin", coin_tosses(200)


def settings_for(client, training, validation):
    ids = (upload(client, as_csv(HEADER, rows))["id"] for rows in (training, validation))
    return dict(zip(("dataset", "validation_dataset"), ids, strict=True))


@pytest.mark.parametrize(
    ("training", "validation", "words"),
    [
        (ROWS, ROWS[::-1], "200 of the 200 validation rows"),
        (ROWS[:150], ROWS[130:], "20 of the 70 validation rows"),
        (ROWS[:150] * 2, ROWS[130:], "20 of the 70 validation rows"),
    ],
)
def test_shared_rows_are_counted_wherever_the_score_is(client, training, validation, words):
    url, run = finished(client, **settings_for(client, training, validation))
    assert words in run["notes"][0]
    for task, body in ("compare", {"variants": [{}, {}]}), ("forest", {"trees": 1}), ("bootstrap", {"samples": 1}):
        assert run["notes"][0] in ok(client.post(f"{url}/{task}", json=body))["notes"]
    page = client.get(url.removeprefix("/api")).text
    assert "· optimistic" in page
    assert words in page.partition('id="honesty"')[2]


def test_rows_that_are_shared_by_nature_are_not(client):
    header, *rows = as_csv("a,b,c,coin", EXAMPLES["titanic"].table().cells(range(2201))).splitlines()
    one, other = (upload(client, "\n".join([header, *part]))["id"] for part in (rows[::2], rows[1::2]))
    assert create_run(client, one, validation_dataset=other)["notes"] == []
    assert "1,101 of the 1,101" in create_run(client, one, validation_dataset=one)["notes"][0]
    assert create_run(client, **settings_for(client, ROWS[:150], ROWS[150:]))["notes"] == []
    assert create_run(client, "play-tennis")["notes"] == create_run(client, "all-electronics")["notes"] == []


@pytest.mark.parametrize(
    ("orders", "rows", "fate"), [({}, 53, "count as errors"), ({"coin": ["heads", "tails"]}, 50, "are left out")]
)
def test_classes_that_training_lacks_are_named(client, orders, rows, fate):
    odd = [(1, 2, 3, "edge"), (4, 5, 6, ""), (7, 8, 9, "lost"), (3, 2, 1, "edge")]
    run = create_run(client, orders=orders, **settings_for(client, ROWS[:150], odd + ROWS[150:]))
    assert run["metrics"]["validation"]["n"] == rows
    assert run["notes"] == [
        f"The validation file has classes that the training file lacks: “edge”, “lost”, in 3 rows. Such rows {fate}.",
        "Left out: 1 validation row with no “coin”.",
    ]


def test_a_file_with_none_of_the_classes_is_refused(client):
    respelled = [(*row[:3], row[3][0]) for row in ROWS[150:]]
    reply = client.post("/api/runs", json=settings_for(client, ROWS[:150], respelled))
    assert reply.status_code == 422
    assert all(label in reply.json()["detail"] for label in ("“h”", "“t”", "“heads”", "“tails”"))


def test_shares_validate_a_tree_of_percentages_and_the_run_says_so(client):
    training = "off,sold\n" + "".join(f"{n}%,{'yes' if n > 25 else 'no'}\n" for n in range(1, 60, 2))
    shares = upload(client, "off,sold\n0.12,no\n0.34,yes\n0.06,no\n0.48,yes\n")["id"]
    _, run = finished(client, csv=training, validation_dataset=shares)
    assert run["metrics"]["validation"]["accuracy"] == 1
    assert run["notes"] == [
        "“off” is in per cent in one file only. To fit the training rows, its numbers were multiplied by 100."
    ]
