"""`fuse`: a function of arrays that is traced, compiled and run as a whole."""

from __future__ import annotations

import functools
import itertools
import sys
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..runtime.compiling import compiling
from ..runtime.launching import LayoutCache, launch, layout_key
from .lane_types import check_supported
from .nodes import Layout
from .pipeline import Pipeline, Plan, Signature, Static
from .tracing import Traced

_NUMBER_TYPES = {float: np.float64, int: np.int64}


class _Call(NamedTuple):
    """All that follows from the arguments' types, shapes and strides."""

    plan: Plan
    has_scalars: bool
    has_gaps: bool
    """Whether `out` leaves some outputs to be allocated."""
    results: int
    is_tuple: bool


class Fused:
    """A function that takes arrays and numbers, and `out=`. Make one with `fuse`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._identity = uuid.uuid4()
        self._pipelines: dict[tuple[Signature, tuple[str, ...]], Pipeline] = {}
        self._calls: LayoutCache[_Call] = LayoutCache()

    @property
    def signatures(self) -> list[Signature]:
        """The patterns of types and layouts that have been compiled."""
        return [signature for signature, _ in self._pipelines]

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = getattr(self, "__qualname__", "")
        if (
            getattr(sys.modules.get(self.__module__), name, None) is self
            and self.__module__ != "__main__"
        ):
            return name
        return _unpickled, (self._identity, self._function)

    def __call__(self, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
        given = out if type(out) is tuple else () if out is None else (out,)
        call = self._calls.get(layout_key(*arguments, ..., *given))
        if call is None or keywords:
            return self._call_slowly(arguments, out, keywords)
        (orders, allocators, must_fit), has_scalars, has_gaps, results, is_tuple = call
        arrays: Sequence[Any] = arguments
        if has_scalars:
            arrays = [np.asarray(x, _NUMBER_TYPES.get(type(x))) for x in arguments]
            _check_integers(arrays, must_fit)
        made = [allocate() for allocate in allocators]
        if given:
            made = (
                [*(made.pop(0) if y is None else y for y in given), *made]
                if has_gaps
                else [*given, *made]
            )
        for order in orders:
            launch(order, *arrays, *made)
        if is_tuple:
            return (
                tuple(made[:results]) if given and not has_gaps else _unboxed(made[:results], given)
            )
        return made[0] if made[0].ndim else _unboxed(made[:1], given)[0]

    def prepare(self, *arguments: Any, out: Any = None) -> None:
        """Compile for arguments like these, and check their shapes."""
        arrays, outputs = [_as_array(x) for x in arguments if not _is_static(x)], _outputs(out)
        self._pipeline(arguments, (), outputs, in_place=False).plan(arrays, outputs)

    def _pipeline(
        self, values: Sequence[Any], names: tuple[str, ...], outputs: Sequence[Any], in_place: bool
    ) -> Pipeline:
        layouts = tuple(None if array is None else Layout.of(array) for array in outputs)
        signature = Signature(
            tuple(map(_kind, values)), layouts if any(layouts) else None, in_place
        )
        if (signature, names) not in self._pipelines:
            count = len(values) - len(names)

            def function(*traced: Any) -> Any:
                return self._function(
                    *traced[:count], **dict(zip(names, traced[count:], strict=True))
                )

            with compiling():
                if (signature, names) not in self._pipelines:
                    self._pipelines[signature, names] = Pipeline(function, signature)
        return self._pipelines[signature, names]

    def _call_slowly(self, arguments: Sequence[Any], out: Any, keywords: dict[str, Any]) -> Any:
        values, outputs = [*arguments, *keywords.values()], _outputs(out)
        if any(isinstance(value, Traced) for value in values):
            if out is not None:
                raise TypeError("fuse cannot trace out=: pass it to the outermost fused function")
            return self._function(*arguments, **keywords)
        values = [x if _is_static(x) or type(x) in _NUMBER_TYPES else _as_array(x) for x in values]
        arrays = [_as_array(value) for value in values if not _is_static(value)]
        shared = [
            (x, y) for x in arrays for y in outputs if y is not None and np.may_share_memory(x, y)
        ]
        in_place = bool(shared) and all(
            x.__array_interface__ == y.__array_interface__ for x, y in shared
        )
        pipeline = self._pipeline(values, tuple(keywords), outputs, in_place)
        targets = list(outputs)
        needs_copy = bool(shared) and not (in_place and pipeline.works_in_place)
        if needs_copy:
            targets = [
                y if y is None or not any(y is z for _, z in shared) else np.empty_like(y)
                for y in outputs
            ]
            pipeline = self._pipeline(values, tuple(keywords), targets, in_place=False)

        plan, count = pipeline.plan(arrays, targets), len(pipeline.staging.outputs)
        _check_integers(arrays, plan.must_fit)
        allocated = (allocate() for allocate in plan.allocators)
        made = [next(allocated) if y is None else y for y in targets] + list(allocated)
        for order in plan.orders:
            launch(order, *arrays, *made)
        for output, result in zip(outputs, made, strict=False):
            if output is not None and output is not result:
                output[...] = result
        if not (keywords or needs_copy) and _is_plain(arguments, outputs):
            has_scalars = any(type(x) is not np.ndarray for x in arguments)
            call = _Call(
                plan, has_scalars, any(y is None for y in outputs), count, pipeline.is_tuple
            )
            self._calls.remember([*arguments, ..., *outputs], call)
        results = _unboxed(made[:count], outputs)
        return results if pipeline.is_tuple else results[0]


@functools.lru_cache(maxsize=256)
def _copies(identity: uuid.UUID) -> list[Fused]:
    return []


def _unpickled(identity: uuid.UUID, function: Callable[..., Any]) -> Fused:
    """One copy in each process: Dask unpickles a function for every block."""
    copies = _copies(identity)
    if not copies:
        copies.append(Fused(function))
    return copies[0]


def _check_integers(arrays: Sequence[np.ndarray], must_fit: Sequence[tuple[int, np.dtype]]) -> None:
    for position, dtype in must_fit:
        dtype.type(arrays[position].item())  # raises NumPy's own OverflowError


def _unboxed(made: Sequence[np.ndarray], given: Sequence[np.ndarray | None]) -> tuple[Any, ...]:
    """As NumPy returns them: the arrays that were given, and scalars for new 0-d ones."""
    pairs = itertools.zip_longest(made, given)
    return tuple([y if y is not None else x if x.ndim else x[()] for x, y in pairs])


def _is_plain(arguments: Sequence[Any], outputs: Sequence[np.ndarray | None]) -> bool:
    """Whether `layout_key` tells all that matters of these, and no array needs converting."""

    def is_plain_array(x: Any) -> bool:
        return type(x) is np.ndarray and x.dtype.isnative and x.size > 0

    given = [y for y in outputs if y is not None]
    return (
        all(
            is_plain_array(x) or type(x) in _NUMBER_TYPES or isinstance(x, np.floating)
            for x in arguments
        )
        and all(map(is_plain_array, given))
        and not any(np.may_share_memory(a, b) for a, b in itertools.combinations(given, 2))
    )


def fuse(function: Callable[..., Any]) -> Fused:
    """Compile a function of arrays into loops that make no temporaries. See docs/fusion.md.

    >>> @fuse
    ... def gate(x, y):
    ...     return vecmath.tanh(x) * vecmath.sigmoid(y)
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return Fused(function)


def _is_static(value: Any) -> bool:
    return value is None or type(value) in (bool, str)


def _as_array(value: Any) -> np.ndarray:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(
            "fuse cannot trace a masked array: pass its data and its mask, and use np.where"
        )
    array = np.asarray(value, _NUMBER_TYPES.get(type(value)))
    check_supported(array.dtype)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _kind(value: Any) -> Layout | Static | type:
    if _is_static(value):
        return Static(value)
    return type(value) if type(value) in _NUMBER_TYPES else Layout.of(_as_array(value))


def _outputs(out: Any) -> list[np.ndarray | None]:
    outputs = list(out) if isinstance(out, tuple) else [] if out is None else [out]
    given = [array for array in outputs if array is not None]
    for array in given:
        if not isinstance(array, np.ndarray) or _as_array(array).dtype != array.dtype:
            raise TypeError(
                f"out must be an array in native byte order, not {type(array).__name__}"
            )
        if not array.flags.writeable:
            raise ValueError("out is read-only")
    if any(np.shares_memory(a, b) for a, b in itertools.combinations(given, 2)):
        raise ValueError("the arrays in out overlap each other")
    return outputs
