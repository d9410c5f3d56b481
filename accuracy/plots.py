"""Error against input, and its histogram, for implementations side by side."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .formats import FORMATS, widen
from .result import HISTOGRAM_EDGES, Result
from .text import ulps

_NEAR = (-12.0, 12.0)  # where most of these functions do their bending
_COLUMNS = 160
_CEILING = 1e7  # ULPs; larger errors, infinite ones too, are drawn here


def comparison(results: Sequence[Result]) -> Figure:
    """For results of one function in one type."""
    first = results[0]
    fmt = FORMATS[first.dtype]
    figure = Figure(figsize=(12, 3.9), layout="constrained")
    near, whole, histogram = figure.subplots(1, 3, width_ratios=(5, 5, 4))
    figure.suptitle(f"{first.function}, {first.dtype} ({first.method})", parse_math=False)

    window = _NEAR
    if first.interval and 0 < first.interval[1] - first.interval[0] < np.inf:
        window = first.interval
    width = 0.8 / len(results)
    for index, result in enumerate(results):
        x, errors = result.profile
        style = {"color": f"C{index}", "linewidth": 1.2, "zorder": 3 - index / len(results)}
        near.plot(*_envelope(x, errors, window), **style)
        ranks = fmt.rank(x).astype(float)
        whole.plot(*_envelope(ranks, errors, (ranks.min(initial=0), ranks.max(initial=0))), **style)
        places = np.arange(len(HISTOGRAM_EDGES)) + 0.1 + width * index
        shares = np.array(result.histogram) / result.inputs
        histogram.bar(places, shares, width, align="edge", color=style["color"], log=True)

    for axes in (near, whole):
        _style_errors(axes, first.bound)
    near.set(xlabel="input", ylabel="largest error (ULP)", xlim=window)
    left, right = whole.get_xlim()
    ticks = np.linspace(left, right, 15)[1::2].clip(-fmt.infinity_bits, fmt.infinity_bits - 1)
    values = widen(fmt.unrank(np.where(np.abs(ticks) < np.ptp(ticks) / 100, 0, ticks)))
    whole.set_xticks(ticks, [f"{value:.1g}" for value in values], fontsize=8)
    whole.set_xlabel("input, with every float equally wide")
    labels = [f"{edge:g}" for edge in HISTOGRAM_EDGES]
    histogram.set_xticks(range(len(labels) + 1), [*labels, "∞"], fontsize=8, rotation=90)
    histogram.set(xlabel="error (ULP)", ylabel="share of inputs")

    names = [f"{result.implementation}: {ulps(result.max_ulp)} ULP" for result in results]
    legend = figure.legend(
        near.lines[: len(names)], names, loc="outside lower center", ncols=4, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def render(figure: Figure, image_format: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi=110)
    return image.getvalue()


def _envelope(
    x: np.ndarray, errors: np.ndarray, window: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the largest error of each column that has any input."""
    edges = np.linspace(*window, _COLUMNS + 1)
    inside = (x >= window[0]) & (x <= window[1])
    largest = np.full(_COLUMNS, -1.0)
    np.maximum.at(largest, edges[1:-1].searchsorted(x[inside]), errors[inside])
    return (edges[:-1] + np.diff(edges) / 2)[largest >= 0], largest[largest >= 0].clip(0, _CEILING)


def _style_errors(axes: Axes, bound: float) -> None:
    largest = 1.2 * max(1.0, axes.dataLim.ymax)
    if largest > 10:
        axes.set_yscale("symlog", linthresh=1, linscale=2)
    if bound < largest:
        axes.axhline(bound, color="black", linestyle="--", linewidth=0.8)
    axes.set_ylim(0, largest)
    axes.grid(alpha=0.25)
