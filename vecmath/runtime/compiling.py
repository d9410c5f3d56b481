"""The conditions under which all our code is compiled."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A KeyboardInterrupt inside LLVM's callbacks or an import is lost, or breaks the next call."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (in_main_thread and callable(signal.getsignal(signal.SIGINT))):
        yield
        return
    received = []
    handler = signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def compiling() -> Iterator[None]:
    """One thread at a time, in the default floating-point mode, with Ctrl-C held until the end."""
    with _interrupts_deferred():
        from ..simd.jit import compiler_lock
        from .environment import default_mode_in_python

        with compiler_lock, default_mode_in_python(), np.errstate(all="ignore"):
            yield
