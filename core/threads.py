"""Spread work over the cores with threads, which are safe inside QGIS where processes are not."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress) -> list[Result]:
    """Return `work` of each task, in order. Cancelling drops the tasks that have not begun."""
    pool, results = ThreadPoolExecutor(min(CORES, 16)), []
    try:
        for result in pool.map(work, tasks):
            results.append(result)
            progress.reach(len(results) / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
