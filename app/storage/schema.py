"""The tables. A change here needs a migration; a test compares the two."""

import json
import re
import secrets
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def new_id() -> str:
    """An unguessable id: a shared run's id is all that protects it."""
    return secrets.token_hex(12)


def now() -> datetime:
    return datetime.now(UTC)


class AnyText(TypeDecorator[str]):
    """Text from users. PostgreSQL cannot hold NUL, and neither database a lone surrogate."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and UNSTORABLE.sub("\ufffd", value)


class Json(TypeDecorator[Any]):
    """JSON as text, so that both databases keep key order, infinities and every string."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return json.loads(value)


class Moment(TypeDecorator[datetime]):
    """A time as seconds since 1970, since SQLite keeps no time zones."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return value.timestamp() if value else None

    def process_result_value(self, value: Any, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("owner", Text, index=True),  # null once deleted, while others' forks still need some columns
    Column("state", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("created", Moment, nullable=False),
    Column("name", AnyText, nullable=False),
    Column("filename", AnyText, nullable=False),
    Column("about", Json, nullable=False),
)

chunks = Table(
    "chunks",
    metadata,
    Column("dataset", AnyText, ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Text, primary_key=True),  # "source" or "table"
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("head", Integer, nullable=False),
    Column("length", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("code", Text, unique=True, index=True),  # to join by; null while it is private
    Column("pulse", Integer, key="state_version", nullable=False),  # rises when anything but the tree changes
    Column("ballots", Integer, nullable=False),  # rises with every vote
    Column("created", Moment, nullable=False),
    Column("updated", Moment, nullable=False),
    # No foreign keys: bundled examples have no row.
    Column("dataset", AnyText, nullable=False, index=True),
    Column("validation_dataset", AnyText, index=True),
    Column("test_dataset", AnyText, index=True),
    Column("name", AnyText, nullable=False),
    Column("settings", Json, nullable=False),
    Column("question", Json, nullable=False),
    Column("lesson", Text),  # the part of a lesson that made it, and may set it to a stage
    Column("origin", Json, nullable=False, server_default="null"),  # the run whose data was edited to make it
    Column("summary", Json, nullable=False, server_default="null"),  # of the model at the head, for lists
    Column("class_code", Text, index=True),  # of the class that followed its owner here, which shares it too
    Column("has_class", Boolean, nullable=False, server_default=false()),  # whether that class is still here
    Column("fork_code", Text),  # of the class in which it was forked
    Column("projector", Json, nullable=False, server_default="null"),
    Column("projector_until", Double, nullable=False, server_default="0"),
)

# Apart from runs, whose row is rewritten at every step.
roles = Table(
    "roles",
    metadata,
    Column("run", AnyText, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("run", AnyText, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("whole", Boolean, nullable=False),
    Column("outcome", LargeBinary, nullable=False),
)

# The latest result of each study. Its bytes count in its run's size.
studies = Table(
    "studies",
    metadata,
    Column("run", AnyText, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("study", Text, primary_key=True),
    Column("created", Moment, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

votes = Table(
    "votes",
    metadata,
    Column("run", AnyText, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("voter", Text, primary_key=True),
    Column("choice", Integer, nullable=False),
)

# A fork as it was when it was handed in to a class. Its bytes count in the fork's size.
hand_ins = Table(
    "hand_ins",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("run", AnyText, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("code", Text, nullable=False, index=True),
    Column("name", AnyText, nullable=False),
    Column("created", Moment, nullable=False),
    Column("size", Integer, nullable=False),
    Column("projected", Text),  # the lecturer's copy
    Column("about", Json, nullable=False),
    Column("outcome", LargeBinary, nullable=False),
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("created", Moment, nullable=False),
    Column("released", Moment),
    Column("title", AnyText, nullable=False),
    Column("parameters", Json, nullable=False),
    Column("seed", Text, key="secret", nullable=False),  # of every student's exercise
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("assignment", AnyText, ForeignKey("assignments.id", ondelete="CASCADE"), nullable=False),
    Column("owner", Text, index=True),  # null once the student has signed out of a shared computer
    Column("size", BigInteger, nullable=False),  # it counts in its assignment's
    Column("version", BigInteger, nullable=False),  # of the draft
    Column("saved", Moment, nullable=False),
    Column("submitted", Moment),
    Column("student", AnyText, nullable=False),
    Column("normalised", AnyText, nullable=False),  # the same for every spelling of the student's name
    Column("code", Text, nullable=False),  # with the name, it brings the attempt to another browser
    Column("exercise", Json, nullable=False),
    Column("answers", Json, nullable=False),
    Column("marks", Json, nullable=False),
    UniqueConstraint("assignment", "normalised", name="uq_attempts_student"),
)
