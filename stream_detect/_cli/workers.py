"""Running a function over many files: here, or in a pool of processes."""

import gc
import os
import signal
import sys
import threading
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import TypeAlias, TypeVar

from stream_detect._cli.signals import exiting_on_signals

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Gives the results for some items, in their order. It can be called again.
Mapper: TypeAlias = Callable[[Sequence[Item]], Iterator[Result]]

#: With fewer batches than this for each worker, some would be idle while others finish.
_BATCHES_PER_WORKER = 8
#: A file counts as several small ones, if it has several times as many bytes as this.
_SMALL_FILE = 1 << 14
#: The sizes of so many files are looked up, to estimate that of all.
_SAMPLE = 200


class WorkerError(Exception):
    """The workers could not be reached, or one was lost."""


def add_jobs_option(add_argument: Callable[..., object]) -> None:
    add_argument(
        "-j", "--jobs", type=_count, metavar="N", help="processes (default: one for each core)"
    )


def _count(word: str) -> int:
    if not (word.isdecimal() and int(word)):
        raise ArgumentTypeError(f"expected a number from 1 up, not {word!r}")
    return int(word)


def jobs_for(paths: Sequence[str], batch_size: int, wanted: int | None) -> int:
    """By default one for each core, unless there is too little work to repay starting them."""
    step = len(paths) // _SAMPLE + 1
    small_files = len(paths) + step * sum(map(_size, paths[::step])) // _SMALL_FILE
    # In a container, this process may be allowed only a few of the machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(wanted or (small_files >= 3 * batch_size and cores) or 1, len(paths))


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def batched(items: Sequence[Item], workers: int, largest: int) -> list[Sequence[Item]]:
    size = max(min(len(items) // (workers * _BATCHES_PER_WORKER), largest), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def run_batch(function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    return list(map(function, batch))


@contextmanager
def in_processes(
    function: Callable[[Item], Result], jobs: int, batch_size: int
) -> Iterator[Mapper[Item, Result]]:
    if jobs <= 1:
        yield partial(map, function)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    def results(items: Sequence[Item]) -> Iterator[Result]:
        # `map` cancels what is pending, which a pool of terminated workers trips over.
        batches = batched(items, jobs, batch_size)
        futures = [pool.submit(_run_in_worker, function, batch) for batch in batches]
        return chain.from_iterable(future.result() for future in futures)

    # From Python 3.14 on, each worker would by default have to import everything again.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    with ProcessPoolExecutor(jobs, context, _start_worker) as pool:
        try:
            yield results
        except BrokenExecutor:
            raise WorkerError("a worker was killed; run the command again to finish") from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _start_worker() -> None:
    # Ctrl-C reaches every process; the parent answers it by terminating the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The collector need not look again and again at what the parent has made.
    gc.freeze()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _run_in_worker(function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    try:
        with exiting_on_signals():
            return run_batch(function, batch)
    except SystemExit:
        # The pool would take this for a result, and go on to the next batch.
        os._exit(1)
