"""Time vecmath beside every installed peer, and print the ratios, worst first."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from . import environment
from .case import Case, Field

LEGEND = """\
Times are for one element: the lower quartile of interleaved rounds. A ratio above 1 means that
vecmath is faster. ULP is the largest error on a sample of the timed data. Noise is how far the
median round lies above the quartile."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="make compare ARGS=", description=__doc__)
    add = parser.add_argument
    add("--group", nargs="+", help="only these groups (default: all, which takes many minutes)")
    add("--name", nargs="+", help="only these functions")
    add("--dtype", nargs="+", help="only these types")
    add("--match", default="", metavar="TEXT", help="only cases whose label contains TEXT")
    add("--peer", nargs="+", help="only these peers (default: all but torch.compile)")
    add("--threads", type=int, default=1, help="threads for every library (default: 1)")
    add("--isa", choices=["native", "avx2"], default="native", help="hold every library to this")
    add("--seconds", type=float, default=0.8, help="time spent timing each case (default: 0.8)")
    add("--every-peer", action="store_true", help="show every peer, not only the fastest")
    add("--markdown", action="store_true", help="print Markdown tables")
    add("--page", type=Path, help="write the groups into this page, such as docs/performance.md")
    add("--list", action="store_true", help="list the chosen cases and time nothing")
    return parser


def _require_known(option: str, chosen: Sequence[str], valid: Iterable[str]) -> None:
    known = dict.fromkeys(valid)
    if unknown := [name for name in chosen if name not in known]:
        _parser().error(f"--{option}: no {', '.join(unknown)}; choose from {', '.join(known)}")


def _choose_cases(options: argparse.Namespace) -> list[Case]:
    from .cases import all_cases

    cases = all_cases()
    for attribute in ("group", "name", "dtype"):
        if chosen := getattr(options, attribute):
            _require_known(attribute, chosen, (getattr(case, attribute) for case in all_cases()))
            cases = [case for case in cases if getattr(case, attribute) in chosen]
    cases = [case for case in cases if options.match in case.label]
    if not cases:
        _parser().error("no case passes all of these filters; --list shows the cases")
    return cases


def _choose_peers(options: argparse.Namespace, cpu_flags: Sequence[str]) -> list[str]:
    from .peers import PEERS

    usable = [name for name, peer in PEERS.items() if peer.installed]
    if options.isa == "avx2" and "avx512f" in cpu_flags:
        usable = [name for name in usable if name not in environment.NOT_HELD_TO_AVX2]
    _require_known("peer", options.peer or (), usable)
    return options.peer or [name for name in usable if PEERS[name].by_default]


def _heading(cpu: str, field: Field, isa: str) -> str:
    from .peers import PEERS

    peers = ", ".join(f"{name} {version(PEERS[name].modules[0])}" for name in field.peers)
    absent = ", ".join(name for name in PEERS if name not in field.peers)
    return (
        f"CPU: {cpu}. Threads: {field.threads}. Instructions: {isa}.\n"
        f"Peers: {peers}. Left out: {absent or 'none'}.\n{LEGEND}"
    )


def _compare(cases: list[Case], options: argparse.Namespace) -> list[str]:
    """Print each group as it ends, and return the faults."""
    from cpuinfo import get_cpu_info
    from tqdm import tqdm

    from .page import update_page
    from .race import Result, race
    from .table import faults, group_table, summary_table

    cpu = get_cpu_info()
    flags = cpu.get("flags", [])
    if options.isa == "avx2" and "avx2" not in flags:
        _parser().error("--isa avx2: this CPU has no AVX2")
    field = Field(_choose_peers(options, flags), options.threads)
    print(_heading(cpu.get("brand_raw", cpu["arch"]), field, options.isa), end="\n\n", flush=True)

    groups: dict[str, list[Result]] = {}
    for group in dict.fromkeys(case.group for case in cases):
        members = [case for case in cases if case.group == group]
        progress = tqdm(members, group, leave=False, disable=None)
        groups[group] = results = [race(case, field, options.seconds) for case in progress]
        print(group_table(results, options.every_peer, options.markdown), end="\n\n", flush=True)
        if options.page:
            update_page(options.page, {group: group_table(results, False, markdown=True)})
    ratios = {group: [r.ratio for r in results if r.ratio] for group, results in groups.items()}
    against_peers = [group for group, results in groups.items() if results[0].case.against_peers]
    print(summary_table(ratios, against_peers, options.markdown))
    raced = [result for results in groups.values() for result in results]
    return [fault for result in raced for fault in faults(result, field.threads)]


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 1 if a contestant was wrong or escaped its thread limit; never for a time."""
    options = _parser().parse_args(arguments)
    if options.threads < 1:
        _parser().error("--threads must be at least 1")
    if options.page and (options.name or options.dtype or options.match):
        _parser().error("--page takes whole groups: leave out --name, --dtype and --match")
    # NumPy reads these on import, which is why this file's other imports are inside functions.
    environment.hold(options.threads, avx2=options.isa == "avx2")
    cases = _choose_cases(options)
    if options.list:
        print(*(f"{case.group}: {case.label}" for case in cases), sep="\n")
        return 0
    found = _compare(cases, options)
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
