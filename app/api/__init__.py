"""The JSON routes. They translate; the services decide."""

from fastapi import APIRouter

from app.api import datasets, evaluation, nodes, runs, studies

router = APIRouter(prefix="/api")
for part in (datasets, runs, nodes, evaluation, studies):
    router.include_router(part.router)
