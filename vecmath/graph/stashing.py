"""The choice of a costly value that is computed once for two passes, with no temporary."""

from __future__ import annotations

from typing import NamedTuple

from ..ir.tiling import node_cost
from ..simd import argument
from ..simd.value import in_order
from .lane_types import carried
from .nodes import Node, reduced_axes, region, shape_of
from .stages import Array

_WORTH_STASHING = 10


class Stash(NamedTuple):
    """A costly value that a reduction leaves in the output, where the last pass picks it up."""

    value: Node
    reduction: Node
    output: Array


def worth_stashing(result: Node, output: Array) -> Stash | None:
    def of_the_outputs_shape(top: Node) -> list[Node]:
        return region(top) if shape_of(top) == shape_of(result) else []

    def cost(top: Node) -> int:
        values = (
            n.detail(*(argument(0, carried(a.dtype)) for a in n.args))
            for n in of_the_outputs_shape(top)
        )
        return sum(node_cost(part) for part in in_order(values) if part.args)

    if output.tensor.dtype != output.layout.dtype:
        return None  # its elements are not stored as lanes hold them
    last_pass = {
        node for node in of_the_outputs_shape(result) if carried(node.dtype) == output.layout.dtype
    }
    candidates = [
        Stash(shared[-1], node, output)
        for node in in_order([result])
        if node.op == "reduce" and reduced_axes(node)
        if (shared := [value for value in of_the_outputs_shape(node.args[0]) if value in last_pass])
    ]
    best = max(candidates, key=lambda candidate: cost(candidate.value), default=None)
    return best if best and cost(best.value) >= _WORTH_STASHING else None
