"""Files as people save them give the clean file's columns, or a finding whose mend does."""

import re
import unicodedata

import pytest

from app.errors import Refusal
from tests.app.datasets.helpers import assert_same_columns, finding, mended, read
from tests.files import EXAMPLE_FILES

CLEAN = {name: (EXAMPLE_FILES / f"{name}.csv").read_text() for name in ("penguins", "titanic")}
PENGUINS = CLEAN["penguins"]


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def each_cell(text, change, separator=","):
    return each_line(text, lambda line: separator.join(map(change, line.split(","))))


def each_number(text, change, separator=","):
    return each_cell(text, lambda cell: change(float(cell)) if re.fullmatch(r"[\d.]+", cell) else cell, separator)


def with_line(text, index, line):
    lines = text.splitlines()
    return "\n".join([*lines[:index], line, *lines[index:]]) + "\n"


def in_row(text, row, change):
    """Change the last cell of a row."""
    lines = text.splitlines()
    start, _, cell = lines[row - 1].rpartition(",")
    lines[row - 1] = f"{start},{change(cell)}"
    return "\n".join(lines) + "\n"


def gaps(text):
    return "," * text.split("\n")[0].count(",")


def markdown(text):
    table = each_line(text, lambda line: f"| {line.replace(',', ' | ')} |")
    return with_line(table, 1, "|" + gaps(text).replace(",", ":--|") + "---|")


def european(number, group):
    return f"{number:,g}".translate(str.maketrans({",": group, ".": ","}))


SILENT = {
    "windows line ends": lambda t: t.replace("\n", "\r\n"),
    "old mac line ends": lambda t: t.replace("\n", "\r"),
    "mixed line ends": lambda t: t.replace("\n", "\r\n", 100),
    "no last line end": lambda t: t.rstrip("\n"),
    "blank lines around": lambda t: f"\n\n{t}\n\n",
    "blank line after each": lambda t: t.replace("\n", "\r\r\n"),
    "line of spaces": lambda t: with_line(t, 2, "   "),
    "empty row": lambda t: with_line(t, 9, gaps(t)),
    "rows of separators": lambda t: t + f"{gaps(t)}\n" * 30,
    "trailing separator": lambda t: t.replace("\n", ",\n"),
    "trailing separator below the header": lambda t: t.replace("\n", ",\n").replace(",\n", "\n", 1),
    "empty first column": lambda t: each_line(t, lambda line: f",{line}"),
    "code fence": lambda t: f"```csv\n{t}```\n",
    "markdown": markdown,
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "spaces": lambda t: each_cell(t, lambda cell: cell or "?", " "),
    "aligned": lambda t: each_cell(t, lambda cell: f"{cell or '?':20}", ""),
    "sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "all quoted": lambda t: each_cell(t, lambda cell: f'"{cell}"'),
    "single quotes": lambda t: each_cell(t, lambda cell: f"'{cell}'" if cell.isalpha() else cell),
    "space after separator": lambda t: t.replace(",", ", "),
    "spaces around quotes": lambda t: each_cell(t, lambda cell: f' "{cell}" '),
    "stray spaces": lambda t: each_cell(t, lambda cell: f" {cell}\xa0"),
    "padding NUL": lambda t: in_row(t, 5, lambda cell: cell + "\0"),
    "bom": lambda t: t.encode("utf-8-sig"),
    "utf-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": lambda t: t.encode("utf-16-le"),
    "question marks": lambda t: each_cell(t, lambda cell: cell or "?"),
    "spreadsheet errors": lambda t: each_cell(t, lambda cell: cell or "#N/A"),
    "exponents": lambda t: each_number(t, lambda n: f"{n:E}"),
    "whole numbers with a point": lambda t: each_number(t, str),
    "thousands commas": lambda t: each_number(t, lambda n: f'"{n:,g}"'),
    "decimal comma": lambda t: each_number(t, lambda n: european(n, ""), ";"),
    "quoted decimal comma": lambda t: each_number(t, lambda n: f'"{european(n, "")}"'),
    "thousands points": lambda t: each_number(t, lambda n: european(n, "."), ";"),
    "thousands spaces": lambda t: each_number(t, lambda n: european(n, "\xa0"), ";"),
    "full-width digits": lambda t: t.replace("39.1", "３９.１", 1),
}
SAID = {
    "title": ("title", lambda t: f"Field report{gaps(t)}\n{gaps(t)}\n{t}"),
    "bare title": ("title", lambda t: f"Field report, spring\n\n{t}"),
    "title above semicolons": ("title", lambda t: "Field report, spring\n" + t.replace(",", ";")),
    "export details": ("title", lambda t: f"# Exported: 2020-03-07\n# Source: survey\n{t}"),
    "details in cells": ("title", lambda t: f"Exported,2020-03-07\nRows,344\n{t}"),
    "group names": ("title", lambda t: f"Details,Values{gaps(t)[1:]}\n{t}"),
    "header again": ("repeated_header", lambda t: with_line(t, 60, t.split("\n")[0])),
    "footnote": ("footnote", lambda t: f"{t}\nSource: the survey\n"),
    "label in capitals": ("case", lambda t: in_row(t, 2, str.upper)),
    "label in full-width letters": ("case", lambda t: in_row(t, 9, lambda c: chr(ord(c[0]) + 0xFEE0) + c[1:])),
}


@pytest.mark.parametrize("sample", CLEAN)
@pytest.mark.parametrize("variant", SILENT)
def test_same_columns_and_nothing_to_say(sample, variant):
    table = read(SILENT[variant](CLEAN[sample]))
    assert_same_columns(table, read(CLEAN[sample]))
    assert table.about.notes == []


@pytest.mark.parametrize("sample", CLEAN)
@pytest.mark.parametrize("variant", SAID)
def test_same_columns_and_a_note(sample, variant):
    code, change = SAID[variant]
    table = read(change(CLEAN[sample]))
    assert_same_columns(table, read(CLEAN[sample]))
    assert [found.code for found in table.about.findings] == [code]


@pytest.mark.parametrize("sample", CLEAN)
@pytest.mark.parametrize(
    "change", [str.upper, lambda line: line.replace("_", " "), lambda line: line.replace(",", " ,")]
)
def test_other_spellings_of_the_header(sample, change):
    header, rest = CLEAN[sample].split("\n", 1)
    table, clean = read(f"{change(header)}\n{rest}"), read(CLEAN[sample])
    assert_same_columns(table, clean, names=False)
    assert [table.match(name) for name in clean.names] == table.names


@pytest.mark.parametrize("sample", CLEAN)
def test_no_header(sample):
    table = read(CLEAN[sample].split("\n", 1)[1])
    assert_same_columns(table, read(CLEAN[sample]), names=False)
    assert (finding(table, "no_header").row, table.names[0], table.about.header_row) == (1, "column 1", 0)


@pytest.mark.parametrize("sample", CLEAN)
@pytest.mark.parametrize("header_start", ["", ","])
def test_row_names_of_r_and_pandas_are_left_out(sample, header_start):
    header, *rows = CLEAN[sample].splitlines()
    table = read("\n".join([header_start + header, *(f"{i},{row}" for i, row in enumerate(rows, 1))]))
    clean = read(CLEAN[sample])
    assert table.attributes(table.about.target, {}) == {"column 1": "ignore"} | clean.attributes(clean.about.target, {})


@pytest.mark.parametrize("sample", CLEAN)
def test_a_last_column_of_one_value_is_not_the_target(sample):
    header, rest = CLEAN[sample].split("\n", 1)
    table = read(f"{header},remarks\n" + rest.replace("\n", ",checked\n"))
    assert table.about.target == header.split(",")[-1]
    assert finding(table, "target").mends[0].change == {"target": "remarks"}


@pytest.mark.parametrize("sample", CLEAN)
def test_a_full_stop_after_a_label_is_named_and_mended(sample):
    text = in_row(CLEAN[sample], 7, lambda cell: cell + ".")
    assert finding(read(text), "near_duplicate").row == 7
    assert_same_columns(mended(text, "near_duplicate"), read(CLEAN[sample]))


@pytest.mark.parametrize("marker", ["NA", "n/a", "NaN", "NULL"])
def test_a_marker_among_numbers_is_missing_in_text_too(marker):
    text = each_cell(PENGUINS, lambda cell: cell or marker)
    assert_same_columns(read(text), read(PENGUINS))
    assert read(text).info("sex").missing_markers == [marker]
    assert marker in read(text, not_missing={"sex": [marker]}).column("sex").labels


@pytest.mark.parametrize(
    ("code", "row", "text"),
    [
        ("units", 2, with_line(PENGUINS, 1, ",mm,mm,mm,g,,")),
        ("units", 2, with_line(PENGUINS, 1, "name,(mm),(mm),(mm),(g),m/f,name")),
        ("total", 346, PENGUINS + "Total,15021.3,5865.7,68713,1437000,,\n"),
        ("total", 346, PENGUINS + ",15021.3,5865.7,68713,1437000,,\n"),
        ("total", 346, PENGUINS + "Average,43.9,17.2,200.9,4201.8,,\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_rows_that_are_not_data_are_named_and_can_be_kept(code, row, text):
    assert_same_columns(read(text), read(PENGUINS))
    assert finding(read(text), code).row == row
    assert mended(text, code).about.rows == 345


@pytest.mark.parametrize("form", ["{} mm", "{}mm", "${}", "{} €", "{}%"])
def test_a_unit_beside_each_number(form):
    table = read(each_number(PENGUINS, form.format))
    assert_same_columns(table, read(PENGUINS))
    assert {found.code for found in table.about.findings} == {"unit"}


def test_a_stray_word_is_named_and_mended():
    text = PENGUINS.replace("39.5", "about 39.5", 1)
    table, found = read(text), finding(read(text), "strays")
    assert (found.level, found.column, found.row) == ("check", "bill_length_mm", 3)
    assert "about 39.5" in found.message
    assert_same_columns(table, read(PENGUINS.replace("39.5", "", 1)))
    assert_same_columns(mended(text, "strays", 0), read(re.sub(".*39.5.*\n", "", PENGUINS, count=1)))
    assert mended(text, "strays", 1).info("bill_length_mm").kind == "nominal"


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("Île Bärenhöhe – café", "cp1252"),
        ("Остров Мечты", "cp1251"),
        ("夢の島とペンギン", "cp932"),
        ("꿈의 섬", "utf-16"),
        ("梦岛 👩‍💻 50 µm", "utf-8"),
    ],
)
def test_encodings(label, encoding):
    table = read(PENGUINS.replace("Dream", label).encode(encoding))
    assert table.column("island").labels == ("Torgersen", "Biscoe", label)
    assert [found.code for found in table.about.findings] == ([] if "utf" in encoding else ["encoding"])


@pytest.mark.parametrize("encoding", ["cp1254", "iso8859_9", "mac-turkish", "cp857", "cp1026", "UTF-32-BE", "utf-7"])
def test_any_text_codec_can_be_given(encoding):
    table = read(PENGUINS.replace("Dream", "Muğla").encode(encoding), encoding=encoding)
    assert (table.column("island").labels[2], table.about.notes) == ("Muğla", [])


@pytest.mark.parametrize("encoding", ["turkish", "base64", "rot13", "punycode", "undefined", "", "a\0"])
def test_other_codecs_cannot(encoding):
    with pytest.raises(ValueError, match="not an encoding of text"):
        read(PENGUINS, encoding=encoding)


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(Refusal, match="not valid utf-7"):
        read("a,y\n+2AA-,p\n", encoding="utf-7")


def test_the_likeliest_other_encodings_are_offered_with_their_spelling():
    content = "miasto;ok\nŁódź;tak\nKraków;nie\nGdańsk;tak\nPoznań;nie\n".encode("cp1250")
    found = finding(read(content), "encoding")
    for fix in found.mends:
        assert f"“{read(content, **fix.change).column('miasto').labels[0]}”" in fix.label
    assert "“Łódź”" in " ".join([found.message, *(fix.label for fix in found.mends)])


def test_one_accent_far_into_a_file():
    text = CLEAN["titanic"] + CLEAN["titanic"].split("\n", 1)[1] * 6 + "Crew,Male,Âgé,No\n"
    assert read(text).column("Age").labels[-1] == "Âgé"
    assert read(text.encode("cp1252"), encoding="cp1252").column("Age").labels[-1] == "Âgé"


@pytest.mark.parametrize("count", [1, -1])
def test_accents_stored_apart_from_their_letters(count):
    text = PENGUINS.replace("Dream", "Rêvé")
    assert_same_columns(read(text.replace("Rêvé", unicodedata.normalize("NFD", "Rêvé"), count)), read(text))


@pytest.mark.parametrize(
    "label", ["two\nlines", "a\tb", "<b>x</b>&nbsp;", "**x**", "\x1b[32mx\x1b[0m", 'a "b", c', "=1+1"]
)
def test_odd_text_stays_as_written(label):
    cell = '"' + label.replace('"', '""') + '"'
    table = read(PENGUINS.replace("Dream", cell, 1))
    assert (table.about.rows, table.column("island").labels[2]) == (344, label)
