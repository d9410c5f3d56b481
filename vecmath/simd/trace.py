"""A pointwise function, recorded."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .table import Table
from .value import Vector, argument, in_order


def instruction_count(roots: Iterable[Vector]) -> int:
    def on_quick_path(node: Vector) -> Iterable[Vector]:
        return node.args[:2] if node.op == "shortcut" else node.args

    nodes = in_order(roots, needs=on_quick_path)
    return sum(node.op not in ("constant", "view") for node in nodes)


class Trace(NamedTuple):
    arguments: tuple[Vector, ...]
    result: Vector

    @classmethod
    def of(cls, function: Callable[..., Vector], dtypes: Iterable[np.dtype]) -> Trace:
        arguments = tuple(argument(position, dtype) for position, dtype in enumerate(dtypes))
        return cls(arguments, function(*arguments))

    def operations(self) -> list[Vector]:
        return list(in_order([self.result]))

    def cost(self) -> int:
        """Roughly the instructions that one vector of ordinary inputs takes."""
        return instruction_count([self.result])

    def fingerprint(self) -> str:
        """A hash of the operations and tables: all that decides the bits of a result."""
        digest = hashlib.sha256()
        numbers: dict[Vector, int] = {}
        for node in self.operations():
            numbers[node] = len(numbers)
            detail = node.detail
            if isinstance(detail, Table):
                detail = (detail.values.shape, hashlib.sha256(detail.values.data).hexdigest())
            args = [numbers[arg] for arg in node.args]
            digest.update(f"{node.op} {node.dtype} {args} {detail}\n".encode())
        return digest.hexdigest()
