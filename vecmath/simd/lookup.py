"""The lowering of "the table row for each lane", the one primitive that each target does its way.

Gather instructions are slower than plain loads on most CPUs, and are not used.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from llvmlite import ir

from .lanes import Lanes, element_type
from .native import C_INT, WORD, Scalar
from .permutes import fits_registers, permuter
from .table import Table
from .value import INT16, INT32

Row = Callable[[int], ir.Value]
"""Emits a column when it is asked for, so that no more are held in registers than need be."""


def look_up(lanes: Lanes, table: Table, index: ir.Value, index_type: np.dtype) -> Row:
    dtype = table.values.dtype
    if (lanes.count, table.columns, dtype, index_type) == (2, 1, INT16, INT16):
        return lambda column: _pair(lanes, table, index)
    if lanes.count > 1 and fits_registers(lanes.target, table.values[:, 0]):
        return _from_registers(lanes, table, index, index_type)
    rows = _row_addresses(lanes, table, index, index_type)
    group = 16 // dtype.itemsize
    if table.columns == 1 or lanes.count < group:
        kind = element_type(dtype)
        return lambda column: lanes.assemble(
            [lanes.builder.load((row + column * dtype.itemsize).value, typ=kind) for row in rows]
        )

    def read(column: int) -> ir.Value:
        # LLVM merges these with the loads and shuffles of the group's other columns.
        first = (column - column % group) * dtype.itemsize
        return _transposed(lanes, [row + first for row in rows], dtype)[column % group]

    return read


def _pair(lanes: Lanes, table: Table, index: ir.Value) -> ir.Value:
    """Two 16-bit entries, in an integer register. Memory ports limit a loop of such lookups, and
    this way a pair has one load for its indices and one store."""
    code, builder = lanes.code, lanes.builder
    start, both = (
        code.scalar(code.module.constant_array(table.values)),
        builder.bitcast(index, C_INT),
    )

    def entry(row: ir.Value) -> ir.Value:
        address = start + (code.scalar(builder.zext(row, WORD)) & len(table) - 1) * INT16.itemsize
        return builder.zext(builder.load(address.value, typ=element_type(INT16)), C_INT)

    high = builder.shl(entry(builder.lshr(both, C_INT(16))), C_INT(16))
    return builder.bitcast(builder.or_(high, entry(both)), index.type)


def _from_registers(lanes: Lanes, table: Table, index: ir.Value, index_type: np.dtype) -> Row:
    dtype = table.values.dtype
    resize = lanes.builder.zext if dtype.itemsize > index_type.itemsize else lanes.builder.trunc
    index = resize(index, lanes.type(np.dtype(f"i{dtype.itemsize}")))
    register = Lanes(lanes.code, lanes.target.lanes(dtype))
    permutes = [
        permuter(register, lanes.window(index, first, register.count), len(table))
        for first in range(0, lanes.count, register.count)
    ]

    def row(column: int) -> ir.Value:
        parts = [permute(table.values[:, column]) for permute in permutes]
        return lanes.window(lanes.concatenate(parts), 0, lanes.count)

    return row


def _row_addresses(
    lanes: Lanes, table: Table, index: ir.Value, index_type: np.dtype
) -> list[Scalar]:
    code, builder = lanes.code, lanes.builder
    if index_type.itemsize < 4:
        index, index_type = builder.zext(index, lanes.type(INT32)), INT32
    row = builder.and_(index, lanes.constant(len(table) - 1, index_type))
    offsets = builder.mul(row, lanes.constant(table.values.strides[0], index_type))
    if lanes.target.architecture == "x86_64" and lanes.count > 2:
        # Through memory, since extracting a lane takes the ports that the arithmetic needs.
        spill = code.stack(lanes.count * index_type.itemsize)
        lanes.store(spill, offsets)
        words = [_reload(spill + lane * index_type.itemsize) for lane in range(lanes.count)]
    else:
        words = [builder.extract_element(offsets, C_INT(lane)) for lane in range(lanes.count)]
    start = code.scalar(code.module.constant_array(table.values))
    return [start + code.scalar(builder.zext(word, WORD)) for word in words]


class _VolatileLoad(ir.LoadInstr):
    def descr(self, text: list[str]) -> None:
        text.append(f"load volatile {self.type}, ptr {self.operands[0].get_reference()}\n")


def _reload(address: Scalar) -> ir.Value:
    """A load that LLVM cannot replace with the value just stored. llvmlite has none."""
    builder = address.code.builder
    load = _VolatileLoad(builder.block, address.value, typ=C_INT)
    builder._insert(load)
    return load


def _transposed(lanes: Lanes, rows: list[Scalar], dtype: np.dtype) -> list[ir.Value]:
    """The columns in 16 bytes of each row. No shuffle crosses 16 bytes, which would cost more."""
    group = 16 // dtype.itemsize
    narrow = Lanes(lanes.code, group)
    vectors = [
        lanes.concatenate([narrow.load(row, dtype) for row in rows[first::group]])
        for first in range(group)
    ]

    def interleave(a: ir.Value, b: ir.Value, run: int) -> list[ir.Value]:
        return [
            lanes.shuffle(
                a,
                b,
                (
                    source + block + start + lane
                    for block in range(0, lanes.count, group)
                    for start in range(half, half + group // 2, run)
                    for source in (0, lanes.count)
                    for lane in range(run)
                ),
            )
            for half in (0, group // 2)
        ]

    if group == 2:
        return interleave(vectors[0], vectors[1], 1)
    front, back = interleave(vectors[0], vectors[1], 1), interleave(vectors[2], vectors[3], 1)
    return interleave(front[0], back[0], 2) + interleave(front[1], back[1], 2)
