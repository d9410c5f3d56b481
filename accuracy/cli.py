"""The command line of `vecmath-accuracy`."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from .certificate import SHIPPED
from .formats import FORMATS

ALL_HELD, SOMETHING_FAILED, WRONG_CALL, INTERRUPTED = 0, 1, 2, 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vecmath-accuracy",
        description="Measure the error of vecmath's functions, or anyone's, against mpmath.",
        epilog="Exit status: 0 if everything holds, 1 if something fails, 2 for a wrong call.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("functions", nargs="*", metavar="FUNCTION", help="default: all")
        sub.add_argument(
            "--dtype", action="append", default=[], choices=FORMATS, help="repeatable; default: all"
        )
        return sub

    report = command("report", "measure errors and check properties")
    report.add_argument(
        "--impl",
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="another implementation to audit beside ours, such as numpy:tanh; repeatable",
    )
    report.add_argument("--exhaustive", action="store_true", help="judge every float32 input")
    report.add_argument(
        "--range", nargs=2, type=float, metavar=("LO", "HI"), help="only inputs from LO to HI"
    )
    report.add_argument(
        "--max-ulp", type=float, metavar="N", help="errors must be below N; default: as declared"
    )
    report.add_argument("--seed", type=int, default=0, help="of the sample; default: 0")
    report.add_argument("--json", type=Path, metavar="FILE", help="write the results as JSON")
    report.add_argument("--html", type=Path, metavar="FILE", help="write a page with plots")

    certify = command("certify", "sweep or search every type, and write the certificates")
    certify.add_argument(
        "--changed", action="store_true", help="skip what already has a current certificate"
    )
    verify = command("verify", "check that this machine gives the certified outputs")
    for sub in (certify, verify):
        sub.add_argument(
            "--folder", type=Path, default=SHIPPED, help="of certificates; default: those shipped"
        )

    emulate = command("emulate", "run the Arm code under QEMU, and compare with this machine")
    emulate.add_argument(
        "--inputs", type=int, default=50_000, metavar="N", help="random inputs; default: 50000"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # argparse takes -1e-3 and -inf for options, but not with a space in front.
    words = sys.argv[1:] if arguments is None else arguments
    options = _parser().parse_args([re.sub(r"^(?=-([\d.]|inf))", " ", word) for word in words])
    try:
        return ALL_HELD if _run(options) else SOMETHING_FAILED
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        problem = f"{package} is missing: pip install 'vecmath-kernels[accuracy]'"
    except (ValueError, OSError) as error:
        problem = str(error)
    except RuntimeError as error:  # a screen or a kernel that could not be judged
        print(f"vecmath-accuracy: {error}", file=sys.stderr)
        return SOMETHING_FAILED
    except KeyboardInterrupt:
        print("vecmath-accuracy: interrupted", file=sys.stderr)
        return INTERRUPTED
    print(f"vecmath-accuracy: {problem}", file=sys.stderr)
    return WRONG_CALL


def _run(options: argparse.Namespace) -> bool:
    import vecmath

    from . import commands

    threads = vecmath.get_num_threads()
    vecmath.set_num_threads(1)  # sweeps keep every core busy themselves
    try:
        return getattr(commands, options.command)(options)
    finally:
        vecmath.set_num_threads(threads)
