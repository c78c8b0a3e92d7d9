"""What only a large file meets: blocks, threads, and a head that stands for the whole."""

from importlib import import_module

import pytest

from app.datasets.reading import delimited, read_table, sources
from app.errors import Refusal
from engine import forms

ROWS = "".join(
    f'{at % 37}.5,"a\nb {at % 3}",2024-03-{at % 28 + 1:02},{"NA" if at % 9 else at},{at % 2}\n' for at in range(300)
)
TABLE = f"x,label,day,count,y\n{ROWS}".encode()


def test_blocks_and_threads_change_nothing(monkeypatch):
    whole = read_table(TABLE, "")
    monkeypatch.setattr(delimited, "CHUNK", 50)
    monkeypatch.setattr(import_module("engine.parallel"), "FEWEST_CELLS", 0)
    monkeypatch.setattr("engine.jit.WORTH_A_THREAD", 0)
    parted = read_table(TABLE, "")
    assert parted.about == whole.about
    assert parted.cells(range(300)) == whole.cells(range(300))
    assert [each.tobytes() for each in parted.contents.values] == [each.tobytes() for each in whole.contents.values]


@pytest.mark.parametrize("cell", ["{}7", "7{}"])
def test_any_space_is_stripped_from_a_single_cell(cell):
    padded = ",".join(f'"{cell.format(space)}"' for space in forms.SPACES)
    plain = ",".join("7" * len(forms.SPACES))
    names = ",".join(f"c{at}" for at in range(len(forms.SPACES)))
    table = read_table("\n".join([names, *[plain] * 20, padded]).encode(), "")
    assert table.cells([20]) == table.cells([0])


def test_what_follows_a_plain_head_is_looked_at(monkeypatch):
    monkeypatch.setattr(sources, "HEAD", 100)
    findings = read_table(TABLE + "1,café,,,0\n".encode("cp1252"), "").about.findings
    assert "encoding" in [finding.code for finding in findings]
    with pytest.raises(Refusal, match="binary"):
        read_table(TABLE + b"\1\2\3" * 1000, "")
