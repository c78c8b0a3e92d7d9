"""The container: a zip archive of a few named parts."""

import io
import zipfile
import zlib
from collections.abc import Mapping

from app.errors import Refusal, TooLarge
from app.web.jobs import current_job, giving_way
from engine import Damaged, require, side_by_side

SUFFIX = ".treestep"
MANIFEST = "run.json"
MOST_PARTS = 16
SLICE_BYTES = 250_000  # a few milliseconds of packing
BROKEN = zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError


def pack(parts: Mapping[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            with archive.open(name, "w", force_zip64=len(content) > zipfile.ZIP64_LIMIT) as part:
                for start in giving_way(range(0, len(content), SLICE_BYTES)):
                    part.write(content[start : start + SLICE_BYTES])
    return file.getvalue()


def is_saved_run(content: bytes) -> bool:
    """By the name in its first header."""
    return content.startswith(b"PK") and content[30:].startswith(MANIFEST.encode())


class Parts(dict[str, bytes]):
    def __missing__(self, name: str) -> bytes:
        raise Damaged(f"it has no {name}")


def unpack(content: bytes, most_bytes: int) -> Parts:
    if not content.startswith(b"PK") or MANIFEST.encode() not in content:
        raise Refusal(f"This is not a saved run. Choose a {SUFFIX} file, made with Export on a run's page.")
    require(content.count(b"PK\x01\x02") < 10_000, "it has too many parts")  # zipfile would list them all
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            require(len(members) <= MOST_PARTS, "it has too many parts")
            require(
                all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members),
                "it is packed oddly",
            )
            if sum(member.file_size for member in members) > most_bytes:
                raise TooLarge(f"This saved run unpacks to more than the limit of {most_bytes / 1e6:,g} MB.")
            # Only with a size does reading stop where the header says.
            read = side_by_side(
                lambda m, _: archive.open(m).read(m.file_size + 1), members, len(content), current_job()
            )
            return Parts(zip(archive.namelist(), read, strict=True))
    except Refusal:
        raise
    except BROKEN:
        raise Damaged("it cannot be unpacked") from None
