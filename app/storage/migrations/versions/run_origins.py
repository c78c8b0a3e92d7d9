"""Runs record the lesson or the edit that made them, and forks forget the columns that they leave out."""

import json

import sqlalchemy as sa
from alembic import op

revision = "run_origins"
down_revision = "initial"

FORKS = sa.text("""
    SELECT runs.id FROM runs JOIN datasets ON datasets.id = runs.dataset
    WHERE datasets.owner IS NULL OR datasets.owner <> runs.owner
""")
SETTINGS = sa.text("SELECT settings FROM runs WHERE id = :id")
NEW_SETTINGS = sa.text("UPDATE runs SET settings = :settings WHERE id = :id")


def upgrade() -> None:
    op.add_column("runs", sa.Column("lesson", sa.Text))
    op.add_column("runs", sa.Column("origin", sa.Text, nullable=False, server_default="null"))

    connection = op.get_bind()
    for run_id in connection.scalars(FORKS).all():
        settings = json.loads(connection.execute(SETTINGS, {"id": run_id}).scalar_one())
        settings["columns"] = {name: kind for name, kind in settings["columns"].items() if kind != "ignore"}
        connection.execute(NEW_SETTINGS, {"id": run_id, "settings": json.dumps(settings, separators=(",", ":"))})
