"""A database of the first release, with its forks."""

from contextlib import closing

import alembic.command
import alembic.config
import pytest
from sqlalchemy import insert, inspect, select

from app.config import Config
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import schema
from app.storage.database import Database
from engine.tree.events import event_of
from tests.app.classroom.marked import FILENAME, LEFT_OUT, MARKER, USED, marked_csv, stored_text


def copy_into_first_schema(store, url):
    with closing(Database(url)) as old, old.write() as connection, store.database.read() as source:
        config = alembic.config.Config(attributes={"connection": connection})
        config.set_main_option("script_location", "app.storage:migrations")
        alembic.command.upgrade(config, "initial")
        first = inspect(connection)
        for table in filter(lambda table: first.has_table(table.name), schema.metadata.sorted_tables):
            names = {column["name"] for column in first.get_columns(table.name)}
            columns = [column for column in table.c if column.name in names]
            for row in source.execute(select(*columns)):
                connection.execute(insert(table).values(dict(zip(columns, row, strict=True))))


@pytest.mark.parametrize("deleted", [False, True])
def test_old_forks_open_with_the_columns_that_they_use(open_store, database_url, tmp_path, deleted):
    before = Services(open_store(f"sqlite:///{tmp_path / 'before.db'}"), Config())
    dataset = before.datasets.add("ann", marked_csv(), FILENAME).id
    run = before.runs.create("ann", RunSettings(dataset=dataset, target="PlayTennis", columns=LEFT_OUT))
    model = run.model.stepped()
    fork = before.runs.add("bob", "Tennis", model)  # with all the owner's settings, as forks were stored
    if deleted:
        before.store.datasets.delete(dataset)  # which leaves the whole table
    copy_into_first_schema(before.store, database_url)

    app = Services(open_store(database_url), Config())
    app.sweep()
    opened = app.runs.open("bob", fork.row.id).model
    assert event_of(opened) == event_of(model)
    assert opened.task.table.names == list(opened.task.settings.columns) == USED
    assert not MARKER.search(repr(app.datasets.get("bob", dataset)))
    if deleted:
        assert not MARKER.search(stored_text(app.store))
    else:
        assert app.runs.open("ann", run.row.id).model.task.settings == model.task.settings
