"""Inputs that the kernels were not tuned on: other sizes, layouts and kinds of data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from vecmath.kernels import KERNELS

from ..case import Case, Contest
from ..data import KINDS, Array, Shape, aligned_empty, operand
from ..elementwise import (
    STANDARD_SIZE,
    against_peers,
    against_yardstick,
    function_job,
    our_contestant,
    preparing,
)
from ..peers.job import Job

# Sizes and layouts test the loop that all functions share, so a few of them stand for the rest.
LOOP_FUNCTIONS: list[str] = [name for name in ("exp", "tanh", "gelu", "pow") if name in KERNELS]
SIZES = {"sizes": (1, 7, 100, 1_000, 10**5, 10**6), "sizes-huge": (10**8,)}
OUTPUTS = ("out=", "allocating", "in place")

# The shape of an array, and the view of it that is the first operand.
LAYOUTS: dict[str, tuple[Shape, Callable[[Array], Array]]] = {
    "every second": ((2 * STANDARD_SIZE,), lambda base: base[::2]),
    "reversed": ((STANDARD_SIZE,), lambda base: base[::-1]),
    "transposed": ((256, 256), lambda base: base.T),
    "column": ((STANDARD_SIZE, 20), lambda base: base[:, 3]),
    "short rows": ((STANDARD_SIZE // 10, 24), lambda base: base[:, :10]),
    "broadcast row": ((256,), lambda base: np.broadcast_to(base, (256, 256))),
    "broadcast column": ((256, 1), lambda base: np.broadcast_to(base, (256, 256))),
}
# The shape of the second operand, beside a first of 256 x 256.
SECOND_OPERANDS: dict[str, Shape] = {"with a scalar": (), "with a row": (256,)}


def _size_cases(name: str) -> Iterator[Case]:
    for group, sizes in SIZES.items():
        for size, output in product(sizes, OUTPUTS):
            job = partial(function_job, name, "float32", size, output=output)
            prepare = preparing(against_peers, job)
            yield Case(group, name, "float32", prepare, f"{size:,} {output}", size)


def _view_job(name: str, layout: str) -> Job:
    shape, view = LAYOUTS[layout]
    inputs = tuple(view(operand(name, i, shape, "float32")) for i in range(KERNELS[name].arity))
    # The output has the order that NumPy would give it.
    if inputs[0].flags.f_contiguous:
        return Job(name, inputs, aligned_empty(inputs[0].T.shape, "float32").T)
    return Job(name, inputs, aligned_empty(inputs[0].shape, "float32"))


def _broadcast_job(name: str, second: Shape) -> Job:
    inputs = operand(name, 0, (256, 256), "float32"), operand(name, 1, second, "float32")
    return Job(name, inputs, aligned_empty((256, 256), "float32"))


def _layout_cases(name: str) -> Iterator[Case]:
    for layout, (shape, view) in LAYOUTS.items():
        elements = view(np.broadcast_to(0, shape)).size
        prepare = preparing(against_peers, partial(_view_job, name, layout))
        yield Case("layouts", name, "float32", prepare, layout, elements)
    for label, second in SECOND_OPERANDS.items() if KERNELS[name].arity == 2 else ():
        prepare = preparing(against_peers, partial(_broadcast_job, name, second))
        yield Case("layouts", name, "float32", prepare, label, STANDARD_SIZE)


def _against_usual_data(job: Job) -> Contest:
    usual = our_contestant(function_job(job.function, job.dtype.name))
    return against_yardstick(our_contestant(job), replace(usual, form="usual data"))


def _data_cases(name: str) -> Iterator[Case]:
    unusual = [kind for kind in KINDS if kind != "usual"]
    for dtype, kind in product(("float32", "float64"), unusual):
        job = partial(function_job, name, dtype, kind=kind)
        case = partial(Case, name=name, dtype=dtype, variant=kind, elements=STANDARD_SIZE)
        yield case("data", prepare=preparing(against_peers, job))
        prepare = preparing(_against_usual_data, job)
        yield case("data-vs-usual", prepare=prepare, against_peers=False, tracked=())


def cases() -> Iterator[Case]:
    for name in LOOP_FUNCTIONS:
        yield from _size_cases(name)
        yield from _layout_cases(name)
    for name in KERNELS:
        yield from _data_cases(name)
