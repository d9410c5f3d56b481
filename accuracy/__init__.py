"""Measure the error of any array function in ULPs, against mpmath."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .contract import Contract
from .measure import assert_max_ulp, diff_ulps, ulp
from .result import Case, Result

if TYPE_CHECKING:
    from .auditing import audit
    from .oracle import Oracle
    from .truth import correctly_rounded, ulp_errors

__all__ = [
    "Case",
    "Contract",
    "Oracle",
    "Result",
    "assert_max_ulp",
    "audit",
    "correctly_rounded",
    "diff_ulps",
    "ulp",
    "ulp_errors",
]

# The measure needs NumPy alone. The rest loads the `accuracy` extra when it is first used.
_MODULE_OF = {
    "Oracle": "oracle",
    "audit": "auditing",
    "correctly_rounded": "truth",
    "ulp_errors": "truth",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
