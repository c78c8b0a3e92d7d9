"""What the application does, whichever route asks."""

from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Request

from app.config import Config
from app.datasets.service import Datasets
from app.runs.library import Library
from app.runs.live import Live
from app.runs.service import Runs
from app.storage import Store
from app.storage.cache import Cache
from app.web.jobs import current_job


class Services:
    def __init__(self, store: Store, config: Config) -> None:
        self.store, self.config = store, config
        self.cache = Cache(config.cache_bytes, before_waiting=lambda: current_job().step_aside())
        self.datasets = Datasets(store, self.cache, config)
        self.runs = Runs(store, self.datasets, self.cache, config)
        self.library = Library(store, self.datasets, self.runs, config)
        self.live = Live(store, config.debug)

    def sweep(self, expire_after: timedelta | None = None) -> None:
        """Finish what a kill or a full disk cut short, and expire what is idle if asked to."""
        self.store.sweep(expire_after)
        self.datasets.trim(self.store.datasets.ownerless())


async def _services(request: Request) -> Services:  # async, or FastAPI would call it in a thread
    services: Services = request.app.state.services
    return services


App = Annotated[Services, Depends(_services)]
