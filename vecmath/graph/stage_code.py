"""One stage as a native function, and the order that runs it on arrays of given sizes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..ir.emitter import Frame, Loop, Nest, emit_nest
from ..ir.expressions import (
    Access,
    Assignment,
    FreeIndices,
    Index,
    Subscript,
    accesses,
    rewrite,
    with_accesses,
)
from ..ir.memory import Storage
from ..ir.tiling import node_cost
from ..runtime import launching
from ..simd import FLOAT32, FLOAT64, Vector
from ..simd.native import POINTER, Function, Module, Number, Scalar
from ..simd.targets import Target
from ..simd.value import in_order
from .nodes import Dimension
from .staging import Stage, Staging

_TILE_COST = 480
_STRIDED_COST = 48
_MOST_ROWS = 4
_SMALLEST_PART, _MOST_PARTS = 1 << 16, 256
_SHARE_UNIT = 128
_MEMORY_COST = 4


class StageCode:
    """The parameters are the share of the split index, the sizes, and each array's strides."""

    def __init__(self, module: Module, staging: Staging, stage: Stage) -> None:
        self.stage = stage
        self.arrays = {array.tensor: (k, array) for k, array in enumerate(staging.arrays)}
        self.factors = {index: [size] for index, size in staging.dimension_of.items()}
        """The dimensions that each index runs through, after the merging."""
        self.loops, self.assignments = stage.loops, stage.assignments
        self._merge_indices()
        nodes = self._nodes()
        sums = [node for node in nodes if node.op == "reduce"]
        self.indices = [*self.loops, *(index for node in sums for index in node.detail.indices)]
        self.split = sums[-1].detail.indices[0] if stage.parts else next(iter(self.loops), None)
        tensors = dict.fromkeys(access.tensor for access in self._accesses())
        self.used = [self.arrays[tensor] for tensor in tensors if tensor in self.arrays]
        self.sizes = {
            tensor: staging.sizes[tensor] for tensor in tensors if tensor in staging.sizes
        }
        free = FreeIndices()
        self.spans = {free[node] | frozenset(node.detail.indices) for node in sums} | {
            frozenset(self.loops)
        }
        self.cost = sum(map(node_cost, nodes)) + _MEMORY_COST
        self.nest = self._tiled(module.target, nodes)
        self.function = self._emit(module)

    def _nodes(self) -> list[Vector]:
        return list(in_order(assignment.value for assignment in self.assignments))

    def _accesses(self) -> list[Access]:
        targets, values = zip(*self.assignments, strict=True)
        return [*targets, *accesses(values)]

    def _merge_indices(self) -> None:
        """Make one loop of two nested ones, wherever every array lets them be."""
        nodes, touched = self._nodes(), self._accesses()
        counted = {node.detail for node in nodes if node.op == "index"}
        chains = [self.loops, *(node.detail.indices for node in nodes if node.op == "reduce")]
        gone = set()
        for outer, inner in itertools.chain.from_iterable(map(itertools.pairwise, chains)):
            if not counted & {outer, inner} and all(
                self._is_dense(a, outer, inner) for a in touched
            ):
                self.factors[inner] = self.factors[outer] + self.factors[inner]
                gone.add(outer)

        def merged(access: Access) -> Access:
            kept = (Subscript(None) if s.along in gone else s for s in access.subscripts)
            return Access(access.tensor, tuple(kept))

        def rule(_: Vector, node: Vector) -> Vector:
            if node.op == "reduce":
                kept = tuple(index for index in node.detail.indices if index not in gone)
                node.detail = node.detail._replace(indices=kept)
            return node

        values = rewrite(with_accesses([a.value for a in self.assignments], merged), rule)
        self.assignments = [
            Assignment(merged(a.target), v) for a, v in zip(self.assignments, values, strict=True)
        ]
        self.loops = [index for index in self.loops if index not in gone]

    def _is_dense(self, access: Access, outer: Index, inner: Index) -> bool:
        if not {outer, inner}.intersection(access.indices):
            return True
        layout = self.arrays[access.tensor][1].layout
        alongs = [access.subscripts[axis].along for axis in layout.order]
        steps = zip(itertools.pairwise(alongs), layout.dense, strict=False)
        return any(pair == (outer, inner) and is_dense for pair, is_dense in steps)

    def _is_strided(self, access: Access, spread: set[Index]) -> bool:
        if not spread.intersection(access.indices):
            return False
        layout = self.arrays[access.tensor][1].layout
        return not (layout.dense[-1] and access.subscripts[layout.order[-1]].along in spread)

    def _tiled(self, target: Target, nodes: Sequence[Vector]) -> Nest:
        """As many vectors in flight as the registers hold, and as compile quickly."""
        is_single = any(node.dtype == FLOAT32 for node in nodes)
        lanes = target.lanes(FLOAT32 if is_single else FLOAT64)
        sums = [node for node in nodes if node.op == "reduce"]
        rows = [node for node in sums if node.detail.is_across_lanes]
        spread = {*self.loops[-1:] * self.stage.spread, *(n.detail.indices[-1] for n in rows)}
        strided = sum(self._is_strided(access, spread) for access in self._accesses())
        room = max(
            1, min(target.registers // 4, _TILE_COST // (self.cost + strided * _STRIDED_COST))
        )
        for node in sums:
            words = node.detail.fold.start(node.args[0].dtype)
            width = sum(word.dtype.itemsize for word in words) * (
                node.detail.partials if node in rows else lanes
            )
            room = max(1, min(room, target.registers // 2 * target.vector_bytes // width))
        copies = [1] * len(self.loops)
        if rows and len(copies) > self.stage.spread:
            copies[-1 - self.stage.spread] = min(room, _MOST_ROWS)
        elif copies:
            copies[-1] = room if sums else min(room, target.registers // 8)
        loops = [Loop(i, count, i in spread) for i, count in zip(self.loops, copies, strict=True)]
        return Nest(loops, lanes if spread else 1, self.assignments)

    def _emit(self, module: Module) -> Function:
        with module.function(f"stage{len(module.ir.functions)}", launching.BODY) as code:
            parameters, arrays, _, part, parts = code.parameters
            words = (parameters.word(k) for k in itertools.count())
            share = next(words).load()
            sizes = {index: next(words).load() for index in self.indices}
            storage = {tensor: Storage(next(words), ()) for tensor in self.sizes}
            for slot, (tensor, layout, _) in self.used:
                strides: list[Number] = [next(words).load() for _ in tensor.axes]
                if layout.order and layout.dense[-1]:
                    strides[layout.order[-1]] = tensor.dtype.itemsize
                storage[tensor] = Storage(arrays.word(slot).load(POINTER), tuple(strides))
            if self.split is None:
                emit_nest(code, self.nest, Frame(storage, sizes, {}))
                return code
            split, whole = self.split, sizes[self.split]
            shares = code.maximum((whole + share - 1) // share, 1)
            lowest, end = part * shares // parts, (part + 1) * shares // parts

            def emit_shares(first: Scalar, stop: Scalar) -> None:
                size = code.minimum(stop * share, whole) - first * share
                frame = Frame(storage, sizes | {split: size}, {}, {split: first * share})
                self._emit_nests(code, frame)

            if not self.stage.parts:
                emit_shares(lowest, end)
                return code
            target = self.assignments[0].target.tensor
            results = storage[target]
            with code.range(lowest, end) as number:
                storage[target] = results._replace(
                    start=results.start + number * target.dtype.itemsize
                )
                emit_shares(number, number + 1)
        return code

    def _emit_nests(self, code: Function, frame: Frame) -> None:
        """Rows that fit in one vector go together, since each has too little work to overlap."""
        if len(self.loops) < 2 or len(self.indices) > len(self.loops):
            emit_nest(code, self.nest, frame)
            return
        *outer, rows, row = self.nest.loops
        together = [*outer, rows._replace(copies=row.copies), row._replace(is_one_vector=True)]
        with code.either(frame.sizes[row.along] <= self.nest.lanes) as (short, long):
            with short:
                emit_nest(code, self.nest._replace(loops=together), frame)
            with long:
                emit_nest(code, self.nest, frame)

    def _size(self, index: Index, sizes: Mapping[Dimension, int]) -> int:
        return math.prod(sizes[factor.root] for factor in self.factors[index])

    def _volume(self, sizes: Mapping[Dimension, int]) -> int:
        return max(math.prod(self._size(index, sizes) for index in span) for span in self.spans)

    def shares(self, sizes: Mapping[Dimension, int]) -> tuple[int, int]:
        """The size and the number of the shares of the split index. Threads do not change them."""
        whole = self._size(self.split, sizes) if self.split else 1
        if self.stage.parts:
            share = max(
                -(-_SMALLEST_PART * whole // max(1, self._volume(sizes))), whole // _MOST_PARTS, 1
            )
        elif self.nest.loops:
            share = _SHARE_UNIT if self.nest.loops[0].spread else self.nest.loops[0].copies
        else:
            share = 1
        return share, max(1, -(-whole // share))

    def order(
        self, address: int, sizes: Mapping[Dimension, int], arrays: Sequence[np.ndarray]
    ) -> np.ndarray:
        share, count = self.shares(sizes)
        parameters = [share, *(self._size(index, sizes) for index in self.indices)]
        parameters += [sizes[dimension.root] for dimension in self.sizes.values()]
        parameters += [stride for number, _ in self.used for stride in arrays[number].strides]
        work = self._volume(sizes) * self.cost // self.nest.lanes
        return launching.order(address, parameters, work, count)
