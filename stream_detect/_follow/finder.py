"""Where each of a log's tracks is now. It only looks, and moves no track."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from stream_detect._follow.files import Entry, LogFile, look_up
from stream_detect._follow.fingerprint import Head, is_prefix
from stream_detect._follow.logs import Catalog, Log, Phase
from stream_detect._follow.names import Certainty, is_compressed
from stream_detect._follow.order import oldest_first
from stream_detect._follow.retries import Unreadable
from stream_detect._follow.survey import Listing, Rotation, Sighting
from stream_detect._follow.tracks import Track

T = TypeVar("T")


class Owners:
    """The tracks of all logs by inode, made only if an unknown file turns up."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def _by_inode(self) -> defaultdict[int, list[tuple[Log, Track]]]:
        index = defaultdict(list)
        for log in self._catalog.logs.values():
            for track in log.tracks:
                index[track.entry.inode].append((log, track))
        return index

    def add(self, log: Log, track: Track) -> None:
        self._by_inode[track.entry.inode].append((log, track))

    def of(self, inode: int) -> Iterator[tuple[Log, Track]]:
        return ((log, track) for log, track in self._by_inode[inode] if track in log.tracks)


class Finder:
    def __init__(
        self, log: Log, sighting: Sighting, listing: Listing, owners: Owners, now: float
    ) -> None:
        self.log, self._listing, self._owners, self.now = log, listing, owners, now
        self.live = sighting.live
        self.rotations = sighting.rotations
        self._by_inode: defaultdict[int, list[Entry]] = defaultdict(list)
        for entry in filter(None, [self.live, *(entry for entry, _ in self.rotations)]):
            self._by_inode[entry.inode].append(entry)
        self.tracks = [track for track in log.tracks if not track.is_only_a_gap]
        self.found: dict[Track, Entry] = {}
        #: Tracks whose open file still has their content, whether or not it has a name.
        self.held: set[Track] = set()
        #: Tracks whose copy ends before the place that they had been read to.
        self.cut_short: set[Track] = set()
        self._taken: set[tuple[int, int]] = set()

    def find_tracks(self) -> None:
        for track in self.tracks:
            if not (file := track.file):
                continue
            if track.is_blank and not file.entry().is_same_file(self.live):
                track.know_head(file.head())
            if file.is_archive or track.is_in(file):
                self.held.add(track)
        # The surest evidence first, so that among files that are alike each gets its own.
        for search in (
            self._unchanged,
            self._archived_unchanged,
            self._same_inode,
            self._copied_whole,
            self._copied,
            self._copied_in_part,
            self._renamed,
        ):
            for track in sorted(self.tracks, key=lambda track: (track.is_closed, -track.head.size)):
                if track not in self.found and (entry := next(search(track), None)):
                    self._claim(track, entry)

    def find_replacement(self) -> None:
        """rsync puts a longer copy, with another inode, in the live file's place."""
        track, live = self.log.live, self.live
        if not (track and live) or track in self.found or track.is_blank or not self.is_free(live):
            return
        own = self.held_file(track)
        if (own and not own.is_deleted()) or self.other_owner(live):
            return
        if self._holds(live, track):
            self.held.discard(track)
            self._claim(track, live)

    def held_file(self, track: Track) -> LogFile | None:
        return track.file if track in self.held else None

    def rotation_of(self, track: Track) -> Rotation | None:
        return next((r for r in self.rotations if r.entry == self.found.get(track)), None)

    def is_truncated(self, track: Track) -> bool:
        """For a track that was not found: whether the log still has its inode."""
        return self.live is not None and self.live.inode == track.entry.inode

    def is_opaque(self, entry: Entry) -> bool:
        return bool(self.ask(entry, lambda file: not file.is_empty() and file.is_opaque))

    def _claim(self, track: Track, entry: Entry) -> None:
        self.found[track] = entry
        self._taken.add((entry.device, entry.inode))
        if track in self.held and self._is_longer(entry, track):
            self.held.remove(track)

    def is_free(self, entry: Entry) -> bool:
        return (entry.device, entry.inode) not in self._taken

    def ask(self, entry: Entry, question: Callable[[LogFile], T]) -> T | None:
        """None if the file cannot be opened, and that has been reported."""
        retries = self.log.retries
        try:
            with retries.open(entry, self.now) as file, retries.reading(file, self.now):
                return question(file)
        except Unreadable:
            return None

    def is_copy_of(self, entry: Entry, track: Track) -> bool:
        """Whether all of `entry` is also at the start of a track that can still be read."""
        if (own := self.held_file(track)) and not own.is_archive:
            return bool(self.ask(entry, lambda part: is_prefix(part, own)))
        return track in self.found and self.is_start_of(entry, self.found[track])

    def is_start_of(self, part: Entry, whole: Entry) -> bool:
        return bool(self.ask(whole, lambda file: self.ask(part, lambda p: is_prefix(p, file))))

    def other_owner(self, entry: Entry) -> tuple[Log, Track] | None:
        """Another log's track, if this is its file."""
        for log, track in self._owners.of(entry.inode):
            if log is self.log:
                continue
            if track.file:
                is_its = entry.is_same_file(track.file.entry()) or entry == track.entry
            else:
                # A file on another device can have the same number.
                at_home = look_up(track.entry.path or log.path)
                is_twin = (
                    at_home and at_home.inode == entry.inode and at_home.device != entry.device
                )
                is_alias = entry.is_same_file(at_home) and at_home and at_home.path != entry.path
                is_its = not is_twin and bool(is_alias or self._holds_content(entry, track))
            if is_its:
                return log, track
        return None

    def _is_longer(self, entry: Entry, track: Track) -> bool:
        own = track.file
        if not own or own.is_archive or entry.is_same_file(own.entry()) or entry == track.entry:
            return False
        return bool(self.ask(entry, lambda file: file.read_at(own.size(), 1)))

    def _holds_content(self, entry: Entry, track: Track) -> bool:
        if track.is_blank:
            return entry.path == track.entry.path
        if entry.version == track.entry.version:
            return True
        is_plausible = entry == self.live or entry.path == track.entry.path
        return is_plausible and self._holds(entry, track)

    def _unchanged(self, track: Track) -> Iterator[Entry]:
        if track in self.held and track.file:
            own = track.file.entry()
            yield from filter(own.is_same_file, self._with_inode(track, own.inode))
        if not (track.is_suspect or track.is_blank):
            entries = self._with_inode(track, track.entry.inode)
            yield from (entry for entry in entries if entry.version == track.entry.version)

    def _archived_unchanged(self, track: Track) -> Iterator[Entry]:
        """Comes before the inode, which a later file with the same start may have been given."""
        for entry in self._unclaimed(track):
            is_as_old = entry.modified == self._modified(track)
            if is_as_old and is_compressed(entry.path) and self._holds(entry, track):
                yield entry

    def _same_inode(self, track: Track) -> Iterator[Entry]:
        return self._confirmed(track, self._by_inode.get(track.entry.inode, []))

    def _renamed(self, track: Track) -> Iterator[Entry]:
        """Comes last, as the inode may by now be that of another log with the same start."""
        entries = self._with_inode(track, track.entry.inode)
        return self._confirmed(track, (e for e in entries if not is_compressed(e.path)))

    def _confirmed(self, track: Track, entries: Iterable[Entry]) -> Iterator[Entry]:
        if track in self.held or not (self.had_name(track) or track.missing_since):
            return
        for entry in filter(self.is_free, entries):
            if entry == self.live and track is not self.log.live:
                continue
            if (entry == self.live) if track.is_blank else self._holds(entry, track):
                yield entry

    def _copied_whole(self, track: Track) -> Iterator[Entry]:
        def ends_there(file: LogFile) -> bool:
            return track.is_in(file) and not file.read_at(track.place.offset, 1)

        for entry in self._copies(track):
            if entry.modified == self._modified(track) and self._holds(entry, track):
                yield entry
        if track.is_closed:
            yield from (entry for entry in self._copies(track) if self.ask(entry, ends_there))

    def _copied(self, track: Track) -> Iterator[Entry]:
        yield from (entry for entry in self._copies(track) if self._holds(entry, track))
        if self.log.phase is Phase.RESUMED and track is self.log.live:
            # logrotate gives an archive the time that its file had before any late write.
            older = [e for e in self._unclaimed(track) if e.modified < self.log.watermark]
            yield from (e for e in older[-1:] if is_compressed(e.path) and self._holds(e, track))

    def _copied_in_part(self, track: Track) -> Iterator[Entry]:
        """A copy that was made before the last lines that we read were written."""

        def is_start(file: LogFile) -> bool:
            head = file.head()
            is_alike = (
                track.head_bytes.startswith(head) or Head.of(head[: track.head.size]) == track.head
            )
            is_shorter = len(head) < track.head.size or file.size() < track.place.offset
            return bool(head) and is_alike and is_shorter

        if track in self.held:
            yield from (e for e in self._copies(track) if self.is_copy_of(e, track))
        elif self.is_truncated(track) and track is self.log.live:
            for entry in self._copies(track):
                if self.ask(entry, is_start):
                    self.cut_short.add(track)
                    yield entry

    def _with_inode(self, track: Track, inode: int) -> Iterator[Entry]:
        entries = self._by_inode.get(inode)
        if not entries and (entry := look_up(track.entry.path)) and entry.inode == inode:
            entries = [entry]
        return filter(self.is_free, entries or self._listing.with_inode(self.log, inode))

    def _unclaimed(self, track: Track) -> list[Entry]:
        if track.is_blank:
            return []
        return [entry for entry, _ in self._possible_copies if self.is_free(entry)]

    @cached_property
    def _possible_copies(self) -> list[Rotation]:
        return [
            Rotation(entry, stamp)
            for entry, stamp in oldest_first(self.rotations, self.rotations)
            if stamp.certainty is not Certainty.DOUBTFUL
            or not ((entry.path, entry.inode) in self.log.strangers or self.other_owner(entry))
        ]

    def _copies(self, track: Track) -> Iterator[Entry]:
        since = min(self.log.watermark, self._modified(track) or self.log.watermark)
        # A file that was gone at the last scan may yet turn up compressed, but not as it was.
        may_be_plain = not track.is_closed or self.had_name(track)
        for entry in self._unclaimed(track):
            if entry.modified >= since and (may_be_plain or is_compressed(entry.path)):
                yield entry

    def had_name(self, track: Track) -> bool:
        return bool(track.entry.path) or self.log.phase is Phase.RESUMED

    def _modified(self, track: Track) -> int:
        file = self.held_file(track)
        return (file.entry() if file else track.entry).modified

    def _holds(self, entry: Entry, track: Track) -> bool:
        def check(file: LogFile) -> bool:
            # An open file shows more of itself than we have read.
            own = self.held_file(track)
            if own and not own.is_archive:
                return not file.is_opaque and is_prefix(own, file)
            return track.is_in(file)

        return bool(self.ask(entry, check))
