"""Gzipped files and Parquet files."""

import gzip
import io
import struct
import tarfile
import tracemalloc
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pytest

from app.datasets.reading import ReadLimits, read_table
from app.errors import Refusal, TooLarge
from tests.app.datasets.helpers import ARFF, assert_same_columns, finding, kinds, read, spelled, workbook

CSV = b"size,colour,y\n1.5,red,a\n2.5,blue,b\n3.5,red,a\n4.5,blue,b\n"
MOMENTS = [datetime.fromisoformat(text) for text in ("2024-03-16 08:30", "2024-07-01 23:59:59.25")]
TYPED = pl.DataFrame(
    {
        "float": [0.1 + 0.2, 1e-9, None],
        "single": pl.Series([0.1, 1.234, float("nan")], dtype=pl.Float32),
        "decimal": [Decimal("19.99"), Decimal("-1250.00"), None],
        "whole": [1, None, -3],
        "day": [date(2024, 2, 1), date(1965, 12, 31), None],
        "moment": [*MOMENTS, None],
        "zoned": pl.Series([*MOMENTS, None]).dt.replace_time_zone("Europe/Berlin"),
        "clock": [time(8, 30), time(17, 15, 1), None],
        "flag": [True, False, None],
        "code": ["00501", "10001", None],
        "*": ['a, "b"', "c\r\nd", ""],
        "nothing": [None, None, None],
        "category": pl.Series(["x", "y", "x"], dtype=pl.Categorical),
    }
)
CLEAN = '''float,single,decimal,whole,day,moment,zoned,clock,flag,code,*,nothing,category
0.30000000000000004,0.1,19.99,1,2024-02-01,2024-03-16 08:30,2024-03-16 07:30,08:30,true,00501,"a, ""b""",,x
0.000000001,1.234,-1250,,1965-12-31,2024-07-01 23:59:59.25,2024-07-01 21:59:59.25,17:15:01,false,10001,"c\nd",,y
,,,-3,,,,,,,,,x
'''


def parquet(frame, **options):
    pl.DataFrame(frame).write_parquet(file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "content", [CSV, CSV.decode().encode("utf-16"), ARFF.encode(), workbook(one=[["x", "y"], [1, "a"], [2, "b"]])]
)
def test_a_gzipped_file_reads_as_the_file_inside(content):
    assert read(gzip.compress(content[:20]) + gzip.compress(content[20:])).about == read(content).about


@pytest.mark.parametrize(
    ("line", "limits", "cause"),
    [(b"a" * 999 + b"\n", ReadLimits(bytes=30_000_000), "30 MB"), (b"1,2\n", ReadLimits(), "2,000,000 rows")],
    ids=["bytes", "rows"],
)
def test_a_gzip_bomb_is_refused_before_it_is_kept(line, limits, cause):
    bomb = gzip.compress(line * (4_000_000 // len(line))) * 1000
    tracemalloc.start()
    with pytest.raises(TooLarge, match=cause):
        read_table(bomb, "bomb.csv.gz", limits=limits)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


WHOLE = parquet({"x": range(1000), "y": ["a", "b"] * 500})
DAMAGED = {
    "compressed file that is cut short": gzip.compress(CSV)[:-9],
    "compressed file whose data is damaged": gzip.compress(CSV)[:-8] + bytes(8),
    "is empty": gzip.compress(b""),
    "packed twice": gzip.compress(gzip.compress(CSV)),
    "tar archive": tarred(),
    "Parquet file that is cut short": WHOLE[:-20],
    "encrypted": WHOLE[:-4] + b"PARE",
    "footer is damaged": WHOLE[:-8] + struct.pack("<I", 2**31) + b"PAR1",
    "data is damaged": WHOLE[:30] + bytes(200) + WHOLE[230:],
    "same name": parquet({"first": [1], "other": [2]}).replace(b"other", b"first").replace(b"ARROW", b"arrow"),
    "no rows of data": parquet(TYPED.clear()),
    r"only “tags” \(lists\)": parquet({"tags": [[1], [2]]}),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_refusal_names_the_cause(cause):
    with pytest.raises(Refusal, match=cause):
        read(DAMAGED[cause])


def test_parquet_reads_as_the_clean_csv_of_its_table():
    table, clean = read(gzip.compress(parquet(TYPED, row_group_size=2))), read(CLEAN)
    assert_same_columns(table, clean)
    assert table.row_numbers.tolist() == clean.row_numbers.tolist()
    assert (kinds(table)["code"], spelled(table, "zoned")[0]) == ("nominal", "2024-03-16 07:30")


def test_another_programs_parquet_reads_as_its_csv(tmp_path):
    query = """SELECT i / 7 AS x, (i * 1.25)::DECIMAL(9, 2) AS price, DATE '2024-01-01' + i::INT AS signed,
        (TIMESTAMP '2024-01-01' + to_minutes(i * 97))::TIMESTAMP_NS AS seen, i % 3 = 0 AS y FROM range(30) AS t(i)"""
    for name in ("t.parquet", "t.csv"):
        duckdb.sql(f"COPY ({query}) TO '{tmp_path / name}'")
    assert_same_columns(*(read((tmp_path / name).read_bytes()) for name in ("t.parquet", "t.csv")))


def test_what_only_parquet_has_is_used_or_named():
    grades = pl.Series(["good", "poor"], dtype=pl.Enum(["poor", "unused", "good"]))
    odd = {"tags": [[1], []], "place": [{"x": 1}, None], "blob": [b"\xff", b""]}
    plain = {"rate": [1.234, 2.345], "text": ["1,5", "2,5"], "wait": [timedelta(minutes=2), None], "grade": grades}
    table = read(parquet(odd | plain))
    assert table.names == list(plain)
    assert "“tags” (lists), “place” (structs), “blob” (binary data)" in finding(table, "nested").message
    assert (spelled(table, "rate"), spelled(table, "wait")) == (["1.234", "2.345"], ["120", "?"])
    assert table.column("grade", "ordinal").labels == ("poor", "good")


def test_text_that_starts_like_parquet_is_text():
    assert read("PAR1,PAR2\n1,a\n2,PAR1").names == ["PAR1", "PAR2"]


def test_parquet_has_the_same_limits():
    with pytest.raises(TooLarge, match="999 rows"):
        read_table(WHOLE, "", limits=ReadLimits(rows=999))
    with pytest.raises(TooLarge, match="unpacks to more"):
        read_table(WHOLE, "", limits=ReadLimits(unpacked_bytes=5000))
    shared = pl.Series(["x" * 100_000], dtype=pl.Categorical).gather([0] * 100_000)
    bomb = parquet({"text": shared, "y": [1] * len(shared)}, statistics=False)
    assert len(bomb) < 50_000
    with pytest.raises(TooLarge, match="500 MB"):
        read(bomb)
