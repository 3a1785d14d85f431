"""`tail`: the follower's events, turned into lines on the event loop."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from copy import copy
from functools import partial
from typing import Any, Self, Unpack

import anyio

from stream_detect._aio.batched import BatchedStream
from stream_detect._aio.decoding import LINE_DELAY, checked_delay
from stream_detect._aio.loops import file_work, warm_up
from stream_detect._aio.tail.file_lines import FileLines
from stream_detect._aio.tail.follower import Chunk, Closed, Follower, Opened, Track
from stream_detect._aio.tail.position import dump, parse
from stream_detect._decoder import Decoder
from stream_detect._hints import DecoderOptions
from stream_detect._lines import DEFAULT_MAX_LINE, LineSplitter
from stream_detect._result import Detection, Replacements

#: Seconds between polls: short after news, doubling while there is none.
_SHORTEST_PAUSE = 0.005
_LONGEST_PAUSE = 0.1


class TailStream(BatchedStream):
    """What `tail` returns. It runs no task of its own: files are read while a line is awaited."""

    def __init__(
        self,
        follower: Follower,
        open_lines: partial[FileLines],
        idle_decoder: Decoder,
        position: dict[str, Any] | None,
    ) -> None:
        super().__init__()
        self._follower = follower
        self._open_lines = open_lines
        self._last_decoder = idle_decoder
        #: What `position` gives before the files are open and after they are closed.
        self._resting_position = position
        self._watermark: int | None = None
        self._files: dict[Track, FileLines] = {}
        #: The file that has work to do, and that the lines in `_ready` come from.
        self._current: Track | None = None
        self._closed_files_replacements = Replacements()
        self._pause = _SHORTEST_PAUSE
        weakref.finalize(self, follower.close, wait=False)

    @property
    def position(self) -> dict[str, Any] | None:
        """A JSON-ready value just past the last line delivered, to pass as `position=`."""
        if self._closed or self._watermark is None:
            return self._resting_position
        bookmarks = (
            file.bookmark(len(self._ready) if track is self._current else 0)
            for track, file in self._files.items()
        )
        return dump(bookmarks, self._watermark)

    @property
    def result(self) -> Detection:
        """The best answer for the file that the last line came from."""
        return self._last_decoder.result

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD, each with its offset in its own file."""
        total = copy(self._closed_files_replacements)
        for file in self._files.values():
            file.add_replacements_to(total)
        return total

    async def __aenter__(self) -> Self:
        """Open the file now, which fixes where `from_end` starts."""
        await warm_up()
        await file_work(self._follower.start)
        events = self._follower.events
        # A gap is for iteration to report, so that the caller can go on after it.
        if events and isinstance(events[0], Opened) and not events[0].gap:
            self._handle_next_event()
        return self

    async def aclose(self) -> None:
        """Close the files. `position` keeps its value."""
        if not self._closed:
            self._resting_position = self.position
            self._closed = True
            self._ready = []
            with anyio.CancelScope(shield=True):
                await file_work(self._follower.close)

    async def _next_batch(self) -> list[str]:
        await warm_up()
        while not self._closed:
            if self._current:
                file = self._files[self._current]
                if lines := await file.next_lines():
                    self._last_decoder = file.decoder
                    return lines
                if file.finished:
                    file.add_replacements_to(self._closed_files_replacements)
                    del self._files[self._current]
                self._current = None
            elif track := self._track_to_flush():
                self._files[track].flush()
                self._current = track
            elif self._follower.events:
                self._handle_next_event()
            else:
                await self._wait_for_news()
        return []

    def _track_to_flush(self) -> Track | None:
        """A file whose held lines are overdue, or would be overtaken by another file's."""
        events = self._follower.events
        next_track = events[0].track if events and isinstance(events[0], Chunk) else None
        for track, file in self._files.items():
            if file.is_on_the_clock and (
                next_track is not track if next_track else file.deadline() <= anyio.current_time()
            ):
                return track
        return None

    def _handle_next_event(self) -> None:
        self._pause = _SHORTEST_PAUSE
        match self._follower.events.popleft():
            case Opened(openings, watermark, gap):
                self._watermark = watermark
                for opening in openings:
                    self._files[opening.track] = self._open_lines(opening)
                if gap:
                    raise gap
            case Chunk(track, place, data, watermark):
                self._watermark = watermark
                self._files[track].add(place, data)
                self._current = track
            case Closed(track):
                self._files[track].end()
                self._current = track

    async def _wait_for_news(self) -> None:
        await file_work(self._follower.poll)
        if not self._follower.events:
            deadlines = [file.deadline() for file in self._files.values()]
            await anyio.sleep_until(min([anyio.current_time() + self._pause, *deadlines]))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)


def tail(
    path: str | os.PathLike[str],
    *,
    from_end: bool = False,
    position: Mapping[str, Any] | None = None,
    keepends: bool = False,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> TailStream:
    """Follow a log file for ever, through rotation, truncation and deletion, giving its lines.

    It starts at `position`, an earlier value of `stream.position`, if there is one; else at the
    end if `from_end`; else at the start. The other options are those of `lines`, with `mixed=True`
    as the default.
    """
    options.setdefault("mixed", True)
    # A log that starts by quoting a meta tag is not a web page.
    options["content_type"] = options.get("content_type") or "text/plain"
    if (candidates := options.get("candidates")) and not isinstance(candidates, str):
        options["candidates"] = list(candidates)
    # Made now, so that bad options fail here and not at the first file.
    idle_decoder = Decoder(**options)
    LineSplitter(max_line=max_line)
    delay = checked_delay(max_delay, LINE_DELAY)
    saved = None if position is None else parse(position)
    path = os.path.join(os.getcwd(), os.fsdecode(path))
    return TailStream(
        Follower(path, options, from_end=from_end, position=saved),
        partial(FileLines, keepends=keepends, max_line=max_line, max_delay=delay),
        idle_decoder,
        dump(*saved) if saved else None,
    )
