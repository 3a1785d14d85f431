"""`tail` and `follow`: two async faces of the follower in `_follow/`."""

import logging
import os
import re
import sys
import weakref
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Self, TypeAlias, TypeVar, Unpack

import anyio

from stream_detect._aio.batched import BatchedLines, BatchedStream
from stream_detect._aio.driving import Turns, next_batch
from stream_detect._aio.loops import threadsafe
from stream_detect._errors import GapError, LineTooLongError
from stream_detect._follow import position as stored_position
from stream_detect._follow import watcher
from stream_detect._follow.checkpoints import Batch, Checkpoints
from stream_detect._follow.follower import Follower
from stream_detect._follow.logs import Log, Phase
from stream_detect._follow.options import Options
from stream_detect._follow.patterns import Patterns, absolute
from stream_detect._follow.reader import Reader, gap_in
from stream_detect._hints import DecoderOptions
from stream_detect._result import Detection, Replacements
from stream_detect._streams.lines import DEFAULT_MAX_LINE, Line

T = TypeVar("T")
_Path: TypeAlias = str | os.PathLike[str]

_MOST_GAPS = 1000
_logger = logging.getLogger("stream_detect")


class _LogStream(BatchedStream[T]):
    """Decodes on the event loop, and leaves the files to a worker thread."""

    def __init__(self, follower: Follower, options: Options) -> None:
        super().__init__()
        self._follower = follower
        self._reader = Reader(follower, options)
        self._turns = Turns()
        self._news: anyio.Event | None = None
        weakref.finalize(self, follower.close, wait=False)

    @property
    def result(self) -> Detection:
        """The best answer for the file that the last line came from."""
        return self._reader.result

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD, each with its offset in its own file."""
        return self._reader.replacements

    async def __aenter__(self) -> Self:
        """Open the files now, which fixes where `from_end` starts."""
        try:
            await self._start()
        except BaseException:
            await self._close()
            raise
        return self

    async def _start(self) -> None:
        if not self._follower.is_started:
            await anyio.to_thread.run_sync(watcher.start, self._follower)

    async def _close(self) -> None:
        if not self._closed:
            self._closed, self._ready = True, []
            if self._news:
                self._news.set()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(watcher.close, self._follower)

    async def _next_lines(self) -> list[str]:
        await self._start()
        follower = self._follower
        while not self._closed:
            if isinstance(lines := await next_batch(self._reader, self._turns), list):
                return lines
            if follower.has_work:
                await anyio.to_thread.run_sync(follower.read)
            else:
                await self._wait_for_news()
        return []

    async def _wait_for_news(self) -> None:
        follower = self._follower
        self._news = anyio.Event()
        follower.on_news = threadsafe(self._news.set)
        try:
            if not (follower.has_work or follower.queue or self._closed):
                with anyio.move_on_after(self._reader.timeout()):
                    await self._news.wait()
        finally:
            follower.on_news = None


class TailStream(_LogStream[str], BatchedLines):
    """What `tail` returns."""

    def __init__(self, log: Log, follower: Follower, options: Options) -> None:
        super().__init__(follower, options)
        self._log = log
        self._undelivered_at_close = 0

    @property
    def position(self) -> dict[str, Any] | None:
        """A JSON-ready value just past the last line delivered, to pass as `position=`."""
        if positions := self._reader.positions:
            return positions(len(self._ready) + self._undelivered_at_close)
        if self._log.phase is Phase.FRESH:
            return None
        return self._reader.position(self._log, len(self._ready) + self._undelivered_at_close)

    async def aclose(self) -> None:
        """Close the files. `position` keeps its value."""
        self._undelivered_at_close += len(self._ready)
        await self._close()

    async def _next_batch(self) -> list[str]:
        lines = await self._next_lines()
        if self._closed:
            self._undelivered_at_close += len(lines)
        return lines

    def _want_records(self) -> None:
        self._reader.want_records()

    def _batch_records(self) -> list[Line]:
        assert self._reader.current
        return self._reader.current.records()


class FollowStream(_LogStream[Line]):
    """What `follow` returns."""

    def __init__(
        self, follower: Follower, options: Options, checkpoints: Checkpoints | None
    ) -> None:
        super().__init__(follower, options)
        self._reader.want_records()
        self._checkpoints = checkpoints
        #: The latest gaps, oldest first. Each has the `path` of its log.
        self.gaps: list[GapError] = []

    async def __aexit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        await self._leave(is_clean=exc_type is None)

    async def aclose(self) -> None:
        """Close the files and save the state. The last line is not done if an exception unwinds."""
        await self._leave(is_clean=sys.exception() is None)

    async def _leave(self, *, is_clean: bool) -> None:
        if self._checkpoints and is_clean and not self._closed:
            self._checkpoints.confirm()
        await self._close()

    async def _refill(self) -> None:
        await super()._refill()
        if self._checkpoints and (file := self._reader.current):
            self._checkpoints.lend(Batch.of(file, self._ready))

    async def _next_batch(self) -> list[Line]:
        if self._checkpoints:
            self._checkpoints.confirm()
        while True:
            try:
                lines = await self._next_lines()
            except (GapError, LineTooLongError, OSError) as error:
                if not (log := self._reader.log):
                    raise
                self._note_gap(log, error)
            else:
                return self._reader.current.records() if lines and self._reader.current else []

    def _note_gap(self, log: Log, error: Exception) -> None:
        if not isinstance(error, GapError):
            cause, error = error, gap_in(log, error)
            error.__cause__ = cause
        _logger.warning("%s", error)
        self.gaps.append(error.with_traceback(None))
        del self.gaps[:-_MOST_GAPS]


def tail(
    path: _Path,
    *,
    from_end: bool = False,
    position: Mapping[str, Any] | None = None,
    rotations: _Path | None = None,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> TailStream:
    """Follow a log file for ever, through rotation, truncation and deletion, giving its lines.

    It starts at `position`, an earlier value of `stream.position`, if there is one; else at the
    end if `from_end`; else at the start. `rotations` is a glob, from the log's folder, for where
    else its rotations go. The other options are those of `lines`, with `mixed=True` as the default.
    """
    text = Options(
        keepends=keepends, max_line=max_line, max_delay=max_delay, delimiter=delimiter, **options
    )
    name = os.fsdecode(path)
    log = Log(absolute(name, os.getcwd()), name, _optional_path(rotations))
    if position is None:
        log.phase = Phase.FRESH
    else:
        log.restore(stored_position.load(position))
    find_start = text.last_lines(0) if from_end else None
    follower = Follower(log, find_start=find_start, nuls_are_text=text.nuls_are_text)
    return TailStream(log, follower, text)


def follow(
    patterns: _Path | Iterable[_Path],
    *,
    exclude: _Path | Iterable[_Path] = (),
    from_end: bool = False,
    state: _Path | None = None,
    multiline: str | re.Pattern[str] | None = None,
    rotations: _Path | None = None,
    keepends: bool = False,
    delimiter: str | None = None,
    max_line: int = DEFAULT_MAX_LINE,
    max_delay: float | None = None,
    **options: Unpack[DecoderOptions],
) -> FollowStream:
    """Follow every log that matches one of the globs, now or later, giving its lines as `Line`s.

    `state` is a file in which to keep the place between runs. `multiline` is a regular expression
    that matches at the start of each event's first line. The other options are those of `tail`.
    """
    text = Options(
        keepends=keepends,
        max_line=max_line,
        max_delay=max_delay,
        delimiter=delimiter,
        multiline=multiline,
        **options,
    )
    if not (include := _paths(patterns)):
        raise ValueError("patterns is empty: pass at least one glob, such as 'logs/*.log'")
    checkpoints = None if state is None else Checkpoints(absolute(os.fsdecode(state), os.getcwd()))
    follower = Follower(
        Patterns(include, _paths(exclude)),
        rotations=_optional_path(rotations),
        find_start=text.last_lines(0) if from_end else None,
        nuls_are_text=text.nuls_are_text,
        checkpoints=checkpoints,
    )
    return FollowStream(follower, text, checkpoints)


def _optional_path(path: _Path | None) -> str | None:
    return None if path is None else os.fsdecode(path)


def _paths(paths: _Path | Iterable[_Path]) -> list[str]:
    if isinstance(paths, str | bytes | os.PathLike):
        return [os.fsdecode(paths)]
    return [os.fsdecode(path) for path in paths]
