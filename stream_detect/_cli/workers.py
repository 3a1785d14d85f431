"""Running a function over many files: here, in a pool of processes, or on a Dask cluster."""

import gc
import os
import signal
import sys
import threading
import time
from argparse import ArgumentTypeError, Namespace
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, TypeAlias, TypeVar

from stream_detect import __version__
from stream_detect._cli.reports import Reporter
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
#: Batches that the scheduler holds for each thread of its workers. More would only fill its memory.
_BATCHES_PER_THREAD = 4
#: Seconds between looks at a cluster's workers, while a result is awaited.
_LOOK_INTERVAL = 1
#: With this argument, a function of the standard library gives our version on another machine.
_VERSION = "stream_detect:__version__"


class _WorkerError(Exception):
    """The workers could not be reached, or one was lost."""


def add_jobs_option(add_argument: Callable[..., object]) -> None:
    add_argument(
        "-j", "--jobs", type=_count, metavar="N", help="processes (default: one for each core)"
    )


def _count(word: str) -> int:
    if not (word.isdecimal() and int(word)):
        raise ArgumentTypeError(f"expected a number from 1 up, not {word!r}")
    return int(word)


@contextmanager
def running(
    function: Callable[[Item], Result],
    paths: Sequence[str],
    batch_size: int,
    arguments: Namespace,
    reporter: Reporter,
) -> Iterator[Mapper[Item, Result]]:
    """The workers for these files. If they fail, that ends the block."""
    address = getattr(arguments, "scheduler", None)
    try:
        with ExitStack() as stack:
            if address:
                run = partial(_Cluster(address, reporter).results, function, batch_size)
                yield lambda items: stack.enter_context(closing(run(items))) if items else iter(())
            else:
                jobs = min(arguments.jobs or _jobs_for(paths, batch_size), len(paths))
                yield stack.enter_context(_in_processes(function, jobs, batch_size))
    except _WorkerError as error:
        reporter.fail(address or "cannot go on", error)


def _jobs_for(paths: Sequence[str], batch_size: int) -> int:
    """One for each core, unless there is too little work to repay starting them."""
    step, size = len(paths) // _SAMPLE + 1, 0
    for path in paths[::step]:
        with suppress(OSError):
            size += step * os.path.getsize(path)
    # In a container, this process may be allowed only a few of the machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores if cores and len(paths) + size // _SMALL_FILE >= 3 * batch_size else 1


def _batched(items: Sequence[Item], workers: int, largest: int) -> list[Sequence[Item]]:
    size = max(min(len(items) // (workers * _BATCHES_PER_WORKER), largest), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def _run_batch(function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    return list(map(function, batch))


@contextmanager
def _in_processes(
    function: Callable[[Item], Result], jobs: int, batch_size: int
) -> Iterator[Mapper[Item, Result]]:
    if jobs <= 1:
        yield partial(map, function)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    def results(items: Sequence[Item]) -> Iterator[Result]:
        # `map` cancels what is pending, which a pool of terminated workers trips over.
        batches = _batched(items, jobs, batch_size)
        futures = [pool.submit(_run_in_worker, function, batch) for batch in batches]
        return chain.from_iterable(future.result() for future in futures)

    # From Python 3.14 on, each worker would by default have to import everything again.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    with ProcessPoolExecutor(jobs, context, _start_worker) as pool:
        try:
            yield results
        except BrokenExecutor:
            raise _WorkerError("a worker was killed; run the command again to finish") from None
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
            return _run_batch(function, batch)
    except SystemExit:
        # The pool would take this for a result, and go on to the next batch.
        os._exit(1)


class _Cluster:
    def __init__(self, address: str, reporter: Reporter) -> None:
        self._address, self._reporter = address, reporter
        self._without_workers_since: float | None = None

    def results(
        self, function: Callable[[Item], Result], batch_size: int, items: Sequence[Item]
    ) -> Generator[Result, None, None]:
        """Dask may call the function twice for an item."""
        try:
            from distributed import Client
        except ImportError:
            raise _WorkerError("Dask is missing: pip install 'dask[distributed]'") from None
        try:
            with Client(self._address) as client:  # type: ignore[no-untyped-call]
                _check_package(client)
                batches = deque(_batched(items, self._count_threads(client), batch_size))
                futures: deque[Any] = deque()
                while batches or futures:
                    most = self._count_threads(client) * _BATCHES_PER_THREAD
                    while batches and len(futures) < most:
                        work = partial(_run_batch, function, batches.popleft())
                        futures.append(client.submit(work, pure=False))
                    with suppress(TimeoutError):
                        yield from futures[0].result(timeout=_LOOK_INTERVAL)
                        futures.popleft()
        except _WorkerError:
            raise
        except Exception as error:
            raise _WorkerError(f"{type(error).__name__}: {error}") from None

    def _count_threads(self, client: Any) -> int:
        from dask import config, utils

        patience = utils.parse_timedelta(config.get("distributed.comm.timeouts.connect"))
        threads: int = sum(client.nthreads().values())
        if threads:
            self._without_workers_since = None
        elif self._without_workers_since is None:
            self._without_workers_since = time.monotonic()
            message = f"the cluster has no workers; waiting up to {patience:g} s for one"
            self._reporter.warn(self._address, message)
        elif time.monotonic() - self._without_workers_since > patience:
            raise _WorkerError("the cluster still has no workers; start one, and run this again")
        # An adaptive cluster starts its first worker only when it has been given work.
        return max(threads, 1)


def _check_package(client: Any) -> None:
    """The scheduler unpickles the tasks too, so it needs the package as the workers do."""
    from pkgutil import resolve_name

    try:
        scheduler = client.run_on_scheduler(resolve_name, _VERSION)
    except (ImportError, AttributeError):
        scheduler = None
    workers = client.run(resolve_name, _VERSION, on_error="return")
    versions = {"the scheduler": scheduler}
    versions |= {f"the worker {address}": version for address, version in workers.items()}
    for place, version in versions.items():
        if version != __version__:
            raise _WorkerError(f"{place} lacks stream-detect {__version__}; install it there")
