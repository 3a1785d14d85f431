"""`Feed`: the blocking iterator over followed logs, behind both the command and the async streams.

The command iterates over it. An async stream calls its `fill` in a worker thread, and does the
waiting on the event loop. Items go into a queue rather than being returned, so that a cancelled
wait for the worker loses none.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from time import monotonic
from typing import NamedTuple

from stream_detect._follow import descriptors
from stream_detect._follow.changes import Event
from stream_detect._follow.decoding import Decoders
from stream_detect._follow.file_lines import Item, Lines, Progress, Trouble
from stream_detect._follow.follower import Follower
from stream_detect._follow.ledger import Ledger
from stream_detect._follow.logs import FRESH, Log
from stream_detect._follow.options import Options
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.position import Position, restore
from stream_detect._follow.timings import Timings
from stream_detect._follow.waits import logger
from stream_detect._follow.watcher import Watcher, shared_watcher

#: Seconds. On Windows, Ctrl-C does not end a wait.
_LONGEST_WAIT = 1.0


class Host(NamedTuple):
    """What a feed takes from the process that it runs in."""

    watcher: Watcher = shared_watcher
    clock: Callable[[], float] = monotonic
    descriptor_limit: Callable[[], int] = descriptors.limit
    timings: Timings = Timings()


class Feed:
    #: For the feeds that are made from now on. It is the one thing that tests replace.
    host = Host()

    def __init__(self, patterns: Patterns, options: Options, *, state: str | None = None) -> None:
        watcher, clock, descriptor_limit, timings = self.host
        self.options, self._watcher = options, watcher
        watch, unwatch = partial(watcher.watch, self), partial(watcher.unwatch, self)
        self.follower = Follower(
            patterns, options, watch, unwatch, clock, timings, descriptor_limit()
        )
        self.decoders, self.ledger = Decoders(self.follower, options), Ledger()
        self.items: deque[Item] = deque()
        #: Called, from any thread, when there is work for `fill`.
        self.on_news: Callable[[], None] | None = None
        self.is_started = self.is_closed = False
        #: Its owner is gone, and the watcher's thread is to close it.
        self._is_abandoned = False
        self._lock = threading.Lock()
        self._saver = None
        if state is not None:
            # Its lock takes long to import, and `tail` has no use for it.
            from stream_detect._follow.saving import Saver

            self._saver = Saver(state, self.follower, self.ledger)

    def abandon(self) -> None:
        """For a finalizer, which may run in any thread and so can take no lock."""
        self._is_abandoned = True

    # For the consumer

    def start(self) -> None:
        """Open the files, and watch them until `close`."""
        with self._lock:
            if self.is_started or self.is_closed:
                return
            saved = self._saver and self._saver.open()

            def on_new_log(log: Log) -> None:
                if saved:
                    log.watermark = saved.watermark(log.path)
                else:
                    self._begin_afresh(log)

            self._watcher.add(self)
            with self.follower.lock:
                self.follower.start(on_new_log)
            if self._saver:
                self._saver.begin()
            self.is_started = True

    def keep_to(self, path: str, name: str, position: Position | None) -> Log:
        """Before `start`: follow this one log, whether or not it is there."""
        log = self.follower.only = self.follower.catalog.add(path, name)
        if position:
            restore(log, position)
            self.follower.catalog.reindex_places(log)
        else:
            self._begin_afresh(log)
        return log

    def _begin_afresh(self, log: Log) -> None:
        log.watermark, log.starts_at_end = FRESH, self.options.last_lines is not None

    def __iter__(self) -> Iterator[Lines | Trouble]:
        news = threading.Event()
        self.on_news = news.set
        while not self.is_closed:
            if item := self.take():
                yield item
            elif (timeout := self.timeout()) > 0:
                news.wait(min(timeout, _LONGEST_WAIT))
                news.clear()
            else:
                self.fill()

    def take(self) -> Lines | Trouble | None:
        """The next thing that `fill` has made ready. Pass it to the ledger before taking more."""
        while self.items:
            if not isinstance(item := self.items.popleft(), Progress):
                return item
            self.ledger.advance(item)
        return None

    def timeout(self) -> float:
        """Seconds until `fill` has work, unless `on_news` is called before then."""
        return 0.0 if self.follower.has_work else self.decoders.deadline - self.follower.clock()

    def fill(self) -> None:
        """Read and decode a little, without waiting for more to be written."""
        with self._lock:
            if self.is_closed:
                return
            with self.follower.lock:
                news = self.follower.read()
            items = self.decoders.decode(news, self.follower.clock())
            if self._saver:
                self._saver.secure([item.file for item in items if type(item) is Lines])
            self.items += items
        self._wake_consumer()

    def unread(self) -> Counter[str]:
        """The bytes that have not been handed out, by the `path` that their lines will have."""
        catalog, unread = self.follower.catalog, Counter[str]()
        for log in list(catalog.logs.values()):
            unread[log.name] += 0
            for file in log.files:
                if size := file.undelivered:
                    unread[catalog.name_of(log, file)] += size
        return unread

    def close(self) -> None:
        """Raises OSError if the state cannot be saved."""
        with self._lock:
            if self.is_closed:
                return
            with self.follower.lock:
                self.is_closed = True
                self.follower.close()
            self._watcher.remove(self)
            if self._saver:
                self._saver.close()

    # For the watcher

    def announce(self, events: list[tuple[Event, str]]) -> bool:
        return self.follower.inbox.announce(events)

    def shut_down(self) -> None:
        try:
            self.close()
        except OSError as error:
            logger.warning("the state cannot be saved: %s", error)

    def disown(self) -> None:
        """In a forked child, where another thread may have been holding the lock."""
        self.is_closed, self._lock = True, threading.Lock()

    def update(self) -> None:
        """Its thread serves other feeds too, so a failure goes to this one's consumer."""
        if self._is_abandoned:
            self.shut_down()
        if not self.is_started:
            return
        try:
            with self.follower.lock:
                if not self.is_closed:
                    self.follower.update()
            self._wake_consumer()
            if self._saver:
                self._saver.save_if_due()
        except Exception as error:
            self.follower.fail(error)
            self._wake_consumer()

    def _wake_consumer(self) -> None:
        if (self.items or self.follower.has_work) and (on_news := self.on_news):
            on_news()
