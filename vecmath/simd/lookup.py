"""The lowering of "the table row for each lane", the one primitive that each target does its way.

Gather instructions are slower than plain loads on most CPUs, and are not used.
"""

from __future__ import annotations

import numpy as np
from llvmlite import ir

from .lanes import Lanes, element_type
from .native import BYTE, C_INT, WORD, Scalar
from .table import Table
from .targets import AVX2, AVX512, NEON
from .value import FLOAT32, INT32

_X86_PERMUTES = {
    (AVX512, 16): "llvm.x86.avx512.vpermilvar.ps.512",
    (AVX512, 8): "llvm.x86.avx.vpermilvar.ps.256",
    (AVX512, 4): "llvm.x86.avx.vpermilvar.ps",
    (AVX2, 8): "llvm.x86.avx.vpermilvar.ps.256",
    (AVX2, 4): "llvm.x86.avx.vpermilvar.ps",
}


def look_up(lanes: Lanes, table: Table, index: ir.Value, index_type: np.dtype) -> list[ir.Value]:
    """One vector for each column of the table."""
    dtype = table.values.dtype
    if len(table) == 4 and dtype == FLOAT32 and index_type == INT32:
        if (lanes.target, lanes.count) in _X86_PERMUTES:
            return _permute_x86(lanes, table, index)
        if (lanes.target, lanes.count) == (NEON, 4):
            return _permute_neon(lanes, table, index)
    rows = _row_addresses(lanes, table, index, index_type)
    group = 16 // dtype.itemsize
    if table.columns == 1 or lanes.count < group:
        return [
            lanes.assemble(
                [lanes.builder.load((row + offset).value, typ=element_type(dtype)) for row in rows]
            )
            for offset in range(0, table.columns * dtype.itemsize, dtype.itemsize)
        ]
    columns = []
    for first in range(0, table.columns, group):
        columns += _transposed(lanes, [row + first * dtype.itemsize for row in rows], dtype)
    return columns


def _permute_x86(lanes: Lanes, table: Table, index: ir.Value) -> list[ir.Value]:
    name, kind = _X86_PERMUTES[lanes.target, lanes.count], lanes.type(FLOAT32)
    return [
        lanes.code.intrinsic(name, kind, kind(column.tolist() * (lanes.count // 4)), index)
        for column in table.values.T[: table.columns]
    ]


def _permute_neon(lanes: Lanes, table: Table, index: ir.Value) -> list[ir.Value]:
    builder, sixteen_bytes = lanes.builder, ir.VectorType(BYTE, 16)
    row = builder.and_(index, lanes.constant(3, INT32))
    first_byte = builder.mul(row, lanes.constant(0x04040404, INT32))
    picks = builder.bitcast(
        builder.add(first_byte, lanes.constant(0x03020100, INT32)), sixteen_bytes
    )
    return [
        builder.bitcast(
            lanes.code.intrinsic(
                "llvm.aarch64.neon.tbl1.v16i8",
                sixteen_bytes,
                sixteen_bytes(list(column.tobytes())),
                picks,
            ),
            lanes.type(FLOAT32),
        )
        for column in table.values.T[: table.columns]
    ]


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
