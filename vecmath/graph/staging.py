"""From a graph of arrays to stages, each of which is one nest of loops.

A reduction along the contiguous axis is computed inside the loop over rows, just before the row's
other work, while the row is in the cache. Any other that is used more than once gets a stage of its
own, and an array for its result. Nothing else is ever stored, except into an output.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..ir.expressions import (
    Access,
    Index,
    Reduction,
    Tensor,
    index_value,
    reduce,
    stash,
)
from ..simd import INT64, Vector, constant
from ..simd.value import in_order
from .lane_types import carried
from .nodes import (
    Dimension,
    Layout,
    Node,
    is_along_rows,
    reduced_axes,
    region,
    shape_of,
)
from .stages import Array, Indices, Stage
from .stashing import worth_stashing

_PARTIALS = 16


class _Site(NamedTuple):
    node: Node
    indices: Indices


class Staging:
    """Its arrays are the arguments, then the outputs, then the reductions' results."""

    def __init__(
        self,
        arguments: Sequence[Array],
        results: Sequence[Node],
        given: Sequence[Layout | None],
        in_place: bool,
    ) -> None:
        self.outputs = [
            Array.of(layout, node.dimensions)
            if layout
            else Array.new(node.dtype, node.dimensions, node.long_axes)
            for node, layout in zip(results, given, strict=True)
        ]
        self.arrays = [*arguments, *self.outputs]
        self.stages: list[Stage] = []
        self.dimension_of: dict[Index, Dimension] = {}
        self.sizes: dict[Tensor, Dimension] = {}
        """The scalars that hold the sizes which the graph computes with."""
        self._enclosing: dict[Index, frozenset[Index]] = {}
        self._under_lanes: set[Index] = set()
        self._elements: dict[_Site, Vector] = {}
        self._inner: dict[_Site, _Site] = {}
        self._stored: dict[Node, Array] = {}

        groups: dict[tuple[Any, ...], list[tuple[Node, Array]]] = {}
        for pair in zip(results, self.outputs, strict=True):
            groups.setdefault(shape_of(pair[0]), []).append(pair)
        *earlier, last = groups.values()
        self.has_one_shape = not earlier
        self._stash = None if in_place else worth_stashing(*last[0])
        self._stash_readers: list[Indices] = []
        self._stash_writers: set[Indices] = set()
        for group in earlier:
            self._add_stage(group)
        self._add_stage(last, reads_stash=True)

    def _new_indices(
        self, node: Node, axes: Sequence[int], outer: Iterable[Index]
    ) -> dict[int, Index]:
        indices, enclosing = {}, frozenset(outer)
        for axis in axes:
            indices[axis] = index = Index(f"axis{axis}", 1, dynamic=True)
            self.dimension_of[index] = node.dimensions[axis]  # type: ignore[assignment]
            if enclosing & self._under_lanes:
                self._under_lanes.add(index)
            self._enclosing[index] = enclosing = enclosing | {index}
        return indices

    def _add_stage(self, group: Sequence[tuple[Node, Array]], reads_stash: bool = False) -> None:
        first = group[0][0]
        by_axis = self._new_indices(first, first.long_axes, ())
        indices = tuple(map(by_axis.get, range(len(first.dimensions))))
        sites, loops = [_Site(node, indices) for node, _ in group], [*by_axis.values()]
        reductions = in_order(
            sites, needs=lambda s: [] if s.node.op == "reduce" else self._operands(s)
        )
        has_rows = any(
            site.node.op == "reduce" and is_along_rows(site.node) and {*site.indices} >= {*loops}
            for site in reductions
        )
        stage = Stage(loops, spread=bool(loops) and not has_rows)
        self._under_lanes.update(loops[-1:] if stage.spread else ())
        self._stash_readers += [indices] if reads_stash else []
        for site, (_, array) in zip(sites, group, strict=True):
            stage.assignments.append(array.assign(indices, self._element(site, stage)))
        self.stages.append(stage)

    def _is_inline(self, site: _Site, stage: Stage) -> bool:
        used = {index for index in site.indices if index}
        if not reduced_axes(site.node):
            return True
        if self._would_stash_out_of_turn(site):
            return False
        if is_along_rows(site.node):
            return any(self._enclosing[i] == used for i in used) and not used & self._under_lanes
        return stage.spread and used == {*stage.loops}

    def _would_stash_out_of_turn(self, site: _Site) -> bool:
        """Whether, being transposed, it would fill other rows of the output than the current."""
        if not self._stash or site.node is not self._stash.reduction:
            return False
        return any(
            index and index is not own and index in reader
            for reader in self._stash_readers
            for index, own in zip(site.indices, reader, strict=True)
        )

    def _would_repeat(self, site: _Site) -> bool:
        """Whether it is work on a reduction's result that an outer loop would repeat."""
        used = {index for index in site.indices if index}
        if site.node.op != "pointwise" or not used or any(self._enclosing[i] == used for i in used):
            return False
        operands = (arg for node in region(site.node) for arg in node.args)
        return any(x.op == "reduce" and shape_of(x) == shape_of(site.node) for x in operands)

    def _operands(self, site: _Site) -> list[_Site]:
        node, indices = site
        if node.op == "view":
            moved = dict(zip(node.detail, indices, strict=True))
            return [_Site(node.args[0], tuple(map(moved.get, range(len(node.args[0].dimensions)))))]
        if node.op == "reduce":
            if site not in self._inner:
                axes = self._new_indices(node.args[0], reduced_axes(node), filter(None, indices))
                self._under_lanes.update([*axes.values()][-1:])
                inner = tuple(axes.get(axis, index) for axis, index in enumerate(indices))
                if self._stash and node is self._stash.reduction:
                    self._stash_writers.add(inner)
                self._inner[site] = _Site(node.args[0], inner)
            return [self._inner[site]]
        sites = []
        for arg in node.args:
            aligned = zip(
                arg.dimensions, indices[len(indices) - len(arg.dimensions) :], strict=True
            )
            sites.append(_Site(arg, tuple(index if size else None for size, index in aligned)))
        return sites

    def _element(self, root: _Site, stage: Stage) -> Vector:
        def is_in_memory(site: _Site) -> bool:
            if site.node.op == "reduce":
                return site.node in self._stored or not self._is_inline(site, stage)
            return is_stashed(site) or self._would_repeat(site)

        def is_stashed(site: _Site) -> bool:
            is_value = self._stash is not None and site.node is self._stash.value
            return is_value and site.indices in self._stash_readers

        def needs(site: _Site) -> list[_Site]:
            return [] if is_in_memory(site) else self._operands(site)

        for site in in_order([root], self._elements, needs):
            if not is_in_memory(site):
                value = self._computed(site, [self._elements[operand] for operand in needs(site)])
            elif self._stash and is_stashed(site):
                value = self._stash.output.read(site.indices)
            elif any(site.indices):
                value = self._stored_array(site.node).read(site.indices)
            else:
                value = self._stored_total(site)
            self._elements[site] = value
        return self._elements[root]

    def _computed(self, site: _Site, operands: list[Vector]) -> Vector:
        node, indices = site
        match node.op:
            case "input":
                return self.arrays[node.detail].read(indices)
            case "constant":
                return constant(node.detail, carried(node.dtype))
            case "size":
                self.sizes[size := Tensor("size", INT64, ())] = node.detail
                return Access(size, ()).read()
            case "coordinate":
                index = indices[node.detail]
                return index_value(index, INT64) if index else constant(0, INT64)
            case "view":
                return operands[0]
            case "reduce":
                return self._reduced(site, operands[0])
        value = node.detail(*operands)
        if self._stash and node is self._stash.value and indices in self._stash_writers:
            return stash(self._stash.output.at(indices), value)
        return value

    def _reduced(self, site: _Site, term: Vector) -> Vector:
        fold, inner = site.node.detail.fold, self._inner[site].indices
        indices = tuple(index for axis in reduced_axes(site.node) if (index := inner[axis]))
        if indices:
            partials = _PARTIALS if is_along_rows(site.node) else 1
            total = reduce(Reduction(fold, indices, partials), term)
        else:
            total = fold.finish(fold.step(fold.start(term.dtype), term))
        return total.astype(carried(site.node.dtype))

    def _stored_array(self, node: Node) -> Array:
        if node not in self._stored:
            array = Array.new(carried(node.dtype), node.dimensions, node.long_axes)
            self.arrays.append(array)
            self._add_stage([(node, array)])
            self._stored[node] = array
        return self._stored[node]

    def _stored_total(self, site: _Site) -> Vector:
        node = site.node
        if node not in self._stored:
            self._stored[node] = array = Array.new(node.dtype, (Dimension(),), [0])
            self.arrays.append(array)
            stage = Stage([], spread=False, parts=array.dimensions[0])
            term = self._element(self._operands(site)[0], stage)
            stage.assignments.append(array.assign((None,), self._reduced(site, term)))
            self.stages.append(stage)
        array = self._stored[node]
        part = Index("part", 1, dynamic=True)
        self.dimension_of[part] = array.dimensions[0]  # type: ignore[assignment]
        return reduce(Reduction(node.detail.of_results, (part,)), array.read((part,)))
