"""SIMD values and their lowering. What is named here records operations and needs no compiler."""

from .double_word import DoubleWord, exact_product, exact_sum, ordered_sum
from .primitives import (
    clamp,
    floor,
    fma,
    greater,
    is_nan,
    is_within,
    lesser,
    mantissa_bits,
    polynomial,
    rounding_shift,
    select,
    shortcut,
    sqrt,
    times_sign,
)
from .table import Table
from .value import FLOAT16, FLOAT32, FLOAT64, INT32, INT64, Operand, Vector, argument, constant

__all__ = [
    "FLOAT16",
    "FLOAT32",
    "FLOAT64",
    "INT32",
    "INT64",
    "DoubleWord",
    "Operand",
    "Table",
    "Vector",
    "argument",
    "clamp",
    "constant",
    "exact_product",
    "exact_sum",
    "floor",
    "fma",
    "greater",
    "is_nan",
    "is_within",
    "lesser",
    "mantissa_bits",
    "ordered_sum",
    "polynomial",
    "rounding_shift",
    "select",
    "shortcut",
    "sqrt",
    "times_sign",
]
