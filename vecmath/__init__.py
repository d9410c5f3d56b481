"""SIMD math for NumPy arrays: below 1 ULP on every input, with the same bits on every CPU.

Everything is made when it is first asked for, so that the import compiles nothing.
"""

import importlib
from typing import Any

from .runtime.threads import get_num_threads as get_num_threads
from .runtime.threads import set_num_threads as set_num_threads

__version__ = "0.1.0"

_ROW_FUNCTIONS = ("softmax", "log_softmax", "logsumexp", "layer_norm", "rms_norm", "sum", "mean")
_MODULES = {
    "Recurrence": ".recurrence.cell",
    "fuse": ".graph.fusion",
    **dict.fromkeys(("Graph", "data_type", "reduction_mode"), ".graph.builder"),
    **dict.fromkeys(_ROW_FUNCTIONS, ".graph.rows"),
}


def _public_names() -> list[str]:
    from .functions import UFUNC_NAMES

    return sorted(["get_num_threads", "set_num_threads", "cells", *_MODULES, *UFUNC_NAMES])


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return _public_names()
    if name.startswith("_") or name not in _public_names():
        raise AttributeError(f"module 'vecmath' has no attribute {name!r}")
    if name == "cells":
        return importlib.import_module(".cells", __name__)
    if name in _MODULES:
        module = importlib.import_module(_MODULES[name], __name__)
        return globals().setdefault(name, getattr(module, name))
    from .functions import ufunc

    return globals().setdefault(name, ufunc(name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_public_names()})
