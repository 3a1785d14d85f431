"""Bringing one log's tracks into line with what is on disk.

The same scan serves a start, a resumption and a running follower. It rests on one rule: a rotation
that was modified at or after the watermark is either one of the tracks, or unread. All is decided
before anything is changed, so a scan that has to wait leaves no trace.
"""

import errno
import os
import stat
from collections.abc import Callable
from time import time_ns
from typing import NamedTuple

from stream_detect._follow.descriptors import OpenFiles
from stream_detect._follow.files import Entry, LogFile, look_up
from stream_detect._follow.finder import Finder, Owners
from stream_detect._follow.fingerprint import Head, Place, is_prefix, matches
from stream_detect._follow.logs import Catalog, Log, Phase
from stream_detect._follow.names import Certainty, is_compressed
from stream_detect._follow.order import numbering_hole, oldest_first
from stream_detect._follow.retries import Later
from stream_detect._follow.survey import Listing, Rotation, Sighting
from stream_detect._follow.tracks import NOWHERE, Displaced, Track
from stream_detect._tuning import GAP_PATIENCE, REMEMBERED_ROTATIONS


class Context(NamedTuple):
    """What the scans of several logs share."""

    catalog: Catalog
    listing: Listing
    owners: Owners
    open_files: OpenFiles
    #: Where to begin in a file that is there from the start. None means at its start.
    find_start: Callable[[LogFile], int] | None
    now: float


class _Update(NamedTuple):
    """What a file that has changed showed when it was looked at."""

    head: bytes
    place: Place
    has_more: bool


class Scan:
    def __init__(self, log: Log, sighting: Sighting, context: Context) -> None:
        self._log, self._context = log, context
        self._live, self._glance, self._rotations = sighting
        self._finder = Finder(log, sighting, context.listing, context.owners, context.now)
        self._found, self._held = self._finder.found, self._finder.held
        self._tracks = [track for track in log.tracks if track.entry is not NOWHERE]
        self._watermark = log.watermark
        #: New rotations that have nothing in them.
        self._empty: list[Rotation] = []

    def run(self) -> None:
        """Raises Later, or Displaced if the files moved on meanwhile."""
        log = self._log
        for track in self._tracks:
            if track.is_blank and track.file and not track.file.entry().is_same_file(self._live):
                track.know_head(track.file.head())
        self._finder.find(self._tracks)
        if log.phase is Phase.FRESH:
            self._watermark = self._first_watermark()
        new = self._new_rotations()
        self._empty = [r for r in new if self._finder.ask(r.entry, LogFile.is_empty)]
        new = [rotation for rotation in new if rotation not in self._empty]
        if not new:
            self._find_replacement()
        arrivals = self._tracks_for(new)
        live, former_log = self._live_track()
        updates = {track: self._look_into(track, entry) for track, entry in self._found.items()}
        self._confirm_glance()

        for track in self._tracks:
            if track in self._found:
                self._move(track, self._found[track], updates[track])
            else:
                self._lose(track)
        if live and former_log:
            self._take_over(live, former_log)
        self._publish(arrivals, live)

    # What is new

    def _first_watermark(self) -> int:
        """Just above all rotations but the last, which may still be written to or compressed."""
        sure = [entry for entry, stamp in self._rotations if stamp.certainty is Certainty.SURE]
        last = max((e.modified + is_compressed(e.path) for e in sure), default=None)
        limits = [time for time in (last, self._live and self._live.modified) if time is not None]
        others = [entry.modified + 1 for entry, _ in self._rotations if entry not in sure]
        return min(max([min(limits, default=0), *others]), time_ns() // 1000)

    def _new_rotations(self) -> list[Rotation]:
        finder, wants = self._finder, self._context.catalog.wants
        styles = {stamp.style for entry, stamp in self._rotations if not finder.is_free(entry)}
        new = [
            Rotation(entry, stamp)
            for entry, stamp in self._rotations
            if finder.is_free(entry)
            and (entry.modified >= self._watermark or wants(entry.path))
            and (stamp.style in styles or self._is_ours_by_name(entry, stamp.certainty, styles))
            and not finder.other_owner(entry)
            and not self._is_spare_copy(entry)
        ]
        return oldest_first(new, self._rotations)

    def _is_ours_by_name(self, entry: Entry, certainty: Certainty, styles: set[str]) -> bool:
        """A name in a style that our files have not been seen to get may be another log's."""
        if certainty is not Certainty.LIKELY:
            return certainty is Certainty.SURE
        if self._context.catalog.wants(entry.path):
            return True
        log, last = self._log, self._log.live
        if styles or log.phase is Phase.FRESH or (entry.path, entry.inode) in log.strangers:
            return False
        if last and last.is_blank and self._live:
            return last.entry.version != self._live.version
        return not last or last not in self._found

    def _is_spare_copy(self, entry: Entry) -> bool:
        """A backup, or the first half of a copytruncate or of a move to another device."""
        names = {rotation.entry for rotation in self._rotations}
        name = os.path.basename(entry.path)
        if (
            self._may_be_copying(entry)
            and self._live
            and self._finder.is_start_of(entry, self._live)
        ):
            return True
        return any(
            self._finder.is_copy_of(entry, track)
            for track, own in self._found.items()
            if own not in names
            or os.path.basename(own.path) == name
            or (entry.modified < own.modified and not track.is_blank)
        )

    def _may_be_copying(self, entry: Entry) -> bool:
        """Whether a live file that is new to us may be in the middle of a copytruncate."""
        live, last = self._live, self._log.live
        if not live or not self._finder.is_free(live) or self._log.phase is Phase.FRESH:
            return False
        was_truncated = last is not None and last.entry.inode == live.inode
        return entry.modified > live.modified or (was_truncated and not is_compressed(entry.path))

    def _find_replacement(self) -> None:
        """rsync puts a longer copy, with another inode, in the live file's place."""
        track, live = self._log.live, self._live
        if not (track and live) or track in self._found or track.is_blank:
            return
        own = track.file if track in self._held else None
        if (own and not own.is_deleted()) or not self._finder.is_free(live):
            return
        if self._finder.other_owner(live):
            return
        if self._finder.ask(live, lambda file: is_prefix(own, file) if own else track.is_in(file)):
            self._finder.claim(track, live)
            self._held.discard(track)

    def _tracks_for(self, new: list[Rotation]) -> list[Track]:
        """Tracks for the new rotations, and for the gaps among them."""
        read = self._read_already(new)
        unread = [rotation for rotation in new if rotation not in read]
        gap_index = self._gap_index(unread)
        tracks = [self._begin(entry, is_read=True) for entry, _ in read]
        vanished = [t for t in self._tracks if t not in self._found and self._was_plain(t)]
        for index, (entry, _) in enumerate([*unread, (None, None)]):
            if index == gap_index:
                tracks.append(Track(gap="a rotation has been removed"))
            if not entry:
                break
            is_opaque = self._is_opaque(entry)
            if is_opaque and vanished:
                # Presumably that file, which is accounted for by itself.
                vanished.pop()
            elif is_opaque:
                tracks.append(Track(gap=f"{entry.path} is damaged, or is not in gzip, bzip2 or xz"))
            tracks.append(self._begin(entry, is_read=is_opaque))
        return [track for track in tracks if track]

    def _was_plain(self, track: Track) -> bool:
        if self._log.phase is Phase.RESUMED:
            return not track.is_blank
        is_recent = track.entry.path or track in self._held
        return bool(is_recent) and not is_compressed(track.entry.path)

    def _read_already(self, new: list[Rotation]) -> list[Rotation]:
        log = self._log
        if log.phase is Phase.FRESH:
            wants, from_start = self._context.catalog.wants, not self._context.find_start
            return [r for r in new if not (from_start and wants(r.entry.path))]
        if log.live and log.live.place.before is None:
            # Version 1 recorded no rotation that had the very time of its watermark.
            own = [r for r in self._rotations if r.entry == self._found.get(log.live)]
            ordered = oldest_first([*new, *own], self._rotations)
            older = ordered[: ordered.index(own[0])] if own else ordered
            return [
                r for r in older if r.entry.modified == log.watermark and log.live in self._found
            ]
        return []

    def _gap_index(self, unread: list[Rotation]) -> int | None:
        """Where files may have come and gone unseen. Rotators remove the oldest first."""
        log, last = self._log, self._log.live
        if not last:
            return None
        own = next((r for r in self._rotations if r.entry == self._found.get(last)), None)
        if own and log.phase is Phase.RESUMED:
            index = numbering_hole(own, unread, self._rotations)
            if index is not None:
                names = [(entry.path, entry.inode) for entry, _ in self._rotations]
                log.retries.insist(names, GAP_PATIENCE, self._context.now)
            return index
        older = [track for track in self._tracks if not track.is_blank]
        if last.is_blank and (last not in self._held or self._found.get(last) == self._live):
            return 0 if self._may_have_lost_blank(last, older, unread) else None
        is_accounted_for = last.is_owed and last not in self._held
        if self._found or is_accounted_for:
            return None
        return 0 if unread and not self._is_opaque(unread[0].entry) else None

    def _is_opaque(self, entry: Entry) -> bool:
        return bool(self._finder.ask(entry, lambda file: not file.is_empty() and file.is_opaque))

    def _may_have_lost_blank(self, last: Track, older: list[Track], unread: list[Rotation]) -> bool:
        """A file that was empty can be told only by its inode, which a copy does not have."""
        if any(track in self._found for track in older):
            return False
        is_live = last in self._found
        later = [r for r in self._empty if r.entry.modified >= last.entry.modified]
        if last in self._held:
            later = []
        if not (unread or later) or (is_live and self._found[last].version == last.entry.version):
            return not is_live and last.may_be_longer
        first = oldest_first([*unread, *later], self._rotations)[0].entry
        if first.inode == last.entry.inode:
            return False
        return bool(older) or not (is_live or is_compressed(first.path))

    def _begin(self, entry: Entry, *, is_read: bool) -> Track | None:
        def begin(file: LogFile) -> Track:
            track = Track(entry, active_at=self._context.now, may_be_longer=file.is_archive)
            track.know_head(file.head())
            track.note_size(file)
            if is_read:
                track.place = track.delivered = Place.at(file, track.known_size)
                track.end, track.is_closed, track.may_be_longer = track.place.offset, True, False
            return track

        return self._finder.ask(entry, begin)

    def _live_track(self) -> tuple[Track | None, Log | None]:
        """The track that has the log's name now, and the log that it has to be taken from."""
        log, live = self._log, self._live
        if not live:
            self._check_absence()
            return None, None
        if not self._finder.is_free(live):
            return next(t for t, entry in self._found.items() if live.is_same_file(entry)), None
        if owner := self._finder.other_owner(live):
            other, track = owner
            stays = other.may_rotate_to(log.path) or _leads_to(other.path, live)
            return (None, None) if stays or track.gap else (track, other)
        return self._finder.ask(live, self._begin_live), None

    def _begin_live(self, file: LogFile) -> Track:
        if not (self._glance and self._live):
            raise Displaced
        track = Track(self._live, active_at=self._context.now, may_be_longer=file.is_archive)
        track.know_head(self._glance.head)
        track.note_size(file)
        find_start = self._context.find_start if self._log.phase is Phase.FRESH else None
        if file.is_opaque or (find_start and file.is_archive):
            track.end, track.is_closed, track.may_be_longer = 0, not file.is_opaque, False
            track.gap = "it is not in gzip, bzip2 or xz" if file.is_opaque else None
        elif find_start and not track.is_blank:
            track.place = track.delivered = Place.at(file, find_start(file))
        return track

    def _check_absence(self) -> None:
        """A log may well be missing. It is a failure if we may not look, or it is no file."""
        log = self._log
        try:
            refuse_special(log.path)
        except OSError as error:
            if isinstance(
                failure := log.retries.failure(log.path, error, self._context.now), Later
            ):
                raise failure from error
        else:
            log.retries.succeeded(log.path)

    def _look_into(self, track: Track, entry: Entry) -> _Update | None:
        """None if there is nothing to learn from opening it."""
        offset, is_cut = track.place.offset, track in self._finder.cut_short
        is_as_it_was = entry.version == track.entry.version and not track.is_suspect
        may_have_grown = track.is_closed and not is_compressed(entry.path) and entry.size > offset
        if is_as_it_was and not (track.is_blank or (may_have_grown and not track.entry.path)):
            return None
        own = track.file if track in self._held else None
        if (own and not entry.is_same_file(own.entry())) or is_compressed(track.entry.path):
            return None

        def look(file: LogFile) -> _Update | None:
            if file.is_opaque or (file.is_archive and track.is_closed and not offset):
                return None
            if track.is_blank and entry == self._live:
                if not self._glance:
                    raise Displaced
                return _Update(self._glance.head, track.place, bool(self._glance.head))
            head = file.head()
            if not (is_cut or track in self._held or track.is_in(file)):
                raise Displaced
            place = Place.at(file, min(offset, file.size()) if is_cut else offset)
            has_more = file.skip_nuls(offset) is not None
            return _Update(head, place._replace(skipping=track.place.skipping), has_more)

        return self._finder.ask(entry, look)

    def _confirm_glance(self) -> None:
        glance = self._glance

        def has_changed(file: LogFile) -> bool:
            assert glance
            is_filled = file.head() and not glance.head
            return bool(is_filled) or not matches(file, Head.of(glance.head), glance.end)

        if glance and self._live and self._finder.ask(self._live, has_changed):
            raise Displaced

    # Making it so

    def _move(self, track: Track, entry: Entry, update: _Update | None) -> None:
        open_files = self._context.open_files
        if track not in self._held:
            open_files.close(track)
            is_other_file = entry.inode != track.entry.inode
            track.is_copy = track.is_copy or (is_other_file and entry != self._live)
        if update:
            if track in self._finder.cut_short:
                track.known_size = update.place.offset + track.is_owed
            track.know_head(update.head)
            if track.delivered.before is None:
                track.delivered = update.place
            track.place = update.place
            if update.has_more:
                track.end, track.is_closed, track.may_be_longer = None, False, True
        track.entry, track.missing_since, track.is_suspect = entry, None, False

    def _lose(self, track: Track) -> None:
        now = self._context.now
        if track in self._held and track.file:
            track.entry = track.file.entry()._replace(path="")
            return
        self._context.open_files.close(track)
        if track.is_blank:
            # If it has content by now, it is among the new rotations.
            track.may_be_longer = False
        is_truncated = self._live and self._live.inode == track.entry.inode
        is_undecided = not track.is_closed and (self._had_name(track) or track.missing_since)
        if is_undecided and not (is_truncated or track.is_blank):
            track.missing_since = track.missing_since or now
        if not track.missing_since or now >= track.missing_since + GAP_PATIENCE:
            track.missing_since = None
            if not track.is_owed:
                track.end = track.place.offset
        track.entry = track.entry._replace(path="")

    def _had_name(self, track: Track) -> bool:
        return bool(track.entry.path) or self._log.phase is Phase.RESUMED

    def _take_over(self, track: Track, former: Log) -> None:
        """The file was renamed from one log's name to another's."""
        assert self._live
        former.tracks = tuple(other for other in former.tracks if other is not track)
        former.live = None if former.live is track else former.live
        track.entry, track.missing_since = self._live, None
        track.end, track.is_closed = None, False

    def _publish(self, arrivals: list[Track], live: Track | None) -> None:
        log, now = self._log, self._context.now
        if log.live and log.live is not live:
            log.live.active_at = now
            self._context.open_files.mark_busy(log.live)
        if live and not is_compressed(log.path):
            live.end = None
        older = [track for track in log.tracks if track is not live]
        tracks = self._without_forgotten([*older, *arrivals, *filter(None, [live])], live)
        for track in filter(None, [*arrivals, live]):
            if track not in log.tracks:
                self._context.owners.add(log, track)
        if log.phase is not Phase.WATCHED:
            free = [entry for entry, _ in self._rotations if self._finder.is_free(entry)]
            log.strangers = {(entry.path, entry.inode) for entry in free}
        log.watermark = self._watermark
        log.tracks, log.live, log.phase = tuple(tracks), live, Phase.WATCHED
        log.retries.forget([entry for entry, _ in self._rotations], log.path)

    def _without_forgotten(self, tracks: list[Track], live: Track | None) -> list[Track]:
        """Raise the watermark over the oldest finished tracks, if it stays below the others."""
        wants = self._context.catalog.wants
        done = {
            t for t in tracks if t is not live and t.is_closed and t.is_finished_at(t.delivered)
        }
        unfinished = [t.entry.modified for t in tracks if t not in done and t.entry is not NOWHERE]
        ceiling = min([*unfinished, time_ns() // 1000])
        forgotten = {track for track in done if track.is_blank}
        old = [t for t in tracks if t in done and not t.is_blank and not wants(t.entry.path)]
        for track in old[:-REMEMBERED_ROTATIONS]:
            if track.entry.modified < ceiling:
                self._watermark = max(self._watermark, track.entry.modified + 1)
                forgotten.add(track)
        return [track for track in tracks if track not in forgotten]


def refuse_special(path: str) -> None:
    """Raise OSError unless `path` is a regular file, or is not there."""
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISREG(mode):
        code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL
        raise OSError(code, "tail follows regular files; use lines() for a pipe", path)


def _leads_to(path: str, entry: Entry) -> bool:
    return entry.is_same_file(look_up(path))
