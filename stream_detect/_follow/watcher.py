"""Two threads for the whole process, which tell every feed what has changed.

One takes the system's notifications, and has new files opened and new bytes read at once. The other
does what takes time: listing, polling and saving. They end when the last feed is closed.
"""

import atexit
import logging
import os
import select
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from threading import Event, Lock, RLock, Thread
from typing import Protocol, TypeAlias

from stream_detect._follow.changes import Notice
from stream_detect._follow.waits import TICK, logger

_READ_SIZE = 64 * 1024
THREAD_NAME = "stream_detect watcher"


class Inotify:
    """It wakes us at once, keeps its notices in order and takes one folder at a time."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags, parse_events  # type: ignore[import-untyped]

        self._notices = {
            flags.CREATE: Notice.CREATED,
            flags.CREATE | flags.ISDIR: Notice.APPEARED,
            flags.MOVED_TO: Notice.APPEARED,
            flags.MOVED_TO | flags.ISDIR: Notice.APPEARED,
            flags.MODIFY: Notice.WRITTEN,
            flags.MOVED_FROM: Notice.RENAMED_AWAY,
            flags.Q_OVERFLOW: Notice.OVERFLOW,
            flags.IGNORED: None,
        }
        self._mask = flags.CREATE | flags.MODIFY | flags.MOVED_TO | flags.MOVED_FROM
        self._mask |= flags.DELETE | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        self._inotify, self._parse, self._unparsed = INotify(), parse_events, b""
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(self._inotify, select.POLLIN)
        self._lock = RLock()
        #: The system knows a folder by one watch, and we may know it under several names.
        self._watches: dict[str, int] = {}
        self._names: dict[int, set[str]] = {}

    def add(self, folder: str) -> None:
        with self._lock:
            watch = self._inotify.add_watch(folder, self._mask)
            if self._watches.get(folder) != watch:
                self.remove(folder)
                self._watches[folder] = watch
                self._names.setdefault(watch, set()).add(folder)

    def remove(self, folder: str) -> None:
        with self._lock:
            if (watch := self._watches.pop(folder, None)) is None:
                return
            self._names[watch].remove(folder)
            if not self._names[watch]:
                del self._names[watch]
                # The system has removed it already if the folder is gone.
                with suppress(OSError):
                    self._inotify.rm_watch(watch)

    def wait(self, seconds: float) -> None:
        """Until there are more notices. It only collects them, which takes next to no time."""
        if sys.platform != "win32" and self._poll.poll(seconds * 1000):
            self._unparsed += os.read(self._inotify.fileno(), _READ_SIZE)

    def read(self) -> list[tuple[Notice, str]]:
        raw_notices = self._parse(self._unparsed) if self._unparsed else self._inotify.read(0)
        self._unparsed = b""
        notices: list[tuple[Notice, str]] = []
        with self._lock:
            for watch, mask, _, name in raw_notices:
                notice = self._notices.get(mask, Notice.REMOVED)
                if notice is Notice.OVERFLOW:
                    notices += [(notice, folder) for folder in self._watches]
                elif notice:
                    folders = self._names.get(watch, ())
                    notices += [(notice, os.path.join(f, name) if name else f) for f in folders]
        return notices

    def close(self) -> None:
        self._inotify.close()


class Watchfiles:
    """For other systems. It gathers notices for some milliseconds, and starts anew for each change
    to its folders, which a burst of rotations would outrun.
    """

    def __init__(self) -> None:
        self._folders: frozenset[str] = frozenset()
        self._is_stale = False
        self._batches: Generator[list[tuple[Notice, str]], None, None] | None = None

    def add(self, folder: str) -> None:
        self._folders, self._is_stale = self._folders | {folder}, True

    def remove(self, folder: str) -> None:
        self._folders, self._is_stale = self._folders - {folder}, True

    def wait(self, seconds: float) -> None:
        """It is `read` that waits for notices. This pause keeps a guard from spinning."""
        time.sleep(min(seconds, _NOTIFIER_REST))

    def read(self) -> list[tuple[Notice, str]]:
        if self._is_stale or not self._batches:
            self.close()
            self._is_stale, self._batches = False, self._watch(self._folders)
        try:
            return next(self._batches, [])
        except (OSError, RuntimeError) as error:
            self._batches = None
            raise OSError(str(error)) from error

    def close(self) -> None:
        if self._batches:
            self._batches.close()

    @staticmethod
    def _watch(folders: frozenset[str]) -> Generator[list[tuple[Notice, str]], None, None]:
        import watchfiles

        logging.getLogger("watchfiles.main").addFilter(_is_not_ours)
        names = defaultdict(list)
        for folder in filter(os.path.isdir, folders):
            names[os.path.realpath(folder)].append(folder)

        def as_known(path: str) -> list[str]:
            folder, name = os.path.split(path)
            inside = [os.path.join(known, name) for known in names.get(folder, ())]
            return inside + names.get(path, [])

        kinds = {
            watchfiles.Change.added: Notice.APPEARED,
            watchfiles.Change.deleted: Notice.REMOVED,
        }
        batches = watchfiles.watch(
            *names,
            watch_filter=None,
            debounce=18,
            step=9,
            rust_timeout=int(TICK * 1000),
            yield_on_timeout=True,
            recursive=False,
            force_polling=False,
        )
        with closing(batches):
            # What changed while nothing was being watched has to be found by a poll.
            yield [(Notice.OVERFLOW, folder) for folder in folders] + [
                (Notice.APPEARED, known) for _, path in next(batches) for known in as_known(path)
            ]
            for changes in batches:
                yield [
                    (kinds.get(change, Notice.WRITTEN), known)
                    for change, path in changes
                    for known in as_known(path)
                ]


def _is_not_ours(record: logging.LogRecord) -> bool:
    """watchfiles logs each change. If that went to a followed file, there would be no end."""
    return record.threadName != THREAD_NAME


#: A source's `add` and `read` raise OSError.
Notifications: TypeAlias = Inotify | Watchfiles
open_notifications: Callable[[], Notifications] = Inotify if sys.platform == "linux" else Watchfiles


#: Seconds of rest after a round of notifications, and of updates, so that changes can gather.
_NOTIFIER_REST, _UPDATER_REST = 0.0005, 0.005
#: So many rounds of notifications need no rest. A truncation follows its copy within one.
_BURST = 1000
#: Seconds for which all else waits while a log is guarded against a truncation.
_GUARD_TURN = 0.02
#: Seconds for which we only poll, after notifications have failed.
_RETRY = 5.0


class Subscriber(Protocol):
    """What a watcher needs of a feed."""

    def announce(self, notices: list[tuple[Notice, str]]) -> bool:
        """Take note without delay. Returns whether it needs an `update`."""

    def guard(self) -> bool:
        """Save what a truncation would lose. Returns whether one is still expected."""

    def update(self) -> None:
        """Do what is due. It is also called at every tick."""

    def shut_down(self) -> None:
        """The process is ending."""

    def disown(self) -> None:
        """This is a forked child, and the feed is its parent's."""


class SharedWatcher:
    def __init__(self, open_source: Callable[[], Notifications]) -> None:
        self._open_source = open_source
        self._reset()

    def _reset(self) -> None:
        self._lock = Lock()
        self._feeds: set[Subscriber] = set()
        #: Each folder's feeds.
        self._interest: dict[str, tuple[Subscriber, ...]] = {}
        self._notifications: Notifications | None = None
        self._threads: list[Thread] = []
        self._is_running = self._has_warned = False
        #: The feeds that have been told of something since their last update.
        self._notified: set[Subscriber] = set()
        self._news = Event()
        #: Held while a log is guarded, so that the other thread begins no work then.
        self._guarding = Lock()

    def add(self, feed: Subscriber) -> None:
        with self._lock:
            self._feeds.add(feed)
            if self._is_running:
                return
            self._is_running, self._has_warned, stop = True, False, Event()
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            try:
                self._notifications = source = self._open_source()
            except OSError as error:
                self._warn(error)
            else:
                self._start(self._notify, source, stop)
            self._start(self._update, stop)

    def remove(self, feed: Subscriber) -> None:
        for folder, feeds in self._interest.copy().items():
            if feed in feeds:
                self.unwatch(feed, folder)
        self._feeds.discard(feed)

    def watch(self, feed: Subscriber, folder: str) -> None:
        with self._lock:
            self._interest[folder] = (*self._interest.get(folder, ()), feed)
            try:
                if self._notifications:
                    self._notifications.add(folder)
            except (FileNotFoundError, NotADirectoryError):
                # It has just gone, which its parent's watch or the poll will show.
                pass
            except OSError as error:
                self._warn(OSError(error.errno, error.strerror, folder))

    def unwatch(self, feed: Subscriber, folder: str) -> None:
        with self._lock:
            self._interest[folder] = tuple(f for f in self._interest[folder] if f is not feed)
            if not self._interest[folder]:
                del self._interest[folder]
                if self._notifications:
                    self._notifications.remove(folder)

    def stop(self) -> None:
        """A thread that is in watchfiles' own code would abort the interpreter's shutdown."""
        for feed in list(self._feeds):
            feed.shut_down()
        self._news.set()
        for thread in self._threads:
            thread.join()

    def forget_parent(self) -> None:
        """A forked child has none of the threads, and must leave its parent's state alone."""
        for feed in self._feeds:
            feed.disown()
        if isinstance(self._notifications, Inotify):
            self._notifications.close()
        self._reset()

    def _start(self, target: Callable[..., None], *arguments: object) -> None:
        thread = Thread(target=target, args=arguments, name=THREAD_NAME, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _warn(self, error: OSError) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning("notifications have failed, so changes are found by polling: %s", error)

    def _notify(self, source: Notifications, stop: Event) -> None:
        rested_at, guarded = 0.0, None
        with closing(source):
            while not stop.is_set():
                try:
                    if guarded:
                        self._guard(guarded, source)
                    else:
                        source.wait(TICK)
                    notices = source.read()
                except OSError as error:
                    self._warn(error)
                    stop.wait(_RETRY)
                    continue
                feeds = [*self._dispatch(notices), *filter(None, [guarded])]
                was_guarded, guarded = guarded, next((feed for feed in feeds if feed.guard()), None)
                # While a guard begins, the other thread is better left asleep.
                if was_guarded or (feeds and not guarded):
                    self._news.set()
                now = time.monotonic()
                rested_at = max(rested_at, now - _BURST * _NOTIFIER_REST) + _NOTIFIER_REST
                if rested_at > now and not guarded:
                    time.sleep(rested_at - now)

    def _guard(self, feed: Subscriber, source: Notifications) -> None:
        """Capture at every notice, and leave its meaning for later, as that takes far longer."""
        ends_at = time.monotonic() + _GUARD_TURN
        with self._guarding:
            while (seconds := ends_at - time.monotonic()) > 0:
                source.wait(seconds)
                if not feed.guard():
                    return

    def _dispatch(self, notices: list[tuple[Notice, str]]) -> list[Subscriber]:
        """Returns the feeds that need an update."""
        news, interest = defaultdict(list), self._interest
        for notice, path in notices:
            for feed in {*interest.get(os.path.dirname(path), ()), *interest.get(path, ())}:
                news[feed].append((notice, path))
        feeds = [feed for feed, its_notices in news.items() if feed.announce(its_notices)]
        self._notified.update(feeds)
        return feeds

    def _update(self, stop: Event) -> None:
        tick_at = 0.0
        while True:
            self._news.wait(max(tick_at - time.monotonic(), 0))
            if self._guarding.acquire(timeout=_GUARD_TURN):
                self._guarding.release()
            self._news.clear()
            with self._lock:
                if not self._feeds:
                    self._is_running, self._notifications = False, None
                    self._notified.clear()
                    stop.set()
                    return
            if is_tick := time.monotonic() >= tick_at:
                tick_at = time.monotonic() + TICK
            has_news, started = bool(self._notified), time.thread_time()
            for feed in {*self._notified.copy(), *(self._feeds.copy() if is_tick else ())}:
                self._notified.discard(feed)
                feed.update()
            if has_news:
                # The more a round costs, the more is gained by making fewer.
                time.sleep(min(max(_UPDATER_REST, time.thread_time() - started), TICK))


shared_watcher = SharedWatcher(open_notifications)
atexit.register(shared_watcher.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=shared_watcher.forget_parent)
