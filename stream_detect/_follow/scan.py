"""Bringing one log's tracks into line with what is on disk.

The same scan serves a start, a resumption and a running follower. All is decided before anything is
changed, so a scan that has to wait leaves no trace.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from stream_detect._follow.arrivals import new_rotations, passed_over_by_version_1
from stream_detect._follow.descriptors import OpenFiles
from stream_detect._follow.files import Entry, LogFile, look_up, refuse_special
from stream_detect._follow.finder import Finder, Owners
from stream_detect._follow.fingerprint import Place
from stream_detect._follow.gaps import with_gaps
from stream_detect._follow.logs import Catalog, Log, Phase
from stream_detect._follow.names import is_compressed
from stream_detect._follow.retries import Later
from stream_detect._follow.survey import Listing, Rotation, Sighting
from stream_detect._follow.tracks import Displaced, Track
from stream_detect._follow.watermark import first_watermark, forget_oldest
from stream_detect._tuning import GAP_PATIENCE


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
        self._log, self._sighting, self._context = log, sighting, context
        self._finder = Finder(log, sighting, context.listing, context.owners, context.now)
        self._is_fresh = log.phase is Phase.FRESH

    def run(self) -> None:
        """Raises Later, or Displaced if the files moved on meanwhile."""
        finder = self._finder
        watermark = first_watermark(self._sighting) if self._is_fresh else self._log.watermark
        finder.find_tracks()
        new, empty = new_rotations(finder, watermark, self._context.catalog.wants)
        if not new:
            finder.find_replacement()
        arrivals = [track for track in self._tracks_for(new, empty) if track]
        live, former_log = self._live_track()
        updates = {track: self._look_into(track, entry) for track, entry in finder.found.items()}
        self._confirm_live(has_arrivals=bool(arrivals))

        for track in finder.tracks:
            if track in finder.found:
                self._move(track, finder.found[track], updates[track])
            else:
                self._lose(track)
        if live and former_log:
            self._take_over(live, former_log)
        self._publish(arrivals, live, watermark)

    # Deciding

    def _tracks_for(self, new: list[Rotation], empty: list[Rotation]) -> Iterator[Track | None]:
        finder, context = self._finder, self._context
        if not self._is_fresh:
            past = passed_over_by_version_1(new, finder)
        else:
            past = [r for r in new if context.find_start or not context.catalog.wants(r.entry.path)]
        for entry, _ in past:
            yield self._begin(entry, at_end=True)
        for item in with_gaps(
            [rotation for rotation in new if rotation not in past], empty, finder
        ):
            if isinstance(item, str):
                yield Track(gap=item)
            else:
                yield self._begin(item, at_end=finder.is_opaque(item))

    def _begin(self, entry: Entry, *, at_end: bool) -> Track | None:
        def begin(file: LogFile) -> Track:
            track = Track.begun(entry, file, file.head(), self._context.now)
            if at_end:
                track.pass_over(file)
            return track

        return self._finder.ask(entry, begin)

    def _live_track(self) -> tuple[Track | None, Log | None]:
        """The track that has the log's name now, and the log that it has to be taken from."""
        finder, live = self._finder, self._sighting.live
        if not live:
            self._check_absence()
            return None, None
        if not finder.is_free(live):
            return next(t for t, entry in finder.found.items() if live.is_same_file(entry)), None
        if owner := finder.other_owner(live):
            other, track = owner
            stays = other.may_rotate_to(live.path) or live.is_same_file(look_up(other.path))
            return (None, None) if stays or track.gap else (track, other)
        return finder.ask(live, lambda file: self._begin_live(live, file)), None

    def _begin_live(self, entry: Entry, file: LogFile) -> Track:
        track = Track.begun(entry, file, self._live_head(file), self._context.now)
        find_start = self._context.find_start if self._is_fresh else None
        if file.is_opaque:
            track.pass_over(file)
            track.gap, track.is_closed = "it is damaged, or is not in gzip, bzip2 or xz", False
        elif find_start and file.is_archive:
            track.pass_over(file)
        elif find_start and not track.is_blank:
            track.place = track.delivered = Place.at(file, find_start(file))
        return track

    def _live_head(self, file: LogFile) -> bytes:
        if file.is_archive:
            return file.head()
        if not self._sighting.glance:
            raise Displaced
        return self._sighting.glance.head

    def _check_absence(self) -> None:
        """A log may well be missing. It is a failure if we may not look, or it is no file."""
        path, retries = self._log.path, self._log.retries
        try:
            refuse_special(path)
        except OSError as error:
            if isinstance(retries.failure(path, error, self._context.now), Later):
                raise Later from error
        else:
            retries.succeeded(path)

    def _look_into(self, track: Track, entry: Entry) -> _Update | None:
        """None if there is nothing to learn from opening it."""
        finder, offset = self._finder, track.place.offset
        own, is_cut = finder.held_file(track), track in finder.cut_short
        is_as_it_was = entry.version == track.entry.version and not track.is_suspect
        # A position may have been saved between a late write and its reading.
        may_have_grown = track.is_closed and not track.entry.path and entry.size > offset
        if (
            is_as_it_was
            and not track.is_blank
            and (is_compressed(entry.path) or not may_have_grown)
        ):
            return None
        if (own and not entry.is_same_file(own.entry())) or is_compressed(track.entry.path):
            return None

        def look(file: LogFile) -> _Update | None:
            if file.is_opaque or (file.is_archive and track.is_closed and not offset):
                return None
            if track.is_blank and entry == finder.live:
                return _Update(head := self._live_head(file), track.place, has_more=bool(head))
            head = file.head()
            if not (is_cut or own or track.is_in(file)):
                raise Displaced
            place = Place.at(file, min(offset, file.size()) if is_cut else offset)
            has_more = file.skip_nuls(offset) is not None
            return _Update(head, place._replace(skipping=track.place.skipping), has_more)

        return finder.ask(entry, look)

    def _confirm_live(self, *, has_arrivals: bool) -> None:
        """After a truncation in the middle of the scan, its copy would seem to be new."""
        (live, glance, _), known = self._sighting, self._log.live
        if live and glance and self._finder.ask(live, glance.is_outdated_by):
            raise Displaced
        is_in_place = has_arrivals and known and self._finder.found.get(known) == live
        if live and known and is_in_place and self._finder.ask(live, known.is_in) is False:
            known.is_suspect = True
            raise Displaced

    # Making it so

    def _move(self, track: Track, entry: Entry, update: _Update | None) -> None:
        if track not in self._finder.held:
            self._context.open_files.close(track)
            track.is_copy |= entry.inode != track.entry.inode and entry != self._finder.live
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
        finder, now = self._finder, self._context.now
        if own := finder.held_file(track):
            track.entry = own.entry()._replace(path="")
            return
        self._context.open_files.close(track)
        if track.is_blank:
            # If it has content by now, it is among the new rotations.
            track.may_be_longer = False
        elif finder.had_name(track) and not (track.is_closed or finder.is_truncated(track)):
            # It may be on its way to another name. A copy would have been there first.
            track.missing_since = now
        if track.missing_since is None or now >= track.missing_since + GAP_PATIENCE:
            track.missing_since = None
            if not track.is_owed:
                track.end = track.place.offset
        track.entry = track.entry._replace(path="")

    def _take_over(self, track: Track, former: Log) -> None:
        """The file was renamed from one log's name to another's."""
        assert self._finder.live
        former.tracks = tuple(other for other in former.tracks if other is not track)
        former.live = None if former.live is track else former.live
        track.entry, track.missing_since = self._finder.live, None
        track.end, track.is_closed = None, False

    def _publish(self, arrivals: list[Track], live: Track | None, watermark: int) -> None:
        log, context, finder = self._log, self._context, self._finder
        if log.live and log.live is not live:
            log.live.active_at = context.now
            context.open_files.mark_busy(log.live)
        if live and not is_compressed(log.path):
            live.end = None
        newest = [*arrivals, live] if live else arrivals
        for track in newest:
            if track not in log.tracks:
                context.owners.add(log, track)
        if log.phase is not Phase.WATCHED:
            log.strangers = {(e.path, e.inode) for e, _ in finder.rotations if finder.is_free(e)}
        tracks = [*(track for track in log.tracks if track is not live), *newest]
        tracks, log.watermark = forget_oldest(tracks, live, watermark, context.catalog.wants)
        log.tracks, log.live, log.phase = tuple(tracks), live, Phase.WATCHED
        log.retries.forget([entry for entry, _ in finder.rotations], log.path)
