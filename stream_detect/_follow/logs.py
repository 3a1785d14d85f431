"""A log, which is a name with the tracks that have had it, and the catalog of a follower's logs."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto

from stream_detect._follow.files import look_up
from stream_detect._follow.fingerprint import Place
from stream_detect._follow.names import Certainty, Naming, Stamp, possible_stems
from stream_detect._follow.patterns import Glob, Patterns
from stream_detect._follow.position import Position
from stream_detect._follow.retries import Retries
from stream_detect._follow.tracks import Track


class Phase(Enum):
    #: Following starts now: what has been rotated already is not wanted.
    FRESH = auto()
    #: Nobody was watching since the position was saved.
    RESUMED = auto()
    WATCHED = auto()


class Log:
    def __init__(self, path: str, name: str, rotations: str | None, watermark: int = 0) -> None:
        self.path = path
        #: The path as the caller spelled it.
        self.name = name
        self.phase = Phase.WATCHED
        self.watermark = watermark
        #: Oldest first. Replaced whole, and after the watermark, so a position needs no lock.
        self.tracks: tuple[Track, ...] = ()
        #: The track that had the log's name at the last scan.
        self.live: Track | None = None
        #: Files that are named somewhat like rotations, but were there from the start.
        self.strangers: set[tuple[str, int]] = set()
        self.retries = Retries()
        self.folder = os.path.dirname(path)
        self.naming = Naming.of(os.path.basename(path))
        #: Where the path leads, if it is a link.
        self.target: str | None = None
        self.rotations = rotations

    def restore(self, position: Position) -> None:
        files = [
            Track.resumed(bookmark, finished=False) if bookmark else Track(gap="a rotation")
            for bookmark in position.files
        ]
        finished = [Track.resumed(bookmark, finished=True) for bookmark in position.finished]
        self.phase, self.watermark = Phase.RESUMED, position.watermark
        self.tracks = (*finished, *files)
        self.live = files[-1] if files and position.files[-1] else None

    def position(self, reading: Track | None = None, at: Place | None = None) -> Position:
        """As far as the consumer has come, which in the track `reading` is `at`."""
        return self.locate(reading, at)[0]

    def locate(self, reading: Track | None, at: Place | None) -> tuple[Position, int]:
        """The position, and the index of `reading` in its files."""
        tracks = self.tracks
        position, index = Position(self.watermark, [], []), -1
        for track in tracks:
            place = at if at and track is reading else track.delivered
            bookmark = track.bookmark(place)
            if track.is_only_a_gap:
                position.files.extend([None] if track.gap else [])
            elif track is reading or not track.is_finished_at(place):
                index = len(position.files) if track is reading else index
                position.files.append(bookmark)
            elif not track.is_blank:
                position.finished.append(bookmark)
        return position, index

    def note_write(self, path: str) -> None:
        """If the file that was written to is gone and we were not holding it, that is a loss."""
        entry = look_up(path)
        for track in self.tracks:
            is_its_name = path == track.entry.path or (track is self.live and path == self.target)
            if is_its_name and not (
                track.file or track.is_closed or track.entry.is_same_file(entry)
            ):
                track.may_be_longer = True

    def namings(self) -> list[Naming]:
        """A link's log rotates under the target's name, or the link moves to a later date."""
        if not self.target:
            return [self.naming]
        target = Naming.of(os.path.basename(self.target))
        return [*dict.fromkeys(filter(None, [self.naming, target, target.without_stamp()]))]

    def stamp(self, name: str) -> Stamp | None:
        return next(filter(None, (naming.stamp(name) for naming in self.namings())), None)

    def homes(self) -> list[str]:
        """The folders of the log and of its target."""
        return [*dict.fromkeys([self.folder, os.path.dirname(self.target or self.path)])]

    def rotation_globs(self) -> list[Glob]:
        """What `rotations=` names: files, or a folder of them."""
        if (pattern := self.rotations) is None:
            return []
        patterns = [pattern] if glob.has_magic(pattern) else [pattern, os.path.join(pattern, "*")]
        return [Glob(pattern, home) for home in self.homes() for pattern in patterns]

    def may_rotate_to(self, path: str) -> Stamp | None:
        folder, name = os.path.split(path)
        if path == self.path or not (stamp := self.stamp(name)):
            return None
        is_near = folder in self.homes() or any(g.matches(path) for g in self.rotation_globs())
        return stamp if is_near else None


class Catalog:
    def __init__(self, patterns: Patterns) -> None:
        self.patterns = patterns
        self.logs: dict[str, Log] = {}
        #: The state file and its helpers, which a pattern may well match.
        self.own_files: tuple[str, ...] = ()
        self._by_stem: defaultdict[tuple[str | None, str], set[Log]] = defaultdict(set)

    def add(self, log: Log) -> Log:
        self.logs[log.path] = log
        for key in self._keys(log):
            self._by_stem[key].add(log)
        return log

    def remove(self, log: Log) -> None:
        del self.logs[log.path]
        for key in self._keys(log):
            self._by_stem[key].discard(log)
            if not self._by_stem[key]:
                del self._by_stem[key]

    def retarget(self, log: Log, target: str) -> None:
        self.remove(log)
        log.target = target
        self.add(log)

    def wants(self, path: str) -> bool:
        return self.patterns.matches(path) and not self._is_own(path)

    def rotating_to(self, path: str) -> Iterator[tuple[Log, Stamp]]:
        """The logs of which `path` could be a rotation, or the target."""
        folder, name = os.path.split(path)
        keys = [(where, stem) for where in (folder, None) for stem in possible_stems(name)]
        for log in {log for key in keys for log in self._by_stem.get(key, ())}:
            if stamp := log.may_rotate_to(path):
                yield log, stamp

    def is_new_log(self, path: str) -> bool:
        """A match that is named like a rotation is read as part of its log."""
        return (
            path not in self.logs
            and self.wants(path)
            and all(stamp.certainty is Certainty.DOUBTFUL for _, stamp in self.rotating_to(path))
        )

    def _is_own(self, path: str) -> bool:
        names = map(os.path.basename, self.own_files)
        return os.path.basename(path) in names and os.path.realpath(path) in self.own_files

    @staticmethod
    def _keys(log: Log) -> set[tuple[str | None, str]]:
        folders: list[str | None] = [None] if log.rotations else [*log.homes()]
        return {(folder, naming.stem) for folder in folders for naming in log.namings()}
