"""Lookups in a column that is small enough to be held in registers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from llvmlite import ir

from .lanes import Lanes
from .native import BYTE
from .targets import AVX2, AVX512, NEON, Target
from .value import FLOAT32, INT32

Permute = Callable[[np.ndarray], ir.Value]
"""From a column, whose length is a power of two, to each lane's entry."""


def fits_registers(target: Target, column: np.ndarray) -> bool:
    if column.itemsize < 4 or (target != AVX512 and column.itemsize > 4):
        return False
    return column.nbytes <= {AVX512: 256, AVX2: 64, NEON: 64}.get(target, 0)


def permuter(lanes: Lanes, index: ir.Value, rows: int) -> Permute:
    """For one full register of indices, which are as wide as the entries."""
    return (_neon if lanes.target == NEON else _x86)(lanes, index, rows)


def _x86(lanes: Lanes, index: ir.Value, rows: int) -> Permute:
    builder, count = lanes.builder, lanes.count
    dtype = np.dtype(f"f{lanes.target.vector_bytes // count}")
    kind, is_single = lanes.type(dtype), dtype == FLOAT32

    def register(entries: np.ndarray) -> ir.Value:
        integers = np.resize(entries, count).view(f"i{dtype.itemsize}")
        return builder.bitcast(index.type(integers.tolist()), kind)

    def permute(column: np.ndarray) -> ir.Value:
        low, high = np.split(column, 2)
        if is_single and len(column) <= 4:
            name = "avx.vpermilvar.ps.256" if lanes.target == AVX2 else "avx512.vpermilvar.ps.512"
            operands = [register(column), index]
        elif len(column) <= count:
            name = f"avx512.permvar.{'sf' if is_single else 'df'}.512"
            name, operands = (
                "avx2.permps" if lanes.target == AVX2 else name,
                [register(column), index],
            )
        elif lanes.target == AVX512 and len(column) == 2 * count:
            name = f"avx512.vpermi2var.{'ps' if is_single else 'pd'}.512"
            operands = [register(low), index, register(high)]
        else:
            to_sign = lanes.constant(8 * dtype.itemsize - len(low).bit_length(), _integer(dtype))
            in_high = builder.icmp_signed("<", builder.shl(index, to_sign), index.type(None))
            return builder.select(in_high, permute(high), permute(low))
        return lanes.code.intrinsic(f"llvm.x86.{name}", kind, *operands)

    return lambda column: builder.bitcast(permute(column), lanes.type(column.dtype))


def _integer(dtype: np.dtype) -> np.dtype:
    return np.dtype(f"i{dtype.itemsize}")


def _neon(lanes: Lanes, index: ir.Value, rows: int) -> Permute:
    builder, kind = lanes.builder, ir.VectorType(BYTE, 16)
    row = builder.and_(index, lanes.constant(rows - 1, INT32))
    first_byte = builder.mul(row, lanes.constant(0x04040404, INT32))
    picks = builder.bitcast(builder.add(first_byte, lanes.constant(0x03020100, INT32)), kind)

    def permute(column: np.ndarray) -> ir.Value:
        quarters = np.resize(column, max(rows, 4)).view(np.uint8).reshape(-1, 16)
        registers = [kind(quarter.tolist()) for quarter in quarters]
        name = f"llvm.aarch64.neon.tbl{len(registers)}.v16i8"
        found = lanes.code.intrinsic(name, kind, *registers, picks)
        return builder.bitcast(found, lanes.type(column.dtype))

    return permute
