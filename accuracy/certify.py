"""Earning a certificate: a sweep where one is possible, and otherwise a search."""

from __future__ import annotations

from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np

from . import certificate
from .auditing import judge_every_input
from .contract import can_sweep, contract_of, ufunc_of
from .exact import Exact
from .formats import Format, widen
from .implementation import Implementation
from .result import Result
from .screening import TOLERANCE
from .search import search
from .trial import Trial
from .truth import oracle_for, true_parts
from .workers import with_progress

SEARCH_POINTS = 1_000_000
_POINTS_PER_TASK = 2048
_ALREADY_STATED = ("function", "implementation", "dtype", "returned_dtype", "range", "passed")


def certify(
    kernel: Any, fmt: Format, folder: Path, pool: Pool | None, points: int = SEARCH_POINTS
) -> tuple[Result, list[str]]:
    """Judge the kernel, and store its certificate unless there are failures, which are returned."""
    oracle = oracle_for(kernel.name)
    trial = Trial(
        kernel.name,
        oracle,
        Implementation(ufunc_of(kernel), "vecmath"),
        fmt,
        contract_of(kernel, fmt),
        evaluate=partial(_evaluate_in, pool, kernel.name) if pool else None,
    )
    if can_sweep(kernel.arity, fmt):
        result = judge_every_input(trial)
    else:
        search(trial, points, seed=0, edges=kernel.edges(fmt.dtype))
        result = trial.result("searched")

    failures = result.failures
    # An input that mpmath did not see may be worse than the worst one by the screen's error.
    if not failures and fmt.width == 32 and result.max_ulp + 2 * TOLERANCE >= result.bound:
        failures = [f"bound: too close for the screen to decide, {result.worst}"]
    if not failures:
        findings = {k: v for k, v in result.to_json().items() if k not in _ALREADY_STATED}
        findings["properties"] = list(result.properties)
        digest = {"digest": certificate.output_digest(kernel, fmt)}
        entry = certificate.identity(kernel, fmt) | digest | findings
        certificate.store(kernel.name, fmt, entry, folder)
    return result, failures


def _evaluate_in(pool: Pool, name: str, *inputs: np.ndarray) -> Exact:
    points = np.array([widen(array) for array in inputs])
    tasks = np.array_split(points, 2 + points.shape[1] // _POINTS_PER_TASK, axis=1)
    answers = pool.imap(partial(true_parts, name), tasks)
    parts = with_progress(answers, len(tasks), f"{name} by mpmath")
    return Exact.of_parts(np.concatenate(parts), inputs[0].shape)
