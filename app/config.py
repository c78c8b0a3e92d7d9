"""The operator's settings, each read from an environment variable such as TREESTEP_PORT. See docs/deployment.md."""

import os
import sys
from dataclasses import dataclass
from typing import Annotated

from platformdirs import user_data_path
from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import TooLarge
from engine import MAX_CLASSES, MAX_ROWS, Limits

MB, GB = 10**6, 10**9

Size = Annotated[ByteSize, Field(gt=0)]  # a number of bytes, or text such as "500MB"


@dataclass(frozen=True)
class ReadLimits:
    bytes: int = 500_000_000
    rows: int = 2_000_000
    columns: int = 2_000
    cells: int = 50_000_000
    categories: int = 10_000
    unpacked_bytes: int = 1_000_000_000

    def check_shape(self, rows: int, columns: int, spare_rows: int = 0) -> None:
        """Refuse a table past the limits. Spare rows allow for a header and titles not yet told from the data."""
        rows = max(rows - spare_rows, 0)
        for what, count, most in (
            ("columns", columns, self.columns),
            ("rows", rows, self.rows),
            ("cells", rows * columns, self.cells),
        ):
            if count > most:
                raise TooLarge(f"The table has more than {most:,} {what}, which is the limit. Use a part of it.")


def default_database_url() -> str:
    return f"sqlite:///{user_data_path('treestep', appauthor=False) / 'treestep.db'}"


def default_workers() -> int:
    """Two serve a class of 200, and each holds its own copy of the libraries. See workers.py for why only on Linux."""
    return min(len(os.sched_getaffinity(0)), 2) if sys.platform == "linux" else 1


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TREESTEP_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: PositiveInt = Field(default_factory=default_workers)
    preload: bool = False
    root_path: str = Field("", pattern=r"^(/[A-Za-z0-9._~-]+)*/?$")
    trusted_proxies: str = "127.0.0.1,::1"
    public_url: str | None = Field(None, pattern=r"^https?://[^\s?#]+$")
    frame_ancestors: str = Field("*", pattern=r"^[A-Za-z0-9*:/.'\[\] _-]+$")
    access_log: bool = False
    debug: bool = False

    database_url: str = Field(default_factory=default_database_url, repr=False)  # it may hold a password
    max_owner_bytes: Size = ByteSize(5 * GB)
    max_total_bytes: Size = ByteSize(50 * GB)
    expire_after_days: PositiveFloat | None = Field(None, le=36500)

    max_upload_bytes: Size = ByteSize(ReadLimits.bytes)
    max_unpacked_bytes: Size = ByteSize(ReadLimits.unpacked_bytes)
    max_rows: int = Field(ReadLimits.rows, ge=1, le=MAX_ROWS)
    max_columns: PositiveInt = ReadLimits.columns
    max_cells: PositiveInt = ReadLimits.cells
    max_categories: PositiveInt = ReadLimits.categories
    max_classes: int = Field(1000, ge=2, le=MAX_CLASSES)
    max_nodes: int = Field(2_000_000, ge=1, le=50_000_000)
    cache_bytes: Size = ByteSize(1 * GB)

    max_request_bytes: Size = ByteSize(32 * MB)
    upload_bytes_per_hour: Size = ByteSize(10 * GB)
    concurrency_per_key: PositiveInt = 8
    concurrency_per_address: PositiveInt = 128

    @field_validator("root_path")
    @classmethod
    def _without_final_slash(cls, path: str) -> str:
        return path.rstrip("/")

    @property
    def limits(self) -> ReadLimits:
        return ReadLimits(
            bytes=self.max_upload_bytes,
            unpacked_bytes=self.max_unpacked_bytes,
            rows=self.max_rows,
            columns=self.max_columns,
            cells=self.max_cells,
            categories=self.max_categories,
        )

    @property
    def engine_limits(self) -> Limits:
        return Limits(self.max_nodes, self.max_classes, self.max_cells)

    @property
    def url(self) -> str:
        """Where a browser on this machine finds the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}{self.root_path}/"
