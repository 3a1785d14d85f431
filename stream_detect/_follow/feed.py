"""`Feed`: the blocking iterator over followed logs, and its account of the lines that are done.

The command iterates over it. An async stream calls its `fill` in a worker thread, and does the
waiting on the event loop. Items go into a queue rather than being returned, so that a cancelled
wait for the worker loses none.
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from threading import Event, Lock, RLock
from time import monotonic, thread_time, time
from typing import NamedTuple

from stream_detect._follow.changes import Folders, Notice
from stream_detect._follow.decoding import Decoders, Delivery, Lines
from stream_detect._follow.files import descriptor_budget
from stream_detect._follow.follower import Follower
from stream_detect._follow.logs import Checkpoint, KnownFile, Log
from stream_detect._follow.options import Options
from stream_detect._follow.paths import Selection
from stream_detect._follow.reading import Progress, Trouble
from stream_detect._follow.storage import Position, SavedState, StateFile, position_of, restore
from stream_detect._follow.waits import Timings, logger
from stream_detect._follow.watcher import SharedWatcher, shared_watcher
from stream_detect._streams.lines import Line

#: Seconds. On Windows, Ctrl-C does not end a wait.
_LONGEST_WAIT = 1.0


class Host(NamedTuple):
    """What a feed takes from the process that it runs in."""

    watcher: SharedWatcher = shared_watcher
    clock: Callable[[], float] = monotonic
    descriptor_limit: Callable[[], int] = descriptor_budget
    timings: Timings = Timings()


class Feed:
    #: For the feeds that are made from now on. It is the one thing that tests replace.
    host = Host()

    def __init__(self, selection: Selection, options: Options, *, state: str | None = None) -> None:
        watcher, clock, descriptor_limit, timings = self.host
        self.options, self._watcher = options, watcher
        self.items: deque[Delivery] = deque()
        folders = Folders(partial(watcher.watch, self), partial(watcher.unwatch, self))
        self.follower = Follower(
            selection, options, folders, self.items.append, clock, timings, descriptor_limit()
        )
        self.decoders, self.ledger = Decoders(self.follower, options), Ledger()
        #: Called, from any thread, when there is work for `fill`.
        self.on_news: Callable[[], None] | None = None
        self.is_started = self.is_closed = False
        #: Its owner is gone, and the watcher's thread is to close it.
        self._is_abandoned = False
        self._lock = Lock()
        self._saver = None if state is None else Saver(state, self.follower, self.ledger)

    def abandon(self) -> None:
        """For a finalizer, which may run in any thread and so can take no lock."""
        self._is_abandoned = True

    # For the consumer

    def start(self) -> None:
        """Open the files, and watch them until `close`."""
        with self._lock:
            if self.is_started or self.is_closed:
                return
            saved = self._saver.open() if self._saver else None
            self._watcher.add(self)
            with self.follower.lock:
                self.follower.start(saved.watermark if saved else None)
            if self._saver:
                # At once, so that a crash cannot move the place where following began.
                self._saver.save()
            self.is_started = True

    def keep_to(self, path: str, name: str, position: Position | None) -> Log:
        """Before `start`: follow this one log, whether or not it is there."""
        log = self.follower.only = self.follower.catalog.add(path, name)
        if position:
            restore(log, position)
        else:
            log.begin_afresh(self.options.last_lines)
        return log

    def __iter__(self) -> Iterator[Lines | Trouble]:
        news = Event()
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
        return 0.0 if self.follower.ready else self.decoders.deadline - self.follower.clock()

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
                self._saver.close(saves=self.is_started)

    # For the watcher

    def announce(self, notices: list[tuple[Notice, str]]) -> bool:
        return self.follower.inbox.announce(notices)

    def guard(self) -> bool:
        return self.follower.inbox.guard()

    def shut_down(self) -> None:
        try:
            self.close()
        except OSError as error:
            logger.warning("the state cannot be saved: %s", error)

    def disown(self) -> None:
        """In a forked child, where another thread may have been holding the lock."""
        self.is_closed, self._lock = True, Lock()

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
            self.items.append(Trouble(None, error))
            self._wake_consumer()

    def _wake_consumer(self) -> None:
        if (self.items or self.follower.ready) and (on_news := self.on_news):
            on_news()


@dataclass(slots=True)
class _Receipt:
    """A stretch of one file that is not committed. If `start` is None, it holds no line."""

    file: KnownFile
    start: int | None
    end: Checkpoint


class Ledger:
    """Which lines the consumer has finished with. The thread that saves the state asks too."""

    def __init__(self) -> None:
        #: Whether a file's `committed` has moved. Whoever saves it clears this.
        self.has_changed = False
        self._lock = RLock()
        #: In the order of delivery.
        self._receipts: deque[_Receipt] = deque()
        self._acknowledged: Line | None = None

    def deliver(self, item: Lines) -> list[Line]:
        """Its lines, each of which is done once it or a later one is committed."""
        lines = item.records()
        self._add(_Receipt(item.file, lines[0].offset, Checkpoint(lines[-1].end)))
        return lines

    def finish(self, item: Lines | Trouble) -> None:
        """The consumer has dealt with all of it."""
        if isinstance(item, Lines):
            self.advance(Progress(item.file, Checkpoint(item.batch.bounds()[-1])))
        elif item.progress:
            self.advance(item.progress)

    def advance(self, progress: Progress) -> None:
        """It counts as soon as all the lines that were delivered before it are committed."""
        self._add(_Receipt(progress.file, None, progress.checkpoint))

    def commit(self, line: Line) -> None:
        """That line and all before it are done. If they were already, nothing happens."""
        with self._lock:
            receipts = self._receipts
            index = next((i for i, each in enumerate(receipts) if _holds(each, line)), None)
            if index is None:
                return
            for _ in range(index):
                self._settle(receipts.popleft())
            first, self.has_changed = receipts[0], True
            first.file.committed = Checkpoint(line.end)
            first.start = line.end if line.end < first.end.offset else None
            self._settle_empty()

    def acknowledge(self, line: Line | None) -> None:
        """Like `commit` once `catch_up` is called, and cheap enough to be called for every line."""
        self._acknowledged = line

    def catch_up(self) -> None:
        if line := self._acknowledged:
            self.commit(line)

    def _add(self, receipt: _Receipt) -> None:
        receipt.file.delivered = receipt.end.offset
        with self._lock:
            last = self._receipts[-1] if self._receipts else None
            # Joined, so that memory does not grow with the lines of a consumer that never commits.
            if last and last.file is receipt.file and receipt.start == last.end.offset:
                last.start = receipt.start if last.start is None else last.start
                last.end = receipt.end
            elif not (last and last.file is receipt.file and last.end == receipt.end):
                self._receipts.append(receipt)
            self._settle_empty()

    def _settle_empty(self) -> None:
        while self._receipts and self._receipts[0].start is None:
            self._settle(self._receipts.popleft())

    def _settle(self, receipt: _Receipt) -> None:
        receipt.file.committed, self.has_changed = receipt.end, True


def _holds(receipt: _Receipt, line: Line) -> bool:
    return (
        receipt.start is not None
        and receipt.start <= line.offset < receipt.end.offset
        and receipt.file.id == line.file_id
    )


#: Seconds after which we look whether a file has become quiet, though nothing has changed.
_LONGEST_INTERVAL = 300.0


class Saver:
    """When the state is saved, and what goes into it. Every call blocks."""

    def __init__(self, path: str, follower: Follower, ledger: Ledger) -> None:
        self._file, self._follower, self._ledger = StateFile(path), follower, ledger
        self._lock = Lock()
        #: Positions of logs that the patterns do not match this time, but may match again.
        self._dormant: dict[str, Position] = {}
        self._saved_ids: set[str] = set()
        self._is_closed = self._is_failing = False
        self._due_at = 0.0

    def open(self) -> SavedState | None:
        """Take the lock, and give the follower the logs that were saved."""
        file, catalog = self._file, self._follower.catalog
        state = file.open()
        catalog.own_files = file.path, file.draft_path, file.lock_path
        for path, position in state.logs.items() if state else ():
            if catalog.wants(path):
                restore(catalog.add(path), position)
            elif os.path.exists(path):
                self._dormant[path] = position
        return state

    def secure(self, files: list[KnownFile]) -> None:
        """Save the ids of these files before their lines are delivered, if that can be done."""
        is_unsaved = any(file.id not in self._saved_ids for file in files)
        if is_unsaved and (not self._is_failing or self._follower.clock() >= self._due_at):
            self._try_to_save()

    def save_if_due(self) -> None:
        if (overdue := self._follower.clock() - self._due_at) >= 0:
            self._ledger.catch_up()
            has_changed = self._ledger.has_changed or self._follower.has_changed
            if has_changed or self._is_failing or overdue > _LONGEST_INTERVAL:
                self._try_to_save()

    def close(self, *, saves: bool) -> None:
        with self._lock, closing(self._file):
            self._is_closed = True
            if saves:
                self.save()

    def save(self) -> None:
        follower, started, now = self._follower, thread_time(), time()
        self._ledger.catch_up()
        with follower.lock:
            follower.has_changed = self._ledger.has_changed = False
            logs = [log for log in follower.catalog.logs.values() if log.files or log.watermark]
            positions = {log.path: position_of(log, now) for log in logs}
            ids = {file.id for log in logs for file in log.files}
        try:
            self._file.save(self._dormant | positions, follower.catalog.selection)
            self._saved_ids = ids
        finally:
            cost, timings = thread_time() - started, follower.timings
            self._due_at = follower.clock() + max(timings.save_interval, cost / timings.save_share)

    def _try_to_save(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            try:
                self.save()
            except OSError as error:
                if not self._is_failing:
                    message = "the state cannot be saved, so a crash would repeat lines: %s"
                    logger.warning(message, error)
                self._is_failing = True
            else:
                if self._is_failing:
                    logger.warning("the state is being saved again")
                self._is_failing = False
