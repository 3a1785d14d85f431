"""Holds the probers' early answer against all the rest of the data, at the speed of decoding it.

Scoring stops as soon as the probers are sure, and starts again at each byte that disputes their
answer. Data comes in windows. Bytes in memory are one window; a file is read as many.
"""

import codecs

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._hints import Settings
from stream_detect._probers.escapes import is_escaped, iso2022_jp_variant
from stream_detect._probers.group import GroupProber, Stop
from stream_detect._probers.sampler import Unscored
from stream_detect._probers.strict import (
    LARGEST_SLICE,
    PARTIAL,
    Window,
    as_partial,
    decodes,
    feed_strictly,
    slices,
)
from stream_detect._result import BINARY, Detection

#: Bytes. A dispute often comes soon, so the slices start small.
_FIRST_CHECK = 4096


class Verifier:
    def __init__(self, settings: Settings, is_ebcdic: bool, escapes: bool) -> None:
        """With `escapes`, ISO-2022 and HZ may be answers."""
        self._is_ebcdic = is_ebcdic
        self._prober = GroupProber(settings, is_ebcdic, Stop.WHEN_SURE, escapes)
        self._disputes = 0
        #: Python's own decoder for the answer so far, once there is more than one window.
        self._strict: codecs.IncrementalDecoder | None = None
        self._strict_name = "ascii"
        #: Whether earlier windows had high bytes, and whether `_strict` has failed to read any.
        self._has_high_bytes = self._has_failed = False

    def feed(self, data: Window, start: int, is_last: bool) -> Detection | None:
        """Take a window from `start`. The answer comes with the last one, or with binary data."""
        if len(data) >= _FIRST_CHECK:
            self._prober.stop = Stop.WHEN_VERIFIABLE
        position = self._prober.feed(data, start)
        answer = self._prober.answer
        if answer and answer.encoding and is_escaped(answer.encoding):
            if name := _escaped_name(data, start, answer.encoding):
                self._prober.answer = answer._replace(encoding=name)
                return self._end_window(data, len(data), is_last)
            settings, stop = self._prober.settings, self._prober.stop
            self._prober = GroupProber(settings, self._is_ebcdic, stop, escapes=False)
            position = self._prober.feed(data, start)
        return self._end_window(data, self._settle_disputes(data, position, is_last), is_last)

    def _settle_disputes(self, data: Window, position: int, is_last: bool) -> int:
        """Check the rest of a window. From the offset returned, the answer is known to read it."""
        prober = self._prober
        # One strict pass leaves a declared encoding nothing to dispute.
        if is_last and (name := _lenient_name(prober)) and decodes(data, name):
            return 0
        while (answer := prober.answer) and answer.encoding:
            dispute = _find_dispute(prober, data, position, is_last)
            if dispute is None:
                return len(data) if _lenient_name(prober) else position
            position, passed, pending = dispute
            self._disputes += 1
            if self._disputes > _tuning.MANY_DISPUTES and answer.confidence <= PARTIAL:
                # No encoding fits all of this. Samples, ever further apart, show which fits most.
                position, pending = position + position // 8, b""
            prober.reopen(passed, pending)
            position = prober.feed(data, position)
        return len(data)

    def _end_window(self, data: Window, unchecked: int, is_last: bool) -> Detection | None:
        prober = self._prober
        answer = (prober if is_last else prober.copy()).conclude(is_last)
        if answer.encoding is None:
            return BINARY if is_last or prober.answer else None
        if is_last and self._strict is None:
            is_known = answer.confidence <= PARTIAL or _is_fully_checked(prober, answer)
            is_sound = is_known or decodes(data[:unchecked], answer.encoding)
        else:
            is_sound = self._decodes_so_far(data, answer.encoding)
        if not is_last:
            return None
        return answer if is_sound else as_partial(answer)

    def _decodes_so_far(self, data: Window, name: str) -> bool:
        if self._strict is None or name != self._strict_name:
            # Earlier windows are gone, but a single-byte encoding needs only their byte values.
            statistics = self._prober.statistics
            if statistics and statistics.is_single_byte():
                self._has_failed = not decodes(statistics.seen, name)
            else:
                self._has_failed = self._has_high_bytes
            self._strict, self._strict_name = codecs.getincrementaldecoder(name)(), name
        self._has_high_bytes = self._prober.sampler.started
        self._has_failed = self._has_failed or not feed_strictly(self._strict, data, name)
        return not self._has_failed


def _is_fully_checked(prober: GroupProber, answer: Detection) -> bool:
    """Whether scoring has shown that Python decodes every byte, so that no more need be done."""
    statistics = prober.statistics
    if statistics is None:
        return answer.encoding == "ascii" and not prober.sampler.started
    return statistics.is_single_byte() and not statistics.priors.claimed


def _lenient_name(prober: GroupProber) -> str | None:
    """The answer, if it is multi-byte and declared, and so is checked as browsers read it."""
    statistics = prober.statistics
    if not (prober.answer and statistics) or statistics.is_single_byte():
        return None
    return prober.answer.encoding if statistics.codec()[1] else None


def _find_dispute(
    prober: GroupProber, data: Window, start: int, is_last: bool
) -> tuple[int, Unscored, bytes] | None:
    """Read on from `start` under the prober's answer, up to a byte that disputes it.

    Returns where scoring must go on, the bytes that passed, and those that the prober had in hand
    and that have not passed. If another window follows, scoring goes on at the end of this one.
    """
    statistics = prober.statistics
    read = statistics.checker() if statistics else reader_for("utf-8").read
    unread = in_hand = (statistics.unfinished() if statistics else b"") + prober.sampler.pending
    position, size = start, _FIRST_CHECK
    while True:
        piece = unread + prober.as_ascii(bytes(data[position : position + size]))
        _, end, is_disputed = read(piece, False)
        is_at_end = position + size >= len(data)
        if is_disputed or (is_at_end and not is_last):
            break
        if is_at_end:
            return None
        unread, position, size = piece[end:], position + size, min(4 * size, LARGEST_SLICE)

    # Only in a single-byte encoding is it safe to back up for context.
    if statistics and statistics.is_single_byte():
        end = max(end - _tuning.CONTEXT_BYTES, 0)
    passed = Unscored()
    passed.add(in_hand[:end] if position == start else in_hand)
    position += max(end - len(unread), 0)
    for piece in slices(data, start, position):
        passed.add(prober.as_ascii(piece))
    return position, passed, unread[end:]


def _escaped_name(data: Window, start: int, name: str) -> str | None:
    """The variant that all of the data needs, or None if it is not 7-bit after all."""
    for piece in slices(data, start, len(data), overlap=3):
        if not piece.isascii():
            return None
        name = iso2022_jp_variant(piece, name)
    return name
