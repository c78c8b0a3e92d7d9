"""Files packed with gzip. What they unpack to has the limits of an upload."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import PurePath

from app.config import ReadLimits
from app.datasets.reading.grid import SPARE_ROWS
from app.errors import Refusal, TooLarge
from app.web.jobs import giving_way

MAGIC = b"\x1f\x8b"
CHUNK = 1 << 20  # bytes, and more than the longest cell


def plain_name(filename: str) -> PurePath:
    """Of the file inside: churn.csv for churn.csv.gz."""
    path = PurePath(filename)
    return PurePath(path.stem) if path.suffix.lower() in (".gz", ".gzip") else path


def unpacked(content: bytes, name: str, limits: ReadLimits) -> bytes:
    """Any other file is returned as it is. A first pass keeps nothing, so a bomb takes no memory."""
    if not content.startswith(MAGIC):
        return content
    size = rows = 0
    for chunk in _chunks(content, name):
        size += len(chunk)
        if size > (most := most_unpacked(limits)):
            raise too_much_text(name, most)
        if b'"' not in chunk and len(chunk) == CHUNK:  # then no line ends inside a cell
            rows += chunk.count(b"\n")
            limits.check_shape(rows, 1, SPARE_ROWS)
    file = io.BytesIO()
    file.writelines(_chunks(content, name))
    return file.getvalue()


def most_unpacked(limits: ReadLimits) -> int:
    """Packing a table lets it be no larger than it could be as CSV."""
    return min(limits.bytes, limits.unpacked_bytes)


def too_much_text(name: str, most: int) -> TooLarge:
    return TooLarge(
        f"{name} unpacks to more than the limit of {most / 1e6:,g} MB. Remove long text, or use a part of it."
    )


def _chunks(content: bytes, name: str) -> Iterator[bytes]:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            yield from giving_way(iter(lambda: file.read(CHUNK), b""))
    except EOFError:
        raise Refusal(f"{name} is a compressed file that is cut short. Download or pack it again.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise Refusal(f"{name} is a compressed file whose data is damaged. Download or pack it again.") from None
