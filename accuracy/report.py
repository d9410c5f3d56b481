"""The JSON and HTML reports."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from . import text
from .files import write_json, write_whole
from .result import HISTOGRAM_EDGES, Result

FORMAT_VERSION = 1


def write_json_report(path: Path, results: Sequence[Result], errors: Sequence[str] = ()) -> None:
    """`errors` are the messages of audits that could not finish."""
    document = {
        "format": FORMAT_VERSION,
        "histogram_edges": HISTOGRAM_EDGES,
        "results": [result.to_json() | {"histogram": result.histogram} for result in results],
        "errors": errors,
    }
    write_json(path, document)


def write_html_report(path: Path, results: Sequence[Result], errors: Sequence[str] = ()) -> None:
    """One self-contained page. Neighbouring results of one function and type share a plot."""
    import jinja2

    from .plots import comparison, render

    sections = []
    for (function, dtype), group in groupby(results, lambda each: (each.function, each.dtype)):
        rivals = list(group)
        image = base64.b64encode(render(comparison(rivals), "svg")).decode()
        sections.append({"title": f"{function}, {dtype}", "results": rivals, "image": image})
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = pages.get_template("report.html")
    write_whole(path, page.render(sections=sections, results=results, errors=errors, text=text))
