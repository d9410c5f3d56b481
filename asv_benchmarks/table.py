"""Lay out the results of a comparison."""

import math
import statistics
from collections.abc import Iterator, Sequence

from tabulate import tabulate

from .race import Result, Score

HEADERS = ("case", "ratio", "vecmath", "ULP", "against", "its time", "its ULP", "noise")
# A peer that keeps this many more cores busy than it was given has escaped its limit.
SPARE_CORES = 0.4


def _duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.4g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def _times(ratio: float) -> str:
    """With two decimals, or as many as two digits need."""
    return f"{ratio:.{max(2, 1 - math.floor(math.log10(ratio)))}f}x"


def _time_and_error(score: Score, elements: int) -> list[str]:
    error = score.verdict.max_ulp
    return [_duration(score.seconds / elements), "" if error is None else f"{error:.3g}"]


def _rows(result: Result, every_peer: bool) -> Iterator[list[str]]:
    ours, elements = result.ours, result.case.elements
    label, our_cells = result.case.label, _time_and_error(ours, elements)
    if not result.rivals:
        yield [label, "", *our_cells, "no peer", "", "", f"{ours.noise:.0%}"]
    for rival in result.rivals if every_peer else result.rivals[:1]:
        ratio = _times(rival.seconds / ours.seconds)
        noise = f"{max(ours.noise, rival.noise):.0%}"
        its_cells = _time_and_error(rival, elements)
        yield [label, ratio, *our_cells, rival.contestant.label, *its_cells, noise]
        label, our_cells = "", ["", ""]


def _summary(name: str, ratios: Sequence[float]) -> Iterator[list[str]]:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        yield [name, str(len(ratios)), _times(mean), _times(min(ratios))]


def _table(rows: list[list[str]], headers: Sequence[str], markdown: bool) -> str:
    style = "github" if markdown else "simple"
    return str(tabulate(rows, headers, tablefmt=style, disable_numparse=True))


def group_table(results: Sequence[Result], every_peer: bool, markdown: bool) -> str:
    """One group's cases, the worst ratio first."""
    ranked = sorted(results, key=lambda result: result.ratio or math.inf)
    rows = [row for result in ranked for row in _rows(result, every_peer)]
    title = f"{'###' if markdown else '=='} {results[0].case.group}"
    return f"{title}\n\n{_table(rows, HEADERS, markdown)}"


def summary_table(
    ratios: dict[str, list[float]], against_peers: Sequence[str], markdown: bool
) -> str:
    """Given each group's ratios, and the groups whose rivals are peers and not yardsticks."""
    rows = [row for name, values in ratios.items() for row in _summary(name, values)]
    rows += _summary("all against peers", [r for group in against_peers for r in ratios[group]])
    return _table(rows, ("group", "cases", "geometric mean", "worst"), markdown)


def faults(result: Result, threads: int) -> Iterator[str]:
    """What makes this result unfit to quote."""
    where = f"{result.case.group}: {result.case.label}"
    for label in result.wrong:
        yield f"{where}: {label} computes something else"
    for rival in result.rivals if result.case.against_peers else ():
        if rival.cores > threads + SPARE_CORES:
            yield f"{where}: {rival.contestant.label} used {rival.cores:.1f} cores, not {threads}"
