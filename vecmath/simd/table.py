"""Constant tables, from which each lane reads its own row."""

from __future__ import annotations

import numpy as np

from .value import Vector


class Table:
    """Rows of numbers, and rows of zeros to make their count a power of two."""

    def __init__(self, rows: np.ndarray) -> None:
        self.columns = rows.shape[1]
        spare = (1 << (len(rows) - 1).bit_length()) - len(rows)
        self.values = np.pad(rows, [(0, spare), (0, 0)])

    def __len__(self) -> int:
        return len(self.values)

    def row(self, index: Vector) -> list[Vector]:
        """Each lane's row, as one vector a column.

        Only the low bits of the index count: it cannot read outside, and -1 is the last row.
        """
        dtype = self.values.dtype
        row = Vector("row", dtype, index, detail=self)
        return [Vector("column", dtype, row, detail=column) for column in range(self.columns)]
