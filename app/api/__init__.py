"""The JSON routes. They translate; the services decide."""

from fastapi import APIRouter

from app.api import datasets, nodes, runs

router = APIRouter(prefix="/api")
for part in (datasets, runs, nodes):
    router.include_router(part.router)
