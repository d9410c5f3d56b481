"""What NumPy does around a ufunc's inner loop, in code that Numba compiles."""

# Numba infers the types of the functions that it compiles.
# mypy: allow-untyped-defs

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from .symbols import Export, named_for


@register_jitable
def _even_run(x):
    """How many elements in a row are evenly spaced, and the bytes between them."""
    length, step = 1, 0
    for axis in range(x.ndim - 1, -1, -1):
        if length == 1:
            step = x.strides[axis]
        elif x.shape[axis] > 1 and x.strides[axis] != step * length:
            break
        length *= x.shape[axis]
    return length, step


@register_jitable
def _address(x, position):
    address = np.intp(x.ctypes.data)
    for axis in range(x.ndim - 1, -1, -1):
        if position > 0:
            position, index = divmod(position, x.shape[axis])
            address += index * x.strides[axis]
    return address


@register_jitable
def _extent(x):
    low = high = _address(x, 0)
    for axis in range(x.ndim):
        reach = (x.shape[axis] - 1) * x.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high + x.itemsize


@register_jitable
def _source(x, out):
    """x in the shape of `out`, copied if writing to `out` could spoil what is yet to be read."""
    view = np.broadcast_to(x, out.shape)
    (low, high), (out_low, out_high) = _extent(view), _extent(out)
    in_place = low == out_low and view.strides == out.strides
    if low < out_high and out_low < high and not in_place:
        return np.broadcast_to(x.copy(), out.shape)
    return view


def _filler(loop: Any, export: Export) -> Callable[..., None]:
    """fill(inputs, out), for an `out` of the working type."""
    dtype, arity = export.dtype, export.ufunc.nin

    def jitable(closure: Any) -> Any:
        return register_jitable(named_for(export.ufunc, closure))

    # The arrays are arguments so that Numba keeps them alive while only their addresses are used.
    @jitable
    def run(x, y, out):
        (x_run, x_step), (y_run, y_step) = _even_run(x), _even_run(y)
        out_run, out_step = _even_run(out)
        length = max(min(x_run, y_run, out_run), 1)
        for first in range(0, out.size, length):
            x_at, y_at, out_at = _address(x, first), _address(y, first), _address(out, first)
            if arity == 1:
                loop((x_at, out_at), length, (x_step, out_step))
            else:
                loop((x_at, y_at, out_at), length, (x_step, y_step, out_step))

    def unary(inputs, out):
        x = _source(np.asarray(inputs[0], dtype), out)
        run(x, x, out)

    def binary(inputs, out):
        x, y = np.asarray(inputs[0], dtype), np.asarray(inputs[1], dtype)
        run(_source(x, out), _source(y, out), out)

    return jitable(unary if arity == 1 else binary)


@register_jitable
def _broadcast_shape(inputs):
    return np.broadcast_shapes(np.shape(inputs[0]), np.shape(inputs[-1]))


@register_jitable
def _shape_of_one(inputs):
    return np.shape(inputs[0])


@register_jitable
def _transposed(inputs):
    return np.asarray(inputs[0]).T, np.asarray(inputs[-1]).T


def array_function(
    loop: Any, export: Export, inputs: Sequence[Any], out: Any
) -> Callable[..., Any]:
    """function(inputs, out), for arguments of these Numba types. `out` may be None."""
    fill, dtype = _filler(loop, export), export.dtype
    shape_of = _shape_of_one if len(inputs) == 1 else _broadcast_shape
    arrays = [x for x in (*inputs, out) if isinstance(x, types.Array)]
    by_columns = all(x.layout == "F" and x.ndim == arrays[0].ndim for x in arrays)

    def new(inputs, out):
        result = np.empty(shape_of(inputs), dtype)
        fill(inputs, np.atleast_1d(result))
        return result

    def new_by_columns(inputs, out):
        result = np.empty(shape_of(inputs)[::-1], dtype)
        fill(_transposed(inputs), result)
        return result.T

    def given(inputs, out):
        fill(inputs, np.atleast_1d(out))
        return out

    def given_by_columns(inputs, out):
        fill(_transposed(inputs), out.T)
        return out

    def converted(inputs, out):
        result = np.empty(out.shape, dtype)
        fill(inputs, np.atleast_1d(result))
        for index in np.ndindex(out.shape):  # Numba is slow to compile `out[...] = result`
            out[index] = result[index]
        return out

    if out is None:
        return new_by_columns if by_columns else new
    if out.dtype.name != dtype.name:
        return converted
    return given_by_columns if by_columns else given
