"""The fast path: telling, without the detector, that a file is UTF-8 and says nothing else."""

import codecs
from collections.abc import Iterable
from enum import Enum, auto

from stream_detect._cli.declarations import OutdatedLabel, outdated_label
from stream_detect._cli.inputs import WholeFile

_NUL, _ESCAPE, _TILDE = b"\0\x1b~"


class Validity(Enum):
    ASCII = auto()
    UTF8 = auto()
    #: Valid too, but UTF-16, UTF-32, ISO-2022 or HZ can look like this, so the detector must say.
    AMBIGUOUS = auto()
    INVALID = auto()


def validity_of(file: WholeFile) -> Validity:
    try:
        if file.data is None:
            return _validity_of_chunks(file.chunks())
        if not (is_ascii := file.data.isascii()):
            file.data.decode()
    except UnicodeDecodeError:
        return Validity.INVALID
    return _validity(is_ascii, _NUL in file.data, is_ascii and _may_shift(file.data))


def _validity_of_chunks(chunks: Iterable[bytes]) -> Validity:
    decoder = codecs.getincrementaldecoder("utf-8")()
    is_ascii, has_nul, may_shift, last_byte = True, False, False, b""
    for chunk in chunks:
        is_ascii &= decoder.decode(chunk).isascii()
        has_nul |= _NUL in chunk
        may_shift |= is_ascii and _may_shift(last_byte + chunk)
        last_byte = chunk[-1:]
    decoder.decode(b"", final=True)
    return _validity(is_ascii, has_nul, may_shift)


def _validity(is_ascii: bool, has_nul: bool, may_shift: bool) -> Validity:
    if has_nul or (is_ascii and may_shift):
        return Validity.AMBIGUOUS
    return Validity.ASCII if is_ascii else Validity.UTF8


def _may_shift(data: bytes) -> bool:
    """Whether ASCII has what ISO-2022 or HZ would take for a shift to other characters."""
    return _ESCAPE in data or (_TILDE in data and b"~{" in data)


def outdated_label_in(file: WholeFile, *, is_ascii: bool) -> OutdatedLabel | None:
    """The first declaration in a UTF-8 file that names another encoding."""
    return outdated_label(file.head(), file.path, is_ascii=is_ascii)
