"""The JSON routes. They translate; the services decide."""

from fastapi import APIRouter

from app.api import classroom, datasets, evaluation, exports, lessons, library, nodes, practice, pruning, runs, studies

router = APIRouter(prefix="/api")
for part in (datasets, runs, nodes, pruning, evaluation, studies, exports, library, classroom, practice, lessons):
    router.include_router(part.router)
