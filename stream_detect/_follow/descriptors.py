"""Which files stay open, within one limit for the whole process."""

import sys
from typing import ClassVar

from stream_detect._follow.files import LogFile
from stream_detect._follow.tracks import Track
from stream_detect._tuning import DESCRIPTOR_SHARE, MOST_OPEN_FILES


def _limit() -> int:
    if sys.platform == "win32":
        return MOST_OPEN_FILES
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if allowed == resource.RLIM_INFINITY:
        return MOST_OPEN_FILES
    return min(int(allowed * DESCRIPTOR_SHARE), MOST_OPEN_FILES)


class OpenFiles:
    """One follower's. Idle logs may take half of the limit; the rest is for unread files."""

    _everywhere: ClassVar[set[Track]] = set()

    def __init__(self) -> None:
        self._limit = _limit()
        self._tracks: set[Track] = set()
        #: Live files that have been read to their end, longest idle first.
        self._idle: dict[Track, None] = {}

    @property
    def has_room(self) -> bool:
        return len(self._everywhere) < self._limit

    @property
    def is_overdrawn(self) -> bool:
        return len(self._everywhere) > self._limit

    def add(self, track: Track, file: LogFile) -> None:
        track.file = file
        self.mark_busy(track)
        self._tracks.add(track)
        self._everywhere.add(track)
        self._close_idle()

    def mark_idle(self, track: Track) -> None:
        self._idle[track] = None
        self._close_idle()

    def mark_busy(self, track: Track) -> None:
        self._idle.pop(track, None)

    def close(self, track: Track) -> None:
        if track.file:
            track.file.close()
            track.file = None
        self._tracks.discard(track)
        self._everywhere.discard(track)
        self._idle.pop(track, None)

    def close_all(self) -> None:
        for track in list(self._tracks):
            self.close(track)

    def _close_idle(self) -> None:
        while self._idle and len(self._everywhere) > self._limit // 2:
            self.close(next(iter(self._idle)))
