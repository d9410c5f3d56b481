"""The generated parts of the docs: `python -m vecmath_accuracy.manual table` or `plot`."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from . import certificate
from .contract import kernels
from .files import write_whole
from .formats import FORMATS
from .text import percentage, ulps

_TABLE = re.compile(r"(?<=<!-- table begins -->\n).*(?=<!-- table ends -->)", re.DOTALL)
_PLOTTED = "sigmoid"
_PEERS = ("scipy.special:expit", "torch:sigmoid", "jax.nn:sigmoid")


def table(folder: Path = certificate.SHIPPED) -> str:
    """The largest error of each certified function in each type, as Markdown."""
    header = ["function", *FORMATS, "float32 correctly rounded", "also holds in float32"]
    rows = [header, ["---"] * len(header)]
    for name in sorted(kernels()):
        if entries := certificate.read(name, folder):
            row = [f"`{name}`", *(_cell(entries.get(dtype)) for dtype in FORMATS)]
            single = entries.get("float32")
            row.append(percentage(single["correctly_rounded"]) if single else "")
            rows.append([*row, ", ".join(single["properties"]) if single else ""])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(entry: certificate.Entry | None) -> str:
    if entry is None:
        return ""
    if entry["method"] == "searched":
        return f"{ulps(entry['max_ulp'])} searched"
    return f"{'0.5' if entry['correctly_rounded'] == 1 else ulps(entry['max_ulp'])} proved"


def with_current_table(page: str, folder: Path = certificate.SHIPPED) -> str:
    updated, count = _TABLE.subn(lambda _: table(folder), page)
    if count != 1:
        raise ValueError("the page lacks the markers <!-- table begins --> and <!-- table ends -->")
    return updated


def _plot() -> bytes:
    from .auditing import audit
    from .plots import comparison, render

    return render(comparison([audit(_PLOTTED, peer) for peer in (None, *_PEERS)]), "png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("table", "plot"))
    parser.add_argument("--docs", type=Path, default=Path("docs"), help="default: ./docs")
    options = parser.parse_args()
    if options.part == "table":
        page = options.docs / "accuracy.md"
        write_whole(page, with_current_table(page.read_text("utf-8")))
    else:
        (options.docs / "images").mkdir(exist_ok=True)
        write_whole(options.docs / "images" / "accuracy.png", _plot())


if __name__ == "__main__":
    main()
