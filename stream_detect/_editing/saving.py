"""Puts the bytes of an edited text together: the original's where it is unchanged, else new."""

from collections.abc import Iterator
from io import StringIO

from stream_detect._decoding.spans import Span
from stream_detect._editing import shifts
from stream_detect._editing.matching import (
    ChangedLines,
    match_equal_lines,
    shared_end,
    shared_start,
)
from stream_detect._editing.pieces import OriginalLine, Piece
from stream_detect._streams.replies import encode_exactly


def save(original: list[OriginalLine], text: str) -> bytes:
    """The bytes for `text`, which is an edit of the `original` lines."""
    old, new = [line.text for line in original], StringIO(text, newline="").readlines()
    if not old[-1]:
        del old[-1]
    matches = match_equal_lines(old, new)
    changed = ChangedLines(old, matches)
    output = _Output(text, original)
    output.start_section(original[0].bom)
    previous = -1
    for line, match in zip(new, matches, strict=True):
        origin = changed.origin_of(line, previous + 1) if match is None else match
        if origin is None:
            output.add_new(line, original[max(previous, 0)].encoding)
        else:
            first, previous = original[origin], origin
            output.start_section(first.bom)
            if match is not None:
                output.add_kept(first.pieces)
                continue
            if origin + 1 in changed and _was_joined(line, first, original[origin + 1]):
                previous += 1
            _add_edited(output, line, first, original[previous])
        if previous + 1 < len(old):
            output.prepare_for(original[previous + 1])
    # Bytes after the last line end that gave no text.
    for rest in original[len(old) :]:
        output.start_section(rest.bom)
        output.add_kept(rest.pieces)
    return output.finish()


def _was_joined(line: str, first: OriginalLine, second: OriginalLine) -> bool:
    is_alike = first.encoding == second.encoding and first.bom is second.bom
    return is_alike and line.endswith(second.text) and not first.text.endswith(second.text)


def _add_edited(output: "_Output", line: str, first: OriginalLine, last: OriginalLine) -> None:
    """Add a line that starts as `first` did and ends as `last` did, which is mostly the same."""
    head = first.head(shared_start(line, first.text[: len(line)]))
    start = _length(head)
    rest_of_last = last.text[max(start if last is first else 0, len(last.text) - len(line)) :]
    tail = last.tail(shared_end(line[start:], rest_of_last))
    middle = line[start : len(line) - _length(tail)]
    replaced = list(_overlapping(first, start, len(first.text) - _length(tail) * (last is first)))
    nearest_first = *replaced, *reversed(head), *tail
    shown = (piece.encoding for piece in nearest_first if piece.shows_encoding)
    encoding = next((name for name in shown if name != "ascii"), first.encoding)

    output.add_kept(head)
    # Damage between two changes in one line is kept too, as long as its mark is still there.
    position = 0
    for piece in replaced:
        is_damage = piece.after_damage is not None and piece.text
        if is_damage and (found := middle.find(piece.text, position)) >= 0:
            output.add_new(middle[position:found], encoding)
            output.add_kept([piece])
            position = found + len(piece.text)
    output.add_new(middle[position:], encoding)
    output.add_kept(tail)


def _length(pieces: list[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _overlapping(line: OriginalLine, start: int, stop: int) -> Iterator[Piece]:
    position = 0
    for piece in line.pieces:
        if position >= stop:
            return
        position += len(piece.text)
        if position > start:
            yield piece


class _Output:
    """Collects pieces, and sees to it that each still reads the same beside its new neighbours."""

    def __init__(self, text: str, original: list[OriginalLine]) -> None:
        self._text = text
        self._data = bytearray()
        #: How many characters of the text have been added.
        self._length = 0
        self._last = Piece("", b"", "ascii")
        self._written_boms: set[int] = set()
        encodings = (piece.encoding for line in original for piece in line.pieces)
        self._shifting = next(filter(shifts.is_shifting, encodings), None)
        self._shifts = b""
        self._original_end = next((line.pieces[-1] for line in original[::-1] if line.pieces), None)

    def start_section(self, bom: Span | None) -> None:
        """A BOM goes before the first of its lines that is left."""
        if bom and bom.offset not in self._written_boms:
            self._written_boms.add(bom.offset)
            self._add(Piece("", bom.data, "ascii"))

    def add_kept(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            self._add(piece)

    def add_new(self, text: str, encoding: str) -> None:
        if not text:
            return
        try:
            state, data = b"", encode_exactly(text, encoding)
        except UnicodeEncodeError as error:
            raise self._error(encoding, error.start, error.end, error.reason) from None
        if shifts.is_shifting(encoding):
            self._shifting = self._shifting or encoding
            state, data = shifts.split_opening(
                b"", shifts.without_closing(data, encoding), encoding
            )
        self._add(Piece(text, data, encoding, state))

    def prepare_for(self, following: OriginalLine) -> None:
        """End a changed line in the state that the next one expects, so that it need not change."""
        if not self._shifting or not self._last.text.endswith(("\r", "\n")):
            return
        escapes = shifts.transition(self._shifts, following.pieces[0].shifts, self._shifting)
        line_end = -2 if self._data.endswith(b"\r\n") else -1
        self._data[line_end:line_end] = escapes
        self._shifts = shifts.shifts_after(self._shifts + escapes + b"\n", self._shifting)

    def finish(self) -> bytes:
        if self._shifting and self._last is not self._original_end:
            self._data += shifts.transition(self._shifts, b"", self._shifting)
        return bytes(self._data)

    def _add(self, piece: Piece) -> None:
        data = self._shifted(piece, self._shifting) if self._shifting else piece.data
        if self._last.after_damage not in (None, data[:1]):
            self._check_after_damage(data)
        self._data += data
        self._length += len(piece.text)
        self._last = piece

    def _shifted(self, piece: Piece, encoding: str) -> bytes:
        """The piece's bytes, after whatever escape sequences they need here."""
        data, state = piece.data, self._shifts
        here, there = state + data, piece.shifts + data
        # At a line's start the line may be an unchanged one, so add nothing that it can do without.
        is_mid_line = self._length and not self._last.text.endswith(("\r", "\n"))
        if is_mid_line or here.decode(encoding, "replace") != there.decode(encoding, "replace"):
            data = shifts.transition(state, piece.shifts, encoding) + data
        self._shifts = shifts.shifts_after(state + data, encoding)
        return data

    def _check_after_damage(self, data: bytes) -> None:
        """Half a character could join the bytes that now follow it, and change their meaning."""
        damage, encoding = self._last.data, self._last.encoding
        if (
            not (damage + data)
            .decode(encoding, "replace")
            .endswith(data.decode(encoding, "replace"))
        ):
            reason = "the damaged bytes before it would change it; delete their U+FFFD too"
            raise self._error(encoding, 0, 1, reason)

    def _error(self, encoding: str, start: int, end: int, reason: str) -> UnicodeEncodeError:
        start, end = self._length + start, self._length + end
        return UnicodeEncodeError(encoding, self._text, start, end, reason)
