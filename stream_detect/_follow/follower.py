"""Keeping a set of logs in line with the disk, and choosing which to read. Every call blocks.

The watcher's threads call `inbox.announce` and `update`. The consumer's thread calls `read`.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, nullcontext, suppress
from itertools import islice
from threading import Lock
from time import thread_time, time

from stream_detect._follow.catalog import Catalog
from stream_detect._follow.changes import Changes, Folders, Inbox, Notice
from stream_detect._follow.evidence import HEIR, Content, Entry, Listing
from stream_detect._follow.files import (
    Descriptors,
    Displaced,
    Identity,
    LogFile,
    Match,
    look_up,
    open_file,
    refuse_special,
)
from stream_detect._follow.listing import Comparison, Survey
from stream_detect._follow.logs import (
    ACTIVE,
    FRESH,
    NEVER_READ,
    Checkpoint,
    Gap,
    KnownFile,
    Log,
    State,
    Step,
)
from stream_detect._follow.options import Options
from stream_detect._follow.paths import Glob, Selection
from stream_detect._follow.reading import Chunk, ChunkReader, News, NextTurn, Trouble
from stream_detect._follow.reconcile import Arrival, Place, Reconciliation, reconcile
from stream_detect._follow.waits import TICK, Timings, Waits

#: How often in a row to list logs whose files keep moving.
_ATTEMPTS = 3
#: With more new files than this open, a listing is taken as it is, so that they can be read.
_MOST_UNLISTED = 16
_MOST_LOGS_A_READ = 64


class Follower:
    def __init__(
        self,
        selection: Selection,
        options: Options,
        folders: Folders,
        report: Callable[[Trouble], None],
        clock: Callable[[], float],
        timings: Timings,
        most_open: int,
    ) -> None:
        self.lock = Lock()
        self.catalog = Catalog(selection, options.rotations)
        #: The log of `tail`, which is kept whether or not it is there.
        self.only: Log | None = None
        #: Whether the known files have changed. Whoever saves them clears it.
        self.has_changed = False

        self._options, self.clock, self.timings = options, clock, timings
        self._folders, self._waits = folders, Waits(timings.file_patience)
        self._descriptors = Descriptors(most_open)
        self._chunks = ChunkReader(
            self._descriptors, self._waits, timings, nuls_are_text=options.nuls_are_text
        )
        self.inbox = Inbox(self.catalog, self._folders, self._descriptors)
        self._report = report
        #: Logs to read, in turn.
        self.ready: dict[Log, None] = {}
        #: Logs to list, and to read, at the next tick.
        self._unsettled: dict[Log, None] = {}
        self._lingering: dict[Log, None] = {}
        self._unlisted: list[LogFile] = []
        #: During the first listing: a file's time, in microseconds, just before watching began.
        self._watched_since = 0
        self._unsteady_since = math.inf
        self._heard_at = self._tick_at = self._poll_at = 0.0

    # For the consumer

    def start(self, watermark_of: Callable[[str], int] | None) -> None:
        """Find the logs that the catalog lacks, and list them all. A saved state has watermarks."""
        catalog, now = self.catalog, self.clock()
        known, self._watched_since = set(catalog.logs), int((time() - TICK) * 1e6)
        if self.only:
            # A lack of permission may pass.
            with suppress(PermissionError):
                refuse_special(self.only.path)
        for log in catalog.logs.values():
            catalog.reindex(log)
        paths = self._folders.assign(None, catalog.selection.globs, now)
        if self.only:
            for path in paths:
                catalog.note(path)
        else:
            self._logs_at(paths)
        for path in catalog.logs.keys() - known:
            if watermark_of:
                catalog.logs[path].watermark = watermark_of(path)
            else:
                catalog.logs[path].begin_afresh(self._options.last_lines)
        self._reconcile(list(catalog.logs.values()), [])
        self._poll_at, self._watched_since = now + self.timings.poll_interval, 0

    def read(self) -> list[News]:
        """Some chunks, if there are any."""
        news: list[News] = []
        for log in list(islice(self.ready, _MOST_LOGS_A_READ)):
            del self.ready[log]
            try:
                next_turn = self._chunks.read(log, self.clock(), news)
            except (Displaced, OSError):
                self._unsettled[log] = None
                continue
            if next_turn is NextTurn.MORE and self._descriptors.is_overdrawn:
                # An archive cannot be closed halfway, so it is finished before another is begun.
                self.ready = {log: None, **self.ready}
            elif next_turn is not NextTurn.WHEN_CHANGED:
                (self.ready if next_turn is NextTurn.MORE else self._lingering)[log] = None
            size = sum(len(each.data) for each in news if type(each) is Chunk)
            if size >= self.timings.read_size:
                break
        return news

    def close(self) -> None:
        self.inbox.close()
        for handle in self._handles(self.catalog.logs.values()):
            handle.close()

    # For the watcher

    def update(self) -> None:
        """Take in what has been announced, and do what is due."""
        now, changes = self.clock(), self.inbox.take()
        logs = self._take_in(changes, now)
        if now >= self._poll_at or changes.has_overflowed:
            logs += self._poll(now)
        if now >= self._tick_at:
            self._tick_at = now + TICK / 2
            self._waits.forget_old(now)
            logs += self._unsettled
            self.ready.update(self._lingering)
            self._lingering.clear()
        if logs or changes.opened:
            self._reconcile(logs, list(changes.opened.values()))

    def _take_in(self, changes: Changes, now: float) -> list[Log]:
        """Returns the logs that have to be listed."""
        logs = self._logs_at(changes.moved)
        for path, count in changes.created.items():
            if log := self.catalog.logs.get(path):
                log.census = log.census.with_announced(count, now, self._heard_at)
        for log in filter(None, map(self.catalog.logs.get, changes.escaped)):
            log.census = log.census._replace(has_escape=True)
        for log in self.catalog.logs.values() if changes.has_overflowed else ():
            log.census = log.census._replace(announced_at=-math.inf)
        listed, self._heard_at = set(logs), now
        for path in changes.written:
            logs += self._note_write(path, listed, changes)
        return logs

    def _logs_at(self, paths: Iterable[str]) -> list[Log]:
        """The logs, new ones included, that are concerned when these paths come or go."""
        catalog, paths, logs = self.catalog, list(paths), []
        for folder in list(filter(self._folders.is_affected_by, paths)):
            inside = os.path.join(folder, "")
            logs += [
                log
                for log in catalog.logs.values()
                if log.path.startswith(inside) or (log.target or "").startswith(inside)
            ]
            paths += self._folders.renew(folder, self.clock())
        # Shortest first, so that a log is there before its rotations are considered.
        for path in sorted(paths, key=len):
            catalog.note(path)
            logs += catalog.concerned(path)
        return logs

    def _note_write(self, path: str, listed: Collection[Log], changes: Changes) -> list[Log]:
        """A write to a live file needs no listing, and any other can wait for the next tick."""
        changed, opened = [], changes.opened
        for log in self.catalog.with_file(path) or self.catalog.concerned(path):
            is_live = path in (log.path, log.target)
            file = _written_file(log, path, changes.written[path])
            if file and not file.handle:
                # It may be deleted before we can see what was written.
                file.may_be_longer = True
                # Under another name, it may be a new file that was given the same inode.
                handle = opened.get(file.stat.identity)
                if is_live and handle and handle.path == path and not file.is_empty:
                    file.handle = opened.pop(handle.identity)
            if not is_live:
                self._unsettled[log] = None
            elif log in listed or not self._has_only_grown(log):
                changed.append(log)
        return changed

    def _has_only_grown(self, log: Log) -> bool:
        live, stat = log.live, look_up(log.path)
        if not (live and stat) or live.is_empty or live.stat[:3] != stat[:3]:
            return False
        try:
            self._chunks.check(live)
        except (Displaced, OSError):
            return False
        self.ready[log] = None
        return True

    def _poll(self, now: float) -> list[Log]:
        """Look for the changes of which there was no notice."""
        timings, started = self.timings, thread_time()
        paths = [*self._folders.changes(now), *self._waits.failures]
        changed = [log for log in self.catalog.logs.values() if self._has_changed(log, now)]
        interval = max(timings.poll_interval, (thread_time() - started) / timings.poll_share)
        self._poll_at = now + min(interval, timings.longest_poll_interval)
        return changed + self._logs_at(paths)

    def _has_changed(self, log: Log, now: float) -> bool:
        stat, live = look_up(log.path), log.live
        if (stat and stat.identity) != log.occupant or (live and stat != live.stat):
            return True
        if len(log.files) == bool(live):
            return False
        if any(map(_is_out_of_date, log.files)):
            return True
        self._chunks.close_finished(log, now)
        return False

    # Listing

    def _reconcile(self, logs: list[Log], opened: list[LogFile]) -> None:
        self._unlisted += opened
        for log in dict.fromkeys(logs):
            self._follow_link(log)
        now, sources = self.clock(), dict[Identity, Log]()
        for retries in reversed(range(_ATTEMPTS)):
            try:
                may_retry = retries > 0 or self._can_wait(logs, now)
                self._list_and_apply(logs, sources, may_retry=may_retry)
            except Displaced:
                continue
            self._unsteady_since = math.inf
            return
        self._unsteady_since = min(self._unsteady_since, now)
        self._unsettled.update(dict.fromkeys(logs))

    def _can_wait(self, logs: list[Log], now: float) -> bool:
        """A listing of files that are moving may lack one, which would then come out of turn."""
        is_overdue = now >= self._unsteady_since + self.timings.gap_patience
        is_first = any(log.watermark for log in logs)
        return not (is_overdue or is_first or len(self._unlisted) > _MOST_UNLISTED)

    def _list_and_apply(
        self, logs: list[Log], sources: dict[Identity, Log], *, may_retry: bool
    ) -> None:
        """Raises Displaced if it takes another listing, for which it may add to `sources`."""
        survey = Survey(self.catalog, self.clock(), sources)
        survey.run(logs, list(self._unlisted), self._take_deleted)
        listing = survey.freeze(self._options.too_old(), self._watched_since)
        comparison = Comparison(listing, survey, self._descriptors, self._waits)
        held_before = self._handles(survey.logs)
        try:
            listing = comparison.run()
            if may_retry and (comparison.vanished or survey.has_moved_on(listing)):
                raise Displaced
            if may_retry and (found := comparison.sources(self.catalog)):
                sources |= found
                raise Displaced
            plan = reconcile(listing, self.timings)
            for log, example in plan.examples.items():
                log.example = example
                self.catalog.reindex(log)
            if plan.examples or (may_retry and self._finds_old_folder(plan, survey.logs)):
                raise Displaced
            apply(plan, listing, survey.handles, self._options)
            waiting = (survey.handles.get(each.stat.identity) for each in plan.waiting)
            self._unlisted = list(filter(None, waiting))
        finally:
            for handle in {*held_before, *survey.handles.values()} - self._handles(survey.logs):
                handle.close()
        self._note_failures(survey, listing.now)
        for entry in set(listing.entries.values()).difference(plan.waiting):
            self._waits.forget_copy(entry.stat.identity)
        waiting_logs = {
            log
            for entry in plan.waiting
            for log in entry.logs()
            if not self._waits.has_reported(entry.name)
        }
        for log in survey.logs.keys() - logs:
            self._follow_link(log)
        for log in sorted(survey.logs, key=_age):
            is_waiting = log in waiting_logs or bool(comparison.vanished)
            is_there = log.files or log.occupant or log in listing.incomplete
            if is_there or is_waiting or self._is_kept(log):
                self._settle(log, listing.now, is_waiting=is_waiting)
            else:
                self._forget(log)
        self.has_changed = True

    def _finds_old_folder(self, plan: Reconciliation, logs: Iterable[Log]) -> bool:
        """A live file that has gone may be in a folder whose changes we have yet to hear of."""
        missed = {file for file in plan.missing if not file.is_empty}
        if searching := [log for log in logs if log.live in missed and not log.old_folders]:
            changed = self._logs_at(self._folders.changes(self.clock()))
            self._unsettled.update(dict.fromkeys(changed))
        return any(log.old_folders for log in searching)

    def _handles(self, logs: Iterable[Log]) -> set[LogFile]:
        """Those of their files, and all that wait for a listing."""
        return {
            *self._unlisted,
            *(file.handle for log in logs for file in log.files if file.handle),
        }

    def _take_deleted(self) -> list[LogFile]:
        deleted = self.inbox.take_deleted()
        self._unlisted += deleted
        return deleted

    def _is_kept(self, log: Log) -> bool:
        return log is self.only or os.path.islink(log.path)

    def _settle(self, log: Log, now: float, *, is_waiting: bool) -> None:
        """After a listing, decide what is next for the log."""
        self._unsettled.pop(log, None)
        if is_waiting or any(self._is_in_doubt(file, now) for file in log.files):
            self._unsettled[log] = None
        self.catalog.reindex(log)
        for file in log.files:
            self._chunks.hold(file)
            self._chunks.release(file)
        self.ready[log] = None

    def _is_in_doubt(self, file: KnownFile, now: float) -> bool:
        if file.missing_since is None:
            return file.is_suspect and not self._waits.has_reported(file.stat.path)
        if file.gap or file.is_done:
            # A rotation that has expired can wait for the poll.
            return bool(file.gap)
        return not file.is_gone and now <= file.missing_since + self.timings.gap_patience

    def _forget(self, log: Log) -> None:
        self.catalog.remove(log)
        self._folders.assign(log, [], self.clock())
        for queue in self.ready, self._lingering, self._unsettled:
            queue.pop(log, None)

    def _follow_link(self, log: Log) -> None:
        """Watch the folders in which its rotations may appear, and where it leads if a link."""
        if os.path.islink(log.path) and (target := os.path.realpath(log.path)) != log.target:
            log.target = target
            self.catalog.reindex(log)
        targets = [Glob.literal(log.target)] if log.target else []
        self._folders.assign(log, log.rotation_globs(log.rotations) + targets, self.clock())

    def _note_failures(self, survey: Survey, now: float) -> None:
        failures = self._waits.failures
        for path in failures.keys() - {error.filename for _, error in survey.failures}:
            logs = *self.catalog.with_file(path), *self.catalog.rotation_of(path)
            if all(log in survey.logs for log in logs):
                del failures[path]
        for log, error in survey.failures:
            if self._waits.must_report(error.filename, now):
                file = next((f for f in log.files if f.stat.path == error.filename), None)
                # It is still retried, so nothing is lost for certain.
                gap = Gap("unreadable", file.id, file.offset) if file else Gap("unreadable")
                self._report(Trouble.causing(gap, log.name, error, None))


def _written_file(log: Log, path: str, arrival: Notice | None) -> KnownFile | None:
    """The known file that had this name when it was written to."""
    if arrival is Notice.CREATED:
        return None
    if arrival or path in (log.path, log.target):
        return log.live
    return next((f for f in log.files if f.stat.path == path and f.state not in NEVER_READ), None)


def _age(log: Log) -> int:
    return log.files[-1].stat.modified if log.files else 0


def _is_out_of_date(file: KnownFile) -> bool:
    """Whether a file that is not live has changed, or can be forgotten."""
    if file.is_gone or file.state in (State.LIVE, State.GAP):
        return file.is_done
    if (handle := file.handle) and not handle.is_archive and handle.identity != file.stat.identity:
        return handle.size() > file.length
    if handle and not file.stat.path:
        is_abandoned = file.state is State.ROTATED and handle.is_deleted()
        return is_abandoned or handle.stat().version != file.stat.version
    return look_up(file.stat.path) != file.stat


def apply(
    plan: Reconciliation, listing: Listing, handles: dict[Identity, LogFile], options: Options
) -> None:
    """Carry out the plan. Afterwards, any open file that no log refers to can be closed."""
    now, newcomers = listing.now, defaultdict(list)
    for file, (entry, place) in plan.moves.items():
        _move(file, entry, handles.get(entry.stat.identity), listing, is_live=place.is_live)
        if file not in place.log.files:
            newcomers[place].append(file)
    for log in listing.candidates:
        # A rotation that was taken for a log of its own is older than those that were seen to come.
        older, live = (newcomers[Place(log, is_live)] for is_live in (False, True))
        files = older + _remaining(log, plan, listing) + live
        unseen = [KnownFile.for_gap(Gap("unseen"), since) for since in plan.unseen.get(log, ())]
        for arrival in plan.arrivals.get(log, ()):
            # Nothing can have come before what has the live file's own descriptor.
            if arrival.entry.sighting != HEIR:
                files, unseen = files + unseen, []
            files += _admit(arrival, handles.get(arrival.entry.stat.identity), log, now, options)
        log.files = _with_live_file_last(files + unseen, now)

        log.has_rotated |= log in plan.rotated and log.watermark != FRESH
        if log in plan.styles:
            log.adopt(plan.styles[log])
        log.counts_up = plan.directions[log]
        log.census = plan.censuses.get(log, log.census)
        occupant = listing.occupant(log)
        log.occupant, log.declined = occupant.stat.identity if occupant else None, frozenset()
        if log not in listing.incomplete:
            log.watermark, log.rotations_before = 0, log.rotations
            if log.example and not any(log in entry.rotation_of for entry in plan.waiting):
                log.adopt(log.example.style)
                log.example = None
        log.starts_at_end &= log.live is None and log.occupant is not None
    for entry in plan.declined:
        for log in entry.rotation_of:
            log.declined |= {entry.stat.identity}


def _remaining(log: Log, plan: Reconciliation, listing: Listing) -> list[KnownFile]:
    """What is left of its known files, with the gaps that they leave."""
    files: list[KnownFile] = []
    for file in log.files:
        if file in plan.doubts:
            file.missing_since = None
            files += [file] if plan.doubts[file] else []
        elif file not in plan.moves:
            files += _without_entry(file, log, plan, listing)
        elif plan.moves[file][1].log is log:
            files.append(file)
    # A gap from before a crash gives way to a new one for the same file, which starts earlier.
    lost = {gap.file_id: gap for file in log.files if (gap := plan.given_up.get(file))}
    return [f for f in files if not f.gap or lost.get(f.gap.file_id, f.gap) is f.gap]


def _move(
    file: KnownFile, entry: Entry, handle: LogFile | None, listing: Listing, *, is_live: bool
) -> None:
    match, is_deleted, now = entry.matches[file], file in listing.deleted, listing.now
    if file.stat.path != entry.stat.path:
        # After a restart its last name is not known, and it may well have been this one.
        was_rotated = not file.stat.path and file.state is not State.LIVE
        file.has_own_name = was_rotated and entry.is_wanted
    file.take_step(Step.TOOK_NAME if is_live else Step.LOST_NAME, now)
    # A deleted file is read from its own descriptor, unless its copy has more or is live.
    if not is_deleted or match is Match.LONGER or is_live:
        file.handle, is_deleted = handle, False
    if entry.content is Content.TEXT and not is_deleted:
        if match < Match.LONGER:
            file.fingerprint, file.head = entry.fingerprint, entry.head
        file.learn(entry.fingerprint, entry.head)
        file.may_be_longer = entry.is_archive and match is Match.LONGER
    elif match is Match.UNCHANGED and (is_live or file.is_empty):
        file.may_be_longer = False
    file.is_suspect = entry.content in (Content.PENDING, Content.UNREADABLE)
    file.stat, file.missing_since, file.is_gone, file.was_quiet = entry.stat, None, False, False
    if file.state in NEVER_READ:
        file.handle, file.length, file.may_be_longer = None, 0, False
    elif file.has_unread:
        file.take_step(Step.GREW, now)


def _without_entry(
    file: KnownFile, log: Log, plan: Reconciliation, listing: Listing
) -> list[KnownFile]:
    """What takes the place of a file that the listing lacks: itself, a gap, both or nothing."""
    is_deleted, now = file in listing.deleted, listing.now
    file.stat = file.stat._replace(path="")
    if is_deleted or file in plan.given_up:
        file.take_step(Step.LOST_NAME, now)
    if is_deleted and file.has_unread:
        file.take_step(Step.GREW, now)
    if file in plan.missing:
        if not listing.has_inode_of(file, log):
            # If the log has that inode later, it has been given out again.
            file.stat = file.stat._replace(device=0)
        file.handle = None
        file.may_be_longer |= file in plan.unwatched and not file.is_empty
        file.missing_since = now if file.missing_since is None else file.missing_since
    if file in plan.given_up:
        file.is_gone, file.length, file.may_be_longer = file in plan.gone, file.secured, False
    gap = plan.given_up.get(file)
    is_forgotten = file.is_gone and (file.is_done or (file.is_empty and not file.gap))
    return ([] if is_forgotten else [file]) + ([KnownFile.for_gap(gap)] if gap else [])


def _admit(
    arrival: Arrival, handle: LogFile | None, log: Log, now: float, options: Options
) -> list[KnownFile]:
    entry, state, is_old, gap = arrival
    file = KnownFile(state, entry.stat, entry.fingerprint, head=entry.head, active_at=now)
    if state in NEVER_READ:
        return [KnownFile.for_gap(gap._replace(file_id=file.id, offset=0)), file] if gap else [file]
    file.handle, file.has_own_name = handle, entry.is_wanted and not entry.first_log
    file.length, file.may_be_longer = entry.fingerprint.end, entry.is_archive and bool(entry.head)
    if is_old and state is State.LIVE and entry.head:
        file.start_at(Checkpoint(entry.stat.size))
        with (
            suppress(OSError),
            nullcontext(handle) if handle else closing(open_file(entry.name)) as opened,
        ):
            file.start_at(Checkpoint(options.find_start(log, opened)))
    elif is_old and state is State.ROTATED:
        file.start_at(Checkpoint(entry.stat.size))
        file.handle = None
        file.take_step(Step.READ_TO_END, now)
    return [file]


def _with_live_file_last(files: list[KnownFile], now: float) -> tuple[KnownFile, ...]:
    """A missing file that has a successor keeps its place, where its gap belongs."""
    for file in [file for file in files if file.state in ACTIVE][:-1]:
        if file.missing_since is not None:
            file.take_step(Step.LOST_NAME, now)
    return tuple(sorted(files, key=lambda file: file.state is State.LIVE))
