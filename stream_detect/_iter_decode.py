"""`iter_decode`: a Decoder over an ordinary iterable of chunks."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from stream_detect._decoder import Decoder
from stream_detect._errors import DecodeError
from stream_detect._hints import BytesLike, DecoderOptions
from stream_detect._result import Detection, Replacements


class TextIterator(Iterator[str]):
    """What `iter_decode` returns: pieces of text, never empty."""

    def __init__(self, chunks: Iterator[BytesLike], decoder: Decoder) -> None:
        self._decoder = decoder
        self._pieces = filter(None, _pieces(chunks, decoder))

    def __next__(self) -> str:
        return next(self._pieces)

    @property
    def result(self) -> Detection:
        """The best answer for the bytes decoded so far."""
        return self._decoder.result

    @property
    def replacements(self) -> Replacements:
        """The bytes that came out as U+FFFD."""
        return self._decoder.replacements


def _pieces(chunks: Iterator[BytesLike], decoder: Decoder) -> Iterator[str]:
    try:
        while True:
            try:
                chunk = next(chunks)
            except StopIteration:
                break
            except Exception:
                yield decoder.flush()
                raise
            yield decoder.feed(chunk)
        yield decoder.close()
    except DecodeError as error:
        text, error.text = error.text, ""
        yield text
        raise


def iter_decode(chunks: Iterable[BytesLike], **options: Unpack[DecoderOptions]) -> TextIterator:
    """Decode chunks of bytes, giving each piece of text as soon as it is safe.

    The options are `Decoder`'s. An error ends the iteration, after the text that came before it.
    """
    if isinstance(chunks, str | bytes | bytearray | memoryview):
        raise TypeError(
            f"expected an iterable of chunks, not {type(chunks).__name__}; pass [data] for one"
        )
    return TextIterator(iter(chunks), Decoder(**options))
