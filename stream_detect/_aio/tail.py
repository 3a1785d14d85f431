"""`tail` and `follow`: two async faces of the feed in `_follow/`."""

import inspect
import math
import os
import re
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from time import monotonic, time
from types import TracebackType
from typing import Any, Self, TypeAlias, TypeVar, Unpack

import anyio

from stream_detect._aio.batched import BatchedLines, BatchedStream
from stream_detect._aio.loops import threadsafe
from stream_detect._errors import GapError
from stream_detect._follow import storage
from stream_detect._follow.decoding import Lines
from stream_detect._follow.feed import Feed
from stream_detect._follow.logs import Log
from stream_detect._follow.options import Options
from stream_detect._follow.paths import Selection, absolute
from stream_detect._follow.reading import Trouble
from stream_detect._follow.waits import logger
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Replacements
from stream_detect._streams.lines import DEFAULT_MAX_LINE, Line

T = TypeVar("T")
_Path: TypeAlias = str | os.PathLike[str]

_MOST_GAPS = 1000


class _LogStream(BatchedStream[T]):
    """Leaves reading and decoding to a worker thread, and waits on the event loop."""

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._result = feed.options.first_result
        self._news: anyio.Event | None = None
        weakref.finalize(self, feed.abandon)

    @property
    def result(self) -> Detection:
        """The best answer for the file that the last line came from."""
        return self._result

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD, each with its offset in its own file."""
        return self._feed.decoders.replacements

    async def __aenter__(self) -> Self:
        """Open the files now, which fixes where `from_end` starts."""
        try:
            await self._start()
        except BaseException:
            await self._close()
            raise
        return self

    async def _start(self) -> None:
        if not self._feed.is_started:
            try:
                await anyio.to_thread.run_sync(self._feed.start)
            except Exception:
                await self._close()
                raise

    async def _close(self) -> None:
        if not self._closed:
            self._closed, self._ready = True, []
            if self._news:
                self._news.set()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._feed.close)

    async def _next_item(self, deadline: float = math.inf) -> Lines | Trouble | None:
        """None once it is closed, or when nothing has come by the deadline."""
        await self._start()
        feed = self._feed
        while not (self._closed or feed.is_closed):
            if item := feed.take():
                self._result = item.result if type(item) is Lines else self._result
                return item
            if feed.timeout() <= 0:
                await anyio.to_thread.run_sync(feed.fill)
            elif (patience := deadline - monotonic()) > 0:
                await self._wait_for_news(patience)
            else:
                break
        return None

    async def _wait_for_news(self, patience: float) -> None:
        feed = self._feed
        self._news = anyio.Event()
        feed.on_news = threadsafe(self._news.set)
        try:
            if not feed.items:
                with anyio.move_on_after(min(feed.timeout(), patience)):
                    await self._news.wait()
        finally:
            feed.on_news = None


class TailStream(_LogStream[str], BatchedLines):
    """What `tail` returns."""

    def __init__(self, feed: Feed, log: Log, *, is_resumed: bool) -> None:
        super().__init__(feed)
        self._log, self._is_resumed = log, is_resumed
        #: The lines that are being handed out, and their position once it has been asked for, with
        #: the index of their file in it.
        self._lines: Lines | None = None
        self._dumped: tuple[storage.Stored, int] | None = None
        self._undelivered_at_close = 0

    @property
    def position(self) -> dict[str, Any] | None:
        """A JSON-ready value just past the last line delivered, to pass as `position=`."""
        if lines := self._lines:
            if not self._dumped:
                position = storage.position_of(self._log, time(), lines.file)
                self._dumped = storage.dump(position), position.index_of(lines.file)
            undelivered = len(self._ready) + self._undelivered_at_close
            stored, index = self._dumped
            return storage.moved_to(stored, index, lines.batch.bounds()[-1 - undelivered])
        if not (self._feed.is_started or self._is_resumed):
            return None
        return storage.dump(storage.position_of(self._log, time()))

    async def aclose(self) -> None:
        """Close the files. `position` keeps its value."""
        self._undelivered_at_close += len(self._ready)
        self._dumped = None
        await self._close()

    async def _next_batch(self) -> list[str]:
        # The feed passes these lines before anything can wait, so the log's own position is right.
        self._lines = self._dumped = None
        item = await self._next_item()
        if isinstance(item, Trouble):
            self._feed.ledger.finish(item)
            raise item.error
        self._lines = item
        return item.batch.lines if item else []

    def _want_records(self) -> None:
        self._feed.options.waits_for_lf = True

    def _batch_records(self) -> list[Line]:
        assert self._lines
        return self._lines.records()


class FollowStream(_LogStream[Line]):
    """What `follow` returns."""

    def __init__(
        self, feed: Feed, *, auto_commit: bool, on_gap: Callable[[GapError], object] | None
    ) -> None:
        super().__init__(feed)
        self._ledger, self._auto_commit, self._on_gap = feed.ledger, auto_commit, on_gap
        #: The line that was delivered last.
        self._in_hand: Line | None = None
        #: Lines that have been gathered for a batch, and since when.
        self._gathered: list[Line] = []
        self._gathered_at = 0.0
        #: Old lines are freed from here as fast as new ones are made. A whole batch of new ones
        #: would set off the garbage collector each time.
        self._recent: deque[list[Line]] = deque(maxlen=8)
        #: The latest gaps, oldest first. Each has the `path` of its log.
        self.gaps: list[GapError] = []

    @property
    def unread(self) -> int:
        """The bytes in the logs that are still to be delivered."""
        return sum(self.unread_by_path.values())

    @property
    def unread_by_path(self) -> dict[str, int]:
        """`unread` for each log, which is 0 for one that has been read to its end."""
        unread = self._feed.unread()
        for line in self._ready + self._gathered:
            unread[line.path or ""] += line.end - line.offset
        return dict(unread)

    def batches(self, max_lines: int = 1000, max_wait: float = 1.0) -> "Batches":
        """Lists of up to `max_lines` lines. None is empty, and no line waits over `max_wait`."""
        if not isinstance(max_lines, int) or max_lines < 1:
            raise ValueError(f"max_lines must be at least 1, not {max_lines!r}")
        if not max_wait >= 0:
            raise ValueError(f"max_wait must be zero or more seconds, not {max_wait!r}")
        return Batches(self, max_lines, max_wait)

    def commit(self, line: Line) -> None:
        """That line, and all that were delivered before it, are done. Any thread may call it."""
        if not isinstance(line, Line) or line.file_id is None:
            raise TypeError("commit takes a Line that this stream has delivered")
        self._check_open()
        self._ledger.commit(line)

    async def __aexit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        await self._leave(is_clean=exc_type is None)

    async def aclose(self) -> None:
        """Close the files and save the state. What is in hand is not done if an error unwinds."""
        await self._leave(is_clean=sys.exception() is None)

    async def _leave(self, *, is_clean: bool) -> None:
        if is_clean and not (self._closed or self._feed.is_closed):
            self._finish_with_lines_in_hand()
        await self._close()

    async def __anext__(self) -> Line:
        if self._auto_commit:
            self._ledger.acknowledge(self._in_hand)
        if not self._ready:
            await self._refill()
        self._in_hand = line = self._ready.pop()
        return line

    def _finish_with_lines_in_hand(self) -> None:
        if self._auto_commit and self._in_hand:
            self._ledger.commit(self._in_hand)

    async def _next_batch(self) -> list[Line]:
        self._finish_with_lines_in_hand()
        if self._gathered:
            lines, self._gathered = self._gathered, []
            return lines
        return await self._next_lines(math.inf)

    async def _gather(self, max_lines: int, max_wait: float) -> list[Line]:
        """The lines stay on the stream until they are returned, so cancelling loses none."""
        self._check_open()
        if self._busy:
            raise anyio.BusyResourceError("reading from")
        self._finish_with_lines_in_hand()
        gathered = self._gathered
        gathered[:0], self._ready = reversed(self._ready), []
        self._busy = True
        try:
            while len(gathered) < max_lines:
                deadline = self._gathered_at + max_wait if gathered else math.inf
                if not (lines := await self._next_lines(deadline)):
                    break
                self._gathered_at = self._gathered_at if gathered else monotonic()
                gathered += lines
                self._recent.append(lines)
                if monotonic() >= deadline and not self._feed.items:
                    break
        finally:
            self._busy = False
        self._check_open()
        self._gathered = gathered[max_lines:]
        del gathered[max_lines:]
        self._in_hand = gathered[-1] if gathered else self._in_hand
        return gathered

    async def _next_lines(self, deadline: float) -> list[Line]:
        while item := await self._next_item(deadline):
            if isinstance(item, Lines):
                return self._ledger.deliver(item)
            if item.gap:
                await self._report(item.gap)
                self._ledger.finish(item)
            elif self._gathered:
                # The lines before an error are delivered first.
                self._feed.items.appendleft(item)
                break
            else:
                raise item.error
        return []

    async def _report(self, gap: GapError) -> None:
        logger.warning("%s", gap)
        self.gaps.append(gap)
        del self.gaps[:-_MOST_GAPS]
        if self._on_gap and inspect.isawaitable(outcome := self._on_gap(gap)):
            await outcome


class Batches:
    """What `FollowStream.batches` returns."""

    def __init__(self, stream: FollowStream, max_lines: int, max_wait: float) -> None:
        self._stream, self._max_lines, self._max_wait = stream, max_lines, max_wait

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> list[Line]:
        if batch := await self._stream._gather(self._max_lines, self._max_wait):
            return batch
        raise StopAsyncIteration


def tail(
    path: _Path,
    *,
    from_end: bool = False,
    position: Mapping[str, Any] | None = None,
    rotations: _Path | None = None,
    partial_after: float | None = None,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> TailStream:
    """Follow a log file for ever, through rotation, truncation and deletion, giving its lines.

    It starts at `position`, an earlier value of `stream.position`, if there is one; else at the
    end if `from_end`; else at the start. `rotations` is a glob, from the log's folder, for where
    else its rotations go. A last line with no ending comes after `partial_after` silent seconds.
    The other options are those of `lines`, with `mixed=True` as the default.
    """
    checked = Options(
        last_lines=0 if from_end else None,
        rotations=_optional_path(rotations),
        partial_after=partial_after,
        keepends=keepends,
        max_line=max_line,
        max_delay=max_delay,
        delimiter=delimiter,
        **options,
    )
    name = os.fsdecode(path)
    saved = None if position is None else storage.load(position)
    feed = Feed(Selection.literal(full_path := absolute(name, os.getcwd())), checked)
    return TailStream(feed, feed.keep_to(full_path, name, saved), is_resumed=saved is not None)


def follow(
    patterns: _Path | Iterable[_Path],
    *,
    exclude: _Path | Iterable[_Path] = (),
    from_end: bool = False,
    ignore_older: float | None = None,
    state: _Path | None = None,
    auto_commit: bool = True,
    on_gap: Callable[[GapError], object] | None = None,
    multiline: str | re.Pattern[str] | None = None,
    rotations: _Path | None = None,
    partial_after: float | None = None,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> FollowStream:
    """Follow every log that matches one of the globs, now or later, giving its lines as `Line`s.

    `state` is a file in which to keep the place between runs. A line or a batch is done when the
    next is asked for, or with `auto_commit=False` when it is passed to `stream.commit`. `on_gap` is
    called with a `GapError` wherever lines may be missing. `ignore_older` passes over what is in
    files that have not changed for so many seconds. `multiline` is a regular expression that
    matches at the start of each event's first line. The other options are those of `tail`.
    """
    checked = Options(
        last_lines=0 if from_end else None,
        ignore_older=ignore_older,
        rotations=_optional_path(rotations),
        partial_after=partial_after,
        keepends=keepends,
        max_line=max_line,
        max_delay=max_delay,
        delimiter=delimiter,
        multiline=multiline,
        **options,
    )
    checked.waits_for_lf = True
    if not (include := _paths(patterns)):
        raise ValueError("patterns is empty: pass at least one glob, such as 'logs/*.log'")
    if on_gap is not None and not callable(on_gap):
        raise TypeError(f"on_gap must be a function, not {type(on_gap).__name__}")
    feed = Feed(
        Selection(include, _paths(exclude), os.getcwd()), checked, state=_optional_path(state)
    )
    return FollowStream(feed, auto_commit=auto_commit, on_gap=on_gap)


def _optional_path(path: _Path | None) -> str | None:
    return None if path is None else os.fsdecode(path)


def _paths(paths: _Path | Iterable[_Path]) -> list[str]:
    if isinstance(paths, str | bytes | os.PathLike):
        return [os.fsdecode(paths)]
    return [os.fsdecode(path) for path in paths]
