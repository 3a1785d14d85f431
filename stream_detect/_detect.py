"""`detect`: a Prober's early answer, checked against all the rest of the data."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Unpack

from stream_detect._encodings.readers import reader_for
from stream_detect._hints import BytesLike, Hints, as_view
from stream_detect._prober import LARGEST_SLICE, Prober
from stream_detect._probers.escapes import iso2022_jp_variant
from stream_detect._probers.sampler import CONTEXT, Sampler, Unscored
from stream_detect._result import BINARY, SURE, Detection, Evidence

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics

_FIRST_CHECK = 4096
#: After so many blocks, only the bytes that the rivals dispute can still teach us anything.
_ENOUGH_BLOCKS = 2
_MANY_DISPUTES = 24


def detect(data: BytesLike, *, with_language: bool = False, **hints: Unpack[Hints]) -> Detection:
    """Name the encoding of all of `data`.

    Legacy text comes with its language; `with_language` looks into that of Unicode text too.
    """
    view = data if type(data) is bytes else as_view(data)
    result = _WholeProber(**hints).read_all(view)
    if with_language and result.encoding and not result.language:
        from stream_detect._probers.language import language_of

        text = reader_for(result.encoding).decode(bytes(view[:LARGEST_SLICE]), False)[0]
        return result._replace(language=language_of(text))
    return result


class _WholeProber(Prober):
    """Takes each early answer as provisional, and so can afford to give one sooner."""

    _size = _disputes = 0

    def read_all(self, data: bytes | memoryview) -> Detection:
        self._size = len(data)
        position = self._advance(data, 0)
        while (answer := self._answer) and answer.encoding:
            if self._sampler.started:
                position = self._advance(data, self._check(data, position, answer))
                if self._answer is answer:
                    break
            elif answer.encoding.startswith(("iso2022", "hz")) and not self._settings.order:
                if name := _escaped_name(data, answer.encoding):
                    return answer._replace(encoding=name)
                self.reset()
                self._unread = None
                position = self._advance(data, 0)
            elif answer.evidence in (Evidence.CALLER, Evidence.BOM):
                break
            else:
                return _checked_wide(data, answer, answer.encoding)
        return self._answer or self._conclude(True)

    def _may_stop(self, statistics: "Statistics") -> bool:
        if statistics.is_sure():
            return True
        is_long = self._size >= _FIRST_CHECK and statistics.blocks >= _ENOUGH_BLOCKS
        can_check = statistics.is_single_byte() or statistics.blocks >= _MANY_DISPUTES
        return (is_long and can_check) or statistics.may_stop()

    def _check(self, data: bytes | memoryview, position: int, answer: Detection) -> int:
        """Read on under the early answer. If a byte disputes it, go back to scoring from there."""
        statistics = self._statistics
        read = statistics.checker() if statistics else reader_for("utf-8").read
        unread = first = (statistics.unfinished() if statistics else b"") + self._sampler.pending
        start, size = position, _FIRST_CHECK
        while True:
            piece = unread + self._as_ascii(bytes(data[position : position + size]))
            _, end, fault = read(piece, False)
            if fault:
                break
            position += size
            if position >= len(data):
                return position
            unread, size = piece[end:], min(4 * size, LARGEST_SLICE)

        # Only in a single-byte encoding is it safe to back up for context.
        end = max(end - CONTEXT, 0) if statistics and statistics.is_single_byte() else end
        passed = Unscored()
        passed.add(first[:end] if position == start else first)
        position += max(end - len(unread), 0)
        for piece in _slices(memoryview(data)[start:position]):
            passed.add(self._as_ascii(piece))
        if statistics:
            self._statistics = statistics.credited(passed.count, passed.values)
        self._utf8_bytes += passed.count
        is_damaged = answer.confidence <= SURE / 2
        self._answer = self._scanner = None
        self._disputes += 1
        if self._disputes > _MANY_DISPUTES and is_damaged:
            # No encoding fits all of this. Samples, ever further apart, show which fits most.
            position, unread = position + position // 8, b""
        self._sampler = Sampler(unread[end:], started=True)
        self._sample(b"")
        return position


def _slices(data: bytes | memoryview, overlap: int = 0) -> Iterator[bytes]:
    for start in range(0, len(data), LARGEST_SLICE):
        yield bytes(data[start : start + LARGEST_SLICE + overlap])


def _escaped_name(data: bytes | memoryview, name: str) -> str | None:
    """The variant that all of the data needs, or None if it is not 7-bit after all."""
    for piece in _slices(data, overlap=3):
        if not piece.isascii():
            return None
        name = iso2022_jp_variant(piece, name)
    return name


def _checked_wide(data: bytes | memoryview, answer: Detection, name: str) -> Detection:
    reader = reader_for(name)
    unread, faults = b"", 0
    for piece in _slices(data):
        piece = unread + piece
        _, end, found = reader.decode(piece, False)
        unread, faults = piece[end:], faults + len(found)
        # Random bytes have a lone surrogate in every 33 units.
        if faults > 4 + len(data) // 400:
            return BINARY
    return answer._replace(confidence=answer.confidence / 2) if faults else answer
