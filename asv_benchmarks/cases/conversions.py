"""Conversions between float types, against the peers' casts and against a plain copy."""

from collections.abc import Iterator
from functools import partial

from ..case import Case
from ..data import aligned_empty, operand
from ..elementwise import HAS_BFLOAT16, STANDARD_SIZE, against_copy, against_peers, preparing
from ..peers.job import CAST, Job

FLOAT16 = [("float32", "float16"), ("float64", "float16"), ("float16", "float32")]
BFLOAT16 = [("float32", "bfloat16"), ("float64", "bfloat16"), ("bfloat16", "float32")]


def _job(source: str, target: str) -> Job:
    shape = (STANDARD_SIZE,)
    return Job(CAST, (operand(CAST, 0, shape, source),), aligned_empty(shape, target))


def cases() -> Iterator[Case]:
    for source, target in FLOAT16 + (BFLOAT16 if HAS_BFLOAT16 else []):
        job = partial(_job, source, target)
        case = partial(Case, name=f"to_{target}", dtype=source, elements=STANDARD_SIZE)
        yield case("conversions", prepare=preparing(against_peers, job))
        prepare = preparing(against_copy, job)
        yield case("conversions-vs-copy", prepare=prepare, against_peers=False, tracked=())
