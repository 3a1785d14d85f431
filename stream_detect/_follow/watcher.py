"""Two threads for the whole process, which tell every feed what has changed.

One takes the system's notifications and has new files opened at once. The other does what takes
time: listing, polling and saving. They end when the last feed is closed.
"""

import atexit
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from threading import Event as Flag
from threading import Lock, Thread
from typing import Protocol

from stream_detect._follow import notifications
from stream_detect._follow.changes import Event
from stream_detect._follow.notifications import THREAD_NAME, Notifications
from stream_detect._follow.timings import TICK
from stream_detect._follow.waits import logger

#: Seconds of rest after a round of notifications, and of updates, so that changes can gather.
_NOTIFIER_REST, _UPDATER_REST = 0.0005, 0.005
#: So many rounds of notifications need no rest. A truncation follows its copy within one.
_BURST = 1000
#: Seconds. A listing would compete with the other thread while a rotator is at work, so it waits.
_ROTATOR_HEAD_START = 0.02
#: Seconds for which we only poll, after notifications have failed.
_RETRY = 5.0


class Subscriber(Protocol):
    """What a watcher needs of a feed."""

    def announce(self, events: list[tuple[Event, str]]) -> bool:
        """Take note without delay. Returns whether an `update` is wanted."""

    def update(self) -> None:
        """Do what is due. It is also called at every tick."""

    def shut_down(self) -> None:
        """The process is ending."""

    def disown(self) -> None:
        """This is a forked child, and the feed is its parent's."""


class Watcher(Protocol):
    def add(self, feed: Subscriber) -> None: ...

    def remove(self, feed: Subscriber) -> None: ...

    def watch(self, feed: Subscriber, folder: str) -> None: ...

    def unwatch(self, feed: Subscriber, folder: str) -> None: ...


class SharedWatcher:
    def __init__(self, open_source: Callable[[], Notifications]) -> None:
        self._open_source = open_source
        self._reset()

    def _reset(self) -> None:
        self._lock = Lock()
        #: Each feed's folders, and each folder's feeds.
        self._feeds: dict[Subscriber, set[str]] = {}
        self._interest: dict[str, tuple[Subscriber, ...]] = {}
        self._notifications: Notifications | None = None
        self._threads: list[Thread] = []
        self._is_running = self._has_warned = False
        #: The feeds that have been told of something since their last update.
        self._notified: dict[Subscriber, None] = {}
        self._news, self._has_moves = Flag(), False

    def add(self, feed: Subscriber) -> None:
        with self._lock:
            self._feeds.setdefault(feed, set())
            if self._is_running:
                return
            self._is_running, self._has_warned, stop = True, False, Flag()
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            try:
                self._notifications = source = self._open_source()
            except OSError as error:
                self._warn(error)
            else:
                self._start(self._notify, source, stop)
            self._start(self._update, stop)

    def remove(self, feed: Subscriber) -> None:
        for folder in list(self._feeds.get(feed, ())):
            self.unwatch(feed, folder)
        self._feeds.pop(feed, None)

    def watch(self, feed: Subscriber, folder: str) -> None:
        with self._lock:
            self._feeds[feed].add(folder)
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
            self._feeds[feed].discard(folder)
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
        if isinstance(self._notifications, notifications.Inotify):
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

    def _notify(self, source: Notifications, stop: Flag) -> None:
        rested_at = 0.0
        with closing(source):
            while not stop.is_set():
                try:
                    events = source.read()
                except OSError as error:
                    self._warn(error)
                    stop.wait(_RETRY)
                    continue
                if events:
                    self._dispatch(events)
                    now = time.monotonic()
                    rested_at = max(rested_at, now - _BURST * _NOTIFIER_REST) + _NOTIFIER_REST
                    if rested_at > now:
                        time.sleep(rested_at - now)

    def _dispatch(self, events: list[tuple[Event, str]]) -> None:
        news, interest = defaultdict(list), self._interest
        for event, path in events:
            for feed in {*interest.get(os.path.dirname(path), ()), *interest.get(path, ())}:
                news[feed].append((event, path))
        for feed, its_events in news.items():
            if feed.announce(its_events):
                self._has_moves |= any(event is not Event.WRITTEN for event, _ in its_events)
                self._notified[feed] = None
                self._news.set()

    def _update(self, stop: Flag) -> None:
        tick_at = 0.0
        while True:
            self._news.wait(max(tick_at - time.monotonic(), 0))
            if self._has_moves:
                time.sleep(_ROTATOR_HEAD_START)
                self._has_moves = False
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
                self._notified.pop(feed, None)
                feed.update()
            if has_news:
                # The more a round costs, the more is gained by making fewer.
                time.sleep(min(max(_UPDATER_REST, time.thread_time() - started), TICK))


shared_watcher = SharedWatcher(notifications.open_notifications)
atexit.register(shared_watcher.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=shared_watcher.forget_parent)
