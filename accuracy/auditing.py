"""`audit`: judge any implementation of a function against its oracle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .contract import Contract, can_sweep, contract_of, kernel_named, ufunc_of
from .formats import format_of
from .implementation import Implementation
from .result import Interval, Result
from .sampling import arrange, every_value, rank_range
from .search import sample
from .sweep import sweep
from .trial import Trial
from .truth import OracleLike, oracle_for

_SCREENED_SAMPLES = 1 << 19
_MPMATH_SAMPLES = 1 << 13


def audit(
    function: OracleLike,
    implementation: Callable[..., Any] | str | None = None,
    *,
    dtype: DTypeLike = "float32",
    exhaustive: bool = False,
    interval: Interval | None = None,
    max_ulp: float | None = None,
    contract: Contract | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Result:
    """Measure an implementation's error and check its properties.

    `function` is the name of a vecmath function, an `Oracle`, or a function of one mpmath number.
    `implementation` is an array function or "MODULE:NAME", and by default vecmath's own.
    `contract` replaces the declared bound and properties, and `max_ulp` the bound alone.
    `interval` limits the first argument, ends included. One-argument functions of 16-bit types
    are always swept; `exhaustive` sweeps float32 too.
    """
    fmt = format_of(dtype)
    if isinstance(function, str):
        kernel = kernel_named(function)
        name, edges = function, kernel.edges(fmt.dtype)
        contract = contract or contract_of(kernel, fmt, ours=implementation is None)
        if implementation is None:
            implementation = Implementation(ufunc_of(kernel), "vecmath")
    elif implementation is None:
        raise ValueError("with your own oracle, give the implementation to audit as well")
    else:
        name, edges = getattr(function, "__name__", "custom"), np.empty(0)
    contract = contract or Contract()
    if max_ulp is not None:
        contract = replace(contract, max_ulp=max_ulp)
    if not contract.max_ulp > 0:
        raise ValueError(f"the bound must be above zero, not {contract.max_ulp}")
    if samples is not None and samples < 1:
        raise ValueError(f"samples must be at least 1, not {samples}")
    rank_range(fmt, interval)  # refuses an empty interval

    oracle = oracle_for(function)
    trial = Trial(name, oracle, _wrap(implementation), fmt, contract, interval)
    if can_sweep(oracle.arity, fmt) and (exhaustive or fmt.width == 16):
        return judge_every_input(trial, screen_16_bits=trial.can_screen and not exhaustive)
    if exhaustive:
        raise ValueError(f"{name} has too many {fmt.name} inputs to sweep")
    usual = _SCREENED_SAMPLES // oracle.arity**2 if trial.can_screen else _MPMATH_SAMPLES
    sample(trial, samples or usual, seed, edges)
    return trial.result("sampled")


def judge_every_input(trial: Trial, screen_16_bits: bool = False) -> Result:
    if trial.fmt.width == 32:
        sweep(trial)
    else:
        (x,) = arrange(trial.fmt, (every_value(trial.fmt),))
        trial.judge((x[trial.contains(x)],), screen_16_bits)
    return trial.result("exhaustive")


def _wrap(implementation: Callable[..., Any] | str) -> Implementation:
    if isinstance(implementation, Implementation):
        return implementation
    if isinstance(implementation, str):
        return Implementation.load(implementation)
    return Implementation(implementation)
