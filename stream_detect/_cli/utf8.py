"""The fast path: telling, without the detector, that a file is UTF-8 and says nothing else."""

from collections.abc import Iterable
from enum import Enum, auto

from stream_detect._cli.declarations import OutdatedLabel, outdated_label
from stream_detect._cli.inputs import WholeFile

_NUL, _ESCAPE, _TILDE = b"\0\x1b~"
_CONTINUATION = bytes(range(0x80, 0xC0))
_LONGEST_CHARACTER = 4


class Validity(Enum):
    """A file has the last of these that any part of it has."""

    ASCII = auto()
    UTF8 = auto()
    #: Valid too, but UTF-16, UTF-32, ISO-2022 or HZ can look like this, so the detector must say.
    AMBIGUOUS = auto()
    INVALID = auto()


# Looking up a member of an Enum is slow.
ASCII, UTF8, AMBIGUOUS, INVALID = Validity


def validity_of(file: WholeFile) -> Validity:
    return _validity_of_chunks(file.chunks()) if file.data is None else validity_of_bytes(file.data)


def validity_of_bytes(data: bytes) -> Validity:
    if data.isascii():
        may_shift = _ESCAPE in data or (_TILDE in data and b"~{" in data)
        return AMBIGUOUS if may_shift or _NUL in data else ASCII
    try:
        data.decode()
    except UnicodeDecodeError:
        return INVALID
    return AMBIGUOUS if _NUL in data else UTF8


def _validity_of_chunks(chunks: Iterable[bytes]) -> Validity:
    found, carried = {ASCII}, b""
    for chunk in chunks:
        # The last character may be cut short, so it waits for the next chunk.
        data = carried + chunk
        cut = max(len(data.rstrip(_CONTINUATION)) - 1, len(data) - _LONGEST_CHARACTER, 0)
        found.add(validity_of_bytes(data[:cut]))
        if INVALID in found:
            return INVALID
        # The byte before it may be the first half of HZ's `~{`.
        carried = data[cut - 1 :] if cut and data[cut - 1] == _TILDE else data[cut:]
    found.add(validity_of_bytes(carried))
    return max(found, key=list(Validity).index)


def outdated_label_in(file: WholeFile, *, is_ascii: bool) -> OutdatedLabel | None:
    """The first declaration in a UTF-8 file that names another encoding."""
    return outdated_label(file.head(), file.path, is_ascii=is_ascii)
