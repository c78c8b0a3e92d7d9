"""A reply that the browser saves as a file."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from starlette.responses import Response

from app.web.chunked import Pieces, chunked


def download(content: str | bytes | Pieces, name: str, suffix: str, media_type: str) -> Response:
    """`name` is a user's text: what no file system takes is dropped, and the rest is percent-encoded (RFC 6266)."""
    stem = re.sub(r"[\W_]+", "-", name).strip("-")[:60] or "tree"
    plain = re.sub(r"[^A-Za-z0-9-]", "_", stem)
    disposition = f"attachment; filename=\"{plain}{suffix}\"; filename*=UTF-8''{quote(stem)}{suffix}"
    headers = {"content-disposition": disposition}
    if isinstance(content, Iterator):
        return chunked(content, media_type, headers)
    return Response(content, media_type=media_type, headers=headers)
