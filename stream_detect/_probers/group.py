"""The probers for 8-bit text, run together on what follows the opening.

The declaration and escape probers see every byte until each is done. The sampler cuts the high
bytes into blocks. Those are UTF-8 for as long as they clearly can be, and from then on they go to
the statistics. Only the end of a block can make an answer sure, so chunks make no difference.
"""

from copy import deepcopy
from enum import Enum
from typing import TYPE_CHECKING, Protocol, Self

from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._probers import utf8
from stream_detect._probers.declarations import DeclarationScanner
from stream_detect._probers.escapes import EscapeProber
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.sampler import Sampler, Unscored
from stream_detect._result import BINARY, SURE, Detection, Evidence

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics

#: Data is taken in growing slices, so that an early answer wastes little and memory stays flat.
_FIRST_SLICE = 1024
LARGEST_SLICE = 1 << 16
#: Blocks after which only the bytes that rivals dispute can still teach anything: in a single-byte
#: encoding, where the verifier knows those bytes, and in any other.
_ENOUGH_BLOCKS = 2
_TOO_MANY_BLOCKS = 24


class Sliceable(Protocol):
    """Bytes, or anything that reads them on demand."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> bytes | memoryview: ...


class Stop(Enum):
    """How soon the statistics may answer."""

    FOR_GOOD = "when the answer should hold for text yet to come"
    WHEN_SURE = "when no rival is in the running, since the rest will be verified"
    WHEN_VERIFIABLE = "as soon as verifying can take over, since the rest is long"


class GroupProber:
    def __init__(self, settings: Settings, is_ebcdic: bool, stop: Stop) -> None:
        self.settings = settings
        #: Set once the probers are sure.
        self.answer: Detection | None = None
        #: None for as long as the evidence is UTF-8.
        self.statistics: Statistics | None = None
        self.sampler = Sampler()
        #: High bytes that were taken for UTF-8, and the malformed sequences among them.
        self.utf8_bytes = self.utf8_errors = 0
        #: Whether the statistics have chosen a legacy encoding for bytes that include UTF-8.
        self.is_mixed = False
        self._is_ebcdic, self._stop = is_ebcdic, stop
        self._declarations = None if is_ebcdic else DeclarationScanner(settings.media_type)
        self._escapes = None if is_ebcdic else EscapeProber(settings)
        if is_ebcdic:
            self.statistics = new_statistics(settings, True)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.sampler = Sampler(self.sampler.pending, self.sampler.started)
        twin._declarations = self._declarations and deepcopy(self._declarations)
        twin._escapes = self._escapes and self._escapes.copy()
        return twin

    def feed(self, data: Sliceable, position: int = 0) -> int:
        """Take data from `position` until there is an answer; return how far that went."""
        size, end = _FIRST_SLICE, len(data)
        while position < end and self.answer is None:
            self._feed_slice(self.as_ascii(bytes(data[position : position + size])))
            position, size = position + size, min(2 * size, LARGEST_SLICE)
        return min(position, end)

    def conclude(self, final: bool) -> Detection:
        """Decide on what there is. This uses the prober up."""
        if self.answer:
            return self.answer
        if not (self.sampler.started or self._is_ebcdic):
            return self.settings.plain_answer()
        may_be_cut = not final or self.utf8_bytes > 0 or self.settings.expects_utf8()
        return self._weigh(self.sampler.rest(), final, may_be_cut)

    def ignore_escapes(self) -> None:
        self._escapes = None

    def reopen(self, passed: Unscored, pending: bytes) -> None:
        """Take the answer back. The bytes `passed` fitted it, and `pending` disputes it."""
        if self.statistics:
            self.statistics = self.statistics.credited(passed.count, passed.values)
        else:
            self.utf8_bytes += passed.count
        self.answer = self._declarations = None
        self.sampler = Sampler(pending, started=True)
        self._sample(b"")

    def as_ascii(self, data: bytes) -> bytes:
        """The bytes as the statistics take them."""
        return data.translate(load().ebcdic_to_ascii) if self._is_ebcdic else data

    def _feed_slice(self, data: bytes) -> None:
        while self._declarations and (end := self._declarations.feed(data)) is not None:
            self._sample(data[:end])
            if self.answer:
                return
            data = data[end:]
            self.settings = self.settings._replace(declaration=self._declarations.encoding)
            self.statistics = self.statistics and self.statistics.with_settings(self.settings)
        if self._declarations and self._declarations.done:
            self._declarations = None
        self._sample(data)

    def _sample(self, data: bytes) -> None:
        if self._escapes:
            self._escapes.feed(data)
            if name := self._escapes.encoding:
                self.answer = self.settings.answer(name, SURE, Evidence.CODING_SCHEME)
                return
            if self._escapes.done:
                self._escapes = None
        self.sampler.add(data)
        while self.answer is None and (block := self.sampler.next_block()):
            answer = self._weigh(block)
            if answer is BINARY or self._may_stop():
                self.answer = answer

    def _may_stop(self) -> bool:
        statistics = self.statistics
        if statistics is None or (self._stop is not Stop.FOR_GOOD and statistics.is_sure()):
            return True
        if self._stop is Stop.WHEN_VERIFIABLE:
            enough = _ENOUGH_BLOCKS if statistics.is_single_byte() else _TOO_MANY_BLOCKS
            if statistics.blocks >= enough:
                return True
        return statistics.may_stop()

    def _weigh(self, block: bytes, final: bool = False, may_be_cut: bool = False) -> Detection:
        """Take in a block of evidence, and give the best answer that there now is."""
        if self.statistics is None:
            if self.settings.allows("utf-8") and self._takes_as_utf8(block, may_be_cut):
                confidence = SURE / 2 if self.utf8_errors else SURE
                return self.settings.answer("utf-8", confidence, Evidence.CODING_SCHEME)
            self.statistics = new_statistics(self.settings, False)
            if self.utf8_bytes:
                self.statistics = self.statistics.credited(self.utf8_bytes)
                self.is_mixed = True
        self.statistics = self.statistics.extended(block, final)
        if self.statistics.is_single_byte() and not self.is_mixed:
            self.is_mixed = _has_utf8_words(block)
        return BINARY if self.statistics.is_binary(block) else self.statistics.answer()

    def _takes_as_utf8(self, block: bytes, may_be_cut: bool) -> bool:
        valid, errors = utf8.survey(block, may_be_cut)
        is_expected = not errors and (self.utf8_bytes or self.settings.expects_utf8())
        if not (is_expected or utf8.is_clearly_utf8(valid, errors)):
            return False
        self.utf8_bytes += len(utf8.high_bytes(valid))
        self.utf8_errors += errors
        return True


def _has_utf8_words(block: bytes) -> bool:
    if block.decode(errors="ignore").isascii():
        return False
    words = [word for word in block.decode(errors="replace").split(" ") if "\ufffd" not in word]
    return utf8.is_unmistakable(" ".join(words).encode())
