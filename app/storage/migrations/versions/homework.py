"""Assignments, and students' attempts at them."""

import sqlalchemy as sa
from alembic import op

revision = "homework"
down_revision = "run_test_files"


def upgrade() -> None:
    op.create_table(
        "assignments",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False, index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("released", sa.Double),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("parameters", sa.Text, nullable=False),
        sa.Column("seed", sa.Text, nullable=False),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("assignment", sa.Text, sa.ForeignKey("assignments.id", ondelete="CASCADE"), nullable=False),
        sa.Column("owner", sa.Text, index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("saved", sa.Double, nullable=False),
        sa.Column("submitted", sa.Double),
        sa.Column("student", sa.Text, nullable=False),
        sa.Column("normalised", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("exercise", sa.Text, nullable=False),
        sa.Column("answers", sa.Text, nullable=False),
        sa.Column("marks", sa.Text, nullable=False),
        sa.UniqueConstraint("assignment", "normalised", name="uq_attempts_student"),
    )
