"""Constant tables, from which each lane reads its own row."""

from __future__ import annotations

import numpy as np

from .value import Vector


class Table:
    """Rows of numbers, padded with zeros to a power of two each way."""

    def __init__(self, rows: np.ndarray) -> None:
        self.columns = rows.shape[1]
        padding = [(0, (1 << (size - 1).bit_length()) - size) for size in rows.shape]
        self.values = np.pad(rows, padding)

    def __len__(self) -> int:
        return len(self.values)

    def row(self, index: Vector) -> list[Vector]:
        """Each lane's row, as one vector a column.

        Only the low bits of the index count: it cannot read outside, and -1 is the last row.
        """
        dtype = self.values.dtype
        row = Vector("row", dtype, index, detail=self)
        return [Vector("column", dtype, row, detail=column) for column in range(self.columns)]
