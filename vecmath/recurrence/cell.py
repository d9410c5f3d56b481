"""`Recurrence`: a program that has been checked, before it has weights."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..simd import FLOAT64
from .description import OPEN_DTYPE, describe, fixed_dtype, read_node
from .model import Model
from .program import translate


class Recurrence:
    """A cell, written as equations. docs/recurrences.md has the language.

    >>> cell = Recurrence(
    ...     index={"c": 4}, inputs=["x[c]"], update=["s[c] = s[c] + x[c]"], readout="y[c] = s[c]"
    ... )
    >>> y, state = cell.bind().run({"x": np.ones((10, 4), np.float32)})
    """

    def __init__(
        self,
        *,
        index: Mapping[str, int],
        inputs: Sequence[str],
        update: Sequence[str],
        readout: str | Sequence[str],
        weights: Sequence[str] | Mapping[str, str] | None = None,
        init: Sequence[str] | None = None,
        let: Sequence[str] | None = None,
        dtype: DTypeLike | None = None,
        version: int | None = None,
    ) -> None:
        node: dict[str, Any] = {
            "version": version,
            "dtype": OPEN_DTYPE if dtype is None else dtype,
            "index": index,
        }
        node |= {"inputs": inputs, "weights": weights, "init": init, "let": let, "update": update}
        self.__setstate__(read_node(node | {"readout": readout}))

    def __getstate__(self) -> dict[str, Any]:
        return self._node

    def __setstate__(self, node: dict[str, Any]) -> None:
        self._description = describe(node)
        self._node = node = {key: value for key, value in node.items() if value is not None}
        self.dtype: np.dtype | None = fixed_dtype(node.get("dtype", "float32"))
        """The working type, or None if the weights and inputs decide it."""
        self._program = translate(self._description, self.dtype or FLOAT64)
        self._has_one_readout = isinstance(node["readout"], str)
        node["index"] = {**node["index"], **dict(self._description.sizes)}
        if self.dtype and "dtype" in node:
            node["dtype"] = self.dtype.name

    @classmethod
    def from_json(cls, source: str | os.PathLike[str] | Mapping[str, Any]) -> Recurrence:
        """Read an ember node, or what `to_json` wrote, from a path or a dict."""
        cell = cls.__new__(cls)
        cell.__setstate__(read_node(source))
        return cell

    def to_json(self, path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
        """The node, with any wiring and comments that it was read with. A path gets it too."""
        text = json.dumps(self._node, indent=2, default=dict)
        if path is not None:
            Path(path).write_text(text + "\n", encoding="utf-8")
        return json.loads(text)

    @property
    def exact(self) -> bool:
        """Whether every operation rounds in the order written, as a plain interpreter's would."""
        return self._program.exact

    def bind(self, /, **weights: ArrayLike) -> Model:
        """Check, copy and pack the weights, which go by their declared names."""
        return Model(self, weights)

    def __repr__(self) -> str:
        return f"Recurrence.from_json({self._node!r})"
