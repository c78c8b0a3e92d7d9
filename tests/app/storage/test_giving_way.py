from contextlib import closing

import pytest
from sqlalchemy import func, select

from app.storage import Store
from app.storage.datasets import CHUNK_BYTES, NewDataset
from app.storage.schema import chunks
from engine import Stopped


def test_others_can_write_between_a_large_data_set_s_chunks_and_a_stop_leaves_none(database_url):
    seen = []

    def stored():
        with store.database.write() as connection:
            return connection.scalar(select(func.count()).select_from(chunks))

    def give_way():
        seen.append(stored())
        if seen[-1] == 2:
            raise Stopped

    with closing(Store(database_url, give_way=give_way)) as store:
        with pytest.raises(Stopped):
            store.datasets.add(NewDataset("ann", "Large", {}, "large.csv", bytes(3 * CHUNK_BYTES), b"table"))
        assert seen == [0, 0, 1, 2]
        assert stored() == 0
