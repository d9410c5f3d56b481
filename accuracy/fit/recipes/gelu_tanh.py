from __future__ import annotations

import numpy as np
from mpmath import mp, mpf

from vecmath.kernels.exp import STEPS_PER_DOUBLING
from vecmath.kernels.gelu_tanh import VANISHES
from vecmath.simd import FLOAT32, FLOAT64

from ..recipe import recipe


@recipe(FLOAT32, FLOAT64)
def gelu_tanh_constants(dtype: np.dtype) -> list[mpf]:
    """c in two words, then one step of x·(x² + c) and its relative error.

    The first word is a multiple of the last place of any x² + c. The step is so short that any
    number of it is exact.
    """
    c, largest = mpf(1_000_000) / 44_715, VANISHES[dtype]
    step = mp.ln2 / STEPS_PER_DOUBLING * c / mp.sqrt(8 / mp.pi)

    def shortened(value: mpf, within: float) -> mpf:
        unit = mpf(float(np.spacing(dtype.type(within))))
        return mp.nint(value / unit) * unit

    c_high = shortened(c, largest**2 + float(c))
    step_high = shortened(step, largest * (largest**2 + float(c)))
    return [c_high, c - c_high, step_high, step / step_high - 1]
