"""`Prober`: names the encoding of a stream.

Bytes pass through the opening, the declaration scanner and the escape scanner, each of which steps
aside when its time is over, and then to the sampler. Each block of evidence is either clearly
UTF-8 or goes to the statistics, and only after a block can either be sure.
"""

from copy import deepcopy
from typing import TYPE_CHECKING, Unpack

from stream_detect._errors import ClosedError
from stream_detect._hints import NO_HINTS, BytesLike, Hints, as_view, check_hints
from stream_detect._model import load
from stream_detect._probers import utf8
from stream_detect._probers.declarations import DeclarationScanner
from stream_detect._probers.escapes import find_escape
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.opening import Head
from stream_detect._probers.sampler import Sampler
from stream_detect._probers.shapes import Layout
from stream_detect._result import BINARY, SURE, Detection, Evidence, Explanation, ProbingState

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics

#: Data is taken in growing slices, so that an early answer wastes little and memory stays flat.
_FIRST_SLICE = 1024
LARGEST_SLICE = 1 << 16


class Prober:
    """Feed it a stream's bytes, in chunks of any size, until it is `done` or they run out."""

    def __init__(self, **hints: Unpack[Hints]) -> None:
        self._hints = check_hints(**hints) if hints else NO_HINTS
        self.reset()

    def reset(self) -> None:
        """Start on a new stream, with the same hints."""
        self._settings = self._hints
        self._closed = False
        #: Set once the state has left START.
        self._answer = self._hints.ordered()
        self._opening: Head | None = Head()
        self._ebcdic = False
        self._scanner: DeclarationScanner | None = None
        #: What may be the start of an escape; None once escapes are ruled out.
        self._unread: bytes | None = b""
        self._sampler = Sampler()
        self._statistics: Statistics | None = None
        #: High bytes that were taken for UTF-8 without the model, and the faults among them.
        self._utf8_bytes = self._utf8_faults = 0

    def feed(self, chunk: BytesLike) -> ProbingState:
        if self._closed:
            raise ClosedError("feed() after close(); call reset() to start on a new stream")
        self._advance(chunk if type(chunk) is bytes else as_view(chunk), 0)
        if self._answer is None:
            return ProbingState.START
        return ProbingState.ITS_ME if self._answer.encoding else ProbingState.ERROR

    @property
    def done(self) -> bool:
        return self._answer is not None

    @property
    def result(self) -> Detection:
        """The best guess so far. Asking changes nothing."""
        return self._answer or self.__copy__()._conclude(self._closed)

    def close(self) -> Detection:
        """Say that the stream has ended, and get the answer."""
        self._closed = True
        return self.result

    def candidates(self) -> list[Detection]:
        """The likeliest answers, best first, one for each different text."""
        first, *others = self.explain()
        return [first.detection, *(other.detection for other in others if other.valid)]

    def explain(self) -> list[Explanation]:
        """The leading candidates, with how well the bytes fit each."""
        twin = self.__copy__()
        result = self._answer or twin._conclude(self._closed)
        if twin._statistics and result.encoding:
            return twin._statistics.explain()
        return [Explanation(result, not twin._utf8_faults, 1.0, 0, 0, None)]

    def __copy__(self) -> "Prober":
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._opening = self._opening and Head(self._opening.head)
        twin._sampler = Sampler(self._sampler.pending, self._sampler.started)
        twin._scanner = self._scanner and deepcopy(self._scanner)
        return twin

    def _advance(self, data: bytes | memoryview, position: int) -> int:
        """Take data from `position` until there is an answer; return how far that went."""
        size = _FIRST_SLICE
        while position < len(data) and self._answer is None:
            piece = bytes(data[position : position + size])
            position += len(piece)
            size = min(2 * size, LARGEST_SLICE)
            if self._opening is None:
                self._scan(piece)
            elif (taken := self._opening.feed(piece)) is not None:
                self._end_opening(self._opening, piece[taken:])
        return position

    def _end_opening(self, opening: Head, rest: bytes) -> None:
        self._opening = None
        layout = opening.judge(self._settings, load)
        if layout is Layout.ASCII:
            self._scanner = DeclarationScanner(self._settings.media_type)
        elif layout is Layout.EBCDIC:
            self._ebcdic, self._unread = True, None
            self._start_statistics()
        else:
            assert isinstance(layout, Detection)
            self._answer = layout
            return
        self._scan(opening.head + rest)

    def _scan(self, data: bytes) -> None:
        if scanner := self._scanner:
            end = scanner.feed(data)
            if scanner.done:
                self._scanner = None
            if end is not None:
                self._sample(data[:end])
                data = data[end:]
                if self._answer is None:
                    self._settings = self._settings._replace(declaration=scanner.encoding)
                    if self._statistics:
                        self._statistics = self._statistics.with_settings(self._settings)
        self._sample(data)

    def _sample(self, data: bytes, final: bool = False) -> None:
        if self._unread is not None:
            data = self._unread + data
            start, name = find_escape(data, 0, hz=self._settings.allows("hz"), final=final)
            if not data[:start].isascii() or (name and not self._settings.allows(name)):
                self._unread = None
            elif name:
                self._answer = self._settings.answer(name, SURE, Evidence.CODING_SCHEME)
                self._unread = None
                return
            else:
                data, self._unread = data[:start], data[start:]
        self._sampler.add(self._as_ascii(data))
        while self._answer is None and (block := self._sampler.next_block()):
            answer = self._weigh(block)
            if answer is BINARY or self._statistics is None or self._may_stop(self._statistics):
                self._answer = answer

    def _may_stop(self, statistics: "Statistics") -> bool:
        return statistics.may_stop()

    def _as_ascii(self, data: bytes) -> bytes:
        return data.translate(load().ebcdic_to_ascii) if self._ebcdic else data

    def _weigh(self, block: bytes, final: bool = False, cut_off: bool = False) -> Detection:
        """Take in some evidence, and give the best answer that there now is."""
        if self._statistics is None and self._settings.allows("utf-8"):
            valid, faults = utf8.survey(block, cut_off)
            is_expected = not faults and (self._utf8_bytes or self._settings.expects_utf8())
            if is_expected or utf8.is_clearly_utf8(valid, faults):
                self._utf8_bytes += len(utf8.high_bytes(valid))
                self._utf8_faults += faults
                return self._utf8_answer()
        statistics = self._statistics or self._start_statistics()
        self._statistics = statistics = statistics.extended(block, final)
        return BINARY if statistics.is_binary(block) else statistics.answer()

    def _conclude(self, final: bool) -> Detection:
        """Decide on what there is. This uses the Prober up."""
        if self._opening:
            self._end_opening(self._opening, b"")
        if self._unread and self._answer is None:
            self._sample(b"", final=True)
        if self._answer:
            return self._answer
        if not (self._sampler.started or self._ebcdic):
            return self._settings.plain_answer()
        expected = not final or self._utf8_bytes > 0 or self._settings.expects_utf8()
        return self._weigh(self._sampler.rest(), final, cut_off=expected)

    def _utf8_answer(self) -> Detection:
        confidence = SURE / 2 if self._utf8_faults else SURE
        return self._settings.answer("utf-8", confidence, Evidence.CODING_SCHEME)

    def _start_statistics(self) -> "Statistics":
        statistics = new_statistics(self._settings, self._ebcdic)
        self._statistics = statistics.credited(self._utf8_bytes) if self._utf8_bytes else statistics
        return self._statistics
