"""What each command does. Each returns whether everything held."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from . import certificate
from .contract import can_sweep, formats_of, kernel_named, kernels
from .formats import FORMATS, Format
from .implementation import Implementation, ImplementationError
from .report import write_html_report, write_json_report
from .sampling import rank_range
from .text import paragraph


def report(options: Namespace) -> bool:
    from .auditing import audit

    jobs = _jobs(options)
    if options.impl and len(set(options.functions)) != 1:
        raise ValueError(f"--impl needs exactly one FUNCTION, from: {', '.join(kernels())}")
    interval = options.range and tuple(options.range)
    jobs = _with_inputs_in(interval, jobs)
    if options.exhaustive and not any(can_sweep(kernel.arity, fmt) for kernel, fmt in jobs):
        raise ValueError("--exhaustive needs a one-argument function of at most 32 bits")
    for path in filter(None, (options.json, options.html)):
        _require_writable(path.parent)
        if path.is_dir():
            raise ValueError(f"{path} is a folder, not a file")
    rivals = [Implementation.load(spec) for spec in options.impl]

    results, errors = [], []
    for kernel, fmt in jobs:
        for implementation in (None, *rivals):
            try:
                result = audit(
                    kernel.name,
                    implementation,
                    dtype=fmt.name,
                    exhaustive=options.exhaustive and can_sweep(kernel.arity, fmt),
                    interval=interval,
                    max_ulp=options.max_ulp,
                    seed=options.seed,
                )
            except ImplementationError as error:
                errors.append(str(error))
                print(f"{kernel.name} {fmt.name}: FAILED\n  {error}", flush=True)
            else:
                results.append(result)
                print(paragraph(result, result.failures), flush=True)
    if options.json:
        write_json_report(options.json, results, errors)
    if options.html:
        write_html_report(options.html, results, errors)
    return not errors and all(result.passed for result in results)


def certify(options: Namespace) -> bool:
    from .certify import certify as certify_one
    from .workers import processes

    jobs, folder = _jobs(options), options.folder
    folder.mkdir(parents=True, exist_ok=True)
    _require_writable(folder)
    stale = [job for job in jobs if certificate.staleness(*job, folder)]  # reads every file first
    all_held = True
    with processes() as pool:
        for kernel, fmt in stale if options.changed else jobs:
            started = time.perf_counter()
            result, failures = certify_one(kernel, fmt, folder, pool)
            outcome = "not certified" if failures else "certified"
            seconds = time.perf_counter() - started
            print(f"{paragraph(result, failures)}\n  {outcome}, in {seconds:.1f} s", flush=True)
            all_held &= not failures
    return all_held


def verify(options: Namespace) -> bool:
    all_held = True
    for kernel, fmt in _jobs(options):
        started = time.perf_counter()
        problem = certificate.verify(kernel, fmt, options.folder)
        inputs = "every input" if can_sweep(kernel.arity, fmt) else "a fixed sample"
        verdict = f"FAILED, {problem}" if problem else f"ok, the certified bits on {inputs}"
        seconds = time.perf_counter() - started
        print(f"{kernel.name} {fmt.name}: {verdict} ({seconds:.1f} s)", flush=True)
        all_held &= not problem
    return all_held


def emulate(options: Namespace) -> bool:
    from .emulation import compare, loops
    from .emulator import find_programs

    if options.inputs < 1:
        raise ValueError(f"--inputs must be at least 1, not {options.inputs}")
    find_programs()
    all_held = True
    for loop in loops(options.functions, options.dtype):
        count, problem = compare(loop, options.inputs)
        verdict = f"FAILED, {problem}" if problem else f"ok, the same bits in {count:,} results"
        print(f"{loop.name} {loop.fmt.name}: {verdict}", flush=True)
        all_held &= not problem
    return all_held


def _jobs(options: Namespace) -> list[tuple[Any, Format]]:
    jobs = []
    for kernel in [kernel_named(name) for name in dict.fromkeys(options.functions or kernels())]:
        supported = formats_of(kernel)
        for fmt in [FORMATS[name] for name in dict.fromkeys(options.dtype)] or supported:
            if fmt not in supported:
                names = ", ".join(each.name for each in supported)
                raise ValueError(f"{kernel.name} has no {fmt.name} form; choose from: {names}")
            jobs.append((kernel, fmt))
    return jobs


def _with_inputs_in(interval: Any, jobs: list[tuple[Any, Format]]) -> list[tuple[Any, Format]]:
    """A range may hold no value of a narrow type. That is an error only if it leaves no job."""
    kept, refusals = [], []
    for kernel, fmt in jobs:
        try:
            rank_range(fmt, interval)
        except ValueError as refusal:
            refusals.append(refusal)
        else:
            kept.append((kernel, fmt))
    if not kept:
        raise refusals[-1]
    for reason in dict.fromkeys(map(str, refusals)):
        print(f"skipped: {reason}")
    return kept


def _require_writable(folder: Path) -> None:
    """Found out before a long run, not after it."""
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"{folder} is not a folder that can be written to")
