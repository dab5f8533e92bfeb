"""The rows of a long table, written only as they are read. The terminal shows 40 of a million."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

from dtree.report.sheet import Cell


@frozen
class Rows(Sequence[Sequence[Cell]]):
    _count: int
    _write: Callable[[int], Sequence[Cell]]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        found = range(self._count)[index]
        return [*map(self._write, found)] if isinstance(found, range) else self._write(found)
