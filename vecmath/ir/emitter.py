"""The loop emitter. It follows a plan, which decides the speed of an assignment but never its bits.

A loop's body is emitted for a tile of points in lockstep. Whatever does not depend on a loop's
index is computed before that loop.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from ..simd.lanes import Lanes, element_type
from ..simd.lowering import Lowering, Values
from ..simd.native import Function, Number, Scalar
from ..simd.value import Vector, in_order
from .accumulators import Accumulators
from .expressions import Assignment, FreeIndices, Index, Reduction, Tensor
from .memory import Memory, Point, Position, Storage, lane_values
from .tiling import node_cost, traced

_UNROLLED_TERMS = 4
_WORTH_PACKING = 3
_INDEXED = ("read", "stash", "index", "reduce")


class Loop(NamedTuple):
    along: Index
    copies: int = 1
    spread: bool = False
    """Whether the index runs across the lanes. At most one loop of a nest does."""


class Nest(NamedTuple):
    """Loops, outermost first, around assignments that are all evaluated before any is stored."""

    loops: Sequence[Loop]
    lanes: int
    assignments: Sequence[Assignment]


class Frame(NamedTuple):
    """What the code around a nest supplies."""

    storage: Mapping[Tensor, Storage]
    sizes: Mapping[Index, Scalar]
    point: Point
    origins: Mapping[Index, Scalar] = {}
    """Where dynamic indices start, if not at 0."""
    short: Collection[Index] = ()
    """The dynamic indices, across the lanes, that are known to fit in one vector."""


def emit_nest(code: Function, nest: Nest, frame: Frame, backward: Scalar | None = None) -> None:
    """`backward` turns the loops round at run time, to begin with what is still in the cache."""
    values = [assignment.value for assignment in nest.assignments]

    def descend(tile: _Tile, loops: Sequence[Loop]) -> None:
        if not loops:
            results, memory = tile.evaluate(values, tile.values), tile.memory()
            for (target, _), vectors in zip(nest.assignments, results, strict=True):
                for point, vector in zip(tile.points, vectors, strict=True):
                    memory.write(target, point, vector)
            return
        tile.hoist(values, tile.values)
        for positions in tile.steps(loops[0], backward):
            descend(tile.across(loops[0].along, positions), loops[1:])

    descend(_Tile(Lanes(code, nest.lanes), frame, FreeIndices(), [frame.point], {}), nest.loops)


class _Calls(Lowering):
    def only(self, copies: slice) -> Lowering:
        return _Calls(self.lanes, super().only(copies).copies)

    def emit(self, node: Vector, values: Values) -> list[Any]:
        if node.op != "call":
            return super().emit(node, values)
        trace = traced(node.detail, *(arg.dtype for arg in node.args))
        given = {slot: values[x] for slot, x in zip(trace.arguments, node.args, strict=True)}
        return Lowering(self.lanes, self.copies).evaluate([trace.result], given)[0]


class _Tile(Lowering):
    """The lowering of indexed expressions, at each of some points."""

    def __init__(
        self, lanes: Lanes, frame: Frame, free: FreeIndices, points: list[Point], values: Values
    ) -> None:
        super().__init__(lanes, len(points))
        self.frame, self.free, self.points, self.values = frame, free, points, values

    def memory(self) -> Memory:
        return Memory(self.lanes, self.frame.storage)

    def only(self, copies: slice) -> Lowering:
        return _Tile(self.lanes, self.frame, self.free, self.points[copies], {})

    def _derive(self, picks: Sequence[int], points: list[Point], values: Values) -> _Tile:
        kept = {node: [vectors[pick] for pick in picks] for node, vectors in values.items()}
        return _Tile(self.lanes, self.frame, self.free, points, kept)

    def across(self, index: Index, positions: Sequence[Position]) -> _Tile:
        """Each of our points at each of the positions."""
        points: list[Point] = [{**point, index: at} for point in self.points for at in positions]
        picks = [copy for copy in range(self.copies) for _ in positions]
        unaffected = {node: v for node, v in self.values.items() if index not in self.free[node]}
        return self._derive(picks, points, unaffected)

    def hoist(self, roots: Sequence[Vector], values: Values) -> None:
        """Evaluate the parts of `roots` that depend on no loop still to come."""
        bound = self.points[0].keys()

        def unless_ready(node: Vector) -> Sequence[Vector]:
            return () if self.free[node] <= bound else node.args

        nodes = in_order(roots, values, unless_ready)
        self.evaluate([node for node in nodes if self.free[node] <= bound], values)

    def steps(self, loop: Loop, backward: Scalar | None = None) -> Iterator[list[Position]]:
        """Emit a loop, pausing wherever its body belongs to give that body's positions."""
        index, copies, spread = loop
        width = self.lanes.count if spread else 1
        step = copies * width
        size: Number = self.frame.sizes[index] if index.dynamic else index.size
        whole = size - size % step

        def positions(base: Scalar | None, first: int, count: int) -> list[Position]:
            if base is not None and index in self.frame.origins:
                base += self.frame.origins[index]
            last_base = whole - step if base is not None and isinstance(whole, int) else 0
            return [Position(base, first + k * width, last_base, spread) for k in range(count)]

        if index in self.frame.short:
            yield [Position(None, spread=True, valid=size)]
            return
        if isinstance(whole, int) and whole <= step:
            if whole:
                yield positions(None, 0, copies)
        else:
            with self.code.range(0, whole, step) as base:
                if backward is not None:
                    base = self.code.select(backward, (whole - step) - base, base)
                yield positions(base, 0, copies)
        if isinstance(size, int) and isinstance(whole, int):
            rest = positions(None, whole, -((whole - size) // width))
            if size % width:
                rest[-1] = rest[-1]._replace(valid=size % width)
            if rest:
                yield rest
            return
        vectors = size - size % width
        if copies > 1:
            with self.code.range(whole, vectors, width) as base:
                yield positions(base, 0, 1)
        if width > 1:
            with self.code.when(self.code.scalar(vectors) < size):
                yield [positions(self.code.scalar(vectors), 0, 1)[0]._replace(valid=size - vectors)]

    def evaluate(self, roots: Sequence[Vector], values: Values) -> list[list[ir.Value]]:
        """Between the reductions of some rows, each row needs one lane and not a whole vector."""
        if self.lanes.count == 1 or any(at.spread for at in self.points[0].values()):
            return super().evaluate(roots, values)

        def pointwise_operands(node: Vector) -> Sequence[Vector]:
            return () if node.op in _INDEXED else node.args

        nodes = list(in_order(roots, values, pointwise_operands))
        super().evaluate([node for node in nodes if node.op in _INDEXED], values)
        nodes = list(in_order(roots, values))
        given = dict.fromkeys(arg for node in nodes for arg in node.args if arg in values)
        if not given or sum(map(node_cost, nodes)) < _WORTH_PACKING:
            return super().evaluate(roots, values)
        packed = {node: [self.lanes.pack(values[node])] for node in given}
        narrow = Lanes(self.code, packed[next(iter(given))][0].type.count)
        wanted = [root for root in roots if root not in values]
        for root, (vector,) in zip(wanted, _Calls(narrow, 1).evaluate(wanted, packed), strict=True):
            values[root] = self.lanes.unpack(vector, self.copies)
        return [values[root] for root in roots]

    def needs(self, node: Vector) -> Sequence[Vector]:
        return () if node.op == "reduce" else super().needs(node)

    def emit(self, node: Vector, values: Values) -> list[Any]:
        if node.op == "call":
            return self._distinct(
                node, values, lambda tile: _Calls(tile.lanes, tile.copies).emit(node, tile.values)
            )
        if node.op == "reduce":
            self.hoist(node.args, values)  # here, where other reductions find the results too
            return self._distinct(node, values, lambda tile: tile._reduce(node))
        if node.op == "read":
            read = functools.partial(self.memory().read, node.detail)
            return self._distinct(node, {}, lambda tile: [*map(read, tile.points)])
        if node.op == "stash":
            memory = self.memory()
            for point, vector in zip(self.points, values[node.args[0]], strict=True):
                memory.write(node.detail, point, vector)
            return values[node.args[0]]
        if node.op == "index":
            kind = element_type(node.dtype)
            return [lane_values(self.lanes, point[node.detail], kind) for point in self.points]
        return super().emit(node, values)

    def _distinct(
        self, node: Vector, values: Values, compute: Callable[[_Tile], list[ir.Value]]
    ) -> list[ir.Value]:
        """Compute `node` once for the points that it cannot tell apart."""
        free = list(self.free[node])
        keys = [tuple(point[index] for index in free) for point in self.points]
        picks = {key: copy for copy, key in enumerate(keys)}
        if node.op != "reduce":
            values = {arg: values[arg] for arg in node.args}
        tile = self._derive([*picks.values()], [self.points[k] for k in picks.values()], values)
        results = dict(zip(picks, compute(tile), strict=True))
        return [results[key] for key in keys]

    def _reduce(self, node: Vector) -> list[ir.Value]:
        reduction: Reduction = node.detail
        totals = Accumulators(self.lanes, node, self.copies)

        def descend(tile: _Tile, indices: Sequence[Index]) -> None:
            tile.hoist(node.args, tile.values)
            index, *inner = indices
            if not inner and reduction.partials > 1:
                # A lone row has no others whose work could hide the latency.
                turns = 1 if self.points[0] else max(1, _UNROLLED_TERMS // totals.depth)
                for positions in tile.steps(Loop(index, turns * totals.depth, totals.spread)):
                    body = tile.across(index, positions)
                    totals.add(body.evaluate(node.args, body.values), positions)
                return
            for positions in tile.steps(Loop(index, 1 if inner else _unrolling(node))):
                for position in positions:
                    body = tile.across(index, [position])
                    if inner:
                        descend(body, inner)
                    else:
                        totals.add(body.evaluate(node.args, body.values), [position])

        descend(self, reduction.indices)
        return totals.finish()


def _unrolling(node: Vector) -> int:
    """How many terms of a reduction to take in one pass of its loop."""
    body = list(in_order(node.args))
    is_cheap = len(body) < 16 and not any(part.op in ("reduce", "call") for part in body)
    return _UNROLLED_TERMS if is_cheap else 1
