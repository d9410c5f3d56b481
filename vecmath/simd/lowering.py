"""From recorded operations to LLVM vector instructions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from .half import from_half_in_software, to_half_in_software
from .lanes import Lanes, suffix
from .lookup import look_up
from .native import Variable
from .value import FLOAT16, Vector, in_order

Values = dict[Vector, list[Any]]
"""For each recorded value, its LLVM value in each of the copies that run in lockstep."""

_FLOAT_INSTRUCTIONS = {
    "add": "fadd",
    "subtract": "fsub",
    "multiply": "fmul",
    "divide": "fdiv",
    "remainder": "frem",
    "negate": "fneg",
    "select": "select",
}
_INTEGER_INSTRUCTIONS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "negate": "neg",
    "and": "and_",
    "or": "or_",
    "xor": "xor",
    "invert": "not_",
    "shift_left": "shl",
    "shift_right": "lshr",
    "shift_signed": "ashr",
    "select": "select",
}
_COPIES_OF_A_RARE_PATH = 3
_INTRINSICS = {"fma", "sqrt", "fabs", "floor"}
_IN_SOFTWARE = {"to_half": to_half_in_software, "from_half": from_half_in_software}


class Lowering:
    """Emits each operation for several vectors in turn, so that their latencies overlap."""

    def __init__(self, lanes: Lanes, copies: int) -> None:
        self.lanes = lanes
        self.copies = copies
        self.code = lanes.code
        self.builder = lanes.builder

    def evaluate(self, roots: Sequence[Vector], values: Values) -> list[list[ir.Value]]:
        """Emit what `roots` need beyond `values`, which gains the results."""
        for node in in_order(roots, values, self.needs):
            values[node] = self.emit(node, values)
        return [values[root] for root in roots]

    def only(self, copies: slice) -> Lowering:
        """The lowering of some of the copies."""
        return Lowering(self.lanes, len(range(self.copies)[copies]))

    def needs(self, node: Vector) -> Sequence[Vector]:
        return node.args[:1] if node.op == "shortcut" else node.args

    def emit(self, node: Vector, values: Values) -> list[Any]:
        if node.op == "constant":
            return [self.lanes.constant(node.detail, node.dtype)] * self.copies
        if node.op == "shortcut":
            return self._shortcut(node, values)
        if node.op in _IN_SOFTWARE and not self.lanes.target.converts_half:
            return self.evaluate([_IN_SOFTWARE[node.op](*node.args)], values)[0]
        # Copies with the same operands, such as a broadcast value, share one instruction.
        shared: dict[tuple[int, ...], Any] = {}
        results = []
        for operands in zip(*(values[arg] for arg in node.args), strict=True):
            key = tuple(map(id, operands))
            if key not in shared:
                shared[key] = self._instruction(node, *operands)
            results.append(shared[key])
        return results

    def _shortcut(self, node: Vector, values: Values) -> list[ir.Value]:
        ordinary, quick, general = node.args
        results = [
            Variable(self.code, self.lanes.type(node.dtype)(ir.Undefined))
            for _ in range(self.copies)
        ]

        def emit_path(path: Vector, copies: slice) -> None:
            known = {known_node: vectors[copies] for known_node, vectors in values.items()}
            (vectors,) = self.only(copies).evaluate([path], known)
            for result, vector in zip(results[copies], vectors, strict=True):
                result.set(vector)

        with self.code.either(self.lanes.all(values[ordinary]), likely=True) as (usual, rare):
            with usual:
                emit_path(quick, slice(None))
            with rare:
                # The longer path would spill registers, which slows the quick one too.
                for first in range(0, self.copies, _COPIES_OF_A_RARE_PATH):
                    emit_path(general, slice(first, first + _COPIES_OF_A_RARE_PATH))
        return [result.get().value for result in results]

    def _instruction(self, node: Vector, *operands: Any) -> Any:
        builder, kind, source = self.builder, self.lanes.type(node.dtype), node.args[0].dtype
        if node.op in _INTRINSICS:
            return self.code.intrinsic(f"llvm.{node.op}.{suffix(kind)}", kind, *operands)
        match node.op:
            case "compare":
                compare = builder.fcmp_ordered if source.kind == "f" else builder.icmp_signed
                return compare(node.detail, *operands)
            case "view":
                return builder.bitcast(*operands, kind)
            case "convert":
                return getattr(builder, _conversion(node))(*operands, kind)
            case "to_half":
                return builder.bitcast(builder.fptrunc(*operands, self.lanes.type(FLOAT16)), kind)
            case "from_half":
                return builder.fpext(builder.bitcast(*operands, self.lanes.type(FLOAT16)), kind)
            case "row":
                return look_up(self.lanes, node.detail, operands[0], source)
            case "column":
                return operands[0](node.detail)
        table = _FLOAT_INSTRUCTIONS if node.dtype.kind == "f" else _INTEGER_INSTRUCTIONS
        return getattr(builder, table[node.op])(*operands)


def _conversion(node: Vector) -> str:
    source, result = node.args[0].dtype, node.dtype
    widens = result.itemsize > source.itemsize
    return {
        "ff": "fpext" if widens else "fptrunc",
        "ii": "sext" if widens else "trunc",
        "fi": "fptosi",
        "if": "sitofp",
        "bf": "uitofp",
        "bi": "zext",
    }[source.kind + result.kind]
