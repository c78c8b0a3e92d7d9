"""Tell what kind of file this is, and hand it to its reader."""

import codecs
import re
from typing import get_args

from app.errors import Refusal, TooLarge
from app.tables.arff import IS_ARFF, read_arff
from app.tables.delimited import read_delimited
from app.tables.grid import Grid
from app.tables.model import Encoding, Finding, Limits, ReadOptions, check, mend, quoted
from app.tables.workbook import IS_WORKBOOK, read_workbook

WHAT_IS_READ = "Use a CSV, TSV, Excel or ARFF file."
CODE_PAGES = {"cp1252": "Western European", "cp1250": "Central European", "cp1251": "Cyrillic"}
BINARY_FORMATS = {
    "image": "an image",
    "audio": "a sound file",
    "video": "a video",
    "pdf": "a PDF document",
    "sqlite": "a database",
    "zip": "a compressed archive",
}
TEXT_FORMATS = {
    "an image": re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!doctype svg|<svg\s)", re.IGNORECASE),
    "a web page or XML": re.compile(r"\s*<(!doctype|\?xml|html|table)[\s>]", re.IGNORECASE),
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
    found = chardet.detect(content, max_bytes=examined, include_encodings=get_args(Encoding))
    encoding = given or found["encoding"]
    if encoding is None:
        known = (what for key, what in BINARY_FORMATS.items() if key in (found["mime_type"] or ""))
        raise Refusal(f"{name} is {next(known, 'binary data or has control characters')}, not a table. {WHAT_IS_READ}")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise Refusal(f"{name} is not valid {encoding} text. Save it again as CSV in UTF-8.") from None
    codec = codecs.lookup(encoding).name
    if given or codec.startswith("utf") or not (odd := re.search(r"[^\x00-\x7f]", text)):
        return text, []
    word = re.findall(r"\w*[^\x00-\x7f]\w*", text[max(odd.start() - 20, 0) : odd.start() + 20])[0]
    message = f"The file is not in UTF-8 and was read as {encoding}. Check that {quoted(word)} is spelled right."
    mends = (mend(f"Read it as {label}", encoding=other) for other, label in CODE_PAGES.items() if other != codec)
    return text, [check("encoding", message, *mends)]
