"""What the application does, whichever route asks."""

from datetime import timedelta

from app.config import Config
from app.services.cache import Cache
from app.services.classroom import Classroom
from app.services.comparing import Comparisons
from app.services.datasets import Datasets
from app.services.library import Library
from app.services.live import Live
from app.services.runs import Runs
from app.storage import Store


class Services:
    def __init__(self, store: Store, config: Config) -> None:
        cache = Cache(config.cache_bytes)
        self.store, self.config = store, config
        self.datasets = Datasets(store, cache, config)
        self.runs = Runs(store, self.datasets, cache, config)
        self.library = Library(store, self.datasets, self.runs, config)
        self.classroom, self.live = Classroom(store, self.runs), Live(store)
        self.comparisons = Comparisons(cache)

    def sweep(self, expire_after: timedelta | None = None) -> None:
        """Finish what a kill or a full disk cut short, and expire what is idle if asked to."""
        self.store.sweep(expire_after)
        self.datasets.trim(self.store.datasets.ownerless())
