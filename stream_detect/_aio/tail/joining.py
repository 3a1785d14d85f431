"""Starting in the middle of a file: where a line begins, and what the Decoder has missed."""

from contextlib import suppress
from typing import NamedTuple

from stream_detect._aio.tail.line_ends import LineEnds, explicit_order
from stream_detect._aio.tail.logfile import READ_SIZE, LogFile
from stream_detect._decoder import Decoder
from stream_detect._errors import DecodeError
from stream_detect._hints import DecoderOptions
from stream_detect._prober import Prober

_SAMPLE_SIZE = 16 * 1024


class Joined(NamedTuple):
    decoder: Decoder
    #: How many bytes the Decoder has been fed already.
    fed: int
    after_cr: bool


def move_to_last_line(file: LogFile, options: DecoderOptions) -> None:
    """Move just past the last line end, so that a line being written comes out whole."""
    ends = LineEnds(_opening_encoding(file, options))
    text_start, end = file.text_start(), file.status().st_size
    while end > text_start:
        start = max(end - READ_SIZE, text_start)
        if index := ends.last(file.read_at(start, end - start + ends.width - 1), start, 0):
            file.move_to(start + index)
            return
        end = start


def join(file: LogFile, options: DecoderOptions) -> Joined:
    """A Decoder that has learned from the bytes before the file's place."""
    offset = file.place.offset
    encoding = _opening_encoding(file, options) if offset else "ascii"
    ends = LineEnds(encoding)
    # ISO-2022-KR announces itself only once, at the start.
    is_known = options.get("encoding") or encoding == "iso2022_kr" or not ends.like_ascii
    if offset and is_known:
        options = {**options, "encoding": encoding}
    decoder = Decoder(**options)
    decoder.refuse_binary = False
    lines = _earlier_lines(file, ends) if offset and not is_known else b""
    _learn_from(lines, decoder)
    return Joined(decoder, len(lines), file.place.before.endswith(ends.cr))


def _earlier_lines(file: LogFile, ends: LineEnds) -> bytes:
    """Whole lines from the start of the file, and from just before its place."""
    start, end = file.text_start(), file.place.offset
    if end - start <= 2 * _SAMPLE_SIZE:
        samples = [file.read_at(start, max(end - start, 0))]
    else:
        recent = file.read_at(end - _SAMPLE_SIZE, _SAMPLE_SIZE)
        whole_from = ends.first(recent, 0, 0) or len(recent)
        samples = [file.read_at(start, _SAMPLE_SIZE), recent[whole_from:]]
    return b"".join(sample[: ends.last(sample, 0, 0) or 0] for sample in samples)


def _learn_from(lines: bytes, decoder: Decoder) -> None:
    """Their text and their faults were delivered long ago, or are not wanted."""
    if not lines:
        return
    with suppress(DecodeError):
        decoder.feed(lines)
    while decoder.held or decoder.has_backlog:
        with suppress(DecodeError):
            decoder.flush()
    decoder.replacements.clear()
    decoder.replacements.total = 0


def _opening_encoding(file: LogFile, options: DecoderOptions) -> str:
    opening = file.read_at(file.text_start(), _SAMPLE_SIZE)
    prober = Prober(
        encoding=options.get("encoding"),
        content_type=options.get("content_type"),
        candidates=options.get("candidates"),
    )
    prober.feed(opening)
    return explicit_order(prober.result.encoding or "ascii", opening)
