"""The `treestep` command."""

import argparse
import gc
import logging.config
import os
import socket
import sqlite3
import sys
from contextlib import suppress
from importlib.metadata import version

from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from app.config import Config
from app.errors import Refusal
from app.runs.compiling import compile_kernels
from app.storage import Store
from app.workers import LOGGING, serve
from engine import explain_errors


def main() -> None:
    gc.disable()  # all that is made while starting lives on; the app turns it on again when it is ready
    config = read_config()
    logging.config.dictConfig(LOGGING)
    with suppress(KeyboardInterrupt):
        # What can fail does so before the compilation, not after it.
        claim = claim_port(config)
        check_database(config)
        compile_kernels(wait=config.preload)
        with claim:
            serve(config)


def read_config() -> Config:
    parser = argparse.ArgumentParser(
        prog="treestep",
        description="Serve Treestep, in which you watch a decision tree being learned.",
        epilog="Every setting is also an environment variable, such as TREESTEP_PORT or TREESTEP_DATABASE_URL.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("--host", help="address to listen on: 127.0.0.1 by default, 0.0.0.0 to let others in")
    parser.add_argument("--port", help="port to listen on: 8000 by default")
    parser.add_argument(
        "--workers", help="number of server processes: 2 by default on Linux with 2 cores or more, else 1"
    )
    parser.add_argument("--version", action="version", version=version("treestep"))
    # Worker processes read their settings from the environment.
    os.environ.update({f"TREESTEP_{name.upper()}": value for name, value in vars(parser.parse_args()).items()})
    try:
        return Config()
    except ValidationError as invalid:
        parser.error(explain_errors(invalid.errors(), lambda name: f"TREESTEP_{name.upper()}"))


def claim_port(config: Config) -> socket.socket:
    """Workers share their port, and would with another Treestep's. So on Linux, this holds a name that only one can."""
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        with socket.create_server((config.host, config.port), family=family) as trial:
            address = trial.getsockname()
        if sys.platform != "linux":
            return trial  # closed, and so no claim
        claim = socket.socket(socket.AF_UNIX)
        claim.bind(f"\0treestep {address[0]} {address[1]}")  # abstract, so it ends with this process
        return claim
    except OSError as error:
        sys.exit(f"Cannot listen on {config.host}, port {config.port}: {error.strerror}. Try another --port or --host.")


def check_database(config: Config) -> None:
    try:
        Store(config.database_url).close()
    except ModuleNotFoundError as error:
        sys.exit(f"The database driver {error.name} is missing. For PostgreSQL, install Treestep's postgres extra.")
    except (Refusal, ArgumentError, DBAPIError, OSError, ValueError, sqlite3.DatabaseError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines can quote rows
        sys.exit(f"Cannot open the database; check TREESTEP_DATABASE_URL. {cause}")


if __name__ == "__main__":
    main()
