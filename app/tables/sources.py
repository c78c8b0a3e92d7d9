"""Tell what kind of file this is, and hand it to its reader."""

import re

from app.errors import Refusal, TooLarge
from app.tables.arff import IS_ARFF, read_arff
from app.tables.delimited import read_delimited
from app.tables.grid import Grid
from app.tables.model import Finding, Limits, ReadOptions, check, mend, quoted
from app.tables.workbook import IS_WORKBOOK, read_workbook

WHAT_IS_READ = "Use a CSV, TSV, Excel or ARFF file."
# What spreadsheets save in. Left to choose among every encoding, the detector takes a lone é for Thai.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030"),
)
BINARY_FORMATS = {
    "image": "an image",
    "audio": "a sound file",
    "video": "a video",
    "pdf": "a PDF document",
    "sqlite": "a database",
    "zip": "a compressed archive",
}
TEXT_FORMATS = {
    "an image": re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!doctype svg|<svg\s)", re.I),
    "a web page or XML": re.compile(r"\s*<(!doctype|\?xml|html|table)[\s>]", re.I),
    "a formatted document": re.compile(r"\{\\rtf"),
    "JSON": re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\['),
}


def read_grid(content: bytes, filename: str, options: ReadOptions, limits: Limits) -> Grid:
    name = quoted(filename) if filename else "The table"
    if len(content) > limits.bytes:
        raise TooLarge(f"{name} is larger than the limit of {limits.bytes / 1e6:,g} MB. Use a part of it.")
    if IS_WORKBOOK.match(content):
        return read_workbook(content, name, options, limits)
    text, findings = _decode(content, name, options.encoding)
    if not text or text.isspace():
        raise Refusal(f"{name} is empty. It needs a row of column names and at least one row of data.")
    for what, pattern in TEXT_FORMATS.items():
        if pattern.match(text[:2000]):
            raise Refusal(f"{name} is {what}, not a table. {WHAT_IS_READ}")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    grid = read_arff(text, limits) if IS_ARFF.match(text) else read_delimited(text, options, limits)
    grid.findings += findings
    return grid


def _decode(content: bytes, name: str, given: str | None) -> tuple[str, list[Finding]]:
    import chardet  # slow to import

    examined = 4096 if content.isascii() else len(content)
    found = chardet.detect(content, max_bytes=examined, include_encodings=ENCODINGS)
    encoding = given or found["encoding"]
    if encoding is None:
        known = (what for key, what in BINARY_FORMATS.items() if key in (found["mime_type"] or ""))
        raise Refusal(f"{name} is {next(known, 'binary data or has control characters')}, not a table. {WHAT_IS_READ}")
    try:
        if (
            given
            and given.lower() not in ENCODINGS
            and not re.fullmatch(r"(?i)(cp|windows|iso|latin|mac|koi|euc|big|shift|gb|utf.?(8|16|32))[\w-]*", given)
        ):
            raise LookupError  # Python's codecs include some that are no character sets, such as punycode
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise Refusal(f"{quoted(encoding)} is not a known text encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise Refusal(f"{name} is not valid {encoding} text. Save it again as CSV in UTF-8.") from None
    if given or encoding.lower().startswith(("utf", "ascii")):
        return text, []
    odd = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text[max(_first_odd(text) - 20, 0) :][:60])
    message = f"The file is not in UTF-8 and was read as {encoding}. Check that {quoted(odd[0] if odd else '')} is spelled right."
    others = {"Western European": "Windows-1252", "Central European": "Windows-1250", "Cyrillic": "Windows-1251"}
    mends = (mend(f"Read it as {label}", encoding=other) for label, other in others.items() if other != encoding)
    return text, [check("encoding", message, *mends)]


def _first_odd(text: str) -> int:
    odd = re.search(r"[^\x00-\x7f]", text)
    return odd.start() if odd else 0
