"""What calamine does not do with an xlsx file: weigh its text before reading it, and add columns to a sheet.

Libraries that load and save a workbook lose its charts and its formulas' results, and are slow. So the new cells are
put into the sheet's XML, and every other byte stays as it was.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from app.errors import Refusal, TooLarge
from app.web.jobs import giving_way

BOOK, STRINGS = "xl/workbook.xml", "xl/sharedStrings.xml"
MOST_COLUMNS, LONGEST_TEXT = 16_384, 32_767
SMALLEST_CELL = len('<c t="s"><v>0</v></c>')
SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ />]")
SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>(\d{1,9})<""")
ROW = re.compile(rb"<(\w+:|)row\b([^<>]*?)(/?)>")
EMPTY_CELL = re.compile(rb'<(\w+:|)c r="([A-Z]+)\d+"[^<>]*?(?:/>|></\1c>)')
SIZE_HINT = re.compile(rb'<(?:\w+:)?dimension [^<>]*/>| spans="[^"]*"')
NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError

Value = str | float | None


def shares_more_text_than(archive: zipfile.ZipFile, most: int) -> bool:
    """Whether some sheet's cells use so many bytes of the strings that they share."""
    if STRINGS not in archive.namelist():
        return False
    sizes = [len(re.sub(rb"<[^<>]*>", b"", part)) for part in SHARED_STRING.split(archive.read(STRINGS))[1:]]
    longest = max(sizes, default=0)
    for part in archive.infolist():
        if part.filename.startswith("xl/worksheets/") and part.file_size // SMALLEST_CELL * longest > most:
            used = (int(cell[1]) for cell in SHARED_CELL.finditer(archive.read(part)))
            if sum(sizes[index] for index in used if index < len(sizes)) > most:
                return True
    return False


def with_columns(content: bytes, sheet: str | None, left: int, rows: Mapping[int, Sequence[Value]]) -> bytes:
    """The workbook with these cells, by row number, from column `left` on. Text is never a formula."""
    width = max(map(len, rows.values()))
    if left + width > MOST_COLUMNS:
        raise TooLarge(f"A sheet has room for {MOST_COLUMNS:,} columns. Save it as CSV, and score that.")
    letters = [_letters(column) for column in range(left, left + width)]
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        try:
            path = _sheet_path(old, sheet)
            for name in dict.fromkeys(old.namelist()):
                data = b"".join(_extended(old.read(name), letters, rows)) if name == path else old.read(name)
                new.writestr(name, data, zipfile.ZIP_DEFLATED, compresslevel=1)
        except (LookupError, ElementTree.ParseError, *ZIP_ERRORS):
            raise Refusal("Columns cannot be added to this workbook. Save it again as .xlsx or CSV.") from None
    return file.getvalue()


def _sheet_path(archive: zipfile.ZipFile, name: str | None) -> str:
    sheets = ElementTree.fromstring(archive.read(BOOK)).iterfind(".//{*}sheet")
    [sheet] = (sheet for sheet in sheets if name in (None, sheet.get("name")))
    [link] = (value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [target] = (each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.getinfo(posixpath.normpath(posixpath.join("xl", target)).lstrip("/")).filename


def _extended(xml: bytes, letters: list[str], rows: Mapping[int, Sequence[Value]]) -> Iterator[bytes]:
    head, *parts = ROW.split(xml)
    if not parts:
        raise ValueError("no rows")
    yield SIZE_HINT.sub(b"", head)
    number, first = 0, (len(letters[0]), letters[0].encode())
    for prefix, attributes, is_empty, rest in giving_way(zip(*[iter(parts)] * 4, strict=True)):
        given = re.search(rb"""\sr=["'](\d+)""", attributes)
        number, end = int(given[1]) if given else number + 1, b"</%brow>" % prefix
        cells, after = (b"", rest) if is_empty else rest.split(end, 1)
        if number in rows:
            # Cells must come in order, and formatting leaves empty ones to the right of a table.
            cells = EMPTY_CELL.sub(lambda cell: cell[0] * ((len(cell[2]), cell[2]) < first), cells)
            added = zip(letters, rows[number], strict=True)
            cells += "".join(_cell(prefix.decode(), f"{at}{number}", value) for at, value in added).encode()
        yield b"<%brow%b>%b%b%b" % (prefix, SIZE_HINT.sub(b"", attributes), cells, end, after)


def _cell(x: str, at: str, value: Value) -> str:
    """`x` is the prefix of the sheet's namespace."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return f'<{x}c r="{at}"><{x}v>{value!r}</{x}v></{x}c>'
    text = escape(NOT_XML.sub(lambda odd: f"_x{ord(odd[0]):04X}_", value[:LONGEST_TEXT]))
    return f'<{x}c r="{at}" t="inlineStr"><{x}is><{x}t>{text}</{x}t></{x}is></{x}c>'


def _letters(column: int) -> str:
    """A for 0, and AA for 26."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
