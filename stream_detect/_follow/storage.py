"""The stored forms of a position and of a state file, described in docs/formats.md.

Only this module knows them. A state file holds a position for each log, and has a lock beside it.
"""

import errno
import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from stream_detect._atomic import write_atomically
from stream_detect._errors import PositionError
from stream_detect._follow.files import HEAD_SIZE, TAIL_SIZE, Fingerprint, Stat, digest
from stream_detect._follow.logs import ACTIVE, FRESH, Checkpoint, Gap, KnownFile, Log, State
from stream_detect._follow.paths import Selection, Style
from stream_detect._follow.waits import logger

VERSION, STATE_VERSION = 4, 2
#: Seconds after which a log that has not changed is taken to be over.
_QUIET = 3600
#: On Windows, a file cannot be replaced while anybody reads it. Seconds to wait between tries.
_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()

Stored: TypeAlias = dict[str, Any]


class Position(NamedTuple):
    """The fields of the latest version, ready for JSON."""

    #: Oldest first, with the gaps that are yet to be reported.
    files: list[Stored]
    finished: list[Stored]
    rotations: str | None
    watermark: int
    styles: list[list[str]]
    counts_up: bool | None

    def index_of(self, file: KnownFile) -> int:
        return ["state" in each and each["id"] for each in self.files].index(file.id)


def dump(position: Position) -> Stored:
    return {"version": VERSION, **position._asdict()}


def position_of(log: Log, now: float, reading: KnownFile | None = None) -> Position:
    """As far as the consumer has committed. It may be in the middle of the file `reading`."""
    files, finished, in_use = [], [], log.in_use
    for file in log.files:
        if file.is_done and file is not reading:
            finished += [] if file.is_gone else [_stored_file(file)]
        elif file.gap:
            files.append(_stored_gap(file.gap))
        else:
            stored = _stored_file(file)
            is_read = stored["offset"] >= file.length and not file.may_be_longer
            stored.update(
                state="live" if file.state is State.LIVE else "rotated",
                length=file.length,
                may_be_longer=file.state is State.LIVE or file is in_use or not is_read,
                quiet=file.was_quiet or (is_read and file.stat.modified <= (now - _QUIET) * 1e6),
            )
            if file is reading:
                stored.update(skipping=False, quiet=False, may_be_longer=True)
            files.append(stored)
    styles = [list(style.words) for style in log.styles]
    return Position(files, finished, log.rotations_before, log.watermark, styles, log.counts_up)


def _stored_gap(gap: Gap) -> Stored:
    return {"gap": gap.kind, "id": gap.file_id, "offset": gap.offset, "certain": gap.is_certain}


def _stored_file(file: KnownFile) -> Stored:
    """As it is once it is finished."""
    return {
        "id": file.id,
        "state": file.state.value,
        # An inode can exceed what other languages' JSON readers keep exactly.
        "inode": str(file.stat.inode),
        "size": file.stat.size,
        "modified": file.stat.modified,
        **file.fingerprint._asdict(),
        **file.committed._asdict(),
        "length": 0,
        "may_be_longer": False,
        "quiet": False,
    }


def moved_to(stored: Stored, index: int, offset: int) -> Stored:
    """A dumped position with the file that is being read at another line. It is quick."""
    stored = stored.copy()
    files = stored["files"] = stored["files"].copy()
    file = files[index] = files[index].copy()
    file["offset"] = offset
    return stored


def restore(log: Log, position: Position) -> None:
    log.files = tuple(map(_known_file, position.finished + position.files))
    log.styles = tuple(Style(tuple(words)) for words in position.styles)
    log.watermark, log.counts_up = position.watermark, position.counts_up
    # Older formats did not store it, and their watermark covers a change.
    log.rotations_before = log.rotations if position.watermark else position.rotations


def _known_file(stored: Stored) -> KnownFile:
    if "gap" in stored:
        return KnownFile.for_gap(Gap(*(stored[key] for key in _GAP)))
    file = KnownFile(
        State(stored["state"]),
        Stat("", 0, int(stored["inode"]), stored["size"], stored["modified"]),
        Fingerprint(*(stored[key] for key in Fingerprint._fields)),
        stored["id"],
        length=stored["length"],
        may_be_longer=stored["may_be_longer"],
        was_quiet=stored["quiet"],
    )
    file.start_at(Checkpoint(stored["offset"], stored["skipping"]))
    return file


# What each field may hold

_Check: TypeAlias = Callable[[Any], object]


def _of(kind: type) -> _Check:
    return lambda value: type(value) is kind


def _number(largest: int = 2**62) -> _Check:
    return lambda value: type(value) is int and 0 <= value <= largest


def _text(pattern: str) -> _Check:
    return lambda value: type(value) is str and re.fullmatch(pattern, value)


def _list_of(check: _Check) -> _Check:
    return lambda value: type(value) is list and all(map(check, value))


def _optional(check: _Check) -> _Check:
    return lambda value: value is None or check(value)


_ID, _DIGEST = _text("[0-9a-f]{32}"), _text("[0-9a-f]{16}")
_CHECKSUM = _optional(_number(2**32 - 1))
_GAP = {
    "gap": _text("missing|truncated|unseen|unreadable"),
    "id": _optional(_ID),
    "offset": _optional(_number()),
    "certain": _of(bool),
}
_PLACE = {"inode": _text("[0-9]{1,40}"), "offset": _number(), "skipping": _of(bool)}
_FACTS = {"size": _number(), "modified": _number(), "head_size": _number(HEAD_SIZE)}
_FILE_1 = _PLACE | {"head_size": _number(256), "fingerprint": _DIGEST}
_FILE_2 = _PLACE | _FACTS | {"head": _DIGEST, "before": _CHECKSUM}
_FILE_3 = _PLACE | _FACTS | {"head": _DIGEST, "tail": _CHECKSUM, "tail_size": _number(TAIL_SIZE)}
_FILE_3 |= {"id": _ID, "end": _number(), "may_be_longer": _of(bool), "quiet": _of(bool)}
#: The fields of a position that each version has added.
_ADDED = (
    {"files": _of(list), "watermark": _number()},
    {"finished": _of(list)},
    {"rotations": _optional(_text("[^\0]*"))},
    {
        "styles": _list_of(lambda words: words and _list_of(_of(str))(words)),
        "counts_up": _optional(_of(bool)),
    },
)
_SELECTION = {"include": _list_of(_of(str)), "exclude": _list_of(_of(str)), "folder": _of(str)}


def _checked(stored: object, checks: Mapping[str, _Check]) -> Stored:
    """Just these fields. Raises ValueError with what is wrong."""
    if not isinstance(stored, Mapping):
        raise ValueError(f"found {type(stored).__name__} where a dict belongs")
    for key, check in checks.items():
        if key not in stored or not check(stored[key]):
            raise ValueError(f"{key!r} is missing or malformed")
    return {key: stored[key] for key in checks}


def _version(stored: object, latest: int, subject: str) -> int:
    version: int = _checked(stored, {"version": _of(int)})["version"]
    if not 1 <= version <= latest:
        raise PositionError(
            f"{subject} has version {version}, and this release reads versions 1 to {latest}"
        )
    return version


def load(stored: object) -> Position:
    """Parse what the caller gave as `position=`."""
    try:
        return _parse(stored)
    except PositionError:
        raise
    except ValueError as reason:
        raise PositionError(
            f"the position is damaged: {reason}; "
            "pass a value of stream.position, or None to start anew"
        ) from None


def _parse(stored: object) -> Position:
    version = _version(stored, VERSION, "the position")
    fields: Stored = {"rotations": None, "styles": [], "counts_up": None}
    for added in _ADDED[:version]:
        fields |= _checked(stored, added)
    if version == 1:
        # All but the last were only kept for their late writes.
        fields["files"], fields["finished"] = fields["files"][-1:], fields["files"][:-1]
    if version < 3:
        # They list only the latest rotations, and the watermark stands for the others.
        fields["watermark"] = max(fields["watermark"], 1)
    position = Position(**fields)
    return position._replace(
        files=[
            _parse_pending(file, version, is_last=number == len(position.files))
            for number, file in enumerate(position.files, 1)
        ],
        finished=[
            _parse_file(file, version, "finished", "ignored", "copy") for file in position.finished
        ],
    )


def _parse_pending(stored: object, version: int, *, is_last: bool) -> Stored:
    if stored is None and version in (2, 3):
        return _stored_gap(Gap("missing"))
    if isinstance(stored, Mapping) and "gap" in stored:
        return _checked(stored, _GAP)
    return _parse_file(stored, version, *(("live", "rotated") if is_last else ("rotated",)))


def _parse_file(stored: object, version: int, *states: str) -> Stored:
    """Before version 3 no state was stored, and the first of `states` is taken."""
    if version < 3:
        return _migrate_file(stored, version, State(states[0]))
    file = _checked(stored, _FILE_3 | {"state": _text("|".join(states))})
    if version == 3:
        return file | {"length": file["end"] if file["state"] in ACTIVE else 0}
    return file | _checked(stored, {"length": _number()})


def _migrate_file(stored: object, version: int, state: State) -> Stored:
    old = _checked(stored, _FILE_1 if version == 1 else _FILE_2)
    head, end = old.get("head") or old["fingerprint"], old["offset"]
    fingerprint = Fingerprint(old["head_size"], head, end, min(end, 64), old.get("before"))
    if not (fingerprint.head_size or end):
        fingerprint = Fingerprint()
    elif state is State.FINISHED and not end:
        # An archive that was passed over.
        state = State.IGNORED
    stat = Stat("", 0, int(old["inode"]), old.get("size", 0), old.get("modified", 0))
    # Not random, so that the id is the same however often this position is loaded.
    file_id = digest(f"{stat.inode} {stat.modified}".encode()) + fingerprint.head
    file = KnownFile(state, stat, fingerprint, file_id, committed=Checkpoint(end, old["skipping"]))
    return _stored_file(file) | ({"length": end, "may_be_longer": True} if state in ACTIVE else {})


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

    def open(self) -> SavedState | None:
        """None if nothing has been saved yet."""
        # Otherwise filelock would make the folder, and a mistyped path would start anew.
        os.stat(os.path.dirname(self.path))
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

    def save(self, logs: dict[str, Position], selection: Selection) -> None:
        stored = {
            "version": STATE_VERSION,
            "folder": selection.base,
            "include": selection.include,
            "exclude": selection.exclude,
            "logs": {path: dump(saved) for path, saved in logs.items()},
        }
        data = json.dumps(stored, separators=(",", ":")).encode()
        for pause in _PAUSES:
            with suppress(PermissionError):
                return write_atomically(self.path, data, draft_path=self.draft_path)
            time.sleep(pause)
        return write_atomically(self.path, data, draft_path=self.draft_path)

    def close(self) -> None:
        self._lock.release(force=True)


def _parse_state(data: bytes, path: str) -> SavedState:
    try:
        version = _version(stored := json.loads(data), STATE_VERSION, "it")
        logs = _checked(stored, {"logs": _of(dict)})["logs"]
        if not all(os.path.isabs(log) and "\0" not in log for log in logs):
            raise ValueError("a log's path is malformed")
        positions = {log: _parse(saved) for log, saved in logs.items()}
        if version == 1:
            return SavedState(positions, _checked(stored, {"since": _number()})["since"])
        return SavedState(positions, Selection(*_checked(stored, _SELECTION).values()))
    except PositionError as reason:
        raise PositionError(f"the state file {path} cannot be used: {reason}") from None
    except (ValueError, RecursionError) as reason:
        raise PositionError(
            f"the state file {path} is damaged: {reason}; restore it, or remove it to start anew"
        ) from None
