"""One stage as a native function, and the order that runs it on arrays of given sizes."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..ir.emitter import Frame, emit_nest
from ..ir.expressions import FreeIndices, Index
from ..ir.memory import Storage
from ..runtime import launching
from ..simd.native import POINTER, Function, Module, Number, Scalar
from .loops import Loops
from .nodes import Dimension
from .stages import Stage
from .staging import Staging

_SMALLEST_PART, _MOST_PARTS = 1 << 16, 256
_SHARE_UNIT = 128


class StageCode:
    """The parameters are the share of the split index, the sizes, and each array's strides."""

    def __init__(self, module: Module, staging: Staging, stage: Stage) -> None:
        self.stage = stage
        layouts = {array.tensor: array.layout for array in staging.arrays}
        self.loops = loops = Loops(stage, layouts, module.target)
        self.nest = loops.nest()
        self.factors = {index: [size] for index, size in staging.dimension_of.items()}
        """The dimensions that each index runs through."""
        for outer, inner in loops.merged:
            self.factors[inner] = self.factors[outer] + self.factors[inner]
        splittable = loops.sums[-1].detail.indices if stage.parts else loops.outer
        self.split: Index | None = next(iter(splittable), None)
        tensors = {access.tensor for access in loops.accesses()}
        self.used = [
            (k, array) for k, array in enumerate(staging.arrays) if array.tensor in tensors
        ]
        self.sizes = {tensor: size for tensor, size in staging.sizes.items() if tensor in tensors}
        free = FreeIndices()
        self.spans = [loops.outer, *(free[node].union(node.detail.indices) for node in loops.sums)]
        self.function = self._emit(module)

    def _emit(self, module: Module) -> Function:
        with module.function(f"stage{len(module.ir.functions)}", launching.BODY) as code:
            parameters, arrays, _, part, parts = code.parameters
            words = (parameters.word(k) for k in itertools.count())
            share = next(words).load()
            sizes = {index: next(words).load() for index in self.loops.indices}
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
            target = self.nest.assignments[0].target.tensor
            results = storage[target]
            with code.range(lowest, end) as number:
                start = results.start + number * target.dtype.itemsize
                storage[target] = results._replace(start=start)
                emit_shares(number, number + 1)
        return code

    def _emit_nests(self, code: Function, frame: Frame) -> None:
        for_short_rows, spread = self.loops.nest_for_short_rows(), self.loops.spread
        if for_short_rows is None:
            emit_nest(code, self.nest, frame)
            return
        longest = functools.reduce(code.maximum, (frame.sizes[index] for index in spread))
        with code.either(longest <= self.nest.lanes) as (short, long):
            with short:
                emit_nest(code, for_short_rows, frame._replace(short=spread))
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
            least = -(-_SMALLEST_PART * whole // max(1, self._volume(sizes)))
            share = max(least, whole // _MOST_PARTS, 1)
        elif self.nest.loops:
            share = _SHARE_UNIT if self.nest.loops[0].spread else self.nest.loops[0].copies
        else:
            share = 1
        return share, max(1, -(-whole // share))

    def order(
        self, address: int, sizes: Mapping[Dimension, int], arrays: Sequence[np.ndarray]
    ) -> np.ndarray:
        share, count = self.shares(sizes)
        parameters = [share, *(self._size(index, sizes) for index in self.loops.indices)]
        parameters += [sizes[dimension.root] for dimension in self.sizes.values()]
        parameters += [stride for number, _ in self.used for stride in arrays[number].strides]
        work = self._volume(sizes) * self.loops.cost // self.nest.lanes
        return launching.order(address, parameters, work, count)
