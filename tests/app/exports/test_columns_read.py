"""A tree that shows no gender may still use it, and every way out says so."""

import json

import pytest
from playwright.sync_api import expect

from engine import ColumnsRead, columns_read
from engine.pruning.plan import Pruner
from tests.app.exports.evaluators import in_dialect
from tests.app.exports.running import exported
from tests.app.models import grown, planted
from tests.browsing import assert_accessible, open_run
from tests.clients import finished, upload

ROWS = (f"{income},{'FM'[income > 9]},{income % 2},{'ny'[income > 10]}" for income in range(1, 21))
LOANS = "\n".join(["income,gender,noise,repaid", *ROWS, ",F,0,n"])  # a table without gaps gets no surrogates
STAND_INS = "Only as stand-ins for missing values: gender"


def test_surrogates_are_told_from_tests():
    assert columns_read(grown(LOANS)) == ColumnsRead(["income"], ["gender"])
    assert columns_read(grown(LOANS, missing="most_common")) == ColumnsRead(["income"], [])
    assert columns_read(planted(LOANS)) == ColumnsRead([], [])
    boosted = grown(LOANS, ensemble="gradient_boosting", trees=3, max_depth=1, missing="surrogate")
    assert columns_read(boosted) == ColumnsRead(["income"], ["gender"])


def test_rules_have_no_surrogates():
    model = grown(LOANS, validation=0.3).pruned((Pruner(method="rules"),)).using("rules")
    assert columns_read(model) == ColumnsRead(["income"], [])


@pytest.mark.parametrize("name", ["python", "sql", "pmml", "text", "rules", "dot", "svg"])
def test_a_file_names_them_at_its_head(name):
    assert STAND_INS in exported(grown(LOANS), name)[:1500]


def test_json_and_sql_by_dialect_name_them():
    model = grown(LOANS)
    assert json.loads(exported(model, "json"))["reads"] == {"tested": ["income"], "stand_ins": ["gender"]}
    assert f"-- Reads: income\n-- {STAND_INS}\n" in in_dialect(model, "mysql")
    assert '"gender" TEXT, -- a stand-in for missing values' in in_dialect(model, "postgresql", "table")


def test_a_name_cannot_leave_its_comment():
    model = grown(LOANS.replace("gender", '"a\u2028b\\ */ \x0c SELECT"'))
    assert compile(exported(model, "python"), "tree.py", "exec")
    assert all(line.startswith("--") for line in in_dialect(model, "sqlite").partition("WITH")[0].splitlines())


def test_the_table_says_what_must_be_tidied_and_how_a_gap_is_spelled():
    model = grown("price,day,y\n$5,16/03/2024,a\n$7,17/03/2024,b\nNA,18/03/2024,c\n$7,19/03/2024,d\n")
    table = in_dialect(model, "postgresql", "table")
    assert "cells such as “$5”, as a plain number" in table
    assert "cells such as “16/03/2024”, as 2024-03-16" in table
    assert table.endswith("(FORMAT csv, HEADER, NULL 'NA')\n")


def test_the_api(client):
    run, _ = finished(client, upload(client, LOANS)["id"], validation=0)
    assert client.get(run).json()["reads"] == {"tested": ["income"], "stand_ins": ["gender"]}
    assert "for MySQL" in client.get(f"{run}/export/sql?dialect=mysql").text
    assert "for SQLite 3.35" in client.get(f"{run}/export/sql").text
    assert client.get(f"{run}/export/sql?dialect=oracle").status_code == 422
    assert "export/sql?dialect=postgresql" in client.get(f"{run.removeprefix('/api')}/export?dialect=oracle").text


def test_the_dialog_and_the_importance_view(page):
    open_run(page, "loans", csv=LOANS, finish=True, validation=0)
    page.goto(f"{page.url.partition('?')[0]}?tab=importance")
    expect(page.locator(".reads")).to_contain_text("a stand-in for a missing value, it also reads gender")
    page.click("#to-export")
    expect(page.locator("dialog .reads")).to_contain_text("It tests income")
    page.click("#dialect-duckdb")
    expect(page.locator("#dialect-duckdb")).to_have_attribute("aria-current", "true")
    expect(page.locator("#dialect-duckdb")).to_be_focused()
    assert_accessible(page)
    with page.expect_download() as download:
        page.click("#export-query")
    assert "for DuckDB" in download.value.path().read_text()
