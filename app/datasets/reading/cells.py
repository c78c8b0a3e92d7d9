"""A table's text, kept compressed in tiles so that one column or a few rows can be had without the rest."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import polars as pl

from app.errors import Refusal
from engine import cached_property

TILE_ROWS, TILE_COLUMNS = 8192, 32  # stored tables depend on these


@dataclass(frozen=True)
class Cells:
    width: int
    tiles: tuple[bytes, ...]  # Parquet files, left to right and then top to bottom

    @classmethod
    def pack(cls, columns: Sequence[pl.Series]) -> "Cells":
        named = [cells.alias(str(i)) for i, cells in enumerate(columns)]
        strips = [pl.DataFrame(named[i : i + TILE_COLUMNS]) for i in range(0, len(named), TILE_COLUMNS)]
        tiles = []
        for top in range(0, len(columns[0]), TILE_ROWS):
            for strip in strips:
                file = io.BytesIO()
                strip.slice(top, TILE_ROWS).write_parquet(file, compression_level=1, statistics=False)
                tiles.append(file.getvalue())
        return cls(len(columns), tuple(tiles))

    @property
    def across(self) -> int:
        return -(-self.width // TILE_COLUMNS)

    @property
    def nbytes(self) -> int:
        """With the text of a table that is kept unpacked, where each cell has 16 bytes beside its own."""
        kept = vars(self).get("_unpacked")
        return sum(map(len, self.tiles)) + (0 if kept is None else kept.estimated_size() + 16 * len(kept) * self.width)

    @cached_property
    def _unpacked(self) -> pl.DataFrame:
        return _read(self.tiles).rechunk()

    def column(self, index: int) -> pl.Series:
        return _read(self.tiles[index // TILE_COLUMNS :: self.across], [str(index)]).to_series()

    def columns(self) -> list[pl.Series]:
        return [cells for i in range(self.across) for cells in _read(self.tiles[i :: self.across]).get_columns()]

    def rows(self, indices: Sequence[int]) -> list[list[str | None]]:
        if len(self.tiles) == 1:  # a class's table, whose rows are asked for at every step
            return [list(self._unpacked.row(index)) for index in indices]
        found: dict[int, list[str | None]] = {index: [] for index in sorted(indices)}
        for band, within in groupby(found, lambda index: index // TILE_ROWS):
            wanted = list(within)
            for tile in self.tiles[band * self.across : (band + 1) * self.across]:
                part = _read([tile])[[index % TILE_ROWS for index in wanted]]
                for index, row in zip(wanted, part.rows(), strict=True):
                    found[index] += row
        return [list(found[index]) for index in indices]


def _read(tiles: Sequence[bytes], columns: list[str] | None = None) -> pl.DataFrame:
    try:
        return pl.read_parquet(list(tiles), columns=columns)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise Refusal("The stored table is damaged. Upload its file again.") from error
