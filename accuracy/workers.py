"""Long jobs on every core, with a progress bar on a terminal and a prompt end at Ctrl-C."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.pool import Pool
from typing import TypeVar

from tqdm import tqdm

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_WORKERS = min(os.cpu_count() or 1, 8)  # past this, the GIL is the limit and memory only grows


def with_progress(answers: Iterable[Answer], total: int, label: str) -> list[Answer]:
    style = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(answers, label, total, leave=False, disable=None, delay=0.5, bar_format=style) as bar:
        return list(bar)


def in_threads(work: Callable[[Task], Answer], tasks: Sequence[Task], label: str) -> list[Answer]:
    """The answers, in order. Keep each task short: an interrupt waits for those under way."""
    threads = ThreadPoolExecutor(_WORKERS)
    try:
        return with_progress(threads.map(work, tasks), len(tasks), label)
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def processes() -> Iterator[Pool]:
    """Workers for mpmath, which holds the GIL. They leave Ctrl-C to their parent."""
    ignore_interrupts = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(
        _WORKERS, signal.signal, ignore_interrupts
    ) as pool:
        yield pool
