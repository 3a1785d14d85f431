"""The lines of a document, each as pieces of text with the bytes that they were read from."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stream_detect._decoding.spans import Span
from stream_detect._editing.shifts import is_shifting, shifts_after, split_opening
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import keeps_ascii

_REPLACEMENT = "\ufffd"
_UP_TO_A_LINE_END = re.compile(r"[^\r\n]*[\r\n]")


class Piece(NamedTuple):
    """Some text, and its bytes in one encoding."""

    text: str
    data: bytes
    encoding: str
    #: In ISO-2022 and HZ, the escape sequences that are in force where `data` starts.
    shifts: bytes = b""
    #: None unless `data` is damage. Then it is the byte that followed, or empty at the end.
    after_damage: bytes | None = None

    @property
    def shows_encoding(self) -> bool:
        """ASCII is the same in most encodings, and so does not tell which one a file is in."""
        return not (self.text.isascii() and keeps_ascii(self.encoding))


@dataclass(slots=True)
class OriginalLine:
    text: str
    pieces: list[Piece]
    #: The latest byte order mark at or before the line's start. It is not among the pieces.
    bom: Span | None
    #: What to write new text in, unless a piece beside it says otherwise.
    encoding: str

    def head(self, length: int) -> list[Piece]:
        """The first `length` characters, or fewer if the bytes cannot be cut there."""
        kept: list[Piece] = []
        for piece in self.pieces:
            if length < len(piece.text):
                return kept + _cut(piece, length)[:1]
            kept.append(piece)
            length -= len(piece.text)
        return kept

    def tail(self, length: int) -> list[Piece]:
        """The last `length` characters, or fewer if the bytes cannot be cut there."""
        kept: list[Piece] = []
        for piece in reversed(self.pieces):
            if length <= 0 or length < len(piece.text):
                kept += _cut(piece, len(piece.text) - length)[1:]
                break
            kept.append(piece)
            length -= len(piece.text)
        return kept[::-1]


def original_lines(spans: Iterable[Span], data: bytes, default: str) -> list[OriginalLine]:
    """Every line with its ending, and last whatever follows them, which may have no text.

    A line that shows no encoding takes that of the lines before it, or else of those after it, or
    else `default`.
    """
    lines = [OriginalLine("", [], None, "")]
    shifts, previous = b"", ""
    for span in spans:
        if span.is_bom and not lines[-1].pieces:
            # Some programs add a BOM to a file that has one already.
            if (before := lines[-1].bom) and before.end == span.offset:
                span = Span(before.offset, before.data + span.data, "", before.detection)
            lines[-1].bom = span
            continue
        for piece in _split_span(span, data):
            if is_shifting(piece.encoding):
                piece = piece._replace(shifts=shifts)
                shifts = shifts_after(shifts + piece.data, piece.encoding)
            if previous == "\r" and piece.text == "\n":
                lines[-2].pieces += [*lines[-1].pieces, piece]
                lines[-1].pieces = []
            else:
                lines[-1].pieces.append(piece)
                if piece.text.endswith(("\r", "\n")):
                    lines.append(OriginalLine("", [], lines[-1].bom, ""))
            previous = piece.text[-1:] or previous
    for line in lines:
        line.text = "".join([piece.text for piece in line.pieces])
    _assign_encodings(lines, default)
    return lines


def _assign_encodings(lines: list[OriginalLine], default: str) -> None:
    shown = [_shown_encoding(line) for line in lines]
    # A line of plain ASCII cannot take its encoding from neighbours in UTF-16.
    latest_8_bit = next(name for name in (*shown, default, "utf-8") if name and keeps_ascii(name))
    latest = default
    for line, name in zip(lines, shown, strict=True):
        if name and keeps_ascii(name):
            latest_8_bit = name
        line.encoding = latest = name or (latest_8_bit if line.text else latest)


def _shown_encoding(line: OriginalLine) -> str | None:
    for piece in line.pieces:
        if piece.shows_encoding and piece.encoding != "ascii":
            return piece.encoding
    return None


def _split_span(span: Span, whole: bytes) -> Iterator[Piece]:
    """Cut after each CR and LF, and around each stretch of damage."""
    encoding = span.detection.encoding or "ascii"
    for part in _isolate_damage(span):
        offset, data, text = part.offset, part.data, part.text
        if part.faults:
            end = offset + len(data)
            yield Piece(text, data, encoding, after_damage=whole[end : end + 1])
            continue
        start, length = offset, 0
        for end in part.ends("\r\n"):
            line = _UP_TO_A_LINE_END.match(text, length)
            assert line
            yield Piece(line[0], whole[start:end], encoding)
            start, length = end, line.end()
        if start < offset + len(data) or length < len(text):
            yield Piece(text[length:], data[start - offset :], encoding)


def _isolate_damage(span: Span) -> Iterator[Span]:
    """Spans that are either sound, or one fault and nothing else."""
    offset, data, text = span.offset, span.data, span.text
    detection, faults = span.detection, span.faults
    if not faults or faults[0].value == data:
        yield span
        return
    start = length = 0
    for fault in faults:
        sound = data[start : fault.offset - offset]
        # The sound bytes may spell U+FFFD themselves.
        index = text.index(_REPLACEMENT, length)
        for _ in range(sound.decode(detection.encoding or "ascii", "ignore").count(_REPLACEMENT)):
            index = text.index(_REPLACEMENT, index + 1)
        yield Span(offset + start, sound, text[length:index], detection)
        yield Span(fault.offset, fault.value, _REPLACEMENT, detection, (fault,))
        start, length = fault.offset - offset + len(fault.value), index + 1
    yield Span(offset + start, data[start:], text[length:], detection)


def _cut(piece: Piece, index: int) -> list[Piece]:
    """The two sides of a cut before `text[index]`, or nothing if no byte boundary lies there."""
    text, data, encoding, shifts, after_damage = piece
    if not 0 < index < len(text) or after_damage is not None or encoding == "utf-7":
        return []

    def length_at(size: int) -> int:
        return len(reader_for(encoding, browser=True).decode(shifts + data[:size], False)[0])

    if length_at(len(data)) != len(text):
        return []
    size = bisect_left(range(len(data)), index, key=length_at)
    if length_at(size) != index:
        return []
    state, rest = split_opening(shifts_after(shifts + data[:size], encoding), data[size:], encoding)
    return [
        Piece(text[:index], data[:size], encoding, shifts),
        Piece(text[index:], rest, encoding, state),
    ]
