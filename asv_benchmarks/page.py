"""The generated part of docs/performance.md: a table for each group, their summary and a chart.

The page itself is the only record, so one group can be timed again without the rest.
"""

import math
import re
from pathlib import Path

import numpy as np

from .cases import all_cases
from .table import summary_table

_GENERATED = re.compile(r"(?<=<!-- results begin -->\n).*(?=<!-- results end -->)", re.DOTALL)
_SECTION = re.compile(r"^### (\S+)\n.*?(?=^### |\Z)", re.DOTALL | re.MULTILINE)
_RATIO = re.compile(r"^\| [^ |][^|]*\| ([\d.]+)x ", re.MULTILINE)
_CHART = "images/performance.png"


def update_page(path: Path, tables: dict[str, str]) -> None:
    """Put these groups' Markdown tables in place of their earlier ones."""
    page = path.read_text("utf-8")
    generated = _GENERATED.search(page)
    if not generated:
        raise ValueError(f"{path} lacks <!-- results begin --> and <!-- results end -->")
    known = {match[1]: match[0].strip() for match in _SECTION.finditer(generated[0])} | tables
    groups = {case.group: case.against_peers for case in all_cases() if case.group in known}
    order = sorted(groups, key=lambda group: not groups[group])
    ratios = {group: [*map(float, _RATIO.findall(known[group]))] for group in order}
    against_peers = [group for group in order if groups[group]]
    _draw({group: ratios[group] for group in against_peers}, path.parent / _CHART)
    parts = [
        f"![Each case's speed over its fastest peer's]({_CHART})",
        summary_table(ratios, against_peers, markdown=True),
        *(known[group] for group in order),
    ]
    text = page[: generated.start()] + "\n\n".join(parts) + "\n" + page[generated.end() :]
    path.write_text(text, "utf-8")


def _draw(ratios: dict[str, list[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.32 * len(ratios)), layout="constrained")
    axes, jitter = figure.subplots(), np.random.default_rng(0)
    for row, values in enumerate(ratios.values()):
        colours = ["tab:blue" if value >= 1 else "tab:red" for value in values]
        axes.scatter(values, row + jitter.uniform(-0.25, 0.25, len(values)), 9, colours, alpha=0.7)
        axes.plot([math.exp(np.log(values).mean())] * 2, [row - 0.4, row + 0.4], color="black")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}x")
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.set_xlabel(
        "speed over the fastest peer's (dots: cases, red if lost; bars: geometric means)"
    )
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)
