"""Tell what kind of file this is, and hand it to its reader."""

import codecs
import re

import numpy as np

from app.config import ReadLimits
from app.datasets.reading.arff import IS_ARFF, read_arff
from app.datasets.reading.delimited import CHUNK, HEAD, head_of, read_delimited
from app.datasets.reading.grid import Grid
from app.datasets.reading.gzipped import unpacked
from app.datasets.reading.model import Finding, ReadOptions, check, fix
from app.datasets.reading.parquet import IS_PARQUET, read_parquet
from app.datasets.reading.workbook import IS_WORKBOOK, read_workbook
from app.errors import Refusal, TooLarge
from engine import quoted

WHAT_IS_READ = "Use a CSV, TSV, Excel, Parquet or ARFF file."
ARCHIVES = {
    "a tar archive": re.compile(rb".{257}ustar(?:\0|  \0)", re.DOTALL),
    "packed twice": re.compile(rb"\x1f\x8b"),
    "a compressed archive": re.compile(rb"BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf"),
}
CELL_END = rb'[\r\n,;\t"]'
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


def read_grid(content: bytes, filename: str, options: ReadOptions, limits: ReadLimits) -> Grid:
    name = quoted(filename) if filename else "The table"
    if len(content) > limits.bytes:
        raise TooLarge(f"{name} is larger than the limit of {limits.bytes / 1e6:,g} MB. Use a part of it.")
    content = unpacked(content, name, limits)
    for what, signature in ARCHIVES.items():
        if signature.match(content):
            raise Refusal(f"{name} is {what}, and cannot be read. Use the table itself, plain or gzipped.")
    if IS_PARQUET.match(content):
        return read_parquet(content, name, limits)
    if IS_WORKBOOK.match(content):
        return read_workbook(content, name, options, limits)
    data, findings = _as_utf8(content, name, options.encoding)
    head = head_of(data)
    if not head or (head.isspace() and data.decode().isspace()):
        raise Refusal(f"{name} is empty. It needs a row of column names and at least one row of data.")
    for what, pattern in TEXT_FORMATS.items():
        if pattern.match(head[:2000]):
            raise Refusal(f"{name} is {what}, not a table. {WHAT_IS_READ}")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    grid = read_arff(data.decode(), limits) if IS_ARFF.match(head_of(data)) else read_delimited(data, options, limits)
    grid.findings += findings
    return grid


def _is_plain(content: bytes) -> bool:
    """ASCII, with no control characters but those of tabs and line ends."""
    codes = np.frombuffer(content, np.uint8)
    chunks = (codes[start : start + CHUNK] for start in range(0, len(codes), CHUNK))
    return content.isascii() and all(chunk.min() >= ord("\t") and (chunk - 14).min() >= 32 - 14 for chunk in chunks)


def _as_utf8(content: bytes, name: str, given: str | None) -> tuple[bytes, list[Finding]]:
    """Most files are that already, and are not copied."""
    import chardet  # slow to import

    is_plain = _is_plain(content)
    telling = content[:HEAD] if is_plain else content
    likeliest, *others = chardet.detect_all(
        telling, True, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(telling) or 1, prefer_superset=True
    )
    encoding = given or likeliest["encoding"]
    if encoding is None:
        known = (what for key, what in BINARY_FORMATS.items() if key in (likeliest["mime_type"] or ""))
        raise Refusal(f"{name} is {next(known, 'binary data or has control characters')}, not a table. {WHAT_IS_READ}")
    try:
        if is_plain and codecs.lookup(encoding).name in ("cp1252", "utf-8"):
            return content, []
        data = content.decode(encoding).encode()  # UTF-7 and the escape codecs can spell half a surrogate pair
    except UnicodeError:
        raise Refusal(f"{name} is not valid {encoding} text. Save it again as CSV in UTF-8.") from None
    data = content if data == content else data
    data = data.removeprefix(codecs.BOM_UTF8)
    if given or encoding.lower().startswith("utf") or data.isascii():
        return data, []
    at = odd.start() if (odd := re.search(rb"[\x1b\x80-\xff]", content)) else 0
    sample = re.split(CELL_END, content[:at][-20:])[-1] + re.split(CELL_END, content[at : at + 20])[0]
    readings = {sample.decode(encoding, "ignore"): encoding}
    for other in filter(None, (found["encoding"] for found in others)):
        readings.setdefault(sample.decode(other, "ignore"), other)
    (word, _), *rest = readings.items()
    message = f"The file is not in UTF-8, and its encoding was taken as {encoding}. Is {quoted(word)} spelled right?"
    fixes = (fix(f"Read it as {quoted(spelled)} ({other})", encoding=other) for spelled, other in rest[:3])
    return data, [check("encoding", message, *fixes)]
