"""Runs keep a summary for lists, and the results of their studies. An older run gets its summary when it is listed."""

import sqlalchemy as sa
from alembic import op

revision = "run_results"
down_revision = "run_origins"


def upgrade() -> None:
    op.add_column("runs", sa.Column("summary", sa.Text, nullable=False, server_default="null"))
    op.create_table(
        "studies",
        sa.Column("run", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("study", sa.Text, primary_key=True),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
