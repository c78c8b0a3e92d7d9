"""Assembles the application."""

import asyncio
import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta
from importlib.metadata import version

from fastapi import FastAPI, Request

from app.config import Config
from app.errors import Unavailable
from app.features import install_features
from app.runs.compiling import kernels_in_any_form
from app.runs.services import Services
from app.runs.warming import warm_up
from app.storage import Store
from app.web.docs import DocumentedApp
from app.web.jobs import current_job
from app.web.problems import log_fault
from app.web.shell import install_shell
from app.web.templating import load_templates

log = logging.getLogger("treestep")

SWEEP_SECONDS = 3600
OPEN_FILES = 65_536, 10_240  # the second is the most that some versions of macOS grant
YOUNG_OBJECTS = 5000  # more than a step makes, or its objects would be collected in mid-life and so grow old
SWITCH_SECONDS = 0.0005  # a click gives up the GIL at each query, and by default waits 5 ms to get it back


def create_app(config: Config | None = None, quiet: bool = False) -> FastAPI:
    """A `quiet` one leaves it to another process to say that the server is ready."""
    config = config or Config()
    app = DocumentedApp(
        title="Treestep",
        summary="Grow, overrule and prune a decision tree, one decision at a time.",
        version=version("treestep"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        form_limits={"max_part_size": int(config.max_request_bytes), "max_fields": 20_000},
    )
    app.state.config, app.state.quiet = config, quiet
    install_shell(app, config)
    app.add_api_route("/healthz", healthz, methods=["GET", "HEAD"], include_in_schema=False)
    install_features(app)
    return app


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    config: Config = app.state.config
    allow_open_files()
    store = Store(
        config.database_url,
        max_owner_bytes=config.max_owner_bytes,
        max_total_bytes=config.max_total_bytes,
        give_way=lambda: current_job().give_way(),
    )
    with closing(store), kernels_in_any_form(load_ahead, lambda: app.state.streams.stopping) as loading:
        app.state.store = store
        app.state.services = Services(store, config)
        if config.preload:
            loading.join()
        gc.freeze()  # or every full collection would pause requests to walk through the libraries
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()
        sys.setswitchinterval(SWITCH_SECONDS)
        app.state.streams.end_on_signals()
        sweeper = asyncio.create_task(keep_sweeping(app.state.services))
        if not app.state.quiet:
            log.info("Treestep is ready at %s", config.url)
        yield
        sweeper.cancel()


def load_ahead() -> None:
    """A request that comes sooner loads what it needs by itself."""
    warm_up()
    load_templates()
    gc.freeze()


def allow_open_files() -> None:
    """Every connection is an open file, and the usual soft limits, 256 and 1,024, are too few for a class."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in OPEN_FILES:
        with suppress(ValueError, OSError):
            granted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            if soft != resource.RLIM_INFINITY and soft < granted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (granted, hard))
            return


async def keep_sweeping(services: Services) -> None:
    """Whatever goes wrong, the next sweep does the work."""
    days = services.config.expire_after_days
    while True:
        try:
            with suppress(Unavailable):  # already logged
                await asyncio.to_thread(services.sweep, timedelta(days=days) if days else None)
        except Exception as fault:
            log_fault(fault, "a sweep", services.config.debug)
        await asyncio.sleep(SWEEP_SECONDS)


def healthz(request: Request) -> dict[str, str]:
    request.app.state.store.database.ping()
    return {"status": "ok"}
