"""One thread for the process, which tells every follower what has changed.

It takes the system's notifications, through watchfiles. A slow poll finds what they miss: changes
on a network file system, and those made while the set of watched folders was being replaced.
"""

import atexit
import logging
import os
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from threading import Event, Lock, Thread
from time import monotonic, thread_time

import watchfiles

from stream_detect._follow.follower import Follower
from stream_detect._tuning import LONGEST_POLL_INTERVAL, POLL_INTERVAL, POLL_SHARE

_THREAD_NAME = "stream_detect watcher"
#: Milliseconds: between looks at the notifications, for gathering them, and before giving up.
_STEP, _DEBOUNCE, _TIMEOUT = 9, 18, 100
#: Seconds between turns for what followers have put off.
_TICK = 0.1
#: Seconds for which we only poll, after the system has refused to watch.
_WATCH_RETRY = 5.0

_Changes = set[tuple[watchfiles.Change, str]]

# It logs each change. If that went to a followed file, there would be no end to them.
logging.getLogger("watchfiles.main").addFilter(lambda record: record.threadName != _THREAD_NAME)


class _Watcher:
    def __init__(self) -> None:
        self._lock = Lock()
        #: Replaced whole, so the thread reads it without the lock.
        self._followers: tuple[Follower, ...] = ()
        self._thread: Thread | None = None
        self._is_stale = self._must_restart = False
        self._interrupt = Event()
        self._polled: set[Follower] = set()
        self._tick_at = self._poll_at = 0.0

    def add(self, follower: Follower) -> None:
        def on_new_folders() -> None:
            # A finalizer may get here in any thread, so no lock is taken.
            self._must_restart |= not follower.is_closed
            self._is_stale = True

        with self._lock:
            if follower in self._followers or follower.is_closed:
                return
            follower.discovery.on_new_folders = on_new_folders
            self._followers += (follower,)
            self._is_stale = True
            if not self._thread:
                self._thread = Thread(target=self._run, name=_THREAD_NAME, daemon=True)
                self._thread.start()

    def wait_if_idle(self) -> None:
        """After the last follower is closed, return only when the thread has ended."""
        thread = self._thread
        while thread and thread.is_alive() and (self._thread is not thread or self._is_idle()):
            self._interrupt.set()
            thread.join(_TICK)

    def stop(self) -> None:
        """A thread that is in watchfiles' own code would abort the interpreter's shutdown."""
        for follower in self._followers:
            follower.close()
        self.wait_if_idle()

    def _is_idle(self) -> bool:
        return all(follower.is_closed for follower in self._followers)

    def _run(self) -> None:
        while interest := self._interest():
            self._must_restart = False
            self._interrupt.clear()
            self._polled.clear()
            watched = set(interest)
            with closing(_notifications(watched, self._interrupt)) as batches:
                for changes in batches:
                    if self._is_stale and not (interest := self._interest()):
                        return
                    self._dispatch(changes, interest)
                    self._keep_time()
                    if self._must_restart or interest.keys() != watched:
                        break

    def _interest(self) -> dict[str, list[Follower]]:
        """Who wants to hear of each folder. If nobody does, the thread is as good as ended."""
        interest = defaultdict(list)
        with self._lock:
            self._is_stale = False
            self._followers = tuple(each for each in self._followers if not each.is_closed)
            self._polled.intersection_update(self._followers)
            for follower in self._followers:
                for folder in follower.folders.paths:
                    interest[folder].append(follower)
            if not interest:
                self._thread = None
        return dict(interest)

    @staticmethod
    def _dispatch(changes: _Changes, interest: dict[str, list[Follower]]) -> None:
        news: defaultdict[Follower, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for change, path in changes:
            is_write = change is watchfiles.Change.modified
            folder, name = os.path.split(path)
            is_folder = not is_write and (path in interest or os.path.isdir(path))
            for follower in *interest.get(folder, ()), *interest.get(path, ()):
                if is_folder or name.startswith(follower.folders.prefixes):
                    news[follower][is_write].add(path)
        for follower, (moved, written) in news.items():
            follower.notice(moved, written)

    def _keep_time(self) -> None:
        now, followers = monotonic(), self._followers
        if now >= self._poll_at:
            self._polled.clear()
        # A newcomer's files may have changed before they were being watched.
        if len(self._polled) < len(followers):
            is_round, started = not self._polled, thread_time()
            for follower in followers:
                if follower not in self._polled:
                    follower.poll()
            self._polled.update(followers)
            if is_round:
                cost = thread_time() - started
                self._poll_at = now + min(
                    max(POLL_INTERVAL, cost / POLL_SHARE), LONGEST_POLL_INTERVAL
                )
        if now >= self._tick_at:
            self._tick_at = now + _TICK
            for follower in followers:
                follower.tick()


def _notifications(folders: set[str], interrupt: Event) -> Generator[_Changes, None, None]:
    """Batches of changes, with an empty one whenever there has been none for a moment."""
    # The system knows a folder under one name only, and we may know it under several.
    names = defaultdict(list)
    for folder in folders:
        names[os.path.realpath(folder)].append(folder)

    def as_known(path: str) -> list[str]:
        folder, name = os.path.split(path)
        return [os.path.join(known, name) for known in names.get(folder, ())] + names.get(path, [])

    batches = watchfiles.watch(
        *filter(_can_watch, names),
        watch_filter=None,
        stop_event=interrupt,
        debounce=_DEBOUNCE,
        step=_STEP,
        rust_timeout=_TIMEOUT,
        yield_on_timeout=True,
        recursive=False,
        ignore_permission_denied=True,
        force_polling=False,
    )
    is_working = False
    try:
        with closing(batches):
            for changes in batches:
                is_working = True
                yield {(change, known) for change, path in changes for known in as_known(path)}
    except (OSError, RuntimeError):
        # A folder has just gone, a name is not UTF-8, or the system has no more watches to give.
        retry_at = monotonic() + (0 if is_working else _WATCH_RETRY)
        while True:
            yield set()
            if interrupt.wait(_TIMEOUT / 1000) or monotonic() >= retry_at:
                return


def _can_watch(folder: str) -> bool:
    """watchfiles takes only names that are text."""
    return os.path.isdir(folder) and folder == folder.encode(errors="replace").decode()


_watcher = _Watcher()


def start(follower: Follower) -> None:
    """Open its files, and watch them until it is closed."""
    follower.start()
    _watcher.add(follower)


def close(follower: Follower) -> None:
    try:
        follower.close()
    finally:
        _watcher.wait_if_idle()


def _forget_parents_thread() -> None:
    global _watcher
    _watcher = _Watcher()


atexit.register(lambda: _watcher.stop())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_thread)
