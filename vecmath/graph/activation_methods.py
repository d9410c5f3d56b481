"""`Graph`'s activations. A backward method gives loss·f'(input), for the forward input."""

from __future__ import annotations

import math
from typing import Any, Unpack

from .methods import Options, Recorder
from .tensors import Tensor


def _number(name: str, value: Any, default: Any, finite: bool = True) -> Any:
    if value is None:
        return default
    try:
        is_valid = math.isfinite(value) if finite else not math.isnan(value)
    except TypeError:
        raise TypeError(f"{name} must be a number, not {type(value).__name__}") from None
    if not is_valid:
        raise ValueError(f"{name} cannot be {value}")
    return float(value)


def _clips(
    slope: float | None, lower: float | None = None, upper: float | None = None
) -> dict[str, Any]:
    return {
        "slope": _number("negative_slope", slope, 0.0),
        "lower": _number("lower_clip", lower, 0.0, finite=False),
        "upper": _number("upper_clip", upper, None, finite=False),
    }


def _softplus_beta(beta: float) -> float:
    if beta == 0:
        raise ValueError("softplus_beta cannot be 0: softplus divides by it")
    return _number("softplus_beta", beta, 1.0)


class ActivationMethods(Recorder):
    def relu(
        self,
        input: Tensor,
        negative_slope: float | None = None,
        lower_clip: float | None = None,
        upper_clip: float | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        """lower + slope·(x - lower) below `lower_clip`, else x; then at most `upper_clip`."""
        return self._record(
            "relu", [input], options, **_clips(negative_slope, lower_clip, upper_clip)
        )

    def relu_backward(
        self,
        loss: Tensor,
        input: Tensor,
        negative_slope: float | None = None,
        lower_clip: float | None = None,
        upper_clip: float | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        """loss, times the slope at x <= `lower_clip`, and times 0 at x >= `upper_clip`."""
        return self._record(
            "relu_backward",
            [loss, input],
            options,
            **_clips(negative_slope, lower_clip, upper_clip),
        )

    def leaky_relu(
        self, input: Tensor, negative_slope: float, **options: Unpack[Options]
    ) -> Tensor:
        """slope·x below zero, else x."""
        return self._record("relu", [input], options, **_clips(negative_slope))

    def leaky_relu_backward(
        self, loss: Tensor, input: Tensor, negative_slope: float, **options: Unpack[Options]
    ) -> Tensor:
        """loss, times the slope at x <= 0."""
        return self._record("relu_backward", [loss, input], options, **_clips(negative_slope))

    def tanh(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """The hyperbolic tangent."""
        return self._record("tanh", [input], options)

    def tanh_backward(self, loss: Tensor, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """loss·(1 - tanh² x)."""
        return self._record("tanh_backward", [loss, input], options)

    def sigmoid(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """1/(1 + e^-x)."""
        return self._record("sigmoid", [input], options)

    def sigmoid_backward(self, loss: Tensor, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """loss·sigmoid(x)·sigmoid(-x)."""
        return self._record("sigmoid_backward", [loss, input], options)

    def elu(self, input: Tensor, elu_alpha: float = 1.0, **options: Unpack[Options]) -> Tensor:
        """α·(e^x - 1) for x <= 0, else x."""
        return self._record("elu", [input], options, alpha=_number("elu_alpha", elu_alpha, 1.0))

    def elu_backward(
        self, loss: Tensor, input: Tensor, elu_alpha: float = 1.0, **options: Unpack[Options]
    ) -> Tensor:
        """loss·α·e^x for x <= 0, else loss."""
        return self._record(
            "elu_backward", [loss, input], options, alpha=_number("elu_alpha", elu_alpha, 1.0)
        )

    def gelu(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """x·Φ(x)."""
        return self._record("gelu", [input], options)

    def gelu_backward(self, loss: Tensor, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """loss·(Φ(x) + x·φ(x))."""
        return self._record("gelu_backward", [loss, input], options)

    def gelu_approx_tanh(self, input: Tensor, **options: Unpack[Options]) -> Tensor:
        """x/2·(1 + tanh(√(2/π)·(x + 0.044715·x³)))."""
        return self._record("gelu_approx_tanh", [input], options)

    def gelu_approx_tanh_backward(
        self, loss: Tensor, input: Tensor, **options: Unpack[Options]
    ) -> Tensor:
        """loss times the derivative of `gelu_approx_tanh`."""
        return self._record("gelu_approx_tanh_backward", [loss, input], options)

    def softplus(
        self, input: Tensor, softplus_beta: float = 1.0, **options: Unpack[Options]
    ) -> Tensor:
        """log(1 + e^(βx))/β."""
        return self._record("softplus", [input], options, beta=_softplus_beta(softplus_beta))

    def softplus_backward(
        self, loss: Tensor, input: Tensor, softplus_beta: float = 1.0, **options: Unpack[Options]
    ) -> Tensor:
        """loss·sigmoid(βx)."""
        return self._record(
            "softplus_backward", [loss, input], options, beta=_softplus_beta(softplus_beta)
        )

    def swish(self, input: Tensor, swish_beta: float = 1.0, **options: Unpack[Options]) -> Tensor:
        """x·sigmoid(βx)."""
        return self._record("swish", [input], options, beta=_number("swish_beta", swish_beta, 1.0))

    def swish_backward(
        self, loss: Tensor, input: Tensor, swish_beta: float = 1.0, **options: Unpack[Options]
    ) -> Tensor:
        """loss·sigmoid(βx)·(1 + βx·sigmoid(-βx))."""
        return self._record(
            "swish_backward", [loss, input], options, beta=_number("swish_beta", swish_beta, 1.0)
        )
