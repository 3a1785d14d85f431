"""The codec behind `open(path, encoding="detect")`: it reads with a Decoder, and writes UTF-8."""

import codecs
import gc
import os
import stat
from contextlib import suppress
from encodings import utf_8
from io import BufferedRandom, BufferedWriter, TextIOWrapper, UnsupportedOperation
from typing import TYPE_CHECKING, Any, NoReturn

from stream_detect._errors import DecodeError
from stream_detect._hints import FILE_MAX_HOLD

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _IncrementalDecoder(codecs.IncrementalDecoder):
    def __init__(self, errors: str = "strict") -> None:
        super().__init__(errors)
        self.reset()

    def reset(self) -> None:
        # Not at the top: importing the package registers this codec, and should stay quick.
        from stream_detect._decoder import Decoder

        self._decoder = Decoder(errors=self.errors, max_hold=FILE_MAX_HOLD)
        self._ended = False

    def decode(self, input: "ReadableBuffer", final: bool = False) -> str:
        chunk = bytes(input)
        if self._ended:
            if chunk:
                raise UnsupportedOperation(
                    'encoding="detect" cannot read on after the end of a file; '
                    "follow a growing one with stream_detect.tail"
                )
            return ""
        text = self._decoder.feed(chunk)
        if final:
            try:
                text += self._decoder.close()
            except DecodeError as error:
                error.text = text + error.text
                raise
            self._ended = True
        return text

    def setstate(self, state: tuple[bytes, int]) -> NoReturn:
        raise UnsupportedOperation(
            'encoding="detect" reads from start to end: tell() and seek(), other than seek(0), '
            "need a fixed encoding, which stream_detect.detect can name"
        )


def _decode(input: "ReadableBuffer", errors: str = "strict") -> tuple[str, int]:
    return _IncrementalDecoder(errors).decode(input, final=True), memoryview(input).nbytes


def _size_on_disk(file: Any) -> int:
    """A compressed file that is being appended to says that it stands at its start."""
    with suppress(OSError, AttributeError):
        status = os.fstat(file.fileno())
        return status.st_size if stat.S_ISREG(status.st_mode) else 0
    return 0


def _check_is_empty(file: Any) -> None:
    """UTF-8 must not join bytes whose encoding is unknown, nor answer a peer that sent them."""
    if not file.seekable():
        may_have_bytes = file.readable()
    else:
        may_have_bytes = file.tell() or (file.readable() and file.seek(0, os.SEEK_END))
    if may_have_bytes or _size_on_disk(file):
        raise UnsupportedOperation(
            'encoding="detect" writes UTF-8, and only into an empty file; to change a file and '
            "keep its encoding, use stream_detect.read and Document.encode"
        )


class _IncrementalEncoder(codecs.IncrementalEncoder):
    """Writes UTF-8, since mode "w" has emptied the file before a codec could refuse."""

    _is_checked = False

    def encode(self, input: str, final: bool = False) -> bytes:
        if not self._is_checked:
            # A codec is not told its file, nor whether that has been read.
            for owner in gc.get_referrers(self):
                if isinstance(owner, TextIOWrapper):
                    _check_is_empty(owner.buffer)
            self._is_checked = True
        return input.encode("utf-8", self.errors)


class _StreamWriter(utf_8.StreamWriter):
    def __init__(self, stream: Any, errors: str = "strict") -> None:
        _check_is_empty(stream)
        super().__init__(stream, errors)


class _StreamReader(codecs.StreamReader):
    """It is never told that the input has ended, so held text would be lost."""

    def __init__(self, stream: Any, errors: str = "strict") -> None:
        # `codecs.open` makes a reader even for a file that it has just emptied for writing.
        if not isinstance(stream, BufferedWriter | BufferedRandom):
            self.read()
        super().__init__(stream, errors)

    def read(self, *_: object, **__: object) -> NoReturn:
        raise UnsupportedOperation('use open() or io.TextIOWrapper with encoding="detect"')


def _find_codec(name: str) -> codecs.CodecInfo | None:
    if name != "detect":
        return None
    return codecs.CodecInfo(
        name=name,
        decode=_decode,
        incrementaldecoder=_IncrementalDecoder,
        streamreader=_StreamReader,
        encode=utf_8.encode,
        incrementalencoder=_IncrementalEncoder,
        streamwriter=_StreamWriter,
    )


codecs.register(_find_codec)
