"""The properties besides the bound. Each check marks the results that break one."""

from __future__ import annotations

import numpy as np

from .contract import Contract
from .exact import Exact
from .formats import Format, widen
from .loops import reflect

SPECIAL_VALUES = "special values"
RANGE = "range"
SYMMETRY = "symmetry"
MONOTONICITY = "monotonicity"
CORRECT_ROUNDING = "correct rounding"


def promised(contract: Contract) -> list[str]:
    promises = {
        SPECIAL_VALUES: True,
        RANGE: contract.bounds is not None,
        SYMMETRY: contract.odd or contract.even,
        MONOTONICITY: contract.increasing,
        CORRECT_ROUNDING: contract.correctly_rounded,
    }
    return [name for name, made in promises.items() if made]


def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Zeros of opposite sign differ. NaNs do not, whatever their payloads."""
    bits = f"u{first.itemsize}"
    unequal = first.view(bits) != second.view(bits)
    if unequal.any():
        unequal &= ~(np.isnan(first) & np.isnan(second))
    return unequal


def is_special(inputs: tuple[np.ndarray, ...]) -> np.ndarray:
    """Zeros, infinities, NaNs, and pow's base of 1: where C99 Annex F fixes the result."""
    arguments = [widen(array) for array in inputs]
    special = np.any([(x == 0) | ~np.isfinite(x) for x in arguments], axis=0)
    return special | (arguments[0] == 1) if len(arguments) > 1 else special


def wrong_zeros(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    """A zero must have the true value's sign, and a true zero must be met exactly."""
    return np.where(got == 0, np.signbit(got) != np.signbit(want), want == 0)


def wrong_special_values(
    inputs: tuple[np.ndarray, ...], outputs: np.ndarray, truth: Exact, fmt: Format
) -> np.ndarray:
    got, want = widen(outputs), widen(truth.rounded(fmt))
    # softplus(0) is ln 2, which is left to the bound like any other inexact result.
    fixed = is_special(inputs) & (truth.errors(want, fmt) == 0)
    return (
        wrong_zeros(got, truth.head)
        | (np.isnan(got) != np.isnan(want))
        | ((fixed | np.isinf(truth.head)) & differ(got, want))
    )


@np.errstate(invalid="ignore")
def broken_shape(
    contract: Contract, outputs: np.ndarray, mirrored: np.ndarray | None
) -> dict[str, int]:
    """Where each property that needs no oracle first breaks, given outputs at ascending inputs.

    `mirrored` holds the outputs at the negated inputs, also ascending, so in reverse order.
    """
    marks = {}
    if contract.bounds is not None:
        marks[RANGE] = (outputs < contract.bounds[0]) | (outputs > contract.bounds[1])
    if mirrored is not None and (contract.odd or contract.even):
        marks[SYMMETRY] = differ(outputs, reflect(mirrored, contract.odd))
    if contract.increasing:
        marks[MONOTONICITY] = outputs[1:] < outputs[:-1]
    # A decrease is charged to the later of its two inputs.
    return {
        name: int(mark.argmax()) + outputs.size - mark.size
        for name, mark in marks.items()
        if mark.any()
    }
