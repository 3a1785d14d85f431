"""Which log to scan or read next. Every call blocks.

The watcher's thread reports changes, and the consumer's worker thread reads. Results go into a
queue rather than being returned, so a cancelled wait for the worker loses none.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from time import monotonic, time_ns

from stream_detect._follow.checkpoints import Checkpoints
from stream_detect._follow.chunks import ChunkReader, Failed, News
from stream_detect._follow.descriptors import OpenFiles
from stream_detect._follow.discovery import Discovery
from stream_detect._follow.files import LogFile, look_up, refuse_special
from stream_detect._follow.finder import Owners
from stream_detect._follow.logs import Log, Phase
from stream_detect._follow.patterns import Patterns
from stream_detect._follow.retries import Later, Unreadable
from stream_detect._follow.scan import Context, Scan
from stream_detect._follow.survey import survey
from stream_detect._follow.tracks import Displaced
from stream_detect._tuning import LINGER, READ_SIZE

#: How often in a row to scan a log whose files keep moving, before leaving it to the next tick.
_ATTEMPTS = 3
_MOST_LOGS_A_READ = 64
#: Microseconds by which a file system's clock may lag behind the system's.
_CLOCK_TICK = 20_000


class Follower:
    """Follows one given `log` for ever, or else whatever matches `patterns`."""

    def __init__(
        self,
        what: Log | Patterns,
        *,
        rotations: str | None = None,
        find_start: Callable[[LogFile], int] | None = None,
        nuls_are_text: bool = False,
        checkpoints: Checkpoints | None = None,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.queue: deque[News] = deque()
        self.discovery = Discovery(what, rotations)
        self.catalog, self.folders = self.discovery.catalog, self.discovery.folders
        self.is_started = self.is_closed = False
        #: Called, from any thread, when there is work for the consumer.
        self.on_news: Callable[[], None] | None = None

        self._only = self.discovery.only
        self._find_start, self._checkpoints, self._clock = find_start, checkpoints, clock
        self._lock = Lock()
        self._open_files = OpenFiles()
        self._chunks = ChunkReader(
            self.queue, self._open_files, nuls_are_text=nuls_are_text, lets_go=not self._only
        )
        #: Logs to read, in turn. Those that have just had theirs queue up behind any newcomers.
        self._ready: dict[Log, None] = {}
        self._ready_again: dict[Log, None] = {}
        #: Logs to scan, and to read, at the next tick.
        self._unsettled: set[Log] = set()
        self._waiting: set[Log] = set()

    # For the consumer

    def start(self) -> None:
        with self._working():
            if self.is_started or self.is_closed:
                return
            if self._only:
                self._start_one(self._only)
            else:
                self._start_many()
            self.is_started = True

    @property
    def has_work(self) -> bool:
        return bool(self._ready or self._ready_again)

    def is_ready(self, log: Log) -> bool:
        return log in self._ready or log in self._ready_again

    def read(self) -> None:
        """Queue some chunks, if there are any."""
        with self._working():
            self._ready.update(self._ready_again)
            self._ready_again.clear()
            size = 0
            for _ in range(_MOST_LOGS_A_READ):
                if self.is_closed or not self._ready or size >= READ_SIZE:
                    break
                size += self._read_log(next(iter(self._ready)))

    def close(self, *, wait: bool = True) -> None:
        """Without `wait`, a call that is under way closes the files as it leaves."""
        self.is_closed = True
        if self._lock.acquire(blocking=wait):
            try:
                self._open_files.close_all()
                if self._checkpoints:
                    self._checkpoints.close(self.catalog.logs.values())
            finally:
                self._lock.release()
                self.discovery.on_new_folders()

    # For the watcher

    def notice(self, moved: Collection[str], written: Collection[str]) -> None:
        """These paths have come or gone, and these have been written to."""
        with self._watching():
            if not self.is_closed:
                self._take_in(moved, written)

    def tick(self) -> None:
        """Go on with what had to wait."""
        checkpoints = self._checkpoints
        if not (self._unsettled or self._waiting or (checkpoints and checkpoints.is_due())):
            return
        with self._watching():
            if self.is_closed:
                return
            self._ready.update(dict.fromkeys(self._waiting))
            self._waiting.clear()
            self._scan(set(self._unsettled))
            if checkpoints and checkpoints.is_due():
                checkpoints.save(self.catalog.logs.values())

    def poll(self) -> None:
        """Look for the changes of which there was no notice."""
        with self._watching():
            if not self.is_closed:
                self._take_in(*self.discovery.poll())

    # Starting

    def _start_one(self, log: Log) -> None:
        # A lack of permission may pass.
        with suppress(PermissionError):
            refuse_special(log.path)
        self.discovery.start()
        self._scan([log])

    def _start_many(self) -> None:
        checkpoints, discovery = self._checkpoints, self.discovery
        state = checkpoints and checkpoints.open(self.catalog)
        discovery.since = state.since if state else time_ns() // 1000 - _CLOCK_TICK
        for path, position in state.logs.items() if state else ():
            if self.catalog.wants(path):
                discovery.add(path).restore(position)
        for log in discovery.start():
            log.phase = Phase.WATCHED if state else Phase.FRESH
        self._scan(list(self.catalog.logs.values()))
        if checkpoints:
            checkpoints.begin(discovery.since, self.catalog.logs.values())

    # Scanning and reading

    def _take_in(self, moved: Collection[str], written: Collection[str]) -> None:
        logs: set[Log] = set()
        for path in written:
            for log in self.discovery.written(path):
                if path in (log.path, log.target) and self._has_only_grown(log):
                    self._ready[log] = None
                else:
                    log.note_write(path)
                    logs.add(log)
        self._scan(logs | self.discovery.moved(moved))

    def _has_only_grown(self, log: Log) -> bool:
        track = log.live
        if not track or track.is_blank or track.is_closed or log in self._unsettled:
            return False
        if not track.entry.is_same_file(look_up(log.path)):
            return False
        try:
            self._chunks.check(log, track, self._clock())
        except (Displaced, Later, Unreadable, OSError):
            return False
        return True

    def _scan(self, logs: Collection[Log]) -> None:
        for _ in range(_ATTEMPTS):
            if not logs:
                return
            sightings, listing = survey(logs, self.catalog)
            now, owners = self._clock(), Owners(self.catalog)
            context = Context(
                self.catalog, listing, owners, self._open_files, self._find_start, now
            )
            self._unsettled.update(logs)
            # Shortest first: `app.log` has the first claim on `app-1.log`.
            ordered = sorted(logs, key=lambda log: (len(log.path), log.path))
            logs = [
                log
                for log in ordered
                if log not in sightings
                or not self._scan_log(log, Scan(log, sightings[log], context))
            ]
            self._let_go(log for log in sightings if not any(sightings[log]))
            self.discovery.follow_links(ordered)

    def _scan_log(self, log: Log, scan: Scan) -> bool:
        """False if it is worth trying again at once."""
        now = self._clock()
        try:
            scan.run()
            self._chunks.hold(log, now)
            if all(track.missing_since is None for track in log.tracks):
                self._unsettled.discard(log)
        except Displaced:
            return False
        except Later:
            pass
        except OSError as error:
            log.retries.failure(log.path, error, now)
        finally:
            self._report(log)
        if log.phase is Phase.WATCHED:
            self._ready[log] = None
        if self._checkpoints:
            self._checkpoints.has_news = True
        return True

    def _let_go(self, absent: Iterable[Log]) -> None:
        """Forget the logs that have nothing on disk, once their last lines are delivered."""
        for log in absent:
            if log is self._only or log in self._unsettled:
                continue
            if all(track.is_done for track in log.tracks):
                self.catalog.remove(log)
                self._ready.pop(log, None)

    def _read_log(self, log: Log) -> int:
        del self._ready[log]
        now = self._clock()
        try:
            chunk = self._chunks.read(log, now)
        except Displaced:
            if log not in self._unsettled:
                self._scan([log])
            return 0
        except Later:
            self._waiting.add(log)
            return 0
        except OSError as error:
            log.retries.failure(log.path, error, now)
            return 0
        finally:
            self._report(log)
        if not chunk:
            rotated = (t for t in log.tracks if t is not log.live and not t.is_closed)
            if any(now <= track.active_at + LINGER for track in rotated):
                self._waiting.add(log)
            return 0
        if self._open_files.is_overdrawn:
            # An archive cannot be closed halfway, so it is finished before another is begun.
            self._ready = {log: None, **self._ready}
        else:
            self._ready_again[log] = None
        return len(chunk.data)

    def _report(self, log: Log) -> None:
        while log.retries.reports:
            self.queue.append(Failed(log, log.retries.reports.pop(0)))

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        finally:
            if self.is_closed:
                self.close()
            else:
                self._announce()

    def _announce(self) -> None:
        if (self.queue or self.has_work) and (on_news := self.on_news):
            on_news()

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """The watcher serves others too, so a failure goes to this follower's consumer."""
        try:
            with self._working():
                yield
        except Exception as error:
            self.queue.append(Failed(None, error))
            self._announce()
