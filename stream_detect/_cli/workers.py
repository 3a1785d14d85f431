"""Where `convert` runs its batches of files: here, in a pool of processes, or on Dask."""

import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from stream_detect._cli.conversion import Conversion, Outcome
from stream_detect._cli.drafts import exiting_on_signals
from stream_detect._cli.trees import Task

#: Sending a batch to a worker costs about as much as converting a few small files.
_BATCH_FILES, _BATCH_BYTES = 64, 1 << 22


class WorkerError(Exception):
    """The workers could not be reached, or one was lost."""


def cores() -> int:
    """Those that this process may use, which in a container can be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(tasks: Iterable[Task]) -> list[list[Task]]:
    batches: list[list[Task]] = []
    size = _BATCH_BYTES
    for task in tasks:
        if size >= _BATCH_BYTES or len(batches[-1]) == _BATCH_FILES:
            batches.append([])
            size = 0
        batches[-1].append(task)
        size += task.size
    return batches


def convert_batch(conversion: Conversion, batch: list[Task]) -> list[Outcome]:
    return [conversion.convert(task.source, task.target) for task in batch]


@contextmanager
def in_processes(
    conversion: Conversion, batches: list[list[Task]], jobs: int
) -> Iterator[Iterator[list[Outcome]]]:
    if min(jobs, len(batches)) <= 1:
        yield map(partial(convert_batch, conversion), batches)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    with ProcessPoolExecutor(min(jobs, len(batches)), initializer=_start_worker) as pool:
        try:
            # `map` cancels what is pending, which a pool of terminated workers trips over.
            futures = [pool.submit(_convert_in_worker, conversion, batch) for batch in batches]
            yield (future.result() for future in futures)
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
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _convert_in_worker(conversion: Conversion, batch: list[Task]) -> list[Outcome]:
    try:
        with exiting_on_signals():
            return convert_batch(conversion, batch)
    except SystemExit:
        # The pool would take this for a result, and go on to the next batch.
        os._exit(1)


@contextmanager
def on_dask(
    conversion: Conversion, batches: list[list[Task]], address: str
) -> Iterator[Iterator[list[Outcome]]]:
    try:
        from distributed import Client
    except ImportError:
        raise WorkerError("Dask is missing: pip install 'dask[distributed]'") from None

    def outcomes() -> Generator[list[Outcome], None, None]:
        try:
            with Client(address) as client:  # type: ignore[no-untyped-call]
                for future in client.map(partial(convert_batch, conversion), batches, pure=False):
                    yield future.result()
        except Exception as error:
            raise WorkerError(f"{type(error).__name__}: {error}") from None

    with closing(outcomes()) as results:
        yield results
