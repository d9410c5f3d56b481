"""The running results of a reduction, in registers."""

from __future__ import annotations

from collections.abc import Sequence

from llvmlite import ir

from ..simd.lanes import Lanes
from ..simd.lowering import Lowering
from ..simd.native import Variable
from ..simd.value import Vector, argument
from .memory import Position

_Copies = list[list[ir.Value]]
"""For each word or term, its vector in each copy."""


class Accumulators:
    """The running results of one reduction, for each copy of a tile."""

    def __init__(self, lanes: Lanes, node: Vector, copies: int) -> None:
        self.lanes, self.copies, self.fold = lanes, copies, node.detail.fold
        self.spread = node.detail.is_across_lanes
        self.depth = node.detail.partials // (lanes.count if self.spread else 1)
        start = self.fold.start(node.args[0].dtype)
        self.words = [argument(k, word.dtype) for k, word in enumerate(start)]
        self.terms = [argument(k, term.dtype) for k, term in enumerate(node.args)]
        first = Lowering(lanes, copies).evaluate(start, {})
        self.partials = [
            [[Variable(lanes.code, vector) for vector in word] for word in first]
            for _ in range(self.depth)
        ]

    def _current(self) -> list[_Copies]:
        return [[[v.get().value for v in word] for word in partial] for partial in self.partials]

    def _apply(
        self, results: Sequence[Vector], inputs: Sequence[Vector], given: _Copies
    ) -> _Copies:
        lanes = Lanes(self.lanes.code, given[0][0].type.count)
        values = dict(zip(inputs, given, strict=True))
        return Lowering(lanes, len(given[0])).evaluate(results, values)

    def add(self, terms: _Copies, positions: Sequence[Position]) -> None:
        """Take in the terms at each position, which varies fastest among the copies of a term.

        The partials take turns by rotating, which the halving in `finish` cannot notice.
        """
        current, lanes = self._current(), self.lanes
        stepped = self.fold.step(self.words, *self.terms)
        for k, position in enumerate(positions):
            old = current.pop(0)
            given = [term[k :: len(positions)] for term in terms]
            new = self._apply(stepped, self.words + self.terms, old + given)
            if position.valid is not None:
                mask = lanes.first(position.valid)
                new = [
                    [lanes.builder.select(mask, a, b) for a, b in zip(*pair, strict=True)]
                    for pair in zip(new, old, strict=True)
                ]
            current.append(new)
        for variables, vectors in zip(self.partials, current, strict=True):
            for word, word_vectors in zip(variables, vectors, strict=True):
                for variable, vector in zip(word, word_vectors, strict=True):
                    variable.set(vector)

    def finish(self) -> list[ir.Value]:
        others = [argument(k, word.dtype) for k, word in enumerate(self.words)]
        merged = self.fold.merge(self.words, others)
        current, lanes = self._current(), self.lanes
        while half := len(current) // 2:
            pairs = zip(current[:half], current[half:], strict=True)
            current = [self._apply(merged, self.words + others, a + b) for a, b in pairs]
        (total,) = current
        if not self.spread:
            return self._apply([self.fold.finish(self.words)], self.words, total)[0]
        # Side by side in one long vector, the copies share their shuffles.
        total, width = [[lanes.concatenate(word)] for word in total], lanes.count
        while width := width // 2:
            lower = [k for k in range(total[0][0].type.count) if not k & width]
            halves = [
                [lanes.shuffle(v, v, (k + offset for k in lower))]
                for offset in (0, width)
                for (v,) in total
            ]
            total = self._apply(merged, self.words + others, halves)
        ((packed,),) = self._apply([self.fold.finish(self.words)], self.words, total)
        return lanes.unpack(packed, self.copies)
