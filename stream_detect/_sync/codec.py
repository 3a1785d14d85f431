"""The codec behind `open(path, encoding="detect")`: a Decoder, for reading from start to end."""

import codecs
from io import UnsupportedOperation
from typing import TYPE_CHECKING, NoReturn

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


def _refuse_to_write(*_: object, **__: object) -> NoReturn:
    raise UnsupportedOperation('encoding="detect" only reads; write with a real one, like "utf-8"')


class _IncrementalEncoder(codecs.IncrementalEncoder):
    """Refuses only when used: TextIOWrapper makes one for any buffer that could be written to."""

    def encode(self, input: str, final: bool = False) -> NoReturn:
        _refuse_to_write()


def _refuse_stream_reader(*_: object, **__: object) -> NoReturn:
    # codecs.StreamReader never says that the input has ended, so held text would be lost.
    raise UnsupportedOperation('use open() or io.TextIOWrapper with encoding="detect"')


def _find_codec(name: str) -> codecs.CodecInfo | None:
    if name != "detect":
        return None
    return codecs.CodecInfo(
        name=name,
        decode=_decode,
        incrementaldecoder=_IncrementalDecoder,
        streamreader=_refuse_stream_reader,
        encode=_refuse_to_write,
        incrementalencoder=_IncrementalEncoder,
        streamwriter=_refuse_to_write,
    )


codecs.register(_find_codec)
