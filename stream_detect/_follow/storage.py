"""The stored forms of a position and of a state file, described in docs/tail.md.

Only this module knows them. A state file holds a position for each log, and has a lock beside it.
"""

import errno
import json
import os
import re
import sys
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from stream_detect._atomic import write_atomically
from stream_detect._errors import GapKind, PositionError
from stream_detect._follow.files import HEAD_SIZE, TAIL_SIZE, Fingerprint, Stat, digest
from stream_detect._follow.logs import ACTIVE, FRESH, Checkpoint, Gap, KnownFile, Log, State
from stream_detect._follow.paths import Selection, Style
from stream_detect._follow.waits import logger

VERSION = 4

#: Seconds after which a log that has not changed is taken to be over.
_QUIET = 3600
_LARGEST_NUMBER = 2**62
_OLD_TAIL_SIZE, _VERSION_1_HEAD_SIZE = 64, 256
#: Before version 4 a gap was stored as `null`.
_OLD_GAP = Gap("missing")
_ID = "[0-9a-f]{32}"


class SavedFile(NamedTuple):
    id: str
    state: State
    #: The inode, the size and the time.
    version: tuple[int, int, int]
    fingerprint: Fingerprint
    checkpoint: Checkpoint
    length: int = 0
    may_be_longer: bool = False
    is_quiet: bool = False


class Position(NamedTuple):
    #: Oldest first, with the gaps that are yet to be reported.
    files: list[SavedFile | Gap]
    finished: list[SavedFile]
    rotations: str | None = None
    watermark: int = 0
    styles: tuple[Style, ...] = ()
    counts_up: bool | None = None


class Damaged(ValueError):
    """Says what is wrong with a stored value, and leaves the advice to whoever knows its origin."""


# Between a log and its position


def position_of(log: Log, now: float, reading: KnownFile | None = None) -> Position:
    """As far as the consumer has committed. It may be in the middle of the file `reading`."""
    position = Position([], [], log.rotations_before, log.watermark, log.styles, log.counts_up)
    in_use = log.in_use
    for file in log.files:
        state, checkpoint, stat = file.state, file.committed, file.stat
        saved = SavedFile(file.id, state, stat.version, file.fingerprint, checkpoint)
        if file.is_done and file is not reading:
            position.finished.extend([] if file.is_gone else [saved])
        elif file.gap:
            position.files.append(file.gap._replace(reason=""))
        else:
            is_in_use = state is State.LIVE or file is in_use
            is_read = checkpoint.offset >= file.length and not file.may_be_longer
            is_quiet = is_read and stat.modified <= (now - _QUIET) * 1e6
            position.files.append(
                saved._replace(
                    state=State.LIVE if state is State.LIVE else State.ROTATED,
                    length=file.length,
                    may_be_longer=is_in_use or not is_read,
                    is_quiet=is_quiet or file.was_quiet,
                )
            )
    return position


def restore(log: Log, position: Position) -> None:
    log.files = tuple(map(_known_file, [*position.finished, *position.files]))
    log.watermark, log.styles, log.counts_up = (
        position.watermark,
        position.styles,
        position.counts_up,
    )
    # Older formats did not store it, and their watermark covers a change.
    log.rotations_before = log.rotations if position.watermark else position.rotations


def _known_file(saved: SavedFile | Gap) -> KnownFile:
    if isinstance(saved, Gap):
        return KnownFile.for_gap(saved)
    file = KnownFile(saved.state, Stat("", 0, *saved.version), saved.fingerprint, saved.id)
    file.start_at(saved.checkpoint)
    file.may_be_longer, file.was_quiet = saved.may_be_longer, saved.is_quiet
    file.length = saved.length
    return file


# Writing


def dump(position: Position) -> dict[str, Any]:
    return {
        "version": VERSION,
        "files": [_dump_gap(f) if isinstance(f, Gap) else _dump_file(f) for f in position.files],
        "finished": [_dump_file(file) for file in position.finished],
        "rotations": position.rotations,
        "watermark": position.watermark,
        "styles": [list(style.words) for style in position.styles],
        "counts_up": position.counts_up,
    }


def _dump_gap(gap: Gap) -> dict[str, Any]:
    return {"gap": gap.kind, "id": gap.file_id, "offset": gap.offset, "certain": gap.is_certain}


def _dump_file(file: SavedFile) -> dict[str, Any]:
    inode, size, modified = file.version
    head_size, head, end, tail_size, tail = file.fingerprint
    return {
        "id": file.id,
        "state": file.state.value,
        # An inode can exceed what other languages' JSON readers keep exactly.
        "inode": str(inode),
        "size": size,
        "modified": modified,
        "head_size": head_size,
        "head": head,
        "end": end,
        "tail_size": tail_size,
        "tail": tail,
        "offset": file.checkpoint.offset,
        "skipping": file.checkpoint.skipping,
        "length": file.length,
        "may_be_longer": file.may_be_longer,
        "quiet": file.is_quiet,
    }


class Series:
    """Dumps one position with one of its files at one offset after another, quickly."""

    def __init__(self, position: Position, file: KnownFile) -> None:
        self._stored = dump(position)
        ids = [isinstance(saved, SavedFile) and saved.id for saved in position.files]
        self._index = ids.index(file.id)
        self._stored["files"][self._index].update(skipping=False, quiet=False, may_be_longer=True)

    def at(self, offset: int) -> dict[str, Any]:
        stored = self._stored.copy()
        files = stored["files"] = stored["files"].copy()
        file = files[self._index] = files[self._index].copy()
        file["offset"] = offset
        return stored


# Reading


def load(stored: object) -> Position:
    """Parse what the caller gave as `position=`."""
    try:
        return parse(stored)
    except Damaged as reason:
        raise PositionError(
            f"the position is damaged: {reason}; "
            "pass a value of stream.position, or None to start anew"
        ) from None


def parse(stored: object) -> Position:
    version = field(stored, "version", int)
    if not 1 <= version <= VERSION:
        raise PositionError(
            f"the position has version {version}, and this release reads versions 1 to {VERSION}"
        )
    watermark, files = number(stored, "watermark"), field(stored, "files", list)
    if version == 1:
        # All but the last were only kept for their late writes.
        return _migrate(files[-1:], files[:-1], watermark, version)
    finished = field(stored, "finished", list)
    if version == 2:
        return _migrate(files, finished, watermark, version)
    position = Position(
        [_parse_pending(file, version, is_last=n == len(files)) for n, file in enumerate(files, 1)],
        [_parse_file(file, "finished|ignored|copy", version) for file in finished],
        None if _is_null(stored, "rotations") else _text(stored, "rotations", "[^\0]*"),
        watermark,
    )
    if version == 3:
        return position
    return position._replace(
        styles=tuple(map(_parse_style, field(stored, "styles", list))),
        counts_up=None if _is_null(stored, "counts_up") else field(stored, "counts_up", bool),
    )


def _parse_pending(stored: object, version: int, *, is_last: bool) -> SavedFile | Gap:
    if stored is None and version == 3:
        return _OLD_GAP
    if not (isinstance(stored, Mapping) and "gap" in stored):
        return _parse_file(stored, "rotated|live" if is_last else "rotated", version)
    return Gap(
        cast(GapKind, _text(stored, "gap", "missing|truncated|unseen|unreadable")),
        None if _is_null(stored, "id") else _text(stored, "id", _ID),
        None if _is_null(stored, "offset") else number(stored, "offset"),
        field(stored, "certain", bool),
    )


def _parse_file(stored: object, states: str, version: int) -> SavedFile:
    state = State(_text(stored, "state", states))
    fingerprint = Fingerprint(
        number(stored, "head_size", HEAD_SIZE),
        _digest(stored, "head"),
        number(stored, "end"),
        number(stored, "tail_size", TAIL_SIZE),
        _checksum(stored, "tail"),
    )
    return SavedFile(
        _text(stored, "id", _ID),
        state,
        (_inode(stored), number(stored, "size"), number(stored, "modified")),
        fingerprint,
        _checkpoint(stored),
        number(stored, "length") if version > 3 else fingerprint.end * (state in ACTIVE),
        field(stored, "may_be_longer", bool),
        field(stored, "quiet", bool),
    )


def _parse_style(words: object) -> Style:
    if not (isinstance(words, list) and words and all(type(word) is str for word in words)):
        raise Damaged("a style is malformed")
    return Style(tuple(words))


def _migrate(files: list[Any], finished: list[Any], watermark: int, version: int) -> Position:
    """The older formats list only the latest rotations, and `watermark` stands for the others."""
    states = [State.ROTATED] * (len(files) - 1) + [State.LIVE]
    return Position(
        [
            _OLD_GAP if file is None and version == 2 else _migrate_file(file, state, version)
            for file, state in zip(files, states, strict=False)
        ],
        [_migrate_file(file, State.FINISHED, version) for file in finished],
        watermark=max(watermark, 1),
    )


def _migrate_file(stored: object, state: State, version: int) -> SavedFile:
    inode, checkpoint = _inode(stored), _checkpoint(stored)
    if version == 1:
        head = number(stored, "head_size", _VERSION_1_HEAD_SIZE), _digest(stored, "fingerprint")
        size, modified, tail = 0, 0, None
    else:
        head = number(stored, "head_size", HEAD_SIZE), _digest(stored, "head")
        size, modified = number(stored, "size"), number(stored, "modified")
        tail = _checksum(stored, "before")
    end = checkpoint.offset
    fingerprint = Fingerprint(*head, end, min(end, _OLD_TAIL_SIZE), tail)
    if not (fingerprint.head_size or end):
        fingerprint = Fingerprint()
    elif state is State.FINISHED and not end:
        # An archive that was passed over.
        state = State.IGNORED
    # Not random, so that the id is the same however often this position is loaded.
    file_id = digest(f"{inode} {modified}".encode()) + fingerprint.head
    is_active, stat = state in ACTIVE, (inode, size, modified)
    return SavedFile(file_id, state, stat, fingerprint, checkpoint, end * is_active, is_active)


def _checkpoint(stored: object) -> Checkpoint:
    return Checkpoint(number(stored, "offset"), field(stored, "skipping", bool))


def _checksum(stored: object, key: str) -> int | None:
    return None if _is_null(stored, key) else number(stored, key, 2**32 - 1)


def _inode(stored: object) -> int:
    return int(_text(stored, "inode", "[0-9]{1,40}"))


def _digest(stored: object, key: str) -> str:
    return _text(stored, key, "[0-9a-f]{16}")


def _is_null(stored: object, key: str) -> bool:
    return isinstance(stored, Mapping) and stored.get(key, 0) is None


def _text(stored: object, key: str, pattern: str) -> str:
    value: str = field(stored, key, str)
    if not re.fullmatch(pattern, value):
        raise Damaged(f"{key!r} is malformed")
    return value


def number(stored: object, key: str, largest: int = _LARGEST_NUMBER) -> int:
    value: int = field(stored, key, int)
    if not 0 <= value <= largest:
        raise Damaged(f"{key!r} is out of range")
    return value


def field(stored: object, key: str, kind: type) -> Any:
    if not isinstance(stored, Mapping):
        raise Damaged(f"found {type(stored).__name__} where a dict belongs")
    if type(stored.get(key)) is not kind:
        raise Damaged(f"{key!r} is missing or is not of type {kind.__name__}")
    return stored[key]


# The state file

STATE_VERSION = 2

#: On Windows, a file cannot be replaced while anybody reads it. Seconds to wait between tries.
_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()


class SavedState(NamedTuple):
    logs: dict[str, Position]
    #: What was being followed. Version 1 has instead the time when following began.
    scope: Selection | int

    def watermark(self, path: str) -> int:
        """For a log that has no position: it has appeared since, or was not being followed."""
        if isinstance(self.scope, int):
            return self.scope
        return 0 if self.scope.matches(path) else FRESH


class StateFile:
    """Locked from `open` to `close`. The system drops the lock of a process that dies."""

    def __init__(self, path: str) -> None:
        # It takes long to import, and `tail` has no use for it.
        import filelock

        self.path = os.path.realpath(path)
        self.draft_path, self.lock_path = f"{self.path}.new", f"{self.path}.lock"
        # The fallback is a marker file, which would outlive a crash and keep the state locked.
        self._lock = filelock.FileLock(
            self.lock_path, blocking=False, thread_local=False, fallback_to_soft=False
        )
        self._saved: dict[str, Position] | None = None

    def open(self) -> SavedState | None:
        """None if nothing has been saved yet."""
        # Otherwise filelock would make the folder, and a mistyped path would start anew.
        if not os.path.isdir(folder := os.path.dirname(self.path)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
        try:
            self._lock.acquire()
        except TimeoutError:
            raise PositionError(
                f"the state file {self.path} is in use by another follower; "
                "stop that one, or give each a state file of its own"
            ) from None
        except OSError as error:
            if error.errno != errno.ENOSYS:
                raise
            logger.warning("%s cannot be locked, so start no second follower on it", self.path)
        try:
            with open(self.path, "rb") as file:
                return _parse_state(file.read(), self.path)
        except FileNotFoundError:
            return None
        except BaseException:
            self.close()
            raise

    def save(self, logs: dict[str, Position], patterns: Selection) -> None:
        if logs == self._saved:
            return
        stored = {
            "version": STATE_VERSION,
            "folder": patterns.base,
            "include": patterns.include,
            "exclude": patterns.exclude,
            "logs": {path: dump(saved) for path, saved in logs.items()},
        }
        self._write(json.dumps(stored, separators=(",", ":")).encode())
        self._saved = logs

    def close(self) -> None:
        self._lock.release(force=True)

    def _write(self, data: bytes) -> None:
        for pause in _PAUSES:
            try:
                return write_atomically(self.path, data, draft_path=self.draft_path)
            except PermissionError:
                time.sleep(pause)
        return write_atomically(self.path, data, draft_path=self.draft_path)


def _parse_state(data: bytes, path: str) -> SavedState:
    try:
        stored = json.loads(data)
        if not 1 <= (version := field(stored, "version", int)) <= STATE_VERSION:
            raise PositionError(
                f"it has version {version}, and this release reads 1 to {STATE_VERSION}"
            )
        logs = field(stored, "logs", dict)
        if not all(os.path.isabs(log) and "\0" not in log for log in logs):
            raise Damaged("a log's path is malformed")
        positions = {log: parse(saved) for log, saved in logs.items()}
        scope = number(stored, "since") if version == 1 else _parse_patterns(stored)
        return SavedState(positions, scope)
    except PositionError as reason:
        raise PositionError(f"the state file {path} cannot be used: {reason}") from None
    except (ValueError, RecursionError) as reason:
        raise PositionError(
            f"the state file {path} is damaged: {reason}; restore it, or remove it to start anew"
        ) from None


def _parse_patterns(stored: object) -> Selection:
    include, exclude = (field(stored, key, list) for key in ("include", "exclude"))
    if not all(isinstance(pattern, str) for pattern in include + exclude):
        raise Damaged("a pattern is malformed")
    return Selection(include, exclude, field(stored, "folder", str))
