"""A class follows its lecturer from run to run, sees what the projector shows, and hands in forks."""

import sqlalchemy as sa
from alembic import op

revision = "classes"
down_revision = "homework"


def upgrade() -> None:
    op.add_column("runs", sa.Column("class_code", sa.Text))
    op.add_column("runs", sa.Column("has_class", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("fork_code", sa.Text))
    op.add_column("runs", sa.Column("projector", sa.Text, nullable=False, server_default="null"))
    op.add_column("runs", sa.Column("projector_until", sa.Double, nullable=False, server_default="0"))
    op.create_index("ix_runs_class_code", "runs", ["class_code"])
    op.create_table(
        "hand_ins",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("code", sa.Text, nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("projected", sa.Text),
        sa.Column("about", sa.Text, nullable=False),
        sa.Column("outcome", sa.LargeBinary, nullable=False),
    )
