"""A run may take its test rows from a data set of their own."""

import sqlalchemy as sa
from alembic import op

revision = "run_test_files"
down_revision = "run_results"


def upgrade() -> None:
    op.add_column("runs", sa.Column("test_dataset", sa.Text))
    op.create_index("ix_runs_test_dataset", "runs", ["test_dataset"])
