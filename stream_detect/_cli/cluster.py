"""Running a function over many files on a Dask cluster."""

import pkgutil
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from stream_detect import __version__
from stream_detect._cli.workers import Item, Mapper, Result, WorkerError, batched, run_batch

#: Batches that the scheduler holds for each thread of its workers. More would only fill its memory.
_BATCHES_PER_THREAD = 4
#: Seconds between looks at the workers, while a result is awaited.
_LOOK_INTERVAL = 1
#: With this argument, a function of the standard library gives our version on another machine.
_VERSION = "stream_detect:__version__"


@contextmanager
def on_dask(
    function: Callable[[Item], Result], address: str, batch_size: int, warn: Callable[[str], None]
) -> Iterator[Mapper[Item, Result]]:
    """Dask may call the function twice for an item."""
    try:
        from distributed import Client
    except ImportError:
        raise WorkerError("Dask is missing: pip install 'dask[distributed]'") from None

    def results(items: Sequence[Item]) -> Generator[Result, None, None]:
        try:
            with Client(address) as client:  # type: ignore[no-untyped-call]
                yield from _Scheduler(client, warn).map(function, items, batch_size)
        except WorkerError:
            raise
        except Exception as error:
            raise WorkerError(f"{type(error).__name__}: {error}") from None

    with ExitStack() as stack:
        yield lambda items: stack.enter_context(closing(results(items))) if items else iter(())


class _Scheduler:
    def __init__(self, client: Any, warn: Callable[[str], None]) -> None:
        from dask import config
        from dask.utils import parse_timedelta

        self._client, self._warn = client, warn
        self._patience = parse_timedelta(config.get("distributed.comm.timeouts.connect"))
        self._without_workers_since: float | None = None
        self._check_package()

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], batch_size: int
    ) -> Iterator[Result]:
        batches = deque(batched(items, self._count_threads(), batch_size))
        futures: deque[Any] = deque()
        while batches or futures:
            most = self._count_threads() * _BATCHES_PER_THREAD
            while batches and len(futures) < most:
                work = partial(run_batch, function, batches.popleft())
                futures.append(self._client.submit(work, pure=False))
            with suppress(TimeoutError):
                results = futures[0].result(timeout=_LOOK_INTERVAL)
                futures.popleft()
                yield from results

    def _check_package(self) -> None:
        """The scheduler unpickles the tasks too, so it needs the package as the workers do."""
        try:
            scheduler = self._client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
        except (ImportError, AttributeError):
            scheduler = None
        workers = self._client.run(pkgutil.resolve_name, _VERSION, on_error="return")
        versions = {"the scheduler": scheduler}
        versions |= {f"the worker {address}": version for address, version in workers.items()}
        for place, version in versions.items():
            if version != __version__:
                raise WorkerError(f"{place} lacks stream-detect {__version__}; install it there")

    def _count_threads(self) -> int:
        threads: int = sum(self._client.nthreads().values())
        now = time.monotonic()
        if threads:
            self._without_workers_since = None
        elif self._without_workers_since is None:
            self._without_workers_since = now
            self._warn(f"the cluster has no workers; waiting up to {self._patience:g} s for one")
        elif now - self._without_workers_since > self._patience:
            raise WorkerError("the cluster still has no workers; start one, and run this again")
        # An adaptive cluster starts its first worker only when it has been given work.
        return max(threads, 1)
