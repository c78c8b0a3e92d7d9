"""The JSON routes. They translate; the services decide."""

from fastapi import APIRouter

from app.api import classroom, datasets, evaluation, exports, library, nodes, pruning, runs, studies

router = APIRouter(prefix="/api")
for part in (datasets, runs, nodes, pruning, evaluation, studies, exports, library, classroom):
    router.include_router(part.router)
