"""Results in words, for the terminal and the HTML report alike."""

from __future__ import annotations

import math

from .result import Result


def ulps(error: float) -> str:
    """Rounded up, so that the figure is still a bound."""
    return f"{math.ceil(error * 1e4) / 1e4:.4f}" if error < 1e4 else f"{error:.3g}"


def percentage(share: float) -> str:
    """Rounded down, so that 100% means every one."""
    return f"{math.floor(share * 1e5) / 1e3:.3f}%"


def coverage(result: Result) -> str:
    within = " in [{:g}, {:g}]".format(*result.interval) if result.interval else ""
    return (
        f"{result.method}, {result.inputs:,} inputs{within} "
        f"({result.checked_by_mpmath:,} checks by mpmath)"
    )


def figures(result: Result) -> dict[str, str]:
    return {
        "max ULP": ulps(result.max_ulp),
        "mean ULP": f"{result.mean_ulp:.4g}",
        "max absolute error": f"{result.max_absolute_error:.3g}",
        "correctly rounded": percentage(result.correctly_rounded),
    }


def held(result: Result) -> list[str]:
    bound = [f"below {result.bound:g} ULP"] if result.max_ulp < result.bound else []
    return bound + [name for name, case in result.properties.items() if case is None]


def paragraph(result: Result, failures: list[str]) -> str:
    lines = [
        f"{result.function} {result.dtype}, {result.implementation}: "
        + ("FAILED" if failures else "ok"),
        coverage(result),
        ", ".join(f"{name} {value}" for name, value in figures(result).items()),
        f"worst {result.worst}",
        f"holds: {', '.join(held(result)) or 'nothing'}",
        *(f"FAILS {failure}" for failure in failures),
    ]
    return "\n  ".join(lines)
