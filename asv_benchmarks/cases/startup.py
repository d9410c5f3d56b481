"""A fresh process, from launch to exit, against one that does the same with NumPy alone."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from ..case import VECMATH, Case, Contest, Contestant
from ..elementwise import against_yardstick

PROGRAMS = {
    "import": "import numpy, {library}",
    "first_result": "import numpy, {library}; {library}.tanh(numpy.ones(16, 'float32'))",
}


def _process(program: str, library: str) -> Contestant:
    command = [sys.executable, "-c", program.format(library=library)]
    return Contestant(library, partial(subprocess.run, command, check=True))


def _contest(program: str) -> Contest:
    return against_yardstick(_process(program, VECMATH), _process(program, "numpy"))


def cases() -> Iterator[Case]:
    for name, program in PROGRAMS.items():
        yield Case("startup", name, "", partial(_contest, program), "process", against_peers=False)
