"""Static files. Their links hold a hash of the folder, so they are cached for good and yet never stale."""

import hashlib
import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.web.headers import ANY_ORIGIN

FOLDER = Path(__file__).parent.parent / "static"

# Python takes these from the system, where they may be missing or wrong, and browsers are told not to guess.
for suffix, media_type in {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2"}.items():
    mimetypes.add_type(media_type, suffix)


class CachedFiles(StaticFiles):
    def __init__(self, cache_control: str) -> None:
        super().__init__(directory=FOLDER)
        self.cache_control = cache_control

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update({"cache-control": self.cache_control} | ANY_ORIGIN)
        return response


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.relative_to(folder).as_posix().encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:12]


def mount_static(app: FastAPI) -> None:
    app.mount(f"/static/{fingerprint(FOLDER)}", CachedFiles("public, max-age=31536000, immutable"), name="static")
    app.mount("/static", CachedFiles("no-cache"))
