"""What is on disk for some logs, at one moment: each one's live file, and its candidates."""

import os
from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from stream_detect._follow.files import Entry, Incomplete, LogFile, look_up, open_file
from stream_detect._follow.fingerprint import Head, Place, matches
from stream_detect._follow.logs import Catalog, Log
from stream_detect._follow.names import Stamp, uncompressed
from stream_detect._follow.patterns import list_folder


class Rotation(NamedTuple):
    entry: Entry
    stamp: Stamp


class Glance(NamedTuple):
    """The live file's content, from before the listing.

    If it still holds afterwards, no copytruncate has made a copy that the listing lacks.
    """

    head: bytes
    end: Place

    def is_outdated_by(self, file: LogFile) -> bool:
        is_filled = not (self.head or file.is_empty())
        return is_filled or not matches(file, Head.of(self.head), self.end)


class Sighting(NamedTuple):
    live: Entry | None
    #: None if the live file has not changed, or cannot be read.
    glance: Glance | None
    rotations: list[Rotation]


class Listing:
    """Lists each folder once, however many logs it holds."""

    def __init__(self) -> None:
        self._entries: dict[str, list[os.DirEntry[str]]] = {}
        self._names: dict[str, list[str]] = {}
        self._inodes: dict[str, dict[int, str]] = {}
        self._rotation_folders: dict[tuple[str, ...], set[str]] = {}

    def candidates(self, log: Log) -> dict[str, Stamp]:
        prefixes = [prefix for naming in log.namings() for prefix in naming.prefixes()]
        paths = {
            os.path.join(folder, name)
            for folder in self.folders(log)
            for prefix in prefixes
            for name in self._starting_with(folder, prefix)
        }
        paths.update(
            os.path.join(folder, os.path.basename(log.path)) for folder in self.folders(log)
        )
        return {path: stamp for path in sorted(paths) if (stamp := log.may_rotate_to(path))}

    def with_inode(self, log: Log, inode: int) -> Iterator[Entry]:
        """Under any name at all."""
        for folder in self.folders(log):
            if folder not in self._inodes:
                self._inodes[folder] = {}
                for item in self._list(folder):
                    with suppress(OSError):
                        self._inodes[folder][item.inode()] = item.path
            path = self._inodes[folder].get(inode)
            if path and (entry := look_up(path)) and entry.inode == inode:
                yield entry

    def folders(self, log: Log) -> set[str]:
        homes = tuple(log.homes())
        if homes not in self._rotation_folders:
            elsewhere = [folder for glob in log.rotation_globs() for folder in glob.folders()]
            self._rotation_folders[homes] = {*homes, *elsewhere}
        return self._rotation_folders[homes]

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        if folder not in self._entries:
            self._entries[folder] = list_folder(folder)
        return self._entries[folder]

    def _starting_with(self, folder: str, prefix: str) -> Iterator[str]:
        if folder not in self._names:
            self._names[folder] = sorted(item.name for item in self._list(folder))
        names = self._names[folder]
        rest = map(names.__getitem__, range(bisect_left(names, prefix), len(names)))
        return takewhile(lambda name: name.startswith(prefix), rest)


def survey(logs: Collection[Log], catalog: Catalog) -> tuple[dict[Log, Sighting], Listing]:
    """A log that was rotated meanwhile is left out, as its listing may have missed files."""
    glances = {log: _glance(log, catalog) for log in logs}
    first = Listing()
    found = {log: _rotations(log, first) for log in logs}
    second = Listing()
    sightings = {}
    for log, (live, glance) in glances.items():
        rotations = _rotations(log, second)
        if _identities(rotations) == _identities(found[log]) and _is_still(log, live):
            sightings[log] = Sighting(live, glance, _own(log, live, rotations, catalog))
    return sightings, second


def _glance(log: Log, catalog: Catalog) -> tuple[Entry | None, Glance | None]:
    if os.path.islink(log.path) and (target := os.path.realpath(log.path)) != log.target:
        catalog.retarget(log, target)
    if not (live := look_up(log.path)):
        return None, None
    track = log.live
    if track and not (track.is_blank or track.is_suspect) and track.entry.version == live.version:
        return live, None
    # The scan opens it again, and deals with any failure.
    with suppress(OSError, Incomplete), open_file(log.path) as file:
        return file.entry(), Glance(
            file.head(), Place.at(file, 0 if file.is_archive else live.size)
        )
    return live, None


def _rotations(log: Log, listing: Listing) -> list[Rotation]:
    candidates = listing.candidates(log).items()
    return [Rotation(entry, stamp) for path, stamp in candidates if (entry := look_up(path))]


def _identities(rotations: list[Rotation]) -> list[tuple[str, int]]:
    return [(entry.path, entry.inode) for entry, _ in rotations]


def _is_still(log: Log, live: Entry | None) -> bool:
    now = look_up(log.path)
    return now.is_same_file(live) if now else not live


def _own(
    log: Log, live: Entry | None, rotations: list[Rotation], catalog: Catalog
) -> list[Rotation]:
    """Without the live file, an archive that is still being made, and what fits a log better."""
    others = [rotation for rotation in rotations if not rotation.entry.is_same_file(live)]
    paths = {entry.path for entry, _ in others}

    def is_own(path: str) -> bool:
        plain = uncompressed(path)
        return (plain == path or plain not in paths) and not any(
            other.tracks and len(other.naming.stem) > len(log.naming.stem) and not other.target
            for other, _ in catalog.rotating_to(path)
        )

    return [rotation for rotation in others if is_own(rotation.entry.path)]
