"""Putting a new file in the place of an old one, with the old one's attributes and a backup."""

import filecmp
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from stream_detect._atomic import Draft, drafting, sync_folder
from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.walking import BACKUP_SUFFIX

#: The mode of a draft until it takes that of its original.
PRIVATE = 0o600


def write(file: WholeFile, target: str, pieces: Iterable[bytes], *, backup: bool) -> None:
    """Put the file's new bytes at `target`, which may be its own path, with its attributes."""
    with drafting(target, mode=PRIVATE) as draft:
        draft.file.writelines(pieces)
        copy_attributes(file.path, file.status, draft)
        if target == file.path:
            replace(draft, target, file.status, backup=backup)
            return
        if file.data is None:
            # A large file was read again for these pieces, after it had been judged.
            check_unchanged(file.path, file.status)
        # The original is still there, so a copy is not worth a wait for the disk.
        draft.commit(durable=False)


def replace(draft: Draft, path: str, status: os.stat_result, *, backup: bool) -> None:
    """Commit a draft over the file at `path`, which had this `status` when it was read."""
    draft.sync()
    check_unchanged(path, status)
    if backup:
        _back_up(path, status)
        check_unchanged(path, status)
    draft.commit()


def check_unchanged(path: str, before: os.stat_result) -> None:
    now = os.stat(path)
    is_as_it_was = (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    if not (is_as_it_was and os.path.samestat(now, before)):
        raise OSError("was changed by something else meanwhile")


def has_backup(path: str) -> bool:
    """Whether there is a backup with the file's bytes. Any other raises FileExistsError."""
    backup = path + BACKUP_SUFFIX
    try:
        status = os.lstat(backup)
    except FileNotFoundError:
        return False
    # A symbolic link to the file has the same bytes only until the file is replaced.
    if stat.S_ISREG(status.st_mode) and have_same_bytes(path, backup):
        return True
    raise FileExistsError(
        f"{os.path.basename(backup)} exists and is no copy of it; "
        "move that away, or pass --no-backup"
    )


def have_same_bytes(path: str, other_path: str) -> bool:
    # Its cache would answer for a file that was rewritten with its time kept.
    filecmp.clear_cache()
    return filecmp.cmp(path, other_path, shallow=False)


def _back_up(path: str, status: os.stat_result) -> None:
    """When this returns, the original is on disk under the backup's name."""
    backup = path + BACKUP_SUFFIX
    if has_backup(path) or _link(path, backup, status):
        _sync_file(backup)
        return
    with drafting(backup, mode=PRIVATE) as draft:
        with open(path, "rb") as original:
            shutil.copyfileobj(original, draft.file)
        copy_attributes(path, status, draft)
        # If another run has converted the file by now, its backup must stay.
        check_unchanged(path, status)
        draft.commit()


def _link(path: str, backup: str, status: os.stat_result) -> bool:
    """Make the original itself the backup, if that can be done.

    That takes no space, and a program that still has the file open writes on into the backup. A
    file with other names is copied instead, since a write to one of those would change the backup.
    """
    if status.st_nlink > 1 or sys.platform == "win32":
        return False
    try:
        os.link(path, backup)
    except FileExistsError:
        return has_backup(path)
    except OSError:
        return False
    return True


def _sync_file(path: str) -> None:
    # Windows syncs only a file that is open for writing.
    with open(path, "r+b" if sys.platform == "win32" else "rb") as file:
        os.fsync(file.fileno())
    sync_folder(os.path.dirname(path))


def copy_attributes(original: str, status: os.stat_result, draft: Draft) -> None:
    """Give a finished draft the owner, mode, times and extended attributes of `original`."""
    draft.file.flush()
    # Finding the draft by its name each time takes longer than writing it.
    place: Any = draft.file.fileno() if sys.platform == "linux" else draft.path
    # The owner comes first, since changing it clears the set-ID bits.
    has_owner = copy_owner(status, place)
    shutil.copystat(original, place)
    if not has_owner:
        os.chmod(place, status.st_mode & ~(stat.S_ISUID | stat.S_ISGID))


def copy_owner(status: os.stat_result, path: str | int) -> bool:
    """Return whether it worked. Only root can give a file away; others may keep its group."""
    if not hasattr(os, "chown"):
        return False
    try:
        os.chown(path, status.st_uid, status.st_gid)
    except OSError:
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
        return False
    return True
